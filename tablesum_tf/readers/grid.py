"""Turns a grid of cells, from delimited text or a workbook, into rows under its header."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers import limits
from tablesum_tf.readers.rows import Row, as_text, refuse_repeats
from tablesum_tf.readers.values import Dialect, loosen

LINES_TO_SEARCH = 31
_TOTALS = {"total", "totals", "total:", "grandtotal", "subtotal"}


def header_fit(cells: Sequence[Any], marks: Collection[str]) -> tuple[int, int]:
    """How many cells are named in `marks`, and how many are filled. The header has the most,
    which passes over a title, even one that is a column's name."""
    texts = [loosen(str(cell)) for cell in cells if _is_filled(cell)]
    return len(set(map(loosen, marks)).intersection(texts)), len(texts)


def no_header(name: str, marks: Collection[str]) -> TablesumError:
    return TablesumError(
        f"{name}: found no header with a column {' or '.join(map(repr, [*marks][:2]))}. Name the "
        "columns in the first line, separated by commas, semicolons or tabs. If yours have other "
        "names, see --summary_column and --type_column."
    )


def under_header(lines: Iterable[tuple[str, Sequence[Any]]], dialect: Dialect) -> Iterator[Row]:
    """`lines` are places and cells, starting with the header."""
    lines = iter(lines)
    place, headings = next(lines)
    limits.COLUMNS.check(len(headings), place)
    header = [str(as_text(heading, place, "a heading")) for heading in headings]
    refuse_repeats([column for column in header if column], place)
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
            raise TablesumError(
                f"{place}: {len(cells)} cells under {len(header)} headings. "
                f"Put quotes around a cell that holds {dialect.delimiter!r}."
            )
        pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
        if not warned and any(_is_filled(cell) for column, cell in pairs if not column):
            log.warning("%s: ignoring a column that has values but no heading.", place)
            warned = True
        yield Row({column: cell for column, cell in pairs if column}, place, dialect)


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None
