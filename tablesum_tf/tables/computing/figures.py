"""The numbers that the training texts state, grouped by where in the wording they stand."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.tables.copying.formats import NUMBER_WORDS
from tablesum_tf.tables.schema.attributes import Measured
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize

Floats = NDArray[np.float64]
SCALES = (1, 100, 0.01, 1e-3, 1e-6, 1e-9)  # At which a format may write a value.
_WORDS = {word: value for value, word in enumerate(NUMBER_WORDS["word"])}
_COMMON_SHARE, _NUMBER, _RARE = 0.1, "#", "*"


class Figures(NamedTuple):
    """For each: its table's number, its value, and half a unit of its last digit."""

    rows: NDArray[np.int64]
    values: Floats
    slack: Floats

    def take(self, which: Any) -> "Figures":
        return Figures(self.rows[which], self.values[which], self.slack[which])

    def match(self, results: Floats) -> NDArray[np.bool_]:
        """`results` are `(..., figures)`. The sign is left out, as words may give it."""
        return np.asarray(np.abs(np.abs(results) - np.abs(self.values)) <= self.slack)


def is_held_out(rows: Any) -> Any:
    """A formula is chosen on two thirds of the tables, and must hold on the others."""
    return rows % 3 == 2


def wording(schema: Schema, table: Table) -> list[str]:
    """The summary's tokens in lower case, with a column's number in place of each text cell."""
    text = table.summaries[0]
    for record in table.typed:
        for index, cell in record.cells.items():
            is_name = not isinstance(schema.attributes[index], Measured) and len(cell.text) > 2
            if is_name and index not in schema.formulas and not read_numeral(cell.text):
                text = text.replace(cell.text, f" {chr(0xE000 + index)} ")
    return [token.text.lower() for token in tokenize(text)]


def numbers(words: Sequence[str], mark: str) -> Iterator[tuple[int, float, float]]:
    """Each number's position, value and slack."""
    for at, word in enumerate(words):
        if word in _WORDS:
            yield at, _WORDS[word], 1e-6
        elif word[-1].isdigit() and (numeral := read_numeral(word)) and mark in numeral.values:
            yield at, numeral.values[mark], 0.500001 / 10 ** len(word.partition(mark)[2])


def decimal_mark(texts: Sequence[Sequence[str]]) -> str:
    numerals = (read_numeral(word) for words in texts for word in words if word[-1].isdigit())
    marks = collections.Counter(numeral.mark for numeral in numerals if numeral)
    return "," if marks[","] > marks["."] else "."


def by_place(texts: Sequence[Sequence[str]]) -> list[Figures]:
    """Numbers share a place if the same common words stand around them. The fullest come first."""
    counts = collections.Counter(word for words in texts for word in set(words))
    places, mark = collections.defaultdict(list), decimal_mark(texts)
    for row, words in enumerate(texts):
        found = list(numbers(words, mark))
        plain = [w if counts[w] >= _COMMON_SHARE * len(texts) else _RARE for w in words]
        for at, *_ in found:
            plain[at] = _NUMBER
        seen: collections.Counter[tuple[str, ...]] = collections.Counter()
        for at, value, slack in found:
            seen[context := tuple(plain[max(at - 2, 0) : at + 2])] += 1
            places[context, seen[context]].append((row, value, slack))
    fullest = sorted(places.values(), key=len, reverse=True)
    return [Figures(*map(np.array, zip(*figures, strict=True))) for figures in fullest]
