"""No path that a command writes takes the place of a file that it needs."""

import os
import shutil
from pathlib import Path

import pytest

from tablesum_tf import TablesumError
from tests import make_fixtures, toy


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(toy.EXAMPLE, "table.csv")
    shutil.copy(toy.EXAMPLE, "table.png")
    shutil.copytree(make_fixtures.FOLDER / "nearest", "model")
    Path("inner.flags").write_text("--encoding=utf-8\n")
    Path("outer.flags").write_text("--flagfile=inner.flags\n")
    os.link("table.csv", "hard.png")
    links = {
        "soft.png": "table.csv",
        "weights.png": "model/weights.npz",
        "flags.png": "inner.flags",
        "flags.html": "inner.flags",
        "flags.jsonl": "inner.flags",
        "sheet.png": "new.csv",
    }
    for link, target in links.items():
        os.symlink(target, link)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("summarize --input=table.png --heatmap=table.png", "--heatmap would overwrite the input"),
        ("summarize --heatmap=soft.png", "--heatmap would overwrite the input"),
        ("summarize --heatmap=hard.png", "--heatmap would overwrite the input"),
        ("summarize --heatmap=weights.png", "weights.png, part of a model"),
        ("summarize --heatmap=new.png --output=model/../new.png", "overwrite the heatmap"),
        ("summarize --heatmap=sheet.png --output=new.csv", "overwrite the heatmap"),
        ("summarize --flagfile=outer.flags --output=outer.flags", "overwrite a --flagfile"),
        ("summarize --flagfile outer.flags --output=inner.flags", "overwrite a --flagfile"),
        ("summarize --flagfile=inner.flags --heatmap=flags.png", "overwrite a --flagfile"),
        ("explain --flagfile=inner.flags --output=flags.html", "overwrite a --flagfile"),
        ("parse --flagfile=inner.flags --output=flags.jsonl", "overwrite a --flagfile"),
    ],
)
def test_a_command_refuses_and_writes_nothing(cli, command, message):
    before = contents()
    name, *arguments = command.split()
    status, _, errors = cli(name, "--input=table.csv", *arguments)
    assert status == 2 and message in errors
    assert contents() == before


def test_python_refuses_and_writes_nothing(bundled):
    before = contents()
    for write in (bundled.summarize_rows, bundled.stream):
        with pytest.raises(TablesumError, match="--heatmap would overwrite the input"):
            write("table.csv", heatmap="soft.png")
    with pytest.raises(TablesumError, match="--heatmap would overwrite the input"):
        bundled.write_sheet(Path("table.csv"), "new.csv", heatmap=Path("hard.png"))
    with pytest.raises(TablesumError, match="overwrite the heatmap"):
        bundled.write_sheet("table.csv", "new.csv", heatmap="sheet.png")
    assert contents() == before


def test_earlier_outputs_are_replaced(cli):
    for name in ("old.txt", "old.png"):
        Path(name).write_text("old")
    arguments = "--input=table.csv --flagfile=outer.flags --output=old.txt --heatmap=old.png"
    assert cli("summarize", *arguments.split())[0] == 0
    assert "high near" in Path("old.txt").read_text()
    assert Path("old.png").read_bytes().startswith(b"\x89PNG")
