"""Lists, for each span of a text, every cell that could have given it."""

import bisect
import collections
import enum
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment.spans import (
    NumberStyle,
    PhraseFinder,
    Span,
    WrittenNumber,
    find_numbers,
)
from tablesum_tf.tables.copying.formats import Format, Formats, NumberFormat, Slot
from tablesum_tf.tables.schema.attributes import Number, parse_number
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.schema import Schema

# Half a unit, and the error of floats.
_HALF = 0.500001
HOUR = re.compile(r"[0-9]{1,2}(am| ?pm| am\b)", re.IGNORECASE)
_MAX_ERROR = 0.15
# How much less likely a number is to come from within a cell of text, as 20 does from 10-20.
_PART_OF_A_CELL = 0.05


class Fit(enum.StrEnum):
    """How a span comes from a cell."""

    EXACT = "exact"  # To its last digit.
    ROUNDED = "rounded"  # To tens or more, or to one side.
    NEAR = "near"  # Off by a little, as a loose writer's are.


class Reading(NamedTuple):
    """Attributes:
    fact: The cell's record type and attribute, as a key.
    share: 1 over the number of cells that the table has of this fact.
    format: For a phrase. A number's follows from its `scale` and spelling.
    """

    cell: CellIndex
    fact: str
    share: float
    fit: Fit = Fit.EXACT
    scale: int = 0
    off: float = 0.0
    format: Format | None = None


class Place(NamedTuple):
    """A span, the number that it is if it is one, and all that could have given it."""

    start: int
    end: int
    number: WrittenNumber | None
    readings: list[Reading]


class Reader:
    """Args:
    slots: The known formats of phrases.
    scales: By attribute, the powers of ten by which its numbers are multiplied, on top of any
        that a number shows itself.
    """

    def __init__(
        self,
        schema: Schema,
        slots: Sequence[Slot],
        scales: Mapping[int, Iterable[int]],
        style: NumberStyle,
    ) -> None:
        self._schema, self._style = schema, style
        self._phrases = Formats([s for s in slots if not isinstance(s.format, NumberFormat)])
        self._unsigned = {s.attribute for s in slots if not getattr(s.format, "signed", True)}
        self._scales = {index: set(own) for index, own in scales.items()}
        self._every_scale = sorted(set().union(*self._scales.values()))
        self._numbers_in = functools.lru_cache(1 << 14)(self._read_cell)

    def places(
        self, table: Table, text: str, tolerance: float, decoys: Iterable[str] = ()
    ) -> list[Place]:
        """In order. Of two that overlap, the longer counts. `decoys` are phrases that make a place
        even if no cell has them."""
        sizes = collections.Counter(record.type for record in table.typed)
        finder = PhraseFinder(text)
        found: dict[Span, list[Reading]] = collections.defaultdict(list)
        for offer in self._phrases.offers(table.typed):
            for span in finder.spans(offer.text):
                slot, kind = self._phrases.slots[offer.slot], table.typed[offer.record].type
                cell = offer.record, slot.attribute
                if all(reading.cell != cell for reading in found[span]):
                    fact = fact_key(kind, slot.attribute)
                    found[span].append(Reading(cell, fact, 1 / sizes[kind], format=slot.format))
        for decoy in decoys:
            for span in finder.spans(decoy):
                found.setdefault(span, [])

        numbers = {(n.start, n.end): n for n in find_numbers(text, self._style)}
        cells = self._cells(table) if numbers else []
        for span, number in numbers.items():
            readings, is_hour = found[span], HOUR.match(text, number.start)
            seen = {reading.cell for reading in readings}
            for cell, fit, scale, off in self._fits(cells, number, tolerance):
                is_number = isinstance(self._schema.attributes[cell[1]], Number)
                if cell in seen or (is_hour and not (is_number and fit == Fit.EXACT)):
                    continue
                seen.add(cell)
                kind = table.typed[cell[0]].type
                share = 1 / sizes[kind]
                if not is_number:
                    share *= _PART_OF_A_CELL
                readings.append(Reading(cell, fact_key(kind, cell[1]), share, fit, scale, off))

        taken, places = bytearray(len(text)), []
        for start, end in sorted(found, key=lambda span: (span[0] - span[1], not found[span])):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                places.append(Place(start, end, numbers.get((start, end)), found[start, end]))
        return sorted(places, key=lambda place: place.start)

    def _cells(self, table: Table) -> list[tuple[float, float, CellIndex, bool]]:
        """Each number in the table: its size, its value, its cell, and whether it is the whole."""
        return sorted(
            (abs(value), value, (at, index), is_whole)
            for at, record in enumerate(table.typed)
            for index, cell in record.cells.items()
            for value, is_whole in self._numbers_in(index, cell.text)
        )

    def _read_cell(self, index: int, text: str) -> list[tuple[float, bool]]:
        """A cell such as 10-20 holds the numbers in it. A key only says which record this is."""
        attribute = self._schema.attributes[index]
        if attribute.key or not text:
            return []
        if (value := parse_number(text)) is not None:
            return [(value, isinstance(attribute, Number))]
        numbers = find_numbers(text)
        return [(n.value, False) for n in numbers if n.value == n.value and not n.is_word]

    def _fits(
        self,
        cells: Sequence[tuple[float, float, CellIndex, bool]],
        number: WrittenNumber,
        tolerance: float,
    ) -> Iterator[tuple[CellIndex, Fit, int, float]]:
        """Each cell that fits, with how, at what scale, and how far off."""
        size, slack = abs(number.value), 2 * _HALF * number.slack
        radius, unit, zeros = max(slack, tolerance), number.unit, number.zeros
        learned = [] if number.spelled else [number.scale + extra for extra in self._every_scale]
        for scale in dict.fromkeys([number.scale, 0, *learned]):
            factor = 10.0**scale
            first = bisect.bisect_left(cells, ((size - radius) / factor,))
            for at in range(first, len(cells)):
                magnitude, value, cell, is_whole = cells[at]
                if not magnitude * factor <= size + radius:
                    break
                is_learned = scale - number.scale in self._scales.get(cell[1], ())
                if scale not in (number.scale, 0) and not is_learned:
                    continue
                distance = abs(magnitude * factor - size)
                has_sign = number.value >= 0 or value <= 0
                off = number.value - value * factor
                if cell[1] in self._unsigned:
                    off = min(off, number.value - magnitude * factor, key=abs)
                # Nobody rounds 62,000 to 100,000, though a chance of 14 may be given as 10.
                is_too_coarse = zeros > 1 and distance > _MAX_ERROR * size
                # Nor is a share of 0.91 the likely source of a plain 1.
                is_a_share = 0 < magnitude < 1 and unit == 1 and not scale
                if not is_whole:
                    if not off and not scale:
                        yield cell, Fit.EXACT, 0, 0.0
                elif has_sign and distance <= _HALF * unit and not is_a_share:
                    yield cell, Fit.EXACT, scale, 0.0
                elif has_sign and distance <= slack and not is_too_coarse:
                    yield cell, Fit.ROUNDED, scale, off
                # A cell of 0 says that there is none, so no other number is near it.
                elif (
                    value
                    and abs(off) <= tolerance
                    and not (number.spelled or number.scale or scale)
                ):
                    yield cell, Fit.NEAR, scale, off


def fact_key(kind: int, index: int) -> str:
    return f"{kind}/{index}"
