"""The record types and typed attributes that all tables of one model share."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.values import Record, Table, fold, loosen
from tablesum_tf.tables.attributes import KINDS, Attribute, Code, list_choices


class Cell(NamedTuple):
    code: Code
    text: str


class TypedRecord(NamedTuple):
    """A checked record: its type's index, and its cells by their attributes' indices."""

    type: int
    cells: dict[int, Cell]


def bad_cell(record: Record, name: str, cause: ValueError) -> TablesumError:
    return TablesumError(f"{record.place}, column {name!r}: {record.cells[name]!r:.80} {cause}.")


@dataclasses.dataclass(frozen=True)
class Schema:
    """In a `wide` one, each attribute is a column of a sheet and also the type of its record.

    Each `mixed` column of a long one is read as a column for each record type.
    """

    types: Sequence[str]
    attributes: Sequence[Attribute]
    wide: bool = False
    mixed: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.types or len(self._type_index) < len(self.types):
            raise ValueError("it needs at least one record type, and each only once")
        if not self.attributes or len(self._attribute_index) < len(self.attributes):
            raise ValueError("it needs at least one attribute, and each only once")

    @functools.cached_property
    def _type_index(self) -> dict[str, int]:
        return {fold(name): index for index, name in enumerate(self.types)}

    @functools.cached_property
    def _attribute_index(self) -> dict[str, int]:
        return {fold(attribute.name): index for index, attribute in enumerate(self.attributes)}

    @functools.cached_property
    def _loose_index(self) -> dict[str, int]:
        return {loosen(attribute.name): index for index, attribute in enumerate(self.attributes)}

    def with_types(self, names: Iterable[str]) -> "Schema":
        """Adds those that are new, after its own. A wide one's types are its columns."""
        new = {fold(name): name for name in names if fold(name) not in self._type_index}
        return self if self.wide else dataclasses.replace(self, types=[*self.types, *new.values()])

    def index_of(self, column: str) -> int | None:
        index = self._attribute_index.get(fold(column))
        return self._loose_index.get(loosen(column)) if index is None and self.wide else index

    @functools.cached_property
    def keys(self) -> list[int]:
        return [index for index, attribute in enumerate(self.attributes) if attribute.key]

    @functools.cached_property
    def _cell(self) -> Any:
        """Encodes a cell, remembering recent ones: most cells of a corpus are repeats."""
        return functools.lru_cache(maxsize=1 << 14)(
            lambda index, text: Cell(self.attributes[index].encode(text), text)
        )

    def read(self, table: Table) -> list[TypedRecord]:
        """Checks and encodes the records that hold a value, in a canonical order.

        Records are ordered by type. Where the schema has keys, they say which record is which, so
        the given order is dropped altogether; otherwise it is kept within each type.
        """
        records = [self._read_record(record) for record in table.records]
        records = [record for record in records if record.cells.keys() - self.keys]
        return sorted(records, key=self._sort_key)

    def require(self, table: Table) -> list[TypedRecord]:
        """Like `read`, but refuses a table with nothing in it."""
        records = self.read(table)
        if not records:
            names = list_choices(item.name for item in self.attributes if not item.key)
            raise TablesumError(
                f"{table.place}: the table is empty. Give it a record with a value for one of "
                f"{names}, or remove it."
            )
        return records

    def label(self, record: TypedRecord) -> str:
        """Names a record for a person: its type and keys."""
        keys = [record.cells[index].text for index in self.keys if index in record.cells]
        return " ".join([self.types[record.type], *keys])

    def _read_record(self, record: Record) -> TypedRecord:
        type_index = self._type_index.get(fold(record.type))
        if type_index is None:
            raise TablesumError(
                f"{record.place}: unknown record type {record.type!r}. "
                f"Use one of {list_choices(self.types)}."
            )
        cells = {}
        for name, text in record.cells.items():
            index = self.index_of(name)
            if index is not None:
                try:
                    cells[index] = self._cell(index, text)
                except ValueError as error:
                    raise bad_cell(record, name, error) from None
        return TypedRecord(type_index, cells)

    def _sort_key(self, record: TypedRecord) -> tuple[Any, ...]:
        if not self.keys:
            return (record.type,)
        cells = sorted(record.cells.items(), key=lambda item: (item[0] not in self.keys, item[0]))
        # Negated, so that ranges come earliest first, and of two that start together the longer.
        return (record.type, [(index, [-bit for bit in cell.code]) for index, cell in cells])

    def to_json(self) -> dict[str, Any]:
        attributes = [{"kind": item.kind, **dataclasses.asdict(item)} for item in self.attributes]
        for entry in attributes:  # Left out, so that the digests of stored schemas hold.
            if entry.get("open") is False:
                del entry["open"]
        head: dict[str, Any] = {"form": "wide"} if self.wide else {"types": list(self.types)}
        return {
            **head,
            **({"mixed": list(self.mixed)} if self.mixed else {}),
            "attributes": attributes,
        }

    @classmethod
    def from_json(cls, value: Any) -> "Schema":
        attributes = [
            KINDS[entry["kind"]](**{name: entry[name] for name in entry if name != "kind"})
            for entry in value["attributes"]
        ]
        if value.get("form") == "wide":
            return cls.of_columns(attributes)
        return cls(value["types"], attributes, mixed=tuple(value.get("mixed", ())))

    @classmethod
    def of_columns(cls, attributes: Sequence[Attribute]) -> "Schema":
        return cls([attribute.name for attribute in attributes], attributes, wide=True)
