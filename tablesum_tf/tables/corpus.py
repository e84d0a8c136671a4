"""Makes training and validation sets of tables that have summaries."""

import dataclasses
import hashlib
from collections.abc import Hashable, Iterable, Sequence

from tablesum_tf import files
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.values import Table, loosen
from tablesum_tf.tables.schema import Schema

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 1000


def usable(tables: Sequence[Table], schema: Schema, origin: str) -> list[Table]:
    """Checks every table, and leaves out, with a count, those with no values or no summary."""
    filled = [table for table in tables if schema.read(table)]
    kept = [table for table in filled if table.summaries]
    counts = f"{len(tables) - len(filled)} empty, {len(filled) - len(kept)} with no summary"
    if not kept:
        raise TablesumError(
            f"{origin}: no table to learn from ({counts}). Give each values and a `summary`, "
            "or name the column of texts with --summary_column."
        )
    if len(kept) < len(tables):
        log.warning(
            "%s: skipped %d of %d tables: %s.", origin, len(tables) - len(kept), len(tables), counts
        )
    return kept


def merge_identical(tables: Iterable[Table]) -> list[Table]:
    """Makes one table, with all their summaries, of each set of identical ones."""
    groups: dict[Hashable, list[Table]] = {}
    for table in tables:
        groups.setdefault(table.content(), []).append(table)
    return [
        dataclasses.replace(group[0], summaries=tuple(s for each in group for s in each.summaries))
        for group in groups.values()
    ]


def hold_out(tables: Sequence[Table], origin: str) -> tuple[list[Table], list[Table]]:
    """Splits off a validation set, the same for every seed. Identical tables stay together."""
    distinct = sorted(merge_identical(tables), key=_lot)
    if len(set(map(_unordered, distinct))) < 2:
        raise TablesumError(
            f"{origin} holds only one distinct table, so none can be held out. "
            "Tell the tables apart with an `id` column, add more, or pass --validation."
        )
    count = max(1, min(round(_HELD_OUT_SHARE * len(distinct)), _MOST_HELD_OUT))
    held = {_unordered(table) for table in distinct[:count]}
    rest = [table for table in tables if _unordered(table) not in held]
    return rest, distinct[:count]


def _lot(table: Table) -> str:
    """For a wide table, the same whatever the order, case and spacing of its headings."""
    cells = sorted((loosen(r.type), *r.cells.values()) for r in table.records)
    return files.digest(cells if table.wide else table.content())


def _unordered(table: Table) -> Hashable:
    return tuple(sorted(table.content()))


def fingerprint(tables: Iterable[Table]) -> str:
    """SHA-256 of the cells and summaries, in order; the same whatever file they came from."""
    total = hashlib.sha256()
    for table in tables:
        total.update(files.digest([table.content(), table.summaries]).encode())
    return total.hexdigest()
