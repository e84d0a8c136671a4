"""Links a table's records to the other rows of its file: the row before, and its group.

Rows point to one shared `Sheet` and never to each other, so a long series is no deep structure.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tablesum_tf.data import TypedRecord


class LabelIndex(NamedTuple):
    """Each record's label, and the records' positions under each folded type and label."""

    labels: Sequence[str]
    positions: Mapping[str, Sequence[int]]


class Records(list[TypedRecord]):
    """What `Table.typed` holds. The rows that it leads to have no computed records."""

    __slots__ = ("label_index", "position", "sheet")

    def __init__(
        self, records: Iterable[TypedRecord] = (), sheet: "Sheet | None" = None, position: int = 0
    ) -> None:
        super().__init__(records)
        self.sheet = sheet
        self.position = position
        self.label_index: LabelIndex | None = None  # Built by the first formula that needs it.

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
        self._last_of_series: dict[Hashable, int] = {}
        self._group_by_key: dict[Hashable, Group] = {}

    def add(
        self, records: Iterable[TypedRecord], group_key: Hashable, series_key: Hashable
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


def linked_like(original: Sequence[TypedRecord], records: Iterable[TypedRecord]) -> Records:
    """`records`, in the place that `original` has among the rows of its file."""
    if isinstance(original, Records):
        return Records(records, original.sheet, original.position)
    return Records(records)
