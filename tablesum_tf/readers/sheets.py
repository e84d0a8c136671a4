"""Opens a file that may be a workbook or text."""

import contextlib
from collections.abc import Collection, Iterator
from typing import IO

from tablesum_tf.files import PathLike
from tablesum_tf.readers.rows import Row
from tablesum_tf.readers.text_file import decode, display_name, is_zip, open_bytes
from tablesum_tf.readers.workbook import workbook_rows


class Workbook:
    def __init__(self, raw: IO[bytes], name: str) -> None:
        self._raw, self._name = raw, name

    def rows(self, marks: Collection[str], sheet: str = "") -> Iterator[Row]:
        return workbook_rows(self._raw, self._name, marks, sheet)


@contextlib.contextmanager
def open_sheet(path: PathLike) -> Iterator[Workbook | IO[str]]:
    """Goes by the contents, so that a workbook may come on standard input too."""
    with open_bytes(path) as raw:
        if is_zip(raw):
            yield Workbook(raw, display_name(path))
        else:
            with decode(raw, display_name(path)) as stream:
                yield stream
