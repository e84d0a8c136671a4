"""Trains any neural summarizer through `model.fit`, from where its folder left off."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from tablesum_tf.errors import Stopped, log
from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.runtime import on_stop_signals
from tablesum_tf.training import events
from tablesum_tf.training.batches import Batches
from tablesum_tf.training.card import Card
from tablesum_tf.training.example_store import ExampleStore
from tablesum_tf.training.learner import Learner
from tablesum_tf.training.options import Budget, TrainingOptions
from tablesum_tf.training.run_folder import RunFolder
from tablesum_tf.training.saver import Saver
from tablesum_tf.training.schedule import Schedule
from tablesum_tf.training.supervisor import Supervisor
from tablesum_tf.training.team import Team
from tablesum_tf.training.validation import Validation


def fit(
    model: NeuralSummarizer[Any],
    training: Iterable[Any],
    validation: Sequence[Any],
    options: TrainingOptions,
    budget: Budget,
    folder: RunFolder,
    card: Card,
    team: Team | None = None,
) -> None:
    """Leaves the weights with the best validation score in `folder`. Sources have `summaries`.

    `model` must have been made in the scope of the `team`'s strategy.
    """
    team = team or Team()
    with team.strategy.scope():
        learner = Learner(model.network, options)
    state = folder.restore(learner.checkpoint_variables())
    team.require_same({"the checkpoint that they see": state.step})
    saver = Saver(model, learner, folder, card)
    if team.is_chief:
        saver.begin(state)
    if state.finished != budget.to_json():
        pairs = ((source, summary) for source in training for summary in source.summaries)
        kept = folder.examples if team.is_chief else None
        store = ExampleStore(pairs, lambda pair: model.training_arrays(*pair), kept)
        with contextlib.closing(store):
            batches = Batches(store, options.batch_size, options.seed)
            learner.mean_tokens = batches.mean_tokens
            schedule = Schedule(options, budget, batches.steps_per_epoch)
            supervisor = Supervisor(state, schedule, Validation(model, validation), saver, team)
            supervisor.set_model(learner)
            with (
                events.logging_to(folder.logs) if team.is_chief else contextlib.nullcontext(),
                on_stop_signals(lambda *_: supervisor.interrupt()),
            ):
                if supervisor.catch_up():
                    dataset = batches.distributed(state.step, team.strategy)
                    learner.fit(dataset, callbacks=[supervisor], verbose=0, shuffle=False)
                team.part()  # No worker leaves before the chief has saved.
    if not state.finished:
        log.warning("Stopped and saved at step %d. Run the same command to go on.", state.step)
        raise Stopped
    if team.is_chief:
        folder.examples.unlink(missing_ok=True)
        if not saver.has_saved:
            log.info("The run is finished. A larger budget would extend it.")
