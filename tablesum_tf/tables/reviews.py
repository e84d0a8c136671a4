"""Reads a sheet that has been reviewed: the user's rows, a text, `warnings` and a `decision`."""

import dataclasses
import enum
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import Record, Table, fold
from tablesum_tf.errors import TablesumError, log

WARNINGS, UNCHECKED = "warnings", "unchecked"
# Folded. The first of each is for a sheet that has the second among its own columns.
_WARNINGS, _DECISIONS = ("reviewwarnings", WARNINGS), ("reviewdecision", "decision")
_DISPLACED = re.compile(r"(earlier)*originalsummary")
_WARNING = re.compile(r"[a-z_]+: .*|", re.DOTALL)


class Decision(enum.StrEnum):
    APPROVED = "approved"
    EDITED = "edited"
    REJECTED = "rejected"
    UNDECIDED = ""


_TEACHING = (Decision.APPROVED, Decision.EDITED)


class Review(NamedTuple):
    """Attributes:
    tables: Without the cells that are about the text.
    decisions: For each; empty if the sheet has no such column.
    """

    tables: list[Table]
    decisions: list[Decision]

    def lessons(self) -> list[Table]:
        """The tables, with only the texts that a person stands behind. An undecided one may be the
        model's own, and would only confirm its mistakes."""
        if not self.decisions:
            return self.tables
        lessons = [
            table if decision in _TEACHING else dataclasses.replace(table, summaries=())
            for table, decision in zip(self.tables, self.decisions, strict=True)
        ]
        kept, given = (sum(bool(t.summaries) for t in own) for own in (lessons, self.tables))
        log.info("Only approved and edited texts teach: %d of the sheet's %d.", kept, given)
        return lessons


def decision_heading(fields: Collection[str]) -> str:
    """Folded; empty if none of these headings may be that of a review's decisions."""
    headings = set(map(fold, fields))
    return next((name for name in _DECISIONS if name in headings), "")


def decision_of(mark: str, place: str) -> Decision:
    if mark not in tuple(Decision):
        raise TablesumError(
            f"{place}: the decision is {mark!r:.40}. Write approved, edited or rejected, or leave "
            "it empty."
        )
    return Decision(mark)


def read_review(tables: Sequence[Table], model_columns: Collection[str] = ()) -> Review:
    """A user's own `warnings` or `decision` stays a column like any other. It is known by its
    values, or by being among the `model_columns`."""
    headings = {fold(name) for table in tables[:1] for name in _first_row(table)}
    headings -= set(map(fold, model_columns))
    warnings = next((name for name in _WARNINGS if name in headings), "")
    heading = decision_heading(headings)
    marks = [_field(table, heading).lower() for table in tables] if heading else []
    if not _are_decisions(marks, is_expected=bool(warnings or model_columns)):
        heading, marks = "", []
    has_our_warnings = warnings and all(_WARNING.fullmatch(_field(t, warnings)) for t in tables)
    if not heading and not has_our_warnings:
        return Review(list(tables), [])
    decisions = [decision_of(mark, table.place) for table, mark in zip(tables, marks, strict=False)]
    ours = {warnings, UNCHECKED, heading, *filter(_DISPLACED.fullmatch, headings)} - {""}
    return Review([without_cells(table, ours) for table in tables], decisions)


def _are_decisions(marks: Sequence[str], is_expected: bool) -> bool:
    """Loans too are approved or rejected, so where no review `is_expected`, it takes an "edited".
    A near miss such as "approve" counts, so that it is refused and not learned as a cell."""
    if not is_expected:
        return Decision.EDITED in marks
    filled = list(filter(None, marks))
    starts = tuple(decision[:4] for decision in Decision if decision)
    return not filled or any(mark.startswith(starts) for mark in filled)


def _first_row(table: Table) -> Mapping[str, Any]:
    return next(iter(table.original.rows), {})


def _field(table: Table, heading: str) -> str:
    values = (value for name, value in _first_row(table).items() if fold(name) == heading)
    value = next(values, None)
    return value.strip() if isinstance(value, str) else str(value or "")


def without_cells(table: Table, headings: Collection[str]) -> Table:
    if not headings:
        return table
    records = []
    for record in table.records:
        cells = {name: text for name, text in record.cells.items() if fold(name) not in headings}
        if cells or not table.wide:
            records.append(Record(record.type, cells, record.place))
    return dataclasses.replace(table, records=tuple(records))


def without_warnings(table: Table) -> Table:
    """For a sheet that is to get new ones: its `original` rows lack those of an earlier check."""
    if not _WARNING.fullmatch(_field(table, WARNINGS)):
        return table
    rows = tuple(
        {name: value for name, value in row.items() if fold(name) not in (WARNINGS, UNCHECKED)}
        for row in table.original.rows
    )
    return dataclasses.replace(table, original=table.original._replace(rows=rows))
