"""Length-bucketed batches, as a function of the seed and the step alone."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tablesum_tf.modeling.example import pad_batch
from tablesum_tf.modeling.neural import array_specs
from tablesum_tf.training.example_store import ExampleStore

_MOST_BUCKETS = 10
_BATCHES_PER_BUCKET = 8  # At least this many, or short last batches would be the rule.


class Batches:
    """Shuffles and buckets example numbers by target length, then fetches each batch whole."""

    def __init__(self, store: ExampleStore, size: int, seed: int) -> None:
        self._store, self._size, self._seed = store, size, seed
        self._lengths = lengths = np.array(store.lengths["targets"], np.int32)
        buckets = int(np.clip(len(lengths) // (size * _BATCHES_PER_BUCKET), 1, _MOST_BUCKETS))
        cuts = np.quantile(lengths, np.arange(1, buckets + 1) / buckets)
        self._boundaries = np.unique(cuts.astype(int) + 1).tolist()
        counts = np.bincount(np.searchsorted(self._boundaries, lengths, side="right"))
        self.steps_per_epoch = int(np.ceil(counts / size).sum())
        self.mean_tokens = float(lengths.sum() / self.steps_per_epoch)

    def starting_at(self, step: int) -> tf.data.Dataset:
        """The endless batches from `step` on: the same as a run that never stopped would see."""
        epoch, offset = divmod(step, self.steps_per_epoch)
        numbers = tf.data.Dataset.counter(epoch).flat_map(self._epoch).skip(offset)
        return numbers.map(self._fetch).prefetch(2)

    def _epoch(self, epoch: tf.Tensor) -> tf.data.Dataset:
        order = tf.random.experimental.stateless_shuffle(
            tf.range(len(self._lengths)), seed=tf.stack([tf.cast(self._seed, tf.int64), epoch])
        )
        lengths = tf.constant(self._lengths)
        return tf.data.Dataset.from_tensor_slices(order).bucket_by_sequence_length(
            lambda number: lengths[number],
            self._boundaries,
            [self._size] * (len(self._boundaries) + 1),
        )

    def _fetch(self, numbers: tf.Tensor) -> dict[str, tf.Tensor]:
        def read(numbers: NDArray[np.int32]) -> list[NDArray[Any]]:
            return list(pad_batch([self._store[number] for number in numbers.tolist()]).values())

        specs = array_specs(self._store.sample, 2)
        arrays = tf.numpy_function(read, [numbers], [spec.dtype for spec in specs.values()])
        return {
            name: tf.ensure_shape(array, spec.shape)
            for (name, spec), array in zip(specs.items(), arrays, strict=True)
        }
