"""Opens TensorBoard's event file, and explains a failure to write it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from tablesum_tf import files
from tablesum_tf.errors import TablesumError


@contextlib.contextmanager
def logging_to(logs: Path) -> Iterator[None]:
    """Makes `logs` the place of `tf.summary`'s events."""
    with files.writing(logs):
        logs.mkdir(exist_ok=True)
    with explaining_failure(logs):
        writer = tf.summary.create_file_writer(str(logs))
        try:
            with writer.as_default():
                yield
        finally:
            with contextlib.suppress(tf.errors.OpError):  # Leaving `as_default` has flushed.
                writer.close()


@contextlib.contextmanager
def explaining_failure(logs: Path) -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        if isinstance(error.__context__, TablesumError):  # A last flush failed for the same cause.
            raise error.__context__ from None
        if str(logs) not in error.message:
            raise
        cause = error.message.partition(";")[2].strip().splitlines()[:1] or ["the write failed"]
        raise TablesumError(f"Cannot write {logs}: {cause[0]}. {files.NO_ROOM}") from error
