"""Formats, thresholds, copied tokens and grounding."""

import functools
import random
import re

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tablesum_tf
from experiments import business
from tablesum_tf import config
from tablesum_tf.data import Table
from tablesum_tf.decoding.beam_search import beam_search, constrain
from tablesum_tf.layers.copying import CopyEmbedding, log_shares_of_spellings
from tablesum_tf.modeling.preprocessor import Summary, pad_batch
from tablesum_tf.options import SearchOptions, TableOptions
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.search import find_formulas
from tablesum_tf.tables.alignment.spans import find_numbers
from tablesum_tf.tables.checking import measures
from tablesum_tf.tables.copying import targets
from tablesum_tf.tables.copying.formats import DateFormat, Formats, NumberFormat, Slot, TextFormat
from tablesum_tf.tables.copying.word_classes import TRANSITIONS, WordClassifier
from tablesum_tf.tables.fitting import fit_preprocessor
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.attributes import Text
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import GLUE, Token, detokenize, tokenize
from tablesum_tf.text.vocabulary import END, Vocabulary
from tests import toy
from tests.make_released_fixtures import tide_tables

OPTIONS = TableOptions(copy_cells=True, copy_numbers=True, max_thresholds=20)


@pytest.mark.parametrize(
    ("form", "cell", "written"),
    [
        (NumberFormat(min_decimals=2, group=","), "1234.5", "1,234.50"),
        (NumberFormat(scale=2), "0.07", "7"),
        (NumberFormat(signed=False), "-8", "8"),
        (NumberFormat(-6, 1, 1, mark=","), "-2460000", "-2,5"),
        (NumberFormat(max_decimals=0), "2.5", "2"),
        (NumberFormat(min_decimals=2, max_decimals=2, rounding="half up"), "1.005", "1.01"),
        (NumberFormat(max_decimals=-2, rounding="down", group=" "), "12399", "12 300"),
        (NumberFormat(min_decimals=1, max_decimals=1), "-0.04", "0.0"),
        (NumberFormat(digits=2, group=","), "3260000", "3,300,000"),
        (NumberFormat(max_decimals=-1, rounding="up"), "31", "40"),
        (NumberFormat(spelled="ordinal"), "112", "112th"),
        (NumberFormat(spelled="word"), "21", ""),
        (TextFormat("title"), "o'NEIL'S bar", "O'neil's Bar"),
        (TextFormat("", ",", 1), "red, dark blue", "dark blue"),
        (DateFormat("{Day} {dth}/{mm}"), "2026-03-02", "Mon 2nd/03"),
    ],
)
def test_a_form(form, cell, written):
    assert form(cell) == written


def tokenize_with_copies(text, cells):
    schema, slots = Schema(["item"], [Text("name")]), [Slot(0, TextFormat())]
    table = Table(1, (), typed=[schema.record(0, {0: cell}) for cell in cells])
    return targets.tokenize_with_copies(Aligner(schema, slots), Formats(slots), table, text)


def figures(text):
    return [number.text for number in find_numbers(text)]


PIECES = st.lists(
    st.sampled_from(["Anna Lee", "12", "東京", "$", "-", "s", " ", ".", "(", "7", "は"])
)


@given(PIECES)
def test_tokens_with_copies_join_to_the_text_and_no_join_is_marked_on_a_copy(pieces):
    text = " ".join("".join(pieces).split())
    tokens = tokenize_with_copies(text, ["Anna Lee", "12", "東京", "Lee"])
    assert detokenize(tokens) == text
    assert all(token == Token(token.text, copied=True) for token in tokens if token.copied)


def test_a_copy_is_the_longest_whole_word_or_number():
    tokens = tokenize_with_copies(
        "North Star's 120, 12.5 lower 서울에", ["North", "North Star", "12", "low", "서울"]
    )
    assert [token.text for token in tokens if token.copied] == ["North Star", "서울"]


SPELLINGS = ["Café Lee", "Cafe\u0301 Lee", "Café\u00a0Lee"]


@pytest.mark.parametrize("written", SPELLINGS)
@pytest.mark.parametrize("cell", [*SPELLINGS, "Café  Lee"])
def test_a_copy_is_found_whatever_its_spaces_and_however_its_accents_are_stored(cell, written):
    tokens = tokenize_with_copies(f"At {written}, 12", [cell, "12"])
    assert detokenize(tokens) == f"At {cell}, 12"
    assert [token.text for token in tokens if token.copied] == [cell, "12"]


def test_the_exact_spelling_wins_and_a_line_end_is_no_space():
    offered = ["Anna  Lee", "Anna Lee", "Main\nSt", "서우"]
    tokens = tokenize_with_copies("Anna Lee, Main St, \u1109\u1165\u110b\u116e\u11af", offered)
    assert [token.text for token in tokens if token.copied] == ["Anna Lee"]


def learn(rows):
    schema, tables = toy.typed(rows)
    return schema, tables, fit_preprocessor(schema, tables, OPTIONS.to_json())


@pytest.mark.parametrize(
    ("corpus", "thresholds"),
    [
        ("sales", ["revenue >= 50000", "margin >= 0.1"]),
        ("shipments", ["arrived - due > 0", "weight >= 1000"]),
        ("budgets", ["spent / budget >= 1.2", "staff >= 80"]),
        ("inspections", ["Fehler >= 3000", "Grad >= -5"]),
    ],
)
def test_the_learned_forms_explain_every_figure_and_the_thresholds_are_the_rules(
    corpus, thresholds
):
    schema, _, preprocessor = learn(business.rows(corpus, 500))
    found = [each.formula.replace(">=", ">") for each in preprocessor.conditions]
    assert {each.replace(">=", ">") for each in thresholds} <= set(found)
    for table in toy.typed(business.rows(corpus, 50, test=True), schema)[1]:
        aligner, formats = preprocessor.aligner, preprocessor.formats
        tokens = targets.tokenize_with_copies(aligner, formats, table, table.summaries[0])
        rest = [token for token in tokens if not token.copied]
        assert not any(character.isdigit() for token in rest for character in token.text)


def test_long_tables_get_a_kind_form_and_threshold_for_each_record(tmp_path):
    schema, _, preprocessor = learn(rows := toy.years(300))
    kinds = {each.name: each.kind for each in schema.attributes}
    assert (kinds["store value"], kinds["margin value"]) == ("text", "percent")
    assert re.match(r"\[sales \w+ year\].* \[sales \w+ year\]", preprocessor.conditions[0].formula)
    written = tablesum_tf.train(rows, tmp_path, model="nearest").summarize_rows(rows[:20])
    assert [row["summary"] for row in written] == [row["summary"] for row in rows[:20]]
    assert not any(row["unsupported"] for row in written)


def test_numbers_that_no_cell_gives_are_named_before_training(caplog):
    def fit(text):
        rows = [{"n": n, "summary": text.format(n, n**3 + 7)} for n in range(100, 200)]
        fit_preprocessor(*toy.typed(rows), OPTIONS.to_json())

    fit("{} are due in 30 days.")
    assert not caplog.text
    fit("{} of {}.")
    assert "100% of the texts have a number that no cell or formula gives, such as 1" in caplog.text


def test_nothing_is_learned_from_chance():
    draw = random.Random(0)
    rows = [
        {
            "a": draw.randrange(9),
            "b": draw.random(),
            "summary": f"{draw.choice('xy')} {draw.randrange(9)}",
        }
        for _ in range(500)
    ]
    preprocessor = learn(rows)[2]
    assert (preprocessor.formats.slots, preprocessor.conditions) == ([], [])


def test_a_word_has_an_initial_and_a_number_has_none():
    draw = random.Random(0)
    picks = [(draw.choice("ABCDEFG"), draw.randrange(1, 9)) for _ in range(200)]
    rows = [
        {"name": f"Lee {a}na", "hours": f"{n}0-{n}5", "summary": f"{a}. Lee came at {n} pm."}
        for a, n in picks
    ]
    _, (table, *_), preprocessor = learn(rows)
    offered = {offer.text for offer in preprocessor.formats.offers(table.typed)}
    assert picks[0][0] in offered and str(picks[0][1]) not in offered


@functools.cache
def backed():
    rows = [
        {"low": -n, "share": n / 100, "band": "10-20", "summary": f"Down {n}, or {n}%."}
        for n in (4, 60, 70, 80)
    ]
    rows[0]["share"], rows[0]["summary"] = 0.5, "Down 4, or 50%."
    _, tables, preprocessor = learn(rows)
    return tables[0], preprocessor


def unsupported(text, tolerance=0):
    table, preprocessor = backed()
    mentions = preprocessor.aligner.align(table, text, tolerance)
    return [mention.text for mention in measures.unsupported(mentions, text)]


def test_a_number_is_backed_by_a_cell_in_one_of_its_forms():
    text = "From -4, down 4, 50.0%, 0.5, 20 and 22, 7 by 7pm, 400 or 1.2.3."
    assert unsupported(text) == ["22", "7", "400", "1.2.3"]
    assert unsupported(text, 3) == ["22", "400", "1.2.3"]


def test_score_reports_the_unsupported_share_only_with_tables():
    rows = [{"n": n, "summary": f"Sold {n:,} of 9999."} for n in (1200, 3400)]
    assert (
        tablesum_tf.score(["Sold 1,200 of 7.", "Sold 3400 or 3,400."], rows, metrics=["bleu"])[
            "unsupported"
        ]
        == 25
    )
    assert "unsupported" not in tablesum_tf.score(["Sold 5."], ["Sold 6."], metrics=["bleu"])


WORDS = [*tokenize("4 7 22 -4 at 9pm"), Token(".", True, True), Token("-", False, True), GLUE]
VOCABULARY = Vocabulary(WORDS)


@tf.function(autograph=False)
def strict_search(script, classes):
    def step(script, position, _):
        return tf.gather(script, position, batch_dims=1), position + 1

    parts = constrain(step, script, tf.zeros([1], tf.int32), classes, TRANSITIONS)
    return beam_search(*parts, SearchOptions(min_length=6, max_length=20)).ids[0]


@given(st.integers(0, 10**6))
def test_a_strict_search_writes_only_backed_numbers_whatever_the_model_prefers(seed):
    extension = {Token(text, copied=True): 0 for text in ("50", "51")}
    table, preprocessor = backed()
    classify = WordClassifier(VOCABULARY.entries(), preprocessor.aligner, preprocessor.formats, 0)
    classes = classify(table, extension)
    script = np.log(np.random.default_rng(seed).dirichlet(np.ones(len(classes)), (1, 22)))
    script[..., END] = 0
    ids = strict_search(script.astype(np.float32), classes[None]).numpy()
    steps = VOCABULARY.decode(ids, extension)
    text = detokenize(token for step in steps for token in step)
    mentions = preprocessor.checker.mentions(Summary(table, text, steps))
    assert text and not measures.unsupported(mentions, text), text


def test_the_bundled_model_writes_its_cells_own_numbers_unless_it_may_round():
    (exact,), (loose,) = (
        tablesum_tf.load(strict=True, **given).summarize_rows(toy.EXAMPLE)
        for given in ({}, {"tolerance": 5})
    )
    assert figures(exact["summary"]) == ["57", "8", "17", "26", "30"]
    assert [copy["value"] for copy in exact["copies"]] == ["57", "8", "17", "26", "27"]
    assert [copy["column"] for copy in exact["copies"]] == ["max", "min", "max", "max", "mean"]
    assert figures(loose["summary"]) == ["58", "8", "16", "24", "30"] and not loose["warnings"]


def test_numbers_are_exact_also_beside_a_gap(bundled, tmp_path):
    (tmp_path / "gap.csv").write_text(toy.EXAMPLE.read_text().replace("6-21,41,", "6-21,,"))
    (row,) = bundled.summarize_rows(tmp_path / "gap.csv")
    written = figures(row["summary"])
    assert (written[0], written[-1]) == ("57", "30")
    assert row["warnings"][0]["kind"] == "blank_cell"


def test_a_near_number_is_a_copy_of_its_own_cell_and_has_its_offset_only_within_the_tolerance():
    draw = np.random.default_rng(0)
    rows = [
        {
            "records": [{"type": "tank", "low": int(n), "high": int(n) + 20}],
            "summary": f"It is about {n + draw.choice([0, 0, 0, 1, -1, -2, -3])} cm.",
        }
        for n in draw.integers(20, 900, 400)
    ]
    settings = config.resolve("mham_plus", "cpu", {"max_thresholds": 0})
    preprocessor = fit_preprocessor(*toy.typed(rows), settings)
    assert preprocessor.formats.reach == 5
    assert {slot.attribute for slot in preprocessor.formats.slots} == {0}
    (table,) = preprocessor.read({"records": [{"type": "tank", "low": 80, "high": 100}]})
    ids = preprocessor.training_arrays(table, "It is about 77 cm. It is about 90 cm.")["targets"]
    assert sum(ids >= len(preprocessor.vocabulary)) == 1
    for tolerance, number in ((0, "80"), (2, "80"), (3, "77")):
        parts = preprocessor.stored()[1]
        other = TablePreprocessor.from_parts(parts, settings | {"tolerance": tolerance})
        written = other.decode(table, other.encode(table), ids.tolist()).text
        assert written.startswith(f"It is about {number} cm.")


def test_no_formula_is_fitted_to_the_offsets_of_near_numbers():
    assert not find_formulas(*toy.typed(tide_tables(400, seed=0)), limit=24).formulas


def test_how_likely_a_spelling_is_chooses_an_offset_and_never_a_cell():
    logits = tf.constant([[[0.0, 0, 0, 0, 9, 2, -8, -9]]])
    words, cells = tf.constant([[0, 4, 5, 6, 7, 0]]), tf.constant([[0, 1, 1, 2, 2, 2]])
    padding, a, b, c, d, plain = np.exp(log_shares_of_spellings(logits, words, cells, 3)[0, 0])
    assert a > b and c > d
    assert_allclose([padding, a + b, c + d, plain], 1, rtol=1e-5)


def test_given_conditions_come_before_the_thresholds_and_tell_the_network_each_side():
    schema, tables = toy.typed([{"a": n, "b": 5, "summary": f"It is {n}."} for n in range(20)])
    preprocessor = fit_preprocessor(schema, tables, OPTIONS.to_json(), conditions=["a > b"])
    read = preprocessor.read([{"a": 7, "b": 5}, {"a": 5, "b": 5}, {"a": 7}])
    assert [preprocessor.encode(table).arrays["sides"][0] for table in read] == [1, -1, 0]


def test_the_copy_embedding_is_the_mean_over_the_cells_that_offer_the_word():
    draw, layer = np.random.default_rng(0), CopyEmbedding(3, 4)
    records, cells = (
        draw.normal(size=(1, 2, 5)).astype(np.float32),
        np.array([[[0, 2], [1, 0], [1, 1]]]),
    )
    layer(records)
    layer.set_weights([draw.normal(size=weight.shape) for weight in layer.weights])
    slots, kernel = layer.get_weights()
    each = records[0, cells[0, :, 0]] @ kernel + slots[cells[0, :, 1]]
    found = layer.of_words(
        layer(records), cells.astype(np.int32), np.array([[7, 8, 7]]), np.array([[7, 8, 5]])
    )
    assert_allclose(found[0], [(each[0] + each[2]) / 2, each[1], 0 * each[0]], atol=1e-5)


@pytest.mark.parametrize("name", ["mham_plus", "nhm"])
def test_a_wide_network_with_gate_and_coverage_learns_everywhere_and_ignores_padding(name):
    _, tables = toy.typed(data := business.rows("shipments", 60))
    given = {**toy.SMALL, "gate": "dynamic", "coverage_input": True}
    model = toy.randomise(toy.untrained(name, data, **given), 0.2)
    short, long = (f(tables, key=lambda table: len(table.records)) for f in (min, max))
    rows = [
        model.preprocessor.training_arrays(table, table.summaries[0][:60])
        for table in (short, long)
    ]
    with tf.GradientTape() as tape:
        log_probs = model.backend.network(pad_batch(rows))
    alone = model.backend.network(pad_batch(rows[:1]))[0]
    assert_allclose(log_probs[0, : len(alone)], alone, atol=1e-4)
    weights = model.backend.network.trainable_weights
    for weight, gradient in zip(weights, tape.gradient(log_probs, weights), strict=True):
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf, weight.path


def test_a_constant_near_a_cell_is_not_taken_for_a_near_number():
    rows = [
        {"month": 9, "sold": n, "summary": f"It sold {n} in 12 months."} for n in range(100, 400)
    ]
    settings = config.resolve("mham_plus", "cpu", {"max_thresholds": 0})
    formats = fit_preprocessor(*toy.typed(rows), settings).formats
    assert not formats.reach and [slot.attribute for slot in formats.slots] == [1]
