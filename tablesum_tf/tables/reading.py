"""Reads a user's tables for a model whose schema is known."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from tablesum_tf.data import Table
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.documents import holds_documents
from tablesum_tf.io.streams import Spool
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import FileOptions, LayoutOptions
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
    """Checks all of them first. The result can be iterated more than once."""
    keep: Any = list if schema.spans_rows else Spool
    try:
        raw = read_for(schema, source, layout, options, keep)
        typed = raw.typed(schema, of_values=warn_of_values)
        tables: Iterable[Table] = keep(_not_empty(schema, table) for table in typed)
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
    reader = TableReader(layout, options, [*names, *schema.mixed], reads_all=bool(schema.melted))
    tables = reader(source)
    return RawTables(map(melt, tables) if schema.melted else tables, options, schema.mixed, keep)


def _not_empty(schema: Schema, table: Table) -> Table:
    if not table.typed:
        columns = (schema.attributes[index] for index in schema.columns)
        names = list_choices(column.name for column in columns if not column.key)
        raise TablesumError(
            f"{table.place}: the table is empty. Give it a record with a value for one of "
            f"{names}, or remove it."
        )
    return table
