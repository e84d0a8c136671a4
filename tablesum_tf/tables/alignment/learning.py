"""Learns what an `Aligner` holds: each attribute's formats, and the odds of each reading."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.alignment.arithmetic import MARGIN, SCALES
from tablesum_tf.tables.alignment.evidence import Floats, Numbers, cost_weight
from tablesum_tf.tables.alignment.odds import Occurrence, Odds
from tablesum_tf.tables.alignment.phrases import learn_phrase_slots
from tablesum_tf.tables.alignment.proposals import number_formats
from tablesum_tf.tables.alignment.readings import Fit, Reader, Reading
from tablesum_tf.tables.alignment.spans import NumberStyle, WrittenNumber, number_style
from tablesum_tf.tables.copying.formats import NumberFormat, Slot
from tablesum_tf.tables.schema.attributes import Category, Number
from tablesum_tf.tables.schema.schema import Schema

_MAX_FOR_PHRASES, _MAX_FOR_ODDS, _MAX_FOR_SCALES = 3000, 1000, 300
_MAX_RECORDS_FOR_SCALES = 3
# Formats are proposed from so many of a fact's mentions.
_MAX_PROPOSERS = 20
# A format must write this share of the texts' mentions of its fact, and of all the texts.
_MIN_SHARE_OF_FACT, _MIN_SHARE_OF_TEXTS = 0.03, 0.005
# In a loose corpus, many more numbers fit by chance.
_MIN_SHARE_IF_LOOSE = 0.05
# A corpus is loose if it is large, and this share of its numbers only come near their cells.
MIN_FOR_NEAR = 200
_MIN_NEAR_SHARE = 0.15
_MAX_DECOYS = 12
_WORTH_OF_DIGITS = 0.9
# A number with no cell is part of the wording if it is in this share of the texts, or is this share
# of all such numbers after its word.
_CONSTANT_IN_TEXTS, _CONSTANT_AFTER_WORD, _MIN_CONSTANT = 0.25, 0.8, 3


_Texts = Sequence[Sequence[Occurrence]]


class _Written(NamedTuple):
    """A number that a cell gave."""

    number: WrittenNumber
    cell: str
    reading: Reading


def learn(
    schema: Schema, tables: Sequence[Table], reach: int, others: Sequence[Table]
) -> tuple[list[Slot], dict[str, Any]]:
    """The slots, and the contexts."""
    slots = learn_phrase_slots(schema, sample(tables, _MAX_FOR_PHRASES))
    tables = sample(tables, _MAX_FOR_ODDS)
    style = number_style(table.summaries[0] for table in tables)
    scales = _scales(schema, sample(tables, _MAX_FOR_SCALES), others, style)
    reader, decoys = Reader(schema, slots, scales, style), _decoys(schema, slots)

    def read(tolerance: int, shift: int = 0) -> list[list[Occurrence]]:
        """With a `shift`, each text against another's table."""
        return [
            [
                Occurrence.of(text, p)
                for p in reader.places(tables[at - shift], text, tolerance, decoys)
            ]
            for at, table in enumerate(tables)
            for text in table.summaries[:1]
        ]

    texts = read(0)
    is_large = reach and len(tables) >= MIN_FOR_NEAR
    if is_large and _is_loose(texts, near := read(reach), lambda: read(reach, len(tables) // 2)):
        texts = near
    else:
        reach = 0
    odds = Odds.fit(texts)

    by_fact: dict[tuple[int, int], list[_Written]] = collections.defaultdict(list)
    loose: list[list[Occurrence]] = []
    for table, text in zip(tables, texts, strict=True):
        loose.append([])
        for occurrence, reading in zip(text, odds.choose(text), strict=True):
            number = occurrence.place.number
            if number and reading and is_number(schema, reading):
                record, index = table.typed[reading.cell[0]], reading.cell[1]
                written = _Written(number, record.cells[index].text, reading)
                by_fact[index, record.type].append(written)
            elif number and not reading and not number.is_word:
                loose[-1].append(occurrence)
    for (index, kind), mentions in sorted(by_fact.items()):
        share = _MIN_SHARE_IF_LOOSE if reach else _MIN_SHARE_OF_TEXTS
        least = max(_MIN_SHARE_OF_FACT * len(mentions), share * len(tables))
        for cell_format in _number_formats(mentions, style, reach, least):
            slots.append(Slot(index, cell_format, kind if reach else -1))
    contexts = {
        "style": list(style),
        "scales": {str(index): sorted(own) for index, own in sorted(scales.items())},
        "odds": odds.to_json(),
        "constants": _constants(loose),
    }
    return sorted(dict.fromkeys(slots), key=lambda slot: slot.attribute), contexts


def is_number(schema: Schema, reading: Reading) -> bool:
    return isinstance(schema.attributes[reading.cell[1]], Number)


def _decoys(schema: Schema, slots: Sequence[Slot]) -> set[str]:
    """Every value of a small computed category. Where a text has one that its table has not, it
    shows where such a word is only a word: "the wheat and the oats" beside "wheat led"."""
    decoys: set[str] = set()
    for slot in slots:
        attribute = schema.attributes[slot.attribute]
        if attribute.formula and isinstance(attribute, Category):
            decoys.update(map(slot.format, list(attribute.values)[:_MAX_DECOYS]))
    return decoys - {""}


def _scales(
    schema: Schema, tables: Sequence[Table], others: Sequence[Table], style: NumberStyle
) -> dict[int, set[int]]:
    """By attribute, the powers of ten that pay, beyond those that the numbers show themselves."""
    every = [*tables, *sample(others, _MAX_FOR_SCALES)]
    columns: dict[tuple[int, int, int], Floats] = collections.defaultdict(
        lambda: np.full(len(every), np.nan)
    )
    for row, table in enumerate(every):
        seen = collections.Counter[int]()
        for record in table.typed:
            seen[record.type] += 1
            for index, cell in record.cells.items():
                attribute = schema.attributes[index]
                if isinstance(attribute, Number) and seen[record.type] <= _MAX_RECORDS_FOR_SCALES:
                    columns[index, record.type, seen[record.type]][row] = attribute.value(cell.text)
    scales: dict[int, set[int]] = collections.defaultdict(set)
    if not columns:
        return scales
    numbers = Numbers([table.summaries[0] for table in tables], style)
    for scale, bits in SCALES.items():  # The plain scale comes first, and takes its numbers away.
        savings = {
            key: numbers.saving(*numbers.matches(values * 10.0**scale)[:2])
            for key, values in columns.items()
        }
        least = cost_weight(len(tables)) * (bits + math.log2(len(columns)) + MARGIN)
        for (index, _, _), saving in savings.items():
            if saving.bits > (least if scale else MARGIN):
                numbers.open[saving.spans] = False
                scales[index].add(scale)
    return scales


def _is_loose(exact: _Texts, near: _Texts, by_chance: Callable[[], _Texts]) -> bool:
    """Whether allowing near numbers explains many more, nearly all, and more than chance does."""

    def explained(texts: _Texts) -> float:
        places = [place for place, _, _ in itertools.chain(*texts) if place.number]
        return sum(bool(place.readings) for place in places) / max(len(places), 1)

    gain = explained(near) - explained(exact)
    if gain < max(_MIN_NEAR_SHARE, 1 - explained(near)):
        return False
    return explained(near) - explained(by_chance()) >= _MIN_NEAR_SHARE / 2


def _number_formats(
    mentions: Sequence[_Written], style: NumberStyle, reach: int, least: float
) -> Iterator[NumberFormat]:
    """One number does not show its format, so the format that writes the most of a fact's mentions
    is taken, again and again. On a tie, the plainer wins."""
    is_whole = all(float(mention.cell).is_integer() for mention in mentions)
    missed = [m for m in mentions if m.reading.fit == Fit.NEAR]
    if is_whole and len(missed) >= max(_MIN_NEAR_SHARE * len(mentions), least):
        plain = NumberFormat(max_decimals=0, group=style.group, mark=style.mark)
        yield from (dataclasses.replace(plain, offset=by) for by in range(-reach, reach + 1))
        return
    left = [m for m in mentions if m.reading.fit != Fit.NEAR]
    while len(left) >= max(least, 1):
        proposed = dict.fromkeys(
            cell_format
            for number, cell, reading in sample(left, _MAX_PROPOSERS)
            for cell_format in number_formats(number, cell, reading.scale, style)
        )
        pairs = collections.Counter((m.cell, m.number.text) for m in sample(left, 200))
        hits = functools.partial(_hits, pairs)
        if not (best := max(sorted(proposed, key=_intricacy), key=hits, default=None)):
            return
        rest = [mention for mention in left if best(mention.cell) != mention.number.text]
        if len(left) - len(rest) < least:
            return
        yield best
        left = rest


def _hits(pairs: collections.Counter[tuple[str, str]], cell_format: NumberFormat) -> float:
    hits = sum(count for (cell, text), count in pairs.items() if cell_format(cell) == text)
    # Significant digits must do clearly better than a fixed place.
    return hits * (_WORTH_OF_DIGITS if cell_format.digits else 1)


def _intricacy(cell_format: NumberFormat) -> tuple[bool, ...]:
    return (
        cell_format.rounding in ("down", "up"),
        bool(cell_format.digits),
        cell_format.rounding != "nearest",
        not cell_format.signed,
    )


def _constants(loose: Sequence[Sequence[Occurrence]]) -> list[list[str]]:
    """The fixed numbers of the wording, each with the cue before it. `loose` has, for each text,
    the numbers that no cell gives."""
    pairs = collections.Counter((cues[0], written) for _, written, cues in itertools.chain(*loose))
    after = collections.Counter(cue for cue, _ in pairs.elements())
    in_texts = collections.Counter(
        written for text in loose for written in {o.written for o in text}
    )
    return [
        [cue, written]
        for (cue, written), count in sorted(pairs.items())
        if in_texts[written] >= max(2, _CONSTANT_IN_TEXTS * len(loose))
        or count >= max(_MIN_CONSTANT, _CONSTANT_AFTER_WORD * after[cue])
    ]
