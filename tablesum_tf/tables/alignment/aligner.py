"""`Aligner.align(table, text)` says which cell gives each number, name and date, in what format."""

import collections
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment import learning
from tablesum_tf.tables.alignment.odds import Occurrence, Odds, cues
from tablesum_tf.tables.alignment.proposals import number_formats
from tablesum_tf.tables.alignment.readings import HOUR, Fit, Place, Reader, Reading
from tablesum_tf.tables.alignment.spans import SHOWN_SCALES, NumberStyle, Span, WrittenNumber
from tablesum_tf.tables.copying.formats import ANY_TYPE, Format, NumberFormat, Slot
from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.schema import Schema


class Mention(NamedTuple):
    """A span of a text, and what gives it.

    Attributes:
        cell: In `table.typed`, which has the computed values too. None for a number that nothing
            explains: a slip, or an outside fact.
        format: None too for a number that is only part of its cell, as in 10-20.
        text: The cell in that format. It differs from the span in nothing that a reader sees.
        off: By how much a near number exceeds its cell.
        is_wording: It has no cell and needs none, like the 30 of "due within 30 days".
    """

    start: int
    end: int
    cell: CellIndex | None
    format: Format | None
    text: str
    off: float = 0.0
    is_wording: bool = False


class Aligner:
    """Attributes:
    slots: The formats in which the texts write each attribute.
    contexts: As JSON, what settles a span that several cells fit, and the fixed numbers.
    """

    def __init__(
        self, schema: Schema, slots: Sequence[Slot], contexts: Mapping[str, Any] | None = None
    ) -> None:
        self.schema, self.slots, self.contexts = schema, list(slots), dict(contexts or {})
        self._odds = Odds(**self.contexts.get("odds", {}))
        self._constants = set(map(tuple, self.contexts.get("constants", ())))
        self._formats: dict[int, list[Slot]] = collections.defaultdict(list)
        scales: dict[int, set[int]] = collections.defaultdict(set)
        style = NumberStyle()
        for slot in reversed(slots):
            if isinstance(slot.format, NumberFormat):
                self._formats[slot.attribute].insert(0, slot)
                shown = {0, *SHOWN_SCALES.values()}
                scales[slot.attribute].update(slot.format.scale - scale for scale in shown)
                if not slot.format.spelled:
                    style = NumberStyle(slot.format.mark, slot.format.group or style.group)
        self.style = NumberStyle(*self.contexts.get("style", style))
        if "scales" in self.contexts:
            scales = {int(index): set(own) for index, own in self.contexts["scales"].items()}
        self.reader = Reader(schema, slots, scales, self.style)
        # Most pairs of a cell and a number recur.
        self._slot_format = functools.lru_cache(1 << 14)(self._find_slot_format)
        self._any_format = functools.lru_cache(1 << 14)(self._find_any_format)

    @classmethod
    def fit(
        cls, schema: Schema, tables: Sequence[Table], reach: int = 0, others: Sequence[Table] = ()
    ) -> Self:
        """`reach` is how far a loose corpus's whole numbers may lie from their cells. `others` are
        tables without a text."""
        return cls(schema, *learning.learn(schema, tables, reach, others))

    @staticmethod
    def contexts_of_constants(pairs: Iterable[Sequence[str]]) -> dict[str, Any]:
        """For fixed numbers, each after the word that precedes it."""
        return {"constants": [[cues(f"{word} ", len(word) + 1, 0)[0], n] for word, n in pairs]}

    def align(self, table: Table, text: str, tolerance: float = 0.0) -> list[Mention]:
        """In order: one for every number in digits, and for every other span that a cell gives."""
        occurrences = []
        for place in self.reader.places(table, text, tolerance):
            occurrence = Occurrence.of(text, place)
            kept = (self.settled(table, place, r, tolerance) for r in place.readings)
            place.readings[:] = list(filter(None, kept))
            # With no counts to weigh, a fixed number is taken for that even if a cell equals it.
            if self._is_constant(occurrence) and not self._odds.facts:
                place.readings.clear()
            occurrences.append(occurrence)
        mentions = []
        for occurrence, reading in zip(occurrences, self._odds.choose(occurrences), strict=True):
            place, written, _ = occurrence
            if reading:
                mentions.append(self._mention(table, place, written, reading))
            elif place.number and not place.number.is_word:
                is_wording = self._is_constant(occurrence) or bool(HOUR.match(text, place.start))
                mentions.append(Mention(*place[:2], None, None, written, is_wording=is_wording))
        return mentions

    def fitting_spans(self, table: Table, text: str, tolerance: float = 0.0) -> set[Span]:
        """Those that some cell could give, whatever the words around them."""
        return {
            (place.start, place.end)
            for place in self.reader.places(table, text, tolerance)
            if any(self.settled(table, place, r, tolerance) for r in place.readings)
        }

    def _is_constant(self, occurrence: Occurrence) -> bool:
        return (occurrence.cues[0], occurrence.written) in self._constants

    def settled(
        self, table: Table, place: Place, reading: Reading, tolerance: float
    ) -> Reading | None:
        """With the slot's format that writes it, if any does. Other roundings, number words and
        a dropped sign count only for a fact that the texts write so."""
        if reading.format or not (number := place.number):
            return reading
        record = table.typed[reading.cell[0]]
        cell = record.cells[reading.cell[1]].text
        offset = round(reading.off) if abs(reading.off) <= tolerance else 0
        if found := self._slot_format(record.type, reading.cell[1], cell, offset, number.text):
            if found.is_faithful:
                return reading._replace(format=found, off=0.0)
            return reading._replace(format=found, fit=Fit.NEAR)
        formats = (slot.format for slot in self._formats.get(reading.cell[1], ()))
        value = parse_number(cell) or 0
        drops_sign = value < 0 < number.value and number.value - value > tolerance
        if number.is_word or (drops_sign and all(getattr(f, "signed", True) for f in formats)):
            return None
        if reading.fit != Fit.ROUNDED:
            return reading
        if self._odds.count(reading.fact, Fit.ROUNDED):
            return reading._replace(off=0.0)
        return reading._replace(fit=Fit.NEAR) if abs(reading.off) <= tolerance else None

    def _find_slot_format(
        self, kind: int, index: int, cell: str, offset: int, written: str
    ) -> Format | None:
        for slot in self._formats.get(index, ()):
            is_for_it = slot.type in (ANY_TYPE, kind)
            is_allowed = getattr(slot.format, "offset", 0) in (0, offset)
            if is_for_it and is_allowed and slot.format(cell) == written:
                return slot.format
        return None

    def _mention(self, table: Table, place: Place, written: str, reading: Reading) -> Mention:
        cell = table.typed[reading.cell[0]].cells[reading.cell[1]].text
        cell_format = reading.format
        if cell_format:
            written = cell_format(cell)
        elif place.number and reading.fit != Fit.NEAR and learning.is_number(self.schema, reading):
            anywhere = place.number._replace(start=0, end=0)
            cell_format = self._any_format(anywhere, cell, reading.scale)
        return Mention(place.start, place.end, reading.cell, cell_format, written, reading.off)

    def _find_any_format(self, number: WrittenNumber, cell: str, scale: int) -> Format | None:
        return next(number_formats(number, cell, scale, self.style), None)
