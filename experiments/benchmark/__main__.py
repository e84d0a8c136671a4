"""Measures speed and memory beside the peers, on as many threads as the command has cores.

Each measurement is kept in runs/benchmark, and is not made again: a stopped command goes on where
it was. Ours are made again when the package changes.
"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from experiments import provenance
from experiments.benchmark import comparison, costs, report, sheets, tuning
from experiments.benchmark.workspace import Workspace, read_json
from experiments.markdown_tables import Result
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files
from tablesum_tf.io.writer import emit


def _tables(space: Workspace) -> Result:
    """The peer's settings are those of this folder's tuning, if it has one."""
    own = space.folder / "stage-tuning.json"
    return comparison.tables(space, read_json(own)["chosen"] if own.exists() else tuning.SETTINGS)


_STAGES: dict[str, Callable[[Workspace], Result]] = {
    "tuning": tuning.tune,
    "documents": comparison.documents,
    "tables": _tables,
    "startup": costs.startup,
    "news": comparison.news,
    "template": sheets.template,
    "release": sheets.release,
    "arithmetic": costs.arithmetic,
    "gates": costs.gates,
    "growth": costs.growth,
}
_DEFAULT_STAGES = ["documents", "tables", "startup", "news", "template", "release", "arithmetic"]


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.benchmark", __doc__)
    text = f"Any of {', '.join(_STAGES)}; by default {','.join(_DEFAULT_STAGES)}."
    flags.add("stages", text, list)
    flags.add("quick", "Only check that each stage runs, on a few rows.", bool)
    flags.add("fresh", "Measure again what was measured before this command.", bool)
    flags.add("seeds", "How many of our seeds race the peer's BLEU; by default 3.", int)
    flags.add("runs_dir", "Where measurements and the peer go; by default runs.")
    flags.add("publish", "Also write each result to experiments/results, for the docs.", bool)
    given = flags.parse(arguments)
    stages = given["stages"] or _DEFAULT_STAGES
    if unknown := [stage for stage in stages if stage not in _STAGES]:
        raise TablesumError(f"Unknown stage {unknown[0]!r}. Use any of {', '.join(_STAGES)}.")
    if given["quick"] and given["publish"]:
        raise TablesumError("The figures of --quick mean nothing. Leave out --publish.")
    if given["publish"]:
        provenance.require_clean(provenance.commit())

    if (seeds := 3 if given["seeds"] is None else given["seeds"]) < 1:
        raise TablesumError(f"--seeds must be at least 1, not {seeds}.")
    since = time.time() if given["fresh"] else 0.0
    space = Workspace(Path(given["runs_dir"] or "runs"), bool(given["quick"]), seeds, since)
    for stage in stages:
        result = {"commit": provenance.commit(), **_STAGES[stage](space)}
        result["hardware"] = space.ours("machine", "machine")["hardware"]
        files.write_json(space.folder / f"stage-{stage}.json", result)
        if given["publish"]:
            provenance.publish(report.result_file(stage).stem, result)
        _write_ratios(space)
        emit(f"{report.of_stage(stage, result)}\n\n")


def _write_ratios(space: Workspace) -> None:
    found: Result = {}
    for path in sorted(space.folder.glob("stage-*.json")):
        found |= read_json(path)
    ratios = {key: found[key]["ratio"] for key in comparison.UNITS if key in found}
    files.write_json(space.folder / "ratios.json", ratios)


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
