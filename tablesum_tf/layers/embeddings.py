"""Vectors for cells, and for a whole table."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.base import SizedLayer, product, serializable


def initializer(uniform: bool) -> Any:
    """The paper's, or Glorot's. A fresh one each time, since one would repeat the same draw."""
    return keras.initializers.RandomUniform(-1, 1) if uniform else "glorot_uniform"


@serializable
class AttributeEmbedding(keras.layers.Layer):
    """Embeds each attribute's code with a matrix of its own (Jain et al., Eq. 2).

    Call arguments:
        codes: A list of `(batch, records, bits_j)`, one for each attribute.

    Returns:
        `(batch, records, attributes, units)`, zero where a code is all zeros.
    """

    def __init__(self, units: int, uniform: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.uniform = units, uniform

    def build(self, codes_shape: Sequence[Sequence[int]]) -> None:
        self.kernels = [
            self.add_weight((shape[-1], self.units), initializer(self.uniform), name=f"W_{j}")
            for j, shape in enumerate(codes_shape, 1)
        ]

    def call(self, codes: Sequence[tf.Tensor]) -> tf.Tensor:
        pairs = zip(codes, self.kernels, strict=True)
        return tf.stack([tf.tensordot(code, kernel, 1) for code, kernel in pairs], axis=2)


@serializable
class Thermometer(SizedLayer):
    """Codes numbers so that near values get near codes, which binary does not (31, 32).

    Unit k rises from -1 to 1 as the value goes from knot k to knot k + 1. The code is scaled to
    a length of about 2, like a binary one. Assign the sorted `knots` before training.

    Call arguments:
        numbers: `(..., columns)`.

    Returns:
        `(..., columns, units)`. Values beyond the outer knots get the code of those knots.
    """

    def build(self, numbers_shape: Sequence[int]) -> None:
        shape = (numbers_shape[-1], self.units + 1)
        self.knots = self.add_weight(shape, "zeros", trainable=False, name="knots")

    def call(self, numbers: tf.Tensor) -> tf.Tensor:
        low, high = self.knots[:, :-1], self.knots[:, 1:]
        rise = tf.clip_by_value(tf.math.divide_no_nan(numbers[..., None] - low, high - low), 0, 1)
        return (2 * rise - 1) * 2 / self.units**0.5


@serializable
class TableOverview(SizedLayer):
    """Pools all records into one vector, for wording that depends on several at once.

    `relu(W_o max_r relu(W_r c_r + b_r) + b_o)`. It runs once a table and not once a word, so it
    is the cheapest place to add capacity.

    Call arguments:
        records: `(batch, records, features)`.
        real: Booleans `(batch, records)`, false at padding, which is left out.

    Returns:
        `(batch, units)`.
    """

    def build(self, records_shape: Sequence[int]) -> None:
        self.w_r = self.add_weight((records_shape[-1], self.units), name="W_r")
        self.b_r = self.add_weight((self.units,), "zeros", name="b_r")
        self.w_o = self.add_weight((self.units, self.units), name="W_o")
        self.b_o = self.add_weight((self.units,), "zeros", name="b_o")

    def call(self, records: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        features = tf.nn.relu(product(records, self.w_r) + self.b_r)
        pooled = tf.reduce_max(features * tf.cast(real, features.dtype)[..., None], axis=1)
        return tf.nn.relu(product(pooled, self.w_o) + self.b_o)
