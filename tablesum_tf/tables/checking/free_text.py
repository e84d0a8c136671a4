"""A model of free text recalls names from other tables, and parts a value from its row's label."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Doubt, Summary
from tablesum_tf.tables.checking.profile import invented_names
from tablesum_tf.tables.schema.attributes import Measured, Number, list_choices
from tablesum_tf.tables.schema.formulas import CellIndex, only
from tablesum_tf.tables.schema.schema import Schema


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
