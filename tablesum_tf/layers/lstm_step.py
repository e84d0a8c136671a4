from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product
from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
class LSTMDecoderStep(SizedLayer):
    """Advances the decoder by one word (Xu et al., Eq. 8), with gates as in `BiLSTM`.

    Call arguments:
        context: `(batch, features)`, the previous context vector.
        hidden, cell: `(batch, units)`, the previous state.
        known: `(batch, 4 * units)`, the projection of the previous word, with the bias.

    Returns:
        The new `hidden` and `cell`.
    """

    def build(self, context_shape: Sequence[int]) -> None:
        shape = (context_shape[-1] + self.units, 4 * self.units)
        self.kernel = self.add_weight(shape, name="kernel")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.kernel]

    def call(
        self, context: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, known: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        gates = product(tf.concat([context, hidden], axis=-1), self.kernel) + known
        enter, candidate, forget, leave = tf.split(gates, 4, axis=-1)
        cell = tf.sigmoid(forget + 1) * cell + tf.sigmoid(enter) * tf.tanh(candidate)
        return tf.sigmoid(leave) * tf.tanh(cell), cell
