"""The callback that steers a run: learning rate, validation, saving and stopping."""

import math
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tablesum_tf.errors import TablesumError
from tablesum_tf.training.learner import Learner
from tablesum_tf.training.progress import ProgressBar
from tablesum_tf.training.run_folder import RunFolder, RunState
from tablesum_tf.training.schedule import Schedule
from tablesum_tf.training.validation import Validation

_VALIDATIONS = 10
_CHECKPOINT_SECONDS = 45
_STEPS_TO_TIME = 10
_STEPS_PER_POINT = 20  # Of the TensorBoard loss curve.


class Supervisor(keras.callbacks.Callback):
    """Keeps all that it knows in `state`, so that a resumed run carries on where this one stops.

    Args:
        save_model: Writes the network's present weights as the model.
    """

    model: Learner

    def __init__(
        self,
        state: RunState,
        schedule: Schedule,
        validation: Validation,
        folder: RunFolder,
        save_model: Callable[[], None],
    ) -> None:
        super().__init__()
        self.state, self.interrupted = state, False
        self._schedule, self._validation = schedule, validation
        self._folder, self._save_model = folder, save_model
        self._losses: list[float] = []  # Since the last validation.
        self._progress = self._measure_progress()

    def has_work(self) -> bool:
        """False if the run finished and its budget has not grown since."""
        finished = self.state.finished
        return not finished or (finished != self._schedule.budget.to_json() and self._progress < 1)

    def on_train_begin(self, logs: Any = None) -> None:
        self._clock_zero = time.monotonic() - self.state.seconds
        self._saved_at = self.state.seconds
        self._bar = ProgressBar()
        self.state.finished = None

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._rate = self._schedule.learning_rate(self.state.step, self._progress)
        self.model.optimizer.learning_rate.assign(self._rate)
        self._coverage_weight = self._schedule.coverage_weight(self._progress)
        self.model.coverage_weight.assign(self._coverage_weight)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        state, before = self.state, self._progress
        state.step += 1
        self._record_loss(float(logs["loss"]), float(logs["coverage"]))
        self._read_clock()
        self._estimate_time(batch)
        self._progress = self._measure_progress()
        if self._progress >= 1:
            state.finished = self._schedule.budget.to_json()

        if every := self._schedule.budget.validate_every:
            due = state.step % every == 0
        else:
            due = int(self._progress * _VALIDATIONS) > int(before * _VALIDATIONS)
        stale = state.seconds - self._saved_at > _CHECKPOINT_SECONDS
        if due or state.finished:
            self._save(validate=True)
        elif stale or self.interrupted:
            self._save(validate=False)
        self.model.stop_training = bool(state.finished) or self.interrupted

    def on_train_end(self, logs: Any = None) -> None:
        self._bar.close()

    def _read_clock(self) -> None:
        self.state.seconds = time.monotonic() - self._clock_zero

    def _measure_progress(self) -> float:
        # Leave time for the last validation, which is part of the budget.
        seconds = self.state.seconds + 1.5 * self.state.validation_seconds
        return self._schedule.progress(self.state.step, seconds)

    def _estimate_time(self, batch: int) -> None:
        """The first step also builds the graph, so the timing starts after it."""
        if batch == 0:
            self._first_step_at = self.state.seconds
        elif batch == _STEPS_TO_TIME:
            minutes = (self.state.seconds - self._first_step_at) / batch / 60
            left = max(self._schedule.steps - self.state.step, 0)
            self._bar.estimate(minutes * self._schedule.steps_per_epoch, minutes * left)

    def _record_loss(self, loss: float, coverage: float) -> None:
        if not math.isfinite(loss):
            raise self._diverged()
        self._losses.append(loss)
        recent = float(np.mean(self._losses[-_STEPS_PER_POINT:]))
        self._bar.update(self._progress, self.state.step, recent)
        if self.state.step % _STEPS_PER_POINT == 0 or self.state.step == 1:
            tf.summary.scalar("train/loss", recent, self.state.step)
            tf.summary.scalar("train/learning_rate", self._rate, self.state.step)
            tf.summary.scalar("train/coverage_loss", coverage, self.state.step)

    def _diverged(self) -> TablesumError:
        self._bar.close()
        return TablesumError(
            f"The loss or a weight stopped being finite at step {self.state.step}. Whatever was "
            f"saved in {self._folder.model_dir} before is unharmed. Train again, in a new folder, "
            "with a lower --learning_rate or with --clip_norm."
        )

    def _save(self, validate: bool) -> None:
        """Writes the model before the checkpoint: a kill in between only repeats some steps."""
        if not all(np.isfinite(weight.numpy()).all() for weight in self.model.network.weights):
            raise self._diverged()
        with self.model.averaged_weights():
            if validate:
                self._validate()
            if self.state.best is None or self.state.best["step"] == self.state.step:
                self._save_model()
        self._read_clock()
        self._folder.save(self.state, self.model.checkpoint_variables())
        self._saved_at = self.state.seconds
        tf.summary.flush()

    def _validate(self) -> None:
        state, started = self.state, self.state.seconds
        scores = self._validation(state.step)
        self._read_clock()
        state.validation_seconds = state.seconds - started
        row = {
            "step": state.step,
            "epoch": state.step / self._schedule.steps_per_epoch,
            "minutes": state.seconds / 60,
            "train_loss": float(np.mean(self._losses)),
            **scores,
        }
        if self._coverage_weight:
            row["coverage_weight"] = self._coverage_weight
        self._losses.clear()
        state.history.append(row)
        model = self._validation.model
        if state.best is None or model.rank(row) >= model.rank(state.best):
            state.best = row
        self._bar.report(row, model.metric)
