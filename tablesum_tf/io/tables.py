"""Reads tables from JSON Lines, CSV, TSV, xlsx, `.events` files, or Python values."""

import contextlib
import dataclasses
import functools
import itertools
import os
import pickle
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tablesum_tf.data import Original, PathLike, Record, Table, fold, loosen
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import events
from tablesum_tf.io.bad_rows import BadTable, Fault, with_faults
from tablesum_tf.io.forms import is_wide, texts_name_the_id, warn_if_it_may_be_long
from tablesum_tf.io.reader import open_input
from tablesum_tf.io.rows import MISSING, Row, as_text, items_of
from tablesum_tf.io.streams import MAX_CELL_CHARACTERS, MAX_RECORDS, no_room, origin
from tablesum_tf.options import FileOptions, LayoutOptions

TableSource = PathLike | Mapping[str, Any] | Iterable[Mapping[str, Any] | Table]
UNTYPED = "record"  # The type of every record in a long sheet that has no column of types.


@dataclasses.dataclass(frozen=True)
class TableReader:
    """Attributes:
    columns: Those of a model. With them the form is known too, and tables are read one by one.
    reads_all: The model takes other columns as well.
    hints: Names that the header may have, for a file that may have no column of texts.
    marks_faults: A table that cannot be read is given as a `BadTable`, and raises no error.
    types: The record types of a model.
    """

    layout: LayoutOptions = dataclasses.field(default_factory=LayoutOptions)
    options: FileOptions = dataclasses.field(default_factory=FileOptions)
    columns: Collection[str] = ()
    reads_all: bool = False
    hints: Collection[str] = ()
    marks_faults: bool = False
    types: Collection[str] = ()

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
        with open_input(path, self.options) as opened:
            rows = opened.rows(self._header_columns(), marks_faults=self.marks_faults)
            if opened.format != "events":
                yield from self.from_rows(rows, opened.name)
                return
            name, records = events.table_id(path, root), tuple(_record(r, "type") for r in rows)
            summaries = events.summaries(path, self.options.encoding)
            long_rows = tuple({"id": name, "type": each.type, **each.cells} for each in records)
            yield Table(name, records, summaries, opened.name, original=Original(long_rows))

    @property
    def _needs_types(self) -> bool:
        return bool(self.types) and UNTYPED not in self.types

    def _header_columns(self) -> list[str]:
        """Columns that show which line is the header."""
        layout = self.layout
        if layout.form == "long" and self._needs_types:
            return [layout.type_column]
        if self.columns:
            return [*self.columns, *[layout.id_column] * self.reads_all]
        return [layout.summary_column, layout.type_column, *layout.summary_names[1:], *self.hints]

    def from_rows(self, rows: Iterable[Row], name: str) -> Iterator[Table]:
        """Takes rows that are tables with `records`, tables of flat cells, or single records."""
        rows, layout = iter(rows), self.layout
        if (first := next(rows, None)) is None:
            return
        rows = itertools.chain([first], rows)
        nested = isinstance(first.get("records"), list | tuple)
        flattens = nested and layout.form == "wide"
        lacks_types = (
            layout.form == "long" and self._needs_types and not first.has(layout.type_name)
        )
        if not flattens and (nested or lacks_types):
            yield from self._one_a_row(self._nested, rows)
            return
        if flattens:
            rows = map(self._flat, rows)
        if self.columns:
            wide, id_is_cell = layout.form == "wide", layout.id_name in map(fold, self.columns)
        else:
            rows = iter(listed := list(rows))
            wide, id_is_cell = is_wide(listed, layout, name), texts_name_the_id(listed, layout)
            if wide:
                warn_if_it_may_be_long(listed, layout, name)
        if wide:
            skipped = (*layout.summary_names, *([] if id_is_cell else [layout.id_name]))
            yield from self._one_a_row(functools.partial(self._wide, skipped=skipped), rows)
            return
        for number, group in enumerate(_grouped(rows, layout.id_name), 1):
            try:
                yield self._long(group, name)
            except TablesumError as error:
                yield self._unread(number, group, error)

    def _one_a_row(self, read: Callable[[int, Row], Table], rows: Iterable[Row]) -> Iterator[Table]:
        for number, row in enumerate(rows, 1):
            try:
                if row.fault:
                    raise TablesumError(row.fault)
                yield read(number, row)
            except TablesumError as error:
                yield self._unread(number, [row], error)

    def _unread(self, number: int, rows: Sequence[Row], error: TablesumError) -> BadTable:
        if not self.marks_faults:
            raise error
        row_id = None
        with contextlib.suppress(TablesumError):
            row_id = rows[0].id(self.layout.id_name)
        return BadTable(
            number if row_id is None else row_id,
            records=(),
            place=rows[0].place,
            original=Original(tuple(row.fields for row in rows), rows[0].dialect),
            faults=(Fault(str(error)),),
        )

    def _flat(self, row: Row) -> Row:
        try:
            return row if row.fault else _flattened(row)
        except TablesumError as error:
            if not self.marks_faults:
                raise
            return dataclasses.replace(row, fault=str(error))

    def _whole(self, number: int, row: Row, records: Iterable[Record], **rest: Any) -> Table:
        row_id, summaries = row.id(self.layout.id_name), self._summaries(row)
        return Table(
            number if row_id is None else row_id, tuple(records), summaries, row.place, **rest
        )

    def _summaries(self, row: Row) -> tuple[str, ...]:
        summaries = row.summaries(self.layout.summary_names)
        MAX_CELL_CHARACTERS.check(max(map(len, summaries), default=0), row.place)
        return summaries

    def _nested(self, number: int, row: Row) -> Table:
        items = row.get("records")
        if not isinstance(items, list | tuple):
            raise TablesumError(
                f'{row.place}: a table needs a list of "records", such as '
                '{"records": [{"type": "sales", "total": 12}]}. A document needs an "article".'
            )
        MAX_RECORDS.check(len(items), row.place)
        rows = [Row.of(item, f"{row.place}, record {at}") for at, item in enumerate(items, 1)]
        table = self._whole(number, row, (_record(each, self.layout.type_name) for each in rows))
        first = {self.layout.id_column: table.id, **row.without("records", self.layout.id_name)}
        original = [{self.layout.id_column: table.id, **each.fields} for each in rows] or [{}]
        return dataclasses.replace(table, original=Original((original[0] | first, *original[1:])))

    def _wide(self, number: int, row: Row, skipped: Iterable[str]) -> Table:
        records, faults = [], []
        for name, value in self._needed(row.without(*skipped)).items():
            try:
                if (text := as_text(value, row.place, name)) not in MISSING:
                    MAX_CELL_CHARACTERS.check(len(text), row.place)
                    records.append(Record(name, {name: text}, row.place))
            except TablesumError as error:
                if not self.marks_faults:
                    raise
                faults.append(Fault(str(error), name))
        original = Original((row.fields,), row.dialect)
        table = self._whole(number, row, records, wide=True, original=original)
        return with_faults(table, faults) if faults else table

    def _needed(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A column that the model will not read may hold anything, so only its start is kept."""
        if self.reads_all or not self.columns:
            return fields
        return {k: v if loosen(k) in self._known else str(v or "")[:9] for k, v in fields.items()}

    @functools.cached_property
    def _known(self) -> set[str]:
        is_long = self.layout.form == "long"
        return set(map(loosen, [*self.columns, *[self.layout.type_column] * is_long]))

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
        cells = [
            Row(self._needed(row.without(layout.id_name, *layout.summary_names)), row.place)
            for row in rows
        ]
        default = "" if self._needs_types or rows[0].has(layout.type_name) else UNTYPED
        filled = (row for row in cells if any(row.fields.values()))
        records = [_record(row, layout.type_name, default) for row in filled]
        row_id = rows[0].id(layout.id_name)
        return Table(
            1 if row_id is None else row_id,
            tuple(records),
            summarised[0][1] if summarised else (),
            name if row_id is None else f"{name}, table {row_id}",
            original=Original(tuple(row.fields for row in rows), rows[0].dialect),
        )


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
                kept = itertools.islice(group, MAX_RECORDS.maximum + 1)
                members = [pickle.loads(row) for _, row in kept]
                MAX_RECORDS.check(len(members), members[-1].place)
                yield members
    except sqlite3.OperationalError as error:
        raise no_room(error) from error


def _table_key(row: Row, id_name: str) -> str:
    """A row that may be of any table would leave one incomplete, so it stops the reading."""
    if row.fault:
        raise TablesumError(row.fault)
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


def _record(row: Row, type_name: str, default: str = "") -> Record:
    cells = _cells(row.fields, row.place)
    if not (record_type := cells.pop(row.key(type_name), "") or row.text(type_name) or default):
        raise TablesumError(f"{row.place}: the record has no type. Fill in its `{type_name}`.")
    return Record(record_type, cells, row.place)


def _cells(fields: Mapping[str, Any], place: str) -> dict[str, str]:
    texts = {k: text for k, v in fields.items() if (text := as_text(v, place, k)) not in MISSING}
    MAX_CELL_CHARACTERS.check(max(map(len, texts.values())) if texts else 0, place)
    return texts
