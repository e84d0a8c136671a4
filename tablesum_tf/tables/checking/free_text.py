"""A model of free text recalls other tables' names, and parts a value from its label or unit."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import cast

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Doubt, Summary
from tablesum_tf.tables.checking.profile import invented_names
from tablesum_tf.tables.schema.attributes import Measured, Number, list_choices
from tablesum_tf.tables.schema.formulas import CellIndex, only
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import Token

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}


def free_text_doubts(
    schema: Schema, usual_names: Collection[str], summary: Summary[Table]
) -> Iterator[Doubt]:
    table, tokens = summary.source, summary.tokens
    if names := [name for name in invented_names(table, tokens) if name not in usual_names]:
        yield Doubt("unsupported_name", f"No cell has {list_choices(dict.fromkeys(names))}.")
    sentences = list(itertools.accumulate(t.text == "." and not t.joins_right for t in tokens))
    for at, origin in enumerate(summary.trace.origins if summary.trace else ()):
        if origin and isinstance(schema.attributes[origin[1]], Number):
            own = (t.text for t, n in zip(tokens, sentences, strict=True) if n == sentences[at])
            if (labels := _labels(schema, table, origin)) and labels.isdisjoint(_words(own)):
                yield Doubt("missing_label", f"{tokens[at].text} stands without its row's label.")
            if _has_wrong_scale(schema, table, origin, tokens[at : at + 2]):
                written = " ".join(token.text for token in tokens[at : at + 2])
                yield Doubt(
                    "wrong_unit", f"{written!r} is not in the table's thousands or millions."
                )


def _has_wrong_scale(
    schema: Schema, table: Table, cell: CellIndex, tokens: Sequence[Token]
) -> bool:
    """As in "294 million", where the table has 294 and says that it counts in thousands."""
    attribute, numeral = schema.attributes[cell[1]], read_numeral(tokens[0].text)
    value = abs(cast(Number, attribute).value(table.typed[cell[0]].cells[cell[1]].text))
    said = _SCALES.get(tokens[-1].text.lower(), 1)
    words = {
        w.removesuffix("s") for r in table.typed for w in _words(c.text for c in r.cells.values())
    }
    scales = [scale for word, scale in _SCALES.items() if word in words] or [1]
    if not numeral or not value or (said, scales) == (1, [1]):
        return False
    readings = (abs(each) * said / value for each in numeral.values.values())
    return not any(0.5 < ratio / scale < 2 for ratio in readings for scale in scales)


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts).lower()))


def _labels(schema: Schema, table: Table, cell: CellIndex) -> set[str]:
    """The words that tell the cell's record from others of its type. A total has none."""
    row, index = cell
    if formula := schema.formulas.get(index):
        value = only(formula(table.typed))
        row, index = next(iter(value.cells), cell)
        if table.typed[row].cells[index].text != value.text:
            return set()
    fellows = [
        _words(
            c.text
            for at, c in each.cells.items()
            if not isinstance(schema.attributes[at], Measured)
        )
        for each in [table.typed[row], *table.typed]
        if each.type == table.typed[row].type
    ]
    return fellows[0] - set.intersection(*fellows)
