"""Where tables differ widely in their columns or record types, makes each one's name a cell.

A model then reads a name by its words, so that one which training never had has a meaning too.
"""

import collections
import dataclasses
import re
from collections.abc import Sequence

from tablesum_tf.data import Record, Table, fold
from tablesum_tf.tables.schema.blanks import NO_VALUE
from tablesum_tf.tables.schema.schema import MELTED_NAME

TYPE, VALUE = "record", "value"
_OURS = re.compile("(earlier)*(original)?(summary|warnings)")  # Of a sheet that we wrote.
_MIN_NAMES, _MAX_SHARE, _MAX_STORED = 40, 0.15, 1000


def _counts(tables: Sequence[Table]) -> collections.Counter[str]:
    names = (dict.fromkeys(record.type for record in table.records) for table in tables)
    return collections.Counter(name for each in names for name in each)


def vary(tables: Sequence[Table]) -> bool:
    """Whether there are many names, and a table has few of them."""
    counts = _counts(tables)
    return len(counts) >= _MIN_NAMES and counts.total() < _MAX_SHARE * len(counts) * len(tables)


def commonest_names(tables: Sequence[Table]) -> list[str]:
    """By which a sheet's header is found."""
    return [name for name, _ in _counts(tables).most_common(_MAX_STORED)]


def melt(table: Table) -> Table:
    """`birthPlace: Oslo` becomes a record with the name "birth place" and the value Oslo."""

    def melted(record: Record) -> Record:
        cells = {VALUE: record.cells[record.type]} if table.wide else record.cells
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", record.type).lower()
        return Record(TYPE, {MELTED_NAME: name, **cells}, record.place)

    def is_data(record: Record) -> bool:
        return not _OURS.fullmatch(fold(record.type)) and not all(
            fold(text) in NO_VALUE for text in record.cells.values()
        )

    records = tuple(map(melted, filter(is_data, table.records)))
    return dataclasses.replace(table, records=records, wide=False)
