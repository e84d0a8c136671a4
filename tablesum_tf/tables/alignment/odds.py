"""Chooses among the readings of a span that all fit its value.

With f a fact, or none, `P(f | span) ~ P(f | the words around it) P(span | f)`. The counts behind
both are learned by expectation maximisation, so a span that only one cell fits teaches the others.
"""

import collections
import dataclasses
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from tablesum_tf.tables.alignment.readings import HOUR, Fit, Place, Reading

Counts = Mapping[str, float]
NO_FACT = ""

_TOKEN = re.compile(r"[^\W\d]+|[\d.,]*\d|\S")
_WINDOW = 32
_ROUNDS = 7
# The cues of a span overlap in what they say, so together they count for little more than one.
_WEIGHT = 1.5
# A cue's counts start with so many spans that are like all others.
_CUE_SMOOTHING = 1
# Added to every fact's count, so that none is impossible.
_FACT_SMOOTHING = 0.02
_FIT_PRIORS = {Fit.EXACT: 0.5, Fit.ROUNDED: 0.1, Fit.NEAR: 0.3}
# A near number is k off, to one side, with a chance of about 1 / (k times this).
_NEIGHBOURS = 4
_FIRST_DOUBT = 0.1
# The chance that a writer hits on a given phrase without the table.
_PHRASE_CHANCE = 1e-4
_MIN_STORED, _MAX_CUES = 0.3, 3000


class Occurrence(NamedTuple):
    """A place, its characters, and the `cues` of the words around it."""

    place: Place
    written: str
    cues: Sequence[str]

    @classmethod
    def of(cls, text: str, place: Place) -> "Occurrence":
        return cls(place, text[place.start : place.end], cues(text, place.start, place.end))


def cues(text: str, start: int, end: int) -> tuple[str, str, str]:
    """The word before a span, the two before, and the one after. All numbers count as one word."""
    before = _words(text[max(start - _WINDOW, 0) : start])
    after = _words(text[end : end + _WINDOW])
    return f"{''.join(before[-1:])} _", f"{' '.join(before[-2:])} __", f"_ {''.join(after[:1])}"


@functools.lru_cache(1 << 14)
def _words(text: str) -> tuple[str, ...]:
    return tuple("#" if word[-1].isdigit() else word for word in _TOKEN.findall(text.lower()))


@dataclasses.dataclass(frozen=True)
class Odds:
    """Attributes:
    facts: How often each is stated.
    fits: By fact and `Fit`, as "0/3 near".
    cues: For each of `cues`, how often each fact has it.
    loose: How often each span is written with no cell behind it: at all, and after its word.
    """

    facts: Counts = dataclasses.field(default_factory=dict)
    fits: Counts = dataclasses.field(default_factory=dict)
    cues: Mapping[str, Counts] = dataclasses.field(default_factory=dict)
    loose: Counts = dataclasses.field(default_factory=dict)

    @classmethod
    def fit(cls, texts: Sequence[Sequence[Occurrence]]) -> Self:
        odds = cls()
        # For each text and span: its cues, and each fact's share of it, in the round before.
        earlier: list[list[tuple[Sequence[str], Counts]]] = [[((), {})] * len(t) for t in texts]
        # A span that some cell fits wherever it stands is no habit of the writer's, however common.
        ever_loose = {
            written
            for text in texts
            for place, written, _ in text
            if all(reading.fit == Fit.NEAR for reading in place.readings)
        }
        for _ in range(_ROUNDS):
            facts, fits, loose = (collections.defaultdict[str, float](float) for _ in range(3))
            by_cue: dict[str, dict[str, float]] = collections.defaultdict(dict)
            for text, own in zip(texts, earlier, strict=True):
                guesses = [max(shares, key=shares.__getitem__, default="?") for _, shares in own]
                for at, (place, written, words) in enumerate(text):
                    around = [*words, *_neighbours(guesses, at)]
                    expected = functools.partial(odds._expected, around, *own[at])
                    weights = odds._weights(
                        place, written, words[0], expected, own[at][1].get(NO_FACT, 0)
                    )
                    total, shares = sum(weights), collections.defaultdict[str, float](float)
                    for reading, weight in zip(place.readings, weights, strict=False):
                        shares[reading.fact] += weight / total
                        fits[f"{reading.fact} {reading.fit}"] += weight / total
                    shares[NO_FACT] = weights[-1] / total
                    # "10am" makes no other 10 likelier.
                    is_hour = HOUR.match(written + words[-1].removeprefix("_ "))
                    if written in ever_loose and not is_hour:
                        for key in (written, f"{words[0]} {written}"):
                            loose[key] += shares[NO_FACT]
                    for fact, share in shares.items():
                        facts[fact] += share
                        for cue in around:
                            by_cue[cue][fact] = by_cue[cue].get(fact, 0) + share
                    own[at] = around, shares
            odds = cls(facts, fits, by_cue, loose)
        commonest = sorted(odds.cues, key=lambda cue: -odds._cue_totals[cue])[:_MAX_CUES]
        kept = {cue: _pruned(odds.cues[cue]) for cue in sorted(commonest)}
        return cls(_pruned(odds.facts), _pruned(odds.fits), kept, _pruned(odds.loose))

    @functools.cached_property
    def _total(self) -> float:
        return sum(self.facts.values()) + 1

    @functools.cached_property
    def _cue_totals(self) -> dict[str, float]:
        return {cue: sum(counts.values()) for cue, counts in self.cues.items()}

    def count(self, fact: str, fit: Fit) -> float:
        return self.fits.get(f"{fact} {fit}", 0.0)

    def choose(self, text: Sequence[Occurrence]) -> list[Reading | None]:
        """For each span: first by its words alone, then also by the facts next to it."""
        chosen = [self._best(*occurrence) for occurrence in text]
        guesses = [reading.fact if reading else NO_FACT for reading in chosen]
        for at, (place, written, words) in enumerate(text):
            chosen[at] = reading = self._best(place, written, [*words, *_neighbours(guesses, at)])
            guesses[at] = reading.fact if reading else NO_FACT
        return chosen

    def _best(self, place: Place, written: str, around: Sequence[str]) -> Reading | None:
        if not place.readings:
            return None
        expected = self._expectations(tuple(around))
        weights = self._weights(place, written, around[0], expected, 0)
        if NO_FACT not in self.facts:  # Nothing speaks against a cell that fits.
            weights.pop()
        return [*place.readings, None][weights.index(max(weights))]

    @functools.cached_property
    def _expectations(self) -> Callable[[tuple[str, ...]], Callable[[str], float]]:
        """`_expected` for the spans of new texts, whose cues recur."""

        @functools.lru_cache(1 << 12)
        def given(around: tuple[str, ...]) -> Callable[[str], float]:
            return functools.cache(functools.partial(self._expected, around, (), {}))

        return given

    def _expected(
        self, around: Sequence[str], counted_for: Sequence[str], own: Counts, fact: str
    ) -> float:
        """P(fact | the cues `around` a span). The span's `own` shares are taken out of the cues
        that they were `counted_for`, or any guess would confirm itself."""
        prior = (self.facts.get(fact, 0) + _FACT_SMOOTHING) / self._total
        share, product, known = own.get(fact, 0), 1.0, 0
        for cue in around:
            if (counts := self.cues.get(cue)) is not None:
                is_counted = cue in counted_for
                count = max(counts.get(fact, 0) - is_counted * share, 0)
                size = self._cue_totals[cue] - is_counted
                product *= (count + _CUE_SMOOTHING * prior) / (size + _CUE_SMOOTHING)
                known += 1
        return float(product ** (_WEIGHT / known)) if known else prior

    def _weights(
        self,
        place: Place,
        written: str,
        word_before: str,
        expected: Callable[[str], float],
        loose_share: float,
    ) -> list[float]:
        """For each of its readings, and last for none. `loose_share` is what this very span has
        added to the counts of spans with no cell."""
        if not place.readings:
            return [1.0]
        weights = []
        for reading in place.readings:
            count = self.count(reading.fact, reading.fit) + _FIT_PRIORS[reading.fit]
            chance = reading.share * count / (self.facts.get(reading.fact, 0) + 1)
            if reading.fit == Fit.NEAR:
                chance /= _NEIGHBOURS * max(abs(reading.off), 1)
            weights.append(expected(reading.fact) * chance)

        # What a writer puts with no cell depends on the word before: "per 100,000".
        chance = _chance_of(place)
        for key, counts in (
            (written, self.facts),
            (f"{word_before} {written}", self.cues.get(word_before, {})),
        ):
            count = self.loose.get(key, 0) - loose_share
            total = counts.get(NO_FACT, 0) - loose_share
            chance = (max(count, 0) + chance) / (max(total, 0) + 1)
        # Learning starts from the hope that the table explains the text.
        return [*weights, expected(NO_FACT) * chance * (1 if self.facts else _FIRST_DOUBT)]

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


def _neighbours(facts: Sequence[str], at: int) -> tuple[str, str]:
    before = facts[at - 1] if at else "start"
    after = facts[at + 1] if at + 1 < len(facts) else "end"
    return f"<{before}> _", f"_ <{after}>"


def _chance_of(place: Place) -> float:
    """That a writer hits on just this span with no cell. Each significant digit makes it rarer."""
    if not (number := place.number):
        return _PHRASE_CHANCE
    return float(0.25 / (abs(number.value) / number.unit / 10**number.zeros + 4))


def _pruned(counts: Counts) -> dict[str, float]:
    return {key: round(count, 2) for key, count in sorted(counts.items()) if count >= _MIN_STORED}
