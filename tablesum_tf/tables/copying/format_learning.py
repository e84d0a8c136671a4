"""Finds the formats in which the training texts write each column."""

import collections
import dataclasses
import functools
import heapq
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.copying.formats import (
    NUMBER_WORDS,
    DateFormat,
    Format,
    NumberFormat,
    Slot,
    TextFormat,
)
from tablesum_tf.tables.copying.matching import Finder
from tablesum_tf.tables.schema.attributes import Attribute, Date, Number, Range
from tablesum_tf.tables.schema.formulas import is_words
from tablesum_tf.tables.schema.schema import Schema

_Cells = Sequence[tuple[int, str]]  # A column's texts, each with the number of its pair.
_Match = tuple[int, int, int]  # The number of a pair, and a span of its summary.

_MAX_PAIRS, _MAX_CELLS, _CELLS_TO_TRY, _MAX_WORDS = 3000, 800, 200, 12
_SCALES, _DECIMALS = (0, 2, -3, -6, -9, -2, 3, 4, 5, 6), (0, 1, 2, 3, 4, -1, -2, -3)
_NEARLY_ALWAYS, _LISTED = 0.9, 0.8
_CASES_OF_PARTS = ("", "lower", "upper")
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+|[ '\u2019\u00a0\u202f][0-9]{3}\b)*")
_DATE_PATTERNS = [
    *"{yyyy}-{mm}-{dd} {yyyy}/{mm}/{dd} {yyyy}.{mm}.{dd} {yyyy}-{mm} {mm}/{yyyy}".split(),
    *(
        sign.join([*order, year])
        for sign in "/.-"
        for order in (("{dd}", "{mm}"), ("{mm}", "{dd}"), ("{d}", "{m}"), ("{m}", "{d}"))
        for year in ("{yyyy}", "{yy}")
    ),
    *"{Month} {Mon} {Weekday} {Day} {yyyy} {d} {dd} {dth} {m} {mm} {yy} Q{quarter}".split(),
    *"{HH}:{MM} {H}:{MM} {h}:{MM}".split(),
]


class _Candidate(NamedTuple):
    slot: Slot
    matches: list[_Match]
    by_chance: list[_Match]  # Its matches in the summaries of other tables.
    cells: int


def learn_formats(schema: Schema, tables: Sequence[Table], reach: int = 0) -> list[Slot]:
    """Takes the format that explains the most text not yet explained, again and again. It must
    match its own table's summary clearly more often than another's. On a tie, the plainer wins.

    Args:
        reach: How far a written whole number may lie from its cell.
    """
    pairs = [(table.typed, table.summaries[0]) for table in sample(tables, _MAX_PAIRS)]
    finders = [Finder(summary) for _, summary in pairs]
    columns: dict[tuple[int, int], list[tuple[int, str]]] = collections.defaultdict(list)
    for number, (records, _) in enumerate(pairs):
        for record in records:
            for index, cell in record.cells.items():
                if not is_words(schema.attributes[index].formula):
                    columns[index, record.type].append((number, cell.text))
    numbers = _WrittenNumbers([summary for _, summary in pairs])
    candidates = []
    for (index, _), every in sorted(columns.items()):  # Each record type may have its own formats.
        cells = sample(every, _MAX_CELLS)
        some = sample(cells, _CELLS_TO_TRY)
        for cell_format in _proposals(schema.attributes[index], cells, numbers, reach):
            write = functools.cache(cell_format)
            if _is_promising(write, some, finders):
                offers = [(number, written) for number, text in cells if (written := write(text))]
                found = _candidate(Slot(index, cell_format), offers, finders)
                # If every text lists all the parts' names, the largest's is a word like the others.
                is_listed = len({n for n, _, _ in found.by_chance}) > _LISTED * len(finders)
                candidates += (
                    []
                    if is_listed and schema.attributes[index].formula.startswith("name_of")
                    else [found]
                )
    # A column's format would also explain its largest cell, so the two kinds do not compete.
    computed = _cover([c for c in candidates if c.slot.attribute in schema.formulas], finders)
    given = _cover([c for c in candidates if c.slot.attribute not in schema.formulas], finders)
    explained = {match for each in computed for match in each.matches}
    given = [each for each in given if not _is_only_singled_out(each, explained)]
    slots = dict.fromkeys(each.slot for each in given + computed)
    return sorted(slots, key=lambda slot: slot.attribute)


def _is_only_singled_out(candidate: _Candidate, explained: set[_Match]) -> bool:
    """Whether the texts give a column's cells only as the largest, the latest or the like."""
    others = len(set(candidate.matches) - explained)
    is_always_given = len(candidate.matches) >= _NEARLY_ALWAYS * candidate.cells
    return (
        not is_always_given
        and others < len(candidate.matches)
        and others <= len(candidate.by_chance)
    )


def _is_promising(write: Callable[[str], str], some: _Cells, finders: Sequence[Finder]) -> bool:
    """A quick look at some of the cells, which rules out most proposals."""
    return any(write(text) and any(finders[n].spans(write(text))) for n, text in some)


def _candidate(slot: Slot, offers: _Cells, finders: Sequence[Finder]) -> _Candidate:
    def matches(shift: int) -> list[_Match]:
        shifted = (((number + shift) % len(finders), text) for number, text in offers)
        return list({(n, *span) for n, text in shifted for span in finders[n].spans(text)})

    own = matches(0)
    others = matches(len(finders) // 2) if own and len(finders) > 1 else []
    return _Candidate(slot, own, others, len(offers))


def _cover(candidates: Sequence[_Candidate], finders: Sequence[Finder]) -> list[_Candidate]:
    explained = [bytearray(len(finder.text)) for finder in finders]

    def new(matches: list[_Match]) -> list[_Match]:
        return [(n, start, end) for n, start, end in matches if 0 in explained[n][start:end]]

    def worth(candidate: _Candidate) -> int:
        return sum(end - start for _, start, end in new(candidate.matches))

    # Worth only falls, so a candidate that is still the best when measured again is the best.
    heap = [(-worth(each), order) for order, each in enumerate(candidates) if each.matches]
    heapq.heapify(heap)
    chosen = []
    while heap:
        before, order = heapq.heappop(heap)
        candidate = candidates[order]
        if (now := -worth(candidate)) != before:
            heapq.heappush(heap, (now, order))
            continue
        own, chance = len(new(candidate.matches)), len(new(candidate.by_chance))
        beats_chance = own - chance >= max(5 * chance**0.5, min(3, len(finders) // 20), 1)
        is_always_there = own >= _NEARLY_ALWAYS * candidate.cells
        if beats_chance or (is_always_there and candidate.slot.format.is_faithful):
            chosen.append(candidate)
            for number, start, end in candidate.matches:
                explained[number][start:end] = b"\1" * (end - start)
    return chosen


class _WrittenNumbers:
    """Attributes:
    digits: For each text, its numbers' digits, without zeros at either end.
    styles: The separators of thousands and of decimals that the texts may use, likeliest first.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        found = [[*_NUMBER.findall(text), *re.findall("[0-9]+", text)] for text in texts]
        self.digits = [set(map(_digits, numbers)) for numbers in found]
        signs: collections.Counter[tuple[str, bool]] = collections.Counter(
            (sign, len(digits) == 3)
            for number in itertools.chain.from_iterable(found)
            for sign, digits in re.findall("([^0-9])([0-9]+)", number)
        )
        marks = [".", ","] if signs[",", False] else ["."]
        marks.sort(key=lambda mark: -signs[mark, False])
        groups = [sign for (sign, of_three), _ in signs.most_common() if of_three]
        self.styles = [(group, mark) for mark in marks for group in [*groups, ""] if group != mark]
        self.styles += [(".", ",")] if "." in groups and "," not in marks else []


def _digits(number: str) -> str:
    return re.sub("[^0-9]", "", number).strip("0")


def _proposals(
    attribute: Attribute, cells: _Cells, numbers: _WrittenNumbers, reach: int
) -> Iterator[Format]:
    if isinstance(attribute, Number):
        yield from _number_formats(cells, numbers, 0 if attribute.decimals else reach)
    elif isinstance(attribute, Date):
        yield from map(DateFormat, _DATE_PATTERNS)
    else:
        yield from map(TextFormat, ("", "capital", "lower", "title", "upper", "spaced"))
        for split in "-" if isinstance(attribute, Range) else ",;/-(* ":
            if separators := min(max(text.count(split) for _, text in cells), _MAX_WORDS):
                parts = (0, -1, *range(1, separators + 1))
                # Only words have initials: the 1 of "1pm" is no copy of 10-20.
                cases = _CASES_OF_PARTS + ("initial",) * any(t[:1].isalpha() for _, t in cells)
                yield from (TextFormat(case, split, part) for case in cases for part in parts)


def _number_formats(cells: _Cells, numbers: _WrittenNumbers, reach: int) -> Iterator[NumberFormat]:
    """Only for the scales and decimals at which the cells' digits occur in their summaries."""

    def hits(cell_format: NumberFormat, shift: int) -> int:
        rows = ((number + shift) % len(numbers.digits) for number, _ in cells)
        written = (_digits(cell_format(text)) for _, text in cells)
        return sum(each in numbers.digits[row] for row, each in zip(rows, written, strict=True))

    def occurs(cell_format: NumberFormat) -> bool:
        own = hits(cell_format, 0)
        return own > 0 and (
            2 * own > len(cells) or own > hits(cell_format, len(numbers.digits) // 2)
        )

    values = [float(text) for _, text in cells]
    signs = (True, False) if min(values) < 0 else (True,)
    sizes = [NumberFormat(scale, min_decimals) for scale in _SCALES for min_decimals in range(5)]
    sizes = sizes if occurs(NumberFormat()) else []
    for scale, max_decimals in itertools.product(_SCALES, _DECIMALS):
        step = 10.0 ** (-max_decimals - scale)
        loses = any(abs(value / step - round(value / step)) > 1e-6 for value in values)
        if (
            loses
            and max(map(abs, values)) >= step
            and occurs(NumberFormat(scale, max_decimals=max_decimals))
        ):
            sizes += [
                NumberFormat(scale, min_decimals, max_decimals, rounding)
                for rounding in ("nearest", "half up", "down")
                for min_decimals in dict.fromkeys([max(max_decimals, 0), 0])
            ]
    for size, signed in itertools.product(sizes, signs):
        for group, mark in numbers.styles:
            yield dataclasses.replace(size, signed=signed, group=group, mark=mark)
    for spelled, signed in itertools.product(("ordinal", *NUMBER_WORDS), signs):
        yield NumberFormat(spelled=spelled, signed=signed)
    group, mark = numbers.styles[0]
    offsets = (offset for size in range(1, reach + 1) for offset in (size, -size))
    yield from (NumberFormat(group=group, mark=mark, offset=offset) for offset in offsets)
