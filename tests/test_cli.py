import gzip
import json
import os
import subprocess
import sys

import matplotlib.image
import pytest

from tests import toy
from tests.toy import EXAMPLE


def test_summarize_keeps_rows_in_order_in_both_formats(cli, toy_dir, tmp_path):
    rows = [{"id": "é", **toy.row("figs", 123, 80)}, toy.row("plums", 321, 7)]
    source = toy.write_jsonl(tmp_path / "in.jsonl", rows)
    command = ["summarize", f"--input={source}", f"--model_dir={toy_dir}"]
    assert cli(*command) == (0, "".join(row["summary"] + "\n" for row in rows), "")
    (tmp_path / "flags").write_text(f"--format=jsonl\n--output={tmp_path / 'out.jsonl'}\n")
    assert cli(*command, f"--flagfile={tmp_path / 'flags'}") == (0, "", "")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert (first["id"], second["id"], first["unsupported"]) == ("é", 2, [])
    assert first["tokens"][:4] == ["We", "sold", "123", "figs"]


def test_relative_paths_and_accents_work_in_an_ascii_locale(tmp_path):
    (tmp_path / "é.csv").write_text("type,n,summary\nété,1,Très bien.\n", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in ("train --data=é.csv --model=nearest", "summarize --input=é.csv"):
        result = subprocess.run(
            [sys.executable, "-m", "tablesum_tf", *arguments.split(), "--model_dir=m"],
            cwd=tmp_path,
            env={**os.environ, **ascii_only, "PYTHONPATH": str(toy.ROOT)},
            capture_output=True,
        )
        assert result.returncode == 0, result.stderr
    assert result.stdout.decode() == "Très bien.\n"


def test_the_demo_writes_a_forecast_and_a_heatmap(cli, tmp_path):
    image = tmp_path / "new" / "heatmap.png"
    status, output, errors = cli("summarize", f"--input={EXAMPLE}", f"--heatmap={image}")
    assert (status, errors) == (0, "")
    assert "high near 5" in output and "outhwest wind" in output
    assert matplotlib.image.imread(image).std() > 0.05


def test_extra_and_absent_columns_get_a_warning(cli, toy_dir, tmp_path):
    (tmp_path / "in.csv").write_text("type,count,note\nsales,200,x\n")
    status, _, errors = cli("summarize", f"--input={tmp_path / 'in.csv'}", f"--model_dir={toy_dir}")
    assert status == 0
    assert "Ignoring note" in errors and "value for item" in errors


@pytest.mark.parametrize(
    ("second_table", "message"),
    [
        ("2,humidity,3", "in.csv, line 3: unknown record type 'humidity'"),
        ("2,sales,many", "in.csv, line 3, column 'count': 'many' is not a number"),
        ("2,sales,", "in.csv, table 2: the table is empty"),
    ],
)
def test_a_bad_table_gives_status_2_and_no_output(cli, toy_dir, tmp_path, second_table, message):
    source, output = tmp_path / "in.csv", tmp_path / "out.txt"
    source.write_text(f"id,type,count\n1,sales,200\n{second_table}\n")
    status, printed, errors = cli(
        "summarize", f"--input={source}", f"--model_dir={toy_dir}", f"--output={output}"
    )
    assert (status, printed, output.exists()) == (2, "", False)
    assert message in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("summarise", "Unknown command 'summarise'"),
        ("summarize", "--input needs a value"),
        ("summarize a.csv", "Unexpected argument 'a.csv'"),
        ("summarize --inpt=a.csv", "Did you mean: input"),
        ("summarize --input=nowhere.csv", "nowhere.csv: there is no such file"),
        ("summarize --input=a.csv --model_dir=nowhere", "no model folder at nowhere"),
        ("summarize --input=a.csv --output=./a.csv", "would overwrite the input"),
        ("summarize --input=a.csv --beam_size=0", "--beam_size must be at least 1"),
        ("summarize --flagfile=nowhere", "nowhere"),
        ("train --data=a.csv --model_dir=m", "no table to learn from"),
        ("train --data=a.csv --model_dir=m --model=best", "Unknown --model 'best'"),
        ("train --data=a.csv --model_dir=m --max_minutes=soon", "--max_minutes=soon"),
        ("train --data=a.csv --model_dir=m --max_minutes=nan", "--max_minutes must be"),
        ("train --data=a.csv --model_dir=m --max_steps=0", "above 0"),
        ("score --predictions=a.csv --references=a.csv --metrics=meteor", "Unknown metric"),
    ],
)
def test_a_mistake_gives_status_2_and_one_line(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_bytes(EXAMPLE.read_bytes())
    status, printed, errors = cli(*arguments.split())
    assert (status, printed) == (2, "")
    assert message in errors.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    "arguments", ["--help", "train --help", "score --predictions=a.txt --references=a.txt"]
)
def test_help_and_score_do_not_import_tensorflow(tmp_path, monkeypatch, arguments):
    (tmp_path / "a.txt").write_text("One line of text.\n")
    monkeypatch.setenv("PYTHONPATH", str(toy.ROOT))
    command = [sys.executable, "-X", "importtime", "-m", "tablesum_tf", *arguments.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout and "tablesum_tf" in imported
    assert not imported & {"tensorflow", "keras"}


def test_an_output_is_packed_as_it_is_named_and_keeps_its_mode(cli, bundled, tmp_path):
    (output := tmp_path / "out.txt.gz").touch(0o600)
    assert cli("summarize", f"--input={EXAMPLE}", f"--output={output}")[0] == 0
    assert gzip.decompress(output.read_bytes()).decode() == bundled.summarize(EXAMPLE)[0] + "\n"
    assert output.stat().st_mode & 0o777 == 0o600
