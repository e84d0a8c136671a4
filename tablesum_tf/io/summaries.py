"""Reads predictions and references, and pairs them."""

import contextlib
import dataclasses
import itertools
import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from tablesum_tf.data import PathLike, RowId, Table, fold
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.documents import (
    are_documents,
    article_of_row,
    holds_documents,
    is_story,
    read_documents,
)
from tablesum_tf.io.forms import is_wide
from tablesum_tf.io.reader import open_input
from tablesum_tf.io.rows import Row, as_text, items_of
from tablesum_tf.io.streams import origin
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import SUMMARY_FIELDS, LayoutOptions

SummarySource = PathLike | Iterable[str | Sequence[str] | Mapping[str, Any]]
# The later names are those of shared tasks' files.
_TEXT_FIELDS = (*SUMMARY_FIELDS, "reference", "ref", "prediction", "output")
_NOT_CONTENT = ("tokens", "unsupported", "copies", "warnings", "spans", "originalsummary")


@dataclasses.dataclass(frozen=True)
class Entry:
    id: RowId | None
    texts: tuple[str, ...]
    place: str
    content: Hashable = None  # Equal for identical tables; None where there is no table.
    table: Table | None = None
    fields: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # Of its first row.
    article: str = ""

    def field(self, name: str) -> str:
        if not (row := Row(self.fields, self.place)).has(fold(name)):
            raise TablesumError(f"{self.place} has no field {name!r}. Name another for --by.")
        return str(as_text(row.get(fold(name)), self.place, name))


def read_summaries(source: SummarySource, reader: TableReader, expected: int = 0) -> list[Entry]:
    """Blank lines that end a text file count as rows only as far as the `expected` number."""
    if isinstance(source, str | os.PathLike):
        entries = _read_path(source, reader, expected)
    else:
        items = (x if isinstance(x, Mapping) else {"summary": x} for x in items_of(source))
        rows = (Row.of(item, f"item {number}") for number, item in enumerate(items, 1))
        entries = _entries(list(rows), origin(source), reader)
    if not entries:
        raise TablesumError(f"{origin(source)} is empty. Give it a summary a line.")
    return entries


def _read_path(path: PathLike, reader: TableReader, expected: int) -> list[Entry]:
    if not os.path.isdir(path):
        with open_input(path, reader.options) as opened:
            if opened.format not in ("text", "events"):
                rows = opened.rows(_text_fields(reader.layout), SUMMARY_FIELDS[0])
                return _entries(list(rows), opened.name, reader)
            if opened.format == "text" and not is_story(opened, path):
                entries = [
                    Entry(None, (line,) if line else (), f"{opened.name}, line {number}")
                    for number, line in enumerate(opened.lines(), 1)
                ]
                while len(entries) > expected and not entries[-1].texts:
                    entries.pop()
                return entries
    if holds_documents(path, reader.options):
        documents = read_documents(path, reader.options)
        return [
            Entry(document.id, document.summaries, document.place, article=document.article)
            for document in documents
            if not document.is_extracted  # It has no highlights: a README among the stories.
        ]
    return [_table_entry(table, has_id=True) for table in reader(path)]


def _text_fields(layout: LayoutOptions) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*layout.summary_names, *_TEXT_FIELDS]))


def _entries(rows: list[Row], name: str, reader: TableReader) -> list[Entry]:
    layout, fields = reader.layout, _text_fields(reader.layout)
    documents = are_documents(rows, reader.options)
    if rows and not documents and _is_long_form(rows, layout, name):
        has_id = rows[0].has(layout.id_name)
        return [_table_entry(table, has_id) for table in reader.from_rows(rows, name)]
    for row in rows:
        if not any(map(row.has, fields)):
            raise TablesumError(
                f"{row.place}: there is no `summary` field. Add one, or pass --summary_column."
            )
    ids = [row.id(layout.id_name) for row in rows]
    has_ids = any(row_id is not None for row_id in ids)
    if has_ids:
        ids = [number if row_id is None else row_id for number, row_id in enumerate(ids, 1)]
    text_field = next(filter(rows[0].has, fields)) if rows else ""
    skipped = (layout.id_name, text_field, *_NOT_CONTENT)
    contents = [None if documents else _content(row.without(*skipped), has_ids) for row in rows]
    if len(set(contents)) == 1 and not rows[0].has("records"):
        contents = [None] * len(rows)  # The same in every row: a label of the file, not a table.
    tables = [] if documents else _tables(rows, name, reader, text_field)
    return [
        Entry(
            row_id,
            row.summaries(fields),
            row.place,
            content,
            table,
            row.fields,
            article_of_row(row, reader.options) if documents else "",
        )
        for row, row_id, content, table in itertools.zip_longest(rows, ids, contents, tables)
    ]


def _content(fields: Mapping[str, Any], has_ids: bool) -> str | None:
    """A row's table. Beside an id, a lone field is taken for a note, such as the publisher."""
    records = next((value for key, value in fields.items() if fold(key) == "records"), None)
    table = records or (fields if len(fields) > has_ids else None)
    return json.dumps(table, sort_keys=True, default=str) if table else None


def _tables(rows: list[Row], name: str, reader: TableReader, text_field: str) -> list[Table]:
    """A table for each row, or none if the rows hold something else."""
    layout = dataclasses.replace(
        reader.layout, form="auto" if rows and rows[0].has("records") else "wide"
    )
    cells = (Row(row.without(text_field, *_NOT_CONTENT), row.place, row.dialect) for row in rows)
    try:
        tables = list(TableReader(layout).from_rows(cells, name))
    except TablesumError:
        return []
    return tables if any(table.records for table in tables) else []


def _is_long_form(rows: list[Row], layout: LayoutOptions, name: str) -> bool:
    has_texts = any(row.summaries(layout.summary_names) for row in rows)
    if not has_texts or rows[0].has("records"):
        return False
    # Where the form is unclear, each row stands for itself, and pairing shows any mismatch.
    with contextlib.suppress(TablesumError):
        return not is_wide(rows, layout, name)
    return False


def _table_entry(table: Table, has_id: bool) -> Entry:
    content = table.content() if any(record.cells for record in table.records) else None
    fields = next(iter(table.original.rows), {})
    return Entry(table.id if has_id else None, table.summaries, table.place, content, table, fields)


def pair(predictions: list[Entry], references: list[Entry], names: str) -> dict[int, str]:
    """Returns each prediction under the index of its reference row, by id or else by position.

    There must be a prediction for each reference row, or one for each distinct table.
    """
    groups = _groups(references)
    if all(entry.id is not None for entry in (*predictions, *references)):
        rows = _rows_by_id(predictions, references, groups, names)
    else:
        rows = list(range(len(references)))
        rows = rows if len(rows) == len(predictions) else sorted(set(groups))
        if len(rows) != len(predictions):
            distinct = f" ({len(rows)} distinct tables)" if len(rows) < len(references) else ""
            raise TablesumError(
                f"{names}: {len(predictions)} predictions, but {len(references)} reference rows"
                f"{distinct}. Give one prediction for each, in the same order."
            )
    for entry in predictions:
        if len(entry.texts) > 1:
            raise TablesumError(f"{entry.place}: a prediction must be one text, not a list.")
    paired = {row: "".join(entry.texts) for row, entry in zip(rows, predictions, strict=True)}
    return dict(sorted(paired.items()))


def pooled_references(references: list[Entry]) -> list[list[str]]:
    """Each row's references: its own, and those of rows with the same table or id."""
    groups = _groups(references)
    pools: dict[int, list[str]] = {group: [] for group in groups}
    for group, entry in zip(groups, references, strict=True):
        pools[group].extend(entry.texts)
    for group, texts in pools.items():
        if not texts:
            raise TablesumError(f"{references[group].place}: the reference is empty. Fill it in.")
    if len(pools) < len(references):
        log.info(
            "The %d reference rows hold %d distinct inputs; each has all its rows as references.",
            len(references),
            len(pools),
        )
    return [pools[group] for group in groups]


def _groups(references: list[Entry]) -> list[int]:
    """For each row, the first row with the same table, or failing a table the same id."""
    first: dict[Hashable, int] = {}
    return [
        first.setdefault(entry.content or (row if entry.id is None else (str(entry.id),)), row)
        for row, entry in enumerate(references)
    ]


def _rows_by_id(
    predictions: list[Entry], references: list[Entry], groups: list[int], names: str
) -> list[int]:
    row_of: dict[str, int] = {}
    for row, entry in enumerate(references):
        if groups[row_of.setdefault(str(entry.id), row)] != groups[row]:
            raise TablesumError(f"{entry.place}: id {entry.id!r} already names another table.")
    rows: dict[int, None] = {}
    for entry in predictions:
        if str(entry.id) not in row_of:
            raise TablesumError(
                f"{entry.place}: no reference has id {entry.id!r}. Use the same ids in both files."
            )
        if row_of[str(entry.id)] in rows:
            raise TablesumError(f"{entry.place}: id {entry.id!r} stands twice. Remove one.")
        rows[row_of[str(entry.id)]] = None
    one_for_each_table = sorted(groups[row] for row in rows) == sorted(set(groups))
    if len(rows) < len(row_of) and not one_for_each_table:
        absent = next(row_id for row_id, row in row_of.items() if row not in rows)
        raise TablesumError(
            f"{names}: {len(rows)} predictions for {len(row_of)} references; there is none for "
            f"id {absent!r}. Give one for each."
        )
    return list(rows)
