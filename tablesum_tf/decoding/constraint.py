"""Keeps a search to the sequences that a small automaton accepts."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tablesum_tf.decoding.beam_search import Step


def constrain(
    step: Step, memory: Any, state: Any, classes: tf.Tensor, transitions: Sequence[Sequence[int]]
) -> tuple[Step, Any, Any]:
    """Returns the step, memory and state to search with in place of the given ones.

    Args:
        classes: `(batch, words)`, the class of each id for each row. START's is 0.
        transitions: For each of the automaton's states and each class, the next state, or -1 if
            such a word may not come. It starts in state 0.
    """
    table = tf.constant([list(row) for row in transitions])

    def constrained(memory: Any, state: Any, words: tf.Tensor) -> tuple[tf.Tensor, Any]:
        (inner_memory, classes), (inner_state, at) = memory, state
        log_probs, inner_state = step(inner_memory, inner_state, words)
        last = tf.gather(classes, words, batch_dims=1)
        at = tf.maximum(tf.gather_nd(table, tf.stack([at, last], axis=1)), 0)  # A dead beam has -1.
        size = tf.shape(log_probs)[1]
        allowed = tf.gather(tf.gather(table, at) >= 0, classes[:, :size], batch_dims=1)
        return tf.where(allowed, log_probs, float("-inf")), (inner_state, at)

    classes = tf.cast(classes, tf.int32)
    return constrained, (memory, classes), (state, tf.zeros_like(classes[:, 0]))
