"""The comparisons on a user's kind of sheet: with Jinja, and with release 0.2."""

import csv
import importlib.util
import io
import json
import random
import statistics
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

from experiments import open_corpora, provenance
from experiments.benchmark import ours, sheet_jobs
from experiments.benchmark.workspace import Workspace, code_digest
from experiments.markdown_tables import Result
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files

RELEASE = "48bda36"
REPORTS = provenance.ROOT / "examples" / "reports.csv"
_ROWS = 100_000
_ROWS_FOR_EXACTNESS = 1000
_REPEATS = 3
_TIMED_STEPS = 31  # The first builds the graph, and is not counted.


def template(space: Workspace) -> Result:
    """The template is the one that `train` learns. The sides take turns, and the median counts."""
    count = space.size(_ROWS, 200)
    source, tenth = _new_reports(space, count), _new_reports(space, count // 10)
    flags = [f"--data={REPORTS}", "--model=template"]
    _measure(space, "template/train", "command", flags=flags)
    model = space.folder / "template/train/model"
    runs: dict[str, list[Result]] = {"ours": [], "peer": [], "tenth": []}
    for repeat in range(space.size(_REPEATS, 1)):
        runs["peer"].append(_measure(space, f"template/peer-{repeat}", "jinja", source=source))
        for side, rows in (("ours", source), ("tenth", tenth)):
            name = f"template/{side}-{repeat}"
            runs[side].append(_measure(space, name, "summarize", source=rows, model=model))
    sides = {
        side: {
            "value": statistics.median(run["seconds"] for run in own),
            "peak_memory_gb": max(run["peak_memory_gb"] for run in own),
        }
        for side, own in runs.items()
    }
    sides["ours"]["exact"] = _exactness(space, "template/ours-0", "template/peer-0")
    sides["peer"]["exact"] = 100.0  # Its texts are the references.
    return {"template_vs_jinja": {**sides, "rows": count, "ratio": _ratio_of_times(sides)}}


def release(space: Workspace) -> Result:
    """Both sides train with their own defaults."""
    packages = {"ours": provenance.ROOT, "peer": _unpacked_release(space)}
    return {
        "small_sheet_train": _small_sheet(space, packages),
        "long_table_train": _long_tables(space, packages),
    }


def _small_sheet(space: Workspace, packages: dict[str, Path]) -> Result:
    source = _new_reports(space, space.size(_ROWS_FOR_EXACTNESS, 8))
    _measure(space, "small/references", "jinja", source=source)
    flags = [f"--data={REPORTS}", *(["--max_steps=2"] if space.quick else [])]
    # The sides take turns, and the median counts: the very first run reads TensorFlow from disk.
    runs: dict[str, list[Result]] = {side: [] for side in packages}
    for repeat in range(space.size(_REPEATS, 1)):
        for side, package in packages.items():
            name = f"small/{side}-{repeat}" if repeat else f"small/{side}"
            runs[side].append(_measure(space, name, "command", package, flags=flags))
    sides = {}
    for side, package in packages.items():
        model = space.folder / "small" / side / "model"
        _measure(space, f"small/{side}/texts", "summarize", package, source=source, model=model)
        sides[side] = {
            "value": statistics.median(run["process_seconds"] for run in runs[side]),
            "exact": _exactness(space, f"small/{side}/texts", "small/references"),
            "peak_memory_gb": max(run["peak_memory_gb"] for run in runs[side]),
        }
    return {**sides, "ratio": _ratio_of_times(sides)}


def _long_tables(space: Workspace, packages: dict[str, Path]) -> Result:
    rows = open_corpora.load("who", space.runs_dir / "who" / "downloads")["train"]
    source = space.folder / "who.jsonl"
    kept = rows[: space.size(len(rows), 12)]
    files.write_text(source, "".join(json.dumps(row) + "\n" for row in kept))
    sides, count = {}, space.size(_TIMED_STEPS, 2)
    for side, package in packages.items():
        run = _measure(space, f"long/{side}", "steps", package, source=source, count=count)
        sides[side] = {"value": ours.rate(run["steps"]), "peak_memory_gb": run["peak_memory_gb"]}
    return {**sides, "ratio": sides["ours"]["value"] / sides["peer"]["value"]}


def _measure(
    space: Workspace, name: str, job: str, package: Path = provenance.ROOT, **arguments: Any
) -> Result:
    """Any change to our code has both sides measured again, so that they are of one run."""
    request = {"job": job, "package": package, "arguments": arguments, "code": code_digest()}
    return space.measure(name, [sys.executable, "-P", sheet_jobs.__file__], request)


def _ratio_of_times(sides: dict[str, Result]) -> float:
    """0 if our texts are less often right."""
    if sides["ours"]["exact"] < sides["peer"]["exact"]:
        return 0.0
    return float(sides["peer"]["value"] / sides["ours"]["value"])


def _exactness(space: Workspace, name: str, references: str) -> float:
    """The percentage of one measurement's texts that are the other's."""
    with (
        open(space.folder / name / "texts.txt") as texts,
        open(space.folder / references / "texts.txt") as wanted,
    ):
        return 100 * statistics.fmean(a == b for a, b in zip(texts, wanted, strict=True))


def _new_reports(space: Workspace, count: int) -> Path:
    """Made up from the examples' cells. Revenues and pairs of names are new, so that few of them
    are found in a cache."""
    examples = list(csv.DictReader(REPORTS.read_text("utf-8").splitlines()))
    columns, draw = [name for name in examples[0] if name != "summary"], random.Random(0)
    revenues = [float(example["revenue"]) for example in examples]
    bounds = min(revenues), max(revenues)
    names = sorted({word for example in examples for word in example["manager"].split()})
    sheet = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n")
    sheet.writeheader()
    for _ in range(count):
        row = {name: draw.choice(examples)[name] for name in columns}
        row["revenue"] = f"{draw.uniform(*bounds):.2f}"
        row["manager"] = " ".join(draw.sample(names, 2))
        sheet.writerow(row)
    path = space.folder / f"reports-{count}.csv"
    files.write_text(path, text.getvalue())
    return path


def _unpacked_release(space: Workspace) -> Path:
    if not importlib.util.find_spec("unidecode"):
        raise TablesumError("Release 0.2 needs one more library. Run `pip install unidecode`.")
    command = ["git", "archive", "--format=zip", RELEASE, "tablesum_tf"]
    archive = subprocess.run(command, cwd=provenance.ROOT, capture_output=True)
    if archive.returncode:
        raise TablesumError(f"This checkout lacks the commit {RELEASE}. Use a full git clone.")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(space.folder / "release")
    return space.folder / "release"
