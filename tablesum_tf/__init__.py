"""Turns tables and documents into short text. `docs/python.md` lists the public names."""

import importlib
from typing import Any

from tablesum_tf.api.functions import parse, score, train
from tablesum_tf.api.model import Model, convert, load
from tablesum_tf.errors import TablesumError

__all__ = ["Model", "TablesumError", "convert", "load", "parse", "score", "train"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """`layers` imports TensorFlow, so it waits until it is asked for."""
    if name == "layers":
        return importlib.import_module("tablesum_tf.layers")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
