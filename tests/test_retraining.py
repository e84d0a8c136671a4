"""A reviewed sheet teaches. The rows are made up."""

import csv
import logging
import random
import shutil

import pytest

import tablesum_tf
from tablesum_tf import TablesumError
from tablesum_tf.io.writer import guarded
from tests import toy


def shops(count, seed):
    draw = random.Random(seed)
    names = ["Ashby", "Brill", "Corfe", "Dent", "=Eden", "Frome"]
    for at in range(count):
        sales = draw.randrange(2000, 9000)
        target = sales + (-1) ** at * draw.randrange(50, 900)
        yield {"shop": names[at % 6], "sales": sales, "target": target, "staff": 10 + at + seed}


def text_of(row, verb="sold"):
    verdict = "beat" if row["sales"] > row["target"] else "missed"
    return f"{row['shop']} {verb} ${row['sales']:,}. It {verdict} its target of ${row['target']:,}."


def write_sheet(path, rows):
    with open(path, "w", newline="") as stream:
        lines = [rows[0].keys(), *(row.values() for row in rows)]
        csv.writer(stream).writerows(map(guarded, line) for line in lines)
    return path


def reviewed(row, text, decision, warnings=""):
    return {**row, "summary": text, "warnings": warnings, "decision": decision}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops") / "m"
    rows = [{**row, "summary": text_of(row)} for row in shops(10, 0)]
    tablesum_tf.train(rows, folder, model="template")
    return folder


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "m")


@pytest.fixture
def sheet(tmp_path):
    """Twelve texts gain a sentence. Many more, rejected or undecided, have another."""
    rows = list(shops(42, 1))
    lines = [reviewed(r, f"{text_of(r)} It has {r['staff']} staff.", "edited") for r in rows[:12]]
    for row, decision in zip(rows[12:], ["rejected", ""] * 15, strict=True):
        lines.append(
            reviewed(row, f"{text_of(row)} Shame on {row['shop']}.", decision, "unsure: ?")
        )
    return write_sheet(tmp_path / "reviewed.csv", lines)


NEW = list(shops(6, 2))
TAUGHT = [f"{text_of(row)} It has {row['staff']} staff." for row in NEW]


def test_edits_teach_and_the_other_changes_are_shown(folder, sheet, caplog):
    caplog.set_level(logging.INFO, "tablesum_tf")
    assert tablesum_tf.train(sheet, folder).summarize(NEW) == TAUGHT
    assert "change 30 of the sheet's 30 other texts" in caplog.text
    assert "decision" not in (folder / "schema.json").read_text()
    assert "warnings" not in (folder / "schema.json").read_text()
    with open(folder / "changes.csv") as stream:
        first = next(csv.DictReader(stream))
    assert first["after"] == f"{first['before']} It has 23 staff."
    assert first["row"].endswith("line 14")


def test_a_few_reviewed_texts_add_to_what_was_learned(folder, tmp_path):
    rows = [row for row in shops(4, 3) if row["sales"] > row["target"]]
    sheet = write_sheet(tmp_path / "few.csv", [reviewed(r, text_of(r), "approved") for r in rows])
    for _ in range(2):
        assert tablesum_tf.train(sheet, folder).summarize(NEW) == list(map(text_of, NEW))
    assert (folder / "examples.json").read_text().count("its target") == 12
    assert not (folder / "changes.csv").exists()


@pytest.mark.parametrize("is_new_folder", [False, True])
def test_an_edit_of_the_template_stays(folder, sheet, tmp_path, is_new_folder, caplog):
    caplog.set_level(logging.INFO, "tablesum_tf")
    edited = (folder / "report.liquid").read_text().replace("sold", "took")
    (folder / "report.liquid").write_text(edited)
    target = tmp_path / "next" if is_new_folder else folder
    model = tablesum_tf.train(sheet, target, init_from=folder if is_new_folder else None)
    assert model.summarize(NEW) == [text_of(row, "took") for row in NEW]
    assert (target / "report.liquid").read_text() == edited
    assert "staff" in (target / "learned.liquid").read_text()
    assert caplog.text.count("The verdict above is about learned.liquid") == 1


def test_init_from_leaves_its_model_as_it_is(folder, sheet, tmp_path):
    assert tablesum_tf.train(sheet, tmp_path / "next", init_from=folder).summarize(NEW) == TAUGHT
    assert tablesum_tf.load(folder).summarize(NEW) == list(map(text_of, NEW))


def test_the_sheet_alone_trains_a_new_model_and_is_checked(folder, sheet, tmp_path, caplog):
    assert tablesum_tf.train(sheet, tmp_path / "new", model="template").summarize(NEW) == TAUGHT
    rows = tablesum_tf.check(sheet, folder)
    assert rows[4]["summary"].startswith("=Eden sold")
    assert not any(row["warnings"] for row in rows)
    assert "Ignoring" not in caplog.text


def test_a_users_own_decision_column_is_a_fact(tmp_path):
    rows = [
        {"loan": 1000 + 37 * at, "warnings": at % 3, "decision": ["granted", "refused"][at % 2]}
        for at in range(10)
    ]
    texts = [f"The loan of {row['loan']} was {row['decision']}." for row in rows]
    data = [{**row, "summary": text} for row, text in zip(rows, texts, strict=True)]
    assert tablesum_tf.train(data, tmp_path / "m", model="template").summarize(rows) == texts


def test_decisions_count_without_the_warnings(folder, sheet):
    with open(sheet) as stream:
        rows = [{k: v for k, v in r.items() if k != "warnings"} for r in csv.DictReader(stream)]
    assert tablesum_tf.train(write_sheet(sheet, rows), folder).summarize(NEW) == TAUGHT
    assert (folder / "examples.json").read_text().count("its target") == 22


def test_a_column_of_mistyped_decisions_is_not_learned(folder, tmp_path):
    sheet = write_sheet(tmp_path / "r.csv", [reviewed(r, text_of(r), "approve") for r in NEW])
    with pytest.raises(TablesumError, match="line 2: the decision is 'approve'"):
        tablesum_tf.train(sheet, folder)


def test_taking_the_learned_template_gives_the_edits_up(folder, sheet):
    (folder / "report.liquid").write_text("{{ shop }} was open.")
    tablesum_tf.train(sheet, folder)
    shutil.copy(folder / "learned.liquid", folder / "report.liquid")
    assert tablesum_tf.train(sheet, folder).summarize(NEW) == TAUGHT
    assert not (folder / "learned.liquid").exists()


def test_a_mistyped_decision_is_named(folder, tmp_path):
    marks = zip(shops(2, 1), ["approved", "aproved"], strict=True)
    sheet = write_sheet(tmp_path / "r.csv", [reviewed(r, text_of(r), mark) for r, mark in marks])
    with pytest.raises(TablesumError, match=r"line 3: the decision is 'aproved'"):
        tablesum_tf.train(sheet, folder)


@pytest.mark.slow
def test_a_network_is_taught_again_with_its_earlier_examples(sheet, tmp_path):
    small = {**toy.ONE_STEP, "taught_rows": 40, "backend": "keras"}
    rows = [{**row, "summary": text_of(row)} for row in shops(10, 0)]
    tablesum_tf.train(rows, tmp_path / "m", max_length=4, **small)
    with pytest.raises(TablesumError, match="--init_from"):
        tablesum_tf.train(sheet, tmp_path / "m", max_length=4, **small)
    tablesum_tf.train(sheet, tmp_path / "next", init_from=tmp_path / "m", max_length=4, **small)
    guide, examples = ((tmp_path / f"next/{n}.json").read_text() for n in ("guide", "examples"))
    assert "staff" in guide
    assert examples.count("its target") == 22
    assert "Shame" not in guide + examples
