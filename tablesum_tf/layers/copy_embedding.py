from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("tablesum_tf")
class CopyEmbedding(keras.layers.Layer):
    """Embeds a copied word by where it came from, so that a new name is as good as a known one.

    The embedding is `E_slot + W c_record`, averaged over the cells that offer the word.

    Call arguments:
        records: `(batch, records, features)`, c.
        cells: Integers `(batch, cells, 2)`, each cell's record and slot.

    Returns:
        `(batch, cells, units)`, for `of_words`.
    """

    def __init__(self, slots: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.slots, self.units = slots, units

    def build(self, records_shape: Sequence[int]) -> None:
        self.embeddings = self.add_weight((self.slots, self.units), name="embeddings")
        self.kernel = self.add_weight((records_shape[-1], self.units), "zeros", name="kernel")

    def call(self, records: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        projected = tf.gather(tf.tensordot(records, self.kernel, 1), cells[..., 0], batch_dims=1)
        return projected + tf.gather(self.embeddings, cells[..., 1])

    @staticmethod
    def of_words(embedded: tf.Tensor, ids: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """`(batch, steps, units)` for `words`, `(batch, steps)`; 0 where none of `ids` is the word."""
        same = tf.cast(tf.equal(words[..., None], ids[:, None]), embedded.dtype)
        return tf.matmul(same, embedded) / tf.maximum(tf.reduce_sum(same, -1, keepdims=True), 1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "slots": self.slots, "units": self.units}
