"""`--model=template`, as its user meets it: from a few texts to a template, and the verdict."""

import csv
import math
import random
import subprocess
import sys

import numpy as np
import pytest

import tablesum_tf
from experiments import business, reproduce_varied, runs, varied
from tablesum_tf import TablesumError
from tablesum_tf.tables.induction import growing
from tests import toy

CLINICS, NEW_CLINICS = (toy.ROOT / "examples" / f"{n}clinics.csv" for n in ("", "new-"))


def learned(rows, folder, **settings):
    return tablesum_tf.train(rows, folder, model="template", **settings)


def written(model, row):
    (found,) = model.summarize_rows([row])
    return found["summary"], [warning["kind"] for warning in found["warnings"]]


def examples(write, count=12, seed=0):
    """Rows of a shop's sales and target, with the texts of `write(row, draw)`."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        sales = draw.randint(2000, 9000)
        row = {"shop": f"Shop{'abcdefghijklmnopqrst'[number]}", "sales": sales}
        row["target"] = sales + (-1) ** number * draw.randint(50, 700)
        rows.append(row | {"summary": write(row, draw)})
    return rows


ELM = {"shop": "Elm", "sales": 5000, "target": 5200}


def test_texts_written_into_the_list_of_next_rows_are_not_lost(tmp_path, caplog):
    learned(CLINICS, tmp_path)
    asked = tmp_path / "write-next.csv"
    rows = list(csv.DictReader(asked.read_text().splitlines()))
    runs.write_csv(asked, [row | {"summary": "It was quiet."} for row in rows])
    filled = asked.read_bytes()
    with pytest.raises(TablesumError, match="Copy its texts into your own sheet"):
        learned(asked, tmp_path)
    learned(CLINICS, tmp_path)
    assert asked.read_bytes() == filled and "copy them into your sheet" in caplog.text


@pytest.mark.parametrize("corpus", varied.CORPORA)
def test_ten_texts_in_varied_wording_are_enough(corpus, tmp_path):
    found = reproduce_varied.counts(corpus, "template", 10, seed=11, folder=tmp_path)
    assert found["right"] >= 0.9 * found["count"]
    assert found["wrong_silent"] <= 0.01 * found["count"]
    assert found["right_warned"] <= 0.15 * found["right"]


@pytest.mark.parametrize("corpus", ["shipments", "harvests", "meters"])
def test_twenty_texts_of_one_wording_give_that_wording(corpus, tmp_path):
    new = business.rows(corpus, 50, test=True, seed=1)
    model = learned(business.rows(corpus, 20), tmp_path)
    assert model.summarize(new) == [row["summary"] for row in new]


def test_a_condition_of_two_parts_is_found_in_any_language(tmp_path):
    new = business.rows("inspections", 50, test=True, seed=1)
    model = learned(business.rows("inspections", 150), tmp_path)
    assert model.summarize(new) == [row["summary"] for row in new]


def test_the_gain_of_a_question_is_that_of_free_or_tied_labels():
    yes, total = np.array([4, 0, 1]), np.array([4, 3, 3])
    share, expected = 0.5, 0.0
    for ayes, count in zip(yes, total, strict=True):
        tied = [
            0.7 * share * ((1 - 0.02 * (1 - share)) / share) ** own * 0.02 ** (count - own)
            for own in (ayes, count - ayes)
        ]
        expected += math.log2(0.3 + sum(tied))
    gain, is_pure = growing._gains(yes, total)
    assert gain == pytest.approx(expected) and not is_pure


def test_synonyms_are_no_doubt_and_one_is_chosen(tmp_path):
    verbs = ["sold", "took", "made"]
    model = learned(
        examples(lambda r, d: f"{r['shop']} {d.choice(verbs)} {r['sales']:,}."), tmp_path
    )
    text, kinds = written(model, ELM)
    assert text in [f"Elm {verb} 5,000." for verb in verbs] and not kinds


def test_opposites_that_no_condition_explains_are_a_doubt(tmp_path):
    rows = examples(
        lambda r, d: f"It sold {r['sales']:,} in {d.choice(['good', 'bad'])} weather.", 20
    )
    assert written(learned(rows, tmp_path), ELM)[1] == ["unsure"]


def test_a_side_that_no_example_has_is_a_doubt(tmp_path):
    rows = examples(lambda r, d: f"It sold {r['sales']:,} and beat its target of {r['target']:,}.")
    rows = [row | {"summary": row["summary"] * (row["sales"] > row["target"])} for row in rows]
    model = learned(rows, tmp_path)
    assert written(model, ELM)[1] == ["unsure"] and not written(model, ELM | {"sales": 5300})[1]
    (first, *_) = csv.DictReader((tmp_path / "write-next.csv").read_text().splitlines())
    assert int(first["sales"]) < int(first["target"]) and "sales < target" in first["why write it"]


def test_a_remark_that_rests_on_nothing_is_not_written_and_a_fixed_one_is(tmp_path):
    remarks = ["It rained all week.", "Staff were tired.", "A van broke down."]
    rows = examples(lambda r, d: f"{r['shop']} sold {r['sales']:,}. {d.choice(remarks)} Thank you.")
    assert written(learned(rows, tmp_path), ELM) == ("Elm sold 5,000. Thank you.", [])


def test_over_rounds_down_and_an_unrounded_cell_is_written_like_the_examples(tmp_path):
    rows = examples(lambda r, d: f"It sold over {r['sales'] // 100 * 100:,} of {r['target']:,}.")
    new = ELM | {"sales": 5290, "target": 5200.3333}
    assert written(learned(rows, tmp_path), new)[0] == "It sold over 5,200 of 5,200."


def test_one_crate_a_name_that_ends_in_a_stop_and_a_negative_amount(tmp_path):
    draw = random.Random(0)
    rows = [
        {"from": name, "crates": n, "paid": paid}
        | {"summary": f"We got {n} crates from {name}. We paid ${paid:,.2f}."}
        for name in [f"Farm {letter}x" for letter in "ABCDEFGHIJKL"]
        for n, paid in [(draw.randint(2, 60), draw.randint(10_000, 900_000) / 100)]
    ]
    model = learned(rows, tmp_path)
    new = {"from": "Oss Ltd.", "crates": 1, "paid": 500.5}
    assert written(model, new) == ("We got 1 crate from Oss Ltd. We paid $500.50.", [])
    assert written(model, new | {"paid": -500.5}) == (
        "We got 1 crate from Oss Ltd. We paid -$500.50.",
        ["out_of_range"],
    )


def test_a_share_past_the_whole_and_a_change_from_zero_are_warned_of(tmp_path):
    def write(row, draw):
        share = (row["sales"] - 1000) / row["sales"]
        row["online"] = row["sales"] - 1000
        return f"It sold {row['sales']:,}. Online was {share:.1%} of that."

    model = learned(examples(write), tmp_path)
    (row,) = model.summarize_rows([ELM | {"online": 6030}])
    assert row["summary"] == "It sold 5,000. Online was 120.6% of that."
    assert any("over 100%" in warning["message"] for warning in row["warnings"])
    (row,) = model.summarize_rows([ELM | {"sales": 0, "online": 0}])
    assert row["summary"] == "It sold 0." and "divides by" in row["warnings"][0]["message"]


def test_formulas_that_agree_on_every_example_are_a_doubt_where_they_differ(tmp_path):
    draw, rows = random.Random(0), []
    for number in range(60):
        row = {name: draw.randint(1000, 9000) for name in ("north", "south", "east", "west")}
        text = f"The best region sold {max(row.values()):,}."
        rows.append(
            row | {"summary": text if number < 16 and max(row, key=row.get) != "west" else ""}
        )
    model = learned(rows, tmp_path)
    row = {"north": 2000, "south": 7000, "east": 3000, "west": 1000}
    assert written(model, row) == ("The best region sold 7,000.", [])
    assert written(model, row | {"west": 8000}) == ("The best region sold 8,000.", ["unsure"])


def test_the_verdict_names_slips_what_was_left_out_and_the_rows_to_write(cli, tmp_path):
    status, _, errors = cli(
        "train", f"--data={CLINICS}", "--model=template", f"--model_dir={tmp_path}"
    )
    assert status == 0 and "By cross-validation, on 10 texts" in errors and "nearest" in errors
    assert "line 8: 1,342, where the table gives 1,324" in errors
    assert "'The car park was resurfaced.'" in errors and "Write these next: line 13" in errors
    source = (tmp_path / "report.liquid").read_text()
    assert "{% if visits >= plan %}beat{% else %}missed{% endif %}" in source
    assert "cancelations" not in source and "car park" not in source


def test_it_trains_and_writes_without_tensorflow(tmp_path):
    code = (
        f"import sys, tablesum_tf; model = tablesum_tf.train({str(CLINICS)!r}, {str(tmp_path)!r}, "
        f"model='template'); print(model.summarize({str(NEW_CLINICS)!r})[2]); "
        "print({'tensorflow', 'keras'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=toy.ROOT)
    assert printed.splitlines() == [
        "Fernhill saw 1,948 patients in June. It beat its plan of 1,800. "
        "There were 3 cancellations.",
        "set()",
    ]


def test_new_texts_replace_the_template_unless_it_was_edited(tmp_path, caplog):
    path = tmp_path / "report.liquid"
    learned(examples(lambda r, d: f"It sold {r['sales']:,}."), tmp_path)
    took = examples(lambda r, d: f"It took {r['sales']:,}.")
    assert learned(took, tmp_path).summarize([ELM]) == ["It took 5,000."]
    path.write_text(path.read_text().replace("It", "{{ shop }}"))
    assert learned(took, tmp_path, max_steps=9).summarize([ELM]) == ["Elm took 5,000."]
    assert (tmp_path / "learned.liquid").read_text().startswith("It took")
    assert "has your edits" in caplog.text and "no use for --max_steps" in caplog.text


def test_a_user_s_template_needs_no_texts(cli, tmp_path):
    source = tmp_path / "mine.liquid"
    source.write_text("{{ shop }} is {{ sales | minus: target | abs }} off.")
    data, folder = runs.write_csv(tmp_path / "a.csv", [ELM, ELM | {"sales": 9}]), tmp_path / "m"
    assert cli("train", f"--data={data}", f"--template={source}", f"--model_dir={folder}")[0] == 0
    assert tablesum_tf.load(folder).summarize([ELM]) == ["Elm is 200 off."]
    with pytest.raises(TablesumError, match="Give --template="):
        tablesum_tf.train(data, tmp_path / "n", init_from=folder)


def test_texts_that_rest_on_nothing_get_an_error_and_no_model(tmp_path):
    rows = examples(lambda r, d: " ".join(d.sample("fig oak elm ash yew box fir".split(), 4)))
    with pytest.raises(TablesumError, match="no template to learn"):
        learned(rows, tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("count", [1, 2])
def test_even_one_text_gives_a_template(count, tmp_path):
    rows = examples(lambda r, d: f"{r['shop']} sold {r['sales']:,}.")
    rows = [row | {"summary": row["summary"] * (at < count)} for at, row in enumerate(rows)]
    assert learned(rows, tmp_path).summarize([ELM]) == ["Elm sold 5,000."]


def test_braces_in_the_examples_stay_text(tmp_path):
    rows = examples(lambda r, d: f"It sold {r['sales']:,} {{{{ shop }}}} {{% raw %}}.")
    assert learned(rows, tmp_path).summarize([ELM]) == ["It sold 5,000 {{ shop }} {% raw %}."]


def test_the_network_learns_from_twenty_texts_and_the_template_writes_around_gaps(tmp_path):
    settings = {"max_steps": 120, "validate_every": 120}
    model = tablesum_tf.train(varied.sheet("clinics", 20, seed=11), tmp_path, **settings)
    reports = varied.reports("clinics", 100, seed=11, test=True)
    rows = model.summarize_rows([report.cells for report in reports])
    right = [
        varied.is_right(*pair) for pair in zip(reports, [r["summary"] for r in rows], strict=True)
    ]
    assert np.mean(right) >= 0.95 and np.mean([bool(row["warnings"]) for row in rows]) <= 0.15
    gap = reports[0].cells | {"plan": None}
    text, kinds = written(model, gap)
    assert f"{gap['visits']:,}" in text and "plan" not in text and kinds == ["blank_cell"]
    model.explain([gap, reports[1].cells], tmp_path / "page.html")
    assert '"kind":"condition"' in (tmp_path / "page.html").read_text("utf-8")
    again = tablesum_tf.train(varied.sheet("clinics", 20, seed=11), tmp_path, **settings)
    assert again.summarize_rows([report.cells for report in reports]) == rows


def shops(write, cells, count=10):
    """Rows with further `cells(number, draw)`, and texts by `write(row, draw)`."""
    draw, rows = random.Random(3), examples(lambda row, draw: "", 20)
    for number, row in enumerate(rows):
        row |= cells(number, draw)
        row["summary"] = write(row, draw) if number < count else ""
    return rows


def test_a_category_in_other_words_is_learned_across_wordings(tmp_path):
    places = {"A": "by plane", "R": "by lorry", "S": "by ship"}

    def write(row, draw):
        way = places[row["mode"]]
        first = f"{row['shop']} sent {row['sales']:,} parcels {way}."
        return draw.choice([first, f"{row['sales']:,} parcels went {way} from {row['shop']}."])

    model = learned(
        shops(write, lambda n, draw: {"mode": "AR"[n % 2] if n < 15 else "S"}), tmp_path
    )
    for mode in "AR":
        text, warnings = written(model, ELM | {"mode": mode})
        assert places[mode] in text and not warnings
    assert written(model, ELM | {"mode": "S"})[1] == ["unsure"]


def test_doubled_is_no_word_for_every_rise(tmp_path):
    ratios = [2.03, 0.8, 2.01, 0.7, 1.2, 2.05, 0.9, 0.6, 2.0, 0.85] * 2

    def write(row, draw):
        ratio = row["visits"] / row["visits_before"]
        verb = "doubled" if ratio >= 2 else "rose" if ratio > 1 else "fell"
        return f"Visits {verb} to {row['visits']} from {row['visits_before']}."

    def cells(number, draw):
        before = draw.randint(100, 400)
        return {"visits": math.ceil(before * ratios[number]), "visits_before": before}

    model = learned(shops(write, cells), tmp_path)
    for visits, verb in ((150, "fell"), (205, "rose"), (300, "rose"), (410, "doubled")):
        row = ELM | {"visits": visits, "visits_before": 200}
        assert written(model, row)[0] == f"Visits {verb} to {visits} from 200."


def test_a_fact_in_one_sentence_or_two_is_written_once(tmp_path):
    def write(row, draw):
        sales, gap = f"{row['sales']:,}", row["sales"] - row["target"]
        side = f"{abs(gap)} {'over' if gap > 0 else 'short'}"
        return draw.choice([f"It sold {sales}, so {side}.", f"Sales were {sales}. That is {side}."])

    model = learned(examples(write, 10), tmp_path)
    for target, side in ((5200, "200 short"), (4700, "300 over")):
        text, _ = written(model, ELM | {"target": target})
        assert text.count(side) == text.count("5,000") == 1


def test_the_open_range_between_two_opposites_is_a_doubt(tmp_path):
    shares = [47, 50, 46, 80, 93, 78, 92, 90, 88, 91] * 2

    def write(row, draw):
        word = "strong" if row["full"] >= 75 else "weak"
        return draw.choice([f"It was {word}, at {row['full']}.", f"{row['full']} is {word}."])

    model = learned(shops(write, lambda number, draw: {"full": shares[number]}), tmp_path)
    assert written(model, ELM | {"full": 62})[1] == ["unsure"]
    for full, word in ((48, "weak"), (85, "strong")):
        text, warnings = written(model, ELM | {"full": full})
        assert word in text and not warnings


def test_the_next_year_is_no_news(tmp_path):
    rows = shops(lambda row, draw: f"It sold {row['sales']:,}.", lambda n, draw: {"year": 2025})
    assert written(learned(rows, tmp_path), ELM | {"year": 2026}) == ("It sold 5,000.", [])


def test_a_given_template_gives_way_only_to_another_given_one(tmp_path):
    rows, own = examples(lambda row, draw: f"It sold {row['sales']:,}."), tmp_path / "own.liquid"
    for word in ("First", "Second"):
        own.write_text(word + " {{ shop }}.")
        learned(rows, tmp_path / "model", template=own)
        assert tablesum_tf.load(tmp_path / "model").summarize([ELM]) == [f"{word} Elm."]
    learned(rows, tmp_path / "model")
    assert tablesum_tf.load(tmp_path / "model").summarize([ELM]) == ["Second Elm."]


@pytest.mark.parametrize("seed", range(4))
def test_the_winner_and_the_runner_up_are_of_all_the_columns(seed, tmp_path):
    teams, draw = ["Reds", "Blues", "Greens", "Whites"], random.Random(seed)

    def text(row):
        first, second = sorted(teams, key=row.get, reverse=True)[:2]
        margin = row[first] - row[second]
        return f"{first} won with {row[first]}. {second} had {row[second]}. The gap was {margin}."

    rows = [dict(zip(teams, draw.sample(range(100, 999), 4), strict=True)) for _ in range(60)]
    texts = [row | {"summary": text(row) if at < 10 else ""} for at, row in enumerate(rows)]
    assert learned(texts, tmp_path).summarize(rows) == list(map(text, rows))


def test_a_difference_of_minus_one_takes_the_singular(tmp_path):
    def write(row, draw):
        days = row["took"] - row["planned"]
        return f"It was {abs(days)} day{'s' * (abs(days) != 1)} {'late' if days > 0 else 'early'}."

    def cells(number, draw):
        planned = draw.randint(20, 90)
        return {
            "planned": planned,
            "took": planned + [1, -4, 7, -9, 3, 1, -6, 12, -2, 5][number % 10],
        }

    model = learned(shops(write, cells), tmp_path)
    for took in (49, 51, 45, 58):
        row = ELM | {"planned": 50, "took": took}
        assert written(model, row) == (write(row, None), [])


def test_a_figures_own_sign_wins_over_a_comparison_that_agrees_by_chance(tmp_path):
    def write(row, draw):
        gap = row["sales"] - row["target"]
        first = f"That is {'up' if gap > 0 else 'down'} {abs(gap)}."
        return draw.choice([first, first, f"It {'rose' if gap > 0 else 'fell'} {abs(gap)}."])

    rows = shops(write, lambda number, draw: {"mode": "AB"[number % 2]})
    model = learned(rows, tmp_path)
    for mode in "AB":
        assert written(model, ELM | {"mode": mode})[0] in ("That is down 200.", "It fell 200.")


@pytest.mark.parametrize(
    "verbs", [["sold"], pytest.param(["sold", "took"], marks=pytest.mark.slow)]
)
def test_a_network_that_strays_from_an_exact_template_is_warned_of(verbs, tmp_path):
    rows = examples(lambda row, draw: f"{row['shop']} {draw.choice(verbs)} {row['sales']:,}.")
    untrained = tablesum_tf.train(rows, tmp_path, taught_rows=30, **toy.ONE_STEP, **toy.SMALL)
    messages = [warning["message"] for warning in untrained.summarize_rows(ELM)[0]["warnings"]]
    strayed = "The model's template has another text: Elm sold 5,000."
    assert (strayed in messages) == (len(verbs) == 1)


def test_a_lists_limit_is_the_cell_that_the_texts_state_and_not_its_usual_value(tmp_path):
    draw, goods, rows = random.Random(0), ["oak", "ash", "elm", "pine"], []
    for number, floor in enumerate([25, 25, 30, 25, 20, 25, 25, 30, 25, 20]):
        # No stock lies between the floors, so a fixed limit of 25 fits every example too.
        low = draw.sample(goods, 1 + number % 2)
        stocks = {
            good: draw.randint(2, 19) if good in low else draw.randint(31, 70) for good in goods
        }
        listed = " and ".join(good for good in goods if good in low)
        text = f"Yard{'abcdefghij'[number]} is short of {listed}, with under {floor} planks."
        others = {
            "floor": floor,
            "sold": draw.randint(600, 900),
            "stored": draw.randint(3000, 7000),
        }
        rows.append({"yard": text.split()[0], **stocks, **others, "summary": text})
    row = {"yard": "Ely", "oak": 22, "ash": 8, "elm": 50, "pine": 61, "floor": 20}
    row |= {"sold": 700, "stored": 4000}
    assert written(learned(rows, tmp_path), row)[0] == "Ely is short of ash, with under 20 planks."


def inns(scores_and_wordings):
    rows = []
    for number, (score, before, wording) in enumerate(scores_and_wordings):
        name = f"Inn{'abcdefghij'[number]}"
        text = f"{name} is open. The score {wording.format(score, before)}."
        rows.append({"inn": name, "score": score, "before": before, "summary": text})
    return rows


UP, DOWN, FELL = "was {0}, up from {1}", "was {0}, down from {1}", "fell from {1} to {0}"


def test_words_that_only_a_tie_had_are_not_trusted_for_a_rise(tmp_path):
    high = [(4.0, 3.9, UP), (4.6, 4.4, UP), (4.0, 3.8, UP), (4.4, 4.5, DOWN), (4.1, 4.4, DOWN)]
    high += [(4.3, 4.4, DOWN), (4.1, 4.2, DOWN)]
    low = [(3.9, 3.9, "held at {0}"), (3.4, 3.7, FELL), (3.9, 4.2, FELL)]
    model = learned(inns(high + low), tmp_path)
    text, warnings = written(model, {"inn": "Ely", "score": 3.9, "before": 3.7})
    assert "held" not in text or warnings == ["unsure"]


def test_a_tie_that_has_its_own_wording_is_no_doubt(tmp_path):
    rose, held = "rose from {1} to {0}", "held at {0}"
    changes = [(4.0, 3.9, rose), (4.6, 4.4, rose), (3.7, 3.5, rose), (4.4, 4.5, FELL)]
    changes += [(3.4, 3.7, FELL), (4.1, 4.4, FELL), (3.9, 4.2, FELL)]
    ties = [(3.9, 3.9, held), (4.5, 4.5, held), (3.6, 3.6, held)]
    model = learned(inns(changes + ties), tmp_path)
    row = {"inn": "Ely", "score": 4.2, "before": 4.2}
    assert written(model, row) == ("Ely is open. The score held at 4.2.", [])


def test_a_limit_that_the_texts_state_has_no_rival_limit(tmp_path):
    rows = []
    for number, hours in enumerate([1.2, 1.5, 1.8, 2.4, 1.1, 5.5, 6.1, 4.6, 7.3, 5.2]):
        verb = "missing" if hours > 4 else "meeting"
        verb = "within" if hours == 2.4 else verb
        text = f"Desk{'abcdefghij'[number]} took {hours} hours, {verb} the 4-hour standard."
        rows.append({"desk": text.split()[0], "hours": hours, "summary": text})
    text, warnings = written(learned(rows, tmp_path), {"desk": "Ely", "hours": 3.1})
    assert (text, warnings) == ("Ely took 3.1 hours, meeting the 4-hour standard.", [])
