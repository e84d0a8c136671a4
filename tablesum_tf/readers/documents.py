"""Reads documents from `.txt` and `.story` files, folders of them, sheets, JSON Lines or values."""

import collections
import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers.delimited import delimited_rows
from tablesum_tf.readers.json_rows import json_rows
from tablesum_tf.readers.rows import Row, as_text, items_of
from tablesum_tf.readers.sheets import Workbook, open_sheet
from tablesum_tf.readers.spool import Spool
from tablesum_tf.readers.text_file import display_name, first_line, open_text, suffix
from tablesum_tf.readers.values import Document, Given, RowId

DocumentSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Document | str]
_PLAIN = (".txt", ".story")
_HIGHLIGHT = re.compile(r"^\s*@highlight\s*$", re.MULTILINE)
_JSON_START = re.compile(r'\[?\s*\{\s*"|\[?\s*\{$|\[$')
_HEADER = re.compile(
    r'(?:[\w "-]*[,;|\t])* *"?(?:article|type)"?(?:[,;|\t][\w "-]*)*', re.IGNORECASE
)
_PROSE_WORDS, _PROSE_CHARACTERS, _ROWS_TO_SEE = 12, 100, 50
_OWN_FIELDS = ("id", "article", "summary", "trees", "parser")
_BLANK_LINE = re.compile(r"\n\s*\n")
_LINE_BROKEN_AT_A_WORD = re.compile(r"^.{30,}[\w,] *\n *(?=(\w))", re.MULTILINE)


class Documents(Iterable[Document]):
    """Documents that are read afresh for each pass, so that memory holds only one at a time."""

    def __init__(self, read: Callable[[], Iterator[Document]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Document]:
        return self._read()


def read_documents(source: DocumentSource) -> Iterable[Document]:
    """The result can be iterated more than once. It is not held in memory."""
    if isinstance(source, Documents):
        return source
    if isinstance(source, str | os.PathLike) and (os.path.isfile(source) or os.path.isdir(source)):
        return Documents(lambda: _read_path(source))
    return Spool(stream_documents(source))


def stream_documents(source: DocumentSource) -> Iterator[Document]:
    """For a single pass."""
    if isinstance(source, str | os.PathLike):
        if len(str(source).split()) >= _PROSE_WORDS and not os.path.exists(source):
            raise TablesumError(f"{source!r:.40}... is no file. Put an article's text in a list.")
        return _read_path(source)
    return (
        item
        if isinstance(item, Document)
        else _document(n, Row.of({"article": item} if isinstance(item, str) else item, f"item {n}"))
        for n, item in enumerate(items_of(source), 1)
    )


def holds_documents(path: PathLike) -> bool:
    """Tells a file or folder of documents from one of tables. A pipe can be read only once."""
    if os.path.isdir(path):
        return bool(_plain_files(Path(path))) and not any(Path(path).rglob("*.events*"))
    if not os.path.isfile(path):
        return False
    with contextlib.suppress(TablesumError), open_sheet(path) as opened:
        rows = _rows(opened, path, ["article"])
        return is_story(path) if rows is None else are_documents(rows)
    return False  # The table reader names the fault.


def is_story(path: PathLike) -> bool:
    """True for one article as plain text, by its name or its `@highlight` marks."""
    if suffix(path) != ".txt" or not os.path.isfile(path):
        return suffix(path) == ".story"
    with open_text(path) as stream:
        return any(map(_HIGHLIGHT.match, stream))


def are_documents(rows: Iterable[Row]) -> bool:
    """A table, too, may have an `article` among its columns, but not one of prose."""
    seen = list(itertools.islice(rows, _ROWS_TO_SEE))
    if not seen or not seen[0].has("article") or seen[0].has("records"):
        return False
    articles = [str(row.get("article")) for row in seen]
    is_prose = any(len(a.split()) >= _PROSE_WORDS or len(a) >= _PROSE_CHARACTERS for a in articles)
    return is_prose or seen[0].has("highlights") or not seen[0].without(*_OWN_FIELDS)


def _rows(stream: Workbook | IO[str], path: PathLike, marks: list[str]) -> Iterator[Row] | None:
    """The rows of JSON or CSV, told by the name or else the first line. None for plain text."""
    if isinstance(stream, Workbook):
        return stream.rows(marks)
    kind, start = suffix(path), first_line(stream)
    if kind in (".json", ".jsonl") or _JSON_START.match(start):
        return json_rows(stream, display_name(path))
    if kind in (".csv", ".tsv") or (kind not in _PLAIN and _HEADER.fullmatch(start[:1000])):
        return delimited_rows(stream, display_name(path), marks)
    return None


def _plain_files(folder: Path) -> dict[str, Path]:
    """By id: the path within `folder`, with its extension only where two would clash."""
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = [p for p in paths if suffix(p) in _PLAIN and "/." not in f"/{p.as_posix()}"]
    counts = collections.Counter(map(_stem, paths))
    return {_stem(p) if counts[_stem(p)] == 1 else p.as_posix(): folder / p for p in paths}


def _read_path(path: PathLike) -> Iterator[Document]:
    if os.path.isdir(path):
        if not (paths := _plain_files(Path(path))):
            raise TablesumError(f"{path} is a folder with no .txt or .story files.")
        for name, each in paths.items():
            with open_text(each) as stream:
                yield _story(stream, name, str(each))
        return
    with open_sheet(path) as opened:
        if (rows := _rows(opened, path, ["article"])) is not None:
            yield from itertools.starmap(_document, enumerate(rows, 1))
        elif not isinstance(opened, Workbook):
            stem = _stem(Path(Path(path).name))
            yield _story(opened, 1 if path == "-" else stem, display_name(path))


def _stem(path: Path) -> str:
    return os.path.splitext(path.as_posix().removesuffix(".gz"))[0]


def _story(stream: IO[str], document_id: RowId, place: str) -> Document:
    """The article, then any number of highlights, each after a line `@highlight`."""
    article, *highlights = (part.strip() for part in _HIGHLIGHT.split(stream.read()))
    summary = "\n".join(" ".join(text.split()) for text in highlights if text)
    article = "\n\n".join(map(_unwrapped, _BLANK_LINE.split(article)))
    given = Given(({"id": document_id, "article": article},))
    return Document(document_id, article, (summary,) if summary else (), place=place, given=given)


def _unwrapped(paragraph: str) -> str:
    """A line end is a sentence end, unless the paragraph was plainly wrapped to a width."""
    breaks = _LINE_BROKEN_AT_A_WORD.findall(paragraph)
    return " ".join(paragraph.split()) if any(map(str.islower, breaks)) else paragraph


def _document(number: int, row: Row) -> Document:
    if not row.has("article"):
        raise TablesumError(f"{row.place}: a document needs an `article` field. Add one.")
    trees, row_id = row.get("trees"), row.id()
    if trees is not None and not isinstance(trees, list | tuple):
        trees = as_text(trees, row.place, "trees").splitlines()
    return Document(
        number if row_id is None else row_id,
        as_text(row.get("article"), row.place, "article"),
        row.summaries(),
        tuple(as_text(tree, row.place, "trees") for tree in trees) if trees else None,
        row.place,
        as_text(row.get("parser"), row.place, "parser"),
        Given((row.fields,), row.dialect),
    )
