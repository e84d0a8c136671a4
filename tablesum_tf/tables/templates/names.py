"""What a template calls each column and record type."""

import re
import unicodedata
from collections.abc import Iterable

from tablesum_tf.tables.schema.schema import Schema

NEWLINE = "newline"
# Liquid reads these as words of its own.
_RESERVED = {
    *"true false nil null empty blank and or not contains in offset limit reversed cols".split(),
    *"continue with for as if else required forloop".split(),
    NEWLINE,
}


def variable_name(column: str) -> str:
    """`Last year` is last_year, `netSales` net_sales, `2024` column_2024, and `limit` limit_."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", column))
    # Liquid takes no combining mark in a name, and an apostrophe starts no new word.
    letters = [
        c for c in spaced.lower() if unicodedata.category(c)[0] != "M" and c not in "'\u2019"
    ]
    name = "_".join(re.findall(r"[^\W_]+", "".join(letters))) or "column"
    if name[0].isdigit():
        return f"column_{name}"
    return f"{name}_" if name in _RESERVED else name


def variable_names(schema: Schema) -> dict[int, str]:
    """By attribute. Of two with the same name, the second ends in _2."""
    return _unique(attribute.name for attribute in schema.attributes)


def type_names(schema: Schema) -> dict[int, str]:
    """By record type, for the long form. There a type's name hides a column's."""
    if schema.wide:
        return {}
    computed = set(map(schema.type_of, schema.formulas))
    return {kind: name for kind, name in _unique(schema.types).items() if kind not in computed}


def _unique(headings: Iterable[str]) -> dict[int, str]:
    names: dict[int, str] = {}
    taken = set()
    for index, heading in enumerate(headings):
        name = stem = variable_name(heading)
        number = 1
        while name in taken:
            number += 1
            name = f"{stem.rstrip('_')}_{number}"
        taken.add(name)
        names[index] = name
    return names
