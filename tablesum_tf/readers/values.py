"""The plain values that readers give and models take."""

import dataclasses
import functools
import unicodedata
from collections.abc import Mapping

RowId = str | int


@functools.lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The form in which names and categories are compared: without case or spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclasses.dataclass(frozen=True)
class Record:
    """One row of a table. `cells` holds the raw text of each attribute that is not missing."""

    type: str
    cells: Mapping[str, str]
    place: str = dataclasses.field(default="", compare=False)  # For messages: "a.csv, line 3".


@dataclasses.dataclass(frozen=True)
class Table:
    id: RowId
    records: tuple[Record, ...]
    summaries: tuple[str, ...] = ()
    place: str = dataclasses.field(default="", compare=False)

    def content(self) -> tuple[tuple[str, tuple[tuple[str, str], ...]], ...]:
        """A key that is equal for identical tables, whatever their ids and summaries."""
        return tuple((record.type, tuple(sorted(record.cells.items()))) for record in self.records)


@dataclasses.dataclass(frozen=True)
class Document:
    """`trees` are bracketed trees of the article's first sentences, or None if it is not parsed."""

    id: RowId
    article: str
    summaries: tuple[str, ...] = ()
    trees: tuple[str, ...] | None = None
    place: str = dataclasses.field(default="", compare=False)
    parser: str = ""  # What made the trees, if the file says.
