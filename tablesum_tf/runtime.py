"""The process: starts TensorFlow, quietly and only once something needs it, and takes signals."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

from tablesum_tf.errors import TablesumError


@contextlib.contextmanager
def on_stop_signals(handler: Any) -> Iterator[None]:
    """Gives Ctrl-C and SIGTERM to `handler` for the time of the block, in the main thread."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


def start_tensorflow() -> None:
    held: list[int] = []  # An import that is interrupted may swallow the signal, or crash.
    with on_stop_signals(lambda number, _: held.append(number)):
        if "tensorflow" not in sys.modules:
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
            os.environ.setdefault("KERAS_BACKEND", "tensorflow")
            if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
                _import_silently()
        import keras
    if held:
        signal.raise_signal(held[0])
    if keras.backend.backend() != "tensorflow":
        raise TablesumError("tablesum_tf needs Keras on TensorFlow. Set KERAS_BACKEND=tensorflow.")


def _import_silently() -> None:
    """TensorFlow's C++ writes to descriptor 2 before it reads its log level."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import tensorflow  # noqa: F401
    finally:
        os.dup2(saved, 2)
        os.close(saved)
