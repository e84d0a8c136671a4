"""Starts TensorFlow, quietly and only once something needs it."""

import os
import sys

from tablesum_tf.errors import TablesumError


def start_tensorflow() -> None:
    if "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ.setdefault("KERAS_BACKEND", "tensorflow")
        if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
            _import_silently()
    import keras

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
