from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product


@keras.saving.register_keras_serializable("tablesum_tf")
class CellPointer(keras.layers.Layer):
    """Scores each way to write each cell.

    The score is the log attention on the cell's record plus a logit for the way. No weight belongs
    to any one value, so it works as well for values never seen in training.

    Args:
        columns: How many slots there are: learned forms, or else attributes that hold numbers.
        offsets: How many words a slot offers.

    Call arguments:
        features: `(batch, steps, features)`, the decoder's output.
        log_attention: `(batch, steps, records)`.
        cells: Integers `(batch, cells, 2)`, each cell's record and slot.

    Returns:
        `(batch, steps, cells * offsets)` unnormalised scores; padding cells are not masked here.
    """

    def __init__(self, columns: int, offsets: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.columns, self.offsets = columns, offsets

    def build(self, features_shape: Sequence[int]) -> None:
        size = self.columns * self.offsets
        self.kernel = self.add_weight((features_shape[-1], size), name="kernel")
        self.bias = self.add_weight((size,), "zeros", name="bias")

    def call(self, features: tf.Tensor, log_attention: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        logits = product(features, self.kernel) + self.bias
        if features.shape[1] == 1:  # As in search, where there is no gradient and gathers win.
            batch, (records, columns) = tf.shape(logits)[0], tf.unstack(cells, axis=-1)
            logits = tf.reshape(logits, (batch, self.columns, self.offsets))
            attended = tf.gather(tf.squeeze(log_attention, 1), records, batch_dims=1)
            scores = tf.gather(logits, columns, batch_dims=1) + tf.expand_dims(attended, -1)
            return tf.reshape(scores, (batch, 1, -1))
        # Where each (cell, offset) finds its record and its logit: (batch, cells * offsets).
        records = tf.repeat(cells[..., 0], self.offsets, axis=1)
        slots = cells[..., 1:] * self.offsets + tf.range(self.offsets)
        return _select(log_attention, records) + _select(
            logits, tf.reshape(slots, tf.shape(records))
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "columns": self.columns, "offsets": self.offsets}


def _select(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`values[b, :, indices[b]]` as a product, whose gradient is much faster than a gather's."""
    picks = tf.one_hot(indices, tf.shape(values)[-1], dtype=values.dtype)
    return tf.matmul(values, picks, transpose_b=True)
