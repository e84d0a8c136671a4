"""One document's way through a parsing job, whichever runs it."""

import json
from collections.abc import Iterable

from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, parse_article
from tablesum_tf.readers.values import Document

Parsed = tuple[list[str], int]  # The trees, and how many of them are flat.


def parse_document(document: Document, options: SourceOptions) -> Parsed:
    return (list(document.trees), 0) if document.trees else parse_article(document.article, options)


def as_row(document: Document, trees: Iterable[str], options: SourceOptions) -> str:
    row: dict[str, object] = {"id": document.id, "article": document.article, "trees": list(trees)}
    row["parser"] = document.parser if document.trees else options.parser or DEFAULT_PARSER
    if summaries := document.summaries:
        row["highlights"] = summaries[0] if len(summaries) == 1 else list(summaries)
    return json.dumps(row, ensure_ascii=False) + "\n"


def from_row(line: bytes) -> Document:
    """Undoes `as_row` exactly, where a reader of users' files would tidy the text."""
    row = json.loads(line)
    listed = row.get("highlights", [])
    summaries = (listed,) if isinstance(listed, str) else tuple(listed)
    trees = tuple(row["trees"]) or None
    return Document(row["id"], row["article"], summaries, trees, parser=row["parser"])
