from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.gru_step import gru_update
from tablesum_tf.layers.products import product
from tablesum_tf.layers.recurrence import scan
from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
class RecordEncoder(SizedLayer):
    """Reads the records with a GRU and joins each to its state (Jain et al., Eq. 6).

    Call arguments:
        records: `(batch, records, features)`, B, padded on the right.
        lengths: `(batch,)`, how many records are real; at least 1.

    Returns:
        c, `(batch, records, units + features)`, and the state at the last real record,
        `(batch, units)`. Padding comes after that record, so it changes neither.
    """

    def build(self, records_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((records_shape[-1], 3 * self.units), name="kernel")
        self.recurrent = self.add_weight((self.units, 3 * self.units), name="recurrent_kernel")
        self.bias = self.add_weight((3 * self.units,), "zeros", name="bias")

    def call(self, records: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        states = scan(
            lambda state, projected: gru_update(projected, state, self.recurrent),
            product(records, self.kernel) + self.bias,
            tf.zeros_like(records[:, 0, :1]) + tf.zeros(self.units, records.dtype),
            matrices=[self.recurrent],
        )
        return tf.concat([states, records], axis=-1), tf.gather(states, lengths - 1, batch_dims=1)
