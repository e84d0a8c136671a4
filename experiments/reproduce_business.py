"""Trains with no flag on each made-up business corpus, and counts exact texts and warnings."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import tablesum_tf
from experiments import business, markdown_tables, provenance, runs
from experiments.business import Row
from experiments.markdown_tables import Result
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.io.writer import emit
from tablesum_tf.text.tokens import tokenize

_TRAINING_ROWS, _TEST_ROWS, _GAP_ROWS = 300, 500, 100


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
    data = business.rows(name, count)
    model = tablesum_tf.train(data, folder / runs.MODEL)
    nearest = tablesum_tf.train(data, folder / "nearest", model="nearest")
    facts = {"corpus": name, "rows": count, "commit": commit, **runs.training_facts(folder)}
    logging.disable(logging.WARNING)  # They are counted.
    try:
        gaps = {} if "records" in test[0] else _gaps(model, data, test[:_GAP_ROWS])
        return {**facts, **_counts(model, test), **gaps, "nearest": _counts(nearest, test)}
    finally:
        logging.disable(logging.NOTSET)


def _counts(model: tablesum_tf.Model, test: Sequence[Row]) -> Result:
    written = model.summarize_rows(test)
    right = [
        w["warnings"]
        for w, row in zip(written, test, strict=True)
        if w["summary"] == row["summary"]
    ]
    warned = sum(bool(each["warnings"]) for each in written)
    right_warned = sum(map(bool, right))
    return {
        "count": len(test),
        "exact": len(right),
        "right_warned": right_warned,
        "wrong_warned": warned - right_warned,
    }


def _gaps(model: tablesum_tf.Model, data: Sequence[Row], test: Sequence[Row]) -> Result:
    """Blanks each column in turn that training always fills. A text is counted as sound if each of
    its words stands in the true text, or in the row's headings and cells."""
    names = [
        name for name in data[0] if name != "summary" and all(row[name] is not None for row in data)
    ]
    rows = [{**row, names[at % len(names)]: None} for at, row in enumerate(test)]
    written, sound = model.summarize_rows(rows), 0
    for each, row in zip(written, rows, strict=True):
        listed = {c["text"] for c in each["copies"] if "formula" not in c}
        allowed = _words(" ".join(["the and", *map(str, row), str(row["summary"]), *listed]))
        sound += bool(each["summary"]) and _words(each["summary"]) <= allowed
    flagged = sum(any(w["kind"] == "blank_cell" for w in each["warnings"]) for each in written)
    return {"gaps": {"count": len(rows), "flagged": flagged, "sound": sound}}


def _words(text: str) -> set[str]:
    return {token.text.lower() for token in tokenize(text) if token.text[-1].isalnum()}


def table(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{each['corpus']}`, {each['rows']} rows",
            *(f"{100 * x['exact'] / x['count']:.1f}%" for x in (each, each["nearest"])),
            f"{each['wrong_warned']} of {each['count'] - each['exact']}",
            f"{100 * each['right_warned'] / max(each['exact'], 1):.1f}%",
            "{flagged}, {sound}".format(**each["gaps"]) if "gaps" in each else "",
        ]
        for each in results
    ]
    headings = ["Exact", "`nearest`", "Wrong, warned of", "Right, warned of", "Gaps flagged, sound"]
    return markdown_tables.table(["Corpus", *headings], rows)


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
