"""Reads CSV and TSV as rows."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import IO

from tablesum_tf.errors import TablesumError
from tablesum_tf.readers import grid, limits
from tablesum_tf.readers.rows import Row
from tablesum_tf.readers.values import Dialect

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GUARDED = tuple(f"'{start}" for start in FORMULA_STARTS)  # As spreadsheets mark them for text.
_DELIMITERS = ",\t;|"
csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD_CHARACTERS))


def delimited_rows(stream: IO[str], name: str, marks: Collection[str]) -> Iterator[Row]:
    """The header is the line with the most columns named in `marks`.

    That settles the delimiter without guessing, and passes over a title above the header.
    """
    skipped, delimiter = _find_header(stream, name, marks)
    marked = getattr(stream, "encoding", "utf-8") != "utf-8"
    return grid.under_header(_lines(stream, name, skipped, delimiter), Dialect(delimiter, marked))


def _lines(
    stream: IO[str], name: str, skipped: int, delimiter: str
) -> Iterator[tuple[str, list[str]]]:
    plain = delimiter == "\t" and _quotes_are_text(stream)
    lines = itertools.islice(stream, skipped, None)
    reader = csv.reader(
        lines if plain else _without_padding(lines, delimiter),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield f"{name}, line {line}", [cell[cell.startswith(_GUARDED) :] for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise TablesumError(
            f"{name}, line {line}: not valid CSV ({error}). Close the quote, or double it."
        ) from None


def _without_padding(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Drops the spaces that people type after a closing quote, which `csv` would refuse."""
    padded = re.compile(rf'(?<=[^"{delimiter}])((?:"")*") +(?=[{delimiter}]|$)')
    return (padded.sub(r"\1", line) if '" ' in line else line for line in lines)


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
    lines = [stream.readline()[:1_000_000] for _ in range(grid.LINES_TO_SEARCH)]
    stream.seek(0)
    fits = {
        (skipped, delimiter): grid.header_fit(
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), marks
        )
        for skipped, line in enumerate(lines)
        for delimiter in _DELIMITERS
    }
    best = max(fits, key=fits.__getitem__)
    if not fits[best][0]:
        raise grid.no_header(name, marks)
    return best
