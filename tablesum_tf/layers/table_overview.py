from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product
from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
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
