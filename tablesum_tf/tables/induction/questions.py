"""The yes-or-no questions about a row on which its wording may turn."""

import functools
import operator
import re
from typing import NamedTuple

from tablesum_tf.tables.schema.numbers import plain

TESTS = {">": operator.gt, ">=": operator.ge, "==": operator.eq}
BLANK = "blank"
_STEM = 5
_NAME = r"(\w+|\[([^\]]|\]\])*\])"


class Question(NamedTuple):
    """`left sign right`, where `right` is a formula, a number or a text in quotes; or `BLANK`."""

    left: str
    sign: str
    right: str = ""

    @property
    def formula(self) -> str:
        if self.sign == BLANK:
            return f"blank({self.left})"
        return f"{self.left} {self.sign} {self.right}"

    @property
    def is_comparison(self) -> bool:
        """Whether it asks which of two is larger, or for a sign."""
        return self.sign in (">", ">=") and not self.limit

    @property
    def is_limit(self) -> bool:
        """Whether it asks for the side of a number other than 0."""
        return self.sign in (">", ">=") and bool(self.limit)

    @property
    def is_one(self) -> bool:
        """Whether it asks for a count that takes the singular."""
        return self.sign == "==" and self.right in ("1", "-1")

    @property
    def limit(self) -> float | None:
        """`right`, if it is a number."""
        return float(self.right) if re.fullmatch(r"-?[0-9.]+", self.right) else None

    def compares(self, formula: str) -> bool:
        """Whether it asks which is larger of `formula` and another quantity."""
        return self.is_comparison and self.limit is None and formula in (self.left, self.right)


def stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"[^\W\d_]{4,}", text.lower())}


def emptiness(formula: str) -> Question | None:
    """For a list of names, whether it has none."""
    if found := re.match(r"join\((?:ranked\(-?)?where\((.+? [<>]=? (?:\(.+?\)|[^,]+)), ", formula):
        return Question(f"sum({found[1]})", "==", "0")
    return None


def absence(formula: str) -> Question | None:
    """Whether a list is empty, or a cell blank. Any other missing value is just a gap."""
    return emptiness(formula) or (Question(formula, BLANK) if is_cell(formula) else None)


def is_cell(formula: str) -> bool:
    return bool(re.fullmatch(rf"({_NAME}\.)?{_NAME}", formula))


def at_limit(formula: str, limit: float, below: float) -> Question:
    """The test that puts `below`, the largest example under the limit, on its "no" side."""
    return Question(formula, ">=" if limit > below and limit else ">", plain(limit))


def is_ranked(formula: str) -> bool:
    return "rank" in formula or "max(" in formula or "min(" in formula


def is_within(part: str, formula: str) -> bool:
    """`sales` is within `sales - costs`, but not within `sales_before` or `[sales before]`."""
    return _terms_on_lines(part) in _terms_on_lines(formula)


@functools.lru_cache(1 << 12)
def _terms_on_lines(formula: str) -> str:
    return "".join(f"\n{term[0]}\n" for term in re.finditer(rf"{_NAME}|\S", formula))
