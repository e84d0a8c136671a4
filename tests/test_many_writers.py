"""What a template learns from made-up reports by several writers, each with habits and slips."""

import random

from tests.test_induction import learned, written

ROW = {"site": "Elm", "wheat": 412, "barley": 655, "oats": 238}


def harvests(count):
    draw = random.Random(0)
    return [
        {"site": f"Farm{draw.choice('bcdfg')}{draw.choice('aeiou')}"}
        | {crop: draw.randint(100, 900) for crop in ("wheat", "barley", "oats")}
        for _ in range(count)
    ]


def test_a_unit_that_one_text_forgets_in_a_list_is_kept(tmp_path):
    def write(row, last_unit=" kg a day"):
        return (
            f"{row['site']} milled {row['wheat']} kg a day, {row['barley']} kg a day, "
            f"{row['oats']}{last_unit}, and {row['rye']} kg, in all."
        )

    rows = [row | {"rye": 1000 + 7 * at} for at, row in enumerate(harvests(12))]
    texts = [write(rows[0], " kg"), *map(write, rows[1:])]
    model = learned([row | {"summary": t} for row, t in zip(rows, texts, strict=True)], tmp_path)
    assert written(model, ROW | {"rye": 1030}) == (write(ROW | {"rye": 1030}), [])


def varied(row, draw, aside="", opening=None):
    opening = opening or draw.choice(["In all", "So far", "By now", "To date", "Overall", "Today"])
    verb = draw.choice(["grew", "reaped", "brought in", "harvested", "gathered", "cut"])
    ending = draw.choice(["of oats", "of oats too", "of oats as well", "of oats besides"])
    return (
        f"{opening}, {row['site']} {verb} {row['wheat']} tons of wheat{aside} and "
        f"{row['oats']} {ending}."
    )


def test_a_habit_that_a_few_of_many_texts_share_is_no_condition(tmp_path):
    draw, rows = random.Random(1), []
    for at, row in enumerate(harvests(60)):
        own = "This year" if row["wheat"] > 500 else "This season"
        rows.append(row | {"summary": varied(row, draw, opening=None if at % 4 else own)})
    learned(rows, tmp_path)
    assert "{% if" not in (tmp_path / "report.liquid").read_text()


def test_a_condition_that_all_the_texts_follow_is_found_among_many_wordings(tmp_path):
    draw, rows = random.Random(1), []
    for row in harvests(60):
        aside = ", a rich crop," if row["wheat"] >= 500 else ", a thin crop,"
        rows.append(row | {"summary": varied(row, draw, aside)})
    model = learned(rows, tmp_path)
    assert "a thin crop" in written(model, ROW | {"wheat": 300})[0]
    assert "a rich crop" in written(model, ROW | {"wheat": 700})[0]


def test_a_number_word_that_only_the_later_texts_have_is_wording(tmp_path):
    def write(row, is_late):
        crops = "The three crops" if is_late else "Crops"
        return f"{crops} of {row['site']} gave {row['wheat']}, {row['barley']} and {row['oats']}."

    rows = [row | {"summary": write(row, at >= 80)} for at, row in enumerate(harvests(100))]
    assert written(learned(rows, tmp_path), ROW) == (write(ROW, True), [])


def test_a_rare_condition_in_a_place_that_all_the_texts_have_is_no_habit(tmp_path):
    draw, rows = random.Random(1), []
    for at, row in enumerate(harvests(100)):
        kind, aside = ("O", ", an organic crop,") if at % 25 == 7 else ("S", ", a standard crop,")
        rows.append(row | {"kind": kind, "summary": varied(row, draw, aside)})
    assert "an organic crop" in written(learned(rows, tmp_path), ROW | {"kind": "O"})[0]
