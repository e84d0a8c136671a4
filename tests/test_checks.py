"""The warnings on a table's summary, and what is left of it beside a blank."""

import re

import pytest

import tablesum_tf
from experiments import business
from tablesum_tf import config
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.options import Budget, TrainingOptions
from tablesum_tf.tables.checking.sentences import sentence_openings, shared_sentences
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.text.joints import mend_tokens
from tablesum_tf.text.tokens import detokenize, locate, tokenize
from tablesum_tf.training.schedule import Schedule
from tests import toy

ROW = {"store": "Alder", "region": "North", "manager": "Ann Lee", "revenue": 61000.5}
ROW |= {"margin": 0.2, "change": 5}
TEXT = (
    "Alder (North) had a strong month, with revenue of $61,000.50 and a margin of 20.0%. "
    "Orders were up 5. Well done, Ann Lee! Reply within 30 days."
)


@pytest.fixture(scope="module")
def preprocessor():
    rows = [
        {**r, "summary": r["summary"] + " Reply within 30 days."}
        for r in business.rows("sales", 200)
    ]
    settings = config.resolve("mham_plus", "cpu", {})
    return TableDataset(rows, None, True, settings).fit_preprocessor("mham_plus", settings)


@pytest.mark.parametrize(
    ("cells", "edit", "expected"),
    [
        ({}, ("", ""), []),
        ({"region": "Isles"}, ("North", "Isles"), [("unseen_value", "region")]),
        ({"change": 500}, ("up 5", "up 500"), [("out_of_range", "change")]),
        ({"margin": -0.2}, ("20.0", "-20.0"), [("out_of_range", "margin")]),
        ({}, ("up 5", "up 5 or 30"), [("unsupported_number", "")]),
        ({}, ("20.0%", "5%"), [("omitted_cell", "margin")]),
        ({}, ("month", "month month"), [("repetition", "")]),
        ({}, ("Reply", "Well done, Ann Lee! Reply"), [("repetition", "")]),
        (
            {},
            ("Reply", " ".join(a + b for a in "bcdf" for b in "aeiou") + " Reply"),
            [("cut_off", "")],
        ),
    ],
)
def test_each_fault_gets_its_warning_and_no_other(preprocessor, cells, edit, expected):
    (table,) = preprocessor.read([ROW | cells])
    text = TEXT.replace(*edit)
    summary = Summary(table, text, [(token,) for token in tokenize(text)])
    found = preprocessor.checker(summary, max_length=55).warnings
    assert [(each.kind, each.column) for each in found] == expected


def test_a_text_is_unsure_just_when_its_trace_says_so(toy_dir):
    """The checks take the chances from the search, which spares them the trace."""
    model = tablesum_tf.load(toy_dir)._summarizer
    tables = list(model.preprocessor.read(toy.rows(40, seed=1)))
    lowest = [each.trace.chances.min() for each in model.traced(model.generate(tables))]
    bar = float(sum(sorted(lowest)[19:21]) / 2)
    rows = tablesum_tf.load(toy_dir, min_confidence=bar).summarize_rows(toy.rows(40, seed=1))
    unsure = [any("a chance of" in each["message"] for each in row["warnings"]) for row in rows]
    assert unsure == [each < bar for each in lowest] and 0 < sum(unsure) < 40


def marked(text):
    """Tokens, with a copy for each `<...>`."""
    spans = [
        (m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in enumerate(re.finditer("<.*?>", text))
    ]
    return tokenize(re.sub("[<>]", "", text), spans)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("<A> (<X>) sold <5>. It rained.", "It rained."),
        ("<A> sold <5>. Costs were <X>, up <4>%. Staff were <3>.", "A sold 5. Staff were 3."),
        ("<Ely> lent <5> books, <X> fewer. Spending was <3>.", "Spending was 3."),
        ("In <March>, sales were <X>.", ""),
        ("Prof. <Lee> sold <X>. Costs were <3>.", "Costs were 3."),
        ("<Acme Ltd.> Europe sold <X>. <b. Smith> agreed!", "b. Smith agreed!"),
        ("De omzet was <5>, en de winst <X>. Goed zo.", "Goed zo."),
        ("Dr. <X> signed. Der Umsatz stieg, auf <X>. Gut so.", "Gut so."),
        ("Sales: <5>\nCosts: <X>\nStaff: <3>", "Sales: 5\nStaff: 3"),
        ("売上は<X>円。利益は<5>円。", "利益は5円。"),
    ],
)
def test_only_whole_sentences_that_do_not_depend_on_the_blank_are_kept(template, expected):
    assert kept([template.replace("X", value) for value in ("1", "2")]) == expected


def kept(texts, openings=()):
    trials = list(map(marked, texts))
    found = shared_sentences(trials, openings)
    return detokenize(token for trial, start, end in found for token in trials[trial][start:end])


def test_the_end_of_a_sentence_is_kept_if_texts_open_so_and_no_trial_says_otherwise():
    openings = sentence_openings([tuple(tokenize("High near"))])
    texts = ["Sunny, with a high near <57>.", "Cloudy, with a high near <57>.", "Rain."]
    assert kept(texts, openings) == "high near 57."
    assert kept(texts) == ""
    assert kept([*texts[:2], "Rain, falling to <57>."], openings) == ""


def test_the_article_suits_the_number_after_it():
    text = "A 18-year-old, a $80 fee, an 180 m wall, a 11,000 crowd, plan A 8 and a 1."
    mended = "An 18-year-old, an $80 fee, a 180 m wall, an 11,000 crowd, plan A 8 and a 1."
    assert detokenize(mend_tokens(tokenize(text), is_english=True)) == mended


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("From <Acme Ltd.>. The rest\nis a <8>.", "From Acme Ltd. The rest\nis an 8."),
        ("It made $<-500.50>, or US$<-3> a day.", "It made -$500.50, or -US$3 a day."),
        ("It made <€><-5> in a <Indian> shop.", "It made -€5 in an Indian shop."),
    ],
)
def test_mending_a_joint_leaves_every_token_in_its_place(text, mended):
    tokens = mend_tokens(marked(text), is_english=True)
    assert detokenize(tokens) == mended and len(tokens) == len(marked(text))
    found = [mended[start:end] for start, end in locate(tokens, mended)]
    assert found == [token.text.strip() for token in tokens]


def test_slow_validations_take_at_most_a_fifth_of_the_minutes():
    schedule = Schedule(TrainingOptions(), Budget(max_minutes=4), 100)
    steps = [(n, (n - 1) / 1000, n / 1000) for n in range(1, 1001)]
    counts = [sum(schedule.validation_is_due(*step, each) for step in steps) for each in (1, 24)]
    assert counts == [10, 2]


def test_a_fixed_number_is_learned_as_a_word_even_where_a_cell_equals_it(preprocessor):
    (table,) = preprocessor.read([ROW | {"change": 30}])
    targets = preprocessor.training_arrays(table, TEXT.replace("up 5", "up 30"))["targets"]
    steps = preprocessor.vocabulary.decode(targets, preprocessor.encode(table).extension)
    assert [token.copied for step in steps for token in step if token.text == "30"] == [True, False]


def fitted(rows):
    settings = config.resolve("mham_plus", "cpu", {})
    return TableDataset(rows, None, False, settings).fit_preprocessor("mham_plus", settings)


def warnings_of(preprocessor, row, text):
    (table,) = preprocessor.read([row])
    return preprocessor.checker(Summary(table, text, [tuple(tokenize(text))]), 99).warnings


def test_a_warning_about_a_number_says_where_it_stands(preprocessor):
    text = TEXT.replace("up 5", "up 5 or 77")
    (warning,) = warnings_of(preprocessor, ROW, text)
    assert text[warning.to_json()["start"] : warning.to_json()["end"]] == "77"


@pytest.mark.parametrize(("first", "is_warned_of"), [(1, False), (2, True)])
def test_a_count_of_one_is_warned_of_if_training_never_had_it(first, is_warned_of):
    rows = [{"n": n, "summary": f"We sent {n} crates."} for n in range(first, 40)]
    found = warnings_of(fitted(rows), {"n": 1}, "We sent 1 crates.")
    assert [warning.kind for warning in found] == ["out_of_range"] * is_warned_of


@pytest.mark.parametrize("cell", ["{}%", "{}"])
def test_a_share_past_100_percent_is_warned_of_if_training_had_none(cell):
    shares = [50.5 + n for n in range(50)]
    rows = [{"share": cell.format(n), "summary": f"It filled {n}% of seats."} for n in shares]
    preprocessor = fitted(rows)
    for share, kinds in ((99.9, []), (120.6, ["out_of_range"])):
        row, text = {"share": cell.format(share)}, f"It filled {share}% of seats."
        assert [warning.kind for warning in warnings_of(preprocessor, row, text)] == kinds


def test_a_cell_that_texts_give_except_at_zero_is_required_except_at_zero():
    texts = {n: f"Orders moved by {n}." if n else "Orders were unchanged." for n in range(-20, 21)}
    preprocessor = fitted([{"change": n, "summary": text} for n, text in texts.items()])
    assert not warnings_of(preprocessor, {"change": 0}, texts[0])
    assert [w.kind for w in warnings_of(preprocessor, {"change": 7}, texts[0])] == ["omitted_cell"]


def test_an_unrounded_cell_is_offered_with_the_decimals_of_the_training_texts(preprocessor):
    (table,) = preprocessor.read([ROW | {"revenue": 61821.3333333333, "margin": 0.28351}])
    offered = {token.text for token in preprocessor.encode(table).extension}
    assert {"61,821.33", "28.4"} <= offered and not any("333" in text for text in offered)


def test_a_new_name_in_a_series_is_no_reason_for_doubt():
    settings = config.resolve("mham_plus", "cpu", {})
    data = TableDataset(business.rows("meters", 300), None, True, settings)
    preprocessor = data.fit_preprocessor("mham_plus", settings)
    (table,) = preprocessor.read(business.rows("meters", 1, test=True))
    text = table.summaries[0]
    assert not preprocessor.checker(Summary(table, text, [tuple(tokenize(text))]), 99).warnings
