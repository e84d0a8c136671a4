"""`tablesum check`, on made-up texts."""

import csv
import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest

import tablesum_tf
from experiments import varied
from tablesum_tf.cli.main import main
from tablesum_tf.modeling.folder import read_model
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.arithmetic import Finding
from tablesum_tf.tables.alignment.search import with_findings
from tablesum_tf.tables.checking.precedents import Precedent, Precedents, context_of
from tablesum_tf.tables.examples import Examples
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.formula_words import in_words
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize

ROW = {"clinic": "Ashby", "month": "May", "visits": 3300, "last month": 3000, "plan": 3415}
ROW |= {"cancelled": 4}
TRUE = "Visits to Ashby rose 10.0% in May, to 3,300. It missed its plan of 3,415."


@pytest.fixture(scope="module")
def clinics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinics") / "m"
    tablesum_tf.train(varied.sheet("clinics", 16, 0, 16), folder, model="template")
    return folder


def marked(row, verdict="wrong"):
    return [claim["text"] for claim in row["claims"] if claim["verdict"] == verdict]


def check_one(text, folder, cells=ROW):
    [row] = tablesum_tf.check([{**cells, "summary": text}], folder)
    return row


def test_a_true_text_is_right_in_every_claim(clinics):
    row = check_one(TRUE, clinics)
    assert not row["warnings"]
    assert marked(row, "right") == ["Ashby", "rose", "10.0", "May", "3,300", "missed", "3,415"]


@pytest.mark.parametrize(
    ("true", "false", "kind", "table_has"),
    [
        ("3,300", "3,310", "unsupported_number", "visits is 3,300"),
        ("10.0", "12.0", "unsupported_number", "is 10.0%"),
        ("3,300", "3,000", "wrong_number", "visits is 3,300"),
        ("Ashby", "Quenby", "wrong_name", "clinic is Ashby"),
        ("May", "June", "wrong_name", "month is May"),
        ("rose", "fell", "wrong_direction", "is 10.0%"),
        ("rose", "slid", "wrong_direction", "is 10.0%"),
        ("missed", "beat", "wrong_direction", "plan is 3415"),
        ("missed", "topped", "wrong_direction", "plan is 3415"),
    ],
)
def test_each_error_is_marked_with_what_the_table_has(clinics, true, false, kind, table_has):
    text = TRUE.replace(true, false)
    [warning] = check_one(text, clinics)["warnings"]
    assert (warning["kind"], text[warning["start"] : warning["end"]]) == (kind, false)
    assert table_has in warning["message"]


def test_other_wording_raises_no_false_alarm(clinics):
    text = "May brought Ashby over 3,200 visits, 300 more than before. It did not beat the plan."
    assert not check_one(text, clinics)["warnings"]
    assert marked(check_one(text.replace("over", "under"), clinics))


@pytest.mark.parametrize(
    ("figure", "wrong"), [("under 900", "under 900"), ("over 900", "900"), ("about 900", "900")]
)
def test_a_false_figure_is_marked_with_its_hedge_if_that_is_false_too(clinics, figure, wrong):
    assert marked(check_one(TRUE.replace("3,300", figure), clinics)) == [wrong]


def test_a_figure_that_may_fit_by_chance_does_not_bear_a_direction_out(clinics):
    row = check_one(f"{TRUE} Coffee prices climbed 10.0% worldwide.", clinics)
    assert marked(row, "unchecked") == ["climbed", "10.0"]


def test_a_figure_beside_another_tables_name_is_not_given_to_the_name_before():
    def report(ports, draw):
        tons = [draw.randrange(1000, 9000) for _ in ports]
        records = [{"type": "port", "name": n, "tons": t} for n, t in zip(ports, tons, strict=True)]
        named = draw.sample(records, 2)
        text = "We served {name} ({tons} tons)".format(**named[0])
        return {
            "records": records,
            "summary": text + " and {name} ({tons} tons).".format(**named[1]),
        }

    draw, ports = random.Random(0), ["Ashby", "Brill", "Carrow", "Dunmow", "Elsby", "Fernhill"]
    rows = [report(draw.sample(ports, 4), draw) for _ in range(30)]
    first = report(ports[:4], draw)
    tons = first["records"][0]["tons"]
    first["summary"] = f"We served Ashby ({tons} tons) and Fernhill ({tons} tons)."
    assert marked(tablesum_tf.check([first, *rows])[0], "right").count(str(tons)) == 1


@pytest.mark.parametrize("words", ["failed to beat", "almost beat", "never beat"])
def test_a_denial_turns_a_comparison_round(clinics, words):
    text = TRUE.replace("missed", words)
    assert not check_one(text, clinics)["warnings"]
    assert marked(check_one(text.replace("3,415", "3,100"), clinics, ROW | {"plan": 3100})) == [
        words
    ]


def test_a_change_that_is_set_against_another_column_is_not_right(clinics):
    row = check_one("Visits to Ashby rose 10.0% on the plan.", clinics)
    assert marked(row, "unchecked") == ["rose", "10.0"]


def test_a_standard_may_be_the_subject(clinics):
    assert not check_one(f"{TRUE} Last month was lower, at 3,000.", clinics)["warnings"]


@pytest.mark.parametrize(
    ("wording", "more", "less"),
    [
        ("Takings of {takings} {} the costs.", "covered", "did not cover"),
        ("With takings of {takings}, it was a {} week than planned.", "busier", "quieter"),
    ],
)
def test_opposites_that_no_list_has(wording, more, less):
    draw, rows = random.Random(0), []
    for at in range(24):
        row = {"costs": draw.randrange(3000, 9000)}
        row["takings"] = row["costs"] + (-1) ** at * draw.randrange(100, 900)
        is_more = (row["takings"] > row["costs"]) == (at > 1)
        rows.append(row | {"summary": wording.format(more if is_more else less, **row)})
    assert [bool(row["warnings"]) for row in tablesum_tf.check(rows)] == [True] * 2 + [False] * 22


def test_what_cannot_be_checked_is_never_right(clinics):
    row = check_one(f"{TRUE} The car park was full. Morale improved.", clinics)
    assert not row["warnings"]
    assert marked(row, "unchecked") == ["The car park was full.", "improved"]


def test_one_text_without_a_model_has_only_its_figures_checked(caplog):
    caplog.set_level("INFO", "tablesum_tf")
    row = check_one(TRUE.replace("3,415", "3,475"), None)
    assert (marked(row), marked(row, "right")) == (["3,475"], [])
    assert "figures alone" in caplog.text


def test_a_files_own_texts_teach_though_some_are_false(caplog):
    caplog.set_level("INFO", "tablesum_tf")
    rows = []
    for at, report in enumerate(varied.reports("werke", 40, 0)):
        made, planned = report.cells["Stück"], report.cells["Soll"]
        word = "mehr" if (made > planned) == bool(at % 8) else "weniger"
        count = planned if at % 8 == 4 else made
        text = f"Wir fertigten {count} Teile, {abs(made - planned)} {word} als geplant."
        rows.append({**report.cells, "summary": text})
    kinds = [[w["kind"] for w in row["warnings"]] for row in tablesum_tf.check(rows)]
    assert kinds == [["wrong_direction"], [], [], [], ["wrong_number"], [], [], []] * 6
    assert "file's own texts" in caplog.text


@pytest.mark.parametrize("false", [{"clinic": "Quenby"}, {"visits": 3000}])
def test_a_file_cannot_teach_the_error_that_all_its_texts_share(clinics, false):
    rows = [{**ROW, "visits": 3300 + 11 * at} for at in range(4)]
    names = ["", "s", "ton", "ford"]
    for row, ending in zip(rows, names, strict=True):
        said = {**row, **false}
        name = said["clinic"] + (ending if "clinic" in false else "")
        row["summary"] = f"We counted {said['visits']:,} visits at {name} during May."
    assert all(len(row["warnings"]) == 1 for row in tablesum_tf.check(rows, clinics))


def subscriptions(count, seed):
    draw = random.Random(seed)
    for _ in range(count):
        start, (new, gone) = draw.randrange(5000, 9000), draw.sample(range(100, 900), 2)
        verb = "rose" if new > gone else "fell"
        text = f"Members {verb} from {start:,}. We signed {new} and lost {gone}."
        yield {"start": start, "joined": new, "left": gone, "summary": text}


@pytest.mark.parametrize("has_model", [True, False])
def test_an_opposite_that_compares_nothing_in_its_place_raises_no_alarm(tmp_path, has_model):
    if has_model:
        tablesum_tf.train(list(subscriptions(16, 0)), tmp_path, model="template")
    rows = list(subscriptions(40, 1))
    for row in rows:
        change = row["joined"] - row["left"]
        row["summary"] = row["summary"].replace(" from", f" by {abs(change)} from")
    rows[0]["summary"] = rows[0]["summary"].replace("rose", "slid").replace("fell", "grew")
    checked = tablesum_tf.check(rows, tmp_path if has_model else None)
    assert [len(marked(row)) for row in checked] == [1] + [0] * 39


def test_figures_from_outside_the_table_are_excused_only_as_a_minority():
    def verdicts(wording):
        draw, rows = random.Random(0), list(subscriptions(12, 2))
        for row in rows:
            outside = [draw.randrange(10_000, 90_000) for _ in range(3)]
            row["summary"] = wording.format(*outside, **row)
        return {row["claims"][0]["verdict"] for row in tablesum_tf.check(rows)}

    assert verdicts("We had {0} calls. Of {start} members, {left} left.") == {"unchecked"}
    assert verdicts("We had {0} calls. Of {1} members, {2} left.") == {"wrong"}


def test_a_file_cannot_make_a_habit_of_what_is_rare_in_the_examples(tmp_path):
    examples = list(subscriptions(30, 0))
    examples[0]["summary"] += " The outage lasted 47 minutes."
    tablesum_tf.train(examples, tmp_path, model="template")
    rows = list(subscriptions(8, 1))
    for row in rows:
        row["summary"] += " The outage lasted 47 minutes."
    assert list(map(marked, tablesum_tf.check(rows, tmp_path))) == [["47"]] * 8


def ferries(count, seed):
    draw = random.Random(seed)
    for _ in range(count):
        share, seats = draw.choice([*range(70, 80), *range(91, 99)]), draw.randrange(200, 900)
        sold = draw.choice([seats, draw.randrange(150, seats)])
        text = f"Punctuality was {share}%, which {'passes' if share > 85 else 'fails'} the 85% "
        text += f"standard. We sold {sold} tickets."
        yield {"punctuality": f"{share}%", "seats": seats, "tickets": sold, "summary": text}


@pytest.mark.parametrize(
    ("wording", "wrong"),
    [
        ("passes the 85% standard. We sold 300", []),
        ("fails the 85% standard. We sold 300", ["fails"]),
        ("passes the 85.0% standard. We sold 300", []),
        ("passes the 35% standard. We sold 300", ["35"]),
        ("passes the 85% standard. We sold 400", ["400"]),  # Half of the ferries are full.
    ],
)
def test_a_limit_in_the_wording_and_a_cell_that_often_ties(wording, wrong):
    row = {"punctuality": "86%", "seats": 400, "tickets": 300}
    row["summary"] = f"Punctuality was 86%, which {wording} tickets."
    assert marked(tablesum_tf.check([row, *ferries(40, 0)])[0]) == wrong


@pytest.mark.parametrize(
    ("wording", "now", "other", "verdict"),
    [
        ("Arrears are {}, down from {}.", "5.1%", "5.8%", "right"),
        ("Arrears are {}, up from {}.", "5.1%", "5.8%", "wrong"),
        ("The low was {}, up from {}.", -5.1, -5.8, "right"),
        ("The low was {}, down from {}.", -5.1, -5.8, "wrong"),
        ("Sales were {}, above last year's {}.", 500, 620, "wrong"),
        ("Sales were {}, below plan by {}.", 500, 200, "unchecked"),
        ("We had {}, under pressure from {} visitors.", 149, 317, "unchecked"),
        ("The team is ranked {}, up from {}.", 3, 5, "unchecked"),
    ],
)
def test_an_opposite_between_two_like_figures_compares_them(wording, now, other, verdict):
    row = {"now": now, "other": other, "summary": wording.format(now, other)}
    rest = [{**row, "note": name, "summary": f"It is {now} for {name}."} for name in "wxyz"]
    word = wording.split(", ")[1].split()[0]
    assert word in marked(tablesum_tf.check([row, *rest])[0], verdict)


def test_english_opposites_mean_nothing_in_dutch():
    rows = list(subscriptions(30, 0))
    for row in rows:
        change = row["joined"] - row["left"]
        verb = "steeg" if change > 0 else "daalde"
        row["summary"] = f"Het aantal leden van de vereniging {verb} met {abs(change)}."
    rows[0]["summary"] = rows[0]["summary"].replace("daalde", "steeg")
    assert list(map(marked, tablesum_tf.check(rows))) == [["steeg"]] + [[]] * 29


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("sum(a, [b c]) / d", "(the total of a and b c) / d"),
        ("(a - previous(a)) / previous(a)", "the change from the previous row's a to a"),
        ("(a - b) / a", "(a - b) / a"),
        ("nth(ranked(line.price), 3)", "the 3rd largest of line price"),
        ("nth(ranked((a, b), names(a, b)), 2)", "the name of the 2nd largest of a and b"),
        ("at_min(line.price, line.item)", "line item at the smallest of line price"),
        ('join(where((a, b) > 5, names(a, b)), ", ")', "each of a and b that is above 5"),
        ("mean(a, b, c, d, e)", "the average of a, b, ... and e"),
        ("0 < a <= 5", "0 < a <= 5"),
    ],
)
def test_a_formula_is_said_in_words(formula, words):
    assert in_words(formula) == words


def test_a_figure_belongs_to_the_record_that_is_named(tmp_path):
    tablesum_tf.train(varied.sheet("depots", 12, 0, 12), tmp_path, model="template")
    routes = [("Alder", 9000, 10), ("Birch", 6000, 12), ("Cedar", 2800, 7)]
    records = [{"type": "route", "name": n, "parcels": p, "vans": v} for n, p, v in routes]
    cells = {"records": [{"type": "depot", "name": "York"}, *records]}
    text = "The busiest were Alder (9,000, or 900 a van) and Cedar (2,800, or 400 a van)."
    row = check_one(text, tmp_path, cells)
    assert marked(row) == ["Cedar"]
    assert "is Birch" in row["warnings"][0]["message"]
    assert marked(check_one(text.replace("400", "900"), tmp_path, cells)) == ["Cedar", "900"]


def test_a_list_is_whole_though_its_first_name_stays_unchecked(tmp_path):
    crops, draw = ["apples", "pears", "plums", "quinces"], random.Random(0)
    rows = [{crop: draw.randrange(200, 900) for crop in crops} | {"quota": 550} for _ in range(24)]
    for row in rows:
        low = [crop for crop in crops if row[crop] < 550]
        listed = " and ".join(filter(None, [", ".join(low[:-1]), *low[-1:]]))
        row["summary"] = f"We picked {row['apples']} kg. Below quota were {listed}." if low else ""
    tablesum_tf.train(rows, tmp_path, model="template")
    cells = {"apples": 700, "pears": 300, "plums": 800, "quinces": 400, "quota": 550}
    assert not marked(check_one("Pears and quinces were below quota.", tmp_path, cells))
    assert marked(check_one("Below quota were pears.", tmp_path, cells)) == ["pears"]


def test_codes_and_dates_are_names(tmp_path):
    rows = [{"order": f"SO-{4100 + 7 * at}", "day": f"2026-0{at % 3 + 1}-1{at}"} for at in range(9)]
    for row in rows:
        month = ["January", "February", "March"][int(row["day"][6]) - 1]
        row["summary"] = f"We sent order {row['order']} on {row['day'][-2:]} {month}."
    tablesum_tf.train(rows, tmp_path, model="template")
    cells = {"order": "SO-5200", "day": "2026-02-21"}
    assert not marked(check_one("We sent order SO-5200 on 21 February.", tmp_path, cells))
    row = check_one("We sent order SO-5300 on 24 August.", tmp_path, cells)
    assert marked(row) == ["SO-5300", "24", "August"]


def test_a_networks_own_text_is_judged_alike(clinics):
    """By the preprocessor of a network that keeps these examples, and this template beside it."""
    stored = read_model(clinics)
    schema = Schema.from_json(stored.parts["schema"])
    examples = Examples(**stored.parts["examples"])
    schema = with_findings(
        schema, [Finding(f, 0) for f in examples.formulas], examples.typed(schema)
    )
    aligner = Aligner.fit(schema, [table for table in examples.typed(schema) if table.summaries])
    parts = {
        **stored.parts,
        "schema": schema.to_json(),
        "formats": [slot.to_json() for slot in aligner.slots],
        "contexts": aligner.contexts,
        "guide": {"source": (clinics / "report.liquid").read_text()},
    }
    preprocessor = TablePreprocessor.from_parts(parts, {})
    [table] = preprocessor.read([ROW])
    for text in (TRUE, TRUE.replace("missed", "beat"), TRUE.replace("3,300", "3,000")):
        doubts = preprocessor.checker.of_text(Summary(table, text, [tuple(tokenize(text))]))
        assert [doubt.to_json() for doubt in doubts] == check_one(text, clinics)["warnings"]


@pytest.fixture
def sheet(tmp_path):
    with open(tmp_path / "texts.csv", "w", newline="") as stream:
        writer = csv.DictWriter(stream, [*ROW, "summary"])
        writer.writeheader()
        writer.writerows({**ROW, "summary": t} for t in (TRUE, TRUE.replace("rose", "fell"), ""))
    return tmp_path / "texts.csv"


def test_the_command_exits_with_1_and_starts_no_tensorflow(clinics, sheet):
    script = "import sys, atexit; from tablesum_tf.cli.main import run"
    script += "; atexit.register(lambda: print('tensorflow' in sys.modules)); run()"
    flags = ["check", f"--input={sheet}", f"--model_dir={clinics}", "--format=jsonl"]
    done = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True)
    *lines, has_tensorflow = done.stdout.splitlines()
    assert (done.returncode, has_tensorflow) == (1, "False")
    assert [len(json.loads(line)["warnings"]) for line in lines] == [0, 1, 0]


def test_its_sheet_and_page_can_be_checked_again(clinics, sheet, tmp_path):
    tablesum_tf.check(sheet, clinics, output=tmp_path / "a.csv")
    tablesum_tf.check(tmp_path / "a.csv", clinics, output=tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    with open(tmp_path / "b.csv") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0]) == [*ROW, "summary", "warnings", "unchecked"]
    assert [row["warnings"][:15] for row in rows] == ["", "wrong_direction", ""]
    tablesum_tf.check(sheet, clinics, output=tmp_path / "page.html")
    assert "does not hold" in (tmp_path / "page.html").read_text()


def test_exit_statuses(clinics, sheet, capfd):
    sheet.write_text(sheet.read_text().replace("fell", "rose"))
    assert main(["check", f"--input={sheet}", f"--model_dir={clinics}"]) == 0
    for flag, words in [
        ("--summary_column=text", "--summary_column"),
        ("--model_dir=news", "model for documents"),
        (f"--output={sheet}", "would overwrite"),
    ]:
        assert main(["check", f"--input={sheet}", flag]) == 2
        assert words in capfd.readouterr().err


def test_support_is_kernel_regression():
    draw = random.Random(0)
    words = ["sales", "plan", "staff", "rose", "of"]
    contexts = list({context_of([*draw.choices(words, k=3), "#"], 3): None for _ in range(12)})
    labels = np.array([draw.random() < 0.5 for _ in contexts])
    precedents = Precedents(
        [Precedent(c, [x], False) for c, x in zip(contexts, labels, strict=True)]
    )
    query = context_of(["sales", "plan", "of", "#", "staff"], 3)
    cosines = np.array([sum(w * dict(c).get(f, 0) for f, w in query) for c in contexts])
    weights = np.exp(10 * (cosines - 1))
    sureness = weights.sum() / (weights.sum() + weights.max())
    novelty = weights.max() * sureness / (weights.max() * sureness + math.exp(-5))
    overall, _ = precedents.expect(query, frozenset(), None)
    assert overall.support[True] == pytest.approx(
        novelty * sureness * np.average(labels, weights=weights)
    )
