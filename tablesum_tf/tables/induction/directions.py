"""Aligns the words of direction in a sentence, such as "rose" and "above", with its signs.

With two directions in a sentence, ten texts show each wording in only a few of its forms. But the
words come in the order of what they are about, so the evidence of all the wordings can be pooled.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.growing import Grower
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, stems
from tablesum_tf.tables.induction.sentences import Choice, Fact, Sentence, Token, Word, Wording
from tablesum_tf.tables.induction.trees import Tree
from tablesum_tf.tables.schema.functions import CellIndex

_MAX_DIRECTIONS = 4


class _Slot(NamedTuple):
    """A position in a `frame`, which is a wording with None for each word of direction."""

    frame: tuple[Token | None, ...]
    at: int


class _Use(NamedTuple):
    """One word of direction in one sentence. `leaning` is 1 or -1."""

    sentence: int
    slot: _Slot
    word: str
    leaning: int
    answer: bool


class _Topic(NamedTuple):
    """What one sign is about and the others are not: cells, and the stems of their headings."""

    cells: set[CellIndex]
    stems: set[str]


Uses = Mapping[Question, Sequence[_Use]]


def choose_directions(
    sentences: Sequence[Sentence], grower: Grower, trees: list[Tree[Wording]]
) -> list[Sentence]:
    """The sentences with a choice for each such word whose opposite the examples have too. The
    choices' trees are added to `trees`."""
    signs = [edge for edge in grower.menu.edges if edge.is_comparison]
    alignments = _alignments(sentences, signs, grower.quantities)
    aligned = max(alignments, key=lambda uses: _evidence(uses, grower.quantities), default={})
    grown = {sign: _grown(sign, uses, sentences, grower) for sign, uses in aligned.items()}
    sound = {sign: _agreeing(aligned[sign]) for sign in grown if grown[sign].question == sign}
    opposites = _opposites([use for uses in aligned.values() for use in _agreeing(uses)])
    wordings = [list(sentence.wording) for sentence in sentences]
    for sign, uses in sound.items():
        for use in (use for use in uses if use.slot in opposites):
            wording, at = wordings[use.sentence], use.slot.at
            if_yes = use.leaning if use.answer else -use.leaning
            yes, no = (
                Tree[Wording]([], (Word(opposites[use.slot][leaning], wording[at].is_spaced),))
                for leaning in (if_yes, -if_yes)
            )
            tree = dataclasses.replace(grown[sign], yes=yes, no=no)
            if tree not in trees:
                trees.append(tree)
            wording[at] = Choice(trees.index(tree))
    return [
        dataclasses.replace(sentence, wording=tuple(wording))
        for sentence, wording in zip(sentences, wordings, strict=True)
    ]


def _alignments(
    sentences: Sequence[Sentence], signs: Sequence[Question], quantities: Quantities
) -> Iterator[Uses]:
    """One for each set of signs, if some sentence has as many words of direction."""
    counts = {len(english.directions(sentence.wording)) for sentence in sentences}
    for count in sorted(counts.intersection(range(2, _MAX_DIRECTIONS + 1))):
        for some in itertools.combinations(signs, count):
            topics = {sign: _topic(sign, some, quantities) for sign in some}
            if all(topic.cells for topic in topics.values()):
                yield _uses(sentences, topics, quantities)


def _uses(
    sentences: Sequence[Sentence], topics: Mapping[Question, _Topic], quantities: Quantities
) -> Uses:
    """Of the sentences that have one word for each sign. A tie or a gap needs none."""
    uses: dict[Question, list[_Use]] = {sign: [] for sign in topics}
    for number, sentence in enumerate(sentences):
        wording, words = sentence.wording, english.directions(sentence.wording)
        sides = {sign: quantities.sides(sign)[sentence.row] for sign in topics}
        decided = {sign: topic for sign, topic in topics.items() if sides[sign]}
        if len(words) != len(decided):
            continue
        frame = tuple(None if at in words else token for at, token in enumerate(wording))
        order = _in_order(decided, wording, list(words), quantities)
        for (at, (word, leaning)), sign in zip(words.items(), order, strict=True):
            uses[sign].append(_Use(number, _Slot(frame, at), word, leaning, sides[sign] > 0))
    return uses


def _topic(sign: Question, signs: Sequence[Question], quantities: Quantities) -> _Topic:
    others = [other for other in signs if other != sign]
    return _Topic(
        quantities.cells_of(sign).difference(*map(quantities.cells_of, others)),
        stems(sign.formula).difference(*(stems(other.formula) for other in others)),
    )


def _in_order(
    topics: Mapping[Question, _Topic],
    wording: Wording,
    positions: Sequence[int],
    quantities: Quantities,
) -> Sequence[Question]:
    """The sign for each position, by the least sum of squared distances to their topics."""
    centres = {}
    for sign, topic in topics.items():
        mentions = [
            at
            for at, token in enumerate(wording)
            if (isinstance(token, Fact) and topic.cells & quantities.cells(token.formula))
            or (isinstance(token, Word) and topic.stems & stems(token.text))
        ]
        if mentions:
            centres[sign] = sum(mentions) / len(mentions)

    def distance(order: Sequence[Question]) -> float:
        pairs = zip(order, positions, strict=True)
        return sum((centres[sign] - at) ** 2 for sign, at in pairs if sign in centres)

    return min(itertools.permutations(topics), key=distance)


def _agreeing(uses: Sequence[_Use]) -> list[_Use]:
    """Those that go the way of most: "rose" may be for `now >= before` or `not before >= now`."""
    alike = [use for use in uses if use.answer == (use.leaning > 0)]
    return max(alike, [use for use in uses if use not in alike], key=len)


def _evidence(uses: Uses, quantities: Quantities) -> tuple[int, int]:
    """The words that agree with their signs, less those that do not. Then the cells explained."""
    agreement = sum(2 * len(_agreeing(own)) - len(own) for own in uses.values())
    return agreement, len(set().union(*map(quantities.cells_of, uses)))


def _grown(
    sign: Question, uses: Sequence[_Use], sentences: Sequence[Sentence], grower: Grower
) -> Tree[Wording]:
    """The tree for the leanings. The sign is free to ask, but a limit may still fit them better."""
    menu = dataclasses.replace(grower.menu, fixed=grower.menu.fixed | {sign: 0.0})
    rows = [sentences[use.sentence].row for use in uses]
    return dataclasses.replace(grower, menu=menu).grow(rows, [use.leaning for use in uses])


def _opposites(uses: Sequence[_Use]) -> dict[_Slot, dict[int, str]]:
    """A word for each leaning. A slot that has only one borrows from a slot with the same word."""
    counts = collections.Counter(use.word for use in uses)
    by_slot = collections.defaultdict[_Slot, dict[int, str]](dict)
    fellows = collections.defaultdict[str, list[_Slot]](list)
    for use in sorted(uses, key=lambda use: -counts[use.word]):
        by_slot[use.slot].setdefault(use.leaning, use.word)
        fellows[use.word].append(use.slot)
    found = {}
    for slot, words in by_slot.items():
        candidates = [slot, *(other for word in words.values() for other in fellows[word])]
        if full := [by_slot[other] for other in candidates if len(by_slot[other]) == 2]:
            found[slot] = full[0] | words
    return found
