"""Turns checked records into the arrays that the table network takes."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.modeling.example import Arrays, Example
from tablesum_tf.tables.attributes import Measured, Number
from tablesum_tf.tables.forms import EXACT, Form, NumberForm
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.schema import Schema, TypedRecord
from tablesum_tf.tables.thresholds import measured_values
from tablesum_tf.tables.wording import Wording
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import PAD, Vocabulary

_GROUPED, _PLAIN = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+"), re.compile(r"-?[0-9]{4,}")
_DECIMAL_FORMS: list[Form] = [
    NumberForm(least=most % EXACT, most=most, group=group)
    for most in (EXACT, *range(5))
    for group in ("", ",")
]
LARGEST = 1e30  # Keeps differences finite in 32 bits.
PRESENT, COPIED = 1, 2


class TableFeatures:
    """Encodes a table as these arrays:

    types: `(records,)`, the type's index plus 1, so that 0 is padding.
    codes: `(rows, bits)`, every attribute's code, side by side; zeros where it is missing.
    present: `(rows, attributes)`, 0 where it is missing. Training marks those that it may hide.
    numbers: `(rows, measured attributes)`, the values themselves.
    sides: `(thresholds,)`, on which side of each the table lies.
    copy_cells: `(cells, 2)`, the record of each thing to copy, and its slot or number attribute.
    copy_ids: `(cells, spellings)`, the word ids of that thing.

    There is a row for each record. The records of a wide table have one attribute each, so if
    `compact` they share one row, and the cost grows with the columns and not with their square.
    """

    def __init__(
        self, schema: Schema, vocabulary: Vocabulary, options: TableOptions, wording: Wording
    ) -> None:
        self.schema, self.vocabulary, self.options = schema, vocabulary, options
        self.wording, self.compact = wording, schema.wide and options.attribute_attention
        self.numeric = {
            index: attribute
            for index, attribute in enumerate(schema.attributes)
            if isinstance(attribute, Measured)
        }
        # These are coded as "negative, zero, one", in place of binary.
        self.outlined = {
            index
            for index, attribute in self.numeric.items()
            if isinstance(attribute, Number) and not options.binary_numbers
        }
        self.widths = [
            3 if index in self.outlined else attribute.width
            for index, attribute in enumerate(schema.attributes)
        ]
        self._starts = [0, *itertools.accumulate(self.widths)]
        # The attribute of each slot that the pointer scores, and how many words a slot offers.
        if options.copy_cells:
            self.slots, self.spellings = [slot.attribute for slot in wording.forms.slots], 1
        else:
            self.slots = list(self.numeric) if options.copy_numbers else []
            self.spellings = 2 * options.copy_reach + 1
        texts = [token.text for token in vocabulary.tokens()]
        grouped, plain = (sum(map(bool, map(form.fullmatch, texts))) for form in (_GROUPED, _PLAIN))
        self._groups_digits = grouped > plain  # Do the training texts write 1,234 or 1234?
        self._slots_of: list[list[int]] = [[] for _ in self.widths]
        for slot, index in enumerate(self.slots):
            self._slots_of[index].append(slot)
        self._offered = functools.lru_cache(1 << 14)(self._offer)  # Most cells are repeats.

    def __call__(self, records: Sequence[TypedRecord]) -> Example:
        rows = 1 if self.compact else len(records)
        codes = np.zeros((rows, self._starts[-1]), np.uint8)
        present = np.zeros((rows, len(self.widths)), np.uint8)
        numbers = np.zeros((rows, len(self.widths)), np.float32)
        for at, record in enumerate(records):
            row = self.row_of(at)
            for index, (code, text) in record.cells.items():
                if index in self.numeric:
                    value = self.numeric[index].value(text)
                    numbers[row, index] = max(-LARGEST, min(value, LARGEST))
                    if index in self.outlined:
                        code = (value < 0, value == 0, abs(value) == 1)
                codes[row, self._starts[index] : self._starts[index + 1]] = code
                present[row, index] = PRESENT
        types = np.array([record.type + 1 for record in records], np.int32)
        arrays: Arrays = {"types": types, "codes": codes, "present": present}
        arrays["numbers"] = numbers[:, list(self.numeric)]
        if thresholds := self.wording.thresholds:
            values = measured_values(self.schema, records)
            arrays["sides"] = np.array([each.side(values) for each in thresholds], np.int8)
        extension: dict[Token, int] = {}
        if self.slots:
            # One padding cell keeps the axis non-empty when a table has nothing to copy.
            cells, ids = [(0, 0)], [[PAD] * self.spellings]
            for cell, tokens in self._copyable(records):
                found = [self.vocabulary.extend(token, extension) for token in tokens]
                cells.append(cell)
                ids.append(found + [PAD] * (self.spellings - len(found)))
            arrays |= {"copy_cells": np.array(cells, np.int32), "copy_ids": np.array(ids, np.int32)}
        return Example(arrays, extension)

    def row_of(self, record: int) -> int:
        return 0 if self.compact else record

    def cell_at(self, example: Example, position: int) -> tuple[int, int]:
        """The record and attribute behind a position of the flattened `copy_ids`."""
        record, slot = example.arrays["copy_cells"][position // self.spellings].tolist()
        return record, self.slots[slot]

    def forms_of(self, slot: int) -> list[Form]:
        """Without learned forms, a whole number offers its neighbours, and a decimal its spellings."""
        if self.options.copy_cells:
            return [self.wording.forms.slots[slot].form]
        attribute, reach = self.schema.attributes[self.slots[slot]], self.options.copy_reach
        if not isinstance(attribute, Number):
            return []
        if attribute.decimals:
            return _DECIMAL_FORMS[: self.spellings]
        group = "," * self._groups_digits
        return [NumberForm(most=0, group=group, offset=by) for by in range(-reach, reach + 1)]

    def _copyable(
        self, records: Sequence[TypedRecord]
    ) -> Iterable[tuple[tuple[int, int], tuple[Token, ...]]]:
        for row, record in enumerate(records):
            for index in sorted(record.cells):
                for slot in self._slots_of[index]:
                    if tokens := self._offered(slot, record.cells[index].text):
                        yield (row, slot), tokens

    def _offer(self, slot: int, text: str) -> tuple[Token, ...]:
        written = (form(text) for form in self.forms_of(slot))
        return tuple(Token(each, copied=self.options.copy_cells) for each in written if each)

    def knots(self, tables: Iterable[Sequence[TypedRecord]]) -> NDArray[np.float32]:
        """`(measured attributes, ordinal_steps + 1)` quantiles of each one's distinct values."""
        texts: dict[int, set[str]] = {index: set() for index in self.numeric}
        for record in itertools.chain.from_iterable(tables):
            for index in texts.keys() & record.cells.keys():
                texts[index].add(record.cells[index].text)
        shares = np.linspace(0, 1, self.options.ordinal_steps + 1)
        rows = [
            np.quantile(list({attribute.value(text) for text in texts[index]}) or [0], shares)
            for index, attribute in self.numeric.items()
        ]
        return np.clip(rows, -LARGEST, LARGEST).astype(np.float32)
