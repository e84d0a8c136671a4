"""Trains any neural summarizer through `model.fit`, from where its folder left off."""

import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from tablesum_tf.errors import log
from tablesum_tf.modeling.folder import write_model
from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.training.batches import Batches
from tablesum_tf.training.card import Card
from tablesum_tf.training.example_store import ExampleStore
from tablesum_tf.training.learner import Learner
from tablesum_tf.training.options import Budget, TrainingOptions
from tablesum_tf.training.run_folder import RunFolder
from tablesum_tf.training.schedule import Schedule
from tablesum_tf.training.supervisor import Supervisor
from tablesum_tf.training.validation import Validation


def fit(
    model: NeuralSummarizer[Any],
    training: Iterable[Any],
    validation: Sequence[Any],
    options: TrainingOptions,
    budget: Budget,
    folder: RunFolder,
    card: Card,
) -> None:
    """Leaves the weights with the best validation score in `folder`. Sources have `summaries`."""

    def save_model() -> None:
        write_model(folder.model_dir, model.stored())
        card.write(folder.model_dir, state)

    examples = (
        model.training_arrays(source, summary)
        for source in training
        for summary in source.summaries
    )
    with contextlib.closing(ExampleStore(examples)) as store:
        batches = Batches(store, options.batch_size, options.seed)
        learner = Learner(model.network, options, batches.mean_tokens)
        state = folder.restore(learner.checkpoint_variables())
        schedule = Schedule(options, budget, batches.steps_per_epoch)
        supervisor = Supervisor(state, schedule, Validation(model, validation), folder, save_model)
        if not supervisor.has_work():
            log.info("The run is finished. A larger budget would extend it.")
            return
        dataset = batches.starting_at(state.step)
        writer = tf.summary.create_file_writer(str(folder.logs))
        with contextlib.closing(writer), writer.as_default(), _stopping_gently(supervisor):
            learner.fit(dataset, callbacks=[supervisor], verbose=0, shuffle=False)
    card.write(folder.model_dir, state)
    if not state.finished:
        log.warning("Stopped and saved at step %d. Run the same command to go on.", state.step)
        raise KeyboardInterrupt


@contextlib.contextmanager
def _stopping_gently(supervisor: Supervisor) -> Iterator[None]:
    """Makes Ctrl-C and SIGTERM end the run after the present step, with a checkpoint."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda *_: setattr(supervisor, "interrupted", True))
        for number in ((signal.SIGINT, signal.SIGTERM) if in_main_thread else ())
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
