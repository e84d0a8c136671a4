"""The devices and processes that share a run."""

import contextlib
import functools
import signal
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tablesum_tf.data import digest
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.runtime import on_stop_signals
from tablesum_tf.training.cluster import read_cluster

_LOST = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


class Workers:
    """By default, one process with one device. Only the chief validates and writes.

    Every worker must call `gather`, `wait`, `part` and `require_same` at the same points.
    """

    def __init__(self, strategy: Any = None, count: int = 1, is_chief: bool = True) -> None:
        self.strategy = strategy or tf.distribute.get_strategy()
        self.count, self.is_chief = count, is_chief
        self._gather = tf.function(
            lambda row: self.strategy.gather(self.strategy.run(tf.identity, (row,)), axis=0),
            input_signature=[tf.TensorSpec([1, None], tf.float64)],
            autograph=False,
        )

    def gather(self, values: Sequence[float]) -> NDArray[np.float64]:
        """`(replicas, len(values))`: what each worker gave, the chief's first."""
        row = np.array([values], np.float64)
        return row if self.count == 1 else np.asarray(self._gather(row))

    def wait(self) -> None:
        self.gather([0])

    def part(self) -> None:
        """A last `wait`. The first worker to leave it may break it for the others."""
        with contextlib.suppress(*_LOST):
            self.wait()

    def require_same(self, facts: Mapping[str, Any]) -> None:
        rows = self.gather([int(digest(value)[:12], 16) for value in facts.values()])
        for name, column in zip(facts, rows.T, strict=True):
            if (column != column[0]).any():
                self.part()
                raise TablesumError(
                    f"The workers differ in {name}. Give each the same command, data and number "
                    "of devices, and a --model_dir that is one folder on a shared file system."
                )

    @contextlib.contextmanager
    def explaining_loss_of_contact(self) -> Iterator[None]:
        try:
            yield
        except _LOST as error:
            if self.count == 1:
                raise
            raise TablesumError(
                "Another worker has stopped or cannot be reached. Start all workers again with "
                "the same command, and they go on from the last checkpoint."
            ) from error


@functools.cache  # A process can join a cluster only once.
def assemble(strategy: str) -> Workers:
    if strategy == "single":
        return Workers()
    workers = _mirror() if strategy == "mirrored" else _join_cluster()
    log.info("Devices that share each batch: %d.", workers.strategy.num_replicas_in_sync)
    return workers


def _mirror() -> Workers:
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return Workers(tf.distribute.MirroredStrategy([device.name for device in devices]))


def _join_cluster() -> Workers:
    addresses, place = read_cluster()
    log.info("This is %s. Waiting for all of %s.", addresses[place], ", ".join(addresses))
    try:
        with on_stop_signals(signal.SIG_DFL):  # Python's handlers cannot run during the wait.
            strategy = tf.distribute.MultiWorkerMirroredStrategy()
    except RuntimeError as error:
        raise TablesumError(
            "--strategy=multi_worker must come before any other use of TensorFlow in a process. "
            "Call `train` first, or in a new process."
        ) from error
    except tf.errors.OpError as error:
        raise TablesumError(
            f"Cannot join the cluster as {addresses[place]}: {error.message.splitlines()[0]}. "
            "Check that the port is free and TF_CONFIG is right, and start all workers again."
        ) from error
    return Workers(strategy, len(addresses), place == 0)
