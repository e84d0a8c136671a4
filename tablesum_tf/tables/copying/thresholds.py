"""Yes-or-no facts about a table's numbers, on which a text's wording may turn."""

import collections
import datetime
import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import TypedRecord
from tablesum_tf.tables.schema.attributes import Category, Date, Measured
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema

Operand = tuple[str, int]  # A record's label, and an attribute's index.
OPERATORS = {"-": operator.sub, "/": operator.truediv, "*": operator.mul, "+": operator.add}
SIGNAL_DECIMALS = 9  # So that 0.3 - 0.1 is 0.2.


class Signal(NamedTuple):
    """A cell's value, or with one of `OPERATORS` its result with another's."""

    first: Operand
    operator: str = ""
    second: Operand = ("", 0)

    def of(self, values: Mapping[Operand, float]) -> float:
        """NaN if a cell is missing."""
        value, other = values.get(self.first, math.nan), values.get(self.second, math.nan)
        if self.operator:
            by_zero = self.operator == "/" and not other
            value = math.nan if by_zero else OPERATORS[self.operator](value, other)
        return round(value, SIGNAL_DECIMALS)


class Threshold(NamedTuple):
    """Attributes:
    is_checked: It also told the wording of held-out tables.
    unsettled: Two values between which no training table lies, so that `at` is a guess.
    """

    signal: Signal
    at: float
    inclusive: bool
    is_checked: bool = False
    unsettled: tuple[float, ...] = ()

    def side(self, values: Mapping[Operand, float]) -> int:
        """1 above, -1 below, and 0 if a cell is missing."""
        value = self.signal.of(values)
        above = value > self.at or (self.inclusive and value == self.at)
        return 0 if math.isnan(value) else 1 if above else -1

    def describe(self, schema: Schema) -> str:
        def name(operand: Operand) -> str:
            label, column = operand[0], schema.attributes[operand[1]].name
            return column if column.startswith(label) else f"{label} {column}"

        first, sign, second = self.signal
        left = f"{name(first)} {sign} {name(second)}" if sign else name(first)
        at = plain(self.at)
        if not sign and isinstance(schema.attributes[first[1]], Date):
            at = str(datetime.date.fromordinal(int(self.at)))
        return f"{left} {'>=' if self.inclusive else '>'} {at}"

    def to_json(self) -> dict[str, Any]:
        checked = {"checked": True, "unsettled": self.unsettled} if self.is_checked else {}
        return {**self.signal._asdict(), "at": self.at, "inclusive": self.inclusive, **checked}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> "Threshold":
        signal = Signal(tuple(entry["first"]), entry["operator"], tuple(entry["second"]))
        return cls(
            signal,
            entry["at"],
            entry["inclusive"],
            "checked" in entry,
            tuple(entry.get("unsettled", ())),
        )


def measured_values(schema: Schema, records: Sequence[TypedRecord]) -> dict[Operand, float]:
    """Records that share a label are also known by their place among those, as in "sales #2", and
    by each category, as in "sales last year". Of several with one name, the first counts."""
    labels = list(map(schema.label, records))
    total, seen = collections.Counter(labels), collections.Counter[str]()
    values: dict[Operand, float] = {}
    for label, record in zip(labels, records, strict=True):
        seen[label] += 1
        cells = [(index, schema.attributes[index], c.text) for index, c in record.cells.items()]
        names = [label if seen[label] == 1 else f"{label} #{seen[label]}"]
        if total[label] > 1:
            names += [f"{label} {text}" for _, kind, text in cells if isinstance(kind, Category)]
        for name, (index, attribute, text) in itertools.product(names, cells):
            if text and isinstance(attribute, Measured):
                values.setdefault((name, index), attribute.value(text))
    return values
