"""One source, encoded for a network, and batches of them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.text.tokens import Token

Arrays = dict[str, NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Example:
    """Attributes:
    arrays: The network's inputs. Only their first axis varies, and zeros pad it.
    extension: Ids for the words that this source can copy and the vocabulary lacks.
    """

    arrays: Arrays
    extension: dict[Token, int]


def pad_batch(rows: Sequence[Arrays]) -> Arrays:
    batch = {}
    for name, first in rows[0].items():
        longest = max(len(row[name]) for row in rows)
        batch[name] = np.zeros((len(rows), longest, *first.shape[1:]), first.dtype)
        for index, row in enumerate(rows):
            batch[name][index, : len(row[name])] = row[name]
    return batch
