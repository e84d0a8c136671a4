"""Keeps values in a temporary file, so that a second pass needs neither memory nor the source."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tablesum_tf.errors import TablesumError

T = TypeVar("T")
_IN_MEMORY = 1 << 22  # Bytes.


class Spool(Iterable[T]):
    """The file has no name, so only what this process wrote is ever unpickled."""

    def __init__(self, values: Iterable[T]) -> None:
        self._count = 0
        try:
            self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            for value in values:
                pickle.dump(value, self._file)
                self._count += 1
        except OSError as error:
            raise no_room(error) from error

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        position = 0
        for _ in range(self._count):
            self._file.seek(position)
            value = pickle.load(self._file)
            position = self._file.tell()
            yield value


def no_room(error: Exception) -> TablesumError:
    return TablesumError(
        f"Cannot write a temporary file in {tempfile.gettempdir()}: {error}. Free some space, or "
        "set TMPDIR."
    )
