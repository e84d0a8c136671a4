"""Opens a file or standard input as text, whatever its compression and encoding."""

import codecs
import contextlib
import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import charset_normalizer

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.files import PathLike

_CHUNK = 1 << 20
_BINARY_FORMATS = {b"PK\x03\x04": "a workbook or zip archive", b"\xd0\xcf\x11\xe0": "a workbook"}


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def suffix(path: PathLike) -> str:
    """The file's extension in lower case, looking past `.gz`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


@contextlib.contextmanager
def open_text(path: PathLike) -> Iterator[IO[str]]:
    """Yields a stream that can be rewound, with every line end turned into `\\n`."""
    name = display_name(path)
    try:
        with contextlib.ExitStack() as stack:
            raw: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if path == "-" or not raw.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(raw, copy)
                raw = copy
            if _head(raw, 2) == b"\x1f\x8b":
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw, mode="rb"))
            yield stack.enter_context(io.TextIOWrapper(raw, _encoding(raw, name)))
    except FileNotFoundError:
        raise TablesumError(f"{name}: there is no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TablesumError(f"{name}: the gzip data is damaged ({error}). Copy it again.") from None
    except UnicodeError:
        raise TablesumError(
            f"{name}: its encoding is mixed or unknown. Save it as UTF-8."
        ) from None
    except OSError as error:
        raise TablesumError(f"{name} cannot be read: {error.strerror or error}.") from None


def _head(raw: IO[bytes], size: int) -> bytes:
    raw.seek(0)
    head = raw.read(size)
    raw.seek(0)
    return head


def _encoding(raw: IO[bytes], name: str) -> str:
    head = _head(raw, _CHUNK)
    if kind := _BINARY_FORMATS.get(head[:4]):
        raise TablesumError(f"{name} is {kind}, not text. Save it as CSV.")
    if b"\0" not in head and _is_utf8(raw):
        return "utf-8-sig"
    others = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if b"\0" in head else ["cp1252"]
    match = charset_normalizer.from_bytes(head, cp_isolation=others, threshold=0.5).best()
    if match is None or head.startswith(codecs.BOM_UTF8):
        raise UnicodeError
    if match.encoding == "cp1252":
        log.warning("%s is not UTF-8; reading it as Windows-1252.", name)
    return match.encoding


def _is_utf8(raw: IO[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(iter(lambda: raw.read(_CHUNK), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    finally:
        raw.seek(0)
    return True
