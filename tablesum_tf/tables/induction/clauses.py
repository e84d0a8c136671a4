"""Splits a sentence that joins what other texts say apart, as in "Sales rose 5%; costs were $40".

Left whole, it would tie two messages together, and each would get the other's conditions.
"""

import collections
import dataclasses
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.questions import stems
from tablesum_tf.tables.induction.sentences import Sentence, Token, Word, Wording, words_of

# Two clauses stay together if that is more than so many times as common as the second alone.
_JOINED_FOR_ONE_ALONE = 2


class _Halves(NamedTuple):
    """`has_subject` says that the second is known to start like a sentence."""

    first: Sentence
    second: Sentence
    has_subject: bool

    @property
    def figures(self) -> tuple[frozenset[str], frozenset[str]]:
        return self.first.figures, self.second.figures


def with_clauses_apart(sentences: Sequence[Sentence]) -> list[Sentence]:
    alone = collections.Counter(s.figures for s in sentences if not any(_joints(s.wording)))
    openers = {_capitalised(sentence.wording[0]) for sentence in sentences}
    found = [_halves(sentence, alone, openers) for sentence in sentences]
    # Sentences with the same figures are all split or all kept, by their majority.
    votes = collections.defaultdict(list)
    for halves in filter(None, found):
        votes[halves.figures].append(halves.has_subject)
    apart = {
        figures
        for figures, own in votes.items()
        if 2 * sum(own) >= len(own) and len(own) <= _JOINED_FOR_ONE_ALONE * alone[figures[1]]
    }
    parted = []
    for sentence, halves in zip(sentences, found, strict=True):
        is_split = halves and halves.figures in apart
        parted += [halves.first, halves.second] if halves and is_split else [sentence]
    return parted


def _joints(wording: Wording) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    for at in range(1, len(wording) - 2):
        words = [token.text if isinstance(token, Word) else "" for token in wording[at : at + 2]]
        if words[0] in (",", ";") and words[1] in english.CONJUNCTIONS:
            yield at, at + 2
        elif words[0] == ";":
            yield at, at + 1


def _halves(
    sentence: Sentence, alone: Collection[frozenset[str]], openers: Collection[Token]
) -> _Halves | None:
    """At the first joint after which come figures that another text states `alone`."""
    wording = sentence.wording
    for start, end in _joints(wording):
        head = _capitalised(wording[end])
        first = dataclasses.replace(sentence, wording=(*wording[:start], Word(".", False)))
        second = dataclasses.replace(sentence, wording=(head, *wording[end + 1 :]), breaks=0)
        are_two = first.figures and second.figures and first.figures.isdisjoint(second.figures)
        if are_two and second.figures in alone:
            # "Costs were $40" starts with a column's name. "And beat its plan" has no subject.
            names_a_column = stems(" ".join(words_of((head,)))) & stems(" ".join(second.figures))
            is_semicolon = end == start + 1
            return _Halves(first, second, bool(is_semicolon or head in openers or names_a_column))
    return None


def _capitalised(token: Token) -> Token:
    """As the first of a sentence."""
    if isinstance(token, Word):
        return Word(token.text[:1].upper() + token.text[1:], False)
    return dataclasses.replace(token, is_spaced=False)
