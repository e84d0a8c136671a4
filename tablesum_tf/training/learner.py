"""The Keras model that `fit` drives: a network, its optimiser and its averaged weights."""

import contextlib
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.modeling.network import Network, Tensors
from tablesum_tf.text.vocabulary import PAD
from tablesum_tf.training.options import TrainingOptions


class Learner(keras.Model):
    def __init__(self, network: Network, options: TrainingOptions, mean_tokens: float) -> None:
        super().__init__(name="learner")
        self.network, self.options, self.mean_tokens = network, options, mean_tokens
        learned = network.trainable_weights
        self.averages = [
            keras.Variable(weight.numpy(), trainable=False)
            for weight in learned
            if options.averaging
        ]
        optimizer = keras.optimizers.Adam(
            options.learning_rate,
            weight_decay=options.weight_decay or None,
            global_clipnorm=options.clip_norm or None,
        )
        optimizer.exclude_from_weight_decay([weight for weight in learned if weight.ndim < 2])
        optimizer.build(learned)
        self.built = True
        self.compile(optimizer=optimizer, jit_compile=False)  # XLA is slower for these loops.

    def train_step(self, batch: Tensors) -> dict[str, tf.Tensor]:
        learned = self.network.trainable_weights
        with tf.GradientTape() as tape:
            total = -tf.reduce_sum(self.network(batch, training=True))
            # A fixed divisor gives a token the same weight in a short batch as in a long one.
            loss = total / self.mean_tokens
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, learned)]
        self.optimizer.apply(gradients, learned)
        if self.averages:
            # The momentum starts low, so that a short run is not held at its random start.
            steps = tf.cast(self.optimizer.iterations, tf.float32)
            momentum = tf.minimum(self.options.averaging, steps / (steps + 20))
            for average, weight in zip(self.averages, learned, strict=True):
                average.assign_add((1 - momentum) * (weight - average))
        return {"loss": total / tf.math.count_nonzero(batch["targets"] != PAD, dtype=tf.float32)}

    @contextlib.contextmanager
    def averaged_weights(self) -> Iterator[None]:
        """Puts the averages, if there are any, in the network for the time of the block."""
        learned = self.network.trainable_weights if self.averages else []
        current = [weight.numpy() for weight in learned]
        for weight, average in zip(learned, self.averages, strict=True):
            weight.assign(average)
        try:
            yield
        finally:
            for weight, value in zip(learned, current, strict=True):
                weight.assign(value)

    def checkpoint_variables(self) -> dict[str, Any]:
        """Everything that the next step depends on, under its name in a checkpoint."""
        weights = self.network.named_weights()
        variables = {f"weights/{name}": weight for name, weight in weights.items()}
        names = {id(weight): name for name, weight in weights.items()}
        learned = [names[id(weight)] for weight in self.network.trainable_weights]
        variables["optimizer/iterations"], _learning_rate, *slots = self.optimizer.variables
        per_weight = len(slots) // len(learned)  # Keras lists each weight's slots together.
        for index, slot in enumerate(slots):
            variables[f"optimizer/{learned[index // per_weight]}/{index % per_weight}"] = slot
        for name, average in zip(learned, self.averages, strict=False):
            variables[f"averages/{name}"] = average
        for layer in self.network.layers:
            if hasattr(layer, "seed_generator"):
                variables[f"seeds/{layer.name}"] = layer.seed_generator.state
        return variables
