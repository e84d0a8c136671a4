"""Keeps values in a temporary file, so that a second pass needs neither memory nor the source."""

import itertools
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tablesum_tf.errors import TablesumError

T = TypeVar("T")
_IN_MEMORY = 1024


class Spool(Iterable[T]):
    """The first values stay in memory. The file has no name, so only what this process wrote is
    ever unpickled."""

    def __init__(self, values: Iterable[T]) -> None:
        values = iter(values)
        self._first, self._written = list(itertools.islice(values, _IN_MEMORY)), 0
        try:
            for value in values:
                if not self._written:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                pickle.dump(value, self._file)
                self._written += 1
            if self._written:
                self._file.flush()
        except OSError as error:
            raise no_room(error) from error

    def __len__(self) -> int:
        return len(self._first) + self._written

    def __iter__(self) -> Iterator[T]:
        yield from self._first
        position = 0
        for _ in range(self._written):
            self._file.seek(position)
            value = pickle.load(self._file)
            position = self._file.tell()
            yield value


def no_room(error: Exception) -> TablesumError:
    return TablesumError(
        f"Cannot write a temporary file in {tempfile.gettempdir()}: {error}. Free some space, or "
        "set TMPDIR."
    )
