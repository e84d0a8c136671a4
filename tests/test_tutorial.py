"""Runs the tutorial's commands, then checks what they made."""

import contextlib
import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
import types

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tablesum_tf
from experiments import business, runs
from tablesum_tf import TablesumError, config
from tablesum_tf.cli.main import main
from tablesum_tf.modeling.folder import read_model
from tests import toy

NEW = business.rows("sales", 12, test=True, seed=3)
CLINICS = [
    "Ashgrove saw 2,511 patients in June, up 5.1% on the month before. It beat its plan of 2,400. "
    "There was 1 cancellation.",
    "Carrow saw 3,377 patients in June, down 6.2% on the month before. It missed its plan of "
    "3,700. There were no cancellations.",
    "Fernhill saw 1,948 patients in June. It beat its plan of 1,800. There were 3 cancellations.",
]


def follow(name, root):
    """Runs a page's commands in `root`, and returns what each printed."""
    shutil.copytree(toy.ROOT / "examples", root / "examples")
    page = (toy.ROOT / "docs" / name).read_text("utf-8")
    printed = []
    with contextlib.chdir(root), pytest.MonkeyPatch.context() as patch:
        patch.delitem(config.TABLES.presets["cpu"], "backend")
        for command in re.findall(r"^tablesum (.*)", page, re.MULTILINE):
            output, errors = io.TextIOWrapper(io.BytesIO()), io.StringIO()
            with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
                assert main(shlex.split(command)) == 0, errors.getvalue()
            printed.append(output.buffer.getvalue().decode() + errors.getvalue())
    return printed


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    printed = follow("tutorial.md", root := tmp_path_factory.mktemp("tutorial"))
    folder = root / "runs" / "tutorial"
    return types.SimpleNamespace(
        folder=folder, printed=printed, model=tablesum_tf.load(folder / "model")
    )


def blocks(language):
    page = (toy.ROOT / "docs" / "tutorial.md").read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def test_ten_texts_teach_the_figures_and_wording_of_new_rows(tutorial):
    *texts, warning = tutorial.printed[1].splitlines()
    assert texts == CLINICS
    assert "line 4: 'last month' is blank" in warning


def test_the_docs_show_what_the_ten_texts_give(tutorial):
    verdict, texts = blocks("text")
    assert verdict in tutorial.printed[0] and texts.splitlines() == CLINICS
    assert blocks("liquid")[0] in (tutorial.folder / "clinics" / "report.liquid").read_text("utf-8")
    assert texts in (toy.ROOT / "README.md").read_text("utf-8")


def test_check_finds_the_slip_that_the_docs_show(tutorial, capsys):
    [(command, shown)] = re.findall(r"\$ tablesum (check .*)\n(.*)", "".join(blocks("console")))
    with contextlib.chdir(tutorial.folder.parents[1]), pytest.raises(SystemExit, match="1"):
        main(shlex.split(command))
    assert capsys.readouterr().out == f"{shown}\n"


def test_an_edit_takes_effect_and_outlives_training_on_the_next_row(tutorial, tmp_path):
    folder = shutil.copytree(tutorial.folder / "clinics", tmp_path / "clinics")
    report = folder / "report.liquid"
    report.write_text(edited := report.read_text("utf-8").replace(" saw ", " treated "), "utf-8")
    written = tablesum_tf.load(folder).summarize(toy.ROOT / "examples" / "new-clinics.csv")
    assert written == [text.replace(" saw ", " treated ") for text in CLINICS]

    line = blocks("csv")[1].strip()
    *cells, text = next(csv.reader([line]))
    _, asked, *_ = csv.reader((folder / "write-next.csv").read_text("utf-8").splitlines())
    assert asked[: len(cells)] == cells
    sheet = (toy.ROOT / "examples" / "clinics.csv").read_text("utf-8")
    (data := tmp_path / "more.csv").write_text(sheet.replace(",".join(cells) + ",", line), "utf-8")
    before = tablesum_tf.train(data, folder, model="template").summarize_rows(data)[11]
    assert report.read_text("utf-8") == edited
    assert "down 0.0%" in before["summary"] and before["warnings"]

    (folder / "learned.liquid").replace(report)
    after = tablesum_tf.load(folder).summarize_rows(data)[11]
    assert (after["summary"], after["warnings"]) == (text, [])


def test_training_prints_its_schema_and_a_report(tutorial):
    for pattern in (
        "wide form",
        r"margin +percent",
        r"nearest +\d",
        "revenue >= 50000",
        "Reference:",
    ):
        assert re.search(pattern, tutorial.printed[2])


def test_new_names_and_figures_come_out_exactly(tutorial):
    assert tutorial.printed[3].splitlines() == [row["summary"] for row in NEW]
    assert re.search(r"sBLEU +100.00(.|\n)*0.00% of the numbers", tutorial.printed[5])
    fresh = business.rows("sales", 200, test=True)
    written = tutorial.model.summarize(fresh)
    assert sum(text == row["summary"] for text, row in zip(written, fresh, strict=True)) >= 190


def test_each_copy_names_its_cell(tutorial):
    (row,) = tutorial.model.summarize_rows(NEW[0])
    copies = {copy["column"]: copy for copy in row["copies"]}
    assert set(copies) == set(NEW[0]) - {"summary"} and row["unsupported"] == []
    assert copies["revenue"]["text"] == f"{NEW[0]['revenue']:,.2f}"
    assert float(copies["margin"]["value"]) == NEW[0]["margin"]
    assert all(row["summary"][c["start"] : c["end"]] == c["text"] for c in row["copies"])


def test_an_unseen_category_and_any_script_are_copied_with_a_warning(tutorial, caplog):
    changes = {"region": "Far Isles", "store": "東京 Ürün №1", "revenue": 12345678901.5}
    (text,) = tutorial.model.summarize({**NEW[0], **changes})
    assert text.startswith(
        "東京 Ürün №1 (Far Isles) had a strong month, with revenue of $12,345,678,901.50"
    )
    assert "'region' has values that were not seen in training, such as 'Far Isles'" in caplog.text


def test_a_data_frame_gives_what_its_dicts_give(tutorial):
    frame = pd.DataFrame(NEW).astype(
        {"margin": np.float32, "change": "Int64", "region": "category"}
    )
    texts = tutorial.model.summarize(frame.set_index("store"))
    assert texts == [row["summary"] for row in NEW]
    assert tablesum_tf.score(texts, frame, metrics=["bleu"])["unsupported"] == 0


def test_the_workbook_has_the_users_rows_and_keeps_their_texts(tutorial):
    header, *rows = openpyxl.load_workbook(tutorial.folder / "written.xlsx").active.values
    assert header == (*list(NEW[0])[:-1], "original summary", "summary", "warnings")
    assert rows == [(*row.values(), row["summary"], None) for row in NEW]


def test_a_formula_stays_text_in_every_sheet(tutorial, tmp_path):
    formula = '=HYPERLINK("x")'
    source = runs.write_csv(tmp_path / "in.csv", [{**NEW[0], "store": formula, "change": -3}])
    for name in ("out.csv", "out.xlsx"):
        tutorial.model.write_sheet(source, tmp_path / name)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert (row["store"], row["change"]) == (f"'{formula}", "-3")
    assert row["summary"].startswith(f"'{formula} (")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(c.data_type, c.value[: len(formula)]) for c in (cells[0], cells[-2])] == [
        ("s", formula)
    ] * 2
    assert tutorial.model.summarize(tmp_path / "out.csv") == [row["summary"][1:]]


def test_fine_tuning_starts_from_the_model_and_cannot_change_its_shape(tutorial, tmp_path):
    before, after = (read_model(tutorial.folder / name) for name in ("model", "tuned"))
    assert after.parts["vocabulary"]["tokens"] == before.parts["vocabulary"]["tokens"]
    assert re.search(r"mham_plus +100.0 +100.0", tutorial.printed[7])
    with pytest.raises(TablesumError, match="--hidden_size is 96 in"):
        tablesum_tf.train(NEW, tmp_path, init_from=tutorial.folder / "model", hidden_size=8)


def test_fine_tuning_on_a_few_rows_keeps_the_wording_that_they_lack(tutorial):
    fresh = business.rows("sales", 200, test=True)
    written = tablesum_tf.load(tutorial.folder / "tuned").summarize(fresh)
    assert sum(text == row["summary"] for text, row in zip(written, fresh, strict=True)) >= 190


@pytest.mark.slow
def test_fine_tuning_learns_a_new_column_category_and_wording(tutorial, tmp_path):
    def changed(rows):
        return [
            {**row, "region": "Isles", "staff": staff}
            | {"summary": f"{row['summary'].replace(row['region'], 'Isles')} Staff: {staff}."}
            for staff, row in enumerate(rows, 100)
        ]

    data, budget = (
        changed(business.rows("sales", 60, seed=5)),
        {"max_steps": 60, "validate_every": 60},
    )
    base = shutil.copytree(tutorial.folder / "model", tmp_path / "base")
    tablesum_tf.train(data, tmp_path / "tuned", init_from=base, **budget)
    shutil.rmtree(base)  # The same command no longer needs it.
    tuned = tablesum_tf.train(data, tmp_path / "tuned", init_from=base, **budget)
    assert tuned.summarize(changed(NEW)) == [row["summary"] for row in changed(NEW)]


def test_the_export_writes_the_same_in_a_process_without_this_package(tutorial):
    exported = tutorial.folder / "exported"
    example = re.findall(r"^    (.*)", (exported / "README.md").read_text("utf-8"), re.MULTILINE)
    program = "\n".join(example[:-1]).replace("path/to/this/folder", str(exported))
    program += """
import json, sys
rows = json.load(sys.stdin)
cells = [[str(row[name.decode()]) for name in model.columns.numpy()] for row in rows]
texts = model.signatures["serving_default"](cells=tf.constant(cells))["summary"].numpy()
print(json.dumps([text.decode() for text in texts]))
assert not any(name.startswith("tablesum") for name in sys.modules)
"""
    result = subprocess.run(
        [sys.executable, "-c", program], input=json.dumps(NEW), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout.splitlines()[-1]) == [row["summary"] for row in NEW]


def test_the_tutorial_on_documents_finds_the_cause_and_the_cure(tmp_path):
    printed = follow("tutorial-documents.md", tmp_path)
    assert printed[0].startswith("A storm closed") and 50 < len(printed[0].split()) <= 70
    assert "lead3" in printed[2]
    lines = (tmp_path / "runs" / "notes" / "written.jsonl").read_text().splitlines()
    starts = [sorted(each[:9] for each in json.loads(row)["summary"].split("\n")) for row in lines]
    assert starts == [["The cause", "We fitted"]] * 8
