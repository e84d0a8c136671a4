"""Turns a table into the arrays that the table network takes."""

import array
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Arrays, Cell, Table
from tablesum_tf.modeling.preprocessor import Example
from tablesum_tf.options import TableOptions
from tablesum_tf.tables.copying.conditions import Condition, side
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.schema.attributes import Measured, Number
from tablesum_tf.tables.schema.context import linked_like
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary

LARGEST = 1e30  # Keeps differences finite in 32 bits.
PRESENT, COPIED = 1, 2
_OUTLINE_BITS = 3  # Negative, zero, one.


class _Copy(NamedTuple):
    """One way to write one cell. For a near number, `word` is the id of its spelling."""

    slot: int
    token: Token
    word: int = PAD


class _Row(NamedTuple):
    """One record's part of the arrays, which is quicker to make and join without NumPy.

    Attributes:
        ids: Of its copies, or PAD for those that the vocabulary lacks.
        new_tokens: Those, each with its position.
    """

    codes: bytearray
    present: bytearray
    numbers: "array.array[float]"
    slots: "array.array[int]"
    words: "array.array[int]"
    ids: "array.array[int]"
    new_tokens: list[tuple[int, Token]]


def _joined(parts: Iterable[Any], dtype: Any) -> NDArray[Any]:
    return np.frombuffer(bytearray().join(parts), dtype)


class TableEncoder:
    """Encodes a table as these arrays:

    types: `(records,)`, the type's index plus 1, so that 0 is padding.
    codes: `(rows, bits)`, every attribute's code, side by side; zeros where it is missing.
    present: `(rows, attributes)`, 0 where it is missing. Training marks those that it may hide.
    numbers: `(rows, measured attributes)`, the values themselves.
    sides: `(conditions,)`, 1 where one holds, -1 where it does not, and 0 if a cell is missing.
    copy_cells: `(copies, 2)`, the record of each thing to copy, and its slot.
    copy_ids: `(copies, 1)`, its id.
    copy_words: `(copies,)`, for a near number the vocabulary's id of its spelling; else PAD.

    There is a row for each record. The records of a wide table have one attribute each, so if
    `is_compact` they share one row, and the cost grows with the columns and not with their square.

    Copies that are spelled alike share an id, but each near number has its own. It is written with
    its offset if `tolerance` allows that, and otherwise as its cell's own number.

    Attributes:
        measured: The attributes that have a value, by index.
        without_binary: The number attributes whose code says only: negative, zero, one.
    """

    def __init__(
        self,
        schema: Schema,
        options: TableOptions,
        vocabulary: Vocabulary,
        formats: Formats,
        conditions: Sequence[Condition],
        tolerance: float,
    ) -> None:
        self.schema, self.options, self.vocabulary = schema, options, vocabulary
        self.formats, self.tolerance = formats, tolerance
        self.is_compact = schema.wide and options.attribute_attention
        self.measured: dict[int, Measured] = {}
        self.without_binary: set[int] = set()
        self.widths: list[int] = []
        for index, attribute in enumerate(schema.attributes):
            if isinstance(attribute, Measured):
                self.measured[index] = attribute
            if isinstance(attribute, Number) and not options.binary_numbers:
                self.without_binary.add(index)
            self.widths.append(_OUTLINE_BITS if index in self.without_binary else attribute.width)
        self._starts = [0, *itertools.accumulate(self.widths)]
        self._conditions = [schema.parse(condition.formula) for condition in conditions]
        # Most cells and records are repeats.
        self._copies_of = functools.lru_cache(1 << 14)(self._find_copies)
        self._row_of = functools.lru_cache(1 << 15)(self._encode_record)

    def rows_read(self, table: Table) -> list[int]:
        """The first `max_series` records of each type. Computed values tell of the others."""
        if not (limit := self.options.max_series):
            return list(range(len(table.typed)))
        computed = set(map(self.schema.type_of, self.schema.formulas))
        kinds = [record.type for record in table.typed]
        return [
            at
            for at, kind in enumerate(kinds)
            if at < limit or kinds[at - limit] != kind or kind in computed
        ]

    def __call__(self, table: Table) -> Example:
        positions = self.rows_read(table)
        records = table.typed
        if len(positions) < len(records):
            records = linked_like(records, (records[at] for at in positions))
        rows = [self._row_of(record.type, tuple(record.cells.items())) for record in records]
        arrays: Arrays = {"types": np.array([record.type + 1 for record in records], np.int32)}
        for name, dtype in (("codes", np.uint8), ("present", np.uint8), ("numbers", np.float32)):
            stacked = _joined([getattr(row, name) for row in rows], dtype).reshape(len(rows), -1)
            if self.is_compact:
                stacked = stacked.sum(0, stacked.dtype, keepdims=True)
            arrays[name] = stacked
        if self._conditions:
            sides = [side(condition, records) for condition in self._conditions]
            arrays["sides"] = np.array(sides, np.int8)
        extension: dict[Token, int] = {}
        if self.formats.slots:
            arrays |= self._copy_arrays(rows, positions, extension)
        return Example(arrays, extension)

    def cell_at(self, example: Example, index: int) -> tuple[int, int]:
        """The record and attribute of a copy."""
        record, slot = example.arrays["copy_cells"][index].tolist()
        return record, self.formats.slots[slot].attribute

    def _encode_record(self, kind: int, cells: Sequence[tuple[int, Cell]]) -> _Row:
        codes, present = bytearray(self._starts[-1]), bytearray(len(self.widths))
        numbers = dict.fromkeys(self.measured, 0.0)
        copies: list[_Copy] = []
        for index, (code, text) in sorted(cells):
            if index in self.measured:
                value = self.measured[index].value(text)
                numbers[index] = max(-LARGEST, min(value, LARGEST))
                if index in self.without_binary:
                    code = (value < 0, value == 0, abs(value) == 1)
            codes[self._starts[index] : self._starts[index + 1]] = code
            present[index] = PRESENT
            copies += self._copies_of(kind, index, text)
        ids = array.array("i", [self.vocabulary.find(copy.token) for copy in copies])
        return _Row(
            codes,
            present,
            array.array("f", numbers.values()),
            array.array("i", [copy.slot for copy in copies]),
            array.array("i", [copy.word for copy in copies]),
            ids,
            [(at, copy.token) for at, copy in enumerate(copies) if ids[at] == PAD],
        )

    def _find_copies(self, kind: int, index: int, text: str) -> list[_Copy]:
        """A near number's `source` lacks its record, which is not known here."""
        copies = []
        for number in self.formats.slots_for(kind, index):
            cell_format = self.formats.slots[number].format
            if not (spelling := cell_format(text)):
                continue
            if (offset := self.formats.near_offsets.get(number)) is None:
                copies.append(_Copy(number, Token(spelling, copied=not cell_format.is_word)))
                continue
            shown = self.formats.shown_as(number, self.tolerance)(text)
            token = Token(shown, copied=True, source=(0, index, offset))
            copies.append(_Copy(number, token, self.vocabulary.find(Token(spelling)) or UNKNOWN))
        return copies

    def _copy_arrays(
        self, rows: Sequence[_Row], positions: Sequence[int], extension: dict[Token, int]
    ) -> Arrays:
        # One padding copy keeps the axis non-empty when a table has nothing to copy.
        padding = array.array("i", [PAD])
        counts = [len(row.slots) for row in rows]
        cells = np.zeros((1 + sum(counts), 2), np.int32)
        cells[1:, 0] = np.arange(len(rows)).repeat(counts)
        cells[1:, 1] = _joined([row.slots for row in rows], np.int32)
        ids = _joined([padding, *(row.ids for row in rows)], np.int32)
        first_new, start = len(self.vocabulary), 1
        for row, position in zip(rows, positions, strict=True):
            for at, token in row.new_tokens:
                if token.source:
                    token = Token(token.text, False, False, True, (position, *token.source[1:]))
                ids[start + at] = extension.setdefault(token, first_new + len(extension))
            start += len(row.ids)
        arrays = {"copy_cells": cells, "copy_ids": ids[:, None]}
        if self.formats.near_offsets:
            arrays["copy_words"] = _joined([padding, *(row.words for row in rows)], np.int32)
        return arrays
