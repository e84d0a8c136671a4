"""A model as its user meets it: a preprocessor, and something that chooses words. No TensorFlow."""

import abc
import dataclasses
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from tablesum_tf.data import Arrays
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.preprocessor import (
    Example,
    Panel,
    Preprocessor,
    Source,
    Steps,
    Summary,
    Trace,
    pad_batch,
)
from tablesum_tf.options import SearchOptions
from tablesum_tf.runtime import CORES

# A decoder's ops are too small to share among cores, so whole batches run side by side.
THREADS = min(CORES, 4)
_FREE_CORES = threading.BoundedSemaphore(CORES)  # Callers of `run` have pools of their own.
_MAX_PADDED_SIZE = 50_000  # Of a batch, so that one large source does not swell all the others.


Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads_a_core: int = 1
) -> list[Result]:
    """With one core there are no threads, since Python beside a network would fill two."""
    if THREADS == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads_a_core * THREADS) as pool:
        return list(pool.map(work, items))


class Backend(Protocol):
    def run(self, graph: str, batch: Arrays) -> Arrays:
        """Runs one of the network's `graphs`. Several threads may call it at once."""

    def weights(self) -> Arrays: ...


class Summarizer(abc.ABC, Generic[Source]):
    name: str
    preprocessor: Preprocessor[Source]

    @abc.abstractmethod
    def generate(self, sources: Sequence[Source]) -> list[Summary[Source]]:
        """Returns a summary for each source, in order."""

    def summarize(self, sources: Sequence[Source]) -> list[Summary[Source]]:
        """As a user gets them: what `generate` gives, after any checks."""
        return self.generate(sources)

    def details(self, summaries: Sequence[Summary[Source]]) -> list[dict[str, Any]]:
        """For each, the fields of an output row that follow its `summary`."""
        return list(map(self.preprocessor.details, summaries))

    def traces(self, summaries: Sequence[Summary[Source]]) -> list[Trace | None]:
        """None for a summary that has no attention to show."""
        return [None] * len(summaries)

    def traced(self, summaries: Sequence[Summary[Source]]) -> list[Summary[Source]]:
        """Each with its `trace`."""
        traces = iter(self.traces([each for each in summaries if not each.trace]))
        return [dataclasses.replace(each, trace=each.trace or next(traces)) for each in summaries]

    def panels(self, summary: Summary[Source], trace: Trace) -> list[Panel]:
        return self.preprocessor.panels(summary, trace)

    def stored(self) -> StoredModel:
        """All that the model folder must hold."""
        groups, parts = self.preprocessor.stored()
        settings = {name: value for group in groups for name, value in group.to_json().items()}
        header = {"family": self.preprocessor.family, "model": self.name, "settings": settings}
        version = {"format_version": self.preprocessor.format_version}
        return StoredModel(version | header, parts, {})


class NeuralSummarizer(Summarizer[Source]):
    """Runs an encoder-decoder's `search` and `trace` on a backend."""

    def __init__(
        self,
        name: str,
        preprocessor: Preprocessor[Source],
        backend: Backend,
        settings: Mapping[str, Any],
    ) -> None:
        self.name, self.preprocessor, self.backend = name, preprocessor, backend
        self.search = SearchOptions.pick(settings)

    def generate(self, sources: Sequence[Source]) -> list[Summary[Source]]:
        examples = list(map(self.preprocessor.encode, sources))
        rows = list(map(self.preprocessor.search_arrays, sources, examples))
        size = max(1, self.preprocessor.batch_rows // self.search.beam_size)
        found = self.run("search", rows, size, self._search_inputs())
        ids = (each["ids"].tolist() for each in found)
        summaries = map(self.preprocessor.decode, sources, examples, ids)
        return [  # A graph of release 0.1 gives only `ids`.
            dataclasses.replace(summary, lowest=(math.exp(each["lowest"]), int(each["lowest_at"])))
            if "lowest_at" in each
            else summary
            for summary, each in zip(summaries, found, strict=True)
        ]

    def traces(self, summaries: Sequence[Summary[Source]]) -> list[Trace | None]:
        shown = [(each.example, each.steps) for each in summaries if each.example and each.steps]
        found = self.run("trace", list(itertools.starmap(self.preprocessor.with_targets, shown)))
        traces = (self._trace(*pair, outputs) for pair, outputs in zip(shown, found, strict=True))
        return [next(traces) if each.example and each.steps else None for each in summaries]

    def _trace(self, example: Example, steps: Steps, outputs: Arrays) -> Trace:
        at = np.repeat(np.arange(len(steps)), list(map(len, steps)))  # Each token's step.
        size = len(next(iter(example.arrays.values())))  # The first array has a row a position.
        attention, gates = np.exp(outputs["log_attention"][at, :size]), {}
        if "log_gates" in outputs:
            gates["Static gate"] = np.exp(outputs["log_gates"][:size])
        if (openness := outputs.get("openness")) is not None:
            gates["Gate openness"] = openness[at, :size] if openness.ndim == 2 else openness[:size]
        copied = outputs["origins"][at].tolist() if "origins" in outputs else [-1] * len(at)
        return Trace(
            attention,
            {name: np.broadcast_to(gate, attention.shape) for name, gate in gates.items()},
            outputs["copying"][at] if "copying" in outputs else None,
            [None if index < 0 else self.preprocessor.cell_at(example, index) for index in copied],
            outputs["attribute_weights"][:size] if "attribute_weights" in outputs else None,
            np.exp(-outputs["losses"][[*at, len(steps)]]),
        )

    def loss(self, pairs: Sequence[tuple[Source, str]]) -> float:
        """The mean negative log-likelihood of a target."""
        rows = list(itertools.starmap(self.preprocessor.training_arrays, pairs))
        total = sum(float(each["losses"].sum()) for each in self.run("trace", rows))
        return total / sum(len(row["targets"]) for row in rows)

    def run(
        self, graph: str, rows: Sequence[Arrays], size: int = 0, settings: Arrays | None = None
    ) -> list[Arrays]:
        """Each row's outputs, still padded. Rows of like length share a batch of up to `size`."""
        size = min(size or self.preprocessor.batch_rows, math.ceil(len(rows) / THREADS))
        lengths = [sum(map(len, row.values())) for row in rows]
        batches: list[list[int]] = []
        for number in sorted(range(len(rows)), key=lengths.__getitem__):
            if not batches or len(batches[-1]) >= min(size, _MAX_PADDED_SIZE / lengths[number]):
                batches.append([])
            batches[-1].append(number)

        def run_batch(numbers: list[int]) -> list[tuple[int, Arrays]]:
            batch = pad_batch([rows[number] for number in numbers]) | (settings or {})
            with _FREE_CORES:
                outputs = self.backend.run(graph, batch).items()
            return [(n, {name: x[at] for name, x in outputs}) for at, n in enumerate(numbers)]

        found = dict(itertools.chain.from_iterable(map_in_threads(run_batch, batches)))
        return [found[number] for number in range(len(rows))]

    def sample_batches(self) -> dict[str, Arrays]:
        """An input for each graph."""
        example = self.preprocessor.sample()
        search = pad_batch([self.preprocessor.search_arrays(None, example)]) | self._search_inputs()
        return {"search": search, "trace": pad_batch([self.preprocessor.sample_arrays()])}

    def _search_inputs(self) -> Arrays:
        return {
            name: np.array(value, np.float32 if isinstance(value, float) else np.int32)
            for name, value in self.search.to_json().items()
        }

    def stored(self) -> StoredModel:
        stored = super().stored()
        stored.config["settings"] |= self.search.to_json()
        return dataclasses.replace(stored, weights=self.backend.weights())
