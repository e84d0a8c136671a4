"""Reads tables from JSON Lines, CSV, TSV, xlsx, `.events` files, or Python values."""

import contextlib
import dataclasses
import itertools
import os
import pickle
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers import events, limits
from tablesum_tf.readers.delimited import delimited_rows
from tablesum_tf.readers.json_rows import json_rows
from tablesum_tf.readers.layout import is_wide, texts_name_the_id
from tablesum_tf.readers.options import LayoutOptions
from tablesum_tf.readers.rows import MISSING, Row, as_text, items_of
from tablesum_tf.readers.sheets import Workbook, open_sheet
from tablesum_tf.readers.spool import no_room
from tablesum_tf.readers.text_file import display_name, first_line, origin, suffix
from tablesum_tf.readers.values import Given, Record, Table, fold, loosen

TableSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Table]


@dataclasses.dataclass(frozen=True)
class TableReader:
    """Attributes:
    columns: Those of a model. With them the form is known too, and tables are read one by one.
    """

    layout: LayoutOptions = dataclasses.field(default_factory=LayoutOptions)
    sheet: str = ""
    columns: Collection[str] = ()

    def __call__(self, source: TableSource) -> Iterator[Table]:
        """Reads a file, a folder of `.events` files, a data frame, or dicts like a file's rows."""
        if isinstance(source, str | os.PathLike):
            paths = events.find(Path(source)) if os.path.isdir(source) else [source]
            tables: Iterator[Table] = (t for path in paths for t in self._file(path, source))
        else:
            tables = self._values(iter(items_of(source)), origin(source))
        if (first := next(tables, None)) is None:
            raise TablesumError(
                f"{origin(source)}: the table is empty. Give it at least one record."
            )
        return itertools.chain([first], tables)

    def _values(self, items: Iterator[Any], name: str) -> Iterator[Table]:
        for first in itertools.islice(items, 1):
            items = itertools.chain([first], items)
            rows = (Row.of(item, f"item {number}") for number, item in enumerate(items, 1))
            yield from items if isinstance(first, Table) else self.from_rows(rows, name)

    def _file(self, path: PathLike, root: PathLike) -> Iterator[Table]:
        name, marks = display_name(path), self._marks()
        with open_sheet(path) as opened:
            if isinstance(opened, Workbook):
                yield from self.from_rows(opened.rows(marks, self.sheet), name)
            elif events.begins(start := first_line(opened)) or (not start and path != root):
                records = tuple(_record(row, "type") for row in events.rows(opened, name))
                table = Table(events.table_id(path, root), records, events.summaries(path), name)
                yield dataclasses.replace(table, given=_as_long_rows(table))
            elif start.startswith(("{", "[")) or (start and suffix(path) in (".json", ".jsonl")):
                yield from self.from_rows(json_rows(opened, name), name)
            elif start:
                yield from self.from_rows(delimited_rows(opened, name, marks), name)

    def _marks(self) -> list[str]:
        """Columns that show which line is the header."""
        layout = self.layout
        if layout.form == "long":
            return [layout.type_column]
        if self.columns:
            return list(self.columns)
        return [layout.summary_column, layout.type_column, *layout.summary_names[1:]]

    def from_rows(self, rows: Iterable[Row], name: str) -> Iterator[Table]:
        """Takes rows that are tables with `records`, tables of flat cells, or single records."""
        rows, layout = iter(rows), self.layout
        if (first := next(rows, None)) is None:
            return
        rows = itertools.chain([first], rows)
        nested = isinstance(first.get("records"), list | tuple)
        if nested and layout.form == "wide":
            rows = map(_flattened, rows)
        elif nested or (layout.form == "long" and not first.has(layout.type_name)):
            yield from itertools.starmap(self._nested, enumerate(rows, 1))
            return
        if self.columns:
            wide, id_is_cell = layout.form == "wide", layout.id_name in map(fold, self.columns)
        else:
            rows = iter(listed := list(rows))
            wide, id_is_cell = is_wide(listed, layout, name), texts_name_the_id(listed, layout)
        if wide:
            skipped = (*layout.summary_names, *([] if id_is_cell else [layout.id_name]))
            known = set(map(loosen, self.columns))
            yield from (self._wide(n, row, skipped, known) for n, row in enumerate(rows, 1))
        else:
            yield from (self._long(group, name) for group in _grouped(rows, layout.id_name))

    def _whole(self, number: int, row: Row, records: Iterable[Record], **rest: Any) -> Table:
        row_id, summaries = row.id(self.layout.id_name), self._summaries(row)
        return Table(
            number if row_id is None else row_id, tuple(records), summaries, row.place, **rest
        )

    def _summaries(self, row: Row) -> tuple[str, ...]:
        summaries = row.summaries(self.layout.summary_names)
        limits.CELL_CHARACTERS.check(max(map(len, summaries), default=0), row.place)
        return summaries

    def _nested(self, number: int, row: Row) -> Table:
        items = row.get("records")
        if not isinstance(items, list | tuple):
            raise TablesumError(
                f'{row.place}: a table needs a list of "records", such as '
                '{"records": [{"type": "sales", "total": 12}]}. A document needs an "article".'
            )
        limits.RECORDS.check(len(items), row.place)
        rows = [Row.of(item, f"{row.place}, record {at}") for at, item in enumerate(items, 1)]
        table = self._whole(number, row, (_record(each, self.layout.type_name) for each in rows))
        first = {self.layout.id_column: table.id, **row.without("records", self.layout.id_name)}
        given = [{self.layout.id_column: table.id, **each.fields} for each in rows] or [{}]
        return dataclasses.replace(table, given=Given((given[0] | first, *given[1:])))

    def _wide(self, number: int, row: Row, skipped: Iterable[str], known: set[str]) -> Table:
        # A column that the model will not read may hold anything.
        fields = {
            name: value if not known or loosen(name) in known else str(value or "")[:9]
            for name, value in row.without(*skipped).items()
        }
        cells = _cells(fields, row.place).items()
        records = (Record(name, {name: text}, row.place) for name, text in cells)
        return self._whole(number, row, records, wide=True, given=Given((row.fields,), row.dialect))

    def _long(self, rows: list[Row], name: str) -> Table:
        layout = self.layout
        summarised = [(row, texts) for row in rows if (texts := self._summaries(row))]
        for row, texts in summarised:
            if texts != summarised[0][1]:
                raise TablesumError(
                    f"{row.place}: this summary differs from an earlier one of the same table. "
                    "A row is a record, and rows with the same `id`, or all if there is no such "
                    "column, are one table. Give each table its own id, or train with --form=wide."
                )
        cells = [Row(row.without(layout.id_name, *layout.summary_names), row.place) for row in rows]
        records = [_record(row, layout.type_name) for row in cells if any(row.fields.values())]
        row_id = rows[0].id(layout.id_name)
        return Table(
            1 if row_id is None else row_id,
            tuple(records),
            summarised[0][1] if summarised else (),
            name if row_id is None else f"{name}, table {row_id}",
            given=Given(tuple(row.fields for row in rows), rows[0].dialect),
        )


def read_tables(source: TableSource, reader: TableReader | None = None) -> list[Table]:
    return list((reader or TableReader())(source))


def _grouped(rows: Iterable[Row], id_name: str) -> Iterator[list[Row]]:
    """The rows of each id, which need not be neighbours. They are sorted on disk, in a database
    that only this connection can see."""
    try:
        with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as base:
            base.execute("CREATE TABLE rows (id TEXT, row BLOB)")
            keyed = ((_table_key(row, id_name), pickle.dumps(row)) for row in rows)
            base.executemany("INSERT INTO rows VALUES (?, ?)", keyed)
            found = base.execute(
                "SELECT id, row FROM rows ORDER BY min(rowid) OVER (PARTITION BY id), rowid"
            )
            for _, group in itertools.groupby(found, lambda entry: entry[0]):
                kept = itertools.islice(group, limits.RECORDS.most + 1)
                members = [pickle.loads(row) for _, row in kept]
                limits.RECORDS.check(len(members), members[-1].place)
                yield members
    except sqlite3.OperationalError as error:
        raise no_room(error) from error


def _table_key(row: Row, id_name: str) -> str:
    if (row_id := row.id(id_name) if row.has(id_name) else 1) is None:
        raise TablesumError(f"{row.place}: the id is empty. Give every row its table's id.")
    return str(row_id)


def _flattened(row: Row) -> Row:
    """A table of one record is also a row of a sheet."""
    records = row.get("records")
    if not isinstance(records, list | tuple) or len(records) != 1:
        raise TablesumError(
            f'{row.place}: this model takes a flat row for each example, not a list of "records".'
        )
    return Row({**row.without("records"), **Row.of(records[0], row.place).fields}, row.place)


def _record(row: Row, type_name: str) -> Record:
    record_type = as_text(row.get(type_name), row.place, type_name)
    if not record_type:
        raise TablesumError(f"{row.place}: the record has no type. Fill in its `{type_name}`.")
    return Record(record_type, _cells(row.without(type_name), row.place), row.place)


def _cells(fields: Mapping[str, Any], place: str) -> dict[str, str]:
    texts = {name: as_text(value, place, name) for name, value in fields.items()}
    limits.CELL_CHARACTERS.check(max(map(len, texts.values()), default=0), place)
    return {name: text for name, text in texts.items() if text not in MISSING}


def _as_long_rows(table: Table) -> Given:
    rows = ({"id": table.id, "type": record.type, **record.cells} for record in table.records)
    return Given(tuple(rows))
