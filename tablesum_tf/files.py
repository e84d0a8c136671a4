"""Writes files so that a reader sees the old contents or the new, never a part."""

import contextlib
import errno
import gzip
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tablesum_tf.errors import TablesumError

PathLike = str | os.PathLike[str]
NO_ROOM = "What was saved before is whole. Make room, and run the same command again."


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Explains the failure of a block that writes to `path`."""
    try:
        yield
    except OSError as error:
        advice = f" {NO_ROOM}" * (error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
        raise TablesumError(f"Cannot write {path}: {error.strerror or error}.{advice}") from error


@contextlib.contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Yields a file that takes the place of `path` only if the block ends without an error."""
    with writing(path):
        if Path(path).exists() and not Path(path).is_file():  # A pipe or device has no "aside".
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        aside = target.with_name(f".{target.name}.partial")
        try:
            with open(aside, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(aside, target)
        finally:
            aside.unlink(missing_ok=True)
        _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """So that renames reach the disk in their order, also if the power fails."""
    with contextlib.suppress(OSError):  # Not every system can.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_partial_files(folder: Path) -> None:
    """Removes what `atomic_file` was writing in `folder` when its process was killed."""
    for path in folder.glob(".*.partial"):
        path.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode("utf-8", "surrogateescape"))  # A file name may be in it.


def copy(source: Path, path: Path) -> None:
    """Copies atomically, and gzips if `path` ends in `.gz`."""
    with open(source, "rb") as original, atomic_file(path) as stream:
        if path.suffix.lower() != ".gz":
            shutil.copyfileobj(original, stream)
            return
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            shutil.copyfileobj(original, packed)


def write_json(path: PathLike, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the layout or line ends of the file that it came from."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
