"""The SavedModel's features, held equal to the package's own."""

import json

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tablesum_tf
from experiments import business
from tablesum_tf import TablesumError
from tablesum_tf.data import Document
from tablesum_tf.documents.trees import read_source, words_of
from tablesum_tf.export.cells import apply_format, read_column
from tablesum_tf.export.conditions import Conditions
from tablesum_tf.export.documents import ExportedDocumentModel
from tablesum_tf.export.tables import ExportedTableModel
from tablesum_tf.loading import BUNDLED, restore
from tablesum_tf.tables.copying.conditions import side
from tablesum_tf.tables.copying.formats import (
    EXACT,
    NUMBER_WORDS,
    DateFormat,
    NumberFormat,
    TextFormat,
)
from tablesum_tf.tables.schema.attributes import Date, Quantity, Text
from tablesum_tf.tables.schema.dates import date_fields
from tablesum_tf.tables.schema.numbers import plain
from tests import make_fixtures, toy


def assert_same(attribute, form, cells):
    column = read_column(attribute, tf.constant(cells), outlined=False)
    assert [text.decode() for text in apply_format(form, column).numpy()] == list(map(form, cells))
    assert column.code.numpy().tolist() == [list(attribute.encode(cell)) for cell in cells]
    return column


@given(
    st.builds(
        NumberFormat,
        scale=st.sampled_from([0, 2, -3]),
        min_decimals=st.integers(0, 2),
        max_decimals=st.sampled_from([EXACT, 2, 0, -2]),
        rounding=st.sampled_from(["nearest", "half up", "down", "up"]),
        digits=st.sampled_from([0, 0, 1, 3]),
        group=st.sampled_from(["", ",", "\u202f"]),
        signed=st.booleans(),
        offset=st.integers(-1, 1),
    )
    | st.builds(NumberFormat, spelled=st.sampled_from(["ordinal", *NUMBER_WORDS])),
    st.lists(st.integers(-(10**10), 10**10).map(lambda n: plain(n / 1000)), max_size=5),
)
def test_numbers(form, cells):
    assert_same(Quantity("n", 20, 2), form, [*cells, "0", "3", "12", "1.005", "2.5", "1000"])


@given(
    st.builds(
        TextFormat,
        st.sampled_from(["", "lower", "upper", "title", "capital", "spaced", "initial"]),
        st.sampled_from(["", " ", ","]),
        st.integers(-1, 2),
    ),
    st.lists(st.text("aEs. ,_é東", min_size=1).filter(lambda t: t == t.strip()), min_size=1),
)
def test_texts(form, cells):
    assert_same(Text("t", ["a", "é"]), form, cells)


@given(st.lists(st.datetimes().filter(lambda moment: moment.year > 999), max_size=5))
def test_dates(moments):
    cells = [*(f"{moment:%Y-%m-%d %H:%M}" for moment in moments), "2024-02-29", "2026-03"]
    form = DateFormat("/".join(f"{{{name}}}" for name in date_fields("2026-03")))
    column = assert_same(Date("d"), form, cells)
    assert column.value.numpy().tolist() == list(map(Date("d").value, cells))


def assert_same_arrays(model, found, extension, example):
    def words(ids, own):
        entries = [*model.preprocessor.vocabulary.entries(), *own]
        return [entries[each] for each in np.ravel(ids)]

    assert found.keys() == example.arrays.keys()
    for name, expected in example.arrays.items():
        if name.endswith("_ids"):
            theirs = [token.text for token in example.extension]
            assert words(found[name], [w.decode() for w in extension.numpy()]) == words(
                expected, theirs
            )
        else:
            np.testing.assert_array_equal(found[name], expected, name)


@pytest.mark.parametrize("corpus", ["shipments", "budgets", "inspections"])
def test_a_wide_tables_arrays(corpus):
    schema, _ = toy.typed(data := business.rows(corpus, 200))
    model = toy.untrained("mham_plus", data, **toy.SMALL)
    exported = ExportedTableModel(model, model.preprocessor)
    for table in toy.typed(business.rows(corpus, 5, test=True), schema)[1]:
        cells = {name: text for record in table.records for name, text in record.cells.items()}
        found = exported.arrays(tf.constant([cells.get(name, "") for name in schema.types]))
        assert_same_arrays(model, *found, model.preprocessor.encode(table))


def test_the_thresholds_of_records_that_share_a_type():
    schema, tables = toy.typed(data := toy.years(200))
    model = toy.untrained("mham_plus", data, **toy.SMALL, max_formulas=0)
    names, exported = (
        [each.name for each in schema.attributes],
        ExportedTableModel(model, model.preprocessor),
    )
    for table in tables[:6]:
        rows = [[r.type, *(r.cells.get(name, "") for name in names)] for r in table.records]
        expected = model.preprocessor.encode(table).arrays["sides"]
        np.testing.assert_array_equal(exported.arrays(tf.constant(rows))[0]["sides"], expected)


@pytest.mark.parametrize(
    "formula",
    [
        "weight >= 1000",
        "arrived - due > 0",
        "arrived > '2026-06-01'",
        "weight / (boxes - 1) <= 300",
        "abs(-boxes) == 1",
        "carrier == carrier",
        "carrier != 'x' and not boxes > 2",
        "boxes < 3 or carrier == 'x'",
    ],
)
def test_a_condition_has_the_same_side(formula):
    schema, tables = toy.typed(business.rows("shipments", 30))
    for table in tables[:12]:
        cells = {name: text for record in table.records for name, text in record.cells.items()}
        row = [cells.get(name, "") for name in schema.types]
        texts = tf.where(tf.eye(len(row), dtype=tf.bool), row, "")
        columns = [read_column(a, texts[:, at], False) for at, a in enumerate(schema.attributes)]
        found = Conditions(schema, tf.range(len(row)), columns, texts != "").side(formula)
        assert found == side(schema.parse(formula), table.typed)


def test_a_condition_that_the_export_cannot_work_out_is_named():
    schema, _ = toy.typed(business.rows("shipments", 30))
    with pytest.raises(TablesumError, match=r"cannot work out 'median\(boxes\) > 1'"):
        Conditions(schema, tf.range(0), [], tf.zeros((0, 0), tf.bool)).side("median(boxes) > 1")


def test_a_long_tables_arrays_and_a_bad_cell():
    model = restore((BUNDLED / "weathergov"), {})
    (table,), exported = (
        model.preprocessor.read(toy.EXAMPLE),
        ExportedTableModel(model, model.preprocessor),
    )
    names = [attribute.name for attribute in model.preprocessor.schema.attributes]
    rows = [[r.type, *(r.cells.get(name, "") for name in names)] for r in reversed(table.records)]
    found = exported.arrays(tf.constant([*rows, [""] * len(rows[0])]))
    assert_same_arrays(model, *found, model.preprocessor.encode(table))
    for at, bad in enumerate(["humidity", "7-21", "1,200"]):
        with pytest.raises(tf.errors.InvalidArgumentError, match=bad):
            exported.arrays(tf.constant([[*rows[-1][:at], bad, *rows[-1][at + 1 :]]]))


def test_a_document_model_writes_the_same_tokens(tmp_path):
    folder = make_fixtures.DOCUMENTS
    model = tablesum_tf.load(folder / "syntax_dynamic")
    model.export(tmp_path)
    rows = list(map(json.loads, (folder / "parsed.jsonl").read_text().splitlines()))
    articles = tf.constant(["\n".join(row["trees"]) for row in rows])
    found = tf.saved_model.load(tmp_path).signatures["serving_default"](articles=articles)[
        "summary"
    ]
    expected = [" ".join(row["tokens"]) for row in model.summarize_rows(rows)]
    assert [text.decode() for text in found.numpy()] == expected
    with pytest.raises(TablesumError, match="not empty"):
        model.export(tmp_path)


@pytest.mark.parametrize("limits", [{"max_source": 7}, {"max_words": 2}, {}])
def test_a_documents_arrays_within_its_limits(limits):
    model = restore(make_fixtures.DOCUMENTS / "syntax_dynamic", limits)
    trees = ("(S1 (S (NP (NNP Mary) (-LRB- -LRB-)) (VP (VBZ sings))))", "( (X (XX Mary)))")
    document = Document(1, "", trees=trees)
    assert words_of(read_source(document, model.preprocessor.limits, True))[:2] == ["Mary", "("]
    found = ExportedDocumentModel(model, model.preprocessor).arrays(tf.constant(" ".join(trees)))
    assert_same_arrays(model, *found, model.preprocessor.encode(document))
