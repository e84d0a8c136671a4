from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.masking import mask_scores
from tablesum_tf.layers.products import product
from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
class StaticRecordGate(SizedLayer):
    """Says once for each record how much it matters (Jain et al., Eq. 7).

    Call arguments:
        records: `(batch, records, features)`, the encoded records c.
        real: Booleans `(batch, records)`, false at padding.

    Returns:
        `(batch, records)`, log g; very negative at padding.
    """

    def build(self, records_shape: Sequence[int]) -> None:
        self.p = self.add_weight((records_shape[-1], self.units), name="P")
        self.q = self.add_weight((self.units,), name="q")

    def call(self, records: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        logits = product(tf.tanh(product(records, self.p)), tf.expand_dims(self.q, 1))[..., 0]
        return mask_scores(tf.math.log_sigmoid(logits), real)
