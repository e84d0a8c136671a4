import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import types

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import tablesum_tf
from tablesum_tf import TablesumError, config
from tablesum_tf.modeling.folder import read_arrays
from tablesum_tf.options import Budget, TrainingOptions
from tablesum_tf.tables.dataset import split_off
from tablesum_tf.training import supervisor
from tablesum_tf.training.batches import Batches
from tablesum_tf.training.example_store import ExampleStore
from tablesum_tf.training.run_folder import RunFolder, RunIdentity
from tablesum_tf.training.schedule import Schedule
from tablesum_tf.training.tensorboard import Validation
from tests import toy
from tests.toy import read_tables

DATA = toy.rows(100)
SHORT = {**toy.SMALL, "max_steps": 12, "validate_every": 100, "dropout": 0.1}
QUICK = {"model": "nhm", "hidden_size": 8, "encoder_size": 8, "max_length": 4, "optimizer": "adam"}


def same_arrays(first, second):
    first, second = read_arrays(first), read_arrays(second)
    assert first.keys() == second.keys()
    return all(np.array_equal(first[name], second[name]) for name in first if name != "state")


def at_step(monkeypatch, step, action):
    """Calls `action(supervisor)` just before the given step."""
    begin = supervisor.Supervisor.on_train_batch_begin

    def patched(self, batch, logs=None):
        begin(self, batch, logs)
        if self.state.step + 1 == step:
            action(self)

    monkeypatch.setattr(supervisor.Supervisor, "on_train_batch_begin", patched)


def test_a_model_learns_the_toy_task_and_writes_numbers_that_it_never_saw(toy_model):
    fresh = toy.rows(100, seed=1, sold=(400, 450))
    written = toy_model.summarize(fresh)
    assert sum(text == row["summary"] for text, row in zip(written, fresh, strict=True)) >= 95


@pytest.mark.slow
def test_a_run_stopped_and_resumed_in_a_new_process_equals_one_that_was_not(tmp_path, monkeypatch):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    tablesum_tf.train(DATA, whole, **SHORT)
    at_step(monkeypatch, 5, lambda _: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(KeyboardInterrupt):
        tablesum_tf.train(DATA, broken, **SHORT)
    assert not same_arrays(whole / "weights.npz", broken / "weights.npz")

    toy.write_jsonl(tmp_path / "data.jsonl", DATA)
    flags = [f"--{name}={value}" for name, value in SHORT.items()]
    resumed = subprocess.run(
        [
            sys.executable,
            "-m",
            "tablesum_tf",
            "train",
            "--data=data.jsonl",
            "--model_dir=broken",
            "--backend=keras",
            *flags,
        ],
        cwd=tmp_path,
        env={**os.environ, "LC_ALL": "C", "PYTHONPATH": str(toy.ROOT)},
        capture_output=True,
        text=True,
    )
    assert (resumed.returncode, resumed.stdout) == (0, ""), resumed.stderr
    assert "Resuming broken at step 5" in resumed.stderr
    for name in ("weights.npz", "training/checkpoint.npz"):
        assert same_arrays(whole / name, broken / name)


def test_a_finished_run_stands_and_a_larger_budget_extends_it(tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "tablesum_tf")
    scores = iter([30.0, 50.0, 40.0])  # The second validation is the best.
    monkeypatch.setattr(Validation, "__call__", lambda *_: {"bleu": next(scores), "loss": 1.0})
    run = tmp_path / "run"
    tablesum_tf.train(DATA, run, max_steps=4, validate_every=2, **QUICK)
    shutil.copy(run / "weights.npz", tmp_path / "best.npz")
    assert "The run is finished" not in caplog.text
    tablesum_tf.train(DATA, run, max_steps=4, validate_every=2, **QUICK)
    assert "Resuming" in caplog.text and "The run is finished" in caplog.text
    assert RunFolder(run).restore().step == 4
    tablesum_tf.train(DATA, run, max_steps=6, validate_every=2, **QUICK)
    state = RunFolder(run).restore()
    assert (state.step, state.best["step"], len(state.history)) == (6, 4, 3)
    assert same_arrays(run / "weights.npz", tmp_path / "best.npz")


@pytest.mark.slow
def test_minutes_add_up_over_resumes_and_end_the_run(tmp_path, monkeypatch):
    clock = types.SimpleNamespace(now=0)

    def take_seven_seconds(callback, batch, logs=None):
        begin(callback, batch, logs)
        clock.now += 7

    begin = supervisor.Supervisor.on_train_batch_begin
    monkeypatch.setattr(supervisor.Supervisor, "on_train_batch_begin", take_seven_seconds)
    monkeypatch.setattr(supervisor, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Validation, "__call__", lambda *_: {"bleu": 1.0, "loss": 1.0})
    for minutes, steps in ((0.5, 5), (1, 9)):
        tablesum_tf.train(DATA, tmp_path, max_minutes=minutes, **QUICK)
        state = RunFolder(tmp_path).restore()
        assert (state.step, state.seconds, bool(state.finished)) == (steps, 7 * steps, True)


def test_a_run_that_the_clock_ends_says_how_many_steps_it_missed(tmp_path, monkeypatch, caplog):
    clock = types.SimpleNamespace(now=0.0)
    begin = supervisor.Supervisor.on_train_batch_begin

    def take_ten_seconds(callback, batch, logs=None):
        begin(callback, batch, logs)
        clock.now += 10

    monkeypatch.setattr(supervisor.Supervisor, "on_train_batch_begin", take_ten_seconds)
    monkeypatch.setattr(supervisor, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Validation, "__call__", lambda *_: {"bleu": 1.0, "loss": 1.0})
    tablesum_tf.train(DATA, tmp_path, max_minutes=0.5, max_steps=15, **QUICK)
    assert "The 0.5 minutes ran out at step 3 of the 15 planned (20%)" in caplog.text
    caplog.clear()
    tablesum_tf.train(DATA, tmp_path, max_steps=15, **QUICK)  # As the warning advises.
    assert RunFolder(tmp_path).restore().step == 15 and "ran out" not in caplog.text


def test_a_model_without_its_checkpoint_is_not_trained_over(toy_dir, tmp_path):
    folder = shutil.copytree(toy_dir, tmp_path / "model")
    (folder / "training" / "checkpoint.npz").unlink()
    with pytest.raises(TablesumError, match="no checkpoint to resume"):
        tablesum_tf.train(toy.rows(600), folder, **toy.SMALL)


def test_the_lookup_tells_records_of_one_type_apart(tmp_path):
    rows = [
        {"records": [{"type": "player", "points": n} for n in points], "summary": text}
        for points, text in (((30, 5), "The first won."), ((5, 30), "The second won."))
    ]
    lookup = tablesum_tf.train(rows, tmp_path, model="nearest")
    assert lookup.summarize(rows) == [row["summary"] for row in rows]


def test_a_step_that_is_not_finite_never_replaces_a_good_checkpoint(tmp_path, monkeypatch):
    def poison(callback):
        shutil.copytree(tmp_path / "run", tmp_path / "before")
        callback.model.optimizer.learning_rate.assign(np.nan)

    at_step(monkeypatch, 4, poison)
    with pytest.raises(TablesumError, match="finite at step 4"):
        tablesum_tf.train(DATA, tmp_path / "run", max_steps=9, validate_every=2, **QUICK)
    for name in ("weights.npz", "training/checkpoint.npz"):
        assert same_arrays(tmp_path / "run" / name, tmp_path / "before" / name)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": toy.rows(600, seed=2)}, "the hash of the data was"),
        ({"hidden_size": 9}, "--hidden_size was 32 and is now 9"),
        ({"seed": 1}, "--seed was 0 and is now 1"),
        ({"model": "mham"}, "--model was mham_plus and is now mham"),
    ],
)
def test_resuming_with_other_data_or_settings_is_refused(toy_dir, changes, message):
    arguments = {"data": toy.rows(600), "model_dir": toy_dir, **toy.SMALL, **changes}
    with pytest.raises(TablesumError, match=message):
        tablesum_tf.train(**arguments)


def test_a_folder_in_use_or_with_other_files_is_left_alone(tmp_path):
    with (
        RunFolder(tmp_path / "busy").claim(RunIdentity({}, {}, {})),
        pytest.raises(TablesumError, match="Another run"),
    ):
        tablesum_tf.train(DATA, tmp_path / "busy")
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(TablesumError, match="no run to resume"):
        tablesum_tf.train(DATA, tmp_path)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_empty_tables_and_summaries_are_skipped_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "tablesum_tf")
    extra = [{"records": [], "summary": "Nothing."}, *[{**DATA[0], "summary": " "}] * 2]
    tablesum_tf.train([*extra, *DATA], tmp_path, model="nearest")
    assert "skipped 1 empty tables of 103" in caplog.text and "2 rows have none" in caplog.text


def test_the_lookup_repeats_the_nearest_tables_summary(tmp_path):
    known = [toy.row("figs", 100, 10), toy.row("pears", 100, 10), toy.row("figs", 300, 90)]
    lookup = tablesum_tf.train(known, tmp_path, model="nearest")
    asked = [toy.row("figs", 290, 70), toy.row("pears", 110, 12), toy.row("figs", 110, 12)]
    assert lookup.summarize(asked) == [row["summary"] for row in reversed(known)]


def test_identical_tables_stay_on_one_side_of_the_split():
    training, held = split_off(read_tables(DATA * 2), "data")
    assert (len(training), len(held), len(held[0].summaries)) == (180, 10, 2)
    assert not {table.content() for table in training} & {table.content() for table in held}


def test_tensorboard_gets_curves_samples_and_heatmaps(toy_dir):
    events = EventAccumulator(str(toy_dir / "logs"), size_guidance={"tensors": 0}).Reload()

    def values(tag):
        return [tf.make_ndarray(event.tensor_proto) for event in events.Tensors(tag)]

    losses = values("train/loss")
    assert losses[-1] < losses[0] / 5
    assert values("validation/bleu")[-1] > 90 and values("validation/distinct")[-1] > 90
    assert values("sample_1")[-1].item().startswith(b"    Model:\n    We sold")
    for name in ("record_attention", "attribute_attention", "static_gate"):
        assert [image[2][1:4] for image in values(f"sample_1/{name}")] == [b"PNG"] * 2


def test_batches_cover_an_epoch_with_little_padding_and_can_start_anywhere():
    lengths = np.random.default_rng(0).integers(1, 60, 900)
    rows = [{"n": np.array([n]), "targets": np.ones(k, np.int32)} for n, k in enumerate(lengths)]
    store = ExampleStore(rows)
    batches = Batches(store, size=8, seed=0)
    count = batches.steps_per_epoch

    def numbers(source, start, steps):
        return [
            batch["n"][:, 0].numpy().tolist() for batch in source.starting_at(start).take(steps)
        ]

    served = numbers(batches, 0, 2 * count)
    assert sorted(np.concatenate(served[:count])) == list(range(900))
    assert served[:count] != served[count:]
    assert sum(len(batch) * lengths[batch].max() for batch in served[:count]) < 1.2 * lengths.sum()
    assert numbers(batches, count + 3, 5) == served[count + 3 : count + 8]
    assert numbers(Batches(store, size=8, seed=1), 0, 5) != served[:5]
    store.close()


def test_the_rate_follows_whichever_budget_is_set():
    def schedule(**budget):
        return Schedule(TrainingOptions(learning_rate=1, decay=True), Budget(**budget), 10)

    assert schedule(max_minutes=2).progress(7, 30) == 0.25
    assert (
        schedule(max_steps=100).progress(25, 1e6) == schedule(max_epochs=10).progress(25, 0) == 0.25
    )
    both = schedule(max_steps=100, max_minutes=1)
    assert [both.progress(25, seconds) for seconds in (1, 30, 45, 61)] == [0.25, 0.25, 0.5, 1]
    assert [both.learning_rate(*at) for at in ((0, 0), (500, 0.25), (999, 1))] == [0.01, 0.75, 0]


def test_a_given_limit_replaces_the_presets():
    assert config.resolve("mham", "cpu", {"max_steps": 5})["max_minutes"] == 0
    assert config.resolve("mham", "paper", {"max_minutes": 5})["max_epochs"] == 0


def test_a_models_schema_can_be_given_back_and_a_bad_one_is_named(toy_dir, tmp_path):
    schema = json.loads((toy_dir / "schema.json").read_text())
    schema["attributes"][1]["bits"] = 20
    path = tmp_path / "schema.json"
    path.write_text(json.dumps(schema))
    lookup = tablesum_tf.train(DATA, tmp_path / "a", model="nearest", schema=path)
    most = max(DATA, key=lambda row: row["records"][0]["count"])
    huge = toy.row(
        most["records"][0]["item"], 1_000_000, most["records"][1]["count"]
    )  # Past the inferred 12 bits.
    assert lookup.summarize(huge) == [most["summary"]]
    path.write_text(json.dumps(schema).replace('"integer"', '"colour"'))
    with pytest.raises(TablesumError, match="not a valid schema: 'colour'"):
        tablesum_tf.train(DATA, tmp_path / "b", schema=path)
