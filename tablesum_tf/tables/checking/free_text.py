"""A model of free text recalls other tables' names, and parts a value from its label or unit."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Doubt, Summary
from tablesum_tf.tables.alignment.aligner import Mention
from tablesum_tf.tables.checking.measures import invented_names
from tablesum_tf.tables.schema.attributes import Measured, Number, list_choices
from tablesum_tf.tables.schema.formulas import CellIndex, only
from tablesum_tf.tables.schema.numbers import read_numeral
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import Token, locate

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}


def free_text_doubts(
    schema: Schema,
    common_names: Collection[str],
    summary: Summary[Table],
    mentions: Sequence[Mention],
) -> Iterator[Doubt]:
    table, tokens = summary.source, summary.tokens
    spans = locate(tokens, summary.text)
    if names := [name for name in invented_names(table, tokens) if name not in common_names]:
        start, end = spans[[token.text for token in tokens].index(names[0])]
        message = f"No cell has {list_choices(dict.fromkeys(names))}."
        yield Doubt("unsupported_name", message, start=start, end=end)
    sentences = list(itertools.accumulate(t.text == "." and not t.joins_right for t in tokens))
    token_at = {start: at for at, (start, _) in enumerate(spans)}
    for start, end, cell, *_ in mentions:
        if not cell or start not in token_at:
            continue
        attribute, at = schema.attributes[cell[1]], token_at[start]
        if not isinstance(attribute, Number) or not tokens[at].text[-1:].isdigit():
            continue
        sentence = (t.text for t, n in zip(tokens, sentences, strict=True) if n == sentences[at])
        if _lacks_label(schema, table, cell, _words(sentence)):
            message = f"{tokens[at].text} stands without its row's label."
            yield Doubt("missing_label", message, start=start, end=end)
        value = attribute.value(table.typed[cell[0]].cells[cell[1]].text)
        if _has_wrong_scale(table, abs(value), tokens[at : at + 2]):
            written = " ".join(token.text for token in tokens[at : at + 2])
            message = f"{written!r} is not in the table's thousands or millions."
            yield Doubt("wrong_unit", message, start=start, end=spans[at : at + 2][-1][1])


def _has_wrong_scale(table: Table, value: float, tokens: Sequence[Token]) -> bool:
    """As in "294 million", where the table has 294 and says that it counts in thousands."""
    numeral, said = read_numeral(tokens[0].text), _SCALES.get(tokens[-1].text.lower(), 1)
    cells = (cell.text for record in table.typed for cell in record.cells.values())
    words = {word.removesuffix("s") for word in _words(cells)}
    scales = [scale for word, scale in _SCALES.items() if word in words] or [1]
    if not numeral or not value or (said, scales) == (1, [1]):
        return False
    ratios = (abs(reading) * said / value for reading in numeral.values.values())
    return not any(0.5 < ratio / scale < 2 for ratio in ratios for scale in scales)


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts).lower()))


def _lacks_label(schema: Schema, table: Table, cell: CellIndex, sentence: set[str]) -> bool:
    """Whether the sentence names none of the records that hold the value. A total has no label."""
    row, index = cell
    if formula := schema.formulas.get(index):
        value = only(formula(table.typed))
        row, index = next(iter(value.cells), cell)
        if table.typed[row].cells[index].text != value.text:
            return False
    own = table.typed[row]
    fellows = [record for record in table.typed if record.type == own.type]
    labels = [
        _words(
            text
            for at, (_, text) in record.cells.items()
            if not isinstance(schema.attributes[at], Measured)
        )
        for record in fellows
    ]
    shared = set.intersection(*labels)
    telling = set[str]()
    for record, label in zip(fellows, labels, strict=True):
        if record.cells.get(index) == own.cells[index]:
            telling |= label - shared
    return bool(telling) and telling.isdisjoint(sentence)
