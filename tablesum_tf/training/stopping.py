"""Ends a run early, once its validations are perfect or flat.

The learning rate is still high then, and weights that stop there are noisy. So the rest of the
schedule is run in a few steps, a cool-down (Hägele et al., 2024, arXiv:2405.18392).
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

Row = Mapping[str, float]
_COOL_DOWN_SHARE = 0.25  # Of the steps before it.
# So that the average of the weights can follow, and a wording too rare to be validated can settle.
_MIN_COOL_DOWN_STEPS = 80
_LEAST_GAIN = 0.01  # A loss that falls by a smaller share of itself is flat.


class CoolDown(NamedTuple):
    """It begins after the validation at the step `start`. The `cause` is perfect or flat."""

    start: int
    cause: str

    @property
    def steps(self) -> int:
        return max(_MIN_COOL_DOWN_STEPS, round(_COOL_DOWN_SHARE * self.start))

    def hastened(self, progress: float, step: int) -> float:
        """The budget's `progress`, moved on so that it is 1 at the last of these steps."""
        if step >= self.start + self.steps:
            return 1.0
        return progress + (1 - progress) * (step - self.start) / self.steps


def find_cool_down(
    history: Sequence[Row], patience: int, rank: Callable[[Row], tuple[float, ...]]
) -> CoolDown | None:
    """It follows from the validations alone, so a resumed run finds the same one."""
    if not patience:
        return None
    for count, row in enumerate(history, 1):
        if row.get("exact") == 100:
            return CoolDown(int(row["step"]), "perfect")
        if count <= patience:
            continue
        earlier, latest = history[: count - patience], history[count - patience : count]
        scores_higher = max(map(rank, latest)) > max(map(rank, earlier))
        if not scores_higher and _lowest_loss(latest) >= (1 - _LEAST_GAIN) * _lowest_loss(earlier):
            return CoolDown(int(row["step"]), "flat")
    return None


def _lowest_loss(rows: Sequence[Row]) -> float:
    return min(row["loss"] for row in rows)
