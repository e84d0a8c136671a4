"""Reads a user's tables for a model whose schema is known."""

import dataclasses
import functools
import os
from collections.abc import Iterable
from typing import Any

from tablesum_tf.data import Table, fold
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.bad_rows import BadRows, BadTable, Fault, FaultList, with_faults
from tablesum_tf.io.documents import holds_documents
from tablesum_tf.io.streams import Spool
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import FileOptions, LayoutOptions
from tablesum_tf.tables.reviews import UNCHECKED, WARNINGS, decision_heading, without_cells
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.schema.melting import melt
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema


def read_tables(
    schema: Schema,
    source: Any,
    layout: LayoutOptions,
    options: FileOptions,
    warn_of_values: bool = True,
) -> Iterable[Table]:
    """Checks all of them first, and may raise `BadRows`. The result can be iterated again."""
    # On disk, each part of a file whose rows refer to each other would take all the others along.
    keep: Any = list if schema.spans_rows else Spool
    try:
        raw = read_for(schema, source, layout, options, keep)
        typed, faults = raw.marked(schema, of_values=warn_of_values), FaultList()
        tables: Iterable[Table] = keep(faults.noting(_not_empty(schema, table) for table in typed))
        if faults.count:
            advice = "\n`summarize --keep_going` writes the other rows."
            error = BadRows(f"{faults}{advice}" if faults.good_tables else str(faults))
            error.tables = tables
            raise error
    except TablesumError:
        if isinstance(source, str | os.PathLike) and holds_documents(source):
            raise TablesumError(
                f"{source} holds documents, and this model is for tables. Name one for "
                "documents, such as --model_dir=news."
            ) from None
        raise
    return tables


def read_for(
    schema: Schema, source: Any, layout: LayoutOptions, options: FileOptions, keep: Any = list
) -> RawTables:
    """The tables as they are spelled, in the schema's form."""
    layout = dataclasses.replace(layout, form=schema.form)
    names = schema.melted.get("names") or [schema.attributes[at].name for at in schema.columns]
    columns = (*names, *schema.mixed)
    reader = TableReader(
        layout, options, columns, bool(schema.melted), marks_faults=True, types=schema.types
    )
    review_cells = functools.lru_cache(256)(functools.partial(_review_cells, columns))
    tables = (
        without_cells(table, review_cells(tuple(next(iter(table.original.rows), ()))))
        for table in reader(source)
    )
    return RawTables(map(melt, tables) if schema.melted else tables, options, schema.mixed, keep)


def _review_cells(columns: Iterable[str], headings: Iterable[str]) -> set[str]:
    """Those of a sheet that we wrote which are about its texts, and not a model's `columns`."""
    own = set(map(fold, columns))
    others = set(map(fold, headings)) - own
    ours = others & {WARNINGS, f"review{WARNINGS}"}
    beside = {UNCHECKED, decision_heading(others), *filter(_is_a_text, others)} & others
    # Alone, `warnings` is the user's own column.
    return ours | beside if ours and beside else set()


def _is_a_text(heading: str) -> bool:
    return heading.endswith("summary")


def _not_empty(schema: Schema, table: Table) -> Table:
    if not table.typed and not isinstance(table, BadTable):
        columns = (schema.attributes[index] for index in schema.columns)
        names = list_choices(column.name for column in columns if not column.key)
        message = (
            f"{table.place}: the table is empty. Give it a record with a value for one of "
            f"{names}, or remove it."
        )
        return with_faults(table, [Fault(message)])
    return table
