"""Splits a sentence that joins what other texts say apart, as in "Sales rose 5%; costs were $40".

Left whole, it would tie two messages together, and each would get the other's conditions.
"""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz.distance import Hamming

from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.sentences import Sentence, Token, Word, Wording

# Two clauses stay together if that is more than so many times as common as the second alone.
_JOINED_FOR_ONE_ALONE = 2
# A clause may differ from a known sentence in so many words, as "rose" does from "fell".
_MAX_OTHER_WORDS = 2

_Alone = Mapping[frozenset[str], Sequence[Wording]]  # Sentences with no joint, by their figures.


def with_clauses_apart(sentences: Sequence[Sentence]) -> list[Sentence]:
    alone = collections.defaultdict(list)
    for sentence in sentences:
        if not any(_joints(sentence.wording)):
            alone[sentence.figures].append(sentence.wording)
    counts = collections.Counter(sentence.figures for sentence in sentences)
    parted = []
    for sentence in sentences:
        clauses = _clauses(sentence, alone)
        last = clauses[-1].figures or sentence.figures
        is_habit = counts[sentence.figures] > _JOINED_FOR_ONE_ALONE * counts[last]
        parted += [sentence] if is_habit else clauses
    return parted


def _joints(wording: Wording) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    for at in range(1, len(wording) - 2):
        words = [token.text if isinstance(token, Word) else "" for token in wording[at : at + 2]]
        if words[0] in (",", ";") and words[1] in english.CONJUNCTIONS:
            yield at, at + 2
        elif words[0] == ";":
            yield at, at + 1


def _clauses(sentence: Sentence, alone: _Alone) -> list[Sentence]:
    """Two, if what follows a joint is known to be a sentence. After "and" it may lack its subject
    or its verb, so another text must have nearly the same words. A remark with no figure, as in
    "; none was late", is a sentence if what it follows is known to be one."""
    wording = sentence.wording
    for start, end in _joints(wording):
        rest = (_capitalised(wording[end]), *wording[end + 1 :])
        first = dataclasses.replace(sentence, wording=(*wording[:start], Word(".", False)))
        second = dataclasses.replace(sentence, wording=rest, breaks=0)
        are_two = first.figures and second.figures and first.figures.isdisjoint(second.figures)
        is_semicolon = end == start + 1
        if is_semicolon and first.figures and not second.figures and first.figures in alone:
            return [first, second]
        known = alone.get(second.figures, ())
        if are_two and any(is_semicolon or _are_alike(rest, other) for other in known):
            return [first, second]
    return [sentence]


def _are_alike(one: Wording, other: Wording) -> bool:
    is_aligned = len(one) == len(other) and one[0] == other[0]
    return is_aligned and Hamming.distance(one, other) <= _MAX_OTHER_WORDS


def _capitalised(token: Token) -> Token:
    """As the first of a sentence."""
    if isinstance(token, Word):
        return Word(token.text[:1].upper() + token.text[1:], False)
    return dataclasses.replace(token, is_spaced=False)
