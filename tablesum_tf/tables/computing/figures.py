"""The numbers that the training texts state, grouped by where in the wording they stand."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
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
SCALES = (1, 100, 0.01, 1e-3, 1e-6, 1e-9, 1e3, 1e4, 1e5)  # At which a format may write a value.
_WORDS = {word: value for value, word in enumerate(NUMBER_WORDS["word"])}
_COMMON_SHARE, _NUMBER, _RARE, _MIN_FREE = 0.1, "#", "*", 500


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


def is_free(texts: Sequence[Sequence[str]]) -> bool:
    """Whether most are worded like no other, even without their rare words."""
    counts = collections.Counter(word for words in texts for word in set(words))
    plain = {
        tuple(w for w in words if w.isalpha() and counts[w] > len(texts) / 100) for words in texts
    }
    return 2 * len(plain) >= len(texts) >= _MIN_FREE


def name_words(name: str) -> list[str]:
    """Those of a column's name, cut short so that "Jul" and "July" agree."""
    return [word[:3] for word in re.findall(r"[^\W_]+", name.lower())]


def by_place(texts: Sequence[Sequence[str]], names: Iterable[str]) -> list[Figures]:
    """Numbers share a place if the same common words stand around them. The fullest come first.
    One of the columns' `names` that only some texts have may be that of the largest."""
    counts = collections.Counter(word for words in texts for word in set(words))
    named = {word for name in names for word in name_words(name)}
    for word in [w for w, count in counts.items() if w[:3] in named and count < 0.6 * len(texts)]:
        del counts[word]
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
    return [_rounded(Figures(*map(np.array, zip(*each, strict=True)))) for each in fullest]


def _rounded(place: Figures) -> Figures:
    """If all end in zeros, as in "about 113,900", those say nothing."""
    step = next((step for step in (1000, 100, 10) if not (place.values % step).any()), 0)
    return place._replace(slack=np.maximum(place.slack, 0.500001 * step))
