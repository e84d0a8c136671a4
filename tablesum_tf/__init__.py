"""Turns tables and documents into short text. `docs/python.md` lists the public names."""

import importlib
from typing import Any

from tablesum_tf.api.checking import check
from tablesum_tf.api.functions import parse, score, train
from tablesum_tf.api.model import Model, convert, load
from tablesum_tf.errors import TablesumError

__all__ = ["Model", "TablesumError", "check", "convert", "load", "parse", "score", "train"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """These import TensorFlow, so they wait until they are asked for."""
    if name in ("layers", "research"):
        return importlib.import_module(f"tablesum_tf.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
