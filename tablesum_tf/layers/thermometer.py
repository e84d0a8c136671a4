from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
class Thermometer(SizedLayer):
    """Codes numbers so that near values get near codes, which binary does not (31, 32).

    Unit k rises from -1 to 1 as the value goes from knot k to knot k + 1. The code is scaled to
    a length of about 2, like a binary one. Assign the sorted `knots` before training.

    Call arguments:
        numbers: `(..., columns)`.

    Returns:
        `(..., columns, units)`. Values beyond the outer knots get the code of those knots.
    """

    def build(self, numbers_shape: Sequence[int]) -> None:
        shape = (numbers_shape[-1], self.units + 1)
        self.knots = self.add_weight(shape, "zeros", trainable=False, name="knots")

    def call(self, numbers: tf.Tensor) -> tf.Tensor:
        low, high = self.knots[:, :-1], self.knots[:, 1:]
        rise = tf.clip_by_value(tf.math.divide_no_nan(numbers[..., None] - low, high - low), 0, 1)
        return (2 * rise - 1) * 2 / self.units**0.5
