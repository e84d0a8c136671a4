"""Runs a `Network` on sources: batching, search and replay for any family."""

import abc
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import tensorflow as tf

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.layers.word_distribution import Generated, GeneratedOrCopied
from tablesum_tf.modeling.batched import BatchedFunction
from tablesum_tf.modeling.example import Arrays, Example, pad_batch
from tablesum_tf.modeling.network import Network
from tablesum_tf.modeling.summarizer import Source, Spot, Steps, Summarizer, Trace
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import END, Vocabulary

T = TypeVar("T")


class NeuralSummarizer(Summarizer[Source]):
    rows_per_batch = 1024  # Beams, or targets, that run at once outside training.

    def __init__(
        self, network: Network, vocabulary: Vocabulary, search: SearchOptions, sample: Example
    ) -> None:
        """`sample` is any example: it builds the weights."""
        self.network, self.vocabulary, self.search = network, vocabulary, search
        network(pad_batch([self._with_target(sample, [])]))
        self._search = BatchedFunction(lambda batch: network.search(batch, self.search).ids)
        self._log_probs = BatchedFunction(lambda batch: network(batch))
        self._origins = BatchedFunction(lambda batch: network.origins(batch))

    @abc.abstractmethod
    def example(self, source: Source) -> Example:
        """Encodes a source for the network."""

    @abc.abstractmethod
    def target(self, example: Example, summary: str) -> tuple[list[Token], bool]:
        """Returns the tokens to learn, and whether they are all of `summary`."""

    @abc.abstractmethod
    def spots(self, source: Source) -> list[Spot]:
        """Returns what the network attends over, as a person would know it."""

    def cell_at(self, source: Source, position: int) -> tuple[int, int]:
        """The spot, and the cell within it, behind a position that can be copied."""
        return position, 0

    def search_arrays(self, source: Source, example: Example) -> Arrays:
        return example.arrays

    def inherit(self, weights: Arrays) -> None:
        """Takes another model's weights. Where one of these is larger, they fill its first rows
        and columns, and the rest keep their start."""
        for name, variable in self.network.named_weights().items():
            if name in weights:
                value = variable.numpy()
                value[tuple(map(slice, weights[name].shape))] = weights[name]
                variable.assign(value)

    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        """Orders a run's validations. The weights of the highest are kept."""
        return (row[self.metric],)

    def training_arrays(self, source: Source, summary: str) -> Arrays:
        example = self.example(source)
        tokens, whole = self.target(example, summary)
        return self._with_target(example, self.vocabulary.segment(tokens), whole)

    def _with_target(self, example: Example, steps: Steps, whole: bool = True) -> Arrays:
        """A summary that was cut short has no END: it did not end there."""
        ids = self.vocabulary.encode(steps, example.extension) + [END] * whole
        return {**example.arrays, "targets": np.array(ids, np.int32)}

    def write(self, sources: Sequence[Source]) -> list[Steps]:
        examples = [self.example(source) for source in sources]
        summaries: list[Steps] = [[] for _ in examples]
        size = max(1, self.rows_per_batch // self.search.beam_size)
        arrays = list(map(self.search_arrays, sources, examples))
        for row, ids in self._search(arrays, size):
            summaries[row] = self.vocabulary.decode(ids.tolist(), examples[row].extension)
        return summaries

    def loss(self, pairs: Sequence[tuple[Source, str]]) -> float:
        """The mean negative log-likelihood of a step."""
        rows = [self.training_arrays(*pair) for pair in pairs]
        total = sum(np.sum(each) for _, each in self._log_probs(rows, self.rows_per_batch // 2))
        return -float(total) / sum(len(row["targets"]) for row in rows)

    def origins(self, examples: Sequence[Example], written: Sequence[Steps]) -> list[list[int]]:
        """For each token of each summary, the position that it was copied from, or -1."""
        found: list[list[int]] = [[] for _ in examples]
        arrays = list(map(self._with_target, examples, written))
        for row, positions in self._origins(arrays, self.rows_per_batch // 2):
            found[row] = _for_each_token(positions.tolist(), written[row])
        return found

    def trace(self, source: Source, steps: Steps) -> Trace | None:
        if not steps:
            return None
        memory, states, next_word = self.replay(source, steps)
        attention, gates = np.exp(states["log_attention"]), {}
        if "log_gates" in memory:
            gates["Static gate"] = np.exp(memory["log_gates"])
        if "openness" in (both := memory | states):
            gates["Gate openness"] = both["openness"]
        copying = None
        if isinstance(next_word, GeneratedOrCopied):
            copying = np.array(_for_each_token(tf.sigmoid(-next_word.switch[0]).numpy(), steps))
        targets = self._with_target(self.example(source), steps)["targets"]
        positions = _for_each_token(next_word.origins(targets[None])[0].numpy().tolist(), steps)
        return Trace(
            self.spots(source),
            attention,
            {name: np.broadcast_to(gate, attention.shape) for name, gate in gates.items()},
            copying,
            [None if position < 0 else self.cell_at(source, position) for position in positions],
        )

    def replay(self, source: Source, steps: Steps) -> tuple[Arrays, Arrays, Generated]:
        """The memory and the state that wrote each token, without the batch axis; and what the
        network made of each step."""
        batch = pad_batch([self._with_target(self.example(source), steps)])
        memory, states = self.network.replay(tf.nest.map_structure(tf.constant, batch))
        positions = _for_each_token(range(len(steps)), steps)
        return (
            {name: value[0].numpy() for name, value in memory.items()},
            {name: value[0].numpy()[positions] for name, value in states.items()},
            self.network.readout(memory, states),
        )

    def weights(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self.network.named_weights().items()}


def _for_each_token(values: Sequence[T], steps: Steps) -> list[T]:
    """Repeats a step's value for each token of its phrase."""
    return [value for value, step in zip(values, steps, strict=False) for _ in step]
