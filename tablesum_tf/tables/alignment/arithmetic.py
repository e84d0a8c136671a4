"""Searches for the formulas that give the texts' numbers.

It takes the candidate that saves most beyond its cost, removes its numbers, and repeats while any
pays. The parts of a chosen formula are cheap to name again, and later ones may build on it.
"""

import collections
import datetime
import heapq
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.tables.alignment import terms
from tablesum_tf.tables.alignment.evidence import (
    NO_SAVING,
    Floats,
    Matches,
    Numbers,
    Saving,
    cost_weight,
)
from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.alignment.terms import JOINS, Term

# The powers of ten at which a text may write a value, beyond the one that it shows; with costs.
SCALES = {0: 0.0, -2: 2.0, 2: 4.0, 3: 4.0, -3: 4.0, -6: 4.0, 4: 6.0, 5: 5.0, 6: 5.0, -9: 6.0}
# What a formula must save beyond its cost, in bits.
MARGIN = 3.0
# Another formula that comes within so many bits of the chosen one is its rival.
RIVAL_BITS = 3.0
# A formula must be in this share of the texts, and in two.
MIN_SHARE = 0.05
# Every candidate is tested on so many texts. The best few for each number there are tested on all.
_SCREENED_TEXTS, _BEST_FOR_A_NUMBER = 16, 4
_MAX_ROUNDS = 6
# A round ends when savings fall to this share of its first, since better candidates may now exist.
_ROUND_SHARE = 0.15
_MAX_OPERANDS, _MAX_PAIRED = 50, 8
# A cell is taken before any formula that merely equals it.
_BONUS_FOR_A_CELL = 2.0
# Some term that moves a formula by a small share always fits a few numbers better by luck.
_BITS_FOR_A_SHIFT, _SMALL_SHIFT = 6.0, 0.05
_MOST = 0.85
_BITS_FOR_A_DIGIT = math.log2(10)


class Finding(NamedTuple):
    """`rivals` fit the examples as well. Each comes with the parts that it names."""

    formula: str
    bits: float
    parts: Collection[str] = ()
    rivals: Sequence[tuple[str, Collection[str]]] = ()


class _Candidate(NamedTuple):
    term: Term
    scale: int


class ArithmeticSearch:
    """The first tables of `contents` are those of the texts. Any others only show what values a
    formula takes by chance.

    Attributes:
        known: The formulas and parts that have been chosen.
        topics: The chosen formulas in each sentence, by its text and number.
    """

    def __init__(self, contents: Contents, numbers: Numbers, texts: int) -> None:
        self._contents, self._numbers, self._texts = contents, numbers, texts
        self._weight = cost_weight(texts)
        self.known: set[str] = set()
        self.findings: list[Finding] = []
        self._chosen: list[Term] = []
        self._ranked_cells: set[str] = set()
        self._scales: set[tuple[str, int]] = set()  # Of each chosen formula.
        self.topics: dict[tuple[int, int], set[str]] = collections.defaultdict(set)

        cells = terms.cell_terms(contents)
        self._cells = {cell.formula: cell for cell in cells}
        families = [*contents.series, *contents.groups]
        self._counts = list(terms.counts(contents))
        simple = [*cells, *self._counts]
        simple += [term for cell in cells for term in terms.across_rows(contents, cell)]
        aggregates = (term for family in families for term in terms.aggregates(family))
        simple += [term for term in aggregates if not _is_a_column(term, cells)]
        simple += [term for family in families for term in terms.singled_out(family)]
        dates = sorted((term for term in simple if term.is_date), key=self._cost)
        simple += terms.days_between(dates[:_MAX_PAIRED])
        for family in families:
            if not family.parts or (family.is_run and len(family.parts) > 2):
                simple += terms.counts_past_limits(family, numbers.constants)
        self._simple = [term for term in simple if not term.is_date]

    @property
    def size(self) -> int:
        """Of its account of the texts: the cells and formulas chosen, and the numbers left over."""
        return len(set().union(*self.topics.values())) + int(self._numbers.open.sum())

    def take_cells(self) -> None:
        """Those that most texts give come first. After one slip, `min(a, b)` would explain more
        than `a` does. But in a group that is known to be ranked, a cell may only often lead,
        so its ranks take the place of its cells."""
        groups = [g for g in self._contents.groups if g.measures[0].formula in self.known]
        self._ranked_cells = {part.formula for group in groups for part in group.parts}
        picks = [term for group in groups for term in terms.singled_out(group)]
        cells = [cell for cell in self._cells.values() if cell.formula not in self._ranked_cells]
        for cell in [*cells, *sorted(picks, key=self._cost)]:
            matches = self._numbers.matches(cell.values)
            is_exact = matches.widths <= self._numbers.units[matches.spans]
            saving = self._numbers.saving(matches.spans[is_exact], matches.chances[is_exact])
            if len(saving.spans) > _MOST * self._texts and saving.bits > 3 * self._texts:
                self._choose(cell, saving)
        days = [self._days_of_month(cell) for cell in self._cells.values() if cell.is_date]
        for saving in days:
            if saving.bits > self._texts:
                self._numbers.open[saving.spans] = False

    def _days_of_month(self, date: Term) -> Saving:
        """The 5 of "May 5" is no number to explain, and would hide a weak one beside it."""
        days = [datetime.date.fromordinal(int(x)).day if x >= 1 else np.nan for x in date.values]
        matches = self._numbers.matches(np.array(days, float))
        return self._numbers.saving(matches.spans, matches.chances)

    def run(self, offers: Iterable[str] = ()) -> None:
        """`offers` are cheap candidates that another search has thought of."""
        self._simple += [Term(each, self._contents.column(each).values, {}, 1) for each in offers]
        for _ in range(_MAX_ROUNDS):
            if not self._numbers.open.any() or not self._take(self._shortlist()):
                break
        self._take_constant_counts()

    def _cost(self, term: Term) -> float:
        return term.cost(self.known)

    def _matches(self, candidate: _Candidate) -> Matches:
        term, numbers = candidate.term, self._numbers
        is_shared = bool(re.fullmatch(r"group_(?!count)\w+\([^()]*\)", term.formula))
        matches = numbers.matches(term.values * 10.0**candidate.scale, is_shared)
        if term.is_plain is not None:  # There its operand explains the number just as well.
            is_plain = term.is_plain[numbers.rows[matches.spans]]
            matches = matches._replace(chances=np.where(is_plain, 1, matches.chances))
        if term.items is None:
            return matches
        least = 0.5 / term.items[numbers.rows[matches.spans]]
        return matches._replace(chances=np.maximum(matches.chances, least))

    def _saving(self, candidate: _Candidate, matches: Matches) -> Saving:
        """Beyond its cost."""
        bits, spans = self._numbers.saving(matches.spans, matches.chances)
        is_rare = len(spans) < max(2, MIN_SHARE * self._texts)
        # The mean of a column of percentages is a percentage too.
        is_usual = any((part, candidate.scale) in self._scales for part in candidate.term.parts)
        cost = 0.0 if is_usual else SCALES[candidate.scale]
        if candidate.term.formula in self._ranked_cells:
            cost += self._cost(candidate.term) + _BONUS_FOR_A_CELL
        elif candidate.term.formula in self._cells:
            cost -= _BONUS_FOR_A_CELL
        elif is_rare:
            return NO_SAVING
        else:
            cost += self._cost(candidate.term)
        return Saving(bits - self._weight * cost, spans)

    def _take(self, candidates: Sequence[_Candidate]) -> bool:
        """Returns whether any paid."""
        matches = list(map(self._matches, candidates))
        heap = [(-self._saving(c, matches[at]).bits, at) for at, c in enumerate(candidates)]
        heapq.heapify(heap)
        least, has_taken = MARGIN * self._weight, False
        while heap and -heap[0][0] >= least:
            before, first = heapq.heappop(heap)
            matches[first] = self._still_open(matches[first])
            saving = self._saving(candidates[first], matches[first])
            if saving.bits < -before - 1e-6:  # Some of its numbers have gone since.
                heapq.heappush(heap, (-saving.bits, first))
                continue
            savings = self._contest(candidates, matches, first, saving)
            best, *others = sorted(savings, key=lambda at: -round(savings[at].bits, 6))
            own = self._saving(candidates[best], self._still_open(matches[best]))
            if own.bits < MARGIN:  # The first was only this one in disguise.
                continue
            rivals = [
                (candidates[at].term.formula, candidates[at].term.parts)
                for at in others
                if candidates[at].scale == candidates[best].scale
                and candidates[at].term.formula != candidates[best].term.formula
                and savings[at].bits >= savings[best].bits - RIVAL_BITS
                and np.isin(savings[best].spans, savings[at].spans).all()
            ]
            self._choose(candidates[best].term, own, rivals)
            self._scales.add((candidates[best].term.formula, candidates[best].scale))
            heapq.heappush(heap, (before, first))  # A text may state it twice.
            least, has_taken = max(least, _ROUND_SHARE * saving.bits), True
        return has_taken

    def _still_open(self, matches: Matches) -> Matches:
        is_open = self._numbers.open[matches.spans]
        return Matches(matches.spans[is_open], matches.chances[is_open], matches.widths[is_open])

    def _contest(
        self,
        candidates: Sequence[_Candidate],
        matches: Sequence[Matches],
        first: int,
        saving: Saving,
    ) -> dict[int, Saving]:
        """Measures all that give mostly the numbers of the `first` by its chances. Their own are
        estimates, whose noise would let a needless detour beat the plain formula."""
        densities = np.full(len(self._numbers.open), np.nan)
        densities[matches[first].spans] = matches[first].chances / matches[first].widths
        savings = {}
        for at, candidate in enumerate(candidates):
            own = self._still_open(matches[at])
            shared = densities[own.spans] * own.widths
            if 2 * np.isfinite(shared).sum() > len(saving.spans):
                chances = np.minimum(np.where(np.isfinite(shared), shared, own.chances), 1)
                if len(chances) > 1:  # Some detour gives any one slip exactly.
                    chances = np.maximum(chances, np.partition(chances, 1)[1])
                savings[at] = self._saving(candidate, own._replace(chances=chances))
        plain = min(savings, key=lambda at: self._cost(candidates[at].term))
        for at, (bits, spans) in savings.items():
            if self._only_shifts(candidates[at], candidates[plain]):
                if len(spans) <= len(savings[plain].spans):  # To come nearer to them is luck too.
                    bits = min(bits, savings[plain].bits)
                savings[at] = Saving(bits - _BITS_FOR_A_SHIFT, spans)
        return savings

    def _only_shifts(self, detour: _Candidate, plain: _Candidate) -> bool:
        if self._cost(detour.term) < self._cost(plain.term) + terms.KNOWN_BITS:
            return False
        own, other = (np.abs(c.term.values) * 10.0**c.scale for c in (detour, plain))
        shifts = np.abs(own / other - 1)
        shifts = shifts[np.isfinite(shifts)]
        return bool(len(shifts) and 0 < np.median(shifts) < _SMALL_SHIFT)

    def _choose(
        self, term: Term, saving: Saving, rivals: Sequence[tuple[str, Collection[str]]] = ()
    ) -> None:
        self._numbers.open[saving.spans] = False
        for span in saving.spans:
            self.topics[self._numbers.sentences[span]].add(term.formula)
        if term.formula not in self._cells and term.formula not in self.known:
            self.findings.append(Finding(term.formula, saving.bits, term.parts, rivals))
            as_part = term._replace(parts={term.formula: math.inf}, bits=0.0, items=None)
            self._chosen.append(as_part)
            self._simple += terms.across_rows(self._contents, as_part)
        self.known.update([term.formula, *term.parts])

    def _take_constant_counts(self) -> None:
        """The 12 of "third of 12" may be the same in every example, and so prove nothing. But as a
        count it stays true when that changes."""
        for term in self._counts:
            if term.formula.startswith(("count(", "group_count(")):
                own = term.values[self._numbers.rows]
                spans = np.flatnonzero(self._numbers.open & (own == self._numbers.sizes))
                if len(set(self._numbers.rows[spans])) > self._texts / 4:
                    self._choose(term, Saving(MARGIN, spans))

    def _shortlist(self) -> list[_Candidate]:
        simple = [*self._simple, *self._chosen]
        simple.sort(key=self._cost)
        right = self._distinct(simple)
        cells = [term for term in right if term.formula in self._cells][:_MAX_PAIRED]
        left = list(right)
        for a, b in itertools.combinations(cells, 2):
            smaller, larger = (a, b) if np.nanmean(a.values < b.values) > 0.5 else (b, a)
            left += [terms.joined(JOINS[0], a, b), terms.joined(JOINS[3], a, b)]
            left.append(share := terms.joined(JOINS[1], smaller, larger))
            right.append(share)
        simple += self._multiples([*self._chosen, *cells])

        rows = np.unique(self._numbers.rows[self._numbers.open])
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SCREENED_TEXTS)).astype(int)]
        # (texts, candidates): the simple ones, then each way to join a left and a right one.
        values = [np.array([term.values[rows] for term in simple]).reshape(-1, len(rows)).T]
        costs = [np.array(list(map(self._cost, simple)))]
        if right:
            lefts, rights = (
                np.array([term.values[rows] for term in side]).T for side in (left, right)
            )
            both = np.add.outer(list(map(self._cost, left)), list(map(self._cost, right)))
            for join in JOINS:
                values.append(
                    join.function(lefts[:, :, None], rights[:, None]).reshape(len(rows), -1)
                )
                costs.append(both.ravel() + join.bits)
        # Over all the texts, a cost weighs less than over these few.
        weight = self._weight * len(rows) / self._texts
        prices = weight * np.add.outer(list(SCALES.values()), np.concatenate(costs))
        sizes = np.abs(np.concatenate(values, axis=1))

        candidates = [_Candidate(cell, 0) for cell in self._cells.values() if not cell.is_date]
        candidates += [_Candidate(term, 0) for term in simple[:_MAX_OPERANDS]]
        for scale, at in self._screen(sizes, rows.tolist(), prices, len(simple)):
            if at < len(simple):
                term = simple[at]
            else:
                way, i, j = np.unravel_index(at - len(simple), (len(JOINS), len(left), len(right)))
                term = terms.joined(JOINS[way], left[i], right[j])
                if self._place(left[i]) < self._place(right[j]):  # It settles a tie, no more.
                    term = term._replace(bits=term.bits - 0.01)
            candidates.append(_Candidate(term, list(SCALES)[scale]))
        return list({(c.term.formula, c.scale): c for c in candidates}.values())

    def _place(self, term: Term) -> int:
        """Where it reads best in a formula: a total before a cell, cells in the table's order, and
        another row's figure last."""
        if term.formula.startswith(("previous(", "group_")):
            return len(self._cells)
        return list(self._cells).index(term.formula) if term.formula in self._cells else -1

    def _distinct(self, ordered: Sequence[Term]) -> list[Term]:
        """The first operands, without those that only repeat another's values."""
        found: dict[bytes, Term] = {}
        for term in ordered:
            found.setdefault(term.values.tobytes(), term)
            if len(found) == _MAX_OPERANDS:
                break
        return list(found.values())

    def _screen(
        self, sizes: Floats, rows: Sequence[int], prices: Floats, simple: int
    ) -> list[tuple[int, int]]:
        """The scale and position of the best candidates for each open number, by a rough saving.

        `sizes` is `(rows, candidates)`, and `prices` `(scales, candidates)`. The first so many are
        `simple`, and the many detours to one formula must not crowd those out.
        """
        numbers, scores = self._numbers, -prices
        values, counts = np.unique(numbers.sizes[numbers.open], return_counts=True)
        is_constant = np.isin(numbers.sizes, values[counts > max(3, 0.7 * self._texts)])
        is_telling = numbers.open & ~is_constant & (numbers.sizes > 0)
        factors = 10.0 ** np.array(list(SCALES))
        contenders = []  # For each number and scale, the candidates that give it.
        for row, own in zip(rows, sizes, strict=True):
            order = np.argsort(own)
            ordered = own[order]
            spans = np.flatnonzero(is_telling & (numbers.rows == row))
            gains = np.zeros(scores.shape, np.float32)
            # The finest come last, so that a candidate keeps the best of its matches.
            tests = [
                (math.log2(1 + numbers.sizes[span] / radius / len(spans)), span, radius)
                for span in spans
                for radius in {numbers.slacks[span], 0.500001 * numbers.units[span]}
            ]
            for bits, span, radius in sorted(tests):
                ends = numbers.sizes[span] + np.array([[-radius], [radius]])
                bounds = np.searchsorted(ordered, ends / factors).T
                matched = [order[start:end] for start, end in bounds]
                for scale, positions in enumerate(matched):
                    gains[scale, positions] = bits
                if radius == numbers.slacks[span]:
                    contenders.append(matched)
            scores += gains
        best = set()
        for matched in contenders:
            flat = np.concatenate(
                [scale * scores.shape[1] + at for scale, at in enumerate(matched)]
            )
            flat = flat[scores.ravel()[flat] > 0]
            flat = flat[np.argsort(-scores.ravel()[flat], kind="stable")]
            best.update(flat[:_BEST_FOR_A_NUMBER].tolist())
            best.update(flat[flat % scores.shape[1] < simple][:_BEST_FOR_A_NUMBER].tolist())
        return [divmod(position, scores.shape[1]) for position in sorted(best)]

    def _multiples(self, operands: Sequence[Term]) -> Iterator[Term]:
        """With a fixed rate, as of a tax or a unit: the commonest ratio to an open number."""
        numbers = self._numbers
        spans = np.flatnonzero(numbers.open & (numbers.sizes > 0))
        for term in operands:
            ratios = numbers.sizes[spans] / np.abs(term.values[numbers.rows[spans]])
            logs = np.sort(np.log(ratios[np.isfinite(ratios) & (ratios > 0)]))
            # The middle of the tightest run that a third of the texts could make.
            size = max(2, self._texts // 3)
            if len(logs) <= size:
                continue
            start = int(np.argmin(logs[size:] - logs[:-size]))
            ratio = math.exp(np.median(logs[start : start + size + 1]))
            for digits, sign in itertools.product((1, 2, 3, 4, 5), "*/"):
                rate = float(f"{ratio if sign == '*' else 1 / ratio:.{digits}g}")
                if math.log10(rate) % 1:
                    values = term.values * rate if sign == "*" else term.values / rate
                    formula = f"{terms.enclosed(term.formula)} {sign} {rate:g}"
                    bits = term.bits + 4 + digits * _BITS_FOR_A_DIGIT
                    yield Term(formula, values, term.parts, bits)


def _is_a_column(term: Term, cells: Sequence[Term]) -> bool:
    """A sheet may have its own total, and the texts then mean that."""
    return any(np.array_equal(term.values.round(6), cell.values.round(6), True) for cell in cells)
