"""The record types and typed attributes that all tables of one model share."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tablesum_tf.data import Cell, Record, TypedRecord, fold, loosen
from tablesum_tf.errors import TablesumError
from tablesum_tf.tables.schema.attributes import KINDS, Attribute, list_choices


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
    def _read_record(self) -> Callable[..., tuple[Any, TypedRecord]]:
        return functools.lru_cache(1 << 14)(self._encode)  # Most records in a corpus are repeats.

    def read(self, records: Iterable[Record]) -> list[TypedRecord]:
        """Checks and encodes the records that hold a value, in a canonical order.

        Records are ordered by type. Where the schema has keys, they say which record is which, so
        the given order is dropped altogether; otherwise it is kept within each type.
        """
        found = []
        for record in records:
            try:
                found.append(self._read_record(record.type, *record.cells.items()))
            except ValueError as error:
                raise TablesumError(f"{record.place}{error}.") from None
        found.sort(key=operator.itemgetter(0))
        return [typed for _, typed in found if typed.cells.keys() - self.keys]

    def label(self, record: TypedRecord) -> str:
        """Names a record for a person: its type and keys."""
        keys = [record.cells[index].text for index in self.keys if index in record.cells]
        return " ".join([self.types[record.type], *keys])

    def _encode(self, kind: str, *texts: tuple[str, str]) -> tuple[Any, TypedRecord]:
        """A record's place in the order, and its codes."""
        if fold(kind) not in self._type_index:
            choices = list_choices(self.types)
            raise ValueError(f": unknown record type {kind!r}. Use one of {choices}")
        cells = {}
        for name, text in texts:
            if (index := self.index_of(name)) is not None:
                try:
                    cells[index] = Cell(self.attributes[index].encode(text), text)
                except ValueError as error:
                    raise ValueError(f", column {name!r}: {text!r:.80} {error}") from None
        record = TypedRecord(self._type_index[fold(kind)], cells)
        return self._sort_key(record), record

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
