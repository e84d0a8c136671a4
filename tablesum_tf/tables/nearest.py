"""The lookup baseline: repeat the summary of the most similar training table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Steps
from tablesum_tf.readers.values import Table
from tablesum_tf.tables.attributes import Number
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import GroundingOptions, TableSummarizer
from tablesum_tf.text.tokens import tokenize

_QUERIES_AT_ONCE = 256


class NearestSummarizer(TableSummarizer):
    """Lays a table out as one vector and takes the least Euclidean distance; the first on a tie.

    The vector has a slot for each number and each set bit of each record. A number is counted in
    standard deviations of its slot, so that no column outweighs the others by its unit.
    """

    name = "nearest"

    def __init__(self, schema: Schema, stored: StoredModel, settings: Mapping[str, Any]) -> None:
        self.schema, self.grounding = schema, GroundingOptions.pick(settings)
        self._slots = {slot: index for index, slot in enumerate(stored.parts["slots"])}
        self._summaries: list[str] = stored.parts["summaries"]
        self._vectors = stored.weights["vectors"]
        if self._vectors.shape != (len(self._summaries), len(self._slots)):
            raise ValueError("its vectors do not match its slots and summaries")
        spread = self._vectors.std(axis=0, dtype=np.float64)
        is_number = np.array([slot.endswith("#") for slot in self._slots])
        self._scale = 1 / np.where(is_number & (spread > 0), spread, 1)

    @classmethod
    def fit(
        cls, schema: Schema, tables: Sequence[Table], settings: Mapping[str, Any]
    ) -> "NearestSummarizer":
        slots = sorted({slot for table in tables for slot, _ in _entries(schema, table)})
        vectors = _vectors(schema, tables, {slot: index for index, slot in enumerate(slots)})
        parts = {"slots": slots, "summaries": [table.summaries[0] for table in tables]}
        return cls(schema, StoredModel({}, parts, {"vectors": vectors}), settings)

    def write(self, sources: Sequence[Table]) -> list[Steps]:
        known = self._vectors * self._scale
        lengths = np.square(known).sum(axis=1)
        nearest: list[int] = []
        for start in range(0, len(sources), _QUERIES_AT_ONCE):
            queries = _vectors(self.schema, sources[start : start + _QUERIES_AT_ONCE], self._slots)
            distances = lengths - 2 * (queries * self._scale) @ known.T  # Less |query|^2.
            tied = distances <= distances.min(axis=1, keepdims=True) + 1e-9
            nearest.extend(tied.argmax(axis=1))
        return [[tuple(tokenize(self._summaries[row]))] for row in nearest]

    def stored(self) -> StoredModel:
        parts = {"slots": list(self._slots), "summaries": self._summaries}
        return self._store([], parts, {"vectors": self._vectors})


def _entries(schema: Schema, table: Table) -> Iterator[tuple[str, float]]:
    """Yields slots and values. A slot names the type, keys, attribute, and bit or `#`."""
    for record in schema.require(table):
        keys = [
            "".join(map(str, record.cells[key].code)) for key in schema.keys if key in record.cells
        ]
        for index, cell in record.cells.items():
            attribute, slot = schema.attributes[index], f"{record.type}/{'+'.join(keys)}/{index}/"
            if isinstance(attribute, Number):
                yield slot + "#", attribute.value(cell.text)
            elif not attribute.key:
                yield from ((f"{slot}{bit}", 1.0) for bit, on in enumerate(cell.code) if on)


def _vectors(schema: Schema, tables: Sequence[Table], slots: dict[str, int]) -> NDArray[np.float32]:
    vectors = np.zeros((len(tables), len(slots)), np.float32)
    for row, table in enumerate(tables):
        for slot, value in _entries(schema, table):
            if slot in slots:  # A new slot adds the same distance to every training table.
                vectors[row, slots[slot]] += value
    return vectors
