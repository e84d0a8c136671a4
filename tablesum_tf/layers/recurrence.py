"""Runs a step function along the time axis."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def scan(step: Callable[[Any, Any], Any], inputs: Any, state: Any) -> Any:
    """Applies `state = step(state, inputs[:, t])` in turn, and stacks every state on axis 1."""
    states = tf.scan(step, tf.nest.map_structure(_swap_first_axes, inputs), state)
    return tf.nest.map_structure(_swap_first_axes, states)


def _swap_first_axes(tensor: tf.Tensor) -> tf.Tensor:
    return tf.transpose(tensor, [1, 0, *range(2, tensor.shape.rank)])
