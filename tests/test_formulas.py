"""Computed values: the formulas, and finding them in the texts."""

import dataclasses
import json
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablesum_tf
from experiments import business
from tablesum_tf import TablesumError, config
from tablesum_tf.options import LayoutOptions
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.tables.schema.dates import MONTHS
from tablesum_tf.tables.schema.editing import SchemaFile, editable
from tablesum_tf.tables.schema.formulas import only, reference
from tablesum_tf.tables.schema.inference import with_formula
from tablesum_tf.tables.schema.schema import Schema
from tests import toy

SETTINGS = config.resolve("mham_plus", "cpu", {})
WIDE = {"a": 6, "b [kg]": 1.5, "in": -2, "from": "2026-02-27", "to": "2026-03-02", "who": "Ann"}
LONG = [
    {"type": "line", "item": item, "count": count, "price": price}
    for item, count, price in (("figs", 2, 0.1), ("pears", 5, 0.2), ("plums", 1, 0.7))
]


def result(formula, row):
    schema, tables = toy.typed([{**row, "summary": "x"}, {**row, "summary": "y"}])
    return only(schema.parse(formula)(tables[0].typed)).text


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(A - [b [kg]]]) / -[in]", "2.25"),
        ("to - [from]", "3"),
        ("mean(a, [in]) + abs([in]) * 10", "22"),
        ("name_of_min(a, [in])", "in"),
        ("max([from], to)", "2026-03-02"),
        ("at_max((a, [in]), (who, 'nobody'))", "Ann"),
        ("sum(a > 5, [in] > 5, who == 'ANN')", "2"),
        ("MEDIAN(a, [in], 5)", "5"),
        ("a / (a - 6)", ""),
        ("who + 1", ""),
    ],
)
def test_a_formula_of_a_row(formula, expected):
    assert result(formula, WIDE) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sum(line.count * line.price)", "1.9"),
        ("last(price) - first(price) - 0.4", "0.2"),
        ("at_max(line.count, line.item)", "pears"),
        ("[line plums].price * count(item)", "2.1"),
        ("price", ""),
    ],
)
def test_a_formula_of_a_series(formula, expected):
    assert result(formula, {"records": LONG}) == expected


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os')",
        "a.__class__",
        "a ** 9",
        "[a",
        "nope + 1",
        "-" * 1900 + "a",
        "sum()",
        "a\0",
    ],
)
def test_anything_else_is_refused(formula):
    with pytest.raises(ValueError, match="in the formula"):
        result(formula, WIDE)


@given(st.text("ab1 ()[],.+-*/<='\"", max_size=14))
def test_any_text_is_a_formula_or_a_clear_error(text):
    schema, (table,) = toy.typed([{"a": 1, "b": 0, "summary": "x"}])
    try:
        formula = schema.parse(text)
    except ValueError as error:
        assert "in the formula" in str(error)
    else:
        assert isinstance(only(formula(table.typed)).text, str)


@given(st.text("aif é[]'\".-", min_size=1, max_size=6).filter(lambda name: name.strip() == name))
def test_any_column_can_be_named(name):
    assert result(f"{reference(name)} + 1", {name: 2, "other": 1}) == "3"


DEPARTMENTS = {"toys": 30, "garden": 50, "food": 40, "last year": 0, "day": "2026-03-05"}
ALL = "toys, garden, food"


def values(formula, row, blank=()):
    full = {**DEPARTMENTS, **row}
    rows = [{**full, "summary": "x"}, {**full, **dict.fromkeys(blank, ""), "summary": "y"}]
    schema, tables = toy.typed(rows)
    return schema.parse(formula)(tables[1].typed)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (f"names({ALL})", ["toys", "garden", "food"]),
        (f"ranked(({ALL}))", ["50", "40", "30"]),
        (f"nth(ranked(({ALL}), names({ALL})), 2)", ["food"]),
        (f"nth(ranked(({ALL}), names({ALL})), -1)", ["toys"]),
        (f"nth(({ALL}), 4)", [""]),
        (f"nth(({ALL}), 0)", [""]),
        (f"where(({ALL}) < 45, names({ALL}))", ["toys", "food"]),
        (f'join(names({ALL}), ", ", " and ")', ["toys, garden and food"]),
        (f'join(where(({ALL}) > 45, names({ALL})), ", ", " and ")', ["garden"]),
        (f'join(where(({ALL}) > 99, names({ALL})), ", ", " and ")', [""]),
        (f"count(where(({ALL}) > 99, ({ALL})))", ["0"]),
        ("round(garden / toys, 2), round(1234, -2)", ["1.67", "1200"]),
        ("toys < food < garden, toys < garden < food", ["1", "0"]),
        ("toys > 1 and food > 99, toys > 1 or food > 99, not toys > 1", ["0", "1", "0"]),
        ("0.3 - 0.1 >= 0.2, blank(toys)", ["1", "0"]),
        ('day == "2026-03-05", day < "2026-03-06", day < "2026-03"', ["1", "1", "0"]),
    ],
)
def test_lists_and_conditions(formula, expected):
    assert [value.text for value in values(formula, {})] == expected


@pytest.mark.parametrize(
    "formula",
    [
        "abs(round(-food + 1, 1))",
        f"nth(ranked(({ALL}), names({ALL})), 2)",
        f"count(where(({ALL}) > 1, names({ALL})))",
        f"join(({ALL}))",
        f"name_of_max({ALL})",
        f"median({ALL})",
        "toys > 1 and not food > 1",
        "nth(ranked((toys, garden), (food, toys)), 2)",
    ],
)
def test_a_missing_result_names_the_blank_cell(formula):
    (value,) = values(formula, {}, ["food"])
    assert (value.text, value.cause, value.column) == ("", "'food' is blank", "food")


def test_what_a_blank_does_not_hide():
    formula = "blank(food), not blank(food) and food > 1, ranked((toys, garden), (food, toys))"
    assert [value.text for value in values(formula, {}, ["food"])] == ["1", "0", "30", ""]


def test_a_division_by_zero_names_the_divisor():
    (value,) = values("abs(toys / [last year])", {})
    assert (value.cause, value.column) == ("it divides by 'last year', which is 0", "")


def test_a_tie_marks_only_values_whose_order_matters():
    names = values(f"ranked(({ALL}), names({ALL}))", {"food": 30})
    assert [(name.text, name.is_tied) for name in names] == [
        ("garden", False),
        ("toys", True),
        ("food", True),
    ]
    assert not any(value.is_tied for value in values(f"ranked(({ALL}))", {"food": 30}))


def test_a_record_is_known_by_its_place_among_those_with_its_label():
    assert result("[line #2].count - [line #1].count", {"records": LONG}) == "3"
    assert result("[line #4].count", {"records": LONG}) == ""


STORES = [
    {"store": store, "month": month, "sales": sales, "costs": 1, "summary": "x"}
    for month, figures in (("May", (10, 30, 30)), ("June", (20, 15, 40)), ("July", (5, "", 6)))
    for store, sales in zip("ABC", figures, strict=True)
]


def linked(rows, **flags):
    schema = toy.typed(rows)[0].with_rows(LayoutOptions(**flags))
    return toy.typed(rows, Schema.from_json(schema.to_json()))


def column_of(formula, schema, tables):
    return " ".join(only(schema.parse(formula)(table.typed)).text or "-" for table in tables)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sales - previous(sales)", "- - - 10 -15 10 -15 - -34"),
        ("previous(previous(sales))", "- - - - - - 10 30 30"),
        ("rank(sales)", "3 1 1 2 3 1 - - -"),
        ("rank(-sales)", "1 2 2 2 1 3 - - -"),
        ("previous(rank(sales))", "- - - 3 1 1 2 3 1"),
        ("group_sum(sales) + group_min(sales)", "80 80 80 90 90 90 - - -"),
        ("group_max(sales) - round(group_mean(sales))", "7 7 7 15 15 15 - - -"),
        ("group_count()", "3 3 3 3 3 3 3 3 3"),
    ],
)
def test_a_formula_across_rows(formula, expected):
    schema, tables = linked(STORES, group_column=["month"], series_column="Store")
    assert column_of(formula, schema, tables) == expected


def test_other_rows_give_causes_and_no_cells():
    schema, tables = linked(STORES, group_column="month", series_column="store")
    before, mean = schema.parse("previous(sales)"), schema.parse("group_mean(sales)")
    assert before(tables[0].typed)[0].cause == "there is no row before"
    assert mean(tables[6].typed)[0].cause == "in a row of the group, 'sales' is blank"
    assert before(tables[3].typed)[0].cells == mean(tables[3].typed)[0].cells == ()


def test_computed_values_may_look_at_other_rows_and_at_each_other():
    schema, tables = linked(STORES, series_column="store")
    schema = with_formula(schema, "net", "sales - costs", tables)
    schema = with_formula(schema, "before", "previous(net)", tables)
    computed = [dataclasses.replace(table, typed=schema.compute(table.typed)) for table in tables]
    assert column_of("before", schema, computed) == "- - - 9 29 29 19 14 39"
    assert [table.typed for table in toy.typed(STORES, schema)[1]] == [t.typed for t in computed]
    assert only(schema.parse("net")(computed[7].typed)).cause == "'sales' is blank"


def test_the_id_may_name_a_long_series():
    rows = [{"id": "AB"[at % 2], "sales": at, "summary": "x"} for at in range(4000)]
    schema, tables = linked(rows, series_column="id")
    last = pickle.loads(pickle.dumps(tables))[-1]
    assert column_of("previous(sales)", schema, [last]) == "3997"


def test_long_tables_are_linked_by_a_cell_of_any_record():
    shops = [{"type": "shop", "item": name} for name in ("north", "south", "north")]
    rows = [
        {"records": [shop, {"type": "line", "count": at}], "summary": "x"}
        for at, shop in enumerate(shops)
    ]
    assert column_of("previous(line.count)", *linked(rows, series_column="item")) == "- - 0"


def test_the_flags_are_named_where_they_are_missing_or_wrong():
    schema = toy.typed(STORES)[0]
    assert not schema.spans_rows and "group_columns" not in schema.to_json()
    for formula, flag in (
        ("rank(sales)", "--group_column"),
        ("previous(sales)", "--series_column"),
    ):
        with pytest.raises(ValueError, match=flag):
            schema.parse(formula)
    with pytest.raises(TablesumError, match=r"--group_column names 'year'.*store, month"):
        schema.with_rows(LayoutOptions(group_column="month, year"))
    assert LayoutOptions(group_column=["a, b", "c"]).group_columns == ("a, b", "c")


def found(rows, schema=None):
    data = TableDataset(rows, None, True, SETTINGS, given=schema)
    return data.schema, [each.formula for each in data.schema.attributes if each.formula]


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        (
            "channels",
            "sum(P) | (sum(P) - [last year]) / [last year] | max(P) | max(P) / sum(P)"
            " | sum(P) - [last year] | name_of_max(P)",
        ),
        (
            "stays",
            "departure - arrival | (departure - arrival) * rate"
            " | ((departure - arrival) * rate) * 0.12 | mean(room, food, staff)",
        ),
        (
            "meters",
            "sum(reading.kwh) | count(reading.day) | max(reading.kwh) | at_max(reading.day, "
            "reading.kwh) | at_max(reading.kwh, reading.day) | at_max(reading.kwh, reading.reader)",
        ),
    ],
)
def test_sixty_rows_give_the_formulas_and_no_others(corpus, expected):
    formulas = expected.replace("P", "online, retail, wholesale").split(" | ")
    assert sorted(found(business.rows(corpus, 60))[1]) == sorted(formulas)


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_of_twelve_is_found_with_its_name_though_some_never_win(seed):
    draw, rows = random.Random(seed), []
    for _ in range(60):
        rain = {month[:3]: draw.randint(5, 250) for month in MONTHS}
        top = max(MONTHS, key=lambda month: rain[month[:3]])
        total = round(sum(rain.values()), -1)
        rows.append(rain | {"summary": f"It was {top} ({rain[top[:3]]} mm), of about {total:,}."})
    columns, names = ", ".join(rain), ", ".join(f'"{month}"' for month in MONTHS)
    expected = [f"at_max(({columns}), ({names}))", f"max({columns})", f"sum({columns})"]
    assert sorted(found(rows)[1]) == expected


def test_points_between_two_shares_and_a_rate_for_each_thousand():
    draw, rows = random.Random(0), []
    for _ in range(60):
        a, c, b, d = (draw.randint(n, 9 * n) for n in (100, 100, 1000, 1000))
        text = (
            f"It moved {abs(a / b - c / d) * 100:.1f} points, to {1000 * a / b:.1f} per thousand."
        )
        rows.append({"a": a, "b": b, "c": c, "d": d, "summary": text})
    points, rate = sorted(found(rows)[1])
    assert rate == "a / b" and sorted(points.split(" - ")) == ["(a / b)", "(c / d)"]


@pytest.mark.parametrize("seed", range(5))
def test_neither_a_formula_nor_a_threshold_is_found_in_noise(seed):
    draw = random.Random(seed)
    rows = [
        {name: draw.randint(1, 9) for name in "abcdef"}
        | {"summary": f"A {draw.choice(['good', 'bad'])} day: {draw.randint(1, 9)} left."}
        for _ in range(60)
    ]
    data = TableDataset(rows, None, True, SETTINGS)
    assert not data.schema.formulas and not data.fit_preprocessor("mham_plus", SETTINGS).conditions


def test_a_user_edits_the_formulas_and_a_mistake_is_named(tmp_path):
    rows, path = business.rows("stays", 60), tmp_path / "schema.json"
    edited = json.loads(editable(found(rows)[0]))
    edited["computed"][1:] = [{"name": "best", "formula": "max(room, food)"}]
    path.write_text(json.dumps(edited))
    assert found(rows, SchemaFile(path))[1] == ["departure - arrival", "max(room, food)"]
    for entry, cause in [
        ({"name": "rate", "formula": "1"}, "has that name"),
        ({"formula": "rte * 2"}, "no column 'rte'"),
    ]:
        path.write_text(json.dumps({**edited, "computed": [entry]}))
        with pytest.raises(TablesumError, match=cause):
            found(rows, SchemaFile(path))


def test_score_takes_a_right_total_for_supported():
    rows = business.rows("channels", 60)
    texts = [row["summary"] for row in rows]
    assert tablesum_tf.score(texts, rows, metrics=["bleu"])["unsupported"] == 0
    assert tablesum_tf.score(texts[::-1], rows, metrics=["bleu"])["unsupported"] > 90
