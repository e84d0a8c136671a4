"""Opens a file or standard input, within the limits that `docs/files.md` states."""

import codecs
import collections
import contextlib
import copyreg
import gc
import gzip
import io
import itertools
import os
import pickle
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple, TypeVar

from tablesum_tf.data import PathLike, Record, chunked
from tablesum_tf.errors import TablesumError, log


class Limit(NamedTuple):
    maximum: int
    what: str
    remedy: str

    def check(self, size: int, place: str) -> None:
        if size > self.maximum:
            raise TablesumError(f"{place}: over {self.maximum:,} {self.what}. {self.remedy}")


_SPLIT = "Split the file."
MAX_LINES = Limit(20_000_000, "lines or rows", _SPLIT)
MAX_LINE_BYTES = Limit(128 << 20, "bytes on one line", "Write a row a line.")
MAX_UNPACKED_BYTES = Limit(16 << 30, "bytes once unpacked", _SPLIT)
MAX_WORKBOOK_BYTES = Limit(2 << 30, "bytes once unpacked", "Save the sheet as CSV.")
MAX_COLUMNS = Limit(16_384, "columns", "Remove those that no text needs.")
MAX_MODEL_COLUMNS = Limit(1000, "columns to learn from", "Remove those that no text needs.")
MAX_RECORDS = Limit(10_000, "records in one table", "Tell the tables apart with an `id` column.")
MAX_CELL_CHARACTERS = Limit(32_767, "characters in one cell", "Shorten it, or close its quote.")
MAX_ARTICLE_CHARACTERS = Limit(1 << 24, "characters", "The article is too long. Split it.")
MAX_DOCUMENT_BYTES = Limit(256 << 20, "bytes in one document", _SPLIT)
_ALWAYS_UNPACKED, _MAX_PACKING = 256 << 20, 200


def check_unpacked(size: int, packed: int, name: str, limit: Limit = MAX_UNPACKED_BYTES) -> None:
    """Real data packs 5 to 50 times smaller, so a far higher ratio is refused early."""
    limit.check(size, name)
    if size > max(_ALWAYS_UNPACKED, _MAX_PACKING * packed):
        raise TablesumError(
            f"{name} unpacks to over {_MAX_PACKING} times its size. If that is right, pass it "
            "as an unpacked CSV or JSON Lines file."
        )


_CHUNK = 1 << 20


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def suffix(path: PathLike) -> str:
    """The file's extension in lower case, looking past `.gz`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def origin(source: object) -> str:
    """Names a source, a path or Python values, in messages."""
    return display_name(source) if isinstance(source, str | os.PathLike) else "the given data"


@contextlib.contextmanager
def open_text(path: PathLike, encoding: str = "") -> Iterator[IO[str]]:
    with open_bytes(path) as raw, decode(raw, display_name(path), encoding) as stream:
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
            if peek(raw, 2) == b"\x1f\x8b":
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw, mode="rb"))
            yield raw
    except FileNotFoundError:
        raise TablesumError(f"{name}: there is no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TablesumError(f"{name}: the gzip data is damaged ({error}). Copy it again.") from None
    except UnicodeError:
        raise TablesumError(
            f"{name} is not UTF-8 text, nor in the --encoding if one was given. Name its "
            "--encoding, such as cp1251, or save it as UTF-8 with no NUL characters."
        ) from None
    except OSError as error:
        raise TablesumError(f"{name} cannot be read: {error.strerror or error}.") from None


@contextlib.contextmanager
def rewinding_standard_input() -> Iterator[None]:
    """What the block reads of standard input can be read again after it."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(sys.stdin.buffer, copy)
    copy.seek(0)
    sys.stdin = io.TextIOWrapper(copy)
    yield
    copy.seek(0)


def decode(raw: IO[bytes], name: str, encoding: str) -> IO[str]:
    """A stream that can be rewound, with every line end turned into `\\n`."""
    chunks, head = _checked_chunks(raw, name), peek(raw, _CHUNK)
    try:
        collections.deque(codecs.iterdecode(chunks, "utf-8"), 0)
        is_utf8 = b"\0" not in head
    except UnicodeDecodeError:
        collections.deque(chunks, 0)
        is_utf8 = False
    if is_utf8 and not (encoding and b"\x1b" in head):  # An escape starts ISO-2022's shifts.
        encoding = "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    return io.TextIOWrapper(raw, encoding or _detect(head, name))


def decoded(content: bytes, name: str, encoding: str) -> str:
    with decode(io.BytesIO(content), name, encoding) as stream:
        return stream.read()


def _detect(head: bytes, name: str) -> str:
    """What Windows programs save: Unicode text, or else Windows-1252, in which only Finnish and
    Estonian have four accented letters in a row."""
    import charset_normalizer

    foreign = rb"^\xff\xfe|^\xfe\xff|(?![\xc4\xd6\xe4\xf5\xf6\xfc]{4})[\xb8-\xff]{4}"
    if b"\0" not in head and not re.search(foreign, head):
        log.warning("%s is not UTF-8; reading it as Windows-1252. --encoding names another.", name)
        return "cp1252"
    wide = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
    match = charset_normalizer.from_bytes(head, cp_isolation=wide, threshold=0.5).best()
    if match is None or not (match.bom or b"\0" in head):
        raise UnicodeError
    return match.encoding


def read_whole(raw: IO[bytes], name: str) -> bytes:
    """The bytes of one document."""
    raw.seek(0)
    content = bytearray()
    while chunk := raw.read(_CHUNK):
        content += chunk
        MAX_DOCUMENT_BYTES.check(len(content), name)
    return bytes(content)


def peek(raw: IO[bytes], size: int) -> bytes:
    raw.seek(0)
    head = raw.read(size)
    raw.seek(0)
    return head


def _checked_chunks(raw: IO[bytes], name: str) -> Iterator[bytes]:
    """Refuses a file past the limits before any of it is parsed. Rewinds the stream."""
    packed = getattr(raw, "fileobj", None)
    size = feeds = returns = line = 0
    while chunk := raw.read(_CHUNK):
        size += len(chunk)
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        last_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        line = len(chunk) - last_end - 1 + (line if last_end < 0 else 0)
        MAX_LINE_BYTES.check(line, name)
        MAX_LINES.check(max(feeds, returns), name)
        if packed:
            check_unpacked(size, packed.tell(), name)
        yield chunk
    raw.seek(0)


T = TypeVar("T")
_SPOOL_CHUNK = 1024


@contextlib.contextmanager
def collection_paused() -> Iterator[None]:
    """Rows are many small objects without cycles. Searching them can double the time of a job."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Pickler(pickle.Pickler):
    """Pickle's own way with a class that has slots takes several times as long."""

    dispatch_table: Any = {  # noqa: RUF012 (pickle declares it for instances)
        **copyreg.dispatch_table,
        Record: lambda record: (Record, (record.type, record.cells, record.place)),
    }


class _Packed(Iterable[T]):
    """Values that stay pickled until they are read, and so pass cheaply to another process."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __iter__(self) -> Iterator[T]:
        with collection_paused():
            values: list[T] = pickle.loads(self._pickled)
        return iter(values)


class Spool(Iterable[T]):
    """Keeps values for more passes, in flat memory. Its temporary file has no name, so only what
    this process wrote is ever unpickled."""

    def __init__(self, values: Iterable[T], part_size: int | None = None) -> None:
        chunks = chunked(values, part_size or _SPOOL_CHUNK)
        parts = iter(collection_paused()(lambda: next(chunks, [])), [])
        self._first, self._bounds = next(parts, []), [0]
        try:
            self._file = tempfile.SpooledTemporaryFile(_CHUNK)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            for part in parts:
                _Pickler(self._file).dump(part)
                self._file.flush()
                self._bounds.append(self._file.tell())
        except OSError as error:
            raise no_room(error) from error

    def __iter__(self) -> Iterator[T]:
        return itertools.chain.from_iterable(self.parts())

    @property
    def part_count(self) -> int:
        return len(self._bounds)

    def parts(self) -> Iterator[Iterable[T]]:
        yield self._first
        for start, end in itertools.pairwise(self._bounds):
            self._file.seek(start)
            yield _Packed(self._file.read(end - start))


def no_room(error: BaseException) -> TablesumError:
    return TablesumError(
        f"Cannot write a temporary file in {tempfile.gettempdir()}: {error}. Free some space, or "
        "set TMPDIR."
    )
