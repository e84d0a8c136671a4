from collections.abc import Sequence

import keras
import tensorflow as tf

from tablesum_tf.layers.sized import SizedLayer


@keras.saving.register_keras_serializable("tablesum_tf")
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
