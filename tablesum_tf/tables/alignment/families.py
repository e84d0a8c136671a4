"""What formulas are made of: a table's single cells, and its families of like items."""

import collections
import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.data import Table, fold
from tablesum_tf.tables.alignment.evidence import Floats
from tablesum_tf.tables.schema.attributes import Category, Date, Measured
from tablesum_tf.tables.schema.context import keeping_results
from tablesum_tf.tables.schema.formulas import only, reference
from tablesum_tf.tables.schema.schema import Schema

MAX_CELLS = 40
# With more columns than this, a group of them must be a run.
_MAX_FOR_SUBSETS = 10
_MAX_GROUPS = 1100
_MAX_SERIES = 12
_MAX_ATTRIBUTES = 6
# The values of a category that may tell records apart, or be counted.
_MAX_VALUES = 8
# A cell or series that fewer tables have is passed over.
_COMMON_SHARE = 0.2
# A group of columns that are no neighbours is this much less expected than a run.
_BITS_FOR_A_SUBSET = 3
_MAX_FINE = 3


class Column(NamedTuple):
    """`values` is `(tables,)`, or in a family `(tables, items)`; NaN where it is missing."""

    formula: str
    values: Floats
    is_date: bool = False


class Labels(NamedTuple):
    """What a family's items are called: `texts` has a list for each table."""

    formula: str
    texts: Sequence[Sequence[str]]
    is_date: bool = False


@dataclasses.dataclass(frozen=True)
class Family:
    """Like items: a group of columns, or the records of one type.

    Attributes:
        name: The columns with commas, or the type.
        bits: What it costs to name it.
        parts: The single cells that make up a group of columns.
        twins: Other figures of the same items, as `(rye_acres, oat_acres)` beside their tonnes.
        is_named: Its columns are all those that have some word in their heading.
    """

    name: str
    bits: float
    measures: Sequence[Column]
    labels: Sequence[Labels]
    parts: Sequence[Column] = ()
    is_run: bool = False
    twins: Sequence[Column] = ()
    is_named: bool = False


class Contents:
    """The values of `tables`, as arrays.

    Attributes:
        common: The types and attributes of the cells that many tables have.
        cells: Those of them that are numbers or dates, and that a table has one of.
    """

    def __init__(self, schema: Schema, tables: Sequence[Table]) -> None:
        self.schema = schema
        self.tables = list(map(keeping_results, tables))
        counts = collections.Counter(
            key for table in tables for key in {(r.type, at) for r in table.typed for at in r.cells}
        )
        least = _COMMON_SHARE * len(tables)
        self.common = sorted(key for key, count in counts.items() if count >= least)
        repeats = collections.Counter(kind for table in tables for kind in _repeated_types(table))
        self.repeated = [kind for kind, n in repeats.most_common(_MAX_SERIES) if n >= least]
        self.cells = list(itertools.islice(self._single_cells(), MAX_CELLS))
        self.series = list(map(self._series, self.repeated))

    def reference(self, kind: int, index: int) -> str:
        label = "" if self.schema.wide or index in self.schema.formulas else self.schema.types[kind]
        return reference(label, self.schema.attributes[index].name)

    def column(self, formula: str, is_date: bool = False) -> Column:
        compute = self.schema.parse(formula)
        values = np.array([only(compute(table.typed)).number for table in self.tables])
        return Column(formula, values, is_date)

    def categories(self, kind: int) -> list[tuple[int, str]]:
        """The commonest attributes and values of the categories in a type's records."""
        counts = collections.Counter(
            (index, cell.text)
            for table in self.tables
            for record in table.typed
            if record.type == kind
            for index, cell in record.cells.items()
            if isinstance(self.schema.attributes[index], Category) and '"' not in cell.text
        )
        return [key for key, _ in counts.most_common(_MAX_VALUES)]

    def _single_cells(self) -> Iterator[Column]:
        for kind, index in sorted(self.common, key=lambda key: key[::-1]):
            attribute = self.schema.attributes[index]
            if not isinstance(attribute, Measured):
                continue
            is_date = isinstance(attribute, Date)
            if kind not in self.repeated:
                yield self.column(self.reference(kind, index), is_date)
                continue
            # A category may tell a type's records apart, as "last year" does.
            for _, value in self.categories(kind):
                label = f"{self.schema.types[kind]} {value}"
                column = self.column(reference(label, attribute.name), is_date)
                if np.isfinite(column.values).mean() > 1 - _COMMON_SHARE:
                    yield column

    def _series(self, kind: int) -> Family:
        records = [[r for r in table.typed if r.type == kind] for table in self.tables]
        measures, labels = [], []
        for index in [at for other, at in self.common if other == kind][:_MAX_ATTRIBUTES]:
            attribute, formula = self.schema.attributes[index], self.reference(kind, index)
            texts = [
                [r.cells[index].text if index in r.cells else "" for r in rs] for rs in records
            ]
            is_date = isinstance(attribute, Date)
            if isinstance(attribute, Measured):
                values = np.full((len(records), max(map(len, records))), np.nan)
                for row, cells in zip(values, texts, strict=True):
                    row[: len(cells)] = [attribute.value(c) if c else np.nan for c in cells]
                measures.append(Column(formula, values, is_date))
            if is_date or not isinstance(attribute, Measured):
                labels.append(Labels(formula, texts, is_date))
        return Family(self.schema.types[kind], math.log2(len(self.repeated)), measures, labels)

    @functools.cached_property
    def groups(self) -> list[Family]:
        """Sets of columns that may be the parts of a whole. A run may take every second or third
        column, as when two years' figures alternate."""
        keys = map(reference, [*self.schema.group_columns, *self.schema.series_columns])
        skipped = {fold(key) for key in keys}  # Such as the year.
        numbers = [c for c in self.cells if not c.is_date and fold(c.formula) not in skipped]
        count = len(numbers)
        runs = [
            tuple(range(start, start + step * size, step))
            for step in (1, 2, 3)
            for size in range(2, count + 1)
            for start in range(count - step * (size - 1))
            if step == 1 or size > 2
        ]
        sizes = range(2, count if count <= _MAX_FOR_SUBSETS else 3)
        subsets = (subset for n in sizes for subset in itertools.combinations(range(count), n))
        every = list(dict.fromkeys([*runs, *subsets]))[:_MAX_GROUPS]
        named = _sharing_a_word(numbers)
        every = list(dict.fromkeys([*every, *named]))
        groups = []
        for order, members in enumerate(every):
            is_run = order < len(runs)
            bits = math.log2(len(runs)) if is_run else math.log2(len(every)) + _BITS_FOR_A_SUBSET
            if members in named:
                bits, is_run = math.log2(len(named)), True
            group = self._group([numbers[at] for at in members], bits, is_run)
            groups.append(dataclasses.replace(group, is_named=members in named))
        return _with_twins(groups)

    def _group(self, parts: Sequence[Column], bits: float, is_run: bool) -> Family:
        name = ", ".join(part.formula for part in parts)
        values = np.stack([part.values for part in parts], axis=1)
        labels = [self._labels[part.formula] for part in parts]
        if all(label.formula for label in labels):
            formula = f"({', '.join(label.formula for label in labels)})"
            texts = [
                list(itertools.chain(*row)) for row in zip(*(x.texts for x in labels), strict=True)
            ]
        else:
            formula = f"names({name})"
            texts = [[self._names[part.formula] for part in parts]] * len(self.tables)
        measure = Column(f"({name})", values)
        bits = max(bits + _unlikeness(values), 0)
        # The parts of a total that the table has are surely a group.
        totals = values.sum(axis=1)
        if any(np.isclose(totals, cell.values).mean() > 1 - _COMMON_SHARE for cell in self.cells):
            bits /= 2
        return Family(name, bits, [measure], [Labels(formula, texts)], parts, is_run)

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        for cell in self.cells:
            compute = self.schema.parse(f"names({cell.formula})")
            texts = (only(compute(table.typed)).text for table in self.tables)
            names[cell.formula] = next(filter(None, texts), "")
        return names

    @functools.cached_property
    def _labels(self) -> dict[str, Labels]:
        """For each single cell, the column of text that stands before it, as an item does before
        its price. Its formula is empty if there is none."""
        labels = {cell.formula: Labels("", []) for cell in self.cells}
        for before, attribute in itertools.pairwise(self.schema.attributes):
            if self.schema.wide and not isinstance(before, Measured) and not before.formula:
                compute = self.schema.parse(formula := reference(before.name))
                texts = [[only(compute(table.typed)).text] for table in self.tables]
                labels[reference(attribute.name)] = Labels(formula, texts)
        return labels


def _words(column: Column) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", column.formula.lower()))


def _sharing_a_word(columns: Sequence[Column]) -> list[tuple[int, ...]]:
    """The positions of columns such as `Cube A`, `Cube B` and `Cube C`."""
    having = collections.defaultdict(list)
    for at, column in enumerate(columns):
        for word in sorted(_words(column)):
            having[word].append(at)
    return list(dict.fromkeys(tuple(own) for own in having.values() if len(own) > 2))


def _with_twins(groups: Sequence[Family]) -> list[Family]:
    items = [_items_of(group) for group in groups]
    by_items = collections.defaultdict(list)
    for group, own in zip(groups, items, strict=True):
        by_items[own].append(group)
    twinned = []
    for group, own in zip(groups, items, strict=True):
        twins = [other.measures[0] for other in by_items[own] if own and other is not group]
        twinned.append(dataclasses.replace(group, twins=twins))
    return twinned


def _items_of(group: Family) -> tuple[frozenset[str], ...]:
    """Each heading's own words, if all the headings share others."""
    words = list(map(_words, group.parts))
    shared = frozenset.intersection(*words)
    return tuple(own - shared for own in words) if shared else ()


def _repeated_types(table: Table) -> list[int]:
    counts = collections.Counter(record.type for record in table.typed)
    return [kind for kind, count in counts.items() if count > 1]


def _unlikeness(values: Floats) -> float:
    """A fine in bits for each part that is unlike most: of another magnitude, with decimals where
    they have none or the reverse, or the same in every row. And a small bonus for each like them,
    so that a part that just never won in the examples stays in its group."""
    magnitudes = np.log2(np.nan_to_num(np.nanmedian(np.abs(values), axis=0)) + 1e-9)
    octaves = np.abs(magnitudes - np.median(magnitudes))
    fines = np.clip(3 * (octaves - 1), -0.25, _MAX_FINE)
    is_whole = (values % 1 > 0).mean(axis=0) < 0.5
    is_constant = np.fmax.reduce(values) == np.fmin.reduce(values)
    for trait in (is_whole, is_constant):
        fines[trait != (trait.mean() > 0.5)] = _MAX_FINE
    return max(float(fines.sum()), -2)
