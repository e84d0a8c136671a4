"""Searches for the formulas that give the names in the texts: the best item, the runner-up, or all
those past a limit."""

import collections
import functools
import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.tables.alignment import terms
from tablesum_tf.tables.alignment.arithmetic import (
    MIN_SHARE,
    RIVAL_BITS,
    Finding,
)
from tablesum_tf.tables.alignment.evidence import Flags, Floats, Indices, Saving, Spans, cost_weight
from tablesum_tf.tables.alignment.families import Column, Contents, Family, Labels
from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.alignment.spans import find_numbers
from tablesum_tf.tables.alignment.spellings import Spellings, find_names, runs_of
from tablesum_tf.tables.schema.numbers import plain

_BITS_FOR_A_LIST = 1.0
_MAX_MEASURES = 4
_MAX_STATED_NUMBERS = 4
_MIN_TEXTS_WITH_A_LIMIT = 3  # Two texts often share a number by chance.


class _Candidate(NamedTuple):
    """`matches` are among the single names, or for a list among the runs of names."""

    formula: str
    parts: Mapping[str, float]
    bits: float
    matches: Indices
    chances: Floats
    among: Flags  # The names or runs of its own family.
    length: str = ""  # For a list, the formula of its length.
    rivals: Sequence[str] = ()


class NameSearch:
    """For families whose items have labels of one kind: one series, or all groups of columns.

    Attributes:
        counts: For each list that was found, the formula of its length.
    """

    def __init__(
        self,
        contents: Contents,
        families: Sequence[tuple[Family, Labels]],
        texts: Sequence[str],
        known: set[str],
        topics: Mapping[tuple[int, int], Collection[str]],
    ) -> None:
        self._contents, self._texts, self._known = contents, texts, known
        self.counts: list[str] = []
        self._names = list(find_names([labels for _, labels in families], texts))
        self._runs = runs_of(self._names, texts)
        # A list's limit is often in its wording: "over the limit of 40". If a cell of that row has
        # the number, the limit is that cell.
        counts = collections.Counter[float]()
        for row, text in enumerate(texts):
            own = {cell.values[row] for cell in contents.cells}
            counts.update({number.value for number in find_numbers(text)} - own)
        least = max(_MIN_TEXTS_WITH_A_LIMIT, MIN_SHARE * len(texts))
        common = counts.most_common(_MAX_STATED_NUMBERS)
        self._stated_numbers = [x for x, count in common if count >= least and math.isfinite(x)]
        self._singles = Spans(texts, [(name.row, name.start, 0) for name in self._names])
        # A winner and a runner-up may each be alone in a sentence. Its figures tell them apart.
        kinds = (frozenset(topics.get(sentence, ())) for sentence in self._singles.sentences)
        pairs = zip(self._names, kinds, strict=True)
        self._by_topic = Spans(texts, [(name.row, name.start, kind) for name, kind in pairs])
        self._by_topic.open = self._singles.open
        firsts = (self._names[run[0]] for run in self._runs)
        self._lists = Spans(texts, [(name.row, name.start, 0) for name in firsts])
        self._spellings = Spellings(self._names, texts)
        self._families = [
            (family, labels)
            for family, labels in families
            if not family.parts or self._spellings.are_mostly_named(labels)
        ]

    def run(self) -> Iterator[Finding]:
        if not self._names:
            return
        candidates: list[_Candidate] = []
        for family, labels in self._families:
            candidates += self._ranked(family, self._spellings.as_written(labels))
            if not labels.is_date and (family.is_run or not family.parts):
                candidates += self._listed(family, self._spellings.as_written(labels, True))
        while candidates:
            savings = list(map(self._saving, candidates))
            best = max(range(len(savings)), key=lambda at: round(savings[at].bits, 6))
            # That the texts name the items at all is evidence too, so the margin is small.
            if savings[best].bits < (margin := cost_weight(len(self._texts)) ** 2):
                return
            # Where most lists have one name, that is the extreme too. But the list gives the rest.
            named = self._named_by(candidates[best], savings[best].spans)
            fuller = [
                at
                for at, saving in enumerate(savings)
                if candidates[at].length
                and saving.bits >= margin
                and self._named_by(candidates[at], saving.spans) > named
            ]
            best = max(fuller, key=lambda at: round(savings[at].bits, 6), default=best)
            chosen, (bits, spans) = candidates[best], savings[best]
            close = [
                at
                for at, saving in enumerate(savings)
                if at != best
                and saving.bits >= bits - RIVAL_BITS
                and bool(candidates[at].length) == bool(chosen.length)
                and np.isin(spans, saving.spans).all()
            ]
            close.sort(key=lambda at: -savings[at].bits)
            rivals = [(formula, chosen.parts) for formula in chosen.rivals]
            rivals += [(candidates[at].formula, candidates[at].parts) for at in close]
            if chosen.formula not in self._known:
                yield Finding(chosen.formula, bits, chosen.parts, rivals)
                self.counts += filter(None, [chosen.length])
            self._known.update([chosen.formula, *chosen.parts])
            self._close(chosen, spans)
            # Savings fall as names are explained, and costs fall by little.
            pairs = zip(candidates, savings, strict=True)
            candidates = [candidate for candidate, saving in pairs if len(saving.spans)]

    def _named_by(self, candidate: _Candidate, spans: Indices) -> set[int]:
        if candidate.length:
            return {at for run in spans for at in self._runs[run]}
        return set(spans.tolist())

    def _close(self, chosen: _Candidate, spans: Indices) -> None:
        self._singles.open[list(self._named_by(chosen, spans))] = False
        self._lists.open = np.array([self._singles.open[run].all() for run in self._runs])

    def _saving(self, candidate: _Candidate) -> Saving:
        spans = self._lists if candidate.length else self._singles
        is_open = spans.open[candidate.matches]
        matches, chances = candidate.matches[is_open], candidate.chances[is_open]
        ways = [spans] if candidate.length else [spans, self._by_topic]
        savings = (way.saving(matches, chances, candidate.among) for way in ways)
        bits, taken = max(savings, key=lambda saving: saving.bits)
        firsts = [self._runs[run][0] for run in taken] if candidate.length else taken
        # A name that is always the same may be mere wording, as "faults" is in "no faults".
        is_constant = len({self._names[at].label for at in firsts}) == 1
        if candidate.length and is_constant and any(len(self._runs[run]) > 1 for run in taken):
            is_constant = False
        if is_constant or len(taken) < max(2, MIN_SHARE * len(self._texts)):
            return Saving(0.0, taken[:0])
        cost = candidate.bits + terms.cost_of(candidate.parts, self._known)
        return Saving(bits - cost_weight(len(self._texts)) * cost, taken)

    def _ranked(self, family: Family, labels: Labels) -> Iterator[_Candidate]:
        among = self._among(labels)
        for choice in terms.choices(family):
            rows = zip(labels.texts, choice.items.tolist(), strict=True)
            picked = [texts[item] if 0 <= item < len(texts) else "" for texts, item in rows]
            counts = collections.Counter(picked)
            matches = [at for at, name in enumerate(self._names) if picked[name.row] == name.label]
            columns = {choice.items[self._names[at].row] for at in matches}
            if family.parts and len(columns) == 1:  # It is only that column's own cell.
                continue
            chances = []
            for name in map(self._names.__getitem__, matches):
                own = labels.texts[name.row]
                if labels.texts[0] is labels.texts[-1]:  # The same items in every table.
                    chances.append((counts[name.label] + 1) / (len(picked) + len(counts)))
                else:
                    chances.append(own.count(name.label) / len(own))
            yield _Candidate(
                choice.formula(labels.formula),
                choice.parts,
                terms.RANKS[choice.rank],
                np.array(matches, np.int64),
                np.array(chances),
                among,
            )

    def _among(self, labels: Labels) -> Flags:
        return np.array([name.label in labels.texts[name.row] for name in self._names])

    def _listed(self, family: Family, labels: Labels) -> Iterator[_Candidate]:
        amounts = [measure for measure in family.measures if not measure.is_date][:_MAX_MEASURES]
        own = {part.formula for part in family.parts}
        cells = [c for c in self._contents.cells if c.formula not in own and not c.is_date]
        for measure in amounts:
            others = [other for other in amounts if other is not measure]
            others += [cell._replace(values=cell.values[:, None]) for cell in cells]
            if family.parts:  # Each part may have a target of its own.
                groups = (g for g in self._contents.groups if g.is_run and len(g.parts) == len(own))
                others += [g.measures[0] for g in groups if own.isdisjoint(g.name.split(", "))]
            for sign, compare in terms.COMPARISONS.items():
                for other in others:
                    tests = compare(measure.values, other.values)
                    bits = math.log2(len(others)) + ("=" in sign)
                    yield from self._list(family, labels, measure, tests, sign, other.formula, bits)
                for stated in self._stated_numbers:
                    tests = compare(measure.values, stated)
                    bits = math.log2(len(self._stated_numbers)) + ("=" in sign)
                    yield from self._list(family, labels, measure, tests, sign, plain(stated), bits)
                if gap := self._gap(labels, measure, is_below="<" in sign):
                    limit = limit_between(*gap)
                    tests = compare(measure.values, limit.value)
                    bits = limit.bits + (sign in (">", "<="))
                    rivals = sorted({plain(limit.low), plain(limit.high)} - {plain(limit.value)})
                    yield from self._list(
                        family, labels, measure, tests, sign, plain(limit.value), bits, rivals
                    )

    def _gap(self, labels: Labels, measure: Column, is_below: bool) -> tuple[float, float] | None:
        """The values between which a limit makes most runs of names right."""
        values = measure.values if is_below else -measure.values
        gaps = []
        for run in self._runs:
            row, listed = self._names[run[0]].row, {self._names[at].label for at in run}
            is_listed = np.isin(labels.texts[row], list(listed))
            if is_listed.sum() == len(run):
                own = values[row, : len(is_listed)]
                low, high = own[is_listed].max(), np.fmin.reduce(own[~is_listed], initial=np.inf)
                gaps += [(low, high, len(run), row)] if low < high else []
        if not gaps:
            return None
        lows, highs, weights, rows = np.array(gaps).T
        holds = (lows <= lows[:, None]) & (lows[:, None] < highs)  # (points, gaps)
        best = holds[np.argmax(holds @ weights)]
        low, high = lows[best].max(), highs[best].min()
        # A text with no list has no item past the limit.
        unlisted = np.delete(values[: len(self._texts)], rows[best].astype(int), axis=0)
        high = unlisted[unlisted > low].min(initial=high)
        if not np.isfinite(high):
            return None
        return (float(low), float(high)) if is_below else (float(-high), float(-low))

    def _list(
        self,
        family: Family,
        labels: Labels,
        measure: Column,
        tests: Floats,
        sign: str,
        limit: str,
        bits: float,
        other_limits: Collection[str] = (),
    ) -> Iterator[_Candidate]:
        """The list of the items that pass `tests`, if the texts have it twice."""
        rows = zip(labels.texts, tests.tolist(), strict=True)
        lists = [tuple(itertools.compress(texts, passed)) for texts, passed in rows]
        counts = collections.Counter(lists)
        # A column that no table lists would only make the others' lists seem less likely.
        columns = max(int(tests.any(axis=0).sum()), 1)
        matches, chances, longer = [], [], []
        for at, run in enumerate(self._runs):
            row, written = self._names[run[0]].row, [self._names[name].label for name in run]
            if len(written) == len(lists[row]) and set(written) == set(lists[row]):
                matches.append(at)
                items = columns if family.parts else len(labels.texts[row])
                among_items = 1 / math.comb(items, len(run)) / 2
                chances.append(max(among_items, (counts[lists[row]] - 1) / max(len(lists) - 1, 1)))
                longer += [run] if len(run) > 1 else []
        # If every text has just one name, that is the best or the worst, whatever limit fits.
        named = {name.row for name in self._names}
        has_none = any(not lists[row] and row not in named for row in range(len(self._texts)))
        if len(matches) < 2 or not (longer or has_none):
            return
        separators = self._separators(longer)

        def formula(limit: str) -> str:
            chosen = functools.partial("where({} {} {}, {})".format, measure.formula, sign, limit)
            items = chosen(labels.formula)
            if order := self._order(longer, labels, measure):
                items = f"ranked({order.strip('+')}{chosen(measure.formula)}, {items})"
            return f"join({items}, {separators})"

        yield _Candidate(
            formula(limit),
            {measure.formula: family.bits + math.log2(len(family.measures))},
            bits + _BITS_FOR_A_LIST,
            np.array(matches, np.int64),
            np.array(chances),
            self._among(labels)[[run[0] for run in self._runs]],
            f"sum({measure.formula} {sign} {limit})",
            list(map(formula, other_limits)),
        )

    def _order(self, runs: Sequence[list[int]], labels: Labels, measure: Column) -> str:
        """`+` if the lists start with the largest, `-` with the smallest, or empty for the table's
        order."""
        votes = dict.fromkeys(["", "+", "-"], 0)
        for run in runs:
            row = self._names[run[0]].row
            items = [labels.texts[row].index(self._names[at].label) for at in run]
            steps = np.diff(measure.values[row, items])
            votes[""] += items == sorted(items)
            votes["+"] += bool((steps <= 0).all())
            votes["-"] += bool((steps >= 0).all())
        return max(votes, key=votes.__getitem__)

    def _separators(self, runs: Sequence[list[int]]) -> str:
        """The usual one, and the one before the last name, as a formula's arguments."""
        inner, last = collections.Counter([", "]), collections.Counter({" and ": 0})
        for run in runs:
            names = [self._names[at] for at in run]
            between = [self._texts[a.row][a.end : b.start] for a, b in itertools.pairwise(names)]
            inner.update(between[:-1])
            last[between[-1]] += 1
        return ", ".join(f'"{counts.most_common(1)[0][0]}"' for counts in (inner, last))
