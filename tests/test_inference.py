"""The kind that a column gets, from its cells and from what the texts show."""

import datetime

import pytest

import tablesum_tf
from tests.toy import infer, read_tables


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", "1,200", "n/a"], "integer"),
        (["1,5", "1.200,25"], "decimal"),
        (["$5", "($1,200.00)"], "money"),
        (["12%", "7.5 %"], "percent"),
        (["13/02/2026", "01/02/2026"], "date"),
        (["March 2026", "April 2026"], "date"),
        (["Jun-26", "Dec-27"], "date"),
        (["312.1 kg", "8 kg"], "decimal"),
        (["6-21", "17-Sep"], "range"),
        (["red", "Red", "blue"], "category"),
        (["$5", "€5"], "category"),
        ([f"{n:05}" for n in range(20)], "text"),
        ([f"Shop {n}" for n in range(20)], "text"),
    ],
)
def test_a_columns_kind_follows_its_cells(values, kind):
    (attribute,) = infer(read_tables([{"a": value} for value in values])).attributes
    assert attribute.kind == kind


def dated(cell, text, apart=11):
    first = datetime.date(2026, 3, 5)
    days = [
        {"serial": 46086 + n, "day": first + datetime.timedelta(n)}
        for n in range(0, 25 * apart, apart)
    ]
    return [{"a": cell.format(**day), "summary": text.format(**day)} for day in days]


def kinds(rows):
    return [attribute.kind for attribute in infer(read_tables(rows)).attributes]


@pytest.mark.parametrize("apart", [1, 11])
@pytest.mark.parametrize(
    ("cell", "text", "kind"),
    [
        ("{serial}", "Due on {day:%d %B}.", "date"),
        ("{serial}.0", "Due {day:%m/%d/%y}.", "date"),
        ("{day:%Y%m%d}", "Due on a {day:%A}.", "date"),
        ("{serial}", "On {day:%d %B} we sold {serial}.", "integer"),
        ("{serial}", "March 2026 was good.", "integer"),
        ("{serial}", "{serial:,} came. Open Monday, Tuesday, Thursday and Friday.", "integer"),
    ],
)
def test_numbers_are_dates_only_if_the_texts_give_those_dates(cell, text, kind, apart):
    assert kinds(dated(cell, text, apart)) == [kind]


def test_numbers_are_not_dates_unless_all_are(caplog):
    rows = dated("{serial}", "Due on {day:%d %B}.")
    assert kinds([*rows, {"a": "0", "summary": "Not due."}]) == ["integer"]
    assert "as dates, but '0' is none" in caplog.text
    for number, row in enumerate(rows):
        values = {"start": row["a"], "end": row.pop("a"), "revenue": 30000 + 1000 * number}
        row["records"] = [{"type": name, "value": value} for name, value in values.items()]
    assert kinds(rows) == ["integer"]


def test_score_finds_the_dates_that_training_does():
    rows = dated("{serial}", "Due on {day:%d %B %Y}.")
    assert tablesum_tf.score(rows, rows, metrics=["bleu"])["unsupported"] == 0
