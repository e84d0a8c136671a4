"""Reads JSON Lines and delimited text as rows of named fields."""

import csv
import dataclasses
import itertools
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import IO, Any

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.values import RowId, fold

SUMMARY_FIELDS = ("summary", "highlights")
MISSING = {"", "-", "--"}
_DELIMITERS = ",\t;|"
_MOST_LINES_ABOVE_HEADER = 30
csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


@dataclasses.dataclass(frozen=True)
class Row:
    """Fields are looked up by their folded names: `Type` and ` type` are both `type`."""

    fields: Mapping[str, Any]
    place: str

    @classmethod
    def of(cls, value: Any, place: str) -> "Row":
        if not isinstance(value, Mapping):
            raise TablesumError(
                f"{place}: expected an object with named fields, not {value!r:.40}."
            )
        fields = {str(name).strip(): field for name, field in value.items()}
        _refuse_repeats(list(map(str, value)), place)
        return cls(fields, place)

    def has(self, name: str) -> bool:
        return name in map(fold, self.fields)

    def get(self, name: str) -> Any:
        return next((value for key, value in self.fields.items() if fold(key) == name), None)

    def without(self, *names: str) -> dict[str, Any]:
        return {key: value for key, value in self.fields.items() if fold(key) not in names}

    def id(self) -> RowId | None:
        value = self.get("id")
        return value if type(value) is int else as_text(value, self.place, "id") or None

    def summaries(self, names: Iterable[str] = SUMMARY_FIELDS) -> tuple[str, ...]:
        """The texts of the first of `names` that the row has, leaving out empty ones."""
        name = next((name for name in names if self.has(name)), "summary")
        value = self.get(name)
        values = value if isinstance(value, list | tuple) else [value]
        texts = (as_text(item, self.place, name) for item in values)
        return tuple(text for text in texts if text not in MISSING)


def as_text(value: Any, place: str, name: str) -> str:
    """A single value as stripped text; empty for null and NaN."""
    if isinstance(value, Mapping | list | tuple):
        raise TablesumError(f"{place}: {name!r} holds a list or object. Give it a single value.")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    try:
        text.encode()
    except UnicodeError:
        raise TablesumError(f"{place}: {name!r} holds half of a \\u surrogate pair.") from None
    return text


def first_line(stream: IO[str]) -> str:
    """The first line that is not blank. Rewinds the stream."""
    line = next((line for line in iter(stream.readline, "") if line.strip()), "")
    stream.seek(0)
    return line.strip()


def starts_with_object(stream: IO[str]) -> bool:
    return re.match(r'\{\s*"', first_line(stream)) is not None


def json_rows(stream: IO[str], name: str) -> Iterator[Row]:
    """Reads an object a line, or else one JSON document: an object or a list of them."""
    start = first_line(stream)
    if start.startswith("[") or (not start.endswith("}") and _count_openings(stream) == 1):
        document = _parse_json(stream.read(), name, 1)
        for number, value in enumerate(document if start.startswith("[") else [document], 1):
            yield Row.of(value, f"{name}, item {number}")
        return
    for number, line in enumerate(stream, 1):
        if line.strip():
            yield Row.of(_parse_json(line.rstrip(), name, number), f"{name}, line {number}")


def _count_openings(stream: IO[str]) -> int:
    """How many lines open an object at the margin. Rewinds the stream."""
    count = sum(line.startswith("{") for line in iter(stream.readline, ""))
    stream.seek(0)
    return count


def _parse_json(text: str, name: str, line: int) -> Any:
    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(value := dict(pairs)) < len(pairs):
            _refuse_repeats([key for key, _ in pairs], f"{name}, line {line}")
        return value

    try:
        return json.loads(text, object_pairs_hook=as_object)
    except TablesumError:
        raise
    except json.JSONDecodeError as error:
        place, cause = f"line {line + error.lineno - 1}", f"{error.msg}, column {error.colno}"
    except (ValueError, RecursionError):
        place, cause = f"line {line}", "nested too deeply, or a number too long"
    raise TablesumError(f"{name}, {place}: not valid JSON ({cause}). Write one object a line.")


def delimited_rows(stream: IO[str], name: str, marks: Collection[str]) -> Iterator[Row]:
    """Reads CSV or TSV. The header is the first line with a column named in `marks`.

    That settles the delimiter without guessing, and passes over a title above the header.
    """
    skipped, delimiter = _find_header(stream, name, marks)
    plain = delimiter == "\t" and _quotes_are_text(stream)
    reader = csv.reader(
        itertools.islice(stream, skipped, None),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line, warned = skipped + 1, False
    try:
        header = [column.strip() for column in next(reader)]
        _refuse_repeats([column for column in header if column], f"{name}, line {line}")
        line = skipped + reader.line_num + 1
        for cells in reader:
            place = f"{name}, line {line}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise TablesumError(
                    f"{place}: {len(cells)} cells under {len(header)} headings. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            if any(cell.strip() for cell in cells):
                pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
                if not warned and any(cell.strip() for column, cell in pairs if not column):
                    log.warning("%s: ignoring a column that has values but no heading.", place)
                    warned = True
                yield Row({column: cell for column, cell in pairs if column}, place)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise TablesumError(
            f"{name}, line {line}: not valid CSV ({error}). Close the quote, or double it."
        ) from None


def _quotes_are_text(stream: IO[str]) -> bool:
    """True for a tab-separated file that was written without quoting. Rewinds the stream."""
    try:
        rows = csv.reader(iter(stream.readline, ""), delimiter="\t", strict=True)
        return any("\n" in cell and "\t" in cell for row in rows for cell in row)
    except csv.Error:
        return True
    finally:
        stream.seek(0)


def _find_header(stream: IO[str], name: str, marks: Collection[str]) -> tuple[int, str]:
    lines = [stream.readline() for _ in range(_MOST_LINES_ABOVE_HEADER + 1)]
    stream.seek(0)
    for skipped, line in enumerate(lines):
        splits = {
            delimiter: next(
                csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            for delimiter in _DELIMITERS
        }
        fitting = [key for key, cells in splits.items() if any(fold(c) in marks for c in cells)]
        if fitting:
            return skipped, max(fitting, key=lambda delimiter: len(splits[delimiter]))
    raise TablesumError(
        f"{name}: found no header with a column {' or '.join(map(repr, [*marks][:2]))}. Name the "
        "columns in the first line, separated by commas, semicolons or tabs."
    )


def _refuse_repeats(names: list[str], place: str) -> None:
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise TablesumError(f"{place}: the name {name!r} stands twice. Rename or remove one.")
        seen.add(fold(name))
