"""Reads predictions and references, and pairs them."""

import dataclasses
import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.files import PathLike
from tablesum_tf.readers.documents import holds_documents, is_document, is_story, read_documents
from tablesum_tf.readers.rows import (
    SUMMARY_FIELDS,
    Row,
    delimited_rows,
    json_rows,
    starts_with_object,
)
from tablesum_tf.readers.tables import origin, read_tables, tables_from_rows
from tablesum_tf.readers.text_file import open_text, suffix
from tablesum_tf.readers.values import RowId, Table

SummarySource = PathLike | Iterable[str | Sequence[str] | Mapping[str, Any]]
# The later names are those of shared tasks' files.
_TEXT_FIELDS = (*SUMMARY_FIELDS, "reference", "ref", "prediction", "output")
_NOT_CONTENT = ("id", "tokens", "unsupported", *_TEXT_FIELDS)


@dataclasses.dataclass(frozen=True)
class Entry:
    id: RowId | None
    texts: tuple[str, ...]
    place: str
    content: Hashable = None  # Equal for identical tables; None where there is no table.


def read_summaries(source: SummarySource, expected: int = 0) -> list[Entry]:
    """Blank lines that end a text file count as rows only as far as the `expected` number."""
    name = origin(source)
    if not isinstance(source, str | os.PathLike):
        items = (item if isinstance(item, Mapping) else {"summary": item} for item in source)
        entries = _entries([Row.of(item, f"item {n}") for n, item in enumerate(items, 1)], name)
    elif is_story(source) or (os.path.isdir(source) and holds_documents(source)):
        entries = [Entry(each.id, each.summaries, each.place) for each in read_documents(source)]
    elif os.path.isdir(source) or suffix(source) == ".events":
        entries = [_table_entry(table, has_id=True) for table in read_tables(source)]
    else:
        with open_text(source) as stream:
            if suffix(source) in (".csv", ".tsv"):
                entries = _entries(list(delimited_rows(stream, name, _TEXT_FIELDS)), name)
            elif suffix(source) in (".json", ".jsonl") or starts_with_object(stream):
                entries = _entries(list(json_rows(stream, name)), name)
            else:
                entries = [
                    Entry(None, (line.strip(),) if line.strip() else (), f"{name}, line {number}")
                    for number, line in enumerate(stream, 1)
                ]
                while len(entries) > expected and not entries[-1].texts:
                    entries.pop()
    if not entries:
        raise TablesumError(f"{name} is empty. Give it a summary a line.")
    return entries


def _entries(rows: list[Row], name: str) -> list[Entry]:
    if rows and _is_long_form(rows):
        return [_table_entry(table, rows[0].has("id")) for table in tables_from_rows(rows, name)]
    for row in rows:
        if not any(map(row.has, _TEXT_FIELDS)):
            raise TablesumError(f"{row.place}: there is no `summary` field. Add one.")
    ids = [row.id() for row in rows]
    has_ids = any(row_id is not None for row_id in ids)
    if has_ids:
        ids = [number if row_id is None else row_id for number, row_id in enumerate(ids, 1)]
    contents = [_content(row, has_ids) for row in rows]
    if len(set(contents)) == 1 and not rows[0].has("records"):
        contents = [None] * len(rows)  # The same in every row: a label of the file, not a table.
    return [
        Entry(row_id, row.summaries(_TEXT_FIELDS), row.place, content)
        for row, row_id, content in zip(rows, ids, contents, strict=True)
    ]


def _content(row: Row, has_ids: bool) -> str | None:
    """The row's table. Flat fields might be mere notes, so ids, if there are any, overrule them."""
    flat = None if has_ids or row.has("article") else row.without(*_NOT_CONTENT)
    table = row.get("records") or flat
    return json.dumps(table, sort_keys=True, default=str) if table else None


def _is_long_form(rows: list[Row]) -> bool:
    """True if rows have a `type`, and no two rows of one table give different summaries."""
    summaries: dict[RowId | None, tuple[str, ...]] = {}
    return (
        rows[0].has("type")
        and not is_document(rows[0])
        and any(row.summaries() for row in rows)
        and all(
            summaries.setdefault(row.id(), row.summaries()) == row.summaries()
            for row in rows
            if row.summaries()
        )
    )


def _table_entry(table: Table, has_id: bool) -> Entry:
    content = table.content() if any(record.cells for record in table.records) else None
    return Entry(table.id if has_id else None, table.summaries, table.place, content)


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
