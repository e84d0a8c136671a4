"""The `.events` and `.text` files of Liang, Jordan and Klein (2009).

A line of `.events` is a record, as `<mark><name>:<value>` fields. The mark `.` is metadata, of
which only `.type` is used. The `.text` file of the same name holds the summary.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tablesum_tf.data import PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.rows import Row
from tablesum_tf.io.streams import open_text
from tablesum_tf.text.tokens import join_signs

_FIELD = re.compile(r"([.@#$:])([^:\s]+):(.*)")
_BETWEEN_FIELDS = re.compile(r"\t+\s*|\s+(?=[.@#$:][^:\s]+:)")
_EXTENSION = re.compile(r"\.events(\.gz)?$", re.IGNORECASE)


def find(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("[!.]*") if _EXTENSION.search(path.name))
    if not paths:
        raise TablesumError(f"{folder} is a folder with no .events files. Name a file instead.")
    return paths


def table_id(path: PathLike, root: PathLike) -> str:
    relative = Path(path).name if path == root else Path(path).relative_to(root).as_posix()
    return _EXTENSION.sub("", relative)


def rows(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        place, fields = f"{name}, line {number}", {}
        for text in filter(None, _BETWEEN_FIELDS.split(line.strip())):
            match = _FIELD.fullmatch(text)
            if not match:
                raise TablesumError(f"{place}: {text!r} is no field. Write it like #min:51.")
            if match[1] != "." or match[2] == "type":
                fields[match[2]] = match[3]
        if line.strip():
            yield Row(fields, place)


def summaries(path: PathLike, encoding: str) -> tuple[str, ...]:
    stem = _EXTENSION.sub("", os.fspath(path))
    for text_path in filter(os.path.isfile, (f"{stem}.text", f"{stem}.text.gz")):
        with open_text(text_path, encoding) as stream:
            text = join_signs(stream.read())
        return (text,) if text else ()
    return ()
