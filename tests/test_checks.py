"""The warnings on a table's summary, and what is left of it beside a blank."""

import re

import pytest

import tablesum_tf
from experiments import business
from tablesum_tf import config
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.options import Budget, TrainingOptions
from tablesum_tf.tables.checking import clauses
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.text.articles import mend_articles
from tablesum_tf.text.tokens import detokenize, tokenize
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
        ("<A> (<X>) sold <5>. It rained.", "A sold 5. It rained."),
        (
            "<A> did well and had cake, with sales of <X> and a staff of <4>.",
            "A did well and had cake, with a staff of 4.",
        ),
        ("<A> sold <5> figs, <X> pears and <7> plums.", "A sold 5 figs and 7 plums."),
        ("<A> sold <5> figs, <6> pears and <X> plums.", "A sold 5 figs and 6 pears."),
        ("Sales were <X>, but costs were <4>.", "Costs were 4."),
        ("Sales were <X>. That is up <4>%. Costs were <3>.", "Costs were 3."),
        ("<A> sold <5>, and <B> sold <X> and returned <3>.", "A sold 5."),
        ("Sales were <5> and costs were <X>, up <4>%.", "Sales were 5."),
        ("<Ely> lent <5> books, <X> fewer. Spending was <3>.", "Ely lent 5 books. Spending was 3."),
        ("The quarters were <5>, <X> and <7>.", ""),
        ("In <March>, sales were <X>.", ""),
        ("<Ann>, who joined in <2020>, sold <X>.", ""),
        ("Wind was between <5> mph and <X> mph.", ""),
        ("If sales reached <5>, the bonus is <X>.", ""),
        ("Dr. <X> signed. Der Umsatz stieg, auf <X>. Gut so.", "Gut so."),
    ],
)
def test_only_whole_clauses_that_do_not_depend_on_the_blank_are_kept(template, expected):
    first, other = (marked(template.replace("X", value)) for value in ("1", "2"))
    assert detokenize(each.token for each in clauses.shared(first, [other])) == expected


def test_the_article_suits_the_number_after_it():
    text = "A 18-year-old, a $80 fee, an 180 m wall, a 11,000 crowd, plan A 8 and a 1."
    mended = "An 18-year-old, an $80 fee, a 180 m wall, an 11,000 crowd, plan A 8 and a 1."
    assert detokenize(mend_articles(tokenize(text))) == mended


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


def test_a_title_does_not_end_a_sentence():
    assert clauses.sentence_starts(marked("Dr. <Ann> left. <Bob> came.")) == [0, 5]


def test_a_new_name_in_a_series_is_no_reason_for_doubt():
    settings = config.resolve("mham_plus", "cpu", {})
    data = TableDataset(business.rows("meters", 300), None, True, settings)
    preprocessor = data.fit_preprocessor("mham_plus", settings)
    (table,) = preprocessor.read(business.rows("meters", 1, test=True))
    text = table.summaries[0]
    assert not preprocessor.checker(Summary(table, text, [tuple(tokenize(text))]), 99).warnings
