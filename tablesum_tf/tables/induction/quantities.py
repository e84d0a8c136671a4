"""The values of formulas, and the answers to questions, for every table at once."""

import functools
import math
import re
from typing import cast

import numpy as np

from tablesum_tf.tables.alignment.evidence import Floats
from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.induction.questions import (
    BLANK,
    TESTS,
    Question,
)
from tablesum_tf.tables.schema.attributes import Measured
from tablesum_tf.tables.schema.formulas import Value, only
from tablesum_tf.tables.schema.functions import CellIndex

# A count is expected to reach 1 some day if an example is as small as this, or as small a part of
# the largest.
_SMALL_COUNT = 5
_SMALL_LARGEST_COUNT = 200


class Quantities:
    """The values of formulas in the examples' tables, which come first, and in other tables.

    Attributes:
        known: Questions that other wording turns on, which are cheap to ask again.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.known: set[Question] = set()
        self.values = functools.cache(self._values)
        self.numbers = functools.cache(self._numbers)
        self.answers = functools.cache(self._answers)
        self.sides = functools.cache(self._sides)
        self.cells = functools.cache(self._cells)
        self.is_number = functools.cache(self._is_number)
        self.is_date = functools.cache(self._is_date)
        self.bits_of_range = functools.cache(self._bits_of_range)

    def _values(self, formula: str) -> list[Value]:
        schema = self.contents.schema
        found = [at for at in schema.formulas if schema.attributes[at].formula == formula]
        if not found:
            compute = schema.parse(formula)
            return [only(compute(table.typed)) for table in self.contents.tables]
        # The tables have it worked out already.
        attribute, values = schema.attributes[found[0]], []
        for table in self.contents.tables:
            text = next((r.cells[found[0]].text for r in table.typed if found[0] in r.cells), "")
            is_number = text and isinstance(attribute, Measured)
            values.append(
                Value(cast(Measured, attribute).value(text) if is_number else math.nan, text)
            )
        return values

    def _numbers(self, formula: str) -> Floats:
        return np.round([value.number for value in self.values(formula)], 9)

    def _answers(self, question: Question) -> Floats:
        """`(tables,)`: 1, 0, or NaN where a cell is missing."""
        texts = np.array([value.text for value in self.values(question.left)])
        if question.sign == BLANK:
            return np.array(texts == "", float)
        if question.right.startswith('"'):
            return np.where(texts == "", np.nan, texts == question.right[1:-1])
        left = self.numbers(question.left)
        right = self.numbers(question.right) if question.limit is None else question.limit
        return np.asarray(TESTS[question.sign](left, right) + 0.0 * left * right)

    def _cells(self, formula: str) -> set[CellIndex]:
        """Those that it is worked out from, in the first table that gives it a value."""
        compute = self.contents.schema.parse(formula)
        values = (only(compute(table.typed)) for table in self.contents.tables)
        return next((set(value.cells) for value in values if value.text), set())

    def _sides(self, sign: Question) -> Floats:
        """`(tables,)`: 1 for a yes, -1 for a no, and 0 for a tie or a missing cell."""
        is_decided = self.answers(sign._replace(sign="==")) == 0
        return np.where(is_decided, 2 * self.answers(sign) - 1, 0)

    def cells_of(self, sign: Question) -> set[CellIndex]:
        """Those that a comparison is worked out from."""
        return self.cells(sign.left) | (self.cells(sign.right) if sign.limit is None else set())

    def are_alike(self, one: Question, other: Question, rows: list[int] | None = None) -> bool:
        """Whether they are tests of one kind, which nearly all `rows` answer alike, or unlike."""
        differences = np.abs(self.answers(one) - self.answers(other))[rows or slice(None)]
        return one.sign[0] == other.sign[0] and not 0.05 < np.nanmean(differences) < 0.95

    def _is_date(self, formula: str) -> bool:
        return any(re.match(r"\d{4}-\d\d", value.text) for value in self.values(formula))

    def _is_number(self, formula: str) -> bool:
        values = [value for value in self.values(formula) if value.text]
        is_measured = bool(values) and all(math.isfinite(value.number) for value in values)
        return is_measured and not self.is_date(formula)

    def is_whole(self, formula: str) -> bool:
        return not np.nansum(self.numbers(formula) % 1)

    def _bits_of_range(self, formula: str) -> float:
        """What it costs to say that a limit lies among its values."""
        numbers = self.numbers(formula)
        numbers = numbers[np.isfinite(numbers)]
        return limit_between(float(numbers.min()), float(numbers.max())).bits

    def is_small(self, formula: str) -> bool:
        sizes = np.abs(self.numbers(formula))
        least, most = np.nanmin(sizes), np.nanmax(sizes)
        return bool(least <= _SMALL_COUNT or _SMALL_COUNT * least <= most <= _SMALL_LARGEST_COUNT)

    def may_be_one(self, formula: str) -> bool:
        numbers = self.numbers(formula)
        is_constant = np.nanmin(numbers) == np.nanmax(numbers) != 1
        return self.is_whole(formula) and self.is_small(formula) and not is_constant

    def question_of_one(self, formula: str) -> Question:
        """A day early is one day too."""
        is_signed = (self.numbers(formula) < 0).any()
        return Question(f"abs({formula})" if is_signed else formula, "==", "1")
