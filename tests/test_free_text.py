"""Tables whose texts follow no pattern: words from cells, the checklist, and long series."""

import dataclasses
import types

import numpy as np
import pytest
import tensorflow as tf

from experiments import open_tables
from tablesum_tf import config
from tablesum_tf.backends.conversion import convert
from tablesum_tf.backends.onnx import OnnxBackend
from tablesum_tf.export.tables import ExportedTableModel
from tablesum_tf.modeling.preprocessor import Summary, pad_batch
from tablesum_tf.tables.checking.profile_learning import words_needing_a_cell
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.copying.word_classes import WordClass, WordClassifier
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.text.tokens import Token, tokenize
from tablesum_tf.text.vocabulary import END, START
from tablesum_tf.training.run import new_model
from tests import toy
from tests.test_export import assert_same_arrays


@pytest.fixture(scope="module")
def model():
    settings = config.resolve("mham_plus", "cpu", {})
    data = TableDataset(toy.charts(1000), None, False, settings)
    settings |= data.suggest("mham_plus", settings) | toy.SMALL | {"max_length": 12}
    return toy.randomise(new_model("mham_plus", data, settings), 0.3)


@pytest.fixture(scope="module")
def tables(model):
    return list(model.preprocessor.read(toy.charts(6, seed=1)))


def test_training_finds_the_words_and_the_first_row_and_turns_the_checklist_on(model):
    formulas = {each.formula for each in model.preprocessor.schema.attributes} - {""}
    assert formulas == {"words(title.title)", "first(point.label)", "first(point.value)"}
    options = model.preprocessor.options
    assert options.free_text and options.checklist and options.max_series == 8


def test_the_checklist_counts_what_is_left_and_a_batch_changes_nothing(model, tables):
    network, prepare = model.backend.network, model.preprocessor.training_arrays
    rows = [prepare(table, table.summaries[0]) for table in tables]
    together, alone = network(pad_batch(rows))[0], network(pad_batch(rows[:1]))[0]
    np.testing.assert_allclose(together[: len(alone)], alone, atol=1e-4)
    batch = tf.nest.map_structure(tf.constant, pad_batch(rows[:1]))
    memory, state = network.encode(batch)
    embedded, omitted = network.embed(memory, batch["targets"]), []
    for at in range(len(alone)):
        state = network.step(memory, state, {name: x[:, at] for name, x in embedded.items()})
        omitted.append(int(np.sum((memory["offered"] - state["stated"]) * network._is_due)))
    assert omitted[0] == 2 and omitted[-5:] == [1, 1, 0, 0, 0]  # The label, has, the value, ., END.


def test_the_search_charges_for_each_usual_cell_and_pays_back_at_its_first_copy(model, tables):
    network, example = model.backend.network, model.preprocessor.encode(tables[0])
    memory, state = network.encode(tf.nest.map_structure(tf.constant, pad_batch([example.arrays])))
    size = len(model.preprocessor.vocabulary) + len(example.extension)
    options = types.SimpleNamespace(omission_penalty=3.0)
    first, later = (
        network.steer(memory, state, tf.constant([last]), tf.zeros((1, size)), options)[0].numpy()
        for last in (START, END)
    )
    paid = {token.text for token, at in example.extension.items() if later[at] == 3}
    assert paid == {cell.text for cell in tables[0].typed[1].cells.values()}
    assert set(later) == {0, 3} and set(later - first) == {6}


def test_a_word_that_texts_take_from_their_tables_needs_a_cell(model, tables):
    entries = [(Token("of"),), (Token("in"), Token("Norway")), (Token("euros"),), (Token("7"),)]
    table = dataclasses.replace(
        tables[0], typed=[model.preprocessor.schema.record(0, {0: "Euro sales"})]
    )
    aligner, formats = model.preprocessor.aligner, model.preprocessor.formats
    classes = WordClassifier(entries, aligner, formats, 0, (), ["norwa", "euro"])(table, [])
    assert [each == WordClass.UNBACKED for each in classes] == [False, True, False, True]
    towns = "Ely Rye Ayr Diss Looe".split() * 2
    _, typed = toy.typed([{"town": f"the {t}", "summary": f"The {t} grew."} for t in towns])
    assert words_needing_a_cell(typed, Formats()) == ["ayr", "dis", "ely", "looe", "rye"]


def test_onnx_and_the_export_agree_and_a_trace_covers_the_unread_rows(model, tables):
    written = model.traced(model.generate(tables))
    assert all(each.trace.attention.shape[1] == len(each.source.typed) for each in written)
    graphs = convert(model.backend.network, {"search": model.sample_batches()["search"]})
    other = type(model)(
        model.name,
        model.preprocessor,
        OnnxBackend(graphs, model.backend.weights()),
        model.search.to_json(),
    )
    assert [each.text for each in other.generate(tables)] == [each.text for each in written]
    schema, longest = model.preprocessor.schema, max(tables, key=lambda table: len(table.typed))
    cells = [
        [
            schema.types[r.type],
            *(r.cells[at].text if at in r.cells else "" for at in range(len(schema.attributes))),
        ]
        for r in longest.typed
    ]
    found = ExportedTableModel(model, model.preprocessor).arrays(tf.constant(cells))
    assert_same_arrays(model, *found, model.preprocessor.encode(longest))


def test_a_name_from_nowhere_and_a_value_without_its_label_are_warned_of(model, tables):
    table, checker = tables[0], model.preprocessor.checker
    (_, label), (_, value) = table.typed[1].cells.values()

    def kinds(text):
        summary = Summary(table, text, [tuple(tokenize(text))])
        return [each.kind for each in checker(summary, 99).warnings]

    assert kinds(f"{label} has {value}.") == []
    assert kinds(f"{label} in Norway. It has {value}.") == ["unsupported_name", "missing_label"]
    assert kinds(f"{label} has {value} million.") == ["wrong_unit"]


def test_the_measures_of_the_two_corpora():
    triple = {"records": [{"subject": "Élan (band)", "object": "Ely, England"}]}
    assert open_tables.names_every_entity("Elan is from Ely.", triple)
    assert not open_tables.names_every_entity("Elan is from England.", triple)
    chart = {"records": [{"label": "2019", "value": 1200.0}, {"label": "2018", "value": 7.5}]}
    text = "In 2019 it was 1,200 . In 2019 it was 7.5 . It was 7.5 ."
    assert open_tables.values_with_their_labels(text, chart) == [True, False]
