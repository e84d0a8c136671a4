"""Reads the tables whose texts are to be checked, with a model's schema or with their own."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from tablesum_tf.data import Table, fold
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.streams import origin
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import FileOptions, LayoutOptions
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.reviews import Review, read_review
from tablesum_tf.tables.schema import melting
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.inference import infer_schema
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import MELTED_NAME


def read_reviewed(model: TablePreprocessor, source: Any, options: FileOptions) -> Review:
    """The tables as they are spelled, in the model's form, with any columns that it lacks."""
    schema = model.schema
    layout = dataclasses.replace(model.layout, form=schema.form)
    names = schema.melted.get("names") or [schema.attributes[at].name for at in schema.columns]
    reader = TableReader(
        layout, options, [*names, *schema.mixed], reads_all=True, types=schema.types
    )
    return read_review(list(reader(source)), names)


def read_texts(
    source: Any, model: TablePreprocessor | None, settings: Mapping[str, Any]
) -> tuple[TablePreprocessor, list[Table]]:
    """The `model`, or a preprocessor that knows only the file's schema; and the tables."""
    layout, options = LayoutOptions.pick(settings), FileOptions.pick(settings)
    if model:
        model.warns_of_values = False
        tables = list(model.read(read_reviewed(model, source, options).tables))
    else:
        tables = read_review(list(TableReader(layout, options)(source))).tables
        melted = {}
        if melting.vary(tables):
            form = "wide" if tables[0].wide else "long"
            melted = {"form": form, "names": melting.commonest_names(tables)}
            tables = list(map(melting.melt, tables))
        raw = RawTables(tables, options, mixed := find_mixed(tables))
        schema = infer_schema(raw, {fold(MELTED_NAME): "text"} if melted else {})
        schema = dataclasses.replace(schema, mixed=tuple(mixed), melted=melted).with_rows(layout)
        model, tables = TablePreprocessor(schema, settings), list(raw.typed(schema))
    if not any(table.summaries for table in tables):
        raise TablesumError(
            f"{origin(source)} has no text to check in {model.layout.summary_column!r}. Name the "
            "column of texts with --summary_column."
        )
    return model, tables
