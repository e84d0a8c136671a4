"""What `train` needs of a model family: from a user's data to a model that can learn from it."""

import abc
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tablesum_tf.modeling.summarizer import Summarizer


class TrainingData(abc.ABC):
    """Attributes:
    count: How many sources `training` has.
    hashes: What tells this data from other data, for resuming.
    """

    training: Iterable[Any]
    held_out: Sequence[Any]
    count: int
    hashes: dict[str, str]

    @abc.abstractmethod
    def suggest(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings that follow from the data, unless the user has named them."""

    def complete(self, settings: Mapping[str, Any], scratch: Path) -> None:  # noqa: B027
        """Does any slow preparation, keeping its results in `scratch` for a resume."""

    @abc.abstractmethod
    def new_model(self, name: str, settings: Mapping[str, Any]) -> Summarizer[Any]:
        """A baseline, ready to use, or a network that is still to be trained."""

    def baseline(self, name: str) -> Summarizer[Any]:
        """The one for the closing report."""
        return self.new_model(name, {})

    def notes(self) -> dict[str, str]:
        """Files for the user to find in the model folder, by name."""
        return {}
