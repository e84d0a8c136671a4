"""Our side's measurements. Each runs in a process of its own, through the public API.

Usage: python -m experiments.benchmark.jobs FOLDER, where FOLDER holds request.json.
"""

import gc
import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import tablesum_tf
from experiments import provenance, runs
from experiments.benchmark import corpora, flops
from experiments.benchmark.workspace import read_json
from experiments.markdown_tables import Result
from tablesum_tf.cli.main import run_command
from tablesum_tf.io import files
from tablesum_tf.runtime import start_tensorflow

_MATRIX_SIZES, _MATRIX_REPEATS = (1024, 2048), 7


def train(folder: Path, corpus: Result, count: int | None, settings: dict[str, Any]) -> Result:
    """Trains on `count` rows, and notes when each step ends. The clock starts with `model.fit`,
    so it covers tracing. All before it, imports and reading too, is `preparing_seconds`. Only the
    last weights are validated, off the clock."""
    started = time.perf_counter()
    start_tensorflow()
    import keras

    steps: list[Result] = []
    facts: Result = {}
    real_fit = keras.Model.fit

    def timed_fit(trainer: Any, batches: Any, *, callbacks: list[Any], **options: Any) -> Any:
        facts["preparing_seconds"] = time.perf_counter() - started
        shapes = {name: tuple(w.shape) for name, w in trainer.network.named_weights().items()}
        facts["parameters"] = sum(int(np.prod(shape)) for shape in shapes.values())
        for batch in itertools.islice(batches, settings["max_steps"]):  # A function of the step.
            lengths = flops.lengths_of({name: x.numpy() for name, x in batch.items()})
            steps.append({"examples": len(lengths["targets"])})
            steps[-1] |= {name: float(np.mean(each)) for name, each in lengths.items()}
            if settings.get("preset") == "paper":
                steps[-1]["flops"] = flops.of_training(shapes, lengths)
        zero = time.perf_counter()

        def note(step: int, logs: Any) -> None:
            float(np.mean(logs["loss"]))  # Waits for the step.
            steps[step]["seconds"] = time.perf_counter() - zero

        clock = keras.callbacks.LambdaCallback(on_train_batch_end=note)
        return real_fit(trainer, batches, callbacks=[clock, *callbacks], **options)

    rows: Any = (
        corpora.read_rows(corpus, "train", count)
        if count
        else Path(corpus["folder"], "train.jsonl")
    )
    # The checks of a table model's texts are calibrated on these.
    validation = corpora.read_rows(corpus, "validation", 200 if "schema" in settings else 2)
    with mock.patch.object(keras.Model, "fit", timed_fit):
        tablesum_tf.train(
            rows, folder / runs.MODEL, validation=validation, validate_every=10**9, **settings
        )
    return {**facts, "rows": count or corpus.get("train"), "steps": steps}


def decode(
    folder: Path, model: str, corpus: Result, part: str, count: int, repeats: int, **settings: Any
) -> Result:
    """Times rows to finished text, with the model loaded and warm. It is loaded anew for each
    repeat, or its caches would know every row."""
    rows = corpora.read_rows(corpus, part, count)
    inputs = [{k: v for k, v in row.items() if k not in ("summary", "highlights")} for row in rows]
    seconds, texts = [], []
    for _ in range(repeats):
        loaded = tablesum_tf.load(model, **settings)
        loaded.summarize(inputs[:4])
        gc.collect()
        started = time.perf_counter()
        texts = loaded.summarize(inputs)
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "texts": texts}


def stream(folder: Path, model: str, corpus: Result, count: int) -> Result:
    """Times a file of `count` training rows, keeping none of the summaries."""
    with open(Path(corpus["folder"], "train.jsonl"), "rb") as rows:
        (folder / "rows.jsonl").write_bytes(b"".join(itertools.islice(rows, count)))
    loaded = tablesum_tf.load(model)
    loaded.summarize(corpora.read_rows(corpus, "train", 4))
    started = time.perf_counter()
    written = sum(1 for _ in loaded.stream(folder / "rows.jsonl", details=False))
    return {"rows": written, "seconds": time.perf_counter() - started}


def machine(folder: Path) -> Result:
    """The hardware, and the best rate at which TensorFlow multiplies large float32 matrices."""
    start_tensorflow()
    import tensorflow as tf

    rates = []
    for size in _MATRIX_SIZES:
        left, right = tf.random.normal((size, size)), tf.random.normal((size, size))
        times = []
        for _ in range(_MATRIX_REPEATS):
            started = time.perf_counter()
            tf.matmul(left, right)[0, 0].numpy()
            times.append(time.perf_counter() - started)
        rates.append(2 * size**3 / float(np.median(times)))
    return {"hardware": provenance.hardware(), "flops_a_second": max(rates)}


_JOBS: dict[str, Callable[..., Result]] = {
    job.__name__: job
    for job in (corpora.tables, corpora.documents, corpora.parsed, train, decode, stream, machine)
}


def main(folder: Path) -> None:
    request = read_json(folder / "request.json")
    del request["threads"], request["code"]
    files.write_json(folder / "answer.json", _JOBS[request.pop("job")](folder, **request))


if __name__ == "__main__":
    gc.set_threshold(200_000)  # As the command does.
    sys.exit(run_command(lambda: main(Path(sys.argv[1]))))
