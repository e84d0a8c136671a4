"""Lists the words of a text, and gives each known opposite the figure whose sign it states."""

import collections
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tablesum_tf.tables.checking.facts import is_list
from tablesum_tf.tables.checking.negation import Denied, negation_of
from tablesum_tf.tables.checking.opposites import EXTREME, Leaning
from tablesum_tf.tables.checking.passages import FIGURE, Passage, Term, masked
from tablesum_tf.tables.checking.precedents import Context, context_of
from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.schema import Schema

# A word gives the sign of a figure, or is about a cell, that is at most so many terms away.
REACH = 6
# Which way round a signed figure is: what the form of its formula, an example, and the file count.
_FORM_VOTES, _TRUSTED_VOTES, _FILE_VOTES = 4, 5, 3
_GROWTH = re.compile(r"\((.+) - (.+)\) / \2\)?(, \d\))?$| - previous\(| - group_| / .+ - 1$")
_EXTREME = re.compile(r"(name_of_|at_)?(max|min)\(")
_SHRINKAGE = re.compile(r"\((.+) - (.+)\) / \1\)?(, \d\))?$|^previous\([^-]+ - [^/]+$")


class Word(NamedTuple):
    """`figure` is the signed one whose sign it gives, if it stands beside one."""

    term: Term
    sense: Hashable
    sentence: Sequence[Term]
    at: int
    figure: CellIndex | None

    @property
    def leaning(self) -> Leaning | None:
        return self.sense if isinstance(self.sense, Leaning) else None

    @property
    def span(self) -> tuple[int, int]:
        """With a negation just before it, as that is part of the claim."""
        first = negation_of(self.sentence, self.at) if self.leaning else None
        if first is None or any(term.text != "to" for term in self.sentence[first + 1 : self.at]):
            first = self.at
        return self.sentence[first].start, self.term.end

    @property
    def compares(self) -> bool:
        """It is a known opposite, or a comparative, as in "a quieter week than"."""
        if self.leaning:
            return True
        following = (term.text for term in self.sentence[self.at + 1 : self.at + 3])
        text = self.term.text
        return text.endswith("er") and text not in ("other", "rather") and "than" in following

    def context(self) -> Context:
        """A figure counts as the fact that it states."""
        terms = zip(self.sentence, masked(self.sentence), strict=True)
        return context_of([stand_in(t) if t.number else mask for t, mask in terms], self.at)

    def neighbours(self) -> tuple[str, str]:
        """The terms before and after it. A figure counts as the fact that it states."""
        terms = (
            self.sentence[at] if 0 <= at < len(self.sentence) else None
            for at in (self.at - 1, self.at + 1)
        )
        before, after = ("." if not t else stand_in(t) if t.number else t.text for t in terms)
        return before, after


def stand_in(term: Term) -> str:
    return f"{FIGURE}{term.cell[1]}" if term.cell else FIGURE


class Signs:
    """Learns from `passages` which way round each difference is: `sales - plan` or the reverse."""

    def __init__(self, schema: Schema, passages: Sequence[Passage]) -> None:
        self._schema = schema
        self._denied = Denied(passages)
        self._signed = _signed_attributes(schema, passages)
        self._votes = self._count_votes(passages)

    def agreement(self, passage: Passage, word: Word) -> int | None:
        """1 if the word has its figure's sign, -1 if not, and 0 at zero. None if it is unknown."""
        if not word.leaning or not word.figure:
            return None
        orientation = self._orientation(word.figure[1], word.leaning)
        sign = word.leaning.sign * _sign(passage, word.figure, word.leaning)
        return orientation * sign if orientation else None

    def words(self, passage: Passage) -> Iterator[Word]:
        for sentence in passage.sentences:
            opposites = [at for at, term in enumerate(sentence) if term.leaning]
            figures = [
                at
                for at, term in enumerate(sentence)
                if term.number or (term.cell and states_a_list(passage, term.cell))
            ]
            for at, term in enumerate(sentence):
                sense: Hashable = term.text
                figure = None
                if leaning := term.leaning:
                    is_negated = negation_of(sentence, at) is not None
                    sense = leaning._replace(sign=-leaning.sign) if is_negated else leaning
                    figure = self._figure(sentence, at, figures, opposites)
                elif denied := self._denied.leaning(sentence, at):
                    sense = denied
                if term.text[0].isalpha() or term.number:
                    yield Word(term, sense, sentence, at, figure)

    def _figure(
        self, sentence: Sequence[Term], at: int, figures: Sequence[int], opposites: Sequence[int]
    ) -> CellIndex | None:
        """The cell whose sign an opposite gives: each must be the other's nearest."""
        if _is_extreme(sentence[at]):
            attributes = self._schema.attributes
            cells = (term.cell for term in sentence if term.cell)
            extremes = [cell for cell in cells if _EXTREME.match(attributes[cell[1]].formula)]
            is_plain = len({"max" in attributes[index].formula for _, index in extremes}) == 1
            is_alone = sum(map(_is_extreme, sentence)) == 1
            return extremes[0] if is_plain and is_alone else None
        nearest = nearest_of(sentence, at, figures)
        if nearest is None or nearest_of(sentence, nearest, opposites) != at:
            return None
        if nearest > at and sentence[nearest - 1].text == "from":  # "Up from -5.8" is no change.
            return None
        cell = sentence[nearest].cell
        return cell if cell and cell[1] in self._signed else None

    def _count_votes(self, passages: Sequence[Passage]) -> dict[tuple[int, str, bool], list[int]]:
        """By attribute, family and trust: 1 for each word that has its figure's sign, else -1."""
        votes = collections.defaultdict(list)
        for passage in passages:
            for word in self.words(passage):
                if word.figure and word.leaning:
                    vote = word.leaning.sign * _sign(passage, word.figure, word.leaning)
                    for family in {word.leaning.family, wider(word.leaning)}:
                        votes[word.figure[1], family, bool(passage.is_trusted)].append(vote)
        return votes

    def _orientation(self, index: int, leaning: Leaning) -> int:
        """1 if "rose" is for a positive value of the attribute, -1 for a negative, 0 if unknown."""
        formula, lean = self._schema.attributes[index].formula, 0.0
        if leaning.family == EXTREME:
            return 1
        if leaning.says_more:
            is_growth = not formula or is_list(formula) or bool(_GROWTH.search(formula))
            lean += _FORM_VOTES * (is_growth - bool(_SHRINKAGE.search(formula)))
        for is_trusted, weight in ((True, _TRUSTED_VOTES), (False, _FILE_VOTES)):
            votes = self._votes.get((index, leaning.family, is_trusted))
            votes = votes or self._votes.get((index, wider(leaning), is_trusted), [])
            lean += weight * sum(votes) / (len(votes) + (0 if is_trusted and votes else 3))
        return (lean > 1) - (lean < -1)


def _is_extreme(term: Term) -> bool:
    return term.leaning is not None and term.leaning.family == EXTREME


def wider(leaning: Leaning) -> str:
    """All the families that speak of more and less go together."""
    return "" if leaning.says_more and leaning.family != EXTREME else leaning.family


def _signed_attributes(schema: Schema, passages: Sequence[Passage]) -> set[int]:
    """The differences, the lists, and the columns that are sometimes negative."""
    formulas = {index: schema.attributes[index].formula for index in schema.formulas}
    signed = {index for index, formula in formulas.items() if " - " in formula or is_list(formula)}
    for record in (record for passage in passages for record in passage.table.typed):
        signed.update(index for index, cell in record.cells.items() if cell.text.startswith("-"))
    return signed


def states_a_list(passage: Passage, cell: CellIndex) -> bool:
    return is_list(passage.facts.schema.attributes[cell[1]].formula)


def _sign(passage: Passage, cell: CellIndex, leaning: Leaning) -> int:
    """That of a figure. A minimum, and a list of those below a limit, count as negative."""
    formula = passage.facts.schema.attributes[cell[1]].formula
    if leaning.family == EXTREME:
        return 1 if "max(" in formula else -1
    if is_list(formula):
        return -1 if " <" in formula else 1
    value = parse_number(passage.facts.text(cell)) or 0
    return (value > 0) - (value < 0)


def nearest_of(sentence: Sequence[Term], at: int, others: Sequence[int]) -> int | None:
    """A comma or the like between two terms counts as half of the reach."""

    def distance(other: int) -> float:
        between = sentence[min(at, other) + 1 : max(at, other)]
        steps = (REACH / 2 if t.text in ",;()" else t.text[0].isalpha() for t in between)
        return sum(steps)

    return min((other for other in others if distance(other) < REACH), key=distance, default=None)
