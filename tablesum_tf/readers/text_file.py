"""Opens a file or standard input as text, whatever its compression and encoding."""

import codecs
import collections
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
from tablesum_tf.readers import limits

_CHUNK = 1 << 20
_ZIP = b"PK\x03\x04"
_BINARY_FORMATS = {
    _ZIP: "a workbook or zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook in the old xls format, or one with a password",
}


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def suffix(path: PathLike) -> str:
    """The file's extension in lower case, looking past `.gz`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def origin(source: object) -> str:
    """Names a source, a path or Python values, in messages."""
    return display_name(source) if isinstance(source, str | os.PathLike) else "the given data"


@contextlib.contextmanager
def open_text(path: PathLike) -> Iterator[IO[str]]:
    with open_bytes(path) as raw, decode(raw, display_name(path)) as stream:
        yield stream


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Yields the unpacked bytes, in a stream that can be rewound. Names any fault in reading."""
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
            yield raw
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


def is_zip(raw: IO[bytes]) -> bool:
    return _head(raw, len(_ZIP)) == _ZIP


def decode(raw: IO[bytes], name: str) -> IO[str]:
    """A stream that can be rewound, with every line end turned into `\\n`."""
    return io.TextIOWrapper(raw, _encoding(raw, name))


def first_line(stream: IO[str]) -> str:
    """The first line that is not blank. Rewinds the stream."""
    line = next((line for line in iter(stream.readline, "") if line.strip()), "")
    stream.seek(0)
    return line.strip()


def _head(raw: IO[bytes], size: int) -> bytes:
    raw.seek(0)
    head = raw.read(size)
    raw.seek(0)
    return head


def _encoding(raw: IO[bytes], name: str) -> str:
    head = _head(raw, _CHUNK)
    if kind := _BINARY_FORMATS.get(head[:4]):
        raise TablesumError(f"{name} is {kind}, not text. Save it as xlsx or CSV.")
    is_utf8 = _is_utf8(_checked_chunks(raw, name))
    if is_utf8 and b"\0" not in head:
        return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    others = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if b"\0" in head else ["cp1252"]
    match = charset_normalizer.from_bytes(head, cp_isolation=others, threshold=0.5).best()
    if match is None and is_utf8 and head.count(b"\0") < len(head) // 4:  # Too few for UTF-16.
        line = len(head[: head.index(b"\0") + 1].splitlines())
        raise TablesumError(f"{name}, line {line}: text cannot hold a NUL character. Remove it.")
    if match is None or head.startswith(codecs.BOM_UTF8):
        raise UnicodeError
    if match.encoding == "cp1252":
        log.warning("%s is not UTF-8; reading it as Windows-1252.", name)
    return match.encoding


def _is_utf8(chunks: Iterator[bytes]) -> bool:
    """Takes all of `chunks`, whatever the answer."""
    try:
        collections.deque(codecs.iterdecode(chunks, "utf-8"), 0)
    except UnicodeDecodeError:
        collections.deque(chunks, 0)
        return False
    return True


def _checked_chunks(raw: IO[bytes], name: str) -> Iterator[bytes]:
    """Refuses a file past the limits before any of it is parsed. Rewinds the stream."""
    packed = getattr(raw, "fileobj", None)
    size = feeds = returns = line = 0
    while chunk := raw.read(_CHUNK):
        size += len(chunk)
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        last_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        line = len(chunk) - last_end - 1 + (line if last_end < 0 else 0)
        limits.LINE_BYTES.check(line, name)
        limits.LINES.check(max(feeds, returns), name)
        if packed:
            limits.check_unpacked(size, packed.tell(), name)
        yield chunk
    raw.seek(0)
