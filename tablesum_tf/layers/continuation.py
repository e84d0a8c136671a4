from collections.abc import Sequence

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("tablesum_tf")
class ContinuationBias(keras.layers.Layer):
    """Favours the source word after the one that was just written. Ours, not the paper's.

    With `m_i` true where source word i is the previous output word, and `r_i = m_i a_i / sum(m a)`
    the chance that it came from there, it adds `u m_{i-1} + w r_{i-1}` to score i. The decoder's
    state gives u and w, so it chooses when to go on and when to jump.

    Call arguments:
        state: `(batch, hidden)`.
        matches: `(batch, words)`, m as 0 or 1.
        attention: `(batch, words)`, a, the previous step's.

    Returns:
        `(batch, words)`; 0 at the first word.
    """

    def build(self, state_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((state_shape[-1], 2), "zeros", name="kernel")
        self.bias = self.add_weight((2,), keras.initializers.Constant(2), name="bias")

    def call(self, state: tf.Tensor, matches: tf.Tensor, attention: tf.Tensor) -> tf.Tensor:
        origin = matches * attention
        origin /= tf.reduce_sum(origin, axis=1, keepdims=True) + 1e-6
        u, w = tf.split(tf.matmul(state, self.kernel) + self.bias, 2, axis=1)
        return tf.pad((u * matches + w * origin)[:, :-1], [(0, 0), (1, 0)])
