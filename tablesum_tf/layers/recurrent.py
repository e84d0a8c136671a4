"""The recurrent encoders, and the decoders' steps."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.base import SizedLayer, product, serializable
from tablesum_tf.layers.scan import scan


def gru_update(projected: tf.Tensor, state: tf.Tensor, recurrent_kernel: tf.Tensor) -> tf.Tensor:
    """One GRU step in the form that Keras and cuDNN use, with the reset after the product."""
    update_x, reset_x, candidate_x = tf.split(projected, 3, axis=-1)
    update_h, reset_h, candidate_h = tf.split(product(state, recurrent_kernel), 3, axis=-1)
    update = tf.sigmoid(update_x + update_h)
    candidate = tf.tanh(candidate_x + tf.sigmoid(reset_x + reset_h) * candidate_h)
    return candidate + update * (state - candidate)


@serializable
class GRUDecoderStep(SizedLayer):
    """Advances the decoder by one word (Jain et al., Eq. 11).

    Call arguments:
        context: `(batch, features)`, the attended records z.
        state: `(batch, units)`, the previous state.
        known: `(batch, 3 * units)`, the projection of every input that does not depend on the
            state, such as the previous word. It is computed for all positions outside the loop.

    Returns:
        `(batch, units)`, the new state.
    """

    def build(self, context_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((context_shape[-1], 3 * self.units), name="kernel")
        self.recurrent = self.add_weight((self.units, 3 * self.units), name="recurrent_kernel")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.kernel, self.recurrent]

    def call(self, context: tf.Tensor, state: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        return gru_update(product(context, self.kernel) + known, state, self.recurrent)


@serializable
class LSTMDecoderStep(SizedLayer):
    """Advances the decoder by one word (Xu et al., Eq. 8), with gates as in `BiLSTM`.

    Call arguments:
        context: `(batch, features)`, the previous context vector.
        hidden, cell: `(batch, units)`, the previous state.
        known: `(batch, 4 * units)`, the projection of the previous word, with the bias.

    Returns:
        The new `hidden` and `cell`.
    """

    def build(self, context_shape: Sequence[int]) -> None:
        shape = (context_shape[-1] + self.units, 4 * self.units)
        self.kernel = self.add_weight(shape, name="kernel")

    def step_matrices(self) -> list[keras.Variable]:
        return [self.kernel]

    def call(
        self, context: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, known: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        gates = product(tf.concat([context, hidden], axis=-1), self.kernel) + known
        enter, candidate, forget, leave = tf.split(gates, 4, axis=-1)
        cell = tf.sigmoid(forget + 1) * cell + tf.sigmoid(enter) * tf.tanh(candidate)
        return tf.sigmoid(leave) * tf.tanh(cell), cell


@serializable
class RecordEncoder(SizedLayer):
    """Reads the records with a GRU and joins each to its state (Jain et al., Eq. 6).

    Call arguments:
        records: `(batch, records, features)`, B, padded on the right.
        lengths: `(batch,)`, how many records are real; at least 1.

    Returns:
        c, `(batch, records, units + features)`, and the state at the last real record,
        `(batch, units)`. Padding comes after that record, so it changes neither.
    """

    def build(self, records_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((records_shape[-1], 3 * self.units), name="kernel")
        self.recurrent = self.add_weight((self.units, 3 * self.units), name="recurrent_kernel")
        self.bias = self.add_weight((3 * self.units,), "zeros", name="bias")

    def call(self, records: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        states = scan(
            lambda state, projected: gru_update(projected, state, self.recurrent),
            product(records, self.kernel) + self.bias,
            tf.zeros_like(records[:, 0, :1]) + tf.zeros(self.units, records.dtype),
            matrices=[self.recurrent],
        )
        return tf.concat([states, records], axis=-1), tf.gather(states, lengths - 1, batch_dims=1)


@serializable
class BiLSTM(SizedLayer):
    """Reads a sequence in both directions (Xu et al., Eq. 1 and 2).

    Each direction is one fused TensorFlow op, which spares a long source the cost of a loop.
    Gates lie in the order input, candidate, forget, output; 1 is added to the forget gate's bias.

    Call arguments:
        inputs: `(batch, length, features)`, padded on the right.
        lengths: `(batch,)`, at least 1.

    Returns:
        h, `(batch, length, 2 * units)`, of no meaning at padding; and d_h, `(batch, 2 * units)`,
        the forward state at the last position and the backward state at the first.
    """

    def build(self, inputs_shape: Sequence[int]) -> None:
        shape, directions = (inputs_shape[-1] + self.units, 4 * self.units), ("forward", "backward")
        self.kernels = [self.add_weight(shape, name=f"{name}_kernel") for name in directions]
        self.biases = [
            self.add_weight(shape[1:], "zeros", name=f"{name}_bias") for name in directions
        ]

    def call(self, inputs: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def reverse(sequence: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(sequence, lengths, seq_axis=1, batch_axis=0)

        forward, backward = self._read(inputs, 0), reverse(self._read(reverse(inputs), 1))
        ends = [tf.gather(forward, lengths - 1, batch_dims=1), backward[:, 0]]
        return tf.concat([forward, backward], axis=-1), tf.concat(ends, axis=-1)

    def _read(self, inputs: tf.Tensor, direction: int) -> tf.Tensor:
        start, no_peephole = tf.zeros((tf.shape(inputs)[0], self.units)), tf.zeros(self.units)
        # Not BlockLSTMV2: TensorFlow gives it this op's gradient, though its gates lie otherwise.
        states = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.shape(inputs, tf.int64)[1],
            x=tf.transpose(inputs, (1, 0, 2)),
            cs_prev=start,
            h_prev=start,
            w=self.kernels[direction].value,
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=self.biases[direction].value,
            forget_bias=1.0,
            cell_clip=-1.0,
        ).h
        return tf.transpose(states, (1, 0, 2))
