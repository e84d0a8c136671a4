"""Turns a grid of cells, from CSV, TSV or a workbook, into rows under its header."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, Any

from tablesum_tf.data import Dialect, Faulty, fold, loosen
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.rows import Row, as_text, stands_twice
from tablesum_tf.io.streams import MAX_ARTICLE_CHARACTERS, MAX_COLUMNS

LINES_TO_SEARCH = 31
_TOTALS = {"total", "totals", "total:", "grandtotal", "subtotal"}


def header_fit(cells: Sequence[Any], columns: Collection[str]) -> tuple[int, int]:
    """How many cells are named in `columns`, and how many are filled. The header has the most,
    which passes over a title, even one that is a column's name."""
    texts = [loosen(str(cell)) for cell in cells if _is_filled(cell)]
    return len(set(map(loosen, columns)).intersection(texts)), len(texts)


def no_header(name: str, columns: Collection[str]) -> TablesumError:
    return TablesumError(
        f"{name}: found no header with a column {' or '.join(map(repr, [*columns][:2]))}. Name the "
        "columns in the first line, separated by commas, semicolons or tabs. If yours have other "
        "names, see --summary_column, --type_column and --article_column."
    )


def under_header(lines: Iterable[tuple[str, Sequence[Any]]], dialect: Dialect) -> Iterator[Row]:
    """`lines` are places and cells, starting with the header."""
    lines = iter(lines)
    place, headings = next(lines)
    MAX_COLUMNS.check(len(headings), place)
    header = [str(as_text(heading, place, "a heading")) for heading in headings]
    header, doubts = _told_apart(header, place)
    warned = any_short = False
    is_long = "type" in map(loosen, header)  # There, "total" may be a type.
    for place, cells in lines:
        if not any(map(_is_filled, cells)) or list(cells) == list(headings):
            continue
        first = str(cells[0]).strip()
        if len(cells) == 1 and first == "```":  # The end of a table pasted from Markdown.
            continue
        if loosen(first) in _TOTALS and not is_long:
            log.warning("%s looks like a total, but is read as a row like any other.", place)
        if dialect.delimiter and len(cells) < len(header) and not any_short:
            message = "%s has %d cells under %d headings. The last count as missing: check the row."
            log.warning(message, place, len(cells), len(header))
            any_short = True
        if dialect.delimiter and any(map(_is_filled, cells[len(header) :])):
            yield _overfull(header, cells, place, dialect)
            continue
        pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
        if not warned and any(_is_filled(cell) for column, cell in pairs if not column):
            log.warning("%s: ignoring a column that has values but no heading.", place)
            warned = True
        fields = {column: cell for column, cell in pairs if column}
        fields |= {column: Faulty(fields[column], message) for column, message in doubts.items()}
        yield Row(fields, place, dialect)


def _overfull(header: Sequence[str], cells: Sequence[str], place: str, dialect: Dialect) -> Row:
    """Any of its cells may stand under the wrong heading. The last one takes in the surplus."""
    message = (
        f"{place}: {len(cells)} cells under {len(header)} headings. "
        f"Put quotes around a cell that holds {dialect.delimiter!r}."
    )
    *first, last = filter(None, header)
    values = [*cells[: len(first)], dialect.delimiter.join(cells[len(first) :])]
    pairs = zip([*first, last], values, strict=True)
    return Row({name: Faulty(value, message) for name, value in pairs}, place, dialect)


def _told_apart(header: Sequence[str], place: str) -> tuple[list[str], dict[str, str]]:
    """Numbers each repeat of a heading. Also returns a message for the first of each."""
    taken, numbers = set(map(fold, header)), itertools.count(2)
    first: dict[str, str] = {}
    names, doubts = [], {}
    for name in header:
        if name and fold(name) in first:
            doubts[first[fold(name)]] = stands_twice(name, place)
            name = next(new for n in numbers if fold(new := f"{name} ({n})") not in taken)
        first[fold(name)] = name
        names.append(name)
    return names, doubts


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# What an apostrophe goes before, to mark it as text. That includes a text with such a mark.
LIKE_A_FORMULA = re.compile(f"[' ]*[{re.escape(''.join(FORMULA_STARTS))}]")
_DELIMITERS, _LONG_LINE = ",\t;|", 1_000_000
_STRAY_QUOTE = (
    "%s, line %d may have a stray quote: %d lines that look like rows are read as one row, so its "
    "text may be wrong. If they are rows, remove the quote."
)
csv.field_size_limit(max(csv.field_size_limit(), MAX_ARTICLE_CHARACTERS.maximum))


def delimited_rows(stream: IO[str], name: str, columns: Collection[str]) -> Iterator[Row]:
    """The header is the line with the most columns named in `columns`.

    That settles the delimiter without guessing, and passes over a title above the header.
    """
    skipped, delimiter = _find_header(stream, name, columns)
    marked = getattr(stream, "encoding", "utf-8") != "utf-8"
    return under_header(_lines(stream, name, skipped, delimiter), Dialect(delimiter, marked))


def _lines(
    stream: IO[str], name: str, skipped: int, delimiter: str
) -> Iterator[tuple[str, list[str]]]:
    plain = delimiter == "\t" and _quotes_are_text(stream)
    lines = _within_width(itertools.islice(stream, skipped, None), name, skipped, delimiter)
    taken: list[str] = []  # The lines of the row that is being read.
    reader = csv.reader(
        _recorded(lines if plain else _without_padding(lines, delimiter), taken),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line, width = skipped + 1, 0
    try:
        for cells in reader:
            width = width or len(cells)
            if _may_be_joined_rows(taken, delimiter, width):
                log.warning(_STRAY_QUOTE, name, line, len(taken))
            yield f"{name}, line {line}", _unguarded(cells)
            line = skipped + reader.line_num + 1
            taken.clear()
    except csv.Error as error:
        if "field limit" in str(error) and reader.line_num + skipped == line:
            MAX_ARTICLE_CHARACTERS.check(csv.field_size_limit() + 1, f"{name}, line {line}")
        raise TablesumError(
            f"{name}, line {line}: not valid CSV ({error}). Close the quote, or double it."
        ) from None


def _recorded(lines: Iterable[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line


def _may_be_joined_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotes make one valid row of all the lines between them. Its first and last line
    then each have a whole row's cells. With two columns, a comma in prose does that too."""
    if len(lines) == 1 or (width <= 2 and (len(lines) == 2 or ", " in "".join(lines))):
        return False
    return all(line.count(delimiter) == width - 1 for line in (lines[0], lines[-1]))


def _unguarded(cells: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and LIKE_A_FORMULA.match(cell) else cell for cell in cells]


def _within_width(lines: Iterable[str], name: str, skipped: int, delimiter: str) -> Iterator[str]:
    """Refuses a line of millions of cells before `csv` makes a string of each."""
    for number, line in enumerate(lines, skipped + 1):
        if len(line) > _LONG_LINE and line.count(delimiter) > len(line) // 10:  # Prose has fewer.
            MAX_COLUMNS.check(line.count(delimiter), f"{name}, line {number}")
        yield line


def _without_padding(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Drops the spaces that people type after a closing quote, which `csv` would refuse."""
    padded = re.compile(rf'(?<=[^"{delimiter}])((?:"")*") +(?=[{delimiter}]|$)')
    return (padded.sub(r"\1", line) if '" ' in line else line for line in lines)


def _quotes_are_text(stream: IO[str]) -> bool:
    """True for a tab-separated file that was written without quoting: read with it, a row would
    swallow lines that each have all their tabs. Rewinds the stream."""
    try:
        rows = csv.reader(iter(stream.readline, ""), delimiter="\t", strict=True)
        joined = (row for row in rows if any("\n" in cell and "\t" in cell for cell in row))
        lines = ("\t".join(row).split("\n") for row in joined)
        return any(len({line.count("\t") for line in each if line.strip()}) == 1 for each in lines)
    except csv.Error:
        return True
    finally:
        stream.seek(0)


def _find_header(stream: IO[str], name: str, columns: Collection[str]) -> tuple[int, str]:
    lines = [stream.readline()[:_LONG_LINE] for _ in range(LINES_TO_SEARCH)]
    stream.seek(0)
    fits = {
        (skipped, delimiter): header_fit(
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), columns
        )
        for skipped, line in enumerate(lines)
        for delimiter in _DELIMITERS
    }
    best = max(fits, key=fits.__getitem__)
    if not fits[best][0]:
        raise no_header(name, columns)
    return best
