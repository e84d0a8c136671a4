"""Gives each cell the one spelling that its attribute encodes, however its file spelled it."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator

from tablesum_tf.errors import log
from tablesum_tf.readers.options import FileOptions
from tablesum_tf.readers.values import Record, Table, Typed, fold
from tablesum_tf.tables import dates
from tablesum_tf.tables.attributes import (
    RANGE,
    Attribute,
    Category,
    Date,
    Integer,
    Measured,
    Number,
    Percent,
    Quantity,
    Range,
    list_choices,
    parse_number,
)
from tablesum_tf.tables.numerals import Numeral, plain, read_numeral, split_unit
from tablesum_tf.tables.schema import Schema, bad_cell

NO_VALUE = {"n/a", "na", "n.a.", "#n/a", "nan", "nat", "null", "none", "?", "\u2013", "\u2014"}
_MARKS = {"point": ".", "comma": ","}
_SYNONYMS = ({"yes", "y", "true", "1"}, {"no", "n", "false", "0"})
_LARGEST_FRACTION = 1.5
_MOST_EXAMPLES = 3


class Habits:
    """What one file shows of how it spells numbers and dates, column by column."""

    def __init__(self, options: FileOptions) -> None:
        self.options, self.delimiter = options, ""
        self.shown: dict[str, set[str]] = collections.defaultdict(set)  # Marks and orders.

    def watching(self, tables: Iterable[Table]) -> Iterator[Table]:
        for table in tables:
            self.delimiter = table.given.dialect.delimiter
            for record in table.records:
                for name, text in record.cells.items():
                    self.shown[name].update(() if isinstance(text, Typed) else _shown_by(text))
            yield table


@functools.lru_cache(maxsize=1 << 14)
def _shown_by(text: str) -> tuple[str, ...]:
    if not any(map(str.isdigit, text[:8])):
        return ()
    if numeral := read_numeral(split_unit(text)[0]):
        return (numeral.mark,)
    readings = dates.read_date(text) if text[0].isdigit() and text[:4].strip("0123456789") else {}
    return tuple(readings) if len(readings) == 1 else ()


class Tidier:
    """Rewrites the tables of the file that `habits` has watched. Ambiguity is an error."""

    def __init__(self, schema: Schema, habits: Habits) -> None:
        self._schema, self._habits = schema, habits
        self._unseen: dict[str, dict[str, None]] = collections.defaultdict(dict)
        self._cell = functools.lru_cache(1 << 14, typed=True)(self._tidy_cell)
        self._shown_for: Callable[[type], set[str]] = functools.cache(self._shown_in_columns)
        self.decimal_mark = functools.cache(self._decimal_mark)
        self.date_order = functools.cache(self._date_order)

    def __call__(self, table: Table) -> Table:
        records = [self._record(record) for record in table.records]
        if self._schema.wide:
            cells = {
                index: (text, record.place)
                for record in records
                for name, text in record.cells.items()
                if (index := self._schema.index_of(name)) is not None
            }
            named = ((self._schema.types[index], *cells[index]) for index in sorted(cells))
            records = [Record(name, {name: text}, place) for name, text, place in named]
        return dataclasses.replace(table, records=tuple(records))

    def warn_of_columns(self) -> None:
        """Says which columns go unread, and which attributes no record gives."""
        indices = {name: self._schema.index_of(name) for name in self._habits.shown}
        if unread := sorted(name for name, index in indices.items() if index is None):
            log.warning("Ignoring %s: the model has no such column.", list_choices(unread))
        found = set(indices.values())
        if absent := [a.name for at, a in enumerate(self._schema.attributes) if at not in found]:
            log.warning("No record has a value for %s: missing in every row.", list_choices(absent))

    def warn_of_unseen_values(self) -> None:
        for name, values in self._unseen.items():
            log.warning(
                "Column %r has values that were not seen in training, such as %s. The model "
                "does not know what they mean, and writes them only where it copies this column.",
                name,
                ", ".join(f"{value!r:.40}" for value in values),
            )

    def _record(self, record: Record) -> Record:
        cells = {}
        for name, text in record.cells.items():
            try:
                cells[name] = self._cell(name, text)
            except ValueError as error:
                raise bad_cell(record, name, error) from None
        return Record(record.type, {k: text for k, text in cells.items() if text}, record.place)

    def _tidy_cell(self, name: str, text: str) -> str:
        """Empty for a missing value. What cannot be read is left for `encode` to refuse."""
        index = self._schema.index_of(name)
        attribute = None if index is None else self._schema.attributes[index]
        if isinstance(attribute, Measured | Range) and fold(text) in NO_VALUE:
            return ""
        if isinstance(attribute, Quantity) and attribute.unit == split_unit(text)[1] != "":
            text = split_unit(text)[0]
        if isinstance(attribute, Number) and (numeral := read_numeral(text)):
            value = _in_its_unit(attribute, numeral, self._value(attribute, name, text, numeral))
            keeps_spelling = type(attribute) is Number and parse_number(text) == value
            return text if keeps_spelling else plain(value)
        if isinstance(attribute, Date):
            return self._date(attribute, name, text)
        if isinstance(attribute, Range):
            return _range(attribute, text)
        return self._category(attribute, text) if isinstance(attribute, Category) else text

    def _shown_in_columns(self, kind: type[Attribute]) -> set[str]:
        return {
            each
            for name, shown in self._habits.shown.items()
            if (index := self._schema.index_of(name)) is not None
            and isinstance(self._schema.attributes[index], kind)
            for each in shown
        }

    def _settled(self, name: str, kind: type[Attribute], choices: set[str]) -> str:
        """The one choice that the column shows, or failing that the others of its kind."""
        found = self._habits.shown.get(name, set()) & choices or self._shown_for(kind) & choices
        return min(found) if len(found) == 1 else "mixed" if found else ""

    def _decimal_mark(self, name: str) -> str:
        return _MARKS.get(self._habits.options.decimal) or self._settled(name, Number, {".", ","})

    def _date_order(self, name: str) -> str:
        given = self._habits.options.date_order
        return self._settled(name, Date, {"dmy", "mdy"}) if given == "auto" else given

    def _value(self, attribute: Number, name: str, text: str, numeral: Numeral) -> float:
        if isinstance(text, Typed) or not numeral.is_ambiguous:
            return numeral.likeliest
        mark = self.decimal_mark(name) or _hinted_mark(attribute, text, self._habits.delimiter)
        if mark not in numeral.values:
            small, large = map(plain, sorted(numeral.values.values(), key=abs))
            raise ValueError(f"may be {small} or {large}. Pass --decimal=point or --decimal=comma")
        return numeral.values[mark]

    def _date(self, attribute: Date, name: str, text: str) -> str:
        readings = dates.read_known_date(text, attribute.months_only)
        found = next(iter(readings.values()), "")
        if len(set(readings.values())) > 1:
            usual = "dmy" if "." in text[:3] else attribute.order  # Points go with the day first.
            found = readings.get(self.date_order(name) or usual, "")
            if not found:
                raise ValueError(
                    f"may be {' or '.join(readings.values())}. Pass --date_order=dmy or "
                    "--date_order=mdy"
                )
        if not found or (len(found) <= len("2026-03") and not attribute.months_only):
            raise ValueError("is not a date. Write it like 2026-03-05")
        return found[: len("2026-03")] if attribute.months_only else found

    def _category(self, attribute: Category, text: str) -> str:
        known = attribute.spellings
        if fold(text) not in known:
            meant = {known[each] for each in _other_spellings(text, known) if each in known}
            if len(meant) == 1:
                return meant.pop()
            if attribute.open and len(self._unseen[attribute.name]) < _MOST_EXAMPLES:
                self._unseen[attribute.name][text] = None
        return known.get(fold(text), text) if attribute.open else text


def _hinted_mark(attribute: Number, text: str, delimiter: str) -> str:
    """For a number like 1.234 in a file that shows its decimal mark nowhere; empty if unsure."""
    if not isinstance(attribute, Quantity):
        return "." if "." in text else ""
    for_comma = (delimiter == ";") + (attribute.decimal_mark == ",")
    if isinstance(attribute, Integer):  # So it separates thousands, or the cell is odd.
        return "." if "," in text else "," if for_comma else ""
    if for_comma == 1 or (not for_comma and "," in text and attribute.decimals >= 3):
        return ""
    return "," if for_comma else "."


def _in_its_unit(attribute: Number, numeral: Numeral, value: float) -> float:
    if not isinstance(attribute, Quantity):
        return value
    if isinstance(attribute, Percent):
        if numeral.unit not in ("", "%"):
            raise ValueError("is money, but the column holds percentages")
        if not numeral.unit and abs(value) > max(1, 3 * attribute.largest):
            raise ValueError(
                f"would be {plain(100 * value)}%. Write {plain(value)}% with its sign, or as "
                f"{plain(value / 100)}"
            )
    elif numeral.unit and attribute.unit and not _same_currency(numeral.unit, attribute.unit):
        raise ValueError(f"is in {numeral.unit}, but the model's texts are for {attribute.unit}")
    if numeral.unit != "%":
        return value
    if isinstance(attribute, Percent):
        return value / 100
    if attribute.largest > _LARGEST_FRACTION:  # The column holds percentage points.
        return value
    if abs(value) <= 3 * attribute.largest:
        raise ValueError(
            f"may mean {plain(value)} or {plain(value / 100)} in this column. Write the one that "
            "the training file would have, with no percent sign"
        )
    return value / 100


def _same_currency(one: str, other: str) -> bool:
    symbols = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
    return symbols.get(one, one) == symbols.get(other, other)


def _range(attribute: Range, text: str) -> str:
    if match := RANGE.fullmatch(text):
        return f"{match[1]}-{match[2]}" if attribute.open else text
    spans = dates.ranges_behind(text)
    known = [span for span in spans if set(span) <= set(attribute.bounds)]
    fitting = known or (list(spans) if attribute.open else [])
    if len(fitting) > 1:
        meant = " or ".join(f"{low}-{high}" for low, high in sorted(fitting))
        raise ValueError(
            f"is a date that was {meant}. Format the column as text, and type it again"
        )
    return f"{fitting[0][0]}-{fitting[0][1]}" if fitting else text


def _other_spellings(text: str, known: dict[str, str]) -> set[str]:
    """What a spreadsheet may have turned into `text`, folded."""
    spellings = {f"{low}-{high}" for low, high in dates.ranges_behind(text)}
    spellings |= {
        fold(text).replace("\u2013", "-"),
        text.removesuffix(".0"),
        fold(text).rstrip("."),
    }
    if text.isdigit():  # It drops leading zeros.
        spellings |= {each for each in known if each.lstrip("0") == text}
    if known.keys() <= set().union(*_SYNONYMS):
        spellings |= next((each for each in _SYNONYMS if fold(text) in each), set())
    return spellings
