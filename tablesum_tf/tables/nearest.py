"""The lookup baseline: repeat the summary of the most similar training table."""

import collections
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Table
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.attributes import SHAPE_BITS, Number
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import detokenize, tokenize

_QUERIES_AT_ONCE = 16
_BIT_COST = 0.15  # In standard deviations; chosen on validation data.


class NearestSummarizer(Summarizer[Table]):
    """Lays a table out as one vector, with a slot for each number and each bit of each record.

    The distance sums the differences of the numbers, each in standard deviations of its column,
    and a fixed cost for each bit that differs. On a tie the first training table wins.
    """

    name = "nearest"
    preprocessor: TablePreprocessor

    def __init__(
        self, preprocessor: TablePreprocessor, parts: Mapping[str, Any], vectors: NDArray[Any]
    ) -> None:
        self.preprocessor, self.schema = preprocessor, preprocessor.schema
        if preprocessor.grounding.strict:
            raise TablesumError("nearest repeats whole texts, so it cannot be --strict.")
        self._slots = {slot: index for index, slot in enumerate(parts["slots"])}
        self._summaries: list[str] = parts["summaries"]
        self._vectors = vectors
        if self._vectors.shape != (len(self._summaries), len(self._slots)):
            raise ValueError("its vectors do not match its slots and summaries")
        self._is_number = np.array([slot.endswith("#") for slot in self._slots], bool)
        numbers = self._vectors[:, self._is_number].astype(np.float64)
        columns = np.array([slot.split("/")[2] for slot in self._slots])[self._is_number]
        self._spread = np.ones(len(columns))
        for column in set(columns):
            values = numbers[:, columns == column]
            if values.any():  # Zero also stands for a missing cell, so it is left out.
                self._spread[columns == column] = values[values != 0].std() or 1

    @classmethod
    def fit(cls, schema: Schema, tables: Sequence[Table], settings: Mapping[str, Any]) -> Self:
        slots = sorted({slot for table in tables for slot, _ in _entries(schema, table)})
        vectors = _vectors(schema, tables, {slot: index for index, slot in enumerate(slots)})
        parts = {"slots": slots, "summaries": [table.summaries[0] for table in tables]}
        aligner = Aligner.fit(schema, tables)  # To tell which of its numbers are backed.
        preprocessor = TablePreprocessor(
            schema, settings, slots=aligner.slots, contexts=aligner.contexts
        )
        return cls(preprocessor, parts, vectors)

    def generate(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        bits, numbers = self._split(self._vectors)
        bit_counts = np.square(bits).sum(axis=0)
        nearest: list[int] = []
        for start in range(0, len(sources), _QUERIES_AT_ONCE):
            batch = sources[start : start + _QUERIES_AT_ONCE]
            new_bits, new_numbers = self._split(_vectors(self.schema, batch, self._slots))
            # The bits that differ, less the query's own count, which is the same for every table.
            distances = np.float64(_BIT_COST) * (bit_counts - 2 * new_bits.T @ bits)
            for new, known, spread in zip(new_numbers, numbers, self._spread, strict=True):
                distances += np.abs(new[:, None] - known) / spread
            tied = distances <= distances.min(axis=1, keepdims=True) + 1e-9
            nearest.extend(tied.argmax(axis=1))
        found = zip(sources, (tokenize(self._summaries[row]) for row in nearest), strict=True)
        return [Summary(table, detokenize(tokens), [tuple(tokens)]) for table, tokens in found]

    def summarize(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        return [self.preprocessor.checker(each, math.inf) for each in self.generate(sources)]

    def _split(self, vectors: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """The bits and the numbers, each `(slots, tables)`."""
        return [vectors.T[~self._is_number], vectors.T[self._is_number]]

    def stored(self) -> StoredModel:
        stored, own = super().stored(), {"slots": list(self._slots), "summaries": self._summaries}
        return StoredModel(stored.config, stored.parts | own, {"vectors": self._vectors})


def _entries(schema: Schema, table: Table) -> Iterator[tuple[str, float]]:
    """Yields slots and values. A slot names the type, keys, repeat, attribute, and bit or `#`."""
    seen: collections.Counter[str] = collections.Counter()
    for record in table.typed:
        keys = [
            "".join(map(str, record.cells[key].code)) for key in schema.keys if key in record.cells
        ]
        name = f"{record.type}/{'+'.join(keys)}"
        repeat = f"*{seen[name]}" if seen[name] else ""
        seen[name] += 1
        for index, cell in record.cells.items():
            attribute, slot = schema.attributes[index], f"{name}{repeat}/{index}/"
            if isinstance(attribute, Number):
                yield slot + "#", attribute.value(cell.text)
            elif not attribute.key:
                code = cell.code[SHAPE_BITS * attribute.has_shape :]
                yield from ((f"{slot}{bit}", 1.0) for bit, on in enumerate(code) if on)


def _vectors(schema: Schema, tables: Sequence[Table], slots: dict[str, int]) -> NDArray[np.float32]:
    vectors = np.zeros((len(tables), len(slots)), np.float32)
    for row, table in enumerate(tables):
        for slot, value in _entries(schema, table):
            if slot in slots:  # A new slot adds the same distance to every training table.
                vectors[row, slots[slot]] = value
    return vectors
