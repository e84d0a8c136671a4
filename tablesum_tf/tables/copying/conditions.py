"""Yes-or-no facts about a table, on which a text's wording may turn."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import TypedRecord
from tablesum_tf.tables.schema.formulas import Formula, only


class Condition(NamedTuple):
    """Attributes:
    formula: Such as `revenue >= 50000`.
    description: For a person; empty unless it also told the wording of held-out tables.
    unsettled: A formula that holds between the nearest training tables, where the threshold is a
        guess; or empty.
    """

    formula: str
    description: str = ""
    unsettled: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: text for name, text in self._asdict().items() if text}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> "Condition":
        return cls(**entry)


def side(condition: Formula, records: Sequence[TypedRecord]) -> int:
    """1 if it holds, -1 if it does not, and 0 if a cell is missing."""
    value = only(condition(records))
    if not value.text:
        return 0
    return 1 if value.number else -1
