"""What a sample of the tables shows about a column, beyond the spelling of its cells."""

import collections
import re
import unicodedata
from collections.abc import Sequence

from tablesum_tf.data import Table, fold, sample
from tablesum_tf.tables.alignment.spans import find_numbers
from tablesum_tf.tables.schema.attributes import Date, Percent, Text
from tablesum_tf.tables.schema.blanks import NO_VALUE
from tablesum_tf.tables.schema.dates import date_fields, read_date, read_known_date
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.text.tokens import tokenize

_ROWS_TO_SEE, _MIN_DATES, _MIN_CELLS = 300, 3, 5
_DATE_AS_NUMBER = re.compile(r"([0-9]{5}|[0-9]{8})(\.0)?")
_DECIMAL = re.compile(r"[0-9]+\.([0-9]{1,2})")  # Three digits may be thousands.
_PERCENT_SCALE = 2  # The power of ten.
# The sets of fields by which a text may give a date.
_WAYS = [way.split("+") for way in "Month Mon Weekday d+Month d+Mon d+yyyy d+m+yy".split()]


def written_kinds(tables: Sequence[Table]) -> dict[str, str]:
    """The kind of each such column, under its folded name."""
    some = sample([table for table in tables if table.summaries], _ROWS_TO_SEE)
    found = {Percent.kind: _percentages(some), Date.kind: _dates(some), Text.kind: _codes(some)}
    return {name: kind for kind, names in found.items() for name in names}


def _codes(tables: Sequence[Table]) -> set[str]:
    """The columns that the texts repeat as typed, where no format could: both 1.10 and 1.2.
    A price stays a number, however it is typed."""
    padded: dict[str, set[int]] = collections.defaultdict(set)
    decimals: dict[str, set[int]] = collections.defaultdict(set)
    for table in tables:
        summary = table.summaries[0]
        written = {
            number.text
            for number in find_numbers(summary)
            if not number.start or unicodedata.category(summary[number.start - 1]) != "Sc"
        }
        for name, text in (cell for record in table.records for cell in record.cells.items()):
            if text in written and (match := _DECIMAL.fullmatch(text)):
                decimals[fold(name)].add(count := len(match[1]))
                padded[fold(name)].update([count] * text.endswith("0"))
    return {name for name in padded if max(padded[name], default=0) > min(decimals[name])}


def _percentages(tables: Sequence[Table]) -> set[str]:
    """The columns whose texts mostly write a hundred times the cell and a percent sign."""
    votes: collections.Counter[str] = collections.Counter()
    for table in tables:
        numbers = find_numbers(table.summaries[0])
        written = [abs(number.value) // 1 for number in numbers if number.scale == _PERCENT_SCALE]
        for name, text in (cell for record in table.records for cell in record.cells.items()):
            if (numeral := read_numeral(text)) and numeral.likeliest:
                value = 100 * abs(numeral.likeliest)
                fits = any(-0.51 < value - whole < 1 for whole in written)
                votes[fold(name)] += 1 if fits else -1
    return set(+votes)


def _dates(tables: Sequence[Table]) -> set[str]:
    """The columns of numbers like 46086 or 20260305 whose dates the texts give, for every type."""
    groups: dict[tuple[str, str], list[tuple[str, set[str]]]] = collections.defaultdict(list)
    for table in tables:
        # The parts of 05.03.2026 count one by one.
        tokens = tokenize(table.summaries[0].lower().replace(".", " ").replace("-", " "))
        words = {token.text.lstrip("0") for token in tokens}
        for record in table.records:
            for name, text in record.cells.items():
                if fold(text) not in NO_VALUE:
                    groups[fold(name), fold(record.type)].append((text, words))
    others = {name for (name, _), cells in groups.items() if not _are_written_dates(cells)}
    return {name for name, _ in groups} - others


def _are_written_dates(cells: Sequence[tuple[str, set[str]]]) -> bool:
    """Each cell comes with its text's words. Matches with another row's text are chance."""
    gains = [0] * len(_WAYS)
    for number, (text, words) in enumerate(cells):
        date = _DATE_AS_NUMBER.fullmatch(text) and read_known_date(text, False).get("")
        if date and text not in words:  # A number that the text writes must stay one.
            fields = {name: each.lower().lstrip("0") for name, each in date_fields(date).items()}
            _, other_words = cells[number - len(cells) // 2]
            for at, way in enumerate(_WAYS):
                needed = {fields[name] for name in way}
                gains[at] += (needed <= words) - (needed <= other_words)
    return max(gains) >= max(_MIN_DATES, len(cells) / 2)


def find_mixed(tables: Sequence[Table]) -> list[str]:
    """The columns whose usual kind of cell differs between record types."""
    kinds: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for table in sample(() if tables[0].wide else tables, _ROWS_TO_SEE):
        for record in table.records:
            for name, text in record.cells.items():
                numeral = read_numeral(text)
                kind = f"number {numeral.unit}" if numeral else "date" if read_date(text) else ""
                kinds[fold(name), fold(record.type)].append(kind)
    usual: dict[str, set[str]] = collections.defaultdict(set)
    for (name, _), found in kinds.items():
        if len(found) >= _MIN_CELLS:
            usual[name].add(collections.Counter(found).most_common(1)[0][0])
    return [name for name, found in usual.items() if len(found) > 1]
