"""How far a run is through its budget, and the learning rate that follows."""

import dataclasses

from tablesum_tf.options import Budget, TrainingOptions

_WARMUP_STEPS, _WARMUP_SHARE = 100, 0.05
_VALIDATIONS, _VALIDATION_SHARE = 10, 0.2


@dataclasses.dataclass(frozen=True)
class Schedule:
    options: TrainingOptions
    budget: Budget
    steps_per_epoch: int

    @property
    def steps(self) -> int:
        """The limit on steps; 0 if there is none."""
        limits = (self.budget.max_steps, self.budget.max_epochs * self.steps_per_epoch)
        return min((limit for limit in limits if limit), default=0)

    def progress(self, step: int, seconds: float) -> float:
        """From 0 to 1.

        With limits on both steps and time, the clock counts only in its second half, at double
        speed. So a run whose steps fit the time is repeatable, and a slower one still decays to 0.
        """
        steps = self.steps
        by_time = seconds / (60 * self.budget.max_minutes) if self.budget.max_minutes else 0.0
        return min(1.0, max(step / steps, 2 * by_time - 1) if steps else by_time)

    def validation_is_due(
        self, step: int, before: float, progress: float, seconds: float = 0
    ) -> bool:
        """After `step`, which began at the progress `before`. If one takes so many `seconds` that
        they would eat the minutes, there are fewer."""
        if every := self.budget.validate_every:
            return step % every == 0 or progress >= 1
        count = _VALIDATIONS
        if seconds and self.budget.max_minutes:
            count = min(count, int(_VALIDATION_SHARE * 60 * self.budget.max_minutes / seconds))
        return int(progress * count) > int(before * count) or progress >= 1

    def coverage_weight(self, progress: float) -> float:
        """Late, because attention that is punished from the start never learns where to look."""
        return self.options.coverage_weight if progress >= self.options.coverage_from else 0.0

    def learning_rate(self, step: int, progress: float) -> float:
        if not self.options.decay:
            return self.options.learning_rate
        warmup = max((step + 1) / _WARMUP_STEPS, progress / _WARMUP_SHARE)
        return self.options.learning_rate * min(1.0, warmup) * (1 - progress)
