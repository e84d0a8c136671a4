import keras
import tensorflow as tf

from tablesum_tf.layers.masking import mask_scores


@keras.saving.register_keras_serializable("tablesum_tf")
class SyntacticVector(keras.layers.Layer):
    """Max-pools the encoder's states at the tree symbols (Xu et al., Sec. III-A).

    Call arguments:
        states: `(batch, length, units)`.
        is_symbol: Booleans `(batch, length)`, false at words and at padding.

    Returns:
        d_s, `(batch, units)`; zeros for a source with no symbol.
    """

    def call(self, states: tf.Tensor, is_symbol: tf.Tensor) -> tf.Tensor:
        pooled = tf.reduce_max(mask_scores(states, is_symbol[..., None]), axis=1)
        return tf.where(tf.reduce_any(is_symbol, axis=1, keepdims=True), pooled, 0.0)
