"""Finds the numbers in a summary that its table does not back, and keeps a search from them."""

import collections
import enum
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.errors import log
from tablesum_tf.tables.copying.formats import Formats, NumberFormat
from tablesum_tf.tables.schema.attributes import list_choices, parse_number
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import GLUE, Phrase, Token, number_spans, tokenize

_CLOCK_SUFFIXES = {"am", "pm"}


class Support:
    """The numbers that one table gives.

    A number cell backs its value, also in each of its `formats`, and all within `tolerance` of
    those. Any other cell, such as 10-20, backs just the numbers in it and in its formats. A key
    backs only those in its formats.
    """

    def __init__(self, table: Table, schema: Schema, formats: Formats, tolerance: float) -> None:
        texts = [
            (text, parse_number(text) is not None)
            for record in table.records
            for name, text in record.cells.items()
            if schema.index_of(name) not in schema.keys
        ]
        self._values = [(value, tolerance * is_number) for value, is_number in _values(texts, ".")]
        self._spellings = {number for text, _ in texts for number in _numbers(text)}
        for offer in formats.offers(table.typed):
            if (cell_format := formats.slots[offer.slot].format).is_faithful:
                self._spellings.update(_numbers(offer.text))
                if isinstance(cell_format, NumberFormat):
                    numeral = read_numeral(offer.text)
                    if numeral and cell_format.mark in numeral.values:
                        self._values.append((numeral.values[cell_format.mark], tolerance))
        marks = (
            slot.format.mark for slot in formats.slots if isinstance(slot.format, NumberFormat)
        )
        self._mark = next(marks, ".")

    def backs(self, number: str) -> bool:
        if number in self._spellings:
            return True
        written = [value for value, _ in _values([(number, True)], self._mark)]
        return any(abs(x - value) <= slack for x in written for value, slack in self._values)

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


def warn_of_invented_numbers(texts: Sequence[Sequence[Token]]) -> None:
    """Of training texts: a number that is neither copied nor a constant cannot be learned."""
    numbers = [{t.text for t in tokens if not t.copied and _is_number(t)} for tokens in texts]
    counts = collections.Counter(number for each in numbers for number in each)
    rare = [
        found for each in numbers if (found := {n for n in each if 50 * counts[n] < len(texts)})
    ]
    if 20 * len(rare) > len(texts):
        log.warning(
            "%.0f%% of the texts have a number that no cell gives, such as %s. The model can only "
            "guess those: add a column for them.",
            100 * len(rare) / len(texts),
            list_choices([min(found) for found in rare[:3]]),
        )


def figures(text: str) -> list[str]:
    """The numbers of a text. An hour such as 10am is no figure."""
    tokens = tokenize(text)
    return [
        token.text
        for token, following in zip(tokens, [*tokens[1:], GLUE], strict=False)
        if _is_number(token) and not (_is_hour(token.text) and _is_clock(following))
    ]


def _is_number(token: Token) -> bool:
    return token.text[-1:].isascii() and token.text[-1:].isdigit()


def _is_hour(number: str) -> bool:
    return number.isdigit() and len(number) <= 2


def _is_clock(token: Token) -> bool:
    return token.text.lower()[: 2 if token.joins_left else None] in _CLOCK_SUFFIXES


def _numbers(text: str) -> list[str]:
    return [text[start:end] for start, end in number_spans(text)]


def _values(texts: Iterable[tuple[str, bool]], mark: str) -> list[tuple[float, bool]]:
    return [
        (numeral.values.get(mark, numeral.likeliest), flag)
        for text, flag in texts
        for number in _numbers(text)
        if (numeral := read_numeral(number))
    ]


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
    """Sorts a vocabulary, and each table's own words, for `TRANSITIONS`."""

    def __init__(self, entries: Sequence[Phrase]) -> None:
        self._fixed = np.array([_plain_class(entry) for entry in entries], np.int8)
        self._has_clock = WordClass.CLOCK in self._fixed
        self._numbers = {at: e[0] for at, e in enumerate(entries) if e and _is_number(e[0])}

    def __call__(self, support: Support, own_words: Iterable[Token]) -> NDArray[np.int8]:
        own = np.array([self._class(token, support) for token in own_words], np.int8)
        classes = np.concatenate([self._fixed, own])
        for at, token in self._numbers.items():
            classes[at] = self._class(token, support)
        return classes

    def _class(self, token: Token, support: Support) -> WordClass:
        if token.joins_left or not all(map(support.backs, _numbers(token.text))):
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
