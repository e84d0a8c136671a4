"""Masking in log space."""

import tensorflow as tf

# Its exponential is exactly 0, but unlike -inf it keeps sums and gradients finite.
IMPOSSIBLE = -1e9


def mask_scores(scores: tf.Tensor, keep: tf.Tensor) -> tf.Tensor:
    return tf.where(keep, scores, tf.cast(IMPOSSIBLE, scores.dtype))
