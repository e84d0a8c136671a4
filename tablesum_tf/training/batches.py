"""Length-bucketed batches, as a function of the seed and the step alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tablesum_tf.backends.keras import batch_specs
from tablesum_tf.modeling.preprocessor import pad_batch
from tablesum_tf.text.vocabulary import PAD
from tablesum_tf.training.example_store import ExampleStore

_MAX_TARGET_BANDS, _MAX_SOURCE_BANDS = 7, 3
_BATCHES_PER_BUCKET = 8  # About this many at least, or short last batches would be the rule.


class Batches:
    """Shuffles and buckets example numbers by length, then fetches each batch whole."""

    def __init__(self, store: ExampleStore, size: int, seed: int) -> None:
        self._store, self._size, self._seed = store, size, seed
        targets = np.array(store.lengths["targets"])
        sources = np.sum([store.lengths[name] for name in store.lengths if name != "targets"], 0)
        buckets = max(1, len(targets) // (size * _BATCHES_PER_BUCKET))
        target_bands = min(buckets, _MAX_TARGET_BANDS)
        source_bands = min(buckets // target_bands, _MAX_SOURCE_BANDS)
        self._buckets = _band(targets, target_bands) * source_bands + _band(sources, source_bands)
        self.steps_per_epoch = int(np.ceil(np.bincount(self._buckets) / size).sum())
        self.mean_tokens = float(targets.sum() / self.steps_per_epoch)

    def starting_at(self, step: int, shards: Sequence[int] = (0,), of: int = 1) -> tf.data.Dataset:
        """The endless batches from `step` on: the same as a run that never stopped would see.

        Each batch is dealt into `of` shards, and those named in `shards` are served in turn.
        """

        def deal(numbers: tf.Tensor, _buckets: tf.Tensor) -> tf.data.Dataset:
            own = tf.data.Dataset.from_tensor_slices(list(shards))
            return own.map(lambda shard: numbers[shard::of])

        epoch, offset = divmod(step, self.steps_per_epoch)
        numbers = tf.data.Dataset.counter(epoch).flat_map(self._epoch).skip(offset)
        numbers = numbers.flat_map(deal) if of > 1 else numbers
        return numbers.map(self._fetch).prefetch(2 * len(shards))

    def distributed(self, step: int, strategy: Any) -> Any:
        """As `starting_at`, with each worker reading only the shards of its own devices."""

        def for_worker(context: tf.distribute.InputContext) -> tf.data.Dataset:
            devices = context.num_replicas_in_sync // context.num_input_pipelines
            first = context.input_pipeline_id * devices
            return self.starting_at(step, range(first, first + devices), replicas)

        if (replicas := strategy.num_replicas_in_sync) == 1:
            return self.starting_at(step)
        return strategy.distribute_datasets_from_function(for_worker)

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

    def _fetch(self, numbers: tf.Tensor, *_buckets: tf.Tensor) -> dict[str, tf.Tensor]:
        def read(numbers: NDArray[np.int32]) -> list[NDArray[Any]]:
            rows = [self._store[number] for number in numbers.tolist()]
            return list(pad_batch(rows or [filler]).values())

        # For a shard with no example: a source, with a target that is padding and adds no loss.
        filler = {**self._store.sample, "targets": np.array([PAD], np.int32)}
        specs = batch_specs(pad_batch([self._store.sample]))
        arrays = tf.numpy_function(read, [numbers], [spec.dtype for spec in specs.values()])
        return {
            name: tf.ensure_shape(array, spec.shape)
            for (name, spec), array in zip(specs.items(), arrays, strict=True)
        }


def _band(lengths: NDArray[Any], bands: int) -> NDArray[np.int64]:
    """Numbers each length's band from 0, with about as many lengths in each."""
    cuts = np.quantile(lengths, np.arange(1, bands) / bands)
    return np.searchsorted(cuts, lengths).astype(np.int64)
