"""`summarize` and `explain` without `--model_dir`."""

import io
import json
import sys

import openpyxl
import pytest

from tests import toy

OTHER_TABLES = {
    "wide.csv": "store,revenue\nEly,5\n",
    "typed.csv": "store,type,revenue\nEly,retail,5\n",
    "wide.jsonl": '{"store": "Ely", "revenue": 5}\n',
    "nested.jsonl": json.dumps(toy.rows(1)[0]),
}


def assert_advised(status, printed, errors):
    assert (status, printed) == (2, "")
    assert "needs a model of its own" in errors and "tablesum train --data=" in errors


@pytest.mark.parametrize("name", OTHER_TABLES)
def test_other_tables_are_told_how_to_get_a_model(cli, tmp_path, name):
    (source := tmp_path / name).write_text(OTHER_TABLES[name])
    assert_advised(*cli("summarize", f"--input={source}"))
    assert_advised(*cli("explain", f"--input={source}", f"--output={tmp_path / 'a.html'}"))
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("name", ["typed.csv", "wide.jsonl", "wide.csv"])
def test_so_are_those_on_standard_input(cli, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(OTHER_TABLES[name].encode())))
    assert_advised(*cli("summarize", "--input=-"))


@pytest.mark.parametrize(
    "text",
    ["On Monday, a storm shut the bridge.\nBy noon, it was open.\n", "id,article\n1,It rained.\n"],
)
def test_articles_on_standard_input_are_no_such_tables(cli, monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    status, printed, _ = cli("summarize", "--input=-")
    assert status == 0 and printed.partition(".")[0] in text


def test_a_workbook_is_told_too(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["store", "revenue"])
    book.active.append(["Ely", 5])
    book.save(tmp_path / "a.xlsx")
    assert_advised(*cli("summarize", f"--input={tmp_path / 'a.xlsx'}"))


def test_a_forecast_is_read_and_its_own_faults_are_named(cli, tmp_path, monkeypatch):
    forecast = toy.EXAMPLE.read_text()
    renamed = forecast.replace("type", "kind", 1).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(renamed)))
    assert "high near 57" in cli("summarize", "--input=-", "--type_column=kind")[1]
    (tmp_path / "a.csv").write_text(forecast.replace("temperature", "temprature", 1))
    assert "unknown record type 'temprature'" in cli("summarize", f"--input={tmp_path}/a.csv")[2]
