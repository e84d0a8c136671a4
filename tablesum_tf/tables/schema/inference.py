"""Works out a schema from training tables."""

import collections
import dataclasses
import math
import re
from collections.abc import Mapping, Sequence

from tablesum_tf.data import Table, fold
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.streams import MAX_MODEL_COLUMNS
from tablesum_tf.tables.schema import attributes as kinds
from tablesum_tf.tables.schema import dates
from tablesum_tf.tables.schema.attributes import (
    KINDS,
    MAX_BITS,
    Attribute,
    Integer,
    Percent,
    Quantity,
    parse_number,
    parse_range,
    words_of,
)
from tablesum_tf.tables.schema.blanks import NO_VALUE
from tablesum_tf.tables.schema.evidence import written_kinds
from tablesum_tf.tables.schema.formulas import is_words, results
from tablesum_tf.tables.schema.normalizer import Normalizer, RawTables
from tablesum_tf.tables.schema.numbers import plain, read_numeral, split_unit
from tablesum_tf.tables.schema.schema import Schema

Cells = collections.Counter[str]
Choice = Attribute | str  # For a column: its whole attribute, or only the kind.
_IDENTIFIER = re.compile(r"0[0-9]+|[0-9]{16,}")
_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2}( [0-9:]{5})?)?")
_SPARE_BITS = 3  # Room for numbers eight times the largest in training.
_LONE_KEY_SHARE = 0.01
_MAX_DECIMALS = 4
_FEW_CATEGORIES, _MAX_CATEGORIES, _MAX_RANGES, _MAX_WORDS = 12, 2000, 200, 300
_MANY_CELLS, _MANY_CATEGORIES = 2000, 100
_NEW_VALUE_SHARE = 0.05  # If more rows than this have a value of their own, a column is free text.
_TYPED_SHARE = 0.8  # With this share of numbers or dates, the other cells are taken for mistakes.
_ROWS_TO_SEE = 300


def infer_schema(raw: RawTables, chosen: Mapping[str, Choice] | None = None) -> Schema:
    """Gives each column the kind of its cells. A range that every record has is the key.

    Args:
        chosen: By folded name, what is already settled for some columns.
    """
    tables: list[Table] = raw.tables
    chosen, columns = chosen or {}, _columns(tables)
    if not columns:
        raise TablesumError(f"{tables[0].place}: every table is empty. Give the records values.")
    MAX_MODEL_COLUMNS.check(len(columns), tables[0].place)
    written = written_kinds(tables)
    choices = {
        name: chosen.get(fold(name)) or _kind(name, cells, written.get(fold(name)))
        for name, cells in columns.items()
    }
    # Numbers and dates can be read only once their kinds are known, and described only after that.
    drafts = [
        choice if isinstance(choice, Attribute) else _draft(name, choice, columns[name])
        for name, choice in choices.items()
    ]
    normalizer = Normalizer(_schema(tables, drafts), raw)
    normal = _columns([dataclasses.replace(table, records=normalizer(table)) for table in tables])
    attributes = [
        draft
        if isinstance(choices[name], Attribute)
        else _described(draft, normal.get(name, Cells()), normalizer, fold(name) in chosen)
        for name, draft in zip(choices, drafts, strict=True)
    ]
    return _schema(tables, attributes if chosen or tables[0].wide else _keyed(attributes, tables))


def with_formula(schema: Schema, name: str, formula: str, tables: Sequence[Table]) -> Schema:
    """Adds a computed attribute, of the kind of its values in `tables`. Raises ValueError."""
    compute = schema.parse(formula)
    found = (results(formula, compute(schema.compute(table.typed))) for table in tables)
    if not (values := [value for each in found for value in each]):
        raise ValueError(f"the formula {formula!r:.200} gives no single value for any table")
    if fold(name) in map(fold, [*schema.types, *(each.name for each in schema.attributes)]):
        raise ValueError(f"{name!r} cannot be computed, as a column or record type has that name")
    texts = sorted({value.text for value in values})
    attribute: Attribute
    if is_words(formula):
        attribute = _draft(name, kinds.Text.kind, Cells(value.text for value in values))
    elif all(parse_number(text) is not None for text in texts):
        attribute = Quantity(name, *_sizes([value.number for value in values]))
    elif all(_MOMENT.fullmatch(text) and dates.read_date(text) for text in texts):
        attribute = kinds.Date(name)
    elif len(texts) <= _FEW_CATEGORIES:
        attribute = dataclasses.replace(kinds.Category.one_hot(name, texts), open=True)
    else:
        attribute = kinds.Text(name)
    return schema.with_attribute(dataclasses.replace(attribute, formula=formula))


def _sizes(values: Sequence[float]) -> tuple[int, int, float]:
    """The bits, decimals and largest magnitude of a column of numbers."""
    decimals = min(max(len(plain(value).partition(".")[2]) for value in values), _MAX_DECIMALS)
    largest = max(map(abs, values))
    bits = min((math.ceil(largest) * 10**decimals).bit_length() + _SPARE_BITS, MAX_BITS)
    return bits, decimals, largest


def _columns(tables: Sequence[Table]) -> dict[str, Cells]:
    """Each column's texts under its first spelling; for a sheet, in the sheet's order."""
    names: dict[str, str] = {}
    if tables[0].wide:
        names = {fold(name): name for row in tables[0].original.rows for name in row}
    columns: dict[str, Cells] = collections.defaultdict(Cells)
    for table in tables:
        for record in table.records:
            for name, text in record.cells.items():
                columns[names.setdefault(fold(name), name)][text] += 1
    return {name: columns[name] for name in names.values() if name in columns}


def _schema(tables: Sequence[Table], attributes: Sequence[Attribute]) -> Schema:
    if tables[0].wide:
        return Schema.of_columns(attributes)
    types: dict[str, str] = {}
    for record in (record for table in tables for record in table.records if record.cells):
        types.setdefault(fold(record.type), record.type)
    return Schema(list(types.values()), attributes)


def _keyed(attributes: list[Attribute], tables: Sequence[Table]) -> list[Attribute]:
    records = [record for table in tables for record in table.records if record.cells]
    # A record with only a key is ignored, so a column that often stands alone is a value.
    if sum(len(record.cells) == 1 for record in records) <= _LONE_KEY_SHARE * len(records):
        for index, attribute in enumerate(attributes):
            name = fold(attribute.name)
            if isinstance(attribute, kinds.Range) and all(
                name in map(fold, r.cells) for r in records
            ):
                attributes[index] = dataclasses.replace(attribute, key=True)
                break
    return attributes


def _kind(name: str, all_cells: Cells, written_as: str | None) -> str:
    """`written_as` is the kind that the texts show for bare numbers, if they show one."""
    cells = Cells({text: n for text, n in all_cells.items() if fold(text) not in NO_VALUE})
    if _shared_unit(cells):
        return kinds.Quantity.kind
    numerals = {text: numeral for text in cells if (numeral := read_numeral(text))}
    units = {numeral.unit for numeral in numerals.values()} - {""}
    numeric_share = sum(cells[text] for text in numerals) / max(cells.total(), 1)
    identifies = any(map(_IDENTIFIER.fullmatch, numerals))
    if numeric_share >= _TYPED_SHARE and len(units) <= 1 and not identifies:
        if units:
            return kinds.Percent.kind if units == {"%"} else kinds.Money.kind
        if written_as == kinds.Date.kind and not _are_all_dates(name, cells):
            return kinds.Quantity.kind
        return written_as or kinds.Quantity.kind
    if numeric_share > 0.5 and not identifies:
        odd = next((text for text in cells if text not in numerals), " and ".join(sorted(units)))
        message = "Column %r is mostly numbers, but holds %.40r too, so their size goes unused."
        log.warning(message, name, odd)
    spans = {span for text in cells if (span := parse_range(text))}
    in_ranges = (parse_range(text) or dates.ranges_behind(text) for text in cells)
    if 0 < len(spans) <= _MAX_RANGES and all(in_ranges):
        return kinds.Range.kind
    seen = list(cells)[:_ROWS_TO_SEE]
    if seen and sum(bool(dates.read_date(text)) for text in seen) >= _TYPED_SHARE * len(seen):
        return kinds.Date.kind
    if seen and all(map(dates.SHORT_MONTH.fullmatch, seen)):
        return kinds.Date.kind
    counts = Cells()
    for text, count in all_cells.items():
        counts[fold(text)] += count
    lone = sum(count == 1 for count in counts.values())
    repeats = lone <= _NEW_VALUE_SHARE * counts.total() and len(counts) <= _MAX_CATEGORIES
    # Among many names of several words, a new one is known by the words that it shares.
    if len(counts) > _MANY_CATEGORIES and 2 * sum(" " in text for text in cells) > len(cells):
        return kinds.Text.kind
    return kinds.Category.kind if repeats or len(counts) <= _FEW_CATEGORIES else kinds.Text.kind


def _are_all_dates(name: str, cells: Cells) -> bool:
    if odd := next((text for text in cells if not dates.read_known_date(text, False)), ""):
        message = "The texts give column %r as dates, but %.40r is none, so it is read as numbers."
        log.warning(message, name, odd)
    return not odd


def _shared_unit(cells: Cells) -> str:
    """The unit that follows the number in every cell, as in "12 kg"; else empty."""
    units = {split_unit(text)[1] for text in cells if fold(text) not in NO_VALUE}
    return units.pop() if len(units) == 1 else ""


def _draft(name: str, kind: str, cells: Cells) -> Attribute:
    """Enough of an attribute to normal its cells."""
    if issubclass(numeric := KINDS[kind], kinds.Quantity):
        units = (numeral.unit for text in cells if (numeral := read_numeral(text)))
        unit = next(filter(None, units), "") if numeric is kinds.Money else _shared_unit(cells)
        bare = numeric is not Percent or not any("%" in text for text in cells)
        return numeric(name, 1, largest=math.inf if bare else 0.0, unit=unit)
    if kind == kinds.Date.kind:
        readings = [
            reading for text in cells for reading in dates.read_known_date(text, True).values()
        ]
        return kinds.Date(
            name, months_only=any(len(reading) == len("2026-03") for reading in readings)
        )
    if kind == kinds.Range.kind:
        bounds = sorted({bound for text in cells for bound in parse_range(text) or ()})
        return kinds.Range(name, bounds or [0, 1], open=True)
    if kind == kinds.Category.kind:
        spellings = {fold(text): str(text) for text, _ in reversed(cells.most_common())}
        return dataclasses.replace(
            kinds.Category.one_hot(name, sorted(spellings.values())), open=True
        )
    if kind == kinds.Number.kind:
        return kinds.Number(name, 1)
    counts = Cells(word for text in cells.elements() for word in set(words_of(text)))
    min_count = 5 if cells.total() >= _MANY_CELLS else max(5, cells.total() // 100)
    common = [word for word, count in counts.items() if count >= min_count]
    return kinds.Text(name, sorted(common, key=lambda word: (-counts[word], word))[:_MAX_WORDS])


def _described(
    draft: Attribute, cells: Cells, normalizer: Normalizer, kind_is_chosen: bool
) -> Attribute:
    """Fills in what the normal `cells` show."""
    if isinstance(draft, kinds.Date):
        order = normalizer.date_order(draft.name)
        return dataclasses.replace(draft, order="" if order == "mixed" else order)
    if isinstance(draft, kinds.Range):
        bounds = sorted({bound for text in cells for bound in parse_range(text) or ()})
        return dataclasses.replace(draft, bounds=bounds or draft.bounds)
    if not isinstance(draft, kinds.Number):
        return draft
    values = [numeral.likeliest for text in cells if (numeral := read_numeral(text))] or [0]
    bits, decimals, largest = _sizes(values)
    if not isinstance(draft, kinds.Quantity):
        return kinds.Number(draft.name, bits, decimals)
    kind = (
        Integer if type(draft) is Quantity and not decimals and not kind_is_chosen else type(draft)
    )
    mark = "," if normalizer.decimal_mark(draft.name) == "," else "."
    return kind(draft.name, bits, decimals, largest, draft.unit, mark)
