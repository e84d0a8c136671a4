import tensorflow as tf


def coverage_loss(attention: tf.Tensor) -> tf.Tensor:
    """`sum_i min(a_i, the a_i of all earlier steps)` (See et al.; Xu et al., Eq. 12).

    Takes `(batch, steps, positions)` and returns `(batch, steps)`.
    """
    return tf.reduce_sum(tf.minimum(attention, tf.cumsum(attention, 1, exclusive=True)), axis=-1)
