"""Gives a user's rows back as CSV, TSV or xlsx, with their summaries. Text stays text."""

import contextlib
import csv
import datetime
import gzip
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tablesum_tf import files
from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.delimited import FORMULA_STARTS
from tablesum_tf.readers.text_file import suffix
from tablesum_tf.readers.values import Dialect, Formatted, Given, fold

SUFFIXES = (".csv", ".tsv", ".xlsx")
_SUMMARY, _DISPLACED = "summary", "original summary"
_HARMLESS = re.compile(r"--?|[+-][$€£]?[0-9][0-9.,]*(?: ?[%$€£])?")  # Signed, yet no formula.
# Not the like of 1.234, whose point may separate thousands.
_PLAIN_NUMBER = re.compile(
    r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)(0|[1-9][0-9]{0,14})(\.[0-9]{0,6}[1-9])?"
)
_MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767  # Of a workbook.


def write_sheet(
    path: files.PathLike, given: Callable[[], Iterable[Given]], summaries: Iterable[str]
) -> None:
    """A summary stands on the first of its rows. `given` is called for each of two passes."""
    if (kind := suffix(path)) not in SUFFIXES:
        raise TablesumError(f"End {path} in one of {', '.join(SUFFIXES)}.")
    names: dict[str, str] = {}
    filled, dialect = False, Dialect()
    for rows, dialect in given():  # noqa: B007
        for name, value in (field for row in rows for field in row.items()):
            names.setdefault(fold(name), name)
            filled |= fold(name) == _SUMMARY and value not in (None, "")
    # A text that the user already has is kept beside the new one.
    columns = [key for key in names if key != _SUMMARY or filled]
    displaced = _DISPLACED
    while fold(displaced) in names:
        displaced = f"earlier {displaced}"
    header = [displaced if key == _SUMMARY else names[key] for key in columns]
    lines = _lines([*header, _SUMMARY], columns, given(), summaries)
    with files.atomic_file(path) as stream:
        packed = str(path).lower().endswith(".gz")
        with gzip.open(stream, "wb") if packed else contextlib.nullcontext(stream) as target:
            if kind == ".xlsx":
                _write_workbook(target, lines, dialect)
            else:
                _write_delimited(target, lines, dialect, kind)


def _lines(
    header: list[str], columns: Sequence[str], given: Iterable[Given], summaries: Iterable[str]
) -> Iterator[list[Any]]:
    yield header
    for each, summary in zip(given, summaries, strict=True):
        for number, row in enumerate(each.rows or [{}]):
            fields = {fold(name): value for name, value in row.items()}
            yield [*(_flat(fields.get(key)) for key in columns), None if number else summary]


def _flat(value: Any) -> Any:
    if isinstance(value, list | tuple | dict) and not isinstance(value, Formatted):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if isinstance(value, float) and math.isnan(value) else value


def _write_delimited(stream: Any, lines: Iterable[list[Any]], dialect: Dialect, kind: str) -> None:
    """Keeps the semicolons that go with decimal commas, and the mark that Excel needs."""
    delimiter = "\t" if kind == ".tsv" else ";" if dialect.delimiter == ";" else ","
    encoding = "utf-8-sig" if dialect.marked else "utf-8"
    text = io.TextIOWrapper(stream, encoding, "replace", newline="")
    csv.writer(text, delimiter=delimiter).writerows(map(_guarded, line) for line in lines)
    text.detach()


def _guarded(value: Any) -> str:
    """A spreadsheet program runs a cell that starts like a formula, unless an apostrophe leads."""
    text = "" if value is None else str(value)
    if isinstance(value, datetime.datetime):
        return text.removesuffix(" 00:00:00")
    risky = isinstance(value, str) and text.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{text}" if risky and not _HARMLESS.fullmatch(text) else text


def _write_workbook(stream: Any, lines: Iterable[list[Any]], dialect: Dialect) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Summaries")
    try:
        for number, line in enumerate(lines, 1):
            if number > _MOST_ROWS or any(len(str(value)) > _LONGEST_CELL for value in line):
                raise TablesumError(
                    f"Row {number} does not fit in a workbook, which holds {_MOST_ROWS:,} rows "
                    f"and {_LONGEST_CELL:,} characters a cell. Write CSV instead."
                )
            # Numbers that a comma-separated file could only hold as text become numbers again.
            numeric = len(line) - 1 if number > 1 and dialect.delimiter == "," else 0
            sheet.append([_cell(sheet, value, at < numeric) for at, value in enumerate(line)])
    except BaseException:
        sheet.close()
        raise
    book.save(stream)


def _cell(sheet: Any, value: Any, may_be_number: bool) -> Any:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if isinstance(value, Formatted):
        cell = WriteOnlyCell(sheet, value.value)
        cell.number_format = value.number_format
        return cell
    if isinstance(value, str) and may_be_number and _PLAIN_NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    is_native = isinstance(value, int | float | datetime.date | datetime.time | None)
    if value == "" or (is_native and not getattr(value, "tzinfo", None)):
        return None if value == "" else value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
    cell.data_type = "s"  # Or openpyxl would store "=1+1" as a formula.
    return cell
