"""Learns the formats in which the texts write each column of names, categories or dates."""

import collections
import functools
import heapq
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.alignment.proposals import phrase_formats
from tablesum_tf.tables.alignment.spans import PhraseFinder
from tablesum_tf.tables.copying.formats import DateFormat, Slot
from tablesum_tf.tables.schema.attributes import Number
from tablesum_tf.tables.schema.formulas import is_words
from tablesum_tf.tables.schema.schema import Schema

_Cells = Sequence[tuple[int, str]]  # A column's texts, each with the number of its table.
_Match = tuple[int, int, int]  # The number of a table, and a span of its text.

_MAX_CELLS, _CELLS_TO_TRY = 800, 200
_NEARLY_ALWAYS = 0.9
# By how many standard deviations a format must beat its matches in other tables' texts.
_MIN_DEVIATIONS = 5
_CHANCE_OF_A_NUMBER = 0.025
_FEW_TEXTS = 50


class _Candidate(NamedTuple):
    slot: Slot
    matches: list[_Match]
    by_chance: list[_Match]  # Its matches in the texts of other tables.
    least_by_chance: float  # In how many texts it would match by chance, if that is known better.
    cells: int
    is_whole: bool  # What it writes tells all the cells apart, or is part of a date.
    is_never_amiss: bool  # The texts that have any of its values have their own.


def learn_phrase_slots(schema: Schema, tables: Sequence[Table]) -> list[Slot]:
    """Takes the format that explains the most text not yet explained, again and again. It must
    match its own table's text clearly more often than another's. On a tie, the plainer wins."""
    finders = [PhraseFinder(table.summaries[0]) for table in tables]
    # A cell that several of a table's records repeat counts once.
    columns: dict[tuple[int, int], dict[tuple[int, str], None]] = collections.defaultdict(dict)
    for row, table in enumerate(tables):
        for record in table.typed:
            for index, cell in record.cells.items():
                attribute = schema.attributes[index]
                if not isinstance(attribute, Number) and not is_words(attribute.formula):
                    columns[index, record.type][row, cell.text] = None
    given: list[_Candidate] = []
    chosen: list[_Candidate] = []
    for (index, _), every in sorted(columns.items()):  # Each record type may have its own formats.
        attribute, cells = schema.attributes[index], sample(list(every), _MAX_CELLS)
        some = sample(cells, _CELLS_TO_TRY)
        candidates = []
        for cell_format in phrase_formats(attribute, [text for _, text in cells]):
            write = functools.cache(cell_format)
            if _is_promising(write, some, finders):
                offers = [(row, written) for row, text in cells if (written := write(text))]
                slot = Slot(index, cell_format)
                is_whole = len({text for _, text in offers}) == len({text for _, text in cells})
                is_whole |= isinstance(cell_format, DateFormat)
                candidates.append(_candidate(slot, offers, finders, is_whole))
        # A computed name is also some cell, and may be another computed one: they do not compete.
        if attribute.formula:
            chosen += _cover(candidates, finders, is_stated=True)
        else:
            given += candidates
    computed = {match for candidate in chosen for match in candidate.matches}
    chosen += [c for c in _cover(given, finders) if not _is_only_singled_out(c, computed)]
    # The first slot that fits a span is its format, and a name of one word is its last word too.
    return sorted(dict.fromkeys(candidate.slot for candidate in chosen), key=_is_a_part)


def _is_a_part(slot: Slot) -> bool:
    return bool(getattr(slot.format, "split", ""))


def _is_only_singled_out(candidate: _Candidate, computed: set[_Match]) -> bool:
    """Whether the texts give a column's cells only as the largest, the latest or the like."""
    others = len(set(candidate.matches) - computed)
    if len(candidate.matches) >= _NEARLY_ALWAYS * candidate.cells:
        return False
    return others < len(candidate.matches) and others <= len(candidate.by_chance)


def _is_promising(
    write: Callable[[str], str], some: _Cells, finders: Sequence[PhraseFinder]
) -> bool:
    """A quick look at some of the cells, which rules out most proposals."""
    offers = ((row, write(text)) for row, text in some)
    # A bracket may be the initial of a word, but names nothing.
    return any(any(finders[row].spans(text)) for row, text in offers if text.strip("()[]"))


def _candidate(
    slot: Slot, offers: _Cells, finders: Sequence[PhraseFinder], is_whole: bool
) -> _Candidate:
    def matches(shift: int) -> list[_Match]:
        shifted = (((row + shift) % len(finders), text) for row, text in offers)
        return list({(row, *span) for row, text in shifted for span in finders[row].spans(text)})

    own = matches(0)
    others = matches(len(finders) // 2) if own and len(finders) > 1 else []
    is_a_number = all(text.isdigit() and len(text) <= 2 for _, text in offers)
    is_never_amiss = (
        is_whole and not (is_a_number or _is_a_part(slot)) and _is_never_amiss(offers, finders)
    )
    # One other text is too few to show how often a 2, or the initial A, is chance.
    least = _CHANCE_OF_A_NUMBER * len(finders) if is_a_number else 0.0
    if own and _is_a_part(slot) and 1 < len(finders) <= _FEW_TEXTS:
        counts = [len({row for row, *_ in matches(shift)}) for shift in range(1, len(finders))]
        least = max(least, statistics.fmean(counts))
    return _Candidate(slot, own, others, least, len(offers), is_whole, is_never_amiss)


def _is_never_amiss(offers: _Cells, finders: Sequence[PhraseFinder]) -> bool:
    """Five of ten texts are too few to beat the matches in other texts by a wide margin. But if
    each names its own row's firm, that is no fixed wording, even if all the rows have that firm."""
    if len(finders) > _FEW_TEXTS or len(offers) > len(finders):
        return False
    values = {text for _, text in offers}
    lacking = (row for row, own in offers if not any(finders[row].spans(own)))
    return not any(any(finders[row].spans(value)) for row in lacking for value in values)


def _cover(
    candidates: Sequence[_Candidate], finders: Sequence[PhraseFinder], is_stated: bool = False
) -> list[_Candidate]:
    """`is_stated` says that the texts are known to give the cell."""
    explained = [bytearray(len(finder.text)) for finder in finders]

    def new(matches: list[_Match]) -> list[_Match]:
        return [(row, start, end) for row, start, end in matches if 0 in explained[row][start:end]]

    def worth(candidate: _Candidate) -> int:
        return sum(end - start for _, start, end in new(candidate.matches))

    # Worth only falls, so a candidate that is still the best when measured again is the best.
    heap = [(-worth(c), order) for order, c in enumerate(candidates) if c.matches]
    heapq.heapify(heap)
    chosen: list[_Candidate] = []
    while heap:
        before, order = heapq.heappop(heap)
        candidate = candidates[order]
        if (now := -worth(candidate)) != before:
            heapq.heappush(heap, (now, order))
            continue
        # Texts are counted, not matches: a common word comes many times at once.
        own, chance = (
            len({m[0] for m in new(ms)}) for ms in (candidate.matches, candidate.by_chance)
        )
        least = max(min(3, len(finders) // 20), 1)
        expected = max(chance, candidate.least_by_chance)
        beats_chance = own - expected >= max(_MIN_DEVIATIONS * expected**0.5, least)
        is_always_there = len(new(candidate.matches)) >= _NEARLY_ALWAYS * candidate.cells
        is_vouched_for = is_stated and candidate.is_whole and own >= least
        is_always_there &= candidate.is_whole
        is_vouched_for |= candidate.is_never_amiss and own > 1
        if beats_chance or is_always_there or is_vouched_for:
            chosen.append(candidate)
            for row, start, end in candidate.matches:
                explained[row][start:end] = b"\1" * (end - start)
    return chosen
