"""Settles which formula a span states, where several fit it in its own example."""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence

from tablesum_tf.tables.copying.formats import NumberFormat, TextFormat
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.sentences import Fact, Sentence, Token, Word, Wording
from tablesum_tf.tables.schema.attributes import Number
from tablesum_tf.tables.schema.schema import Schema

_CellOf = Callable[[str, int], str]  # The text of a formula in the example with that number.
# Gives facts of a wording, each with its position and a key that the same place has in others.
_Places = Callable[[Wording], Iterator[tuple[int, Fact, Hashable]]]


def with_usual_formulas(
    sentences: Sequence[Sentence], places: _Places, cell: _CellOf
) -> list[Sentence]:
    """Of the formulas that fit a fact, it takes the one that fits most facts in its place."""
    mentions: dict[Hashable, list[tuple[int, Fact]]] = collections.defaultdict(list)
    for sentence in sentences:
        for _, fact, place in places(sentence.wording):
            mentions[place].append((sentence.row, fact))
    fits = {
        place: {
            formula: sum(_writes(cell(formula, row), fact) for row, fact in own)
            for formula in dict.fromkeys(fact.formula for _, fact in own if fact.formula)
        }
        for place, own in mentions.items()
    }
    settled = []
    for sentence in sentences:
        tokens = list(sentence.wording)
        for at, fact, place in places(sentence.wording):
            counts = fits[place]
            fitting = [formula for formula in counts if _writes(cell(formula, sentence.row), fact)]
            best = max(fitting, key=counts.__getitem__, default=None)
            if best and counts[best] > counts.get(fact.formula, 0):
                tokens[at] = dataclasses.replace(fact, formula=best, cell=cell(best, sentence.row))
        settled.append(dataclasses.replace(sentence, wording=tuple(tokens)))
    return settled


def figures_by_words(wording: Wording) -> Iterator[tuple[int, Fact, Hashable]]:
    """Each figure, placed by all the words around it. If half is paid, "A balance of $50 remains"
    fits what was paid too. But the same words state the same figure."""
    for at, token in enumerate(wording):
        if isinstance(token, Fact) and token.is_figure:
            yield at, token, (wording[:at], tuple(map(_in_singular, wording[at + 1 :])))


def names_by_turn(wording: Wording) -> Iterator[tuple[int, Fact, Hashable]]:
    """Each computed name, placed as the first, second and so on, for the wordings of one message.
    If one store leads in both sales and returns, its name alone fits either formula."""
    turns = itertools.count()
    for at, token in enumerate(wording):
        if isinstance(token, Fact) and token.is_figure and isinstance(token.format, TextFormat):
            yield at, token, next(turns)


def without_needless_formulas(
    sentences: Sequence[Sentence], schema: Schema, cell: _CellOf
) -> list[Sentence]:
    """On a day that a delivery is on time, its date is `due` as well as `arrived`. If `arrived`
    gives all that `due` does and more, and no sentence has both, the texts never give `due`."""
    mentions: dict[str, list[tuple[int, Fact]]] = collections.defaultdict(list)
    for sentence in sentences:
        for fact in sentence.facts:
            if fact.formula and fact.format:
                mentions[fact.formula].append((sentence.row, fact))

    def gives(formula: str, other: str) -> bool:
        """Whether `formula` gives every mention of the `other`."""
        kinds = {type(fact.format) for _, fact in [*mentions[formula], *mentions[other]]}
        if not mentions[formula]:
            kinds.add(NumberFormat)
        return len(kinds) == 1 and all(_writes(cell(formula, row), f) for row, f in mentions[other])

    # The search has chosen these over a cell that merely led in all the examples.
    found = [a.formula for a in schema.attributes if a.name == a.formula and isinstance(a, Number)]
    unused = [formula for formula in found if formula not in mentions]
    replacements = {}
    for needless, other in itertools.product(list(mentions), [*mentions, *unused]):
        is_wider = needless not in found if other in unused else not gives(needless, other)
        if is_wider and gives(other, needless):
            parts = ({(f.formula, f.part) for f in sentence.facts} for sentence in sentences)
            is_beside = any(
                formula == needless and (other, part) in own
                for own in parts
                for formula, part in own
            )
            if not is_beside:
                replacements[needless] = other

    def replaced(token: Token, row: int) -> Token:
        if not isinstance(token, Fact) or token.formula not in replacements:
            return token
        formula = replacements[token.formula]
        return dataclasses.replace(token, formula=formula, cell=cell(formula, row))

    return [
        dataclasses.replace(s, wording=tuple(replaced(token, s.row) for token in s.wording))
        for s in sentences
    ]


def _in_singular(token: Token) -> Token:
    if isinstance(token, Word):
        return token._replace(text=english.SINGULAR_VERBS.get(token.text, token.text))
    return token


def _writes(cell: str, fact: Fact) -> bool:
    return bool(fact.format and cell and fact.format(cell) == fact.written)
