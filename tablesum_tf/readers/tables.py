"""Reads tables from JSON Lines, long CSV or TSV, `.events` files, or Python values."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers import events
from tablesum_tf.readers.rows import (
    MISSING,
    SUMMARY_FIELDS,
    Row,
    as_text,
    delimited_rows,
    first_line,
    json_rows,
)
from tablesum_tf.readers.text_file import display_name, open_text, suffix
from tablesum_tf.readers.values import Record, RowId, Table

TableSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Table]


def origin(source: object) -> str:
    """Names a source in messages."""
    return display_name(source) if isinstance(source, str | os.PathLike) else "the given data"


def read_tables(source: TableSource) -> list[Table]:
    """Reads a file, a folder of `.events` files, or dicts shaped like the rows of a file."""
    if isinstance(source, str | os.PathLike):
        paths = events.find(Path(source)) if os.path.isdir(source) else [source]
        tables = [table for path in paths for table in _read_file(path, source)]
    else:
        items: list[Any] = [source] if isinstance(source, Mapping) else list(source)
        if all(isinstance(item, Table) for item in items):
            tables = items
        else:
            rows = (Row.of(item, f"item {number}") for number, item in enumerate(items, 1))
            tables = list(tables_from_rows(rows, origin(source)))
    if not tables:
        raise TablesumError(f"{origin(source)}: the table is empty. Give it at least one record.")
    return tables


def _read_file(path: PathLike, root: PathLike) -> Iterator[Table]:
    name = display_name(path)
    with open_text(path) as stream:
        start = first_line(stream)
        if events.begins(start):
            records = tuple(map(_record, events.rows(stream, name)))
            yield Table(events.table_id(path, root), records, events.summaries(path), name)
        elif start.startswith(("{", "[")) or (start and suffix(path) in (".json", ".jsonl")):
            yield from tables_from_rows(json_rows(stream, name), name)
        elif start:
            yield from tables_from_rows(delimited_rows(stream, name, ["type"]), name)
        elif path != root:  # In a folder, an empty file must not just drop out.
            yield Table(events.table_id(path, root), (), events.summaries(path), name)


def tables_from_rows(rows: Iterable[Row], name: str) -> Iterator[Table]:
    """Takes rows that are whole tables, with `records`, or rows that are records, with `type`."""
    rows = iter(rows)
    for first in itertools.islice(rows, 1):
        rows = itertools.chain([first], rows)
        if first.has("type") and not first.has("records"):
            yield from _group_records(rows, name)
        else:
            yield from itertools.starmap(_whole_table, enumerate(rows, 1))


def _whole_table(number: int, row: Row) -> Table:
    records = row.get("records")
    if not isinstance(records, list | tuple):
        raise TablesumError(
            f'{row.place}: a table needs a list of "records", such as '
            '{"records": [{"type": "sales", "total": 12}]}. A document needs an "article".'
        )
    rows = (Row.of(item, f"{row.place}, record {at}") for at, item in enumerate(records, 1))
    row_id = row.id()
    records = tuple(map(_record, rows))
    return Table(number if row_id is None else row_id, records, row.summaries(), row.place)


def _group_records(rows: Iterable[Row], name: str) -> Iterator[Table]:
    groups: dict[RowId, list[Row]] = {}
    for row in rows:
        row_id = row.id() if row.has("id") else 1
        if row_id is None:
            raise TablesumError(f"{row.place}: the id is empty. Give every row its table's id.")
        groups.setdefault(row_id, []).append(row)
    for row_id, group in groups.items():
        summarised = [row for row in group if row.summaries()]
        for row in summarised:
            if row.summaries() != summarised[0].summaries():
                raise TablesumError(
                    f"{row.place}: this summary differs from an earlier one of the same table. "
                    "A row is a record, and rows with the same `id`, or all if there is no such "
                    "column, are one table. Give each table its own id."
                )
        cells = [Row(row.without("id", *SUMMARY_FIELDS), row.place) for row in group]
        records = tuple(_record(row) for row in cells if any(row.fields.values()))
        place = f"{name}, table {row_id}" if group[0].has("id") else name
        yield Table(row_id, records, summarised[0].summaries() if summarised else (), place)


def _record(row: Row) -> Record:
    record_type = as_text(row.get("type"), row.place, "type")
    if not record_type:
        raise TablesumError(f"{row.place}: the record has no type. Fill in its `type`.")
    texts = {name: as_text(value, row.place, name) for name, value in row.without("type").items()}
    return Record(record_type, {k: v for k, v in texts.items() if v not in MISSING}, row.place)
