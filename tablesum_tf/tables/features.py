"""Turns checked records into the arrays that the table network takes."""

import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.modeling.example import Arrays, Example
from tablesum_tf.tables.attributes import Number
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.schema import Schema, TypedRecord
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import PAD, Vocabulary

_GROUPED, _PLAIN = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+"), re.compile(r"-?[0-9]{4,}")


class TableFeatures:
    """Encodes a table as these arrays:

    types: `(records,)`, the type's index plus 1, so that 0 is padding.
    codes: `(records, bits)`, every attribute's code, side by side; zeros where it is missing.
    present: `(records, attributes)`, 1 where the attribute has a value.
    numbers: `(records, number attributes)`, the values themselves.
    copy_cells: `(cells, 2)`, the record and number attribute of each cell that holds a number.
    copy_ids: `(cells, 2 * copy_reach + 1)`, word ids of the ways to write that number.
    """

    def __init__(self, schema: Schema, vocabulary: Vocabulary, options: TableOptions) -> None:
        self.schema, self.vocabulary, self.options = schema, vocabulary, options
        self.widths = [attribute.width for attribute in schema.attributes]
        self.numeric = {
            index: attribute
            for index, attribute in enumerate(schema.attributes)
            if isinstance(attribute, Number)
        }
        self.copies = options.copy_numbers and bool(self.numeric)
        texts = [token.text for token in vocabulary.tokens()]
        grouped, plain = (sum(map(bool, map(form.fullmatch, texts))) for form in (_GROUPED, _PLAIN))
        self._groups_digits = grouped > plain  # Do the training texts write 1,234 or 1234?
        self._starts = [0, *itertools.accumulate(self.widths)]

    def __call__(self, records: Sequence[TypedRecord]) -> Example:
        codes = np.zeros((len(records), self._starts[-1]), np.uint8)
        present = np.zeros((len(records), len(self.widths)), np.uint8)
        numbers = np.zeros((len(records), len(self.numeric)), np.float32)
        # One padding cell keeps the axis non-empty when a table has no number.
        copy_cells, copy_ids = [(0, 0)], [[PAD] * (2 * self.options.copy_reach + 1)]
        extension: dict[Token, int] = {}
        for row, record in enumerate(records):
            for index, cell in record.cells.items():
                codes[row, self._starts[index] : self._starts[index + 1]] = cell.code
                present[row, index] = 1
            for column, (index, attribute) in enumerate(self.numeric.items()):
                if index in record.cells:
                    numbers[row, column] = value = attribute.value(record.cells[index].text)
                    if self.copies:
                        copy_cells.append((row, column))
                        copy_ids.append(self._copy_ids(attribute, value, extension))
        types = np.array([record.type + 1 for record in records], np.int32)
        arrays: Arrays = {"types": types, "codes": codes, "present": present, "numbers": numbers}
        if self.copies:
            arrays["copy_cells"] = np.array(copy_cells, np.int32)
            arrays["copy_ids"] = np.array(copy_ids, np.int32)
        return Example(arrays, extension)

    def _copy_ids(self, attribute: Number, value: float, extension: dict[Token, int]) -> list[int]:
        """A whole number offers its neighbours, and a decimal its spellings, one in each slot."""
        reach = self.options.copy_reach
        if attribute.decimals:
            forms = (".15g", ",.15g", *(f"{c}.{n}f" for n in range(5) for c in ("", ",")))
            texts = [format(value, form) for form in forms]
        else:
            nearby = range(round(value) - reach, round(value) + reach + 1)
            texts = [format(number, "," if self._groups_digits else "") for number in nearby]
        ids = [self.vocabulary.extend(Token(text), extension) for text in texts[: 2 * reach + 1]]
        return ids + [PAD] * (2 * reach + 1 - len(ids))

    def knots(self, tables: Iterable[Sequence[TypedRecord]]) -> NDArray[np.float32]:
        """`(number attributes, ordinal_steps + 1)` quantiles of each one's distinct values."""
        texts: dict[int, set[str]] = {index: set() for index in self.numeric}
        for record in itertools.chain.from_iterable(tables):
            for index in texts.keys() & record.cells.keys():
                texts[index].add(record.cells[index].text)
        shares = np.linspace(0, 1, self.options.ordinal_steps + 1)
        rows = [
            np.quantile(list({attribute.value(text) for text in texts[index]}) or [0], shares)
            for index, attribute in self.numeric.items()
        ]
        return np.array(rows, np.float32)
