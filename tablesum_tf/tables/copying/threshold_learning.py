"""Finds the values at which the training texts change their wording.

A network learns such a step only roughly, and errs near it. So for each common word or pair of
words, a small decision tree looks for the exact values that say whether a text has it. The network
is then told on which side of each a table lies.
"""

import collections
import dataclasses
import datetime
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import TypedRecord
from tablesum_tf.tables.copying.conditions import Condition
from tablesum_tf.tables.schema.attributes import Category, Date, Measured
from tablesum_tf.tables.schema.formulas import only, reference
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema

Flags = NDArray[np.bool_]
MAX_TABLES = 3000
_MAX_WORDINGS, _MAX_OPERANDS, _MAX_PAIRED, _MAX_CATEGORIES = 80, 100, 12, 40
_DEPTH, _MIN_TEXTS = 4, 5
_PURE, _ROUNDER = 0.98, 2
_LARGE, _FOLDS, _MAX_ERRORS = 1000, 6, 0.5
_MARGIN = 2.0  # Nats that a cut must save, beyond those that it takes to say which cut it is.
_OPERATORS = {"-": np.subtract, "/": np.divide, "*": np.multiply, "+": np.add}
_DECIMALS = 9  # As in formulas, so that 0.3 - 0.1 is 0.2.


class _Quantity(NamedTuple):
    """A formula that a tree may cut. A ratio also has its `inverse`."""

    formula: str
    is_date: bool = False
    inverse: str = ""


class _Gap(NamedTuple):
    """The training tables' values on either side of a cut."""

    quantity: _Quantity
    low: float
    high: float


@dataclasses.dataclass
class _Tree:
    """`cost` is in nats: the labels that it leaves unexplained, and its cuts."""

    cost: float
    gaps: list[tuple[int, float, float]]  # A quantity's row, and its values either side of a cut.
    is_exact: bool
    label: bool = False  # Of a leaf.
    cut: "tuple[int, float, _Tree, _Tree] | None" = None  # A row, a value, below it and above it.

    def predict(self, rows: NDArray[np.float64]) -> Flags:
        if not self.cut:
            return np.full(rows.shape[1], self.label)
        row, value, below, above = self.cut
        return np.where(rows[row] <= value, below.predict(rows), above.predict(rows))


def learn_thresholds(
    schema: Schema,
    tables: Sequence[Sequence[TypedRecord]],
    texts: Sequence[Sequence[str]],
    limit: int,
) -> list[Condition]:
    """`texts` are the summaries' words, with a cell's column in place of each copy."""
    singles, rows = _single_quantities(schema, tables)
    if not singles:
        return []
    pairs, pair_rows = _pairs(singles[:_MAX_PAIRED], rows)
    quantities, rows = singles + pairs, np.round(np.vstack([rows, *pair_rows]), _DECIMALS)
    helpers = _category_flags(schema, tables)
    alone = _Grower(np.vstack([rows[: len(singles)], *helpers]), len(singles))
    paired = _Grower(np.vstack([rows, *helpers]), len(quantities))
    trees = []
    for labels in _wordings(texts):
        tree, grower = alone.grow(labels), alone
        is_enough = len(quantities) == len(singles) or (tree.is_exact and len(tree.gaps) <= 2)
        if not is_enough and (other := paired.grow(labels)).cost < tree.cost:
            tree, grower = other, paired
        is_checked = bool(tree.gaps) and grower.holds_on_held_out(labels)
        # In a large corpus even a loose rule helps the network, though it is not reported.
        if is_checked or len(tables) >= _LARGE:
            trees.append((tree, is_checked))
    conditions: list[Condition] = []
    taken: dict[str, list[tuple[float, bool]]] = collections.defaultdict(list)
    for tree, holds in sorted(trees, key=lambda pair: (not pair[0].is_exact, pair[0].cost)):
        for row, low, high in tree.gaps:
            gaps = _same_gaps(_Gap(quantities[row], low, high))
            if any(_splits(*cut, gap) for gap in gaps for cut in taken[gap.quantity.formula]):
                continue
            gap = min(gaps, key=lambda gap: len(repr(_roundest(gap))))
            at = _roundest(gap)
            taken[gap.quantity.formula].append((at, at > gap.low))
            # Below the first cut of a tree that errs, a cut may only fit the errors.
            is_checked = holds and (tree.is_exact or (row, low, high) == tree.gaps[0])
            is_guess = is_checked and tree.is_exact and not _is_round(at, gap.high - gap.low)
            conditions.append(
                threshold_condition(
                    gap.quantity.formula,
                    at,
                    is_inclusive=at > gap.low,
                    is_date=gap.quantity.is_date,
                    is_checked=is_checked,
                    unsettled=(gap.low, gap.high) if is_guess else (),
                )
            )
    return conditions[:limit]


def threshold_condition(
    formula: str,
    at: float,
    *,
    is_inclusive: bool,
    is_date: bool,
    is_checked: bool,
    unsettled: Sequence[float],
) -> Condition:
    """That `formula` is above `at`. `unsettled` is empty, or the values that `at` lies between."""
    sign = ">=" if is_inclusive else ">"
    condition = Condition(f"{formula} {sign} {plain(at)}")
    if is_checked:
        shown = datetime.date.fromordinal(int(at)) if is_date else plain(at)
        condition = condition._replace(description=f"{formula} {sign} {shown}")
    if unsettled:
        low, high = map(plain, unsettled)
        condition = condition._replace(unsettled=f"{formula} > {low} and {formula} < {high}")
    return condition


def _single_quantities(
    schema: Schema, tables: Sequence[Sequence[TypedRecord]]
) -> tuple[list[_Quantity], NDArray[np.float64]]:
    """The commonest measured cells, and their values, `(cells, tables)`. Of several that have one
    name, the first counts."""
    counts = collections.Counter(cell for records in tables for cell in _cells(schema, records))
    quantities, rows = [], []
    for (name, is_date), _ in counts.most_common(_MAX_OPERANDS):
        found = list(map(schema.parse(name), tables))
        is_shared = any(len(values) > 1 for values in found)
        quantities.append(_Quantity(f"first({name})" if is_shared else name, is_date))
        rows.append([only(values[:1]).number for values in found])
    return quantities, np.array(rows)


def _cells(schema: Schema, records: Sequence[TypedRecord]) -> Iterator[tuple[str, bool]]:
    """How a formula names each measured cell, and whether that is a date. Records that share a
    label are also known by their place among those, as in "sales #2", and by each category."""
    labels = list(map(schema.label, records))
    total, seen = collections.Counter(labels), collections.Counter[str]()
    cells: dict[str, bool] = {}
    for label, record in zip(labels, records, strict=True):
        seen[label] += 1
        names = [label if seen[label] == 1 else f"{label} #{seen[label]}"]
        if total[label] > 1:
            for index, cell in record.cells.items():
                if isinstance(schema.attributes[index], Category):
                    names.append(f"{label} {cell.text}")
        for name, index in itertools.product(names, record.cells):
            attribute = schema.attributes[index]
            if isinstance(attribute, Measured):
                is_alone = schema.wide or bool(attribute.formula)
                cell_name = reference("" if is_alone else name, attribute.name)
                cells[cell_name] = isinstance(attribute, Date)
    return iter(cells.items())


def _pairs(
    singles: Sequence[_Quantity], rows: NDArray[np.float64]
) -> tuple[list[_Quantity], list[NDArray[np.float64]]]:
    pairs, pair_rows = [], []
    for right, left in itertools.combinations(range(len(singles)), 2):
        first, second = singles[left], singles[right]
        if first.is_date != second.is_date:
            continue
        for sign in "-" if first.is_date else _OPERATORS:
            inverse = f"{second.formula} / {first.formula}" if sign == "/" else ""
            pairs.append(_Quantity(f"{first.formula} {sign} {second.formula}", inverse=inverse))
            with np.errstate(all="ignore"):
                values = _OPERATORS[sign](rows[left], rows[right])
            pair_rows.append(np.where(np.isfinite(values), values, np.nan))
    return pairs, pair_rows


def _category_flags(schema: Schema, tables: Sequence[Sequence[TypedRecord]]) -> list[Flags]:
    """A threshold may hold for one category only, so the trees can branch on the common ones."""
    found = [
        {
            (record.type, index, cell.text)
            for record in records
            for index, cell in record.cells.items()
            if isinstance(schema.attributes[index], Category)
        }
        for records in tables
    ]
    counts = collections.Counter(value for values in found for value in sorted(values))
    common = counts.most_common(_MAX_CATEGORIES)
    return [np.array([value in values for values in found]) for value, _ in common]


def _wordings(texts: Sequence[Sequence[str]]) -> list[Flags]:
    """For each common word or pair of words, which texts have it. No two say the same."""
    rows: dict[tuple[str, ...], list[int]] = collections.defaultdict(list)
    for number, words in enumerate(texts):
        for wording in dict.fromkeys([*zip(words), *itertools.pairwise(words)]):
            rows[wording].append(number)
    balance = {wording: min(len(at), len(texts) - len(at)) for wording, at in rows.items()}
    distinct: dict[bytes, Flags] = {}
    for wording in sorted(rows, key=lambda wording: (len(wording), -balance[wording])):
        if balance[wording] >= max(_MIN_TEXTS, len(texts) // 200):
            labels = np.zeros(len(texts), bool)
            labels[rows[wording]] = True
            distinct.setdefault((labels ^ labels[0]).tobytes(), labels)
    return list(distinct.values())[:_MAX_WORDINGS]


class _Grower:
    """Grows trees over `rows`, `(quantities, tables)`. It reports cuts of the first `kept`."""

    def __init__(self, rows: NDArray[np.float64], kept: int) -> None:
        self._rows, self._kept = rows, kept
        self._order = np.argsort(rows, axis=1)  # NaN comes last.
        counts = np.arange(rows.shape[1] + 1)
        self._n_log_n = (counts * np.log(np.maximum(counts, 1))).astype(np.float32)

    def grow(self, labels: Flags) -> _Tree:
        return self._branch(labels, self._order, _DEPTH)

    def holds_on_held_out(self, labels: Flags) -> bool:
        """Whether trees that are grown without some tables err on those far less than a guess."""
        folds, errors, blind = np.arange(len(labels)) % _FOLDS, 0, 0
        for fold in range(1 if len(labels) >= _LARGE else _FOLDS):
            held = folds == fold
            order = self._order[~held[self._order]].reshape(len(self._order), -1)
            predicted = self._branch(labels, order, _DEPTH).predict(self._rows[:, held])
            errors += int(np.sum(predicted != labels[held]))
            blind += int(np.sum((labels.mean() > 0.5) != labels[held]))
        return bool(errors <= _MAX_ERRORS * blind)

    def _entropy(self, hits: Any, size: Any) -> Any:
        """In nats, of all the labels of one branch or of an array of them."""
        return self._n_log_n[size] - self._n_log_n[hits] - self._n_log_n[size - hits]

    def _branch(self, labels: Flags, order: NDArray[np.int64], depth: int) -> _Tree:
        """`order` has this branch's tables, sorted by each quantity in turn."""
        size, hits = np.int64(order.shape[1]), labels[order[0]].sum()
        leaf = _Tree(float(self._entropy(hits, size)), [], hits in (0, size), 2 * hits > size)
        price = math.log(order.size) + _MARGIN
        if not depth or leaf.cost < price:
            return leaf
        values = np.take_along_axis(self._rows, order, axis=1)
        below, count = labels[order].cumsum(axis=1)[:, :-1], np.arange(1, size)
        costs = self._entropy(below, count) + self._entropy(hits - below, size - count)
        costs[(values[:, :-1] == values[:, 1:]) | np.isnan(values[:, :-1])] = np.inf
        row, at = map(int, np.unravel_index(costs.argmin(), costs.shape))
        if costs[row, at] + price > leaf.cost:
            return leaf
        is_below = np.zeros(len(labels), bool)
        is_below[order[row, : at + 1]] = True
        sides = [order[side[order]].reshape(len(order), -1) for side in (is_below, ~is_below)]
        left, right = (self._branch(labels, side, depth - 1) for side in sides)
        shares = [labels[side[0]].mean() for side in sides]
        is_sharp = any(max(share, 1 - share) >= _PURE for share in shares)
        is_sharp |= left.is_exact and right.is_exact
        low, high = values[row, at : at + 2].tolist()
        gaps = [(row, low, high)] if is_sharp and row < self._kept and math.isfinite(high) else []
        cost, is_exact = price + left.cost + right.cost, left.is_exact and right.is_exact
        cut = (row, (low + high) / 2 if math.isfinite(high) else low, left, right)
        return _Tree(cost, gaps + left.gaps + right.gaps, is_exact, cut=cut)


def _same_gaps(gap: _Gap) -> list[_Gap]:
    """A ratio may be round the other way up."""
    if not gap.quantity.inverse or gap.low <= 0:
        return [gap]
    return [gap, _Gap(_Quantity(gap.quantity.inverse), 1 / gap.high, 1 / gap.low)]


def _splits(at: float, is_inclusive: bool, gap: _Gap) -> bool:
    return gap.low < at <= gap.high if is_inclusive else gap.low <= at < gap.high


def _is_round(value: float, gap: float) -> bool:
    """Too round to lie in so narrow a gap by chance."""
    step = 10.0 ** math.ceil(math.log10(_ROUNDER * gap))
    return math.isclose(value / step, round(value / step))


def _roundest(gap: _Gap) -> float:
    """People choose round thresholds: between 49,870 and 50,110 it is 50,000."""
    middle = (gap.low + gap.high) / 2
    for digits, halves in itertools.product(range(-15, 16), (1, 2)):
        if gap.low <= (at := round(middle * halves, digits) / halves + 0.0) <= gap.high:
            return at
    return gap.high
