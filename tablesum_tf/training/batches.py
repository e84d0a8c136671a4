"""Length-bucketed batches, as a function of the seed and the step alone."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tablesum_tf.modeling.example import pad_batch
from tablesum_tf.modeling.neural import array_specs
from tablesum_tf.training.example_store import ExampleStore

_MOST_TARGET_BANDS, _MOST_SOURCE_BANDS = 7, 3
_BATCHES_PER_BUCKET = 8  # About this many at least, or short last batches would be the rule.


class Batches:
    """Shuffles and buckets example numbers by length, then fetches each batch whole."""

    def __init__(self, store: ExampleStore, size: int, seed: int) -> None:
        self._store, self._size, self._seed = store, size, seed
        targets = np.array(store.lengths["targets"])
        sources = np.sum([store.lengths[name] for name in store.lengths if name != "targets"], 0)
        buckets = max(1, len(targets) // (size * _BATCHES_PER_BUCKET))
        target_bands = min(buckets, _MOST_TARGET_BANDS)
        source_bands = min(buckets // target_bands, _MOST_SOURCE_BANDS)
        self._buckets = _band(targets, target_bands) * source_bands + _band(sources, source_bands)
        self.steps_per_epoch = int(np.ceil(np.bincount(self._buckets) / size).sum())
        self.mean_tokens = float(targets.sum() / self.steps_per_epoch)

    def starting_at(self, step: int) -> tf.data.Dataset:
        """The endless batches from `step` on: the same as a run that never stopped would see."""
        epoch, offset = divmod(step, self.steps_per_epoch)
        numbers = tf.data.Dataset.counter(epoch).flat_map(self._epoch).skip(offset)
        return numbers.map(self._fetch).prefetch(2)

    def _epoch(self, epoch: tf.Tensor) -> tf.data.Dataset:
        order = tf.random.experimental.stateless_shuffle(
            tf.range(len(self._buckets)), seed=tf.stack([tf.cast(self._seed, tf.int64), epoch])
        )
        buckets = tf.gather(self._buckets, order)
        return tf.data.Dataset.from_tensor_slices((order, buckets)).group_by_window(
            lambda number, bucket: bucket,
            lambda bucket, window: window.batch(self._size),
            self._size,
        )

    def _fetch(self, numbers: tf.Tensor, _buckets: tf.Tensor) -> dict[str, tf.Tensor]:
        def read(numbers: NDArray[np.int32]) -> list[NDArray[Any]]:
            return list(pad_batch([self._store[number] for number in numbers.tolist()]).values())

        specs = array_specs(self._store.sample, 2)
        arrays = tf.numpy_function(read, [numbers], [spec.dtype for spec in specs.values()])
        return {
            name: tf.ensure_shape(array, spec.shape)
            for (name, spec), array in zip(specs.items(), arrays, strict=True)
        }


def _band(lengths: NDArray[np.int64], bands: int) -> NDArray[np.int64]:
    """Numbers each length's band from 0, with about as many lengths in each."""
    cuts = np.quantile(lengths, np.arange(1, bands) / bands)
    return np.searchsorted(cuts, lengths).astype(np.int64)
