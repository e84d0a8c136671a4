"""The progress bar. Keras's own counts steps in an epoch, and a budget in minutes has none."""

import logging

from tqdm import tqdm

from tablesum_tf.errors import log


class ProgressBar:
    """Draws on standard error if that is a terminal. Validations are logged either way."""

    def __init__(self) -> None:
        self._bar = tqdm(
            total=1.0,
            bar_format="{percentage:3.0f}% |{bar}| {elapsed} {desc}",
            disable=None if log.isEnabledFor(logging.INFO) else True,
            miniters=0,
            mininterval=0.5,
            leave=False,
        )

    def update(self, progress: float, step: int, loss: float) -> None:
        self._bar.set_description_str(f"step {step}, loss {loss:.3f}", refresh=False)
        self._bar.update(progress - self._bar.n)

    def report(self, row: dict[str, float], metric: str) -> None:
        self._bar.clear()
        log.info(
            "Step %d, epoch %.1f, %.1f min: loss %.3f, validation loss %.3f, %s %.2f",
            *(row[name] for name in ("step", "epoch", "minutes", "train_loss", "loss")),
            metric.upper(),
            row[metric],
        )

    def estimate(self, epoch_minutes: float, minutes_left: float) -> None:
        self._bar.clear()
        rest = f", and the remaining steps {_duration(minutes_left)}" if minutes_left else ""
        log.info("At this rate an epoch takes %s%s.", _duration(epoch_minutes), rest)

    def close(self) -> None:
        self._bar.close()


def _duration(minutes: float) -> str:
    for unit, size in (("days", 1440), ("hours", 60), ("minutes", 1)):
        if minutes >= 2 * size:
            return f"{minutes / size:.1f} {unit}"
    return f"{60 * minutes:.1f} seconds"
