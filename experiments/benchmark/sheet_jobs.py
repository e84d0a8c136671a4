"""Measurements that run alike on this checkout and on an earlier release, and the Jinja peer.

Usage: python -P sheet_jobs.py FOLDER, where FOLDER holds request.json. It imports nothing from
`experiments`, so that the request's `package` alone decides which tablesum_tf runs.
"""

import csv
import gc
import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

Answer = dict[str, Any]
# The wording of examples/reports.csv.
REPORT = (
    "{{ store }} ({{ region }}) had a {% if revenue >= 50000 %}strong{% elif revenue >= 12000 %}"
    "fair{% else %}weak{% endif %} month, with revenue of ${{ '{:,.2f}'.format(revenue) }} and a "
    "margin of {{ '{:.1%}'.format(margin) }}. Orders were {% if change == 0 %}unchanged{% else %}"
    "{{ 'up' if change > 0 else 'down' }} {{ change | abs }}{% endif %}. {% if margin >= 0.1 %}"
    "Well done, {{ manager }}!{% else %}{{ manager }} should review prices.{% endif %}"
)


def jinja(folder: Path, source: str) -> Answer:
    """From a CSV file to a file of texts, checking nothing."""
    import jinja2

    started = time.perf_counter()
    template = jinja2.Template(REPORT)
    with open(source, newline="") as rows, open(folder / "texts.txt", "w") as texts:
        for row in csv.DictReader(rows):
            numbers = {name: float(row[name]) for name in ("revenue", "margin")}
            texts.write(template.render(row, change=int(row["change"]), **numbers) + "\n")
    return {"seconds": time.perf_counter() - started}


def summarize(folder: Path, source: str, model: str) -> Answer:
    """The same, with every cell and text checked."""
    import tablesum_tf

    started = time.perf_counter()
    with open(folder / "texts.txt", "w") as texts:
        for row in tablesum_tf.load(model).stream(source, details=False):
            texts.write(row["summary"] + "\n")
    return {"seconds": time.perf_counter() - started}


def command(folder: Path, flags: list[str]) -> Answer:
    """`tablesum train`. What counts is the time of the whole process."""
    from tablesum_tf.cli.main import run

    sys.argv = ["tablesum", "train", f"--model_dir={folder / 'model'}", *flags]
    try:
        run()
    except SystemExit as end:
        if end.code:
            raise
    return {}


def steps(folder: Path, source: str, count: int) -> Answer:
    """When each of `count` steps ends, and how many tables it had."""
    import keras

    import tablesum_tf

    found: list[Answer] = []
    real_fit = keras.Model.fit

    def timed_fit(trainer: Any, batches: Any, *, callbacks: list[Any], **options: Any) -> Any:
        found.extend({"examples": len(b["targets"])} for b in itertools.islice(batches, count))

        def note(step: int, logs: Any) -> None:
            float(logs["loss"])  # Waits for the step.
            found[step]["seconds"] = time.perf_counter()

        clock = keras.callbacks.LambdaCallback(on_train_batch_end=note)
        return real_fit(trainer, batches, callbacks=[clock, *callbacks], **options)

    with mock.patch.object(keras.Model, "fit", timed_fit):
        tablesum_tf.train(
            source, folder / "model", max_steps=count, validate_every=10**9, backend="keras"
        )
    return {"steps": found}


_JOBS: dict[str, Callable[..., Answer]] = {
    job.__name__: job for job in (jinja, summarize, command, steps)
}


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    sys.path.insert(0, request["package"])
    answer = _JOBS[request["job"]](folder, **request["arguments"])
    (folder / "answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    gc.set_threshold(200_000)  # As the command does.
    main(Path(sys.argv[1]))
