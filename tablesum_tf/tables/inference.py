"""Works out a schema from training tables."""

import collections
import math
from collections.abc import Sequence

from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.values import Table, fold
from tablesum_tf.tables.attributes import (
    Attribute,
    Category,
    Number,
    Range,
    parse_number,
    parse_range,
)
from tablesum_tf.tables.schema import Schema

_SPARE_BITS = 3  # Room for numbers eight times the largest in training.
_MOST_DECIMALS = 4
_MOST_CATEGORIES = 2000
_NUMBER_COLUMN_SHARE = 0.8  # With this share of numbers, the other cells are taken for mistakes.


def infer_schema(tables: Sequence[Table]) -> Schema:
    """Gives each column the kind of its cells. A range that every record has is the key."""
    records = [record for table in tables for record in table.records if record.cells]
    types: dict[str, str] = {}
    names: dict[str, str] = {}
    columns: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for record in records:
        types.setdefault(fold(record.type), record.type)
        for name, text in record.cells.items():
            columns[names.setdefault(fold(name), name)][text] += 1
    if not records:
        raise TablesumError(f"{tables[0].place}: every table is empty. Give the records values.")
    may_key = len(columns) > 1
    attributes: list[Attribute] = []
    for name, cells in columns.items():
        key = may_key and cells.total() == len(records) and not any(a.key for a in attributes)
        attributes.append(_infer_attribute(name, cells, key))
    return Schema(list(types.values()), attributes)


def _infer_attribute(name: str, cells: collections.Counter[str], key: bool) -> Attribute:
    numbers = {text: value for text in cells if (value := parse_number(text)) is not None}
    if sum(cells[text] for text in numbers) >= _NUMBER_COLUMN_SHARE * cells.total():
        values = numbers.values()
        exact = (d for d in range(_MOST_DECIMALS) if all(round(v, d) == v for v in values))
        decimals = next(exact, _MOST_DECIMALS)
        largest = math.ceil(max(map(abs, values))) * 10**decimals
        return Number(name, largest.bit_length() + _SPARE_BITS, decimals)
    spans = [span for text in cells if (span := parse_range(text))]
    if len(spans) == len(cells):
        return Range(name, sorted({bound for span in spans for bound in span}), key=key)
    spellings = {fold(text): text for text, _ in reversed(cells.most_common())}
    if len(spellings) > _MOST_CATEGORIES:
        raise TablesumError(
            f"Column {name!r} has {len(spellings)} different values, and a category may have "
            f"{_MOST_CATEGORIES}. Remove the column, or leave it out of a --schema file."
        )
    return Category.one_hot(name, sorted(spellings.values()))
