from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product


@keras.saving.register_keras_serializable("tablesum_tf")
class GatedRecordAttention(keras.layers.Layer):
    """Attends over records, damped by each record's static gate (Jain et al., Eq. 8-10).

    `g * w / sum(g * w)` is computed as `softmax(beta + log g)`, with no division by a tiny sum.

    Call arguments:
        keys: `(batch, records, units)`, W_c c, projected once per table.
        log_gates: `(batch, records)`, log g; very negative at padding.
        state: `(batch, hidden)`, the previous decoder state.
        hint: Optional `(batch, units)`, added to the query.

    Returns:
        `(batch, records)`, log gamma. The weights sum to 1 and are 0 at padding.
    """

    def build(self, keys_shape: Sequence[int], state_shape: Sequence[int]) -> None:
        self.w_s = self.add_weight((state_shape[-1], keys_shape[-1]), name="W_s")
        self.v = self.add_weight((keys_shape[-1], 1), name="v")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.w_s]

    def call(
        self, keys: tf.Tensor, log_gates: tf.Tensor, state: tf.Tensor, hint: tf.Tensor | None = None
    ) -> tf.Tensor:
        query = product(state, self.w_s)
        if hint is not None:
            query += hint
        features = tf.reshape(tf.tanh(keys + tf.expand_dims(query, 1)), (-1, self.v.shape[0]))
        beta = tf.reshape(tf.matmul(features, self.v), tf.shape(log_gates))  # Eq. 8
        return tf.nn.log_softmax(beta + log_gates)  # Eq. 9 and 10
