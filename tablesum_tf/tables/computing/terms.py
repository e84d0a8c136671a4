"""The simple formulas from which the search starts, with their values in the training tables."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.data import Table
from tablesum_tf.tables.computing.figures import Floats
from tablesum_tf.tables.schema.attributes import Category, Date, Measured
from tablesum_tf.tables.schema.formulas import only, reference
from tablesum_tf.tables.schema.schema import Schema

MAX_CELLS, _MAX_FOR_SUBSETS, _MAX_GROUPS, _MAX_SERIES, _MAX_VALUES = 40, 10, 1100, 12, 8
_COMMON_SHARE = 0.2


class Term(NamedTuple):
    """`values` is `(tables,)`, NaN where it is missing. The `size` counts what it names."""

    text: str
    values: Floats
    size: float = 1
    is_date: bool = False


class Series(NamedTuple):
    """A record type of which a table has several, and the attributes that they fill."""

    type: int
    attributes: list[int]


class Terms:
    """Attributes:
    common: The types and attributes of the cells that many tables have.
    cells: Those that a table has one of.
    series: Those that it has several of.
    groups: Sets of `cells` that may be the parts of a whole. Runs of neighbours come first.
    runs: How many of the groups are those.
    """

    def __init__(self, schema: Schema, tables: Sequence[Table]) -> None:
        self.schema, self.tables = schema, tables
        records = [record for table in tables for record in table.typed]
        counts = collections.Counter((r.type, index) for r in records for index in r.cells)
        self.common = common = sorted(
            key for key, count in counts.items() if count >= _COMMON_SHARE * len(tables)
        )
        repeats = collections.Counter(
            kind for t in tables for kind, n in _type_counts(t).items() if n > 1
        )
        several = [kind for kind, n in repeats.most_common() if n >= _COMMON_SHARE * len(tables)]
        self.series = [
            Series(kind, [index for other, index in common if other == kind])
            for kind in several[:_MAX_SERIES]
        ]
        self._values = collections.Counter(
            (r.type, index, cell.text)
            for r in records
            for index, cell in r.cells.items()
            if r.type in several and isinstance(schema.attributes[index], Category)
        )
        self.cells = list(itertools.islice(self._cells(common, several), MAX_CELLS))
        self.groups, self.runs = _groups([cell for cell in self.cells if not cell.is_date])

    def name(self, kind: int, index: int) -> str:
        label = "" if self.schema.wide else self.schema.types[kind]
        return reference(label, self.schema.attributes[index].name)

    def term(self, text: str, size: float = 1, is_date: bool = False) -> Term:
        formula = self.schema.parse(text)
        values = np.array([only(formula(table.typed)).number for table in self.tables])
        return Term(text, values, size, is_date)

    def _cells(self, common: Sequence[tuple[int, int]], several: Sequence[int]) -> Iterator[Term]:
        for kind, index in sorted(common, key=lambda key: key[::-1]):
            if isinstance(attribute := self.schema.attributes[index], Measured):
                texts = [self.name(kind, index)]
                if kind in several:  # A category may tell its records apart, as "last year" does.
                    labels = (f"{self.schema.types[kind]} {v}" for _, v in self._categories(kind))
                    texts = [reference(label, attribute.name) for label in labels]
                terms = (self.term(text, 1, isinstance(attribute, Date)) for text in texts)
                yield from (
                    t for t in terms if kind not in several or np.isfinite(t.values).mean() > 0.8
                )

    def _categories(self, kind: int) -> list[tuple[int, str]]:
        found = ((index, text) for (k, index, text), _ in self._values.most_common() if k == kind)
        return [pair for pair in itertools.islice(found, _MAX_VALUES) if '"' not in pair[1]]

    def of_groups(self) -> Iterator[Term]:
        """For each group in turn: its sum, largest, smallest and mean."""
        for group in self.groups:
            values, size = np.array([term.values for term in group]), len(group)
            names = ", ".join(term.text for term in group)
            yield Term(names.join(["sum(", ")"]), values.sum(axis=0), size)
            for name, sign in (("max", 1), ("min", -1)):
                extreme = sign * np.max(sign * values, axis=0)
                yield Term(f"{name}({names})", extreme, 2.5 - wholeness(sign * values))
            yield Term(f"mean({names})", values.mean(axis=0), size + 0.5)

    def of_runs(self) -> Iterator[Term]:
        """Their spreads and medians, and how many columns have one category."""
        for group in (group for group in self.groups[: self.runs] if len(group) > 2):
            values, names = np.array([t.values for t in group]), ", ".join(t.text for t in group)
            yield Term(f"max({names}) - min({names})", np.ptp(values, axis=0), len(group) + 1)
            yield Term(f"median({names})", np.median(values, axis=0), len(group) + 1)
        having = collections.defaultdict(list)
        for kind, index in self.common:
            if isinstance(attribute := self.schema.attributes[index], Category):
                for value in list(attribute.values)[:_MAX_VALUES]:
                    having[value].append(self.name(kind, index))
        for value, columns in having.items():
            if len(columns) > 1 and '"' not in value:
                yield self.term(f'sum(({", ".join(columns)}) == "{value}")', len(columns))

    def of_filled_groups(self) -> Iterator[Term]:
        """Of those with blanks in training, which the texts may pass over."""
        for group in self.groups[: self.runs]:
            values, size = np.array([term.values for term in group]), len(group) + 1
            if np.isnan(values).any():
                names = f"filled({', '.join(term.text for term in group)})"
                total, count = np.nansum(values, axis=0), np.isfinite(values).sum(axis=0)
                results = {"sum": total, "count": 1.0 * count, "mean": total / count}
                results |= {"max": np.fmax.reduce(values), "min": np.fmin.reduce(values)}
                yield from (Term(f"{name}({names})", x, size) for name, x in results.items())

    def of_series(self) -> Iterator[Term]:
        for kind, indices in self.series:
            names = {index: self.name(kind, index) for index in indices}
            measured = [at for at in indices if isinstance(self.schema.attributes[at], Measured)]
            dated = {at for at in measured if isinstance(self.schema.attributes[at], Date)}
            yield from (self.term(f"count({name})", 1.5) for name in list(names.values())[:1])
            for index, value in self._categories(kind):
                test = f'{names[index]} == "{value}"'
                yield self.term(f"sum({test})", 2)
                for at in measured[:3]:
                    yield self.term(f"sum(({test}) * {names[at]})", 3)
            for at in measured[:6]:
                for function in (
                    "max",
                    "min",
                    "first",
                    "last",
                    *["sum", "mean"] * (at not in dated),
                ):
                    yield self.term(f"{function}({names[at]})", 2, at in dated)
            for a, b in itertools.permutations(measured[:4], 2):
                for function in ("at_max", "at_min"):
                    size = 1.5 if a in dated else 3  # The latest is so in any order of the rows.
                    yield self.term(f"{function}({names[a]}, {names[b]})", size, b in dated)
                if a < b and not dated & {a, b}:
                    yield self.term(f"sum({names[a]} * {names[b]})", 3)
                    yield self.term(f"max({names[a]} * {names[b]})", 3)
                    yield self.term(f"sum({names[a]} > {names[b]})", 3)
                    yield self.term(f"sum({names[a]} < {names[b]})", 3)


def wholeness(values: Floats) -> float:
    """A small bonus for each part of `(parts, tables)` that could be the largest, and a fine for
    each other. So a part that just never won in training stays in its group."""
    rivals = np.fmax.reduce(values, axis=1) >= np.fmin.reduce(np.fmax.reduce(values))
    return float(np.sum(2 * rivals - 1)) / 100


def _type_counts(table: Table) -> collections.Counter[int]:
    return collections.Counter(record.type for record in table.typed)


def _groups(cells: Sequence[Term]) -> tuple[list[list[Term]], int]:
    """Runs may take every second or third column, as when two years' figures alternate."""
    count = len(cells)
    runs = [
        tuple(range(start, start + step * size, step))
        for step in (1, 2, 3)
        for size in range(2, count + 1)
        for start in range(count - step * (size - 1))
        if step == 1 or size > 2
    ]
    sizes = range(2, count if count <= _MAX_FOR_SUBSETS else 3)
    others = (each for size in sizes for each in itertools.combinations(range(count), size))
    every = list(dict.fromkeys([*runs, *others]))[:_MAX_GROUPS]
    return [[cells[at] for at in group] for group in every], min(len(runs), len(every))
