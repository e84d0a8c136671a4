from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("tablesum_tf")
class AttributeEmbedding(keras.layers.Layer):
    """Embeds each attribute's code with a matrix of its own (Jain et al., Eq. 2).

    Call arguments:
        codes: A list of `(batch, records, bits_j)`, one for each attribute.

    Returns:
        `(batch, records, attributes, units)`, zero where a code is all zeros.
    """

    def __init__(self, units: int, initializer: Any = "glorot_uniform", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.initializer = keras.initializers.serialize(keras.initializers.get(initializer))

    def build(self, codes_shape: Sequence[Sequence[int]]) -> None:
        # A fresh initializer each: one instance would repeat the same draw.
        self.kernels = [
            self.add_weight(
                (shape[-1], self.units), keras.initializers.get(self.initializer), name=f"W_{j}"
            )
            for j, shape in enumerate(codes_shape, 1)
        ]

    def call(self, codes: Sequence[tf.Tensor]) -> tf.Tensor:
        pairs = zip(codes, self.kernels, strict=True)
        return tf.stack([tf.tensordot(code, kernel, 1) for code, kernel in pairs], axis=2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "initializer": self.initializer}
