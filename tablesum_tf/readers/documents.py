"""Reads documents from `.txt` and `.story` files, folders of them, CSV, JSON Lines or values."""

import collections
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers.rows import Row, as_text, delimited_rows, first_line, json_rows
from tablesum_tf.readers.text_file import display_name, open_text, suffix
from tablesum_tf.readers.values import Document, RowId

DocumentSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Document | str]
_PLAIN = (".txt", ".story")
_HIGHLIGHT = re.compile(r"^\s*@highlight\s*$", re.MULTILINE)
_JSON_START = re.compile(r'\[?\s*\{\s*"|\[?\s*\{$|\[$')
_HEADER = re.compile(
    r'(?:[\w "-]*[,;|\t])* *"?(?:article|type)"?(?:[,;|\t][\w "-]*)*', re.IGNORECASE
)
_PROSE_WORDS = 12
_BLANK_LINE = re.compile(r"\n\s*\n")
_LINE_BROKEN_AT_A_WORD = re.compile(r"^.{30,}[\w,] *\n *(?=(\w))", re.MULTILINE)


class Documents(Iterable[Document]):
    """Documents that are read afresh for each pass, so that memory holds only one at a time."""

    def __init__(self, read: Callable[[], Iterator[Document]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Document]:
        return self._read()


def read_documents(source: DocumentSource) -> Iterable[Document]:
    """The result can be iterated more than once. Only a pipe or an iterator is held in memory."""
    if isinstance(source, Documents):
        return source
    if isinstance(source, str | os.PathLike):
        if len(str(source).split()) >= _PROSE_WORDS and not os.path.exists(source):
            raise TablesumError(f"{source!r:.40}... is no file. Put an article's text in a list.")
        files = Documents(lambda: _read_path(source))
        return files if os.path.isfile(source) or os.path.isdir(source) else list(files)
    items: Iterable[Any] = [source] if isinstance(source, Mapping) else source
    return [
        item
        if isinstance(item, Document)
        else _document(n, Row.of({"article": item} if isinstance(item, str) else item, f"item {n}"))
        for n, item in enumerate(items, 1)
    ]


def holds_documents(path: PathLike) -> bool:
    """Tells a file or folder of documents from one of tables. A pipe can be read only once."""
    if os.path.isdir(path):
        return bool(_plain_files(Path(path))) and not any(Path(path).rglob("*.events*"))
    if not os.path.isfile(path):
        return False
    with open_text(path) as stream:
        if (rows := _rows(stream, path, ["type", "article"])) is None:
            return is_story(path)
        return is_document(next(rows, Row({}, "")))


def is_story(path: PathLike) -> bool:
    """True for one article as plain text, by its name or its `@highlight` marks."""
    if suffix(path) != ".txt" or not os.path.isfile(path):
        return suffix(path) == ".story"
    with open_text(path) as stream:
        return any(map(_HIGHLIGHT.match, stream))


def is_document(row: Row) -> bool:
    """A record, too, may have an `article` beside its `type`, but not one of prose."""
    is_prose = row.has("highlights") or len(str(row.get("article")).split()) >= _PROSE_WORDS
    return row.has("article") and not row.has("records") and (is_prose or not row.has("type"))


def _rows(stream: IO[str], path: PathLike, marks: list[str]) -> Iterator[Row] | None:
    """The rows of JSON or CSV, told by the name or else the first line. None for plain text."""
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
    with open_text(path) as stream:
        if (rows := _rows(stream, path, ["article"])) is None:
            stem = _stem(Path(Path(path).name))
            yield _story(stream, 1 if path == "-" else stem, display_name(path))
        else:
            yield from itertools.starmap(_document, enumerate(rows, 1))


def _stem(path: Path) -> str:
    return os.path.splitext(path.as_posix().removesuffix(".gz"))[0]


def _story(stream: IO[str], document_id: RowId, place: str) -> Document:
    """The article, then any number of highlights, each after a line `@highlight`."""
    article, *highlights = (part.strip() for part in _HIGHLIGHT.split(stream.read()))
    summary = "\n".join(" ".join(text.split()) for text in highlights if text)
    article = "\n\n".join(map(_unwrapped, _BLANK_LINE.split(article)))
    return Document(document_id, article, (summary,) if summary else (), place=place)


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
    )
