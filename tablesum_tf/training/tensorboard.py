"""Validates a model, and shows the result in TensorBoard."""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from tablesum_tf.errors import TablesumError
from tablesum_tf.explain.heatmap import in_parts, render_array
from tablesum_tf.io import files
from tablesum_tf.io.files import verbatim
from tablesum_tf.modeling.summarizer import NeuralSummarizer

_SAMPLE_TEXTS, _LINE = 5, 56
_COLUMNS, _MAX_PARTS = 16, 3  # Of a heatmap. TensorBoard shrinks a wider one to fit its card.


class Validation:
    """`sources` have `summaries`, all of which count as references."""

    def __init__(self, model: NeuralSummarizer[Any], sources: Sequence[Any]) -> None:
        self.model, self._sources = model, sources
        self._pairs = [(source, source.summaries[0]) for source in sources]

    def __call__(self, step: int) -> dict[str, float]:
        """Returns the scores, and logs them with samples to the default summary writer."""
        summaries = self.model.generate(self._sources)
        scores = {
            **self.model.preprocessor.evaluate(summaries),
            "loss": self.model.loss(self._pairs),
            "distinct": 100 * len({each.text for each in summaries}) / len(summaries),
        }
        for name, value in scores.items():
            tf.summary.scalar(f"validation/{name}", value, step)
        for number, each in enumerate(summaries[:_SAMPLE_TEXTS], 1):
            lines = f"Model:\n{each.text}\n\nReference:\n{each.source.summaries[0]}".splitlines()
            text = "\n".join(textwrap.fill(line, _LINE) for line in lines)
            tf.summary.text(f"sample_{number}", verbatim(text), step)
        (trace,) = self.model.traces(summaries[:1])
        for panel in self.model.preprocessor.panels(summaries[0], trace) if trace else ():
            name = panel.title.lower().replace(" ", "_")
            for number, part in zip(
                range(1, _MAX_PARTS + 1), in_parts(panel, _COLUMNS), strict=False
            ):
                tag = f"sample_1/{name}" + f"/{number}" * (number > 1)
                tf.summary.image(tag, render_array([part])[None], step)
        return scores


@contextlib.contextmanager
def logging_to(logs: Path) -> Iterator[None]:
    """Makes `logs` the place of `tf.summary`'s events."""
    with files.writing(logs):
        logs.mkdir(exist_ok=True)
    with explaining_failure(logs):
        writer = tf.summary.create_file_writer(str(logs))
        try:
            with writer.as_default():
                yield
        finally:
            with contextlib.suppress(tf.errors.OpError):  # Leaving `as_default` has flushed.
                writer.close()


@contextlib.contextmanager
def explaining_failure(logs: Path) -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        if isinstance(error.__context__, TablesumError):  # A last flush failed for the same cause.
            raise error.__context__ from None
        if str(logs) not in error.message:
            raise
        cause = error.message.partition(";")[2].strip().splitlines()[:1] or ["the write failed"]
        raise TablesumError(f"Cannot write {logs}: {cause[0]}. {files.NO_ROOM}") from error
