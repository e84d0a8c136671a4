"""Scores a model on held-out data, and shows the result in TensorBoard."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.modeling.summarizer import Steps
from tablesum_tf.visualize.heatmap import render_array
from tablesum_tf.visualize.markdown import verbatim

_SAMPLE_TEXTS, _SAMPLE_HEATMAPS = 5, 1


class Validation:
    """`sources` have `summaries`, all of which count as references."""

    def __init__(self, model: NeuralSummarizer[Any], sources: Sequence[Any]) -> None:
        self.model, self._sources = model, sources
        self._pairs = [(source, source.summaries[0]) for source in sources]

    def __call__(self, step: int) -> dict[str, float]:
        """Returns the scores, and logs them with samples to the default summary writer."""
        written = self.model.write(self._sources)
        texts = list(map(self.model.text, self._sources, written))
        scores = {
            **self.model.score(texts, [source.summaries for source in self._sources]),
            **self.model.checks(self._sources, texts),
            "loss": self.model.loss(self._pairs),
            "distinct": 100 * len(set(texts)) / len(texts),
        }
        for name, value in scores.items():
            tf.summary.scalar(f"validation/{name}", value, step)
        for index, steps in enumerate(written[:_SAMPLE_TEXTS]):
            self._log_sample(index, steps, step)
        return scores

    def _log_sample(self, index: int, steps: Steps, step: int) -> None:
        source, tag = self._sources[index], f"sample_{index + 1}"
        text = f"Model:     {self.model.text(source, steps)}\nReference: {source.summaries[0]}"
        tf.summary.text(tag, verbatim(text), step)
        if index < _SAMPLE_HEATMAPS and steps:
            for panel in self.model.panels(source, steps):
                name = panel.title.lower().replace(" ", "_")
                tf.summary.image(f"{tag}/{name}", render_array([panel])[None], step)
