"""Links a table's records to the other rows of its file: the row before, and its group.

Rows point to one shared `Sheet` and never to each other, so a long series is no deep structure.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import Table, TypedRecord

Key = tuple[str, ...]
PartialKey = Sequence[str | None]  # None for a part that could not be read.


class LabelIndex(NamedTuple):
    """Each record's label, and the records' positions under each folded type and label."""

    labels: Sequence[str]
    positions: Mapping[str, Sequence[int]]


class Records(list[TypedRecord]):
    """What `Table.typed` holds. The rows that it leads to have no computed records."""

    __slots__ = ("label_index", "position", "results", "sheet")

    def __init__(
        self, records: Iterable[TypedRecord] = (), sheet: "Sheet | None" = None, position: int = 0
    ) -> None:
        super().__init__(records)
        self.sheet = sheet
        self.position = position
        self.label_index: LabelIndex | None = None  # Built by the first formula that needs it.
        self.results: dict[object, Any] | None = None  # By formula, after `keeping_results`.

    @property
    def previous(self) -> "Records | None":
        if self.sheet is None or (before := self.sheet.before[self.position]) is None:
            return None
        return self.sheet.rows[before]

    @property
    def group(self) -> "Group | None":
        """None also if the row has a blank in a group column."""
        return None if self.sheet is None else self.sheet.groups[self.position]


class Group:
    """The rows that are compared with each other, in the file's order."""

    def __init__(self, sheet: "Sheet") -> None:
        self.sheet = sheet
        self.positions: list[int] = []
        self.may_lack_a_row = False

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Records]:
        return (self.sheet.rows[position] for position in self.positions)


class Sheet:
    """The rows of one file."""

    def __init__(self) -> None:
        self.rows: list[Records] = []
        self.before: list[int | None] = []
        self.groups: list[Group | None] = []
        self.unread: set[int] = set()  # The positions of rows that hold nothing, as they are bad.
        self._last_of_series: dict[Key | None, int] = {}
        self._group_by_key: dict[Key, Group] = {}
        self._unread_groups: set[PartialKey] = set()

    def add(
        self, records: Iterable[TypedRecord], group_key: Key | None, series_key: Key | None
    ) -> None:
        """A key of None puts the row in no group, or in no series."""
        position = len(self.rows)
        self.rows.append(Records(records, self, position))
        self.before.append(self._last_of_series.get(series_key))
        if series_key is not None:
            self._last_of_series[series_key] = position
        group = None
        if group_key is not None:
            group = self._group_by_key.setdefault(group_key, Group(self))
            group.positions.append(position)
        self.groups.append(group)

    def add_unread(self, group_key: PartialKey, series_key: PartialKey) -> None:
        """A bad row, which counts for each group and series that it may be in."""
        position = len(self.rows)
        self.add((), None, None)
        self.unread.add(position)
        self._unread_groups.add(tuple(group_key))
        for key in self._last_of_series:
            if key and _may_be(series_key, key):
                self._last_of_series[key] = position

    def mark_groups(self) -> None:
        """For after the last row, since a group may start later than a bad row of its own."""
        for key, group in self._group_by_key.items():
            group.may_lack_a_row = any(_may_be(partial, key) for partial in self._unread_groups)


def _may_be(partial: PartialKey, key: Key) -> bool:
    return all(part in (None, whole) for part, whole in zip(partial, key, strict=True))


def linked_like(original: Sequence[TypedRecord], records: Iterable[TypedRecord]) -> Records:
    """`records`, in the place that `original` has among the rows of its file."""
    if isinstance(original, Records):
        return Records(records, original.sheet, original.position)
    return Records(records)


def keeping_results(table: Table) -> Table:
    """A copy that keeps what formulas work out. For a learner, which tries thousands of formulas
    with the same parts on a few hundred tables."""
    if isinstance(table.typed, Records) and table.typed.results is not None:
        return table
    records = linked_like(table.typed, table.typed)
    records.results = {}
    return dataclasses.replace(table, typed=records)
