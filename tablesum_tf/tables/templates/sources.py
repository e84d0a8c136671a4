"""Says where a value in a template's text came from: for `copies`, and for the page."""

from typing import Any

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Evidence
from tablesum_tf.tables.explaining import MAX_INPUTS, cell_entry, named_cell
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.templates.rendering import Copy


def copy_entry(schema: Schema, table: Table, text: str, copy: Copy) -> dict[str, Any]:
    entry = {"text": text[copy.start : copy.end], "start": copy.start, "end": copy.end}
    if not copy.formula:
        return entry | cell_entry(schema, table, copy.value.cells[0])
    name = copy.column or copy.formula
    if not schema.wide:  # As a computed value, it is a record of its own.
        entry["record"] = name
    cells = [cell_entry(schema, table, cell) for cell in sorted(copy.value.cells)]
    return entry | {
        "column": name,
        "value": copy.value.text,
        "formula": copy.formula,
        "cells": cells,
    }


def evidence(schema: Schema, table: Table, copy: Copy | None) -> Evidence:
    """For one token. With no `copy`, it is of the template's wording."""
    if copy is None:
        return Evidence([("Wording", "The template's own.")])
    cells = copy.value.cells
    names = list_choices((named_cell(schema, table, cell) for cell in cells), MAX_INPUTS)
    if not copy.formula:
        return Evidence([("Copied from", names)], cells[0], cells[1:])
    facts = [("Formula", copy.formula), ("Result", copy.value.text)]
    return Evidence([*facts, ("Computed from", names)] if cells else facts, None, cells)
