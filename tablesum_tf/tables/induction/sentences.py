"""An example's sentence as words and facts, which any row could fill."""

import dataclasses
import functools
from typing import NamedTuple

from tablesum_tf.tables.copying.formats import Format, NumberFormat
from tablesum_tf.tables.induction.questions import stems


class Word(NamedTuple):
    text: str
    is_spaced: bool = True  # From the token before.


@dataclasses.dataclass(frozen=True)
class Fact:
    """A span that the table gives. Two are equal if they say the same of any row.

    Attributes:
        formula: Empty for a span that nothing explains.
        part: Which part of a date or name it is, or a number's scale and spelling.
        is_figure: A number, or a computed name. Plain names and dates go with any sentence.
        cell, written: In this example.
    """

    formula: str
    part: str = ""
    is_spaced: bool = True
    is_figure: bool = dataclasses.field(default=True, compare=False)
    format: Format | None = dataclasses.field(default=None, compare=False)
    cell: str = dataclasses.field(default="", compare=False)
    written: str = dataclasses.field(default="", compare=False)

    @property
    def is_percentage(self) -> bool:
        return isinstance(self.format, NumberFormat) and self.format.scale == 2

    @property
    def half_unit(self) -> float:
        """A smaller value is written as 0."""
        if not isinstance(self.format, NumberFormat) or self.format.digits:
            return 0.0
        return float(0.5 * 10.0 ** -(self.format.scale + self.format.max_decimals))

    @property
    def is_rounded(self) -> bool:
        if not isinstance(self.format, NumberFormat) or not self.cell:
            return False
        exact = dataclasses.replace(self.format, max_decimals=9, digits=0, rounding="nearest")
        return exact(self.cell) != self.format(self.cell)


@dataclasses.dataclass(frozen=True)
class Choice:
    """Words that depend on a condition. `number` is that of its tree."""

    number: int
    is_spaced: bool = False


Token = Word | Fact | Choice
Wording = tuple[Token, ...]


@dataclasses.dataclass(frozen=True)
class Sentence:
    """Attributes:
    row: The number of its example.
    position: Where it stands in that text, from 0 to 1.
    breaks: The line ends before it.
    is_mended: Its `wording` corrects a slip or typo of its `text`.
    """

    row: int
    text: str
    wording: Wording
    position: float
    weight: float = 1.0
    breaks: int = 0
    is_mended: bool = False

    def mended(self, wording: Wording) -> "Sentence":
        if wording == self.wording:
            return self
        return dataclasses.replace(self, wording=wording, is_mended=True)

    def followed_by(self, other: "Sentence") -> "Sentence":
        head, *tail = other.wording
        if isinstance(head, Word):
            head = head._replace(is_spaced=True)
        else:
            head = dataclasses.replace(head, is_spaced=True)
        return dataclasses.replace(
            self,
            text=f"{self.text} {other.text}",
            wording=(*self.wording, head, *tail),
            is_mended=self.is_mended or other.is_mended,
        )

    @functools.cached_property
    def facts(self) -> list[Fact]:
        return facts_of(self.wording)

    @functools.cached_property
    def words(self) -> list[str]:
        return words_of(self.wording)

    @functools.cached_property
    def stems(self) -> set[str]:
        return stems(" ".join(self.words))

    @functools.cached_property
    def figures(self) -> frozenset[str]:
        return frozenset(fact.formula for fact in self.facts if fact.is_figure and fact.formula)

    @property
    def is_explained(self) -> bool:
        return all(fact.formula for fact in self.facts)


class Slip(NamedTuple):
    """A number that its row does not give. `formula` is what other texts have there, if known."""

    row: int
    written: str
    formula: str = ""
    format: Format | None = None


def facts_of(wording: Wording) -> list[Fact]:
    return [token for token in wording if isinstance(token, Fact)]


def words_of(wording: Wording) -> list[str]:
    return [token.text.lower() for token in wording if isinstance(token, Word)]
