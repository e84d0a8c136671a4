"""The selector's layers."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tablesum_tf.layers.base import SizedLayer, mask_scores, product, serializable


@serializable
class DilatedConvolutions(keras.layers.Layer):
    """Residual convolutions of width 3: `x += relu(W [x_{i-d}; x_i; x_{i+d}] + b)` for each
    dilation d. The result is scaled to a mean square of 1, and is 0 at padding.

    Call arguments:
        inputs: `(batch, length, units)`.
        real: Booleans `(batch, length)`, false at padding.
    """

    def __init__(self, dilations: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dilations = dilations

    def build(self, inputs_shape: Sequence[int]) -> None:
        units, numbers = inputs_shape[-1], range(len(self.dilations))
        self.kernels = [self.add_weight((3 * units, units), name=f"W_{n}") for n in numbers]
        self.biases = [self.add_weight((units,), "zeros", name=f"b_{n}") for n in numbers]

    def call(self, inputs: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        keep = tf.cast(real, inputs.dtype)[..., None]
        x = inputs * keep
        for d, kernel, bias in zip(self.dilations, self.kernels, self.biases, strict=True):
            padded = tf.pad(x, [(0, 0), (d, d), (0, 0)])
            window = tf.concat([padded[:, : -2 * d], x, padded[:, 2 * d :]], axis=-1)
            x += tf.nn.relu(tf.nn.bias_add(product(window, kernel), bias)) * keep
        return x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis=-1, keepdims=True) + 1e-6)


@serializable
class ArticleContext(keras.layers.Layer):
    """Tells each token of the rest: `x_i += relu(W [means of x over i's groups] + U a)`, where the
    article's vector is `a = sum_i softmax(q' x)_i x_i`.

    Call arguments:
        inputs: `(batch, length, units)`, 0 at padding.
        groups: Integers `(batch, length, kinds)` below `length`. Tokens with the same number, such
            as those of one sentence, are a group.
        real: Booleans `(batch, length)`, false at padding.

    Returns:
        The new x, and a, `(batch, units)`.
    """

    def build(self, inputs_shape: Sequence[int], groups_shape: Sequence[int]) -> None:
        units = inputs_shape[-1]
        self.q = self.add_weight((units, 1), name="q")
        self.w = self.add_weight((groups_shape[-1] * units, units), name="W")
        self.u = self.add_weight((units, units), name="U")

    def call(self, inputs: tf.Tensor, groups: tf.Tensor, real: tf.Tensor) -> Any:
        batch, length = tf.shape(inputs)[0], tf.shape(inputs)[1]
        article = product(tf.nn.softmax(mask_scores(product(inputs, self.q)[..., 0], real)), inputs)
        flat = tf.reshape(inputs, (-1, inputs.shape[-1]))
        ones, means = tf.reshape(tf.cast(real, inputs.dtype), (-1, 1)), []
        for ids in tf.unstack(groups, axis=-1):
            ids = tf.reshape(ids + tf.range(batch)[:, None] * length, (-1,))
            sums, counts = (
                tf.math.unsorted_segment_sum(x, ids, batch * length) for x in (flat, ones)
            )
            means.append(tf.gather(sums * (1 / tf.maximum(counts, 1)), ids))
        mixed = tf.reshape(product(tf.concat(means, axis=-1), self.w), tf.shape(inputs))
        return inputs + tf.nn.relu(mixed + product(article, self.u)[:, None]), article


@serializable
class SpanScorer(SizedLayer):
    """Scores the span of n tokens from each i by its two ends: `(S x_i)' (E x_{i+n-1}) + b_n`.

    Call arguments:
        inputs: `(batch, length, features)`.

    Returns:
        `(batch, length, max_span)`. Before training every score is far below 0.
    """

    def __init__(self, units: int, max_span: int, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.max_span = max_span

    def build(self, inputs_shape: Sequence[int]) -> None:
        self.s = self.add_weight((inputs_shape[-1], self.units), "zeros", name="S")
        self.e = self.add_weight((inputs_shape[-1], self.units), name="E")
        self.b = self.add_weight((self.max_span,), keras.initializers.Constant(-6), name="b")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        length = tf.shape(inputs)[1]
        ends = tf.pad(product(inputs, self.e), [(0, 0), (0, self.max_span), (0, 0)])
        pairs = tf.matmul(product(inputs, self.s), ends, transpose_b=True)
        # Rows that are one longer start one later each, which turns the diagonal band into columns.
        flat = tf.pad(tf.reshape(pairs, (tf.shape(inputs)[0], -1)), [(0, 0), (0, length)])
        band = tf.reshape(flat, (-1, length, length + self.max_span + 1))[:, :, : self.max_span]
        return band + self.b
