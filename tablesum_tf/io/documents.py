"""Reads documents from `.txt` and `.story` files, folders of them, sheets, JSON Lines or values."""

import collections
import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tablesum_tf.data import Document, Original, PathLike, RowId
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.reader import Input, open_input
from tablesum_tf.io.rows import Row, as_text, items_of
from tablesum_tf.io.streams import MAX_ARTICLE_CHARACTERS, Spool, open_text, suffix
from tablesum_tf.options import FileOptions

DocumentSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Document | str]
_PLAIN = (".txt", ".story")
_HIGHLIGHT = re.compile(r"^[^\S\n]*@highlight[^\S\n]*$", re.MULTILINE)
_USUAL = FileOptions()
_HEADER = re.compile(
    r'(?:[\w "-]*[,;|\t])* *"?(?:article|type)"?(?:[,;|\t][\w "-]*)*', re.IGNORECASE
)
_PROSE_WORDS, _PROSE_CHARACTERS, _ROWS_TO_SEE = 12, 100, 50
_OWN_FIELDS = ("id", "article", "summary", "trees", "parser")
_BLANK_LINE = re.compile(r"\n\s*\n")
_BROKEN_LINE = re.compile(r"^.{30,}(?:[\w,]|[A-Z][a-z]{0,5}\.) *\r?\n *(?=(\w+))", re.MULTILINE)


class Documents(Iterable[Document]):
    """Documents that are read afresh for each pass, so that memory holds only one at a time."""

    def __init__(self, read: Callable[[], Iterator[Document]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Document]:
        return self._read()


def read_documents(source: DocumentSource, options: FileOptions = _USUAL) -> Iterable[Document]:
    """The result can be iterated more than once. It is not held in memory."""
    if isinstance(source, Documents):
        return source
    if isinstance(source, str | os.PathLike) and (os.path.isfile(source) or os.path.isdir(source)):
        return Documents(lambda: _read_path(source, options))
    return Spool(stream_documents(source, options))


def stream_documents(source: DocumentSource, options: FileOptions = _USUAL) -> Iterator[Document]:
    """For a single pass."""
    if isinstance(source, str | os.PathLike):
        if len(str(source).split()) >= _PROSE_WORDS and not os.path.exists(source):
            raise TablesumError(f"{source!r:.40}... is no file. Put an article's text in a list.")
        return _read_path(source, options)
    return (
        item
        if isinstance(item, Document)
        else _document(n, Row.of({"article": item} if isinstance(item, str) else item, f"item {n}"))
        for n, item in enumerate(items_of(source), 1)
    )


def holds_documents(path: PathLike, options: FileOptions = _USUAL) -> bool:
    """Tells a file or folder of documents from one of tables. A pipe can be read only once."""
    if os.path.isdir(path):
        return bool(_plain_files(Path(path))) and not any(Path(path).rglob("*.events*"))
    if os.path.isfile(path):
        with contextlib.suppress(TablesumError), open_input(path, options) as opened:
            if _has_rows(opened, path):
                return are_documents(opened.rows(["article"], "article"))
            return is_story(opened, path)
    return False  # The table reader names any fault.


def looks_like_documents(path: PathLike, options: FileOptions) -> bool:
    """As `holds_documents`, but any plain text that is no sheet counts, also on standard input."""
    if path != "-" and not os.path.isfile(path):
        return holds_documents(path, options)
    with contextlib.suppress(TablesumError), open_input(path, options) as opened:
        if _has_rows(opened, path):
            # A lone heading decides, so that the right reader names a fault in the first row.
            return opened.first_line.lower() == "article" or are_documents(
                opened.rows(["article"], "article")
            )
        with contextlib.suppress(TablesumError, StopIteration):
            return len(next(opened.rows(["type"])).fields) < 2
        return bool(opened.first_line) or path != "-"
    return False


def is_story(opened: Input, path: PathLike) -> bool:
    """True for one article as plain text, by its name or its `@highlight` marks."""
    if opened.format != "text" or suffix(path) != ".txt":
        return suffix(path) == ".story"
    marked = any(map(_HIGHLIGHT.match, iter(opened.text.readline, "")))
    opened.text.seek(0)
    return marked


def are_documents(rows: Iterable[Row]) -> bool:
    """A table, too, may have an `article` among its columns, but not one of prose."""
    seen = list(itertools.islice(rows, _ROWS_TO_SEE))
    if not seen or not seen[0].has("article") or seen[0].has("records"):
        return False
    articles = [str(row.get("article")) for row in seen]
    is_prose = any(len(a.split()) >= _PROSE_WORDS or len(a) >= _PROSE_CHARACTERS for a in articles)
    return is_prose or seen[0].has("highlights") or not seen[0].without(*_OWN_FIELDS)


def _has_rows(opened: Input, path: PathLike) -> bool:
    """Text with no telling extension is a sheet if its first line is a header."""
    is_header = suffix(path) not in _PLAIN and _HEADER.fullmatch(opened.first_line[:1000])
    return opened.format != "text" or bool(is_header)


def _plain_files(folder: Path) -> dict[str, Path]:
    """By id: the path within `folder`, with its extension only where two would clash."""
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = [p for p in paths if suffix(p) in _PLAIN and "/." not in f"/{p.as_posix()}"]
    counts = collections.Counter(map(_stem, paths))
    return {_stem(p) if counts[_stem(p)] == 1 else p.as_posix(): folder / p for p in paths}


def _read_path(path: PathLike, options: FileOptions) -> Iterator[Document]:
    if os.path.isdir(path):
        if not (paths := _plain_files(Path(path))):
            raise TablesumError(f"{path} is a folder with no .txt or .story files.")
        for name, each in paths.items():
            with open_text(each, options.encoding) as stream:
                yield _story(stream, name, str(each))
        return
    with open_input(path, options) as opened:
        if _has_rows(opened, path):
            yield from itertools.starmap(
                _document, enumerate(opened.rows(["article"], "article"), 1)
            )
        else:
            stem = _stem(Path(Path(path).name))
            yield _story(opened.text, 1 if path == "-" else stem, opened.name)


def _stem(path: Path) -> str:
    return os.path.splitext(path.as_posix().removesuffix(".gz"))[0]


def _story(stream: IO[str], document_id: RowId, place: str) -> Document:
    """The article, then any number of highlights, each after a line `@highlight`."""
    raw, *highlights = _HIGHLIGHT.split(stream.read())
    summary = "\n".join(" ".join(text.split()) for text in highlights if text.strip())
    article = _unwrapped(raw.strip(), place)
    original = Original(({"id": document_id, "article": article},))
    return Document(
        document_id, article, (summary,) if summary else (), place=place, original=original, raw=raw
    )


def _unwrapped(article: str, place: str) -> str:
    """A line end is a sentence end, unless its paragraph was plainly wrapped to a width."""
    MAX_ARTICLE_CHARACTERS.check(len(article), place)
    return "\n\n".join(
        " ".join(each.split()) if any(map(str.islower, _BROKEN_LINE.findall(each))) else each
        for each in _BLANK_LINE.split(article)
    )


def _document(number: int, row: Row) -> Document:
    if not row.has("article"):
        raise TablesumError(f"{row.place}: a document needs an `article` field. Add one.")
    trees, row_id = row.get("trees"), row.id()
    if trees is not None and not isinstance(trees, list | tuple):
        trees = as_text(trees, row.place, "trees").splitlines()
    article = as_text(row.get("article"), row.place, "article")
    MAX_ARTICLE_CHARACTERS.check(len(article), row.place)
    # A lower-cased corpus has a sentence a line, and so has a parsed one.
    may_be_wrapped = not (trees or article.islower()) and _BROKEN_LINE.search(article)
    return Document(
        number if row_id is None else row_id,
        _unwrapped(article, row.place) if may_be_wrapped else article,
        row.summaries(),
        tuple(as_text(tree, row.place, "trees") for tree in trees) if trees else None,
        row.place,
        as_text(row.get("parser"), row.place, "parser"),
        Original((row.fields,), row.dialect),
        raw if isinstance(raw := row.get("article"), str) else "",
    )
