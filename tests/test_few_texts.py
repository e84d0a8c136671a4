"""What ten made-up texts can teach a template, and where they must give a warning instead."""

import random

import pytest

from tablesum_tf.tables.copying.formats import TextFormat
from tablesum_tf.tables.induction.ambiguity import names_by_turn, with_usual_formulas
from tablesum_tf.tables.induction.sentences import Fact, Sentence
from tests.test_induction import learned, written

NAMES = "Alder Birch Cedar Damson Elder Fir Gorse Hazel Ivy Juniper".split()


def sheet(write, **columns):
    """Each column is a list of ten values."""
    rows = [
        {"site": name, **{column: values[at] for column, values in columns.items()}}
        for at, name in enumerate(NAMES)
    ]
    return [row | {"summary": write(row, at)} for at, row in enumerate(rows)]


def figures(low, high, seed=0):
    return random.Random(seed).sample(range(low, high), 10)


def pace(row, _):
    word = "quick" if row["days"] < 30 else "steady" if row["days"] < 60 else "slow"
    return f"Sales in {row['site']} were {word}, taking {row['days']} days."


def test_one_example_shows_the_last_grade_of_a_scale(tmp_path):
    model = learned(sheet(pace, days=[41, 95, 33, 45, 11, 71, 37, 52, 66, 83]), tmp_path)
    for days, word in ((9, "quick"), (44, "steady"), (80, "slow")):
        expected = f"Sales in Elm were {word}, taking {days} days."
        assert written(model, {"site": "Elm", "days": days}) == (expected, [])


def test_a_grade_is_not_trusted_far_past_its_examples(tmp_path):
    model = learned(sheet(pace, days=[41, 95, 50, 45, 62, 71, 57, 52, 66, 83]), tmp_path)
    assert written(model, {"site": "Elm", "days": 44})[1] == []
    assert written(model, {"site": "Elm", "days": 12})[1] == ["unsure"]


def test_a_draw_is_told_from_a_defeat_in_every_wording(tmp_path):
    def write(row, at):
        ours, theirs = row["scored"], row["conceded"]
        verb = "won" if ours > theirs else "lost" if ours < theirs else "drew"
        if at % 3:
            return f"{row['site']} {verb} {ours}-{theirs}."
        return f"It ended {ours}-{theirs}, so {row['site']} {verb}."

    scored, conceded = [4, 0, 3, 1, 2, 2, 1, 3, 5, 4], [2, 2, 1, 3, 0, 2, 1, 3, 1, 3]
    model = learned(sheet(write, scored=scored, conceded=conceded), tmp_path)
    for ours, theirs, verb in ((0, 0, "drew"), (0, 3, "lost"), (2, 4, "lost"), (3, 2, "won")):
        assert verb in written(model, {"site": "Elm", "scored": ours, "conceded": theirs})[0]


def test_grew_beside_doubled_is_no_word_for_a_fall(tmp_path):
    def write(row, _):
        ratio = row["gifts"] / row["before"]
        verb = "more than doubled" if ratio > 2 else "grew" if ratio > 1 else "shrank"
        return f"Giving at {row['site']} {verb}, from {row['before']} to {row['gifts']}."

    before, ratios = figures(100, 400), [2.2, 1.5, 1.3, 1.6, 0.7, 2.5, 1.6, 1.4, 1.2, 1.5]
    gifts = [round(count * ratio) for count, ratio in zip(before, ratios, strict=True)]
    model = learned(sheet(write, gifts=gifts, before=before), tmp_path)
    assert "shrank" in written(model, {"site": "Elm", "gifts": 180, "before": 200})[0]


def test_a_change_too_small_to_state_gets_its_own_words(tmp_path):
    def write(row, _):
        change = row["trips"] / row["before"] - 1
        size = f"{abs(change):.0%} {'above' if change > 0 else 'below'}"
        trend = "level with" if abs(change) < 0.005 else size
        return f"{row['site']} had {row['trips']} trips, {trend} last week."

    before, ratios = figures(3000, 9000), [1.2, 0.8, 1.1, 0.9, 1.001, 1.3, 0.7, 1.06, 0.85, 1.15]
    trips = [round(count * ratio) for count, ratio in zip(before, ratios, strict=True)]
    model = learned(sheet(write, trips=trips, before=before), tmp_path)
    for count, trend in ((4990, "level with"), (4900, "2% below")):
        row = {"site": "Elm", "trips": count, "before": 5000}
        assert written(model, row) == (f"Elm had {count} trips, {trend} last week.", [])


def test_a_share_is_compared_with_a_column_of_per_cents(tmp_path):
    def write(row, _):
        share = 100 * (1 - row["late"] / row["flights"])
        trend = "up" if share > row["before"] else "down"
        return f"At {row['site']} {share:.1f}% were on time, {trend} from {row['before']}%."

    flights, late = figures(600, 1500), figures(60, 200)
    shares = [100 * (1 - part / whole) for part, whole in zip(late, flights, strict=True)]
    before = [round(share + (-1) ** at * (2 + at / 3), 1) for at, share in enumerate(shares)]
    model = learned(sheet(write, flights=flights, late=late, before=before), tmp_path)
    for earlier, trend in ((84.5, "up"), (92.5, "down")):
        row = {"site": "Elm", "flights": 1000, "late": 120, "before": earlier}
        assert written(model, row)[0] == f"At Elm 88.0% were on time, {trend} from {earlier}%."


def test_an_article_is_no_initial_and_a_constant_cell_is_no_fixed_word(tmp_path):
    def write(row, at):
        if at % 2:
            return f"{row['site']} Farm had {row['rain']} mm."
        return f"A {row['sky']} day at {row['site']} Farm brought {row['rain']} mm."

    rows = sheet(write, rain=figures(10, 90), sky=["grey"] * 10)
    model = learned([*rows, {"site": "Oak", "rain": 20, "sky": "bright", "summary": ""}], tmp_path)
    new = {"site": "Elm", "rain": 41, "sky": "bright"}
    assert written(model, new)[0] in (write(new, 0), write(new, 1))


def test_a_limit_that_every_cell_rounds_to_is_wording(tmp_path):
    def write(row, _):
        side = "above" if row["lead"] > 10 else "below"
        return (
            f"{row['site']} has a pH of {row['pH']}. Lead is {row['lead']}, {side} the cap of 10."
        )

    acidity, lead = ([count / 10 for count in figures(*ends)] for ends in ((61, 89), (11, 199)))
    model = learned(sheet(write, pH=acidity, lead=lead), tmp_path)
    new = {"site": "Elm", "pH": 6.3, "lead": 3.2}
    assert written(model, new)[0] == write(new, 0)


@pytest.mark.parametrize("seed", range(2))
def test_the_three_lowest_and_two_small_counts_in_either_order(seed, tmp_path):
    draw = random.Random(seed)

    def race(number):
        times = [count / 10 for count in draw.sample(range(300, 520), draw.randint(5, 9))]
        runners = [
            {"type": "runner", "name": name, "minutes": minutes}
            for name, minutes in zip(draw.sample(NAMES, len(times)), times, strict=True)
        ]
        first, second, third, *_ = (r["name"] for r in sorted(runners, key=lambda r: r["minutes"]))
        quick, count = sum(minutes < 40 for minutes in times), len(times)
        podium = f"{first} won in {min(times)} minutes, then came {second}, then {third}."
        tallies = [f"{quick} of {count} broke 40 minutes.", f"Of {count} runners, {quick} beat 40."]
        return {"records": runners, "summary": f"{podium} {tallies[number % 2]}"}, podium, tallies

    model = learned([race(number)[0] for number in range(10)], tmp_path)
    for row, podium, tallies in map(race, range(5)):
        text, _ = written(model, {"records": row["records"]})
        assert text in [f"{podium} {tally}" for tally in tallies]


def test_a_list_of_columns_leaves_out_one_that_is_never_listed(tmp_path):
    beaches, draw = ["North Cove", "Long Sands", "Gull Bay", "Pier End"], random.Random(1)

    def week(number):
        counts = dict(zip(beaches, draw.sample(range(100, 900), 4), strict=True))
        *others, last = [name for name in beaches if counts[name] > 500] or [""]
        listed = f"{', '.join(others)} and {last}" if others else last
        verdict = f"{listed} passed the cap of 500." if listed else "All are safe."
        text = f"In week {number} the lowest count was {min(counts.values())}. {verdict}"
        return {"week": number, **counts, "summary": text}

    model = learned([week(number) for number in range(20, 32)], tmp_path)
    new = [week(number) for number in range(32, 40)]
    assert model.summarize(new) == [row["summary"] for row in new]


def test_a_wording_is_not_taken_for_its_own_negation(tmp_path):
    def write(row, at):
        is_met = row["units"] >= row["goal"]
        verdicts = [
            f"The goal of {row['goal']} was {'reached' if is_met else 'not reached'}.",
            f"That {'beat' if is_met else 'missed'} the goal of {row['goal']}.",
        ]
        return f"{row['site']} took {row['units']} units. {verdicts[at > 5]}"

    units = figures(200, 400)
    goals = [count + (-1) ** at * (15 + at) for at, count in enumerate(units)]
    model = learned(sheet(write, units=units, goal=goals), tmp_path)
    for goal, words in ((250, ("was reached", "beat")), (350, ("not reached", "missed"))):
        text, warnings = written(model, {"site": "Elm", "units": 300, "goal": goal})
        assert any(own in text for own in words) and not warnings


@pytest.mark.parametrize("joint", [", and ", "; "])
def test_two_facts_that_some_texts_join_keep_their_own_conditions(joint, tmp_path):
    def write(row, at):
        scrap = f"Scrap at {row['site']} ran at {row['scrap']}% and "
        scrap += f"{'met' if row['scrap'] < 20 else 'breached'} the 20% limit"
        stops = f"he line stopped {row['stops']} times, for {row['minutes']} minutes."
        return f"{scrap}{joint}t{stops}" if at < 4 else f"{scrap}. T{stops}"

    scrap = [12, 31, 17, 25, 9, 22, 14, 35, 18, 28]
    rows = sheet(write, scrap=scrap, stops=figures(40, 70), minutes=figures(100, 400))
    model = learned(rows, tmp_path)
    for share in (11, 29):
        row = {"site": "Elm", "scrap": share, "stops": 50, "minutes": 210}
        assert written(model, row) == (write(row, 9), [])


def test_a_clause_with_no_subject_is_not_made_a_sentence(tmp_path):
    def write(row, at):
        joint = ", and hired" if at < 6 else ". It hired"
        return f"{row['site']} sold {row['units']} units{joint} {row['staff']} people."

    model = learned(sheet(write, units=figures(200, 400), staff=figures(10, 40)), tmp_path)
    row = {"site": "Elm", "units": 300, "staff": 25}
    assert written(model, row)[0] in (write(row, 0), write(row, 9))


def test_a_clause_with_no_verb_is_not_made_a_sentence(tmp_path):
    def write(row, at):
        rest = ", and the staff {staff}." if at < 6 else ". The staff numbered {staff}."
        return ("The visitors to {site} numbered {units}" + rest).format(**row)

    model = learned(sheet(write, units=figures(200, 400), staff=figures(10, 40)), tmp_path)
    row = {"site": "Elm", "units": 300, "staff": 25}
    assert written(model, row)[0] in (write(row, 0), write(row, 9))


def test_one_half_that_was_rounded_down_does_not_teach_truncation(tmp_path):
    def write(row, at):
        return f"Yield at {row['site']} {'was' if at < 6 else 'came to'} {row['said']} tons."

    tons = [13.05, 8.12, 9.44, 11.31, 7.23, 12.64, 1.686, 5.52, 6.21, 10.43]
    said = ["13.0", *(f"{value:.1f}" for value in tons[1:])]
    rows = [{k: v for k, v in r.items() if k != "said"} for r in sheet(write, tons=tons, said=said)]
    assert " 8.9 " in written(learned(rows, tmp_path), {"site": "Elm", "tons": 8.89})[0]


def test_a_remark_after_a_semicolon_is_the_case_of_a_zero(tmp_path):
    def write(row, _):
        sales = f"{row['site']} sold {row['units']} units"
        if row["returns"]:
            return f"{sales}. Buyers returned {row['returns']} units."
        return f"{sales}; buyers returned nothing."

    returns = [12, 31, 0, 25, 9, 22, 14, 35, 18, 28]
    model = learned(sheet(write, units=figures(200, 400), returns=returns), tmp_path)
    row = {"site": "Elm", "units": 300, "returns": 0}
    assert written(model, row)[0] == "Elm sold 300 units. Buyers returned nothing."


def test_a_sheets_own_total_is_taken_before_the_sum_of_its_parts(tmp_path):
    def write(row, _):
        best = max(parts, key=row.get)
        return f"{row['site']} sold {row[best]} by {best}, or {row[best] / row['total']:.0%}."

    parts = {name: figures(100, 400, at) for at, name in enumerate(("web", "shop", "phone"))}
    totals = list(map(sum, zip(*parts.values(), strict=True)))
    model = learned(sheet(write, **parts, total=totals), tmp_path)
    row = {"site": "Elm", "web": 300, "shop": 200, "phone": 100, "total": 750}
    assert written(model, row)[0] == "Elm sold 300 by web, or 40%."


def test_each_column_in_a_list_keeps_its_own_capital(tmp_path):
    def write(row, _):
        *others, last = [subject for subject in marks if row[subject] < 60]
        listed = f"{', '.join(others)} and {last}" if others else last
        return f"Marks at {row['site']} were below 60 in {listed}."

    subjects = ("maths", "English", "science", "French")
    marks = {subject: figures(35, 80, at) for at, subject in enumerate(subjects)}
    marks["maths"] = [min(mark, 55) for mark in marks["maths"][:5]] + marks["maths"][5:]
    marks["French"] = marks["French"][:5] + [min(mark, 55) for mark in marks["French"][5:]]
    model = learned(sheet(write, **marks), tmp_path)
    for own in ((70, 50, 40, 45), (70, 70, 40, 45)):
        row = {"site": "Elm", **dict(zip(subjects, own, strict=True))}
        assert written(model, row)[0] == write(row, 0)


def test_a_name_that_every_record_repeats_is_the_tables_own(tmp_path):
    def table(name, seed):
        beds = figures(10, 60, seed)[: 4 + seed % 3]
        records = [{"type": "ward", "hospital": name, "beds": count} for count in beds]
        return {"records": records, "summary": f"{name} Hospital has {sum(beds)} beds."}

    model = learned([table(name, seed) for seed, name in enumerate(NAMES)], tmp_path)
    new = table("Elm", 11)
    assert written(model, {"records": new["records"]}) == (new["summary"], [])


def test_the_article_goes_with_the_names_that_take_it(tmp_path):
    def write(row):
        buyer, seller = (
            f"the {name}" if name in ("Netherlands", "Bahamas") else name
            for name in (row["buyer"], row["seller"])
        )
        return f"{buyer[0].upper()}{buyer[1:]} bought {row['tons']} tons from {seller}."

    draw, names = random.Random(0), ["Spain", "Chile", "Netherlands", "Peru", "Bahamas", "Fiji"]
    rows = [
        dict(zip(("buyer", "seller"), draw.sample(names, 2), strict=True), tons=tons)
        for tons in draw.sample(range(100, 900), 20)
    ]
    model = learned([row | {"summary": write(row)} for row in rows], tmp_path)
    for buyer, seller in (("Bahamas", "Peru"), ("Chile", "Netherlands")):
        row = {"buyer": buyer, "seller": seller, "tons": 450}
        assert written(model, row) == (write(row), [])


def test_a_name_that_fits_two_formulas_gets_the_one_that_fits_its_message():
    leaders = {"most_sales": ["Ash", "Ash", "Elm"], "most_returns": ["Ash", "Ash", "Fir"]}
    read_as = ["most_sales", "most_sales", "most_returns"]
    sentences = []
    for row, formula in enumerate(read_as):
        name = leaders[formula][row]
        fact = Fact(formula, format=TextFormat(), cell=name, written=name)
        sentences.append(Sentence(row, "", (fact,), 0))
    settled = with_usual_formulas(
        sentences, names_by_turn, lambda formula, row: leaders[formula][row]
    )
    assert [sentence.figures for sentence in settled] == [{"most_returns"}] * 3


@pytest.mark.parametrize(("sequel", "warnings"), [(" of {staff} staff", ["unsure"]), ("", [])])
def test_a_text_says_that_it_lacks_a_figure_of_the_table(sequel, warnings, tmp_path):
    def write(row, at):
        remark = f"A poll found {figures(11, 39, seed=7)[at]} unhappy{sequel.format(**row)}."
        return f"{row['site']} sold {row['units']} units. {remark}"

    model = learned(sheet(write, units=figures(200, 400), staff=figures(500, 900, 1)), tmp_path)
    row = {"site": "Elm", "units": 300, "staff": 700}
    assert written(model, row) == ("Elm sold 300 units.", warnings)


@pytest.mark.parametrize("seed", range(3))
def test_the_mean_of_a_column_of_percentages_is_found_though_it_hardly_varies(seed, tmp_path):
    draw, rows, texts = random.Random(seed), [], []
    for month in range(8):
        # The sum is odd, so no mean is an exact half, which may be rounded either way.
        shares = [(2 * draw.randint(475, 490) + (at == 0)) / 10 for at in range(4)]
        for route, share in zip(NAMES, shares, strict=False):
            others = {f"c{column}": draw.randint(20, 4000) for column in range(5)}
            rows.append({"month": f"M{month}", "route": route, "punctual": share} | others)
            texts.append(f"{route} ran {share}% on time. The mean was {sum(shares) / 4:.0f}%.")
    chosen = draw.sample(range(32), 10)
    old = [row | {"summary": texts[at] if at in chosen else ""} for at, row in enumerate(rows)]
    assert learned(old, tmp_path, group_column="month").summarize(rows) == texts


def test_a_verb_that_the_count_does_not_govern_stays_as_it_is(tmp_path):
    def write(row, _):
        noun = "crate" if row["crates"] == 1 else "crates"
        return f"The load of {row['crates']} {noun} is worth ${row['value']}."

    rows = sheet(write, crates=[1, 4, 9, 1, 3, 7, 12, 1, 5, 6], value=figures(200, 900))
    model = learned(rows, tmp_path)
    for crates in (1, 8):
        row = {"site": "Elm", "crates": crates, "value": 500}
        assert written(model, row) == (write(row, 0), [])


def test_the_runner_up_is_not_the_column_that_was_mostly_second(tmp_path):
    teams, draw = ["Reds", "Greens", "Whites", "Blues"], random.Random(0)

    def row_with_blues_at(place):
        scores = sorted(draw.sample(range(400, 2600), 4), reverse=True)
        blues = scores.pop(place)
        return dict(zip(teams, [*draw.sample(scores, 3), blues], strict=True))

    def text(row):
        first, second = sorted(teams, key=row.get, reverse=True)[:2]
        return f"{first} won with {row[first]:,}. {second} came second on {row[second]:,}."

    old = [row_with_blues_at(place) for place in (0, 1, 1, 3, 1, 1, 0, 1, 1, 1)]
    new = [row_with_blues_at(place % 4) for place in range(20)]
    model = learned([row | {"summary": text(row)} for row in old], tmp_path)
    assert model.summarize(new) == list(map(text, new))


def test_a_list_of_one_name_is_not_the_leaders_name(tmp_path):
    sites, draw = ["Weir", "Dock", "Mill", "Ford"], random.Random(0)

    def row_with(count):
        values = draw.sample(range(51, 90), count) + draw.sample(range(10, 49), 4 - count)
        return dict(zip(sites, draw.sample(values, 4), strict=True))

    def text(row):
        *first, last = [site for site in sites if row[site] > 50] or ["No site"]
        over = f"{', '.join(first)} and {last} were" if first else f"{last} was"
        top = max(sites, key=row.get)
        return [f"{over} over the limit of 50.", f"{top} was highest, at {row[top]}."]

    old = list(map(row_with, (1, 3, 3, 0, 0, 1, 1, 3, 1, 1)))
    new = list(map(row_with, (1, 2, 3) * 5))
    texts = [row | {"summary": " ".join(draw.sample(text(row), 2))} for row in old]
    for row, found in zip(new, learned(texts, tmp_path).summarize_rows(new), strict=True):
        assert found["summary"] in (" ".join(text(row)), " ".join(reversed(text(row))))
        assert not found["warnings"]


def test_a_tie_that_no_example_shows_is_a_doubt(tmp_path):
    def write(row, _):
        moved = "rose" if row["now"] > row["before"] else "fell"
        verdict = "missed" if row["wait"] > 15 else "met"
        return (
            f"The score {moved} from {row['before']} to {row['now']}. "
            f"The wait of {row['wait']} minutes {verdict} the 15-minute standard."
        )

    now, before = ([figure / 10 for figure in figures(601, 899, seed)] for seed in (1, 2))
    waits = [4, 22, 9, 18, 30, 12, 7, 25, 14, 17]
    model = learned(sheet(write, now=now, before=before, wait=waits), tmp_path)
    row = {"site": "Elm", "now": 70.5, "before": 75.5, "wait": 20}
    assert written(model, row) == (write(row, 0), [])
    for tie in ({"before": 70.5}, {"wait": 15}):
        assert written(model, row | tie)[1] == ["unsure"]


def test_over_the_week_is_no_opposite_of_fewer(tmp_path):
    def write(row, at):
        change = row["now"] - row["before"]
        if at in (0, 2, 9):
            return f"That is {abs(change)} {'more' if change > 0 else 'fewer'} than before."
        return f"It {'gained' if change > 0 else 'lost'} {abs(change)} members over the week."

    before = figures(1200, 2200)
    now = map(sum, zip(before, [50, -103, -39, 29, -67, 85, 108, 122, 135, -17], strict=True))
    model = learned(sheet(write, now=list(now), before=before), tmp_path)
    row = {"site": "Elm", "now": 1500, "before": 1560}
    assert written(model, row) in [(write(row, at), []) for at in (0, 1)]


ON_TIME = [783, 924, 949, 805, 948, 917, 963, 867, 951, 883]


@pytest.mark.parametrize("slip", ["90", "99"])
def test_a_verdict_on_a_stated_limit_follows_another_sentences_figure(slip, tmp_path):
    def write(row, at):
        is_met = row["on time"] / row["trains"] >= 0.9
        target = slip if at == 8 else 90
        verdict = [
            f"That is {'above' if is_met else 'below'} the 90% target.",
            f"The 90% punctuality target was {'met' if is_met else 'missed'}.",
            f"We {'achieved' if is_met else 'did not achieve'} our {target}% target.",
        ][at % 3]
        share = row["on time"] / row["trains"]
        return (
            f"In week {row['week']}, {share:.1%} of {row['trains']} trains were punctual. {verdict}"
        )

    trains = figures(1100, 2900)
    on_time = [count * share // 1000 for count, share in zip(trains, ON_TIME, strict=True)]
    columns = {"week": figures(10, 50), "trains": trains, "on time": on_time}
    model = learned(sheet(write, **columns), tmp_path)
    for punctual in (1650, 1890):
        row = {"site": "Elm", "week": 30, "trains": 2000, "on time": punctual}
        assert written(model, row) in [(write(row, at), []) for at in range(3)]


def test_half_is_a_stated_limit(tmp_path):
    def write(row, _):
        share = row["new"] / row["donors"]
        return f"New donors made up {share:.0%}, {'more' if share > 0.5 else 'less'} than half."

    donors, shares = figures(400, 900), [78, 77, 76, 61, 66, 67, 56, 54, 29, 57]
    new = [count * share // 100 for count, share in zip(donors, shares, strict=True)]
    model = learned(sheet(write, donors=donors, new=new), tmp_path)
    row = {"site": "Elm", "donors": 500, "new": 220}
    assert written(model, row)[0] == write(row, 0)


def test_a_word_of_a_heading_names_the_column_to_compare_with(tmp_path):
    """And the opposites of one wording are not mixed with those of another."""

    def write(row, at):
        days, is_slow = row["days to sell"], row["days to sell"] > row["city days to sell"]
        if at in (0, 1, 2, 5, 7):
            return (
                f"A sale took {days} days, {'more' if is_slow else 'less'} than the city average."
            )
        return f"Homes sold in {days} days, {'slower' if is_slow else 'faster'} than the city did."

    columns = {
        "days to sell": [48, 20, 70, 54, 43, 61, 37, 44, 24, 67],
        "city days to sell": [43.5, 36.5, 43.5, 41.5, 41.5, 36.5, 42.5, 37.5, 36.5, 36.5],
    }
    model = learned(sheet(write, **columns), tmp_path)
    for days, usual in ((42, 44.5), (38, 36.5)):
        row = {"site": "Elm", "days to sell": days, "city days to sell": usual}
        assert written(model, row) in [(write(row, at), []) for at in (0, 3)]


def test_there_was_one_even_beside_another_wording(tmp_path):
    def write(row, _):
        count = row["escalations"]
        if count > 2:
            return f"Managers handled {count} escalations."
        return (
            "There was 1 escalation." if count == 1 else f"There were {count or 'no'} escalations."
        )

    model = learned(sheet(write, escalations=[0, 0, 0, 0, 1, 0, 7, 1, 7, 2]), tmp_path)
    text, _ = written(model, {"site": "Elm", "escalations": 1})
    assert text in ("There was 1 escalation.", "Managers handled 1 escalation.")


def test_an_article_of_one_wording_is_not_taken_for_the_names_own(tmp_path):
    def write(row, _):
        top = max(("direct", "agency", "corporate"), key=row.get)
        if top == "direct":
            return f"By channel, {top} bookings came first, with {row[top]}."
        return f"The {top} channel led with {row[top]}."

    direct = [900, 210, 320, 880, 150, 860, 230, 340, 270, 790]
    rows = sheet(write, direct=direct, agency=figures(400, 700, 1), corporate=figures(400, 700, 2))
    learned(rows, tmp_path)
    assert "names_with_the" not in (tmp_path / "report.liquid").read_text()


@pytest.mark.parametrize("has_singular", [True, False])
@pytest.mark.parametrize(
    ("one", "several"),
    [
        ("lost-time accident", "lost-time accidents"),
        ("walk-in", "walk-ins"),
        ("runner-up", "runners-up"),
        ("sales-led deal", "sales-led deals"),
        ("goods-in check", "goods-in checks"),
        ("drugs-related street arrest", "drugs-related street arrests"),
    ],
)
def test_a_noun_with_a_hyphen_agrees_with_its_count(one, several, has_singular, tmp_path):
    def text(count):
        return f"There was 1 {one}." if count == 1 else f"There were {count} {several}."

    counts = [3, 5, 2, 4, 7, 2, 6, 3, 1 if has_singular else 8, 4]
    model = learned([{"hurt": count, "summary": text(count)} for count in counts], tmp_path)
    assert model.summarize([{"hurt": 1}, {"hurt": 9}]) == [text(1), text(9)]


def test_a_stated_limit_stays_wording_where_a_ratio_of_other_cells_is_near_it(tmp_path):
    draw, rows = random.Random(0), []
    for share in [95, 86, 86, 85, 98, 95, 93, 86, 85, 88]:
        before = draw.randint(2000, 9000)
        row = {"trips": before + draw.choice([1, -1]) * draw.randint(100, 600), "earlier": before}
        text = f"Punctuality was {share}%, {'above' if share > 90 else 'below'} the 90% standard."
        rows.append(row | {"on time": share, "summary": text})
    text, _ = written(learned(rows, tmp_path), {"trips": 4000, "earlier": 3000, "on time": 96})
    assert text == "Punctuality was 96%, above the 90% standard."


def test_two_changes_that_both_round_to_ten_are_figures(tmp_path):
    def row(change, before):
        cars = round(before * (1 + change / 100))
        text = f"Traffic was {'up' if change > 0 else 'down'} {abs(change):.0f}% at {cars} cars."
        return {"cars": cars, "cars before": before, "summary": text}

    changes = [19.2, 14.1, 3.3, -9.6, 18.2, -9.9, 12.4, 13.1, 15.3, 6.2]
    model = learned([row(change, 3000 + 417 * at) for at, change in enumerate(changes)], tmp_path)
    new = row(-4.2, 5000)
    assert written(model, new)[0] == new["summary"]


def test_a_stated_limit_is_found_among_three_figures(tmp_path):
    def row(week, tonnes, share, style):
        first = f"In week {week}, we collected {tonnes} tonnes and recycled {share}% of it"
        second = f"We recycled {share}% of our {tonnes} tonnes in week {week}"
        texts = [
            f"{first}, {'meeting' if share > 50 else 'short of'} the 50% target.",
            f"{second}, {'above' if share > 50 else 'below'} the 50% target.",
        ]
        cells = {"week": week, "collected": tonnes, "recycled": round(tonnes * share / 100)}
        return cells | {"summary": texts[style]}, texts

    draw = random.Random(0)
    shares = [
        (63, 0),
        (66, 1),
        (57, 0),
        (44, 1),
        (61, 0),
        (62, 0),
        (45, 1),
        (40, 1),
        (66, 1),
        (56, 0),
    ]
    rows = [row(draw.randint(2, 52), draw.randint(400, 990), *pair)[0] for pair in shares]
    model = learned(rows, tmp_path)
    for cells, texts in (row(30, 700, share, 0) for share in (37, 48, 52, 65)):
        assert written(model, cells)[0] in texts


def test_a_closing_remark_follows_its_limit_across_wordings(tmp_path):
    counts = [277, 380, 261, 166, 248, 233, 229, 156, 151, 219]
    starts = ["The count was"] + ["Tests gave a count of"] * 5 + ["The count was"] * 4
    rows = [
        {"count": count, "summary": f"{start} {count}{', so a visit is due' * (count > 250)}."}
        for start, count in zip(starts, counts, strict=True)
    ]
    high, low = learned(rows, tmp_path).summarize([{"count": 339}, {"count": 180}])
    assert high.endswith("339, so a visit is due.") and low.endswith("180.")


def test_a_column_that_does_what_an_unstated_limit_does_is_a_doubt(tmp_path):
    stocks = [271, 524, 383, 294, 689, 262, 463, 671, 367, 749]
    floors = [400, 450, 550, 500, 400, 600, 550, 600, 450, 500]
    rows = [
        {"stock": stock, "floor": floor}
        | {"summary": f"Stock is {stock} pallets.{' A new order is needed.' * (stock < floor)}"}
        for stock, floor in zip(stocks, floors, strict=True)
    ]
    text, warnings = written(learned(rows, tmp_path), {"stock": 580, "floor": 600})
    assert "order" in text or "unsure" in warnings


def test_a_lone_first_is_not_a_count_of_one_from_another_sentence(tmp_path):
    rows = []
    for number, events in enumerate([1, 5, 2, 4, 3, 6, 2, 7, 3, 4]):
        loans, verb = (3009 + 91 * number, "led with") if number else (1087, "came first on")
        text = f"Maps {verb} {loans}. We held {events} talks."
        rows.append({"loans": loans, "events": events, "summary": text})
    text, _ = written(learned(rows, tmp_path), {"loans": 1200, "events": 2})
    assert "1200" in text.replace(",", "") and "second" not in text


def test_a_verdict_may_stand_apart_from_the_figure_that_it_names(tmp_path):
    def row(share, faults):
        verdict = " Availability is below the 97% guarantee." * (share < 97)
        text = f"Availability was {share}%. Engineers logged {faults} faults.{verdict}"
        return {"availability pct": share, "faults": faults, "summary": text}

    shares = [94.5, 98.2, 93.1, 99.4, 95.2, 98.9, 92.6, 99.1, 94.1, 98.6]
    model = learned(list(map(row, shares, [2, 5, 7, 3, 4, 8, 6, 2, 9, 4])), tmp_path)
    new = [row(96.8, 3), row(97.2, 3)]
    assert model.summarize(new) == [cells["summary"] for cells in new]


def test_a_closing_clause_that_no_condition_explains_is_left_out(tmp_path):
    long, short = "The plant made {} units in all", "Output was {}"
    units = [410, 780, 530, 290, 660, 350, 720, 470, 590, 240]
    starts = [long, long, short, short, long, short, short, long, short, long]
    rows = [
        {"units": count, "summary": f"{start.format(count)}{', despite a power cut' * has}."}
        for count, start, has in zip(units, starts, [1, 1, 0, 0, 0, 1, 0, 1, 0, 1], strict=True)
    ]
    texts = learned(rows, tmp_path).summarize([{"units": count} for count in (300, 500, 700)])
    assert not any("power cut" in text for text in texts)


def test_the_limit_that_two_texts_state_is_no_slip(tmp_path):
    def row(share):
        verdict = " That is under the 60% drought trigger." * (share < 60)
        return {"full": share, "summary": f"The lake is {share}% full.{verdict}"}

    model = learned(list(map(row, [88, 49, 72, 95, 81, 77, 54, 91, 68, 84])), tmp_path)
    assert model.summarize([row(57), row(63)]) == [row(57)["summary"], row(63)["summary"]]


def test_an_outside_number_that_two_texts_share_is_not_written(tmp_path):
    strike = " A strike cost 3 days of work."
    rows = [
        {"units": count, "summary": f"The plant made {count} units.{strike * (count < 300)}"}
        for count in (410, 780, 530, 290, 660, 350, 720, 470, 590, 240)
    ]
    assert learned(rows, tmp_path).summarize([{"units": 260}]) == ["The plant made 260 units."]
