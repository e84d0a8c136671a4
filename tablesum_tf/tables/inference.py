"""Works out a schema from training tables."""

import collections
import math
import re
from collections.abc import Sequence

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.values import Table, fold
from tablesum_tf.tables.attributes import (
    MOST_BITS,
    Attribute,
    Category,
    Number,
    Range,
    parse_number,
    parse_range,
)
from tablesum_tf.tables.schema import Schema

_LIKE_A_NUMBER = re.compile(r"\W{0,2}[0-9][0-9.,' ]*\W{0,2}")
_SPARE_BITS = 3  # Room for numbers eight times the largest in training.
_LONE_KEY_SHARE = 0.01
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
    # A record with only a key is ignored, so a column that often stands alone is a value.
    may_key = sum(len(record.cells) == 1 for record in records) <= _LONE_KEY_SHARE * len(records)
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
        return Number(name, min(largest.bit_length() + _SPARE_BITS, MOST_BITS), decimals)
    spans = [span for text in cells if (span := parse_range(text))]
    if len(spans) == len(cells):
        return Range(name, sorted({bound for span in spans for bound in span}), key=key)
    spellings = {fold(text): text for text, _ in reversed(cells.most_common())}
    if len(spellings) > _MOST_CATEGORIES:
        raise TablesumError(
            f"Column {name!r} has {len(spellings)} different values, and a category may have "
            f"{_MOST_CATEGORIES}. Remove the column, or leave it out of a --schema file."
        )
    like_numbers = [text for text in cells if _LIKE_A_NUMBER.fullmatch(text)]
    if 2 * len(like_numbers) > len(cells):
        log.warning(
            "Column %r is read as categories, so a new value will be refused, though %d of its "
            "values look like numbers. Write numbers like 1400 or 3.5, and keep words in another "
            "column: %r is no number.",
            name,
            len(like_numbers),
            next(text for text in cells if text not in numbers),
        )
    return Category.one_hot(name, sorted(spellings.values()))
