from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.masking import mask_scores


@keras.saving.register_keras_serializable("tablesum_tf")
class StaticAttributeAttention(keras.layers.Layer):
    """Sums a record's attributes, weighted by their match to its type (Jain et al., Eq. 3-5).

    Args:
        scale: Multiplies the scores. The paper's is 1.

    Call arguments:
        attributes: `(batch, records, attributes, units)`, the embedded attributes.
        types: `(batch, records, units)`, the embedded record types.
        present: Optional booleans `(batch, records, attributes)`; the others get no weight.

    Returns:
        The records B, `(batch, records, units)`, and alpha, `(batch, records, attributes)`.
    """

    def __init__(self, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = scale

    def call(
        self, attributes: tf.Tensor, types: tf.Tensor, present: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        scores = self.scale * tf.reduce_sum(attributes * types[:, :, None], axis=-1)  # Eq. 3
        if present is not None:
            scores = mask_scores(scores, present)
        weights = tf.nn.softmax(scores)  # Eq. 4
        return tf.reduce_sum(weights[..., None] * attributes, axis=2), weights  # Eq. 5

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}
