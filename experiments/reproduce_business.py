"""Trains with no flag but the time on each made-up business corpus, and counts exact summaries."""

import sys
from collections.abc import Sequence
from pathlib import Path

import tablesum_tf
from experiments import business, markdown_tables, provenance, runs
from experiments.markdown_tables import Result
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.io.writer import emit

_TRAINING_ROWS, _TEST_ROWS, _MINUTES = 1500, 500, 3.0


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_business", __doc__)
    flags.add("corpora", f"Any of {', '.join(business.CORPORA)}; by default all.", list)
    flags.add("rows", f"Rows to train on; by default {_TRAINING_ROWS}.", int)
    runs.add_output_flags(flags)
    given = flags.parse(arguments)
    names, count = given["corpora"] or list(business.CORPORA), given["rows"] or _TRAINING_ROWS
    if unknown := set(names) - business.CORPORA.keys():
        raise tablesum_tf.TablesumError(f"Unknown corpus {min(unknown)!r}. See --help.")
    results = []
    for name in names:
        label = f"{name}-{count}"
        folder = Path(given["runs_dir"] or "runs", "business", label)
        result = _run(name, count, folder)
        results.append(
            runs.record(result, folder, f"business-{label}" if given["publish"] else None)
        )
    emit(table(results) + "\n")


def _run(name: str, count: int, folder: Path) -> Result:
    commit, test = provenance.commit(), business.rows(name, _TEST_ROWS, test=True, seed=1)
    data = runs.write_csv(folder / "train.csv", business.rows(name, count))
    unseen = runs.write_csv(folder / "test.csv", test)
    models = {
        "model": tablesum_tf.train(data, folder / runs.MODEL, max_minutes=_MINUTES),
        "nearest": tablesum_tf.train(data, folder / "nearest", model="nearest"),
    }
    scores = {}
    for key, model in models.items():
        texts = model.summarize(unseen)
        exact = sum(text == row["summary"] for text, row in zip(texts, test, strict=True))
        found = tablesum_tf.score(texts, unseen, metrics=["bleu"])
        scores[key] = {"exact": 100 * exact / len(test), **found}
    facts = {"corpus": name, "rows": count, "commit": commit, **runs.training_facts(folder)}
    return {**facts, **scores["model"], "nearest": scores["nearest"]}


def table(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{result['corpus']}`",
            *(f"{each['exact']:.1f}%" for each in (result, result["nearest"])),
        ]
        for result in results
    ]
    return markdown_tables.table(["Exactly right", "`mham_plus`", "`nearest`"], rows)


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
