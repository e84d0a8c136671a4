"""Makes up rows by mixing the cells of real ones."""

import collections
import dataclasses
import random
from collections.abc import Sequence

from tablesum_tf.data import Record, Table, Typed, fold
from tablesum_tf.options import FileOptions
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema

# The chance that a cell, or one of a table's many records of a type, is swapped for another's.
_SWAP_CHANCE = 0.5
_MAX_PASSES = 200


def made_up_tables(schema: Schema, tables: Sequence[Table], count: int, seed: int) -> list[Table]:
    """`tables` are a file's rows, in order. Each pass over them is a file of its own, whose groups
    and series are those of the real one."""
    draw = random.Random(seed)
    kept = {fold(name) for name in (*schema.group_columns, *schema.series_columns)}
    kept.update(fold(schema.attributes[index].name) for index in schema.keys)
    pools = collections.defaultdict(list)
    for record in (record for table in tables for record in table.records):
        pools[record.type].append(record)

    def mixed(record: Record, is_one_of_many: bool) -> Record:
        other = draw.choice(pools[record.type])
        is_swapped = draw.random() < _SWAP_CHANCE
        cells = {}
        for name, text in record.cells.items():
            if not is_one_of_many:  # The figures of one of many stay together.
                other, is_swapped = draw.choice(pools[record.type]), draw.random() < _SWAP_CHANCE
            is_kept = fold(name) in kept or not is_swapped
            # Their spelling is the normal one already, whatever the file's decimal mark.
            cells[name] = Typed(text if is_kept else other.cells.get(name, text))
        return Record(record.type, cells, record.place)

    made: list[Table] = []
    for _ in range(_MAX_PASSES):
        rows = []
        for table in tables[: max(count - len(made), 0)]:
            sizes = collections.Counter(record.type for record in table.records)
            records = tuple(mixed(record, sizes[record.type] > 2) for record in table.records)
            rows.append(dataclasses.replace(table, records=records, summaries=(), typed=()))
        made += RawTables(rows, FileOptions(), ()).typed(schema, warn=False)
    return made
