"""Finds the conditions that predict a choice of words, and says where the examples leave them open.

Alternatives are synonyms, unless a question describes them in fewer bits than it costs. Under a
question, each alternative is either free, or tied to one answer but for a rare slip. Seen n times,
always with an answer that a share p of the examples give, a tie is 1 / p^n times as likely.
"""

import dataclasses
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tablesum_tf.tables.alignment.evidence import Flags, Floats, Indices, cost_weight
from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import BLANK, Question, at_limit
from tablesum_tf.tables.induction.trees import SURE_BITS, Doubtful, Path, Tree, allows, refines
from tablesum_tf.tables.schema.numbers import plain

MAX_DEPTH = 6
# The chance that an alternative is tied to an answer, and that a tied one comes with the other.
_TIED, SLIP = 0.7, 0.02
# A label counts as tied if it is at most so common on one side, as a share of the other.
_MAX_STRAY_SHARE = 0.15
_BITS_TO_ASK_AGAIN = 3.0  # For a question that has saved `SURE_BITS`.
# A question that falls short by more than this is not even a rival.
_BITS_FOR_RIVALS = 4.0
_BITS_IF_SETTLED = 0.5
_BITS_FOR_ANOTHER_TOPIC = 3.0
# A wording that one example has fits on either side of a limit, so it does not narrow it down.
_BITS_FOR_THE_SAME_CUT = 1.0
# A question is a rival if it is at least this likely to be the true one.
_RIVAL_SHARE = 0.12
# The place of a limit is in doubt only if the limit itself is so likely, or parts the labels with
# so many bits. Else it may only choose between synonyms.
_LIKELY_SHARE, _CLEAR_GAIN = 0.36, 5.0
# Words that start at a limit are trusted past their furthest example by this share of
# the way there.
_BAND_REACH = 0.5
_MAX_RIVALS, _MAX_PARTING_EXAMPLES = 2, 2


class _Split(NamedTuple):
    question: Question
    bits: float  # Saved beyond its cost.
    gain: float
    is_pure: bool  # No label is on both sides.
    unsettled: tuple[float, float] | None = None
    is_cut: bool = False  # At a limit that no text states.
    is_further_cut: bool = False  # Of a quantity on which the words turn already.


@dataclasses.dataclass
class Grower:
    """Attributes:
    margin: What a question must save beyond its cost.
    leniency: What one that the message suggests may fall short by, if it parts the labels cleanly.
        A needless question only chooses between synonyms, while a missed one writes what is false.
    favourite: Gives, of some examples, one with the label that would be written for them. No
        question is asked whose answers both have that label.
    settled: Questions that more of the same message's examples have chosen, with their doubts.
    are_opposites: The labels are known to be no synonyms, so some question must be the true one.
    has_own_facts: Its words are then seldom about others, so a question on those must save more.
    are_sentences: The labels are whole wordings, which are too many to be grades of one scale.
    habit_margin: What a question that is no edge must save beyond the `margin`.
    is_common_place: Most sentences give a label, so words that a question parts cleanly are not
        one writer's habit.
    """

    quantities: Quantities
    menu: Menu
    margin: float = 1.0
    leniency: float = 0.0
    favourite: Callable[[list[int]], int] | None = None
    settled: Mapping[Question, list[Doubtful]] = dataclasses.field(default_factory=dict)
    are_opposites: bool = False
    has_own_facts: bool = False
    are_sentences: bool = False
    habit_margin: float = 0.0
    is_common_place: bool = False

    def grow(self, rows: Sequence[int], labels: Sequence[Hashable]) -> Tree[Any]:
        ids = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        numbered = np.array([ids[label] for label in labels], np.int64)
        return self._branch(np.array(rows, np.int64), numbered, np.arange(len(rows)), ())

    def _branch(self, rows: Indices, labels: Indices, items: Indices, path: Path) -> Tree[Any]:
        leaf: Tree[Any] = Tree(items.tolist())
        _, own = np.unique(labels[items], return_inverse=True)
        if len(path) == MAX_DEPTH or not len(items) or not own.max():
            return leaf
        splits = sorted(self._splits(rows[items], own, path), key=lambda split: -split.bits)
        if not self.favourite:
            return self._split(rows, labels, items, path, splits) or leaf
        is_favourite = labels == labels[self.favourite(items.tolist())]
        own_rows = rows[items][is_favourite[items]]
        tied = [split for split in splits if self._is_tied(own_rows, rows[items], split)]
        if tree := self._split(rows, labels, items, path, tied):
            return tree
        # It may take several questions to exclude the favourite, as with "too hot or too cold".
        tree = self._split(rows, labels, items, path, [s for s in splits if s.bits > SURE_BITS])
        for _, end in tree.leaves() if tree else ():
            expected = is_favourite[items].mean() * len(end.items)
            if expected >= 2 and is_favourite[end.items].sum() <= _MAX_STRAY_SHARE * expected:
                return tree or leaf
        return leaf

    def _split(
        self, rows: Indices, labels: Indices, items: Indices, path: Path, splits: Sequence[_Split]
    ) -> Tree[Any] | None:
        """By the best of `splits` that pays."""
        if not (best := next(filter(self._pays, splits), None)):
            return None
        answers = self.quantities.answers(best.question)[rows[items]]
        yes, no = (
            self._branch(rows, labels, items[answers == answer], (*path, (best.question, answer)))
            for answer in (True, False)
        )
        doubts = list(self._doubts(best, splits, rows[items]))
        is_own_scale = best.is_cut and best.question.left in self.menu.suggested
        if is_own_scale and self._is_real(best) and best.question not in self.settled:
            for answer, side in ((True, yes), (False, no)):
                if not side.question:
                    doubts += self._past_the_band(best.question, answer, rows[side.items], path)
        return Tree(items.tolist(), None, best.question, yes, no, best.bits, doubts)

    def _is_real(self, split: _Split) -> bool:
        """Whether it parts words that are no synonyms."""
        is_clear = split.is_pure and (split.gain > _CLEAR_GAIN or split.is_further_cut)
        return self.are_opposites or is_clear

    def _past_the_band(
        self, cut: Question, answer: bool, rows: Indices, path: Path
    ) -> Iterator[Doubtful]:
        """Where "steady" gives way to "slow" at one end, it may give way to "fast" at the other."""
        assert cut.limit is not None
        numbers = self.quantities.numbers(cut.left)
        end = float(numbers[rows].max() if answer else numbers[rows].min())
        reach = (end - cut.limit) * _BAND_REACH
        if not reach or end + reach <= 0 <= np.nanmin(numbers):
            return
        bound = limit_between(*sorted([end + reach * 0.8, end + reach])).value
        if allows(path, Question(cut.left, ">=", plain(bound)), answer):
            case = f"{cut.left} {'>' if answer else '<'} {plain(bound)}"
            yield Doubtful(case, "No example shows what to write when {0}.", [case])

    def _is_tied(self, own_rows: Indices, rows: Indices, split: _Split) -> bool:
        """Whether one answer all but excludes the label that `own_rows` have."""
        answers = self.quantities.answers(split.question)
        own, every = ([(answers[some] == a).sum() for a in (0, 1)] for some in (own_rows, rows))
        shares = sorted(np.divide(own, every))
        return bool(shares[0] <= _MAX_STRAY_SHARE * shares[1])

    def _pays(self, split: _Split) -> bool:
        is_suggested = not self.menu.suggested.isdisjoint([split.question, split.question.left])
        is_likely = split.is_pure and split.gain > 0 and is_suggested
        least = self.margin - (self.leniency if is_likely else 0)
        is_known = split.question in self.menu.edges or split.question in self.settled
        if not is_known and not (self.is_common_place and split.is_pure):
            least += self.habit_margin
        return split.bits >= least

    def _fine(self, asked: Question | str) -> float:
        is_foreign = asked not in self.menu.suggested and asked not in self.settled
        return _BITS_FOR_ANOTHER_TOPIC if self.has_own_facts and is_foreign else 0.0

    def _splits(self, rows: Indices, labels: Indices, path: Path) -> Iterator[_Split]:
        hot = np.eye(labels.max() + 1, dtype=np.int64)[labels]  # (examples, labels)
        weight = cost_weight(len(rows)) ** 0.5
        costs = dict(self.menu.fixed)
        for question in sorted(self.quantities.known):
            again = _BITS_TO_ASK_AGAIN + math.log2(len(self.quantities.known))
            costs[question] = min(costs.get(question, again), again)
        costs |= dict.fromkeys(self.settled, _BITS_IF_SETTLED)
        if self.settled:  # What other words turn on must not undercut a stated figure's own sign.
            costs |= {
                edge: 0.0 for edge in self.menu.edges if edge.is_comparison and edge.limit == 0
            }
        for question, cost in costs.items():
            is_third_way = question in self.menu.suggested and refines(path, question)
            cost = 0 if is_third_way else cost + self._fine(question)
            answers = self.quantities.answers(question)[rows]
            if (answers == 1).any() and (answers == 0).any():
                gain, is_pure = _gains(hot[answers == 1].sum(0), hot[answers >= 0].sum(0))
                yield _Split(question, float(gain) - weight * cost, float(gain), bool(is_pure))
        # A limit that the texts state has just two sides.
        stated = {question.left for question in self.menu.edges if question.is_limit}
        graded = {question.left for question, _ in path if question.is_limit} - stated
        graded = set() if self.are_sentences else graded
        for formula, cost in self.menu.scales.items():
            cost = 0 if formula in graded else cost + self._fine(formula)
            values = self.quantities.numbers(formula)[rows]
            order = np.argsort(values)[: np.isfinite(values).sum()]
            cuts = np.flatnonzero(np.diff(values[order]) > 0)
            if not len(cuts):
                continue
            counts = hot[order].cumsum(axis=0)
            gains, are_pure = _gains(counts[cuts], counts[-1])
            at = int(np.argmax(gains))
            if gains[at] - cost < self.margin - self.leniency - _BITS_FOR_RIVALS:
                continue
            is_as_good = (gains >= gains[at] - _BITS_FOR_THE_SAME_CUT) & (are_pure >= are_pure[at])
            first, last = _run_around(at, is_as_good)
            ordered = values[order]
            below, above = float(ordered[cuts[first]]), float(ordered[cuts[last] + 1])
            limit = limit_between(below, above)
            question = at_limit(formula, limit.value, below)
            if question not in costs and not (limit.value == above == 0):
                # A limit outside the quantity's range is no rival, so it takes none of the chance.
                anywhere = self.quantities.bits_of_range(formula)
                limit_bits = 0 if formula in graded else max(limit.bits - anywhere, 0)
                bits = float(gains[at]) - weight * (cost + limit_bits)
                unsettled = (limit.low, limit.high) if limit.low < limit.high else None
                split = _Split(question, bits, float(gains[at]), bool(are_pure[at]), unsettled)
                yield split._replace(is_cut=True, is_further_cut=formula in graded)

    def _doubts(self, best: _Split, splits: Sequence[_Split], rows: Indices) -> Iterator[Doubtful]:
        question, quantities = best.question, self.quantities
        if question in self.settled:
            yield from self.settled[question]
            return
        # Nothing rivals a sentence's own sign, or its own 0 or 1, as a reason for its words.
        if question.sign == BLANK or (
            question in self.menu.suggested and question.limit in (-1, 0, 1)
        ):
            return
        # Against the chance that the alternatives are mere synonyms, which is 1.
        odds = [2.0 ** min(split.bits - best.bits, 0) for split in splits]
        total = sum(odds) + (0 if self.are_opposites else 2.0 ** min(-best.bits, 60))
        if best.unsettled and (self._is_real(best) or 1 / total > _LIKELY_SHARE):
            low, high = best.unsettled
            if not (quantities.is_whole(question.left) and high - low <= 1):
                within = f"{plain(low)} <= {question.left} <= {plain(high)}"
                reason = f"No example shows where between {plain(low)} and {plain(high)}"
                yield Doubtful(within, reason + " the wording turns for {0}.", [question.left])
        own = quantities.answers(question)
        is_compared = question.limit is None and question.sign != "==" and best.bits > 0
        is_at_a_stated_limit = question.is_limit and question in self.menu.edges
        if is_compared or is_at_a_stated_limit:
            tie = question._replace(sign="==")
            is_tied = quantities.answers(tie) == 1
            if not is_tied[rows].any():
                reason = "No example shows what to write when {0}."
                # Where other rows tie, another branch may have their wording.
                yield Doubtful(tie.formula, reason, [tie.formula], is_general=not is_tied.any())
        rivals = 0
        for split, weight in zip(splits, odds, strict=True):
            other = quantities.answers(split.question)
            is_alike = np.nanmean(np.abs(own - other)[rows]) < 0.5
            differs = np.abs(own - other) == is_alike
            is_same_test = split.question.left == question.left and (
                split.question.right == question.right
                or 0 in (question.limit, split.question.limit)
                or is_at_a_stated_limit
            )
            # If several examples part them and still neither wins, the wording is a habit.
            is_untested = differs[rows].sum() <= _MAX_PARTING_EXAMPLES
            # An edge gets its own branch or its own warning.
            is_new = not is_same_test and split.question not in (*self.settled, *self.menu.edges)
            is_new &= split.is_pure or not best.is_pure
            # A category may part the examples just as a limit on their own figure does.
            is_twin = question.right.startswith('"') and split.question.left in self.menu.suggested
            is_twin &= self.are_opposites and not differs[rows].any()
            is_likely = (is_twin or weight / total >= _RIVAL_SHARE) and differs.any()
            # A limit that no text states may stand in for a column, such as a reorder level.
            is_likely |= (
                best.is_cut and split.question.compares(question.left) and not differs[rows].any()
            )
            if is_likely and is_untested and is_new:
                pair = [question.formula, split.question.formula]
                formula = f"({pair[0]}) {'!=' if is_alike else '=='} ({pair[1]})"
                reason = "The examples do not show whether the wording turns on {0} or on {1}."
                yield Doubtful(formula, reason, pair)
                if (rivals := rivals + 1) == _MAX_RIVALS:
                    return


def _run_around(at: int, flags: Flags) -> tuple[int, int]:
    """The first and last position of the run of true `flags` that holds `at`."""
    first = last = at
    while first > 0 and flags[first - 1]:
        first -= 1
    while last + 1 < len(flags) and flags[last + 1]:
        last += 1
    return first, last


def _gains(yes: Indices, total: Indices) -> tuple[Floats, Flags]:
    """From the counts of each label, `(..., labels)`, among all the examples and among those that
    answer yes: the bits that each question saves, and whether no label is on both sides."""
    no = total - yes
    share = yes.sum(axis=-1, keepdims=True) / total.sum()
    odds = np.full(yes.shape, math.log2(1 - _TIED))
    for own, other, chance in ((yes, no, share), (no, yes, 1 - share)):
        tied = np.log2(_TIED * chance) + own * np.log2(1 / chance - SLIP * (1 / chance - 1))
        odds = np.logaddexp2(odds, tied + other * math.log2(SLIP))
    is_mixed = np.asarray(((yes > 0) & (no > 0)).any(axis=-1))
    return (odds * (total > 0)).sum(axis=-1), ~is_mixed
