"""Makes the optimiser that the options name."""

import re

import keras

from tablesum_tf.modeling.network import Network
from tablesum_tf.training.options import TrainingOptions


def build_optimizer(options: TrainingOptions, network: Network) -> keras.optimizers.Optimizer:
    shared = {
        "learning_rate": options.learning_rate,
        "weight_decay": options.weight_decay or None,
        "global_clipnorm": options.clip_norm or None,
    }
    if options.optimizer == "muon":
        # Muon is for matrices between hidden layers. Keras gives the others to Adam.
        lookups = [w for layer in network.lookup_layers() for w in layer.weights]
        thin = [w for w in network.trainable_weights if min(w.shape) == 1]
        optimizer = keras.optimizers.Muon(
            **shared,
            adam_weight_decay=shared["weight_decay"],
            exclude_layers=[f"^{re.escape(weight.path)}$" for weight in [*lookups, *thin]],
        )
    elif options.optimizer == "adagrad":
        optimizer = keras.optimizers.Adagrad(**shared, initial_accumulator_value=0.1)
    else:
        optimizer = keras.optimizers.Adam(**shared)
    optimizer.exclude_from_weight_decay([w for w in network.trainable_weights if w.ndim < 2])
    optimizer.build(network.trainable_weights)
    return optimizer
