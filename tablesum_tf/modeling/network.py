"""The contract between a model family and the one trainer and one search."""

import contextlib
import functools
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.decoding.beam_search import Hypothesis, beam_search
from tablesum_tf.decoding.constraint import constrain
from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.layers.coverage import coverage_loss
from tablesum_tf.layers.products import learning
from tablesum_tf.layers.recurrence import scan, scan_recomputing
from tablesum_tf.layers.word_distribution import Generated
from tablesum_tf.modeling.options import NetworkOptions
from tablesum_tf.text.vocabulary import PAD, START

Tensors = dict[str, tf.Tensor]


class Network(keras.Model):
    """An encoder-decoder in four pure parts. Every tensor has the batch on its first axis.

    Training loops over `step` alone, and runs `embed` and `readout` once for all positions.
    Search runs the same three in turn. A batch for training also holds `targets`,
    `(batch, steps)`: each summary's ids, then END, then PAD. Every state has `log_attention`.
    """

    options = NetworkOptions()
    carried: tuple[str, ...] = ()  # Parts of the state that only `step` reads; never stacked.
    transitions: tuple[tuple[int, ...], ...] = ()  # For `constrain`.

    def encode(self, inputs: Tensors, training: bool = False) -> tuple[Tensors, Tensors]:
        """Returns the memory, which no step changes, and the decoder's first state."""
        raise NotImplementedError

    def embed(self, memory: Tensors, words: tf.Tensor, training: bool = False) -> Tensors:
        """Computes all that follows from the previous `words`, `(batch, steps)`, without state."""
        raise NotImplementedError

    def step(self, memory: Tensors, state: Tensors, embedded: Tensors) -> Tensors:
        """Returns the next state, given one position of `embed`'s result."""
        raise NotImplementedError

    def readout(self, memory: Tensors, states: Tensors, training: bool = False) -> Generated:
        """Gives the distribution of the next word for `states`, each `(batch, steps, ...)`."""
        raise NotImplementedError

    def lookup_layers(self) -> list[keras.layers.Layer]:
        """The layers with a row or column for each word or code, as opposed to hidden ones."""
        return []

    def step_matrices(self, memory: Tensors) -> list[Any]:
        """What every `step` gives to `product`. Each gets its gradient after the loop."""
        layers = [layer for layer in self.layers if hasattr(layer, "step_matrices")]
        return [matrix for layer in layers if layer.built for matrix in layer.step_matrices()]

    def replay(self, batch: Tensors, training: bool = False) -> tuple[Tensors, Tensors]:
        """Feeds the decoder `targets`. Returns the memory, and the state that wrote each word."""
        memory, state = self.encode(batch, training)
        previous = tf.pad(batch["targets"][:, :-1], [(0, 0), (1, 0)], constant_values=START)
        embedded = self.embed(memory, previous, training)

        def keep(state: Tensors) -> Tensors:
            return {name: x for name, x in state.items() if name not in self.carried}

        if training and self.options.recompute:
            return memory, scan_recomputing(self.step, memory, embedded, state, keep)
        step = functools.partial(self.step, memory)
        return memory, scan(step, embedded, state, keep, self.step_matrices(memory))

    def step_losses(self, batch: Tensors, training: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        """Each target's negative log-probability and coverage loss, `(batch, steps)`; 0 at PAD."""
        with learning(self.options.precision) if training else contextlib.nullcontext():
            memory, states = self.replay(batch, training)
            log_probs = self.readout(memory, states, training).log_prob(batch["targets"])
        coverage = coverage_loss(tf.exp(states["log_attention"]))
        padding = batch["targets"] == PAD
        return tf.where(padding, 0.0, -log_probs), tf.where(padding, 0.0, coverage)

    def build(self, batch_shape: Any) -> None:
        """The first call builds each layer. Without this, Keras would trace one call more."""

    def call(self, batch: Tensors, training: bool = False) -> tf.Tensor:
        """`(batch, steps)`, the log-probability of each target; 0 at padding."""
        return -self.step_losses(batch, training)[0]

    def origins(self, batch: Tensors) -> tf.Tensor:
        """`(batch, steps)`, the position that each target was most likely copied from, or -1."""
        return self.readout(*self.replay(batch)).origins(batch["targets"])

    def search(self, inputs: Tensors, options: SearchOptions) -> Hypothesis:
        """If `inputs` has `word_classes`, the search keeps to the rules in `self.transitions`."""

        def step(memory: Tensors, state: Tensors, words: tf.Tensor) -> tuple[tf.Tensor, Any]:
            embedded = self.embed(memory, words[:, None])
            state = self.step(memory, state, {k: tf.squeeze(x, 1) for k, x in embedded.items()})
            next_word = self.readout(memory, {k: tf.expand_dims(x, 1) for k, x in state.items()})
            return tf.squeeze(next_word.log_probs(), 1), state

        memory, state = self.encode(inputs)
        if "word_classes" in inputs:
            constrained = constrain(step, memory, state, inputs["word_classes"], self.transitions)
            return beam_search(*constrained, options)
        return beam_search(step, memory, state, options)

    def named_weights(self) -> dict[str, keras.Variable]:
        """The weights under their names in a model folder, `layer/weight`."""
        named = {f"{layer.name}/{w.name}": w for layer in self.layers for w in layer.weights}
        if len(named) != len(self.weights):
            raise RuntimeError("Every weight needs a layer and a name that is unique within it.")
        return named
