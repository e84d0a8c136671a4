"""Where Keras 3.16 must be overruled to train on several devices as it does on one.

These are the only uses of its private names. tests/test_distribution.py covers both.
"""

from typing import Any

import keras


class DistributableModel(keras.Model):
    """For a model that is already built, and whose step sums the replicas' gradients itself."""

    def compile(self, optimizer: keras.optimizers.Optimizer, **options: Any) -> None:
        # Keras clips each replica's gradients and sums them after; the limit is for the sum.
        optimizer._all_reduce_sum_gradients = lambda pairs: pairs
        super().compile(optimizer=optimizer, **options)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Keras would average the replicas' first batches, which differ in shape, and fail."""
