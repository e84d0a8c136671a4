"""Turns tables into short text. `docs/python.md` lists the public names; the rest may change."""

from tablesum_tf.api.loading import Model, load
from tablesum_tf.api.scoring import score
from tablesum_tf.api.training import train
from tablesum_tf.errors import TablesumError

__all__ = ["Model", "TablesumError", "load", "score", "train"]
__version__ = "0.1.0"
