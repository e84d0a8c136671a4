"""Builds a preprocessor's network, and runs its graphs in TensorFlow."""

import threading
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.data import Arrays
from tablesum_tf.documents.network import DocumentNetwork
from tablesum_tf.documents.preprocessor import Seq2SeqPreprocessor
from tablesum_tf.documents.selector.network import SelectorNetwork
from tablesum_tf.documents.selector.preprocessor import SelectorPreprocessor
from tablesum_tf.modeling.preprocessor import Preprocessor, pad_batch
from tablesum_tf.tables.network import TableNetwork
from tablesum_tf.tables.preprocessor import TablePreprocessor

_NETWORKS: dict[type, Any] = {
    TablePreprocessor: TableNetwork,
    Seq2SeqPreprocessor: DocumentNetwork,
    SelectorPreprocessor: SelectorNetwork,
}


class KerasBackend:
    def __init__(self, preprocessor: Preprocessor[Any], weights: Arrays | None = None) -> None:
        policy = keras.config.dtype_policy()
        keras.config.set_dtype_policy("float32")  # `--precision` is our networks' own way.
        try:
            self.network: Any = _NETWORKS[type(preprocessor)](preprocessor)
            self.network(pad_batch([preprocessor.sample_arrays()]))
        finally:
            keras.config.set_dtype_policy(policy)
        self.assign(weights or {})
        self._traced, self._tracing = dict[str, Any](), threading.Lock()

    def run(self, graph: str, batch: Arrays) -> Arrays:
        with self._tracing:  # Once, for batches of any shape.
            if graph not in self._traced:
                function = tf.function(self.network.graphs()[graph], autograph=False)
                self._traced[graph] = function.get_concrete_function(batch_specs(batch))
        outputs = self._traced[graph](tf.nest.map_structure(tf.constant, batch))
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    def assign(self, weights: Arrays) -> None:
        variables = self.network.named_weights()
        for name, value in weights.items():
            variables[name].assign(value)

    def weights(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self.network.named_weights().items()}


def batch_specs(batch: Arrays) -> dict[str, tf.TensorSpec]:
    """For batches like this one, of any number of rows and any length."""
    return {
        name: tf.TensorSpec([None, None][: array.ndim] + list(array.shape[2:]), array.dtype, name)
        for name, array in batch.items()
    }
