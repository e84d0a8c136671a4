"""Long tables whose one column holds a name for one record type and a figure for another."""

import collections
import dataclasses
from collections.abc import Collection, Iterable, Iterator, Sequence

from tablesum_tf.readers.values import Record, Table, fold
from tablesum_tf.tables.dates import read_date
from tablesum_tf.tables.numerals import read_numeral
from tablesum_tf.tables.sampling import sample

_TABLES_TO_SEE, _LEAST_CELLS = 300, 5


def find_mixed(tables: Sequence[Table]) -> list[str]:
    """The columns whose usual kind of cell differs between record types."""
    kinds: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for table in sample(() if tables[0].wide else tables, _TABLES_TO_SEE):
        for record in table.records:
            for name, text in record.cells.items():
                numeral = read_numeral(text)
                kind = f"number {numeral.unit}" if numeral else "date" if read_date(text) else ""
                kinds[fold(name), fold(record.type)].append(kind)
    usual: dict[str, set[str]] = collections.defaultdict(set)
    for (name, _), found in kinds.items():
        if len(found) >= _LEAST_CELLS:
            usual[name].add(collections.Counter(found).most_common(1)[0][0])
    return [name for name, found in usual.items() if len(found) > 1]


def separate(tables: Iterable[Table], mixed: Collection[str]) -> Iterator[Table]:
    """Makes a column for each type of each `mixed` one: `value` becomes `revenue value`."""
    folded = set(map(fold, mixed))

    def renamed(record: Record) -> Record:
        cells = record.cells.items()
        named = {f"{record.type} {k}" if fold(k) in folded else k: text for k, text in cells}
        return dataclasses.replace(record, cells=named)

    for table in tables:
        yield (
            dataclasses.replace(table, records=tuple(map(renamed, table.records)))
            if mixed
            else table
        )
