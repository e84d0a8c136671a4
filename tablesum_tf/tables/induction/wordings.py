"""Chooses, among the examples of one message, the wording to write and its formats."""

import collections
import dataclasses
import itertools
from collections.abc import Collection, Mapping, Sequence

from tablesum_tf.tables.alignment.proposals import number_formats
from tablesum_tf.tables.alignment.spans import NumberStyle, find_numbers
from tablesum_tf.tables.copying.formats import Format, NumberFormat, TextFormat
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.sentences import (
    Fact,
    Sentence,
    Token,
    Word,
    Wording,
    words_of,
)

# A fact belongs to a message if this share of its sentences state it.
_USUAL_SHARE = 0.25
# A format is chosen on so many of the latest mentions.
_LATEST = 24
_MAY_REACH_A_THOUSAND = 100
# Plain rounding may miss one of so many.
_MENTIONS_FOR_A_SLIP = 10
# Beside its likeness to the other examples, from 0 to 1, a wording loses so much for each of these.
_FOR_A_MISSING_FACT, _FOR_A_STRAY_FACT, _FOR_ROUNDING, _FOR_A_ONE_OFF_WORD = 0.4, 0.2, 0.15, 0.08
_COMMA = Word(",", is_spaced=False)


class Chooser:
    """Args:
    sentences: All the examples' sentences.
    """

    def __init__(self, sentences: Sequence[Sentence], style: NumberStyle) -> None:
        self._style = style
        self._word_counts = collections.Counter(w for s in sentences for w in s.words)
        self._formats: dict[tuple[Fact, str], Format | None] = {}
        numbers = (f for s in sentences for f in s.facts if isinstance(f.format, NumberFormat))
        large = [f.written for f in numbers if f.cell and abs(float(f.cell)) >= 1000]
        self._are_grouped = not large or any(style.group in written for written in large)
        self._mentions: dict[Fact, list[tuple[Fact, str]]] = collections.defaultdict(list)
        for sentence in sentences:
            for at, token in enumerate(sentence.wording):
                if isinstance(token, Fact) and token.cell:
                    key = dataclasses.replace(token, is_spaced=True)
                    self._mentions[key].append((token, _word_before(sentence.wording, at)))

    def ranked(self, sentences: Sequence[Sentence], owned: Collection[str]) -> list[Sentence]:
        """One sentence for each wording, the best first. That is the one most like the others,
        which leaves out what only one example says.

        Args:
            owned: The figures that no other message states more often.
        """
        total = sum(sentence.weight for sentence in sentences)
        shares = collections.defaultdict[object, float](float)
        for sentence in sentences:
            for key in {*_pairs(sentence.wording), *(fact.formula for fact in sentence.facts)}:
                shares[key] += sentence.weight / total
        usual_length = sum(s.weight * len(_pairs(s.wording)) for s in sentences) / total
        formulas = {fact.formula: fact.is_figure for s in sentences for fact in s.facts}
        wanted = {
            formula
            for formula, is_figure in formulas.items()
            if shares[formula] >= _USUAL_SHARE and (formula in owned or not is_figure)
        }

        def score(sentence: Sentence) -> float:
            pairs, stated = _pairs(sentence.wording), {fact.formula for fact in sentence.facts}
            likeness = 2 * sum(map(shares.__getitem__, pairs)) / (len(pairs) + usual_length)
            one_offs = sum(self._word_counts[word] == 1 for word in sentence.words)
            return (
                likeness
                - _FOR_A_MISSING_FACT * len(wanted - stated)
                - _FOR_A_STRAY_FACT * len(stated - wanted)
                - _FOR_ROUNDING * sum(map(_is_coarse, sentence.facts))
                - _FOR_A_ONE_OFF_WORD * one_offs
            )

        distinct = {sentence.wording: sentence for sentence in _without_remarks(sentences)}
        return sorted(distinct.values(), key=score, reverse=True)

    def formatted(self, wording: Wording) -> Wording:
        """With the format of each fact that fits most of its examples after the same word."""
        tokens: list[Token] = []
        for at, token in enumerate(wording):
            if isinstance(token, Fact):
                key = token, _word_before(wording, at)
                if key not in self._formats:
                    self._formats[key] = self._format(*key)
                token = dataclasses.replace(token, format=self._formats[key])
            tokens.append(token)
        return tuple(tokens)

    def _format(self, fact: Fact, before: str) -> Format | None:
        every = self._mentions[dataclasses.replace(fact, is_spaced=True)]
        alike = [mention for mention, word in every if word == before][-_LATEST:] or [fact]
        every = every[-_LATEST:]
        candidates = dict.fromkeys(m.format for m in [*alike, *(m for m, _ in every)] if m.format)
        if isinstance(fact.format, NumberFormat):
            for mention in alike[-_LATEST // 4 :]:
                for number in find_numbers(mention.written, self._style):
                    own = number_formats(number, mention.cell, fact.format.scale, self._style)
                    candidates |= dict.fromkeys(own)
            # "Over" needs a number that is rounded down, whatever the examples happen to show.
            rounding = english.HEDGES.get(before) if any(m.is_rounded for m in alike) else None
            numeric = [c for c in candidates if isinstance(c, NumberFormat)]
            if rounding:
                candidates = {dataclasses.replace(c, rounding=rounding): None for c in numeric}

        def hits(cell_format: Format) -> tuple[int, bool, int]:
            own, others = (
                sum(_writes(cell_format, m) for m in mentions if m.cell)
                for mentions in (alike, [mention for mention, _ in every])
            )
            is_plain = getattr(cell_format, "rounding", "nearest") == "nearest"
            if is_plain:
                own += len(alike) // _MENTIONS_FOR_A_SLIP
            is_whole = not isinstance(cell_format, TextFormat) or not cell_format.split
            return own, is_plain and is_whole, others

        best = max(candidates, key=hits, default=fact.format)
        return _plainest(best, [mention for mention, _ in every], self._are_grouped)


def _without_remarks(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Those that end in no clause such as ", despite a power cut": one that has no fact, that
    most of them lack, and without which some wording is whole."""
    starts = {sentence.wording[:-1] for sentence in sentences}
    endings = [
        {s.wording[at:]: s.wording[:at] for at, token in enumerate(s.wording) if token == _COMMA}
        for s in sentences
    ]
    counts = collections.Counter(ending for own in endings for ending in own)
    remarks = {
        ending
        for own in endings
        for ending, start in own.items()
        if start in starts and 2 * counts[ending] <= len(sentences)
        if all(isinstance(token, Word) for token in ending)
    }
    plain = [s for s, own in zip(sentences, endings, strict=True) if remarks.isdisjoint(own)]
    return plain or sentences


def _writes(cell_format: Format, mention: Fact) -> bool:
    """People round an exact half either way, so that is no sign that they always round down."""
    cells = [mention.cell]
    if isinstance(cell_format, NumberFormat) and cell_format.rounding == "nearest":
        cells.append(f"{float(mention.cell) * (1 - 1e-9):.15f}")
    return any(cell_format(cell) == mention.written for cell in cells)


def _plainest(
    cell_format: Format | None, mentions: Sequence[Fact], are_grouped: bool
) -> Format | None:
    """Whole numbers that are all small need no format, and large ones no spare decimals.
    `are_grouped` says that the texts write 1,000 with a separator."""
    if not isinstance(cell_format, NumberFormat) or cell_format.spelled:
        return cell_format
    if cell_format.scale:
        is_grouped = any(cell_format.group in mention.written for mention in mentions)
        return cell_format if is_grouped else dataclasses.replace(cell_format, group="")
    if cell_format.min_decimals or not all(float(m.cell).is_integer() for m in mentions):
        return cell_format
    if cell_format.max_decimals <= 0 or cell_format.digits:
        return cell_format
    largest = max((abs(float(mention.cell)) for mention in mentions), default=0)
    if largest >= 1000 or (largest >= _MAY_REACH_A_THOUSAND and are_grouped):
        return dataclasses.replace(cell_format, max_decimals=0)
    return dataclasses.replace(cell_format, group="")


def owners(counts: Sequence[Mapping[str, float]]) -> list[set[str]]:
    """For each message, from its counts of figures: those that no other states more often."""
    owned: list[set[str]] = [set() for _ in counts]
    for formula in {formula for own in counts for formula in own}:
        weights = [own.get(formula, 0) for own in counts]
        for at, weight in enumerate(weights):
            # A figure that most texts state twice belongs to both.
            if at == weights.index(max(weights)) or weight > 0.8 * max(weights):
                owned[at].add(formula)
    return owned


def _pairs(wording: Wording) -> set[tuple[Token | None, Token | None, int]]:
    """Neighbouring tokens. Repeats are numbered, so that a list which gives a unit for only two of
    its three items differs from one that gives it for all."""
    counts = collections.Counter(itertools.pairwise([None, *wording, None]))
    return {(*pair, repeat) for pair, count in counts.items() for repeat in range(count)}


def _word_before(wording: Wording, at: int) -> str:
    """The last word of letters since the fact before; with "than", the one before that."""
    if wording[at - 1 : at] == (Word(".", False),):
        return ""
    run = itertools.takewhile(lambda token: not isinstance(token, Fact), reversed(wording[:at]))
    words = [word for word in words_of(tuple(run)) if word.isalpha() and word != "than"]
    return words[0] if words else "," if at else ""


def _is_coarse(fact: Fact) -> bool:
    style = fact.format
    return isinstance(style, NumberFormat) and (
        style.scale < 0 or style.max_decimals < 0 or style.digits > 0
    )
