"""Gates that say how much each record or word matters."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.base import SizedLayer, mask_scores, product, serializable


@serializable
class StaticRecordGate(SizedLayer):
    """Says once for each record how much it matters: `g = sigmoid(q' tanh(P c))` (Jain et al.,
    Eq. 7).

    Call arguments:
        records: `(batch, records, features)`, the encoded records c.
        mask: `(batch, records)`, false at padding.

    Returns:
        `(batch, records)`, log g; very negative at padding.
    """

    def build(self, records_shape: Sequence[int]) -> None:
        self.p = self.add_weight((records_shape[-1], self.units), name="P")
        self.q = self.add_weight((self.units,), name="q")

    def call(self, records: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        logits = product(tf.tanh(product(records, self.p)), tf.expand_dims(self.q, 1))[..., 0]
        return mask_scores(tf.math.log_sigmoid(logits), mask)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return previous_mask


@serializable
class StaticSelectiveGate(keras.layers.Layer):
    """Opens or closes each unit of each word: `g_i = sigmoid(V h_i + W d + b)` (Zhou et al., 2017).

    Args:
        scalar: Give a word one gate for all its units.
        bias: The first value of b; 2 starts the gate mostly open.

    Call arguments:
        words: `(batch, words, units)`, h. Their mask goes on to both results.
        document: `(batch, features)`, d.

    Returns:
        The gated words `g * h`, and g, both like `words`; a scalar g is `(batch, words, 1)`.
    """

    def __init__(self, scalar: bool = False, bias: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scalar, self.bias = scalar, bias

    def build(self, words_shape: Sequence[int], document_shape: Sequence[int]) -> None:
        size = 1 if self.scalar else words_shape[-1]
        self.w = self.add_weight((document_shape[-1], size), name="W")
        self.b = self.add_weight((size,), keras.initializers.Constant(self.bias), name="b")
        self.v = self.add_weight((words_shape[-1], size), name="V")

    def call(self, words: tf.Tensor, document: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self._gate(words, words, product(document, self.w) + self.b)

    def _gate(self, words: tf.Tensor, x: tf.Tensor, shared: tf.Tensor) -> tuple[Any, Any]:
        gate = tf.sigmoid(product(x, self.v) + tf.expand_dims(shared, 1))
        return gate * words, gate

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return None if previous_mask is None else [previous_mask] * 2


@serializable
class DynamicSelectiveGate(StaticSelectiveGate):
    """The gate anew at each decoder step: `g_i = sigmoid(V x_i + W d + U s + b)` (Xu et al.,
    Eq. 3 and 4). It has the arguments and results of `StaticSelectiveGate`, and two more.

    Call arguments:
        state: `(batch, hidden)`, the decoder's state s.
        previous: `(batch, words, units)`, x, the gated words of the last step; at first `words`.
    """

    def build(  # type: ignore[override]
        self, words_shape: Sequence[int], document_shape: Sequence[int], state_shape: Sequence[int]
    ) -> None:
        super().build(words_shape, document_shape)
        self.u = self.add_weight((state_shape[-1], self.v.shape[1]), name="U")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.w, self.u]

    def shared(self, document: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        """`W d + U s + b`, the part that all words have in common."""
        return product(document, self.w) + product(state, self.u) + self.b

    def call(  # type: ignore[override]
        self, words: tf.Tensor, document: tf.Tensor, state: tf.Tensor, previous: tf.Tensor
    ) -> Any:
        return self._gate(words, previous, self.shared(document, state))
