"""What every model, trained or not, offers to the API. No TensorFlow."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.text.phrases import Phrase
from tablesum_tf.text.tokens import Token

Source = TypeVar("Source")
Steps = Sequence[Phrase]  # A summary as it was written: the tokens of each step of the decoder.


def flatten(steps: Steps) -> list[Token]:
    return [token for step in steps for token in step]


@dataclasses.dataclass(frozen=True)
class Panel:
    """One heatmap: `values` of 0 to 1, with a label for each row and column."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: NDArray[np.float32]


class Summarizer(abc.ABC, Generic[Source]):
    """A source has an `id`, and `summaries` if it is to be learned from or scored."""

    name: str
    metric: str  # The score that progress reports show.

    @abc.abstractmethod
    def read(self, source: Any) -> list[Source]:
        """Reads a user's file or values, and makes them ready for `write`."""

    @abc.abstractmethod
    def write(self, sources: Sequence[Source]) -> list[Steps]:
        """Returns a summary for each source, in order."""

    @abc.abstractmethod
    def text(self, source: Source, steps: Steps) -> str:
        """Returns a summary as a person would write it."""

    @abc.abstractmethod
    def score(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
        """Returns the scores that this family is validated on."""

    @abc.abstractmethod
    def stored(self) -> StoredModel:
        """Returns all that the model folder must hold."""

    def panels(self, source: Source, steps: Steps) -> list[Panel]:
        """Shows where the model looked as it wrote each token; empty if it has no attention."""
        return []

    def details(self, source: Source, tokens: Sequence[Token]) -> dict[str, Any]:
        """Returns this family's own fields of a JSON Lines output row."""
        return {}
