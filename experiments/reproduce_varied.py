"""Trains on a few made-up texts in varied wording, and counts right texts and warnings."""

import collections
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import tablesum_tf
from experiments import markdown_tables, provenance, runs, varied
from experiments.markdown_tables import Result
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.io.writer import emit

_TEST_ROWS = 200
# The learner was developed on seeds below this.
_FIRST_SEED = 100


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_varied", __doc__)
    flags.add_choice("model", ["template", "mham_plus", "nearest"], "The model to train.")
    flags.add("texts", "Texts to train on; by default 10.", int)
    flags.add("sheets", "Sheets of each corpus, each drawn anew; by default 5.", int)
    runs.add_output_flags(flags)
    given = flags.parse(arguments)
    model, texts, sheets = given["model"], given["texts"] or 10, given["sheets"] or 5
    folder = Path(given["runs_dir"] or "runs", "varied", label := f"{model}-{texts}")
    result: Result = {"model": model, "texts": texts, "sheets": sheets, "steps": 0}
    result |= {"commit": provenance.commit(), "corpora": {}}
    logging.disable(logging.WARNING)  # They are counted.
    try:
        for corpus in varied.CORPORA:
            total = collections.Counter[str]()
            for seed in range(_FIRST_SEED, _FIRST_SEED + sheets):
                total.update(counts(corpus, model, texts, seed, folder / f"{corpus}-{seed}"))
            result["corpora"][corpus] = dict(total)
    finally:
        logging.disable(logging.NOTSET)
    runs.record(result, folder, f"varied-{label}" if given["publish"] else None)
    emit(table([result]) + "\n")


def counts(corpus: str, name: str, texts: int, seed: int, folder: Path) -> dict[str, int]:
    settings = varied.CORPORA[corpus].settings
    model = tablesum_tf.train(varied.sheet(corpus, texts, seed), folder, model=name, **settings)
    reports = varied.reports(corpus, _TEST_ROWS, seed, test=True)
    written = model.summarize_rows([report.cells for report in reports])
    found = dict.fromkeys(["count", "right", "right_warned", "wrong_silent"], 0)
    for report, row in list(zip(reports, written, strict=True))[varied.LEAD_IN :]:
        is_right, is_warned = varied.is_right(report, row["summary"]), bool(row["warnings"])
        found["count"] += 1
        found["right"] += is_right
        found["right_warned"] += is_right and is_warned
        found["wrong_silent"] += not is_right and not is_warned
    return found


def table(results: Sequence[Result]) -> str:
    rows = []
    for result in results:
        total = collections.Counter[str]()
        for own in result["corpora"].values():
            total.update(own)
        worst = min(own["right"] / own["count"] for own in result["corpora"].values())
        shares = (
            total["right"] / total["count"],
            worst,
            total["wrong_silent"] / total["count"],
            total["right_warned"] / max(total["right"], 1),
        )
        sheets = result["sheets"] * len(result["corpora"])
        label = f"`{result['model']}`, {result['texts']} texts"
        rows.append([label, str(sheets), *(f"{share:.1%}" for share in shares)])
    headings = ["Sheets", "Right", "In the worst corpus", "Wrong, no warning", "Right, warned of"]
    return markdown_tables.table(["Model", *headings], rows)


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
