"""Finds the tests of a table on which words turn, from texts of which some may be false.

Words that take each other's place, such as "beat" and "missed", share a slot. A test is kept if it
tells them apart with more bits than it costs to name, when up to a quarter may be swapped.
"""

import collections
import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.tables.alignment.evidence import Flags, Floats, Indices
from tablesum_tf.tables.checking.opposites import CHANGE, QUALITY, Leaning
from tablesum_tf.tables.induction.menus import Menus
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import BLANK, Question

# The shares of a word's uses that may be false.
_NOISES = np.array([0.02, 0.12, 0.25])[:, None, None]
# What it costs to say that a word is tied to an answer, and what a test must save beyond its cost.
_TIE_BITS, _MARGIN = 1.5, 3.0
# Limits are first tried at so many quantiles, and cost so much more than a comparison.
_CUTS, _LIMIT_BITS = 15, 4.0
# One that the wording states costs so much less than a comparison.
_STATED_BITS = 3.0
_MAX_DEPTH = 4
_MIN_USES = 4
# A rule is refuted if more of the examples break it than one, and than this share.
_MAX_SLIPS = 0.08
# A word that is no known opposite is mere style, unless this share of its uses are in the slot.
_MIN_IN_SLOT = 0.3


class Test(NamedTuple):
    """Whether `left - right` is above `high` or below `low`. In between, it is not settled."""

    left: str
    right: str = "0"
    low: float = 0.0
    high: float = 0.0

    def side(self, margin: float) -> int:
        return (margin > self.high) - (margin < self.low)


class Rule(NamedTuple):
    """A word is for the tables on this `side` of the test. `chance` is the share of those."""

    test: Test
    side: int
    chance: float


class Use(NamedTuple):
    """Of a word in a text.

    Attributes:
        row: The number of its table.
        sense: The word, or its `Leaning`.
        topics: The formulas that its sentence states or names.
        is_example: Its text is one that a person wrote for the model, and so nearly always true.
        compares: Its form or its sense shows that it is no mere style.
    """

    row: int
    sense: Hashable
    slots: Sequence[Hashable]
    topics: frozenset[str]
    is_example: bool
    compares: bool


class RuleFinder:
    """`stated` are the formulas of the texts' usual facts, and `known` a template's questions.
    `named` are the categories that the texts give as they are, and so not in other words.
    `limits` are those that the wording states."""

    def __init__(
        self,
        quantities: Quantities,
        stated: Sequence[str],
        known: Sequence[Question],
        named: Collection[str],
        limits: Iterable[Test],
    ) -> None:
        self._quantities = quantities
        menu = Menus(quantities, stated)(stated, ())
        tests: dict[Test, str] = {}  # With the quantity that it is about.
        scales = dict.fromkeys(menu.scales)
        for question in [*known, *menu.fixed]:
            if question.is_comparison:
                tests[Test(question.left, question.right)] = question.left
            elif question.limit and question.sign != "==":
                scales[question.left] = None
            elif not question.is_one and (question.sign == BLANK or question.left not in named):
                tests[Test(question.formula, "0", 0.5, 0.5)] = question.left
        self._first_stated = len(tests)
        for test in dict.fromkeys(limits):
            if {-1, 1} <= set(self.sides(test).tolist()):
                tests[test] = test.left
        self._first_limit = len(tests)
        for formula in scales:
            values = self.margins(Test(formula))
            if len(values := np.unique(values[np.isfinite(values)])) > 2:
                cuts = np.quantile((values[1:] + values[:-1]) / 2, np.linspace(0, 1, _CUTS + 2))
                tests |= {
                    Test(formula, "0", cut, cut): formula for cut in cuts[1:-1].tolist() if cut
                }
        asked = {question.left for question in known}
        # A test of these may explain a word in a sentence that gives no figure of theirs.
        self._is_likely = np.array(
            [s in asked or not quantities.is_number(s) for s in tests.values()], bool
        )
        self._is_asked = np.array([subject in asked for subject in tests.values()], bool)
        self._tests, self._subjects = list(tests), list(tests.values())
        # (tables, tests)
        self._sides = np.zeros((len(quantities.contents.tables), len(tests)), np.int8)
        for column, test in enumerate(tests):
            self._sides[:, column] = self.sides(test)
        self.operands = {*self._subjects, *(test.right for test in tests)} - {"0"}

    def margins(self, test: Test) -> Floats:
        return self._quantities.numbers(test.left) - self._quantities.numbers(test.right)

    def sides(self, test: Test) -> Indices:
        margins = self.margins(test)
        return (margins > test.high).astype(np.int64) - (margins < test.low)

    def __call__(self, uses: Sequence[Use]) -> dict[Hashable, list[Rule]]:
        """By sense."""
        slots = collections.defaultdict(list)
        for use in uses if self._tests else ():
            for slot in use.slots:
                slots[slot].append(use)
        rules: dict[Hashable, dict[tuple[Test, int], Rule]] = collections.defaultdict(dict)
        totals = collections.Counter(use.sense for use in uses)
        # Of many places where the wording merely varies, some fit a test by chance.
        varied = sum(len(own) >= _MIN_USES and _varies(own) for own in slots.values())
        slot_bits = math.log2(max(varied, 1))
        for own in slots.values():
            counts = collections.Counter(use.sense for use in own)
            senses = {
                s
                for s, n in counts.items()
                if isinstance(s, Leaning) or n >= _MIN_IN_SLOT * totals[s]
            }
            # A word that one text has thrice is still one witness.
            distinct = {(use.row, use.sense, use.topics): use for use in own if use.sense in senses}
            for sense, rule in self._split(list(distinct.values()), _MAX_DEPTH, slot_bits):
                rules[sense].setdefault((rule.test, rule.side), rule)
        return {sense: list(own.values()) for sense, own in rules.items()}

    def _split(
        self, uses: Sequence[Use], depth: int, slot_bits: float
    ) -> Iterator[tuple[Hashable, Rule]]:
        """`slot_bits` is the cost of naming the slot. Known opposites need not pay it, nor a
        template's own questions."""
        counts = collections.Counter(use.sense for use in uses)
        senses = [sense for sense, count in counts.items() if count > 1]
        uses = [use for use in uses if counts[use.sense] > 1]
        if len(senses) < 2 or len(uses) < _MIN_USES or not depth:
            return
        rows = np.array([use.row for use in uses])
        hot = np.array([[use.sense == sense for use in uses] for sense in senses], float)
        gains, ties = _gains(hot, self._sides[rows])
        if gains.max() < _MARGIN:
            return
        savings = gains - self._costs(uses)
        comparing = {use.sense for use in uses if use.compares}
        is_opposite = np.array([sense in comparing for sense in senses])
        is_expected = ties[is_opposite].any(axis=0) | self._is_asked
        savings -= np.where(is_expected, 0, slot_bits)
        if savings[best := int(np.argmax(savings))] < _MARGIN:
            return
        test, wanted = self._tests[best], (ties[:, best] @ hot).astype(np.int64)
        if best >= self._first_limit:
            test = _with_best_limit(test, self.margins(test)[rows], wanted)
        sides = self.sides(test)[rows]
        # A singular and a plural are grammar, and say nothing that their figure does not.
        is_grammar = 0 < test.low < test.high < 2 and self._quantities.is_whole(test.left)
        examples = hot * [use.is_example for use in uses]
        slips = examples @ (sides == -wanted)
        is_refuted = np.array(list(map(is_beyond_slips, slips, examples.sum(axis=1))))
        upheld = (ties[:, best] * ~is_refuted).tolist()
        for sense, side in zip(senses, upheld, strict=True):
            # "Rose" is true of any rise.
            is_a_size = best >= self._first_limit and getattr(sense, "family", "") == CHANGE
            if side and -side in upheld and not is_grammar and not is_a_size:
                yield sense, Rule(test, side, float(np.mean(sides[wanted != 0] == side)))
        for side in (-1, 0, 1):
            is_kept = (wanted == side) & ((sides == side) | (side == 0))
            kept = [use for use, keep in zip(uses, is_kept, strict=True) if keep]
            yield from self._split(kept, depth - 1, slot_bits)

    def _costs(self, uses: Sequence[Use]) -> Floats:
        """Half of the chance goes to the tests of what the sentences are about. Only the like
        of "strong" may turn on just any other."""
        counts = collections.Counter(topic for use in uses for topic in use.topics)
        topics = {topic for topic, count in counts.items() if 4 * count > len(uses)}
        pairs = zip(self._tests, self._subjects, strict=True)
        is_topical: Flags = np.array([s in topics or test.right in topics for test, s in pairs])
        weights = np.ones(len(self._tests))
        weights[self._first_stated : self._first_limit] = 2**_STATED_BITS
        weights[self._first_limit :] = 2**-_LIMIT_BITS
        chances = weights / weights.sum() + is_topical * weights / (weights @ is_topical + 1)
        families = {use.sense.family if isinstance(use.sense, Leaning) else "" for use in uses}
        is_allowed = is_topical | self._is_likely | (QUALITY in families)
        return np.where(is_allowed, 1 - np.log2(chances), np.inf)


def _varies(uses: Sequence[Use]) -> bool:
    return len({use.sense for use in uses}) > 1


def is_beyond_slips(failures: float, uses: float) -> bool:
    """Whether a rule fails too often in a model's examples to be the one that they follow."""
    return failures > max(_MAX_SLIPS * uses, 1)


def _gains(hot: Floats, sides: Indices) -> tuple[Floats, Indices]:
    """The bits that each test saves, `(tests,)`, and the side that each word is tied to, or 0,
    `(senses, tests)`. A test saves nothing unless it has a word on each side.

    Args:
        hot: `(senses, uses)`.
        sides: `(uses, tests)`.
    """
    above, below = hot @ (sides > 0), hot @ (sides < 0)
    chance = (above.sum(axis=0) + 0.5) / ((above + below).sum(axis=0) + 1)
    for_above, for_below = (
        _bits(right, wrong, share) - _TIE_BITS
        for right, wrong, share in ((above, below, chance), (below, above, 1 - chance))
    )
    ties = (for_above > 0).astype(np.int64) - (for_below > 0)
    gains = np.maximum(np.maximum(for_above, for_below), 0).sum(axis=0)
    return gains * (ties > 0).any(axis=0) * (ties < 0).any(axis=0), ties


def _bits(right: Floats, wrong: Floats, chance: Floats) -> Floats:
    """Saved by knowing that a word is for the side that has this `chance`, if a share of all the
    words is swapped for the opposite."""
    kept, swapped = chance * (1 - _NOISES), (1 - chance) * _NOISES
    purity = kept / (kept + swapped)
    bits = right * np.log2(purity / chance) + wrong * np.log2((1 - purity) / (1 - chance))
    return np.asarray(bits.max(axis=0))


def _with_best_limit(test: Test, margins: Floats, wanted: Indices) -> Test:
    """Unsettled from the lowest to the highest limit that leaves nearly the fewest uses wrong."""
    is_known = np.isfinite(margins) & (wanted != 0)
    values, groups = np.unique(margins[is_known], return_inverse=True)
    errors = np.cumsum(np.bincount(groups, wanted[is_known]))[:-1]
    if not len(errors):
        return test
    # Where no use is wrong, the gap is exact. Else its ends may themselves be false.
    slack = int(errors.min() + (wanted[is_known] < 0).sum() > 0)
    good = np.flatnonzero(errors <= errors.min() + slack)
    low, high = float(values[good[0]]), float(values[good[-1] + 1])
    return test._replace(low=math.nextafter(low, math.inf), high=math.nextafter(high, -math.inf))
