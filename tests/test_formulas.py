"""Computed values: the formulas, and finding them in the texts."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablesum_tf
from experiments import business
from tablesum_tf import TablesumError, config
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.tables.schema.dates import MONTHS
from tablesum_tf.tables.schema.editing import SchemaFile, editable
from tablesum_tf.tables.schema.formulas import only, reference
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
    expected = [f"{name}({', '.join(rain)})" for name in ("max", "name_of_max", "sum")]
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
    assert not data.schema.formulas and not data.fit_preprocessor("mham_plus", SETTINGS).thresholds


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
