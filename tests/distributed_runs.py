"""Short runs for tests/test_distribution.py. Devices and clusters need a process of their own."""

import os
import signal
import sys
from pathlib import Path

import tablesum_tf
from tablesum_tf.cli.main import run_command
from tablesum_tf.runtime import start_tensorflow
from tests import toy, toy_news

# Six examples in batches of five: one batch divides unevenly, and one leaves a replica nothing.
# Every step is clipped. Dropout is off, as each replica draws its own.
SHARED = {"batch_size": 5, "max_steps": 4, "validate_every": 2, "clip_norm": 0.05, "dropout": 0.0}
SIZES = {"hidden_size": 8, "encoder_size": 8, "max_length": 4}
NO_DROPOUT = {"word_dropout": 0.0, "cell_dropout": 0.0}
SYNTAX = {"model": "syntax_dynamic", "select": False}
RUNS = {
    # Unlike Adam and Muon, Adagrad shows a gradient of the wrong scale.
    "small": (toy.rows(7), {**SIZES, "model": "nhm", "optimizer": "adagrad", "learning_rate": 9.0}),
    "tables": (toy.rows(7), {**toy.SMALL, **NO_DROPOUT, "learning_rate": 0.2}),
    "documents": (toy_news.stories(7), {**toy_news.SMALL, "coverage_from": 0.25, **SYNTAX}),
    "timed": (toy.rows(7), {**SIZES, "model": "nhm", "optimizer": "adam", "dropout": 0.1}),
}
RUNS["timed"][1].update(max_steps=0, validate_every=0, max_minutes=1)


def train(folder, name, **changes):
    data, settings = RUNS[name]
    return tablesum_tf.train(data[1:], folder, validation=data[:1], **SHARED | settings | changes)


def _train_with(folder, strategy, name):
    start_tensorflow()
    import tensorflow as tf

    from tablesum_tf.training.supervisor import Supervisor

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})  # For speed.
    if strategy == "mirrored":
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
    if fate := os.environ.get("SIGNAL_AT_STEP"):  # Such as SIGKILL:3, which comes before step 3.
        (signal_name, step), begin = fate.split(":"), Supervisor.on_train_batch_begin

        def begin_or_stop(self, batch, logs=None):
            if self.state.step + 1 == int(step):
                signal.raise_signal(signal.Signals[signal_name])
            begin(self, batch, logs)

        Supervisor.on_train_batch_begin = begin_or_stop
    train(Path(folder, name), name, strategy=strategy)


def main(arguments, environment, errors):
    os.environ.update(environment)
    with open(errors, "wb") as stream:
        os.dup2(stream.fileno(), 2)
    sys.exit(run_command(lambda: _train_with(*arguments)))
