"""Sorts the words that a decoder may write, so that a search can keep to what a table backs."""

import enum
import itertools
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.text.tokens import Phrase, Token

_CLOCK_SUFFIXES = {"am", "pm"}
_SEPARATOR = " ; "  # Between numbers that are aligned together.


def stems(text: str) -> set[str]:
    """The first letters of each word, so that "euros" and "Euro" agree."""
    return {word.removesuffix("s")[:5] for word in re.findall(r"[^\W\d_]{3,}", text.casefold())}


def table_stems(table: Table, formats: Formats) -> set[str]:
    cells = (cell.text for record in table.typed for cell in record.cells.values())
    return stems(" ".join({*cells, *(offer.text for offer in formats.offers(table.typed))}))


class WordClass(enum.IntEnum):
    OTHER = 0
    BACKED = 1  # Starts or ends with a digit.
    UNBACKED = 2
    HOUR = 3  # Unbacked, unless a clock's suffix follows.
    CLOCK = 4
    LINK = 5  # Would make one number of its neighbours.
    MINUS = 6


# For a strict search: each state's next, for each kind of word in the order above; -1 forbids.
TRANSITIONS = (
    (0, 1, -1, 3, 0, 0, 2),  # Free.
    (0, 1, -1, 3, 0, 2, 2),  # After a number.
    (0, -1, -1, -1, 0, 2, 2),  # A number here would become part of another.
    (-1, -1, -1, -1, 0, -1, -1),  # After an hour.
)


class WordClassifier:
    """Sorts a vocabulary, and each table's own words, for `TRANSITIONS`.

    Args:
        tolerance: How far a number may lie from the cell that backs it.
        wording_numbers: Those that need no cell.
        words_needing_a_cell: Their stems.
    """

    def __init__(
        self,
        entries: Sequence[Phrase],
        aligner: Aligner,
        formats: Formats,
        tolerance: float,
        wording_numbers: Collection[str] = (),
        words_needing_a_cell: Iterable[str] = (),
    ) -> None:
        self._aligner, self._formats, self._tolerance = aligner, formats, tolerance
        self._wording_numbers = set(wording_numbers)
        self._ids_by_stem: dict[str, list[int]] = {stem: [] for stem in words_needing_a_cell}
        for at, entry in enumerate(entries if self._ids_by_stem else ()):
            for stem in stems(" ".join(token.text for token in entry)) & self._ids_by_stem.keys():
                self._ids_by_stem[stem].append(at)
        self._fixed = np.array([_plain_class(entry) for entry in entries], np.int8)
        self._has_clock = WordClass.CLOCK in self._fixed
        self._numbers = {
            at: entry[0] for at, entry in enumerate(entries) if entry and _is_number(entry[0])
        }

    def __call__(self, table: Table, own_words: Collection[Token]) -> NDArray[np.int8]:
        classes = np.concatenate([self._fixed, np.zeros(len(own_words), np.int8)])
        tokens = self._numbers | dict(enumerate(own_words, len(self._fixed)))
        unbacked = self._unbacked(table, tokens.values())
        for at, token in tokens.items():
            classes[at] = self._class(token, token.text in unbacked and not token.source)
        if self._ids_by_stem:
            lacking = self._ids_by_stem.keys() - table_stems(table, self._formats)
            classes[[at for stem in lacking for at in self._ids_by_stem[stem]]] = WordClass.UNBACKED
        return classes

    def _unbacked(self, table: Table, tokens: Iterable[Token]) -> set[str]:
        """The texts of those numbers that align with no cell. A faithful copy is backed."""
        backed = self._wording_numbers | {
            offer.text
            for offer in self._formats.offers(table.typed)
            if self._formats.slots[offer.slot].format.is_faithful
        }
        numbers = sorted({t.text for t in tokens if _is_number(t) and not t.source} - backed)
        spans = self._aligner.fitting_spans(table, _SEPARATOR.join(numbers), self._tolerance)
        ends = {end for _, end in spans}
        starts = itertools.accumulate((len(n) + len(_SEPARATOR) for n in numbers), initial=0)
        return {n for n, start in zip(numbers, starts, strict=False) if start + len(n) not in ends}

    def _class(self, token: Token, is_unbacked: bool) -> WordClass:
        if token.joins_left or is_unbacked:
            may_be_hour = self._has_clock and _is_hour(token.text) and not token.joins_left
            return WordClass.HOUR if may_be_hour else WordClass.UNBACKED
        return WordClass.BACKED if token.text[0].isdigit() or _is_number(token) else WordClass.OTHER


def _is_number(token: Token) -> bool:
    return "0" <= token.text[-1:] <= "9"


def _is_hour(number: str) -> bool:
    return number.isdigit() and len(number) <= 2


def is_clock(token: Token) -> bool:
    return token.text.lower()[: 2 if token.joins_left else None] in _CLOCK_SUFFIXES


def _plain_class(entry: Phrase) -> WordClass:
    if entry and is_clock(entry[0]):
        return WordClass.CLOCK
    if entry and entry[-1] == Token("-", joins_right=True):
        return WordClass.MINUS
    joins_both = len(entry) == 1 and entry[0].joins_left and entry[0].joins_right
    return WordClass.LINK if joins_both and entry[0].text in ("", ".", ",") else WordClass.OTHER
