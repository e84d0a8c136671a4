"""Finds the blanks that a model never learned about, and fills them with trial values.

A summary is written for each filling. What all of them say holds whatever the blank stands for.
"""

import dataclasses
import datetime
import itertools
from collections.abc import Iterator, Sequence

from tablesum_tf.data import Cell, Table, TypedRecord
from tablesum_tf.modeling.preprocessor import Doubt
from tablesum_tf.tables.checking.profile import Profile, Usual, is_blank
from tablesum_tf.tables.schema import attributes as kinds
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema

TRIALS = 8
# Which of its values a gap takes in each trial. Any two gaps are both low, both high, and apart.
_PATTERNS = ((2, 0, 1, 0, 1, 3, 4, 5), (2, 0, 1, 1, 0, 4, 5, 3), (2, 1, 0, 0, 1, 5, 3, 4))
_FIRST_DAY, _LAST_DAY = (
    datetime.date(2020, 2, 3).toordinal(),
    datetime.date(2029, 11, 27).toordinal(),
)
_NAMES = ("Bakor", "Elmis", "Tavin", "Odrey Pell", "Numos", "Kelda")


class Gaps:
    """One table's. `doubts` is empty if it has none."""

    def __init__(self, schema: Schema, profile: Profile, table: Table) -> None:
        self._schema, self._profile, self._table = schema, profile, table
        usual_types = profile.types if profile.cells or not schema.wide else schema.columns
        absent = sorted(set(usual_types).difference(record.type for record in table.typed))
        computed = set(map(schema.type_of, schema.formulas))
        # Nothing says which key an absent record would have had.
        self._records = [record for record in table.typed if record.type not in computed]
        self._records += [
            TypedRecord(k, {}) for k in absent if k not in computed and not schema.keys
        ]
        self._blanks = [
            (at, index)
            for at, record in enumerate(self._records)
            for index in self._expected(record.type)
            if is_blank(schema.attributes[index], record, index)
        ]
        self._undefined = [index for index in schema.formulas if schema.type_of(index) in absent]
        self.can_be_filled = bool(self._blanks or self._undefined)
        self.doubts = [
            Doubt(
                "blank_cell",
                f"{schema.cell_name(self._records[at], index)!r} is blank.",
                schema.attributes[index].name,
            )
            for at, index in self._blanks
        ]
        if missing := [schema.types[k] for k in absent if k not in computed and schema.keys]:
            message = (
                f"It lacks records that training nearly always had: {kinds.list_choices(missing)}."
            )
            self.doubts.append(Doubt("blank_cell", message))
        for name in [schema.attributes[at].name for at in self._undefined] * (not self.doubts):
            self.doubts.append(Doubt("blank_cell", f"{name!r} cannot be worked out.", name))

    def _expected(self, kind: int) -> Iterator[int]:
        if self._schema.wide and not self._profile.cells:
            return iter([kind])
        return iter(self._profile.filled.get(kind, ()))

    def trials(self) -> list[Table]:
        """The table, filled in each of several ways."""
        return [dataclasses.replace(self._table, typed=self._filled(n)) for n in range(TRIALS)]

    def emptied(self, trials: Sequence[Table]) -> Table:
        """The first trial, with no text in any cell that the table itself does not settle."""
        given = {(r.type, index, c.text) for r in self._table.typed for index, c in r.cells.items()}
        records = []
        for at, record in enumerate(trials[0].typed):
            others = [each.typed[at].cells for each in trials if at < len(each.typed)]
            settled = {
                index
                for index, cell in record.cells.items()
                if (record.type, index, cell.text) in given
                and all(o.get(index) == cell for o in others)
            }
            cells = {k: c if k in settled else Cell(c.code, "") for k, c in record.cells.items()}
            records.append(record._replace(cells=cells))
        return dataclasses.replace(self._table, typed=records)

    def _filled(self, trial: int) -> list[TypedRecord]:
        schema, patterns = self._schema, itertools.cycle(_PATTERNS)
        texts = [{index: c.text for index, c in record.cells.items()} for record in self._records]
        for at, index in self._blanks:
            texts[at][index] = self._value(self._records[at].type, index, trial, next(patterns))
        pairs = zip(self._records, texts, strict=True)
        records = schema.compute([schema.record(record.type, cells) for record, cells in pairs])
        for index in self._undefined:
            if (kind := schema.type_of(index)) not in (record.type for record in records):
                value = self._value(kind, index, trial, next(patterns))
                records.append(schema.record(kind, {index: value}))
        return sorted(records, key=lambda record: record.type)

    def _value(self, kind: int, index: int, trial: int, pattern: Sequence[int]) -> str:
        attribute, choice = self._schema.attributes[index], pattern[trial]
        if isinstance(attribute, kinds.Category):
            return list(attribute.values)[trial % len(attribute.values)]
        if isinstance(attribute, kinds.Range):
            start = trial % attribute.width
            return f"{attribute.bounds[start]}-{attribute.bounds[start + 1]}"
        if not isinstance(attribute, kinds.Measured):
            return _NAMES[choice]
        usual = self._profile.cells.get((kind, index)) or _guess(attribute)
        # The ends go past the row's own values too, so that no comparison with them is settled.
        fellows = [
            other.value(cell.text)
            for record in self._records
            for at, cell in record.cells.items()
            if isinstance(other := self._schema.attributes[at], kinds.Measured)
            and isinstance(other, kinds.Date) == isinstance(attribute, kinds.Date)
        ]
        span = usual.high - usual.low
        if not isinstance(attribute, kinds.Date):
            fellows = [x for x in fellows if usual.low - span <= x <= usual.high + span]
        step = (
            1 if isinstance(attribute, kinds.Date) else 10.0 ** -getattr(attribute, "decimals", 0)
        )
        ends = (
            min([usual.low, *(x - step for x in fellows)]),
            max([usual.high, *(x + step for x in fellows)]),
        )
        value = [*ends, *(usual.low + share * span for share in (0.47, 0.23, 0.71, 0.09))][choice]
        if isinstance(attribute, kinds.Date):
            day = datetime.date.fromordinal(round(value)).isoformat()
            return day[: len("2026-03")] if attribute.months_only else day
        assert isinstance(attribute, kinds.Number)
        return plain(round(max(-attribute.limit, min(value, attribute.limit)), attribute.decimals))


def _guess(attribute: kinds.Measured) -> Usual:
    """For a model with no profile."""
    if isinstance(attribute, kinds.Number):
        return Usual(True, False, 0, getattr(attribute, "largest", 0) or attribute.limit)
    return Usual(True, False, _FIRST_DAY, _LAST_DAY)
