"""Encoded examples in a file, so that a corpus need not fit in memory or be encoded twice."""

import contextlib
import itertools
import math
import sqlite3
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tablesum_tf.data import Arrays, chunked
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files


class ExampleStore:
    """Reads any example by its number, from SQLite. Memory holds only each array's length.

    Args:
        encode: Makes an example of an item.
        path: A file to keep. Its examples are used again if the first is still what `encode` gives,
            so the same path must mean the same items. By default, a temporary file.
    """

    def __init__(
        self, items: Iterable[Any], encode: Callable[[Any], Arrays] = dict, path: Path | None = None
    ) -> None:
        items = iter(items)
        self.sample = encode(first := next(items))
        try:
            done = self._open(path)
            for some in chunked(itertools.islice(itertools.chain([first], items), done, None), 200):
                with self._base:
                    rows = map(self._row, map(encode, some))
                    self._base.executemany("INSERT INTO examples VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            place = path or tempfile.gettempdir()
            raise TablesumError(f"Cannot write {place}: {error}. {files.NO_ROOM}") from error
        found = b"".join(each for (each,) in self._base.execute("SELECT lengths FROM examples"))
        columns = np.frombuffer(found, np.int32).reshape(-1, len(self.sample)).T
        self.lengths = dict(zip(self.sample, columns, strict=True))

    def _open(self, path: Path | None) -> int:
        """Returns how many examples are there already."""
        self._base = sqlite3.connect(path or "", check_same_thread=False)
        with contextlib.suppress(sqlite3.DatabaseError):  # A new file, or one of another kind.
            if self._base.execute("SELECT * FROM examples").fetchone() == self._row(self.sample):
                return int(self._base.execute("SELECT count(*) FROM examples").fetchone()[0])
        if path:
            self._base.close()
            path.unlink()
            self._base = sqlite3.connect(path, check_same_thread=False)
        self._base.execute("CREATE TABLE examples (lengths BLOB, arrays BLOB)")
        return 0

    def _row(self, example: Arrays) -> tuple[bytes, bytes]:
        arrays = [example[name] for name in self.sample]
        lengths = np.array(list(map(len, arrays)), np.int32)
        return lengths.tobytes(), b"".join(array.tobytes() for array in arrays)

    def __getitem__(self, index: int) -> Arrays:
        query = "SELECT arrays FROM examples WHERE rowid = ? + 1"
        (data,), example, offset = self._base.execute(query, [index]).fetchone(), {}, 0
        for name, like in self.sample.items():
            shape = (self.lengths[name][index], *like.shape[1:])
            example[name] = np.frombuffer(data, like.dtype, math.prod(shape), offset).reshape(shape)
            offset += example[name].nbytes
        return example

    def close(self) -> None:
        self._base.close()
