"""Runs a `Network` on sources: batching, search and replay for any family."""

import abc
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.layers.word_distribution import Generated
from tablesum_tf.modeling.example import Arrays, Example, pad_batch
from tablesum_tf.modeling.network import Network
from tablesum_tf.modeling.summarizer import Source, Steps, Summarizer
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import END, Vocabulary


def array_specs(arrays: Arrays, leading: int) -> dict[str, tf.TensorSpec]:
    """Specs for one example's `arrays` (`leading=1`) or for batches of them (`leading=2`)."""
    return {
        name: tf.TensorSpec([None] * leading + list(array.shape[1:]), array.dtype)
        for name, array in arrays.items()
    }


class NeuralSummarizer(Summarizer[Source]):
    rows_per_batch = 256  # Beams, or targets, that run at once outside training.

    def __init__(
        self, network: Network, vocabulary: Vocabulary, search: SearchOptions, sample: Example
    ) -> None:
        """`sample` is any example: it builds the weights and fixes the graphs' signatures."""
        self.network, self.vocabulary, self.search = network, vocabulary, search
        self._sample = sample
        network(pad_batch([self._with_target(sample, [])]))

    @functools.cached_property
    def _search(self) -> Callable[[Arrays], tf.Tensor]:
        return _compile(
            lambda batch: self.network.search(batch, self.search).ids, self._sample.arrays
        )

    @functools.cached_property
    def _log_probs(self) -> Callable[[Arrays], tf.Tensor]:
        return _compile(lambda batch: self.network(batch), self._with_target(self._sample, []))

    @abc.abstractmethod
    def example(self, source: Source) -> Example:
        """Encodes a source for the network."""

    @abc.abstractmethod
    def target(self, summary: str) -> tuple[list[Token], bool]:
        """Returns the tokens to learn, and whether they are all of `summary`."""

    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        """Orders a run's validations. The weights of the highest are kept."""
        return (row[self.metric],)

    def training_arrays(self, source: Source, summary: str) -> Arrays:
        tokens, whole = self.target(summary)
        return self._with_target(self.example(source), self.vocabulary.segment(tokens), whole)

    def _with_target(self, example: Example, steps: Steps, whole: bool = True) -> Arrays:
        """A summary that was cut short has no END: it did not end there."""
        ids = self.vocabulary.encode(steps, example.extension) + [END] * whole
        return {**example.arrays, "targets": np.array(ids, np.int32)}

    def write(self, sources: Sequence[Source]) -> list[Steps]:
        examples = [self.example(source) for source in sources]
        summaries: list[Steps] = [[] for _ in examples]
        size = max(1, self.rows_per_batch // self.search.beam_size)
        for rows, batch in _similar_batches([example.arrays for example in examples], size):
            for row, ids in zip(rows, self._search(batch).numpy().tolist(), strict=True):
                summaries[row] = self.vocabulary.decode(ids, examples[row].extension)
        return summaries

    def loss(self, pairs: Sequence[tuple[Source, str]]) -> float:
        """The mean negative log-likelihood of a step."""
        rows = [self.training_arrays(*pair) for pair in pairs]
        batches = _similar_batches(rows, self.rows_per_batch // 2)
        total = sum(np.sum(self._log_probs(batch)) for _, batch in batches)
        return -float(total) / sum(len(row["targets"]) for row in rows)

    def replay(self, source: Source, steps: Steps) -> tuple[Arrays, Arrays, Generated]:
        """The memory and the state that wrote each token, without the batch axis; and what the
        network made of each step."""
        batch = pad_batch([self._with_target(self.example(source), steps)])
        memory, states = self.network.replay(tf.nest.map_structure(tf.constant, batch))
        positions = [position for position, step in enumerate(steps) for _ in step]
        return (
            {name: value[0].numpy() for name, value in memory.items()},
            {name: value[0].numpy()[positions] for name, value in states.items()},
            self.network.readout(memory, states),
        )

    def weights(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self.network.named_weights().items()}


def _compile(function: Callable[[Any], tf.Tensor], sample: Arrays) -> Callable[[Arrays], tf.Tensor]:
    """Traces `function` once, for batches of any size of examples like `sample`."""
    graph = tf.function(function, autograph=False).get_concrete_function(array_specs(sample, 2))
    return lambda batch: graph(tf.nest.map_structure(tf.constant, batch))


def _similar_batches(rows: Sequence[Arrays], size: int) -> Iterator[tuple[list[int], Any]]:
    """Yields row numbers and their padded batch, with rows of like size together."""
    order = sorted(range(len(rows)), key=lambda row: sum(map(len, rows[row].values())))
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        yield chosen, pad_batch([rows[row] for row in chosen])
