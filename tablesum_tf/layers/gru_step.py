from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product
from tablesum_tf.layers.sized import SizedLayer


def gru_update(projected: tf.Tensor, state: tf.Tensor, recurrent_kernel: tf.Tensor) -> tf.Tensor:
    """One GRU step in the form that Keras and cuDNN use, with the reset after the product."""
    update_x, reset_x, candidate_x = tf.split(projected, 3, axis=-1)
    update_h, reset_h, candidate_h = tf.split(product(state, recurrent_kernel), 3, axis=-1)
    update = tf.sigmoid(update_x + update_h)
    candidate = tf.tanh(candidate_x + tf.sigmoid(reset_x + reset_h) * candidate_h)
    return candidate + update * (state - candidate)


@keras.saving.register_keras_serializable("tablesum_tf")
class GRUDecoderStep(SizedLayer):
    """Advances the decoder by one word (Jain et al., Eq. 11).

    Call arguments:
        context: `(batch, features)`, the attended records z.
        state: `(batch, units)`, the previous state.
        known: `(batch, 3 * units)`, the projection of every input that does not depend on the
            state, such as the previous word. It is computed for all positions outside the loop.

    Returns:
        `(batch, units)`, the new state.
    """

    def build(self, context_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((context_shape[-1], 3 * self.units), name="kernel")
        self.recurrent = self.add_weight((self.units, 3 * self.units), name="recurrent_kernel")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.kernel, self.recurrent]

    def call(self, context: tf.Tensor, state: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        return gru_update(product(context, self.kernel) + known, state, self.recurrent)
