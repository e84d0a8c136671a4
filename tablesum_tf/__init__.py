"""Turns tables and documents into short text. `docs/python.md` lists the public names."""

from tablesum_tf.api.loading import load
from tablesum_tf.api.model import Model
from tablesum_tf.api.parsing import parse
from tablesum_tf.api.scoring import score
from tablesum_tf.api.training import train
from tablesum_tf.errors import TablesumError

__all__ = ["Model", "TablesumError", "load", "parse", "score", "train"]
__version__ = "0.1.0"
