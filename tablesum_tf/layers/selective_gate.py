from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.products import product


@keras.saving.register_keras_serializable("tablesum_tf")
class SelectiveGate(keras.layers.Layer):
    """Opens or closes each unit of each word: `g_i = sigmoid(V x_i + shared)`, times `h_i`.

    The static gate (Zhou et al., 2017) is called once, with `x = h` and `shared = W d_h + b`. The
    dynamic gate (Xu et al., Eq. 3 and 4) is called at each step, with `x` its own last result and
    `shared = W d_h + U s + b`.

    Call arguments:
        words: `(batch, words, units)`, h.
        previous: `(batch, words, units)`, x.
        shared: `(batch, units)`, the part that all words have in common. With `(batch, 1)`, a word
            has one gate for all its units.

    Returns:
        The gated words, and the gate g, both `(batch, words, units)`; or g `(batch, words, 1)`.
    """

    def build(self, words_shape: Sequence[int], shared_shape: Sequence[int]) -> None:
        self.v = self.add_weight((words_shape[-1], shared_shape[-1]), name="V")

    def call(
        self, words: tf.Tensor, previous: tf.Tensor, shared: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        gate = tf.sigmoid(product(previous, self.v) + tf.expand_dims(shared, 1))
        return gate * words, gate
