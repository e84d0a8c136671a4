import keras
import tensorflow as tf

from tablesum_tf.layers.products import product


@keras.saving.register_keras_serializable("tablesum_tf")
class Dense(keras.layers.Dense):
    """Keras's layer, with the same weights, computed by `product`."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        outputs = product(inputs, self.kernel)
        return self.activation(tf.nn.bias_add(outputs, self.bias) if self.use_bias else outputs)
