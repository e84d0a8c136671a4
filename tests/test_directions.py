"""Words of direction, such as "rose" and "above", in sentences that may have several."""

import itertools
import random
import re

import numpy as np
import pytest

from experiments import check_who
from tablesum_tf.tables.induction import signs as presumptions
from tablesum_tf.tables.induction.questions import Question
from tablesum_tf.tables.induction.trees import allows
from tests.test_induction import learned, written

PAIRS = list(itertools.product((1, -1), repeat=2))


def test_one_word_serves_two_changes_only_if_their_signs_agree(tmp_path):
    def text(row):
        first, second = (row[f"{name} now"] - row[f"{name} before"] for name in ("calls", "sales"))
        words = ["rise" if change > 0 else "fall" for change in (first, second)]
        own = "" if words[0] == words[1] else f" {words[0]}"
        return f"Calls and sales saw a {abs(first)}{own} and {abs(second)} {words[1]} in turn."

    def rows(count, draw):
        names = [f"{name} {time}" for name in ("calls", "sales") for time in ("now", "before")]
        return [
            dict(zip(names, draw.sample(range(100, 900), 4), strict=True)) for _ in range(count)
        ]

    model = learned([row | {"summary": text(row)} for row in rows(60, random.Random(0))], tmp_path)
    new = rows(30, random.Random(1))
    assert [s.replace(" an ", " a ") for s in model.summarize(new)] == list(map(text, new))


@pytest.mark.parametrize("seed", range(3))
def test_the_commonest_wording_is_not_used_for_two_signs_that_it_never_had(seed, tmp_path):
    names = [f"{name} {time}" for name in ("calls", "sales") for time in ("now", "before")]
    draw, rows = random.Random(seed), []
    while len(rows) < 80:
        row = dict(zip(names, draw.sample(range(100, 900), 4), strict=True))
        changes = [row[f"{name} now"] - row[f"{name} before"] for name in ("calls", "sales")]
        own, last = ("rise" if change > 0 else "fall" for change in changes)
        first, second = map(abs, changes)
        texts = [
            f"Calls and sales saw a {first} point {own} and {second} point {last} in turn.",
            f"Calls made a {own} by {first} point and {second} point was the {last} in sales.",
        ]
        if own == last:
            texts += [f"Calls and sales saw a {first} point and {second} point {last} in turn."] * 2
        if own == last or draw.random() < 0.5:
            rows.append(row | {"summary": draw.choice(texts)})
    model = learned(rows, tmp_path)
    for cells, directions in [
        ((530, 500, 300, 360), "rise.*fall"),
        ((500, 530, 360, 300), "fall.*rise"),
    ]:
        assert re.search(directions, written(model, dict(zip(names, cells, strict=True)))[0])


def two_changes(draw, signs):
    row = {}
    for name, sign in zip(("calls", "sales"), signs, strict=True):
        before = draw.randint(2000, 9000)
        row |= {name: before + sign * draw.randint(100, 1500), f"{name} before": before}
    return row


def wordings_of_two_changes(row, style):
    changes = [row[name] / row[f"{name} before"] - 1 for name in ("calls", "sales")]
    first, second = (f"{abs(change):.1%}" for change in changes)
    own, last = ("rose" if change > 0 else "fell" for change in changes)
    noun, last_noun = ("rise" if change > 0 else "fall" for change in changes)
    link = "and" if own == last else "but"
    plain, merged = {
        "both": (
            f"In all, calls {own} {first} and sales {last} {second}.",
            f"In all, calls and sales both {own}, by {first} and {second}.",
        ),
        "but": (f"In all, calls {own} by {first} {link} sales {last} by {second}.",) * 2,
        "respectively": (
            f"We had the {first} {noun} in calls and the {second} {last_noun} in sales.",
            f"We had the {first} and {second} {noun} in calls and sales respectively.",
        ),
    }[style]
    return [plain, merged, merged, merged] if own == last else [plain]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("style", ["both", "but", "respectively"])
def test_each_pair_of_signs_is_right_from_a_few_examples_of_it(style, count, seed, tmp_path):
    draw = random.Random(seed)
    agreeing, differing = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)]
    rows = [two_changes(draw, signs) for signs in agreeing * 5 + differing * count]
    texts = [draw.choice(wordings_of_two_changes(row, style)) for row in rows]
    model = learned([r | {"summary": t} for r, t in zip(rows, texts, strict=True)], tmp_path)
    for row in (two_changes(draw, signs) for signs in (agreeing + differing) * 3):
        assert written(model, row)[0] in wordings_of_two_changes(row, style)


@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("style", ["both", "but", "respectively"])
def test_a_pair_of_signs_that_no_example_has_is_right_or_warned_of(style, count, tmp_path):
    draw = random.Random(0)
    rows = [two_changes(draw, signs) for signs in [(1, 1), (-1, -1)] * 4 + [(1, -1)] * count]
    texts = [draw.choice(wordings_of_two_changes(row, style)) for row in rows]
    model = learned([r | {"summary": t} for r, t in zip(rows, texts, strict=True)], tmp_path)
    row = two_changes(draw, (-1, 1))
    text, warnings = written(model, row)
    assert text in wordings_of_two_changes(row, style) or "unsure" in warnings


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [3, 5])
def test_a_word_for_the_plan_does_not_follow_the_change(count, seed, tmp_path):
    draw = random.Random(seed)

    def made_up(change, gap):
        calls = draw.randint(3000, 9000)
        before, plan = (calls - sign * draw.randint(150, 700) for sign in (change, gap))
        row = {"calls": calls, "calls before": before, "plan": plan}
        share = f"{abs(calls / before - 1):.1%}"
        own, last = ("above" if sign > 0 else "below" for sign in (change, gap))
        texts = [f"We took {calls} calls, {share} {own} last year and {last} the plan of {plan}."]
        if own == last:
            texts += [
                f"We took {calls} calls, {own} last year, by {share}, and the plan of {plan}."
            ]
        return row, texts

    pairs = [(1, 1), (-1, -1), (1, -1), (-1, 1)]
    drawn = [made_up(*signs) for signs in pairs * count + pairs[:2] * 2]
    model = learned([row | {"summary": texts[-1]} for row, texts in drawn], tmp_path)
    for row, texts in (made_up(*signs) for signs in pairs * 3):
        assert written(model, row)[0] in texts


def test_a_warning_about_a_pair_of_signs_names_both(tmp_path):
    draw = random.Random(0)
    rows = [two_changes(draw, signs) for signs in [(1, 1), (-1, -1)] * 5]
    rows = [row | {"summary": wordings_of_two_changes(row, "both")[-1]} for row in rows]
    new = [two_changes(draw, signs) for signs in [(1, 1), (1, -1)]]
    agreeing, differing = learned(rows, tmp_path).summarize_rows(new)
    assert not agreeing["warnings"]
    (warning,) = differing["warnings"]
    assert "calls_change > 0" in warning["message"]
    assert "sales_change < 0" in warning["message"]


WORDS = {
    "rose": ("rose", "fell"),
    "grew": ("grew", "slipped"),
    "up": ("up", "down"),
    "above": ("above", "below"),
    "ahead": ("ahead of", "behind"),
    "firmed": ("firmed", "softened"),
}
# `rose[0]` is the word for the first sign. A wording with "both" needs two signs that agree.
SEPARATE = "So calls {rose[0]} from {b} to {a} and sales {rose[1]} from {d} to {c}."
BOTH = "So calls and sales both {rose[0]}, from {b} to {a} and from {d} to {c}."
STYLES = {
    "both": [SEPARATE, BOTH, BOTH],
    "unknown verbs": [wording.replace("rose", "firmed") for wording in (SEPARATE, BOTH)],
    "varied": [
        SEPARATE,
        "So calls {grew[0]} from {b} to {a} while sales {grew[1]} from {d} to {c}.",
        "We had {c} sales, {up[1]} from {d}, and {a} calls, {up[0]} from {b}.",
    ],
    "no benchmark stated": [
        "So calls {rose[0]} to {a} and sales {rose[1]} to {c}.",
        "So calls and sales both {rose[0]}, to {a} and {c}.",
    ],
}


def true_texts(wordings, row, signs):
    words = {name: [pair[sign < 0] for sign in signs] for name, pair in WORDS.items()}
    cells = dict(zip("abcd", row.values(), strict=False))
    share = f"{abs(cells['a'] / cells['b'] - 1):.1%}"
    allowed = [wording for wording in wordings if "both" not in wording or len(set(signs)) == 1]
    return [wording.format(**words, **cells, share=share) for wording in allowed]


def sheet(wordings, patterns, draw, make_row=two_changes):
    rows = [make_row(draw, signs) for signs in patterns]
    pairs = zip(rows, patterns, strict=True)
    return [row | {"summary": draw.choice(true_texts(wordings, row, s))} for row, s in pairs]


def outcomes(model, wordings, draw, make_row=two_changes):
    """Of new rows: their signs, whether the text is true, and whether it is doubted."""
    for signs in PAIRS * 5:
        row = make_row(draw, signs)
        text, warnings = written(model, row)
        is_true = re.sub(r"(?<=\d),(?=\d)", "", text) in true_texts(wordings, row, signs)
        yield signs, is_true, "unsure" in warnings


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", STYLES)
def test_two_comparisons_are_right_from_ten_texts(style, seed, tmp_path):
    draw = random.Random(seed)
    model = learned(sheet(STYLES[style], (PAIRS * 3)[:10], draw), tmp_path)
    assert all(is_true for _, is_true, _ in outcomes(model, STYLES[style], draw))


@pytest.mark.parametrize("missing", PAIRS)
@pytest.mark.parametrize("style", STYLES)
def test_two_comparisons_that_no_example_has_are_right_or_warned_of(style, missing, tmp_path):
    draw = random.Random(0)
    patterns = [signs for signs in PAIRS if signs != missing] * 3
    model = learned(sheet(STYLES[style], patterns, draw), tmp_path)
    for signs, is_true, is_doubted in outcomes(model, STYLES[style], draw):
        assert is_true or (is_doubted and signs == missing)


def test_a_word_gets_its_opposite_from_another_place(tmp_path):
    """No text has "down" for the calls, yet one sentence serves every row."""
    draw, wording = random.Random(0), STYLES["varied"][2]
    rows = sheet([wording], [(1, 1), (1, -1)] * 3, draw)
    rows += sheet([SEPARATE], [(-1, 1), (-1, -1), (1, 1)], draw)
    model = learned(rows, tmp_path)
    source = (tmp_path / "report.liquid").read_text()
    assert "{% if calls >= calls_before %}up{% else %}down{% endif %}" in source
    assert all(is_true for _, is_true, _ in outcomes(model, [wording, SEPARATE], draw))


@pytest.mark.parametrize("seed", range(3))
def test_cells_that_neither_move_together_nor_share_a_name_are_paired(seed, tmp_path):
    def noisy(draw, signs):
        cells = [
            cell for sign in signs for cell in sorted(draw.sample(range(300, 900), 2))[::-sign]
        ]
        return dict(zip(["calls", "earlier", "sales", "former"], cells, strict=True))

    draw = random.Random(seed)
    model = learned(sheet(STYLES["varied"], PAIRS * 3, draw, noisy), tmp_path)
    assert all(is_true for _, is_true, _ in outcomes(model, STYLES["varied"], draw, noisy))


@pytest.mark.parametrize("count", [3, 4])
def test_more_directions_than_the_examples_can_combine_get_a_choice_each(count, tmp_path):
    draw, names = random.Random(count), ["calls", "sales", "visits", "orders"][:count]

    def made_up():
        row, parts = {}, []
        for name in names:
            before, sign = draw.randint(200, 700), draw.choice([1, -1])
            now = before + sign * draw.randint(10, 90)
            row |= {name: now, f"{name} LY": before}
            parts.append(f"{now} {name} ({WORDS['up'][sign < 0]} from {before})")
        return row, f"We had {', '.join(parts)}."

    model = learned([r | {"summary": text} for r, text in (made_up() for _ in range(10))], tmp_path)
    assert (tmp_path / "report.liquid").read_text().count("We had") == 1
    for row, text in (made_up() for _ in range(30)):
        assert written(model, row)[0] == text


@pytest.mark.parametrize("case", ["tie", "gap"])
def test_a_tie_or_a_gap_leaves_the_other_direction_its_words(case, tmp_path):
    draw = random.Random(0)

    def special(sign):
        row = two_changes(draw, (1, sign))
        verb = "held at" if case == "tie" else "were"
        (text,) = true_texts([SEPARATE.replace("{rose[0]} from {b} to", verb)], row, (1, sign))
        return row | {"calls before": row["calls"] if case == "tie" else None}, text

    rows = [row | {"summary": text} for row, text in map(special, [1, -1, 1])]
    model = learned(rows + sheet([SEPARATE], PAIRS * 2, draw), tmp_path)
    for row, text in map(special, [1, -1] * 3):
        found, warnings = written(model, row)
        assert found == text and "unsure" not in warnings


def test_a_limit_that_parts_the_wordings_does_not_make_a_direction_false(tmp_path):
    draw, wording = random.Random(0), STYLES["varied"][2]
    only_rises = "So calls {firmed[0]} from {b} to {a} and sales {firmed[1]} from {d} to {c}."
    small = sheet([only_rises], [(1, 1)] * 12, draw)
    rows = [row | {"staff": draw.randint(10, 19)} for row in small]
    rows += [row | {"staff": draw.randint(60, 90)} for row in sheet([wording], PAIRS * 3, draw)]
    model = learned(rows, tmp_path)
    assert "staff" in (tmp_path / "report.liquid").read_text()
    row = two_changes(draw, (1, -1))
    text, warnings = written(model, row | {"staff": 15})
    assert [text] == true_texts([wording], row, (1, -1)) and "unsure" in warnings


def with_a_plan(draw, signs):
    calls = draw.randint(3000, 9000)
    before, plan = (calls - sign * draw.randint(150, 700) for sign in signs)
    return {"calls": calls, "last year": before, "plan": plan}


@pytest.mark.parametrize(
    "wording",
    [
        "We took {a} calls, {up[0]} {share}, {above[1]} the plan of {c}.",
        "We took {a} calls, {up[0]} {share} and {ahead[1]} plan.",
        "We took {a} calls, {above[0]} both last year's {b} and the plan of {c}.",
    ],
)
def test_a_change_and_a_plan_that_always_agreed_are_warned_of_when_they_differ(wording, tmp_path):
    draw = random.Random(0)
    model = learned(sheet([wording], [(1, 1), (-1, -1)] * 5, draw, with_a_plan), tmp_path)
    for (change, gap), is_true, is_doubted in outcomes(model, [wording], draw, with_a_plan):
        assert is_doubted == (change != gap) and (is_true or is_doubted)


def test_two_unsaid_benchmarks_of_one_figure_are_both_signs(tmp_path):
    draw = random.Random(0)
    wordings = [
        "It was {a}, {up[0]} on a year ago and {above[1]} target.",
        "At {a}, it was {above[1]} target and {ahead[0]} a year ago.",
    ]
    rows = sheet(wordings[:1], [(1, -1), (-1, -1)] * 3, draw, with_a_plan)
    rows += sheet(wordings[1:], [(1, -1), (-1, -1), (-1, -1), (-1, 1)], draw, with_a_plan)
    for _, is_true, is_doubted in outcomes(learned(rows, tmp_path), wordings, draw, with_a_plan):
        assert is_true or is_doubted


def test_a_plan_that_the_sentence_never_speaks_of_is_no_doubt(tmp_path):
    draw = random.Random(0)
    wordings = ["We took {a} calls, {up[0]} {share}.", "Calls {rose[0]} {share} to {a}."]
    model = learned(sheet(wordings, [(1, 1), (-1, -1)] * 5, draw, with_a_plan), tmp_path)
    for _, is_true, is_doubted in outcomes(model, wordings, draw, with_a_plan):
        assert is_true and not is_doubted


def test_an_unsaid_benchmark_that_two_columns_fit_is_a_doubt_where_they_differ(tmp_path):
    draw, wordings = random.Random(0), ["Calls {rose[0]} to {a}."]
    model = learned(sheet(wordings, [(1, 1), (-1, -1)] * 5, draw, with_a_plan), tmp_path)
    for (change, gap), _, is_doubted in outcomes(model, wordings, draw, with_a_plan):
        assert is_doubted == (change != gap)


def test_one_false_both_among_many_texts_is_a_slip(tmp_path):
    draw = random.Random(0)
    rows = sheet([BOTH], [(1, 1), (-1, -1)] * 15, draw) + sheet([SEPARATE], PAIRS * 4, draw)
    slip = two_changes(draw, (1, -1))
    rows.append(slip | {"summary": true_texts([BOTH], slip, (1, 1))[0]})
    model = learned(rows, tmp_path)
    assert all(is_true for _, is_true, _ in outcomes(model, [SEPARATE, BOTH], draw))


def test_one_text_with_a_minus_sign_does_not_excuse_the_other_wordings(tmp_path):
    draw = random.Random(0)
    rows = [two_changes(draw, signs) for signs in [(1, 1), (-1, -1)] * 5 + [(1, -1), (-1, 1)] * 2]
    rows = [row | {"summary": wordings_of_two_changes(row, "both")[-1]} for row in rows]
    cells = {"calls": 4400, "calls before": 5000, "sales": 2790, "sales before": 3000}
    rows.append(cells | {"summary": "In all, calls changed by -12.0% and sales by -7.0%."})
    model = learned(rows, tmp_path)
    for row in (two_changes(draw, signs) for signs in PAIRS * 3):
        assert written(model, row)[0] in wordings_of_two_changes(row, "both")


@pytest.mark.parametrize(("rest", "is_presumed"), [(3, False), (7, False), (8, True), (30, True)])
def test_a_stray_is_a_slip_once_that_is_eight_times_as_likely(rest, is_presumed):
    sides = np.array([-1, 0] + [1] * rest + [-1] * (rest - 1))  # Half of them rise, and one ties.
    is_own = np.arange(len(sides)) <= rest + 1
    odds = 0.02 * 0.98**rest / 0.5 ** (1 + rest)
    assert (odds > 8) == is_presumed
    assert presumptions._presumed(sides, is_own) == int(is_presumed)


def test_a_path_allows_just_the_comparisons_that_two_cells_can_give():
    orders = {">": {1}, ">=": {0, 1}, "==": {0}}
    tests = list(itertools.product(orders, (True, False)))
    for chosen in itertools.product(tests, repeat=3):
        *path, last = ((Question("a", sign, "b"), answer) for sign, answer in chosen)
        is_possible = any(
            all((order in orders[sign]) == answer for sign, answer in chosen)
            for order in (-1, 0, 1)
        )
        assert allows(tuple(path), *last) == is_possible


@pytest.mark.slow
@pytest.mark.parametrize("is_validated", [True, False])  # Without, it is the network's teacher.
def test_the_who_template_has_the_right_directions_and_names(is_validated, corpora, tmp_path):
    train, validation = (check_who.read(corpora / "who", part) for part in ("train", "validation"))
    model = learned(train, tmp_path, **({"validation": validation} if is_validated else {}))
    checked = 0
    rows = train + validation
    for row, found in zip(rows, model.summarize_rows(rows), strict=True):
        region, kinds = row["records"][0], ("cases", "deaths")
        assert not re.search(r"Islamic Republic of (?!Iran)|(Pacific|Europe)n", found["summary"])
        # The first weeks have no week before, and a correction made one count negative.
        if all(region.get(f"{kind} last week", 0) > 0 for kind in kinds):
            changes = [region[kind] - region[f"{kind} last week"] for kind in kinds]
            words = re.findall(r"increase|decrease", found["summary"].split("highest")[0])
            stated = [1 if word == "increase" else -1 for word in (words[0], words[-1])]
            assert all(sign * change >= 0 for sign, change in zip(stated, changes, strict=True))
            checked += 1
    assert checked > 180
