"""Finds the numbers in a summary that its table does not back, and keeps a search from them."""

import collections
import enum
import functools
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.tables.copying.formats import Formats, NumberFormat
from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import GLUE, Phrase, Token, number_spans, tokenize

_CLOCK_SUFFIXES = {"am", "pm"}


class Backing(NamedTuple):
    """A cell that backs a number, which lies `off` from its value."""

    cell: CellIndex
    off: float = 0.0


class Support:
    """The numbers that one table gives.

    A number cell backs its value, also in each of its `formats`, and all within `tolerance` of
    those. Any other cell, such as 10-20, backs just the numbers in it and in its formats. A key
    backs only those in its formats.
    """

    def __init__(self, table: Table, schema: Schema, formats: Formats, tolerance: float) -> None:
        self._values: list[tuple[float, float, CellIndex]] = []  # Each with its slack.
        self._spellings: dict[str, list[CellIndex]] = collections.defaultdict(list)
        self.table, self.formats, self._mark = table, formats, formats.mark
        keys = schema.keys
        for at, record in enumerate(table.typed):
            for index, (_, text) in record.cells.items():
                for number, value, slack in () if index in keys else _given(text, tolerance):
                    self._spellings[number].append((at, index))
                    self._values.append((value, slack, (at, index)))
        for offer in formats.offers(table.typed):
            index, written_as, _ = formats.slots[offer.slot]
            if isinstance(written_as, NumberFormat) and written_as.is_faithful:
                self._add(offer.text, written_as.mark, tolerance, (offer.record, index))
            elif written_as.is_faithful:
                self._add(offer.text, "", 0, (offer.record, index))

    def _add(self, text: str, mark: str, slack: float, cell: CellIndex) -> None:
        """Without a decimal `mark`, only the spellings count."""
        for number, value in _values(text, mark):
            self._spellings[number].append(cell)
            self._values += [(value, slack, cell)] * bool(mark)

    def backings(self, number: str) -> Iterator[Backing]:
        """Those that spell it so come first."""
        yield from map(Backing, self._spellings.get(number, ()))
        for _, written in _values(number, self._mark):
            near = [
                (off, cell) for x, slack, cell in self._values if (off := abs(written - x)) <= slack
            ]
            yield from (Backing(cell, off) for off, cell in sorted(near))

    def backs(self, number: str) -> bool:
        return any(self.backings(number))

    def unsupported(self, summary: str) -> list[str]:
        return [number for number in figures(summary) if not self.backs(number)]


def unsupported_share(supports: Iterable[Support], texts: Sequence[str]) -> float:
    """The percentage of all the numbers in `texts` that their tables do not back."""
    backed = [
        support.backs(number)
        for support, text in zip(supports, texts, strict=True)
        for number in figures(text)
    ]
    return 100 * backed.count(False) / max(len(backed), 1)


def figures(text: str) -> list[str]:
    """The numbers of a text. An hour such as 10am is no figure."""
    tokens = tokenize(text)
    return [tokens[at].text for at in figure_positions(tokens)]


def figure_positions(tokens: Sequence[Token]) -> list[int]:
    return [
        at
        for at, (token, following) in enumerate(itertools.pairwise([*tokens, GLUE]))
        if _is_number(token) and not (_is_hour(token.text) and _is_clock(following))
    ]


def _is_number(token: Token) -> bool:
    return "0" <= token.text[-1:] <= "9"


def _is_hour(number: str) -> bool:
    return number.isdigit() and len(number) <= 2


def _is_clock(token: Token) -> bool:
    return token.text.lower()[: 2 if token.joins_left else None] in _CLOCK_SUFFIXES


def _numbers(text: str) -> list[str]:
    return [text[start:end] for start, end in number_spans(text)]


@functools.lru_cache(maxsize=1 << 14)
def _values(text: str, mark: str) -> list[tuple[str, float]]:
    """Each number in `text`, and its value; NaN for the like of 1.2.3."""
    numerals = ((number, read_numeral(number)) for number in _numbers(text))
    return [
        (n, each.values.get(mark, each.likeliest) if each else math.nan) for n, each in numerals
    ]


@functools.lru_cache(maxsize=1 << 14)
def _given(cell: str, tolerance: float) -> list[tuple[str, float, float]]:
    """Each number in a cell, its value and its slack."""
    is_number = parse_number(cell) is not None
    return [(n, value, tolerance * (is_number or n == cell)) for n, value in _values(cell, ".")]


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
    """Sorts a vocabulary, and each table's own words, for `TRANSITIONS`. `constants` are numbers
    that need no cell, and `bound` the stems of words that need one."""

    def __init__(
        self, entries: Sequence[Phrase], constants: Collection[str] = (), bound: Iterable[str] = ()
    ) -> None:
        self._constants = constants
        self._bound: dict[str, list[int]] = {stem: [] for stem in bound}
        for at, entry in enumerate(entries if self._bound else ()):
            for stem in stems(" ".join(token.text for token in entry)) & self._bound.keys():
                self._bound[stem].append(at)
        self._fixed = np.array([_plain_class(entry) for entry in entries], np.int8)
        self._has_clock = WordClass.CLOCK in self._fixed
        self._numbers = {at: e[0] for at, e in enumerate(entries) if e and _is_number(e[0])}

    def __call__(self, support: Support, own_words: Iterable[Token]) -> NDArray[np.int8]:
        own = np.array([self._class(token, support) for token in own_words], np.int8)
        classes = np.concatenate([self._fixed, own])
        for at, token in self._numbers.items():
            classes[at] = self._class(token, support)
        if self._bound:
            lacking = self._bound.keys() - table_stems(support.table, support.formats)
            classes[[at for stem in lacking for at in self._bound[stem]]] = WordClass.UNBACKED
        return classes

    def _class(self, token: Token, support: Support) -> WordClass:
        numbers = (number for number in _numbers(token.text) if number not in self._constants)
        if token.joins_left or not all(map(support.backs, numbers)):
            may_be_hour = self._has_clock and _is_hour(token.text) and not token.joins_left
            return WordClass.HOUR if may_be_hour else WordClass.UNBACKED
        return WordClass.BACKED if token.text[0].isdigit() or _is_number(token) else WordClass.OTHER


def _plain_class(entry: Phrase) -> WordClass:
    if entry and _is_clock(entry[0]):
        return WordClass.CLOCK
    if entry and entry[-1] == Token("-", joins_right=True):
        return WordClass.MINUS
    joins_both = len(entry) == 1 and entry[0].joins_left and entry[0].joins_right
    return WordClass.LINK if joins_both and entry[0].text in ("", ".", ",") else WordClass.OTHER
