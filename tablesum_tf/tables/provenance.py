"""Says where each value in a table's summary came from: for `copies`, and for the page."""

from typing import Any

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Evidence, Summary, Trace
from tablesum_tf.tables.checking.checks import Checker
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import locate

_MAX_INPUTS = 12


def copies(schema: Schema, summary: Summary[Table]) -> list[dict[str, Any]]:
    found, table, spans = [], summary.source, locate(summary.tokens, summary.text)
    for at, origin in enumerate(summary.trace.origins if summary.trace else ()):
        if origin:
            copy = {"text": summary.tokens[at].text, "start": spans[at][0], "end": spans[at][1]}
            copy |= _entry(schema, table, origin)
            if formula := schema.attributes[origin[1]].formula:
                cells = [_entry(schema, table, cell) for cell in _inputs(schema, table, origin)]
                copy |= {"formula": formula, "cells": cells}
            found.append(copy)
    return found


def _entry(schema: Schema, table: Table, cell: CellIndex) -> dict[str, Any]:
    record = table.typed[cell[0]]
    entry = {"column": schema.attributes[cell[1]].name, "value": str(record.cells[cell[1]].text)}
    return entry if schema.wide else {"record": schema.label(record), **entry}


def _inputs(schema: Schema, table: Table, cell: CellIndex) -> list[CellIndex]:
    values = formula(table.typed) if (formula := schema.formulas.get(cell[1])) else []
    return sorted({each for value in values for each in value.cells})


def evidence(checker: Checker, summary: Summary[Table], trace: Trace) -> list[Evidence]:
    schema, table, backings = checker.schema, summary.source, checker.backings(summary)

    def named(cell: CellIndex) -> str:
        record, attribute = table.typed[cell[0]], schema.attributes[cell[1]]
        return f"{schema.cell_name(record, cell[1])}: {attribute.show(record.cells[cell[1]].text)}"

    holding = {
        cell.text.lower(): (at, index)
        for at, record in enumerate(table.typed)
        for index, cell in record.cells.items()
    }
    found = []
    for at, (token, origin) in enumerate(zip(summary.tokens, trace.origins, strict=True)):
        backing, is_number = backings.get(at), at in backings
        cell = backing.cell if backing else origin or holding.get(token.text.lower())
        is_unsupported = is_number and not backing and not checker.is_constant(summary, at)
        if cell is None:
            note = (
                "The training texts always have it there."
                if is_number and not is_unsupported
                else ""
            )
            found.append(
                Evidence(
                    [("Generated", f"No cell backs it. {note}".strip())], None, (), is_unsupported
                )
            )
            continue
        how = "Backed by" if origin else "Generated; backed by"
        facts = [("Copied from" if cell == origin else how, named(cell))]
        tolerance = f"--tolerance={plain(checker.options.tolerance)}"
        if backing and backing.off:
            facts.append(
                ("Differs", f"By {plain(round(backing.off, 9))}, which {tolerance} allows.")
            )
        elif is_unsupported:
            facts.append(("Differs", f"By more than {tolerance} allows."))
        if inputs := _inputs(schema, table, cell):
            if (attribute := schema.attributes[cell[1]]).formula != attribute.name:
                facts.append(("Formula", attribute.formula))
            facts.append(("Computed from", list_choices(map(named, inputs), _MAX_INPUTS)))
        found.append(Evidence(facts, cell, inputs, is_unsupported))
    return found
