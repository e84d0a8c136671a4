"""Encoded examples in a file, so that a corpus need not fit in memory or be encoded twice."""

import array
import contextlib
import itertools
import math
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tablesum_tf import files
from tablesum_tf.modeling.example import Arrays

_WORD = 4  # Bytes in a length or a checksum.


class ExampleStore:
    """Reads any example by its number. Memory holds only each array's length and place.

    A record is each array's length, the arrays, and a checksum of both.

    Args:
        encode: Makes an example of an item.
        path: A file to keep. Its whole records are used again if the first is still what `encode`
            gives, so the same path must mean the same items. By default, a temporary file.
    """

    def __init__(
        self, items: Iterable[Any], encode: Callable[[Any], Arrays] = dict, path: Path | None = None
    ) -> None:
        self._lock = threading.Lock()
        self._starts = array.array("q", [0])
        items = iter(items)
        first = next(items)
        self.sample = encode(first)
        self.lengths = {name: array.array("i") for name in self.sample}
        with files.writing(path or tempfile.gettempdir()), contextlib.ExitStack() as on_error:
            self._file = on_error.enter_context(
                open(path, "a+b") if path else tempfile.TemporaryFile()  # noqa: SIM115
            )
            self._keep_whole_records()
            for item in itertools.islice(itertools.chain([first], items), len(self), None):
                record = self._record(encode(item))
                self._file.write(record)
                self._note(record)
            self._file.flush()
            on_error.pop_all()

    def __len__(self) -> int:
        return len(self._starts) - 1

    def _record(self, example: Arrays) -> bytes:
        lengths = np.array([len(example[name]) for name in self.sample], np.int32)
        body = b"".join([lengths.tobytes(), *(example[name].tobytes() for name in self.sample)])
        return body + zlib.crc32(body).to_bytes(_WORD)

    def _note(self, record: bytes) -> None:
        for lengths, length in zip(self.lengths.values(), self._header(record), strict=True):
            lengths.append(length)
        self._starts.append(self._starts[-1] + len(record))

    def _header(self, record: bytes) -> list[int]:
        return list(array.array("i", record[: _WORD * len(self.sample)]))

    def _keep_whole_records(self) -> None:
        row_bytes = [like.itemsize * math.prod(like.shape[1:]) for like in self.sample.values()]
        end, first = self._file.seek(0, 2), self._record(self.sample)
        self._file.seek(0)
        while len(header := self._file.read(_WORD * len(row_bytes))) == _WORD * len(row_bytes):
            size = int(np.dot(self._header(header), row_bytes))
            if not 0 <= size < end:
                break
            record = header + self._file.read(size + _WORD)
            whole = zlib.crc32(record[:-_WORD]).to_bytes(_WORD) == record[-_WORD:]
            if not whole or (not len(self) and record != first):
                break
            self._note(record)
        self._file.truncate(self._file.seek(self._starts[-1]))

    def __getitem__(self, index: int) -> Arrays:
        with self._lock:
            self._file.seek(self._starts[index])
            data = self._file.read(self._starts[index + 1] - self._starts[index])
        example, offset = {}, _WORD * len(self.sample)
        for name, like in self.sample.items():
            shape = (self.lengths[name][index], *like.shape[1:])
            example[name] = np.frombuffer(data, like.dtype, math.prod(shape), offset).reshape(shape)
            offset += example[name].nbytes
        return example

    def close(self) -> None:
        with self._lock:
            self._file.close()
