"""Finds the cells that a name in a formula stands for."""

import collections
import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tablesum_tf.data import TypedRecord, fold
from tablesum_tf.tables.schema.attributes import Attribute, Category, Measured
from tablesum_tf.tables.schema.blanks import means_blank
from tablesum_tf.tables.schema.context import LabelIndex, Records
from tablesum_tf.tables.schema.functions import Formula, Value, Values
from tablesum_tf.tables.schema.numbers import read_numeral

if TYPE_CHECKING:
    from tablesum_tf.tables.schema.schema import Schema


def cell_value(attribute: Attribute, record: TypedRecord, at: int, index: int, name: str) -> Value:
    """Of the attribute with that `index`, in the record at that position."""
    cell = record.cells.get(index)
    if cell is not None and cell.text and isinstance(attribute, Measured):
        return Value(float(attribute.value(cell.text)), cell.text, ((at, index),), name)
    if cell is None or means_blank(attribute, cell.text):
        return _blank(attribute, name)
    numeral = read_numeral(cell.text)
    return Value(numeral.likeliest if numeral else math.nan, cell.text, ((at, index),), name)


def _blank(attribute: Attribute, name: str) -> Value:
    of_record = f" of {name!r}" if name != attribute.name else ""
    return Value(name=name, cause=f"{attribute.name!r}{of_record} is blank", column=attribute.name)


def column_cells(schema: "Schema", index: int) -> Formula:
    """Those of all records that have one."""
    attribute = schema.attributes[index]
    has_own_record = schema.wide or bool(attribute.formula)
    absent = [_blank(attribute, attribute.name)] if schema.wide else []

    def cells(records: Sequence[TypedRecord]) -> Values:
        positions = [at for at, record in enumerate(records) if index in record.cells]
        if has_own_record:
            found = [
                cell_value(attribute, records[at], at, index, attribute.name) for at in positions
            ]
        else:
            labels = label_index(schema, records).labels
            found = [cell_value(attribute, records[at], at, index, labels[at]) for at in positions]
        return found or list(absent)

    return cells


def labelled_cells(schema: "Schema", label: str, index: int) -> Formula:
    """Those of the records with a type, alone or with their keys, their place or one category."""
    attribute, wanted = schema.attributes[index], fold(label)
    by_category = _category_finder(schema, wanted)
    is_series = not schema.wide and wanted in map(fold, schema.types)
    cause = f"there is no record {label!r}"
    absent = [] if is_series else [Value(name=label, cause=cause, column=attribute.name)]

    def cells(records: Sequence[TypedRecord]) -> Values:
        known = label_index(schema, records)
        positions = known.positions.get(wanted, ())
        if by_category:
            positions = sorted({*positions, *by_category(records, known)})
        found = [
            cell_value(attribute, records[at], at, index, known.labels[at]) for at in positions
        ]
        return found or list(absent)

    return cells


def _category_finder(
    schema: "Schema", wanted: str
) -> Callable[[Sequence[TypedRecord], LabelIndex], list[int]] | None:
    """For a label like "sales last year". None if no type and category can spell it."""
    readings = [
        (kind, index, category)
        for kind in map(fold, schema.types)
        if wanted.startswith(kind) and (category := wanted.removeprefix(kind))
        for index, attribute in enumerate(schema.attributes)
        if isinstance(attribute, Category) and (attribute.open or category in attribute.spellings)
    ]

    def find(records: Sequence[TypedRecord], known: LabelIndex) -> list[int]:
        return [
            at
            for kind, index, category in readings
            for at in known.positions.get(kind, ())
            if index in records[at].cells and fold(records[at].cells[index].text) == category
        ]

    return find if readings else None


def label_index(schema: "Schema", records: Sequence[TypedRecord]) -> LabelIndex:
    """Built once a table, and again when computed records have been added."""
    known = records.label_index if isinstance(records, Records) else None
    if known is None or len(known.labels) != len(records):
        labels = known.labels if known else ()
        labels = (*labels, *map(schema.label, records[len(labels) :]))
        known = _index(tuple([schema.types[record.type] for record in records]), labels)
        if isinstance(records, Records):
            records.label_index = known
    return known


@functools.lru_cache(maxsize=1 << 10)  # Tables with the same labels share one, to save memory.
def _index(types: tuple[str, ...], labels: tuple[str, ...]) -> LabelIndex:
    positions = collections.defaultdict(list)
    seen = collections.Counter[str]()
    for at, (kind, label) in enumerate(zip(map(fold, types), map(fold, labels), strict=True)):
        seen[label] += 1
        for name in {kind, label, f"{label}#{seen[label]}"}:
            positions[name].append(at)
    return LabelIndex(labels, dict(positions))
