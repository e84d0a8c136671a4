"""Yes-or-no facts about a table's numbers, on which a text's wording may turn."""

import datetime
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tablesum_tf.tables.attributes import Date, Measured
from tablesum_tf.tables.numerals import plain
from tablesum_tf.tables.schema import Schema, TypedRecord

Operand = tuple[str, int]  # A record's label, and an attribute's index.
SIGNAL_DECIMALS = 9  # So that 0.3 - 0.1 is 0.2.


class Signal(NamedTuple):
    """A cell's value, or with `operator` - or / its difference from or ratio to another's."""

    first: Operand
    operator: str = ""
    second: Operand = ("", 0)

    def of(self, values: Mapping[Operand, float]) -> float:
        """NaN if a cell is missing."""
        value, other = values.get(self.first, math.nan), values.get(self.second, math.nan)
        if self.operator:
            value = value - other if self.operator == "-" else value / (other or math.nan)
        return round(value, SIGNAL_DECIMALS)


class Threshold(NamedTuple):
    signal: Signal
    at: float
    inclusive: bool

    def side(self, values: Mapping[Operand, float]) -> int:
        """1 above, -1 below, and 0 if a cell is missing."""
        value = self.signal.of(values)
        above = value > self.at or (self.inclusive and value == self.at)
        return 0 if math.isnan(value) else 1 if above else -1

    def describe(self, schema: Schema) -> str:
        def name(operand: Operand) -> str:
            return (
                operand[0] if schema.wide else f"{operand[0]} {schema.attributes[operand[1]].name}"
            )

        first, operator, second = self.signal
        left = f"{name(first)} {operator} {name(second)}" if operator else name(first)
        at = plain(self.at)
        if not operator and isinstance(schema.attributes[first[1]], Date):
            at = str(datetime.date.fromordinal(int(self.at)))
        return f"{left} {'>=' if self.inclusive else '>'} {at}"

    def to_json(self) -> dict[str, Any]:
        return {**self.signal._asdict(), "at": self.at, "inclusive": self.inclusive}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> "Threshold":
        signal = Signal(tuple(entry["first"]), entry["operator"], tuple(entry["second"]))
        return cls(signal, entry["at"], entry["inclusive"])


def measured_values(schema: Schema, records: Sequence[TypedRecord]) -> dict[Operand, float]:
    """Of records with the same label, the first counts."""
    return {
        (schema.label(record), index): attribute.value(cell.text)
        for record in reversed(records)
        for index, cell in record.cells.items()
        if isinstance(attribute := schema.attributes[index], Measured)
    }
