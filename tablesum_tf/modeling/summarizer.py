"""What every model, trained or not, offers to the API. No TensorFlow."""

import abc
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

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


class Spot(NamedTuple):
    """A record or a word: what attention chooses between. A word is one cell with no name."""

    label: str
    cells: Sequence[tuple[str, str]]


@dataclasses.dataclass(frozen=True)
class Trace:
    """How each token of a summary came about.

    Attributes:
        attention: `(tokens, spots)`.
        gates: Each kind of gate, `(tokens, spots)`, from 0 for shut to 1 for open.
        copying: `(tokens,)`, 1 - p_gen; None if the model cannot copy.
        origins: For each token, the spot and cell that it was copied from, or None.
    """

    spots: Sequence[Spot]
    attention: NDArray[np.float32]
    gates: dict[str, NDArray[np.float32]]
    copying: NDArray[np.float32] | None
    origins: Sequence[tuple[int, int] | None]


class Summarizer(abc.ABC, Generic[Source]):
    """A source has an `id`, and `summaries` if it is to be learned from or scored."""

    name: str
    metric: str  # The score that progress reports show.

    @abc.abstractmethod
    def read(self, source: Any) -> Iterable[Source]:
        """Reads and checks all of a user's file or values, and makes them ready for `write`.

        The result can be iterated more than once, and is not held in memory.
        """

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

    def trace(self, source: Source, steps: Steps) -> Trace | None:
        """None if there is no attention to show."""
        return None

    def details(self, sources: Sequence[Source], written: Sequence[Steps]) -> list[dict[str, Any]]:
        """Returns the fields of each JSON Lines output row that follow its `summary`."""
        return [{"tokens": [token.text for token in flatten(steps)]} for steps in written]

    def findings(self) -> list[str]:
        """Returns lines for the closing report on what training found in the data."""
        return []

    def checks(self, sources: Sequence[Source], texts: Sequence[str]) -> dict[str, float]:
        """Returns what validation measures against the sources themselves, from 0 to 100."""
        return {}
