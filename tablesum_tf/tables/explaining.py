"""Says where each value in a table's summary came from: for `copies`, the page and heatmaps."""

from collections.abc import Sequence
from typing import Any

from tablesum_tf.data import Cell, Table, TypedRecord
from tablesum_tf.modeling.preprocessor import Evidence, Panel, Position, Summary, Trace
from tablesum_tf.tables.alignment.aligner import Mention
from tablesum_tf.tables.checking import measures
from tablesum_tf.tables.checking.checks import Checker
from tablesum_tf.tables.schema.attributes import list_choices
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import locate

MAX_INPUTS = 12  # More would not fit the page's readout.


def copies(schema: Schema, summary: Summary[Table]) -> list[dict[str, Any]]:
    """An entry for each token that the writer took from a cell."""
    origins = summary.trace.origins if summary.trace else ()
    spans = locate(summary.tokens, summary.text)
    return [
        copy_entry(schema, summary.source, summary.text, *span, origin)
        for span, origin in zip(spans, origins, strict=False)
        if origin
    ]


def copy_entry(
    schema: Schema, table: Table, text: str, start: int, end: int, cell: CellIndex
) -> dict[str, Any]:
    entry = {"text": text[start:end], "start": start, "end": end} | cell_entry(schema, table, cell)
    if formula := schema.attributes[cell[1]].formula:
        inputs = [cell_entry(schema, table, used) for used in _inputs(schema, table, cell)]
        entry |= {"formula": formula, "cells": inputs}
    return entry


def cell_entry(schema: Schema, table: Table, cell: CellIndex) -> dict[str, Any]:
    record = table.typed[cell[0]]
    entry = {"column": schema.attributes[cell[1]].name, "value": str(record.cells[cell[1]].text)}
    return entry if schema.wide else {"record": schema.label(record), **entry}


def _inputs(schema: Schema, table: Table, cell: CellIndex) -> list[CellIndex]:
    values = formula(table.typed) if (formula := schema.formulas.get(cell[1])) else []
    return sorted({used for value in values for used in value.cells})


def evidence(
    checker: Checker, summary: Summary[Table], origins: Sequence[CellIndex | None]
) -> list[Evidence]:
    """For each token. `origins` has the cell that each was copied from, or None."""
    mentions = checker.mentions(summary)
    unsupported = measures.unsupported(mentions, summary.text)
    found = []
    for (start, end), origin in zip(locate(summary.tokens, summary.text), origins, strict=True):
        mention = next((m for m in mentions if m.start < end and start < m.end), None)
        found.append(_evidence(checker, summary.source, mention, origin, mention in unsupported))
    return found


def _evidence(
    checker: Checker,
    table: Table,
    mention: Mention | None,
    origin: CellIndex | None,
    is_unsupported: bool,
) -> Evidence:
    schema = checker.schema
    cell = origin or (mention.cell if mention else None)
    if cell is None:
        note = "No cell backs it."
        if mention and mention.is_wording:
            note += " The training texts always have it there."
        return Evidence([("Generated", note)], None, (), is_unsupported)
    facts = [("Copied from" if origin else "Generated; backed by", named_cell(schema, table, cell))]
    tolerance = f"--tolerance={plain(checker.options.tolerance)}"
    if is_unsupported:
        facts.append(("Differs", f"By more than {tolerance} allows."))
    elif mention and mention.cell == cell and 0 < abs(mention.off) <= checker.options.tolerance:
        facts.append(
            ("Differs", f"By {plain(round(abs(mention.off), 9))}, which {tolerance} allows.")
        )
    if inputs := _inputs(schema, table, cell):
        if (attribute := schema.attributes[cell[1]]).formula != attribute.name:
            facts.append(("Formula", attribute.formula))
        names = (named_cell(schema, table, used) for used in inputs)
        facts.append(("Computed from", list_choices(names, MAX_INPUTS)))
    return Evidence(facts, cell, inputs, is_unsupported)


def named_cell(schema: Schema, table: Table, cell: CellIndex) -> str:
    record, attribute = table.typed[cell[0]], schema.attributes[cell[1]]
    text = record.cells[cell[1]].text
    return f"{schema.cell_name(record, cell[1])}: {attribute.show(text) if text else 'blank'}"


def positions(schema: Schema, table: Table) -> list[Position]:
    """The table as the page shows it. A wide table's blank cells come last."""
    records = list(table.typed)
    if schema.wide:
        absent = sorted(set(schema.columns).difference(record.type for record in records))
        records += [TypedRecord(index, {index: Cell((), "")}) for index in absent]
    found = []
    for record in records:
        cells = {}
        for index, (_, text) in record.cells.items():
            attribute = schema.attributes[index]
            heading = "" if schema.wide else "computed" if attribute.formula else attribute.name
            cells[index] = (heading, text and attribute.show(text))
        found.append(Position(schema.label(record), cells))
    return found


def panels(schema: Schema, summary: Summary[Table], trace: Trace) -> list[Panel]:
    records = list(map(schema.label, summary.source.typed))
    words = [token.text for token in summary.tokens]
    marks = [(origin[0], at) for at, origin in enumerate(trace.origins) if origin]
    found = [Panel("Record attention", records, words, trace.sources().T, marks)]
    if trace.attributes is not None:
        names = [attribute.name for attribute in schema.attributes]
        found.append(Panel("Attribute attention", records, names, trace.attributes))
    return [*found, Panel("Static gate", records, ["gate"], trace.gates["Static gate"][:1].T)]
