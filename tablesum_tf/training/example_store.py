"""Encoded examples in a temporary file, so that a corpus need not fit in memory."""

import array
import math
import tempfile
import threading
from collections.abc import Iterable

import numpy as np

from tablesum_tf.modeling.example import Arrays


class ExampleStore:
    """Reads any example by its number. Memory holds only each array's length and place."""

    def __init__(self, examples: Iterable[Arrays]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        self._lock = threading.Lock()
        self._starts = array.array("q", [0])
        self.lengths: dict[str, array.array[int]] = {}
        self.sample: Arrays = {}
        for example in examples:
            self.sample = self.sample or example
            for name in self.sample:
                self._file.write(example[name].tobytes())
                self.lengths.setdefault(name, array.array("i")).append(len(example[name]))
            self._starts.append(self._file.tell())

    def __getitem__(self, index: int) -> Arrays:
        with self._lock:
            self._file.seek(self._starts[index])
            data = self._file.read(self._starts[index + 1] - self._starts[index])
        example, offset = {}, 0
        for name, like in self.sample.items():
            shape = (self.lengths[name][index], *like.shape[1:])
            example[name] = np.frombuffer(data, like.dtype, math.prod(shape), offset).reshape(shape)
            offset += example[name].nbytes
        return example

    def close(self) -> None:
        with self._lock:
            self._file.close()
