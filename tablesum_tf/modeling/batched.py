"""Runs a function of a batch over any number of examples."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tensorflow as tf
from numpy.typing import NDArray

from tablesum_tf.modeling.example import Arrays, pad_batch

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# A decoder's ops are too small to share among cores, so whole batches run side by side.
_AT_ONCE = min(_CORES, 4)


def array_specs(arrays: Arrays, leading: int) -> dict[str, tf.TensorSpec]:
    """Specs for one example's `arrays` (`leading=1`) or for batches of them (`leading=2`)."""
    return {
        name: tf.TensorSpec([None] * leading + list(array.shape[1:]), array.dtype)
        for name, array in arrays.items()
    }


class BatchedFunction:
    """Traces `function` once, on first use, for batches of any shape."""

    def __init__(self, function: Callable[[Any], tf.Tensor]) -> None:
        self._function, self._graph = tf.function(function, autograph=False), None

    def __call__(self, rows: Sequence[Arrays], most: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """Yields each row's number and result. Rows of like size share a batch of up to `most`."""
        if not rows:
            return
        graph = self._graph or self._function.get_concrete_function(array_specs(rows[0], 2))
        self._graph = graph

        def run(chosen: list[int]) -> list[tuple[int, NDArray[Any]]]:
            batch = tf.nest.map_structure(tf.constant, pad_batch([rows[row] for row in chosen]))
            return list(zip(chosen, graph(batch).numpy(), strict=True))

        order = sorted(range(len(rows)), key=lambda row: sum(map(len, rows[row].values())))
        size = min(most, math.ceil(len(rows) / _AT_ONCE))
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for results in pool.map(run, batches):
                yield from results
