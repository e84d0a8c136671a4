"""Reads documents from `.txt` and `.story` files, folders of them, CSV, JSON Lines or values."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers.rows import Row, as_text, delimited_rows, json_rows, starts_with_object
from tablesum_tf.readers.text_file import display_name, open_text, suffix
from tablesum_tf.readers.values import Document, RowId

DocumentSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Document | str]
_PLAIN = (".txt", ".story")
_HIGHLIGHT = re.compile(r"^\s*@highlight\s*$", re.MULTILINE)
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
    """Tells a file or folder of documents from one of tables."""
    if os.path.isdir(path):
        return bool(_plain_files(Path(path))) and not any(Path(path).rglob("*.events*"))
    with open_text(path) as stream:
        if suffix(path) in (".json", ".jsonl") or starts_with_object(stream):
            rows = json_rows(stream, display_name(path))
        elif suffix(path) in (".csv", ".tsv"):
            rows = delimited_rows(stream, display_name(path), ["type", "article"])
        else:
            return suffix(path) == ".story"
        return is_document(next(rows, Row({}, "")))


def is_document(row: Row) -> bool:
    return row.has("article") and not row.has("records") and not row.has("type")


def _plain_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.rglob("[!.]*") if suffix(path) in _PLAIN and path.is_file()
    )


def _read_path(path: PathLike) -> Iterator[Document]:
    if os.path.isdir(path):
        if not (paths := _plain_files(Path(path))):
            raise TablesumError(f"{path} is a folder with no .txt or .story files.")
        for each in paths:
            with open_text(each) as stream:
                yield _story(stream, _stem(each.relative_to(path)), str(each))
        return
    name = display_name(path)
    with open_text(path) as stream:
        if suffix(path) in (".csv", ".tsv"):
            rows = delimited_rows(stream, name, ["article"])
        elif suffix(path) in (".json", ".jsonl") or starts_with_object(stream):
            rows = json_rows(stream, name)
        else:
            yield _story(stream, 1 if path == "-" else _stem(Path(Path(path).name)), name)
            return
        for number, row in enumerate(rows, 1):
            yield _document(number, row)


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
    )
