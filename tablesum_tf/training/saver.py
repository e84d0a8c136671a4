"""Writes a run's checkpoint, model and card, in an order that a kill cannot spoil."""

from typing import Any

import numpy as np

from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.folder import write_model
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.training.run_folder import Card, RunFolder, RunState
from tablesum_tf.training.trainer import Trainer


class Saver:
    def __init__(
        self, model: NeuralSummarizer[Any], trainer: Trainer, folder: RunFolder, card: Card
    ) -> None:
        self._model, self._trainer, self.folder, self._card = model, trainer, folder, card
        self.has_saved = False

    def begin(self, state: RunState) -> None:
        """Saves a new run before its examples are encoded. A resume needs the model's parts."""
        if not self.folder.has_checkpoint():
            write_model(self.folder.model_dir, self._model.stored())
            self.folder.save(state, self._trainer.checkpoint_variables())
        self._card.write(self.folder.model_dir, state)

    def save(self, state: RunState) -> None:
        """The checkpoint comes first: a resume can make the model from it, but not the reverse."""
        self.require_finite(state)
        self.folder.save(state, self._trainer.checkpoint_variables())
        if state.keeps_present_weights():
            with self._trainer.averaged_weights():
                write_model(self.folder.model_dir, self._model.stored())
        self._card.write(self.folder.model_dir, state)
        self.has_saved = True

    def require_finite(self, state: RunState) -> None:
        variables = self._trainer.checkpoint_variables().values()
        if not all(np.isfinite(variable.numpy()).all() for variable in variables):
            raise self.diverged(state)

    def diverged(self, state: RunState) -> TablesumError:
        return TablesumError(
            f"The loss or a weight stopped being finite at step {state.step}. Whatever was "
            f"saved in {self.folder.model_dir} before is unharmed. Train again, in a new folder, "
            "with a lower --learning_rate or with --clip_norm."
        )
