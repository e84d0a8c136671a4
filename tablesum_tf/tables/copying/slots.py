"""Makes a network's slots from those that the alignment found, or with no alignment."""

import dataclasses
import re
from collections.abc import Iterable, Sequence

from tablesum_tf.data import Table
from tablesum_tf.tables.copying.formats import EXACT, NO_TYPE, NumberFormat, Slot, TextFormat
from tablesum_tf.tables.schema.attributes import Measured, Number
from tablesum_tf.tables.schema.formulas import is_words
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.vocabulary import Vocabulary

_GROUPED = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+")
_UNGROUPED = re.compile(r"-?[0-9]{4,}")
_DECIMAL_SPELLINGS = [
    NumberFormat(min_decimals=decimals % EXACT, max_decimals=decimals, group=group, is_word=True)
    for decimals in (EXACT, *range(5))
    for group in ("", ",")
]
_TABLES_TO_SEE = 50  # Enough to show which columns a `words` formula reads.


def number_slots(schema: Schema, vocabulary: Vocabulary, reach: int) -> list[Slot]:
    """For `copy_numbers` alone: a whole number offers its neighbours as words, and a decimal its
    spellings. Every measured attribute has as many slots, of which some may serve no record."""
    texts = [token.text for token in vocabulary.tokens()]
    grouped = sum(bool(_GROUPED.fullmatch(text)) for text in texts)
    group = "," if grouped > sum(bool(_UNGROUPED.fullmatch(text)) for text in texts) else ""
    neighbours = [
        NumberFormat(max_decimals=0, group=group, offset=offset, is_word=True)
        for offset in range(-reach, reach + 1)
    ]
    slots = []
    for index, attribute in enumerate(schema.attributes):
        if not isinstance(attribute, Measured):
            continue
        formats = []
        if isinstance(attribute, Number):
            formats = _DECIMAL_SPELLINGS[: len(neighbours)] if attribute.decimals else neighbours
        slots += [Slot(index, cell_format) for cell_format in formats]
        slots += [Slot(index, TextFormat(is_word=True), NO_TYPE)] * (len(neighbours) - len(formats))
    return slots


def with_word_slots(
    schema: Schema, tables: Sequence[Table], slots: Iterable[Slot], is_free_text: bool
) -> list[Slot]:
    """A cell whose words are records needs no slots for its parts. In free text, a word such as
    "of" need not be a copy just because a cell has it."""
    word_lists = [index for index in schema.formulas if is_words(schema.attributes[index].formula)]
    covered = {
        column
        for index in word_lists
        for table in tables[:_TABLES_TO_SEE]
        for value in schema.formulas[index](table.typed)
        for _, column in value.cells
    }
    kept = []
    for slot in slots:
        cell_format = slot.format
        is_one_word = isinstance(cell_format, TextFormat) and cell_format.split == " "
        if not is_one_word or getattr(cell_format, "case", "") == "initial":
            kept.append(slot)
        elif slot.attribute not in covered:
            kept.append(
                slot._replace(format=dataclasses.replace(cell_format, is_word=is_free_text))
            )
    # In a series of years, chance explains a label as well as copying does.
    only_words = {slot.attribute for slot in kept if slot.format.is_word}
    only_words -= {slot.attribute for slot in kept if not slot.format.is_word}
    kept += [Slot(index, TextFormat()) for index in sorted(only_words - schema.formulas.keys())]
    return kept + [
        Slot(index, TextFormat(case, is_word=True))
        for index in word_lists
        for case in ("", "lower")
    ]


def with_fixed_decimals(slot: Slot, decimals: int) -> Slot:
    """`decimals` is the most that the slot's cells had in training. If all its texts therefore had
    the same number, so has that of a cell which a sheet's formula left unrounded."""
    cell_format = slot.format
    if not isinstance(cell_format, NumberFormat) or cell_format.max_decimals != EXACT:
        return slot
    if cell_format.spelled or cell_format.digits or cell_format.is_word:
        return slot
    if decimals - cell_format.scale > cell_format.min_decimals:
        return slot
    fixed = dataclasses.replace(
        cell_format, max_decimals=cell_format.min_decimals, rounding="half up"
    )
    return slot._replace(format=fixed)
