"""What `train` needs of a family's data."""

import abc
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tablesum_tf.data import Arrays
from tablesum_tf.modeling.folder import StoredModel, write_model
from tablesum_tf.modeling.preprocessor import Preprocessor
from tablesum_tf.modeling.summarizer import Summarizer

BELOW_BASELINE = (
    "%s scores below %s, which learns nothing, so do not rely on it. Train longer with "
    "--max_minutes, add examples, or check that the data holds all that the texts say."
)


class Dataset(abc.ABC):
    """Training and validation sources, read and checked.

    Attributes:
        count: How many sources `training` has.
        hashes: What tells this data from other data, for resuming.
        base: The model to start from, if any.
        guide: The template that the network is to keep beside it, if any.
    """

    training: Iterable[Any]
    held_out: Sequence[Any]
    count: int
    hashes: dict[str, str]
    base: StoredModel | None
    guide: Mapping[str, Any] | None = None

    @abc.abstractmethod
    def suggest(self, name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings that follow from the data, unless the user has named them."""

    def suggest_budget(
        self, name: str, settings: Mapping[str, Any], minutes: float | None
    ) -> dict[str, Any]:
        """For a user who has set no limit, or only `minutes`."""
        return {}

    def complete(self, settings: Mapping[str, Any], scratch: Path, shorten: Any) -> None:  # noqa: B027
        """Does any slow preparation, keeping its results in `scratch` for a resume. `shorten` is
        the selector's for `--select`, or None."""

    @abc.abstractmethod
    def fit_preprocessor(self, name: str, settings: Mapping[str, Any]) -> Preprocessor[Any]:
        """That of a new network."""

    def initial_weights(self, preprocessor: Any, weights: Arrays) -> Arrays:
        """A new network's `weights`, whose first rows and columns are now those of `base`."""
        for name, inherited in self.base.weights.items() if self.base else ():
            if name in weights:  # An extractive model takes no tagger from a compressive one.
                weights[name][tuple(map(slice, inherited.shape))] = inherited
        return weights

    @abc.abstractmethod
    def baseline(self, settings: Mapping[str, Any]) -> Summarizer[Any]:
        """The model, if it is no network."""

    @abc.abstractmethod
    def rivals(self) -> list[Summarizer[Any]]:
        """The baselines of the closing report."""

    def store(self, model: Any, folder: Path) -> None:
        """Writes the `baseline`."""
        write_model(folder, model.stored())

    def verdict(self, model: Summarizer[Any], folder: Path) -> list[str]:
        """The closing report's lines on what was learned, if there is more to say than scores.
        It may leave files for the user in the model's `folder`."""
        return []

    def notes(self) -> dict[str, str]:
        """Files for the user to find in the model folder, by name."""
        return {}
