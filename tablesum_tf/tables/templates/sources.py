"""Says where a value in a template's text came from: for `copies`, and for the page."""

from typing import Any

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Evidence
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.templates.rendering import Copy

_MAX_INPUTS = 12  # More would not fit the page's readout.


def copy_entry(schema: Schema, table: Table, text: str, copy: Copy) -> dict[str, Any]:
    entry = {"text": text[copy.start : copy.end], "start": copy.start, "end": copy.end}
    if not copy.formula:
        return entry | _cell_entry(schema, table, copy.value.cells[0])
    name = copy.column or copy.formula
    if not schema.wide:  # As a computed value, it is a record of its own.
        entry["record"] = name
    cells = [_cell_entry(schema, table, cell) for cell in sorted(copy.value.cells)]
    return entry | {
        "column": name,
        "value": copy.value.text,
        "formula": copy.formula,
        "cells": cells,
    }


def _cell_entry(schema: Schema, table: Table, cell: CellIndex) -> dict[str, Any]:
    record = table.typed[cell[0]]
    entry = {"column": schema.attributes[cell[1]].name, "value": str(record.cells[cell[1]].text)}
    return entry if schema.wide else {"record": schema.label(record), **entry}


def evidence(schema: Schema, table: Table, copy: Copy | None) -> Evidence:
    """For one token. With no `copy`, it is of the template's wording."""
    if copy is None:
        return Evidence([("Wording", "The template's own.")])
    cells = copy.value.cells
    names = list_choices((_named(schema, table, cell) for cell in cells), _MAX_INPUTS)
    if not copy.formula:
        return Evidence([("Copied from", names)], cells[0], cells[1:])
    facts = [("Formula", copy.formula), ("Result", copy.value.text)]
    return Evidence([*facts, ("Computed from", names)] if cells else facts, None, cells)


def _named(schema: Schema, table: Table, cell: CellIndex) -> str:
    record, attribute = table.typed[cell[0]], schema.attributes[cell[1]]
    return f"{schema.cell_name(record, cell[1])}: {attribute.show(record.cells[cell[1]].text)}"
