"""Puts two layers of your own into `mham_plus`. Run: python examples/own_layer.py runs/own"""

import sys
from pathlib import Path

import keras
import tensorflow as tf

import tablesum_tf
from tablesum_tf.layers import GatedRecordAttention

HERE = Path(__file__).parent


@keras.saving.register_keras_serializable("mine")
class DotAttention(GatedRecordAttention):
    """Scores a record by a scaled dot product, in place of Eq. 8."""

    def score(self, keys: tf.Tensor, query: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(keys * query[:, None], axis=-1) / keys.shape[-1] ** 0.5


@keras.saving.register_keras_serializable("mine")
class AddMean(keras.layers.Layer):
    """Lets each encoded record see the mean of its table's records."""

    def build(self, records_shape: tuple[int, ...]) -> None:
        self.mix = keras.layers.Dense(records_shape[-1], "tanh")

    def call(self, records: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        real = tf.cast(mask, records.dtype)[..., None]
        mean = tf.reduce_sum(records * real, axis=1) / tf.reduce_sum(real, axis=1)
        return records + self.mix(mean)[:, None]


def train(model_dir: str, steps: int = 300) -> tablesum_tf.Model:
    layers = {"attention_layer": "mine>DotAttention", "encoder_layer": "mine>AddMean"}
    budget = {"max_steps": steps, "validate_every": steps}
    return tablesum_tf.train(HERE / "reports.csv", model_dir, **layers, **budget)


if __name__ == "__main__":
    print(*train(sys.argv[1]).summarize(HERE / "new-reports.csv"), sep="\n")
