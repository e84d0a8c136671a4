"""How a decoder reads its source, records or words: the selective gate, coverage and attention."""

from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.dense import Dense
from tablesum_tf.layers.products import product
from tablesum_tf.layers.record_attention import GatedRecordAttention
from tablesum_tf.layers.selective_gate import SelectiveGate
from tablesum_tf.modeling.network import Network, Tensors
from tablesum_tf.modeling.options import NetworkOptions


class AttendingNetwork(Network):
    """A subclass adds the layers in `__init__`, then calls `remember` once and `attend` each step.

    Equation numbers are those of Xu et al.
    """

    carried: tuple[str, ...] = ("gated", "coverage")

    def __init__(self, options: NetworkOptions, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options = options
        dynamic = options.gate == "dynamic"
        # Only the dynamic vector gate makes new items, and so new keys, at each step.
        self._regates_items = dynamic and options.gate_form == "vector"
        self._rescales_items = dynamic and options.gate_form == "scalar"

    def add_gate(self, item_size: int) -> None:
        size = item_size if self.options.gate_form == "vector" else 1
        if self.options.gate != "none":
            bias = keras.initializers.Constant(self.options.gate_bias)
            self.gate = SelectiveGate(name="gate")
            self.gate_document = Dense(size, bias_initializer=bias, name="gate_document")
        if self.options.gate == "dynamic":
            self.gate_state = Dense(size, use_bias=False, name="gate_state")

    def add_keys(self, size: int) -> None:
        self.keys = Dense(size, use_bias=False, name="keys")

    def add_attention(self, size: int, name: str) -> None:
        if self.options.coverage_input:
            self.coverage_keys = Dense(
                size, use_bias=False, kernel_initializer="zeros", name="coverage"
            )
        self.attention = GatedRecordAttention(name=name)

    def step_matrices(self, memory: Tensors) -> list[Any]:
        return super().step_matrices(memory) + [memory["items"]] * (not self._regates_items)

    def remember(self, items: tf.Tensor, whole: tf.Tensor) -> tuple[Tensors, Tensors]:
        """This part of the memory and of the first state.

        Args:
            items: `(batch, positions, features)`, the encoded records or words.
            whole: `(batch, any)`, the encoder's summary of them.
        """
        zeros = tf.zeros_like(items[..., 0])
        memory: Tensors = {}
        state = {"context": tf.zeros_like(items[:, 0]), "log_attention": zeros}
        if self.options.coverage_input:
            state["coverage"] = zeros
        if self.options.gate == "static":
            items, gate = self.gate(items, items, self.gate_document(whole))
            memory["openness"] = tf.reduce_mean(gate, axis=-1)
        if self.options.gate == "dynamic":
            memory["gate_document"] = self.gate_document(whole)
        # The gate of step 0 is all ones.
        if self._rescales_items:
            if not self.gate.built:
                self.gate.build(items.shape, memory["gate_document"].shape)
            memory["gate_items"] = tf.squeeze(product(items, self.gate.v), -1)
            state["openness"] = tf.ones_like(zeros)
        if self._regates_items:
            state |= {"gated": items, "openness": zeros}
        else:
            memory["keys"] = self.keys(items)
        return {**memory, "items": items}, state

    def attend(
        self,
        memory: Tensors,
        state: Tensors,
        hidden: tf.Tensor,
        bias: tf.Tensor,
        hint: tf.Tensor | None,
    ) -> Tensors:
        """This part of the next state: `context`, `log_attention` and what the options carry.

        Args:
            hidden: `(batch, units)`, the decoder's state that asks.
            bias: `(batch, positions)`, added to the scores; very negative at padding.
            hint: `(batch, attention size)`, added to the query.
        """
        new: Tensors = {}
        if self.options.gate == "dynamic":
            shared = memory["gate_document"] + self.gate_state(hidden)
        if self._regates_items:
            items, gate = self.gate(memory["items"], state["gated"], shared)  # Eq. 3 and 4
            new |= {"gated": items, "openness": tf.stop_gradient(tf.reduce_mean(gate, axis=-1))}
            keys = self.keys(items)
        else:
            items, keys = memory["items"], memory["keys"]
        if self._rescales_items:
            # A number commutes with a matrix: V (g h) = g (V h), and so for keys and context.
            new["openness"] = tf.sigmoid(state["openness"] * memory["gate_items"] + shared)
            keys *= tf.expand_dims(new["openness"], -1)
        if self.options.coverage_input:
            keys += self.coverage_keys(tf.expand_dims(state["coverage"], -1))
        log_attention = self.attention(keys, bias, hidden, hint)  # Eq. 5 and 6
        attention = tf.exp(log_attention)
        if self.options.coverage_input:
            new["coverage"] = state["coverage"] + attention
        if self._rescales_items:
            attention *= new["openness"]
        context = product(attention, items)  # Eq. 7
        return {**new, "context": context, "log_attention": log_attention}
