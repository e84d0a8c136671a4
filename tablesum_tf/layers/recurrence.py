"""Runs a step function along the time axis."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def scan(
    step: Callable[[Any, Any], Any],
    inputs: Any,
    state: Any,
    keep: Callable[[Any], Any] = lambda state: state,
) -> Any:
    """Applies `state = step(state, inputs[:, t])` in turn, and stacks `keep(state)` on axis 1."""
    each = tf.nest.map_structure
    length = tf.shape(tf.nest.flatten(inputs)[0])[1]
    slices = each(lambda x: tf.TensorArray(x.dtype, length).unstack(_swap_first_axes(x)), inputs)
    empty = each(lambda x: tf.TensorArray(x.dtype, length, element_shape=x.shape), keep(state))

    def advance(time: tf.Tensor, state: Any, kept: Any) -> tuple[tf.Tensor, Any, Any]:
        state = step(state, each(lambda array: array.read(time), slices))
        return time + 1, state, each(lambda array, x: array.write(time, x), kept, keep(state))

    kept = tf.while_loop(lambda time, *_: time < length, advance, (0, state, empty))[2]
    return each(lambda array: _swap_first_axes(array.stack()), kept)


def _swap_first_axes(tensor: tf.Tensor) -> tf.Tensor:
    return tf.transpose(tensor, [1, 0, *range(2, tensor.shape.rank)])
