"""The one alignment: numbers as they are written, the evidence for a formula, and mentions."""

import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments import varied
from tablesum_tf.tables.alignment import evidence
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.alignment.search import search, with_computed, with_findings
from tablesum_tf.tables.alignment.spans import NumberStyle, find_numbers, number_style
from tests import toy


def aligned(rows):
    """The findings, the aligner, and the tables that have texts."""
    schema, tables = toy.typed(rows)
    examples = [table for table in tables if table.summaries]
    findings = search(schema, examples, [table for table in tables if not table.summaries])
    schema = with_findings(schema, findings, tables)
    examples = with_computed(schema, examples)
    return findings, Aligner.fit(schema, examples), examples


def sources(aligner, table, text):
    return [
        (text[m.start : m.end], m.cell and aligner.schema.attributes[m.cell[1]].name)
        for m in aligner.align(table, text)
        if not m.is_wording
    ]


@pytest.mark.parametrize(
    ("text", "style", "expected"),
    [
        ("$1.2 million", NumberStyle(), [(1.2, -6, 0.1)]),
        ("about 3,300,000, or -8.25%", NumberStyle(), [(3.3e6, 0, 1e5), (-8.25, 2, 0.005)]),
        ("1.234,5 am 3rd", NumberStyle(",", "."), [(1234.5, 0, 0.05), (3, 0, 0.5)]),
        ("12 500 in week 3", NumberStyle(",", " "), [(12500, 0, 100), (3, 0, 0.5)]),
        ("came third with two", NumberStyle(), [(3, 0, 0.5), (2, 0, 0.5)]),
    ],
)
def test_a_number_shows_its_value_scale_and_precision(text, style, expected):
    found = [(n.value, n.scale, n.slack) for n in find_numbers(text, style)]
    assert found == [pytest.approx(number) for number in expected]


def test_the_style_of_numbers_is_that_of_most_texts():
    assert number_style(["1.234 Teile, 3,5 %", "0,25 t"]) == (",", ".")
    assert number_style(["In week 3 250 came, and 1,200 left."]) == (".", ",")
    assert number_style(["12 500 francs", "1 204 000 francs"]).group == " "


@given(st.text("019.,- %amst\u00a0'million", max_size=30))
def test_numbers_are_spans_of_the_text_in_order(text):
    numbers = find_numbers(text)
    assert all(text[n.start : n.end] == n.text and not n.slack < 0 for n in numbers)
    assert all(a.end <= b.start for a, b in itertools.pairwise(numbers))


def test_the_saving_is_the_likelihood_ratio_of_the_best_mixture():
    texts = ["1 and 2"] * 6
    spans = evidence.Spans(texts, [(row, start, 0) for row in range(6) for start in (0, 6)])
    matches, chances = np.array([0, 2, 5, 7, 8]), np.array([0.01, 0.02, 0.1, 0.03, 0.2])

    def best(hits, misses):
        return max(
            sum(math.log2(s / p + 1 - s) for p in hits) + misses * math.log2(1 - s)
            for s in evidence._SHARES
        )

    by_position = sum(
        max(best(chances[matches % 2 == side], 6 - sum(matches % 2 == side)) - 2.5, 0)
        for side in (0, 1)
    )
    assert spans.saving(matches, chances).bits == pytest.approx(max(best(chances, 7), by_position))


@pytest.mark.parametrize(
    ("gap", "value", "is_settled"),
    [
        ((49_870, 50_110), 50_000, True),
        ((-3, 8), 0, True),
        ((0.094, 0.103), 0.1, True),
        ((-5.3, -4.8), -5, True),
        ((31_000, 68_000), 40_000, False),
    ],
)
def test_a_limit_is_the_roundest_in_its_gap_and_open_if_others_are_as_round(gap, value, is_settled):
    limit = limit_between(*gap)
    assert (limit.value, limit.low == limit.high) == (value, is_settled)


def test_ten_texts_in_varied_wording_give_the_names_the_list_and_the_total():
    fruits = "apples, pears, plums, cherries, quinces"
    findings, *_ = aligned(varied.sheet("orchards", 10, seed=0))
    assert {finding.formula for finding in findings} == {
        f"sum({fruits})",
        f"max({fruits})",
        f"name_of_max({fruits})",
        f"nth(ranked(({fruits}), names({fruits})), 2)",
        f'join(where(({fruits}) < 10000, names({fruits})), ", ", " and ")',
    }


def test_each_of_the_top_records_has_its_own_figures():
    _, aligner, examples = aligned(varied.sheet("depots", 10, seed=0))
    table = examples[1]  # The first has a slip.
    found = [name for _, name in sources(aligner, table, table.summaries[0])]
    assert found[-3:] == [
        "nth(ranked(route.parcels, route.name), 2)",
        "nth(ranked(route.parcels), 2)",
        "nth(ranked(route.parcels, route.parcels / route.vans), 2)",
    ]


@pytest.fixture(scope="module")
def shops():
    draw, rows = random.Random(0), []
    for number in range(24):
        sales, stars = draw.randint(1_100_000, 9_000_000), draw.randint(1, 5)
        amount = [f"{sales:,}", f"over {sales // 100_000 / 10} million"][number % 2]
        text = f"It took ${amount}, and has {stars} of 5 stars."
        rows.append({"sales": sales, "stars": stars, "summary": text})
    return aligned(rows)[1:]


def test_a_rounded_number_is_its_cell_and_a_slip_is_nothing(shops):
    aligner, examples = shops
    table = examples[0]
    sales, stars = (int(next(iter(record.cells.values())).text) for record in table.typed)
    millions = str(sales // 100_000 / 10)
    text = f"Over {millions} million, or ${sales + 9:,}; {stars} of 5 stars."
    assert sources(aligner, table, text) == [
        (millions, "sales"),
        (f"{sales + 9:,}", None),
        (str(stars), "stars"),
    ]


def test_a_fixed_number_is_no_mention_of_a_cell_that_equals_it(shops):
    aligner, examples = shops
    table = next(table for table in examples if "has 5 of 5" in table.summaries[0])
    *_, stars, scale = aligner.align(table, table.summaries[0])
    assert stars.cell and not scale.cell and scale.is_wording


@given(st.text("0159.,$% millonthrd", max_size=40))
def test_mentions_of_any_text_are_in_order_and_apart(shops, text):
    aligner, examples = shops
    mentions = aligner.align(examples[0], text)
    assert all(a.start < a.end <= b.start for a, b in itertools.pairwise(mentions))


def test_one_slip_does_not_let_a_detour_take_a_cell_s_place():
    draw, rows = random.Random(1), []
    for number in range(10):
        sold = draw.randint(2000, 9000)
        plan = sold + draw.choice([-1, 1]) * draw.randint(50, 300)
        text = f"It sold {sold + 10 * (number == 3):,} against a plan of {plan:,}."
        rows.append({"sold": sold, "plan": plan, "summary": text})
    assert not aligned(rows)[0]
