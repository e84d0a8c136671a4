"""Kills, signals and full disks."""

import contextlib
import os
import shutil
import signal
import sys
import types

import numpy as np
import pytest

import tablesum_tf
from experiments import kills
from tablesum_tf import TablesumError
from tablesum_tf.modeling.folder import read_arrays, write_arrays
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.training import saver, supervisor
from tablesum_tf.training.example_store import ExampleStore
from tablesum_tf.training.run_folder import RunFolder, RunIdentity, RunState
from tablesum_tf.training.tensorboard import Validation
from tests import toy

ROWS = [{"targets": np.arange(n, dtype=np.int32), "x": np.full((2, 3), n)} for n in range(1, 600)]


@contextlib.contextmanager
def files_limited_to(size):
    """Writes really fail past `size` bytes, as on a full disk."""
    resource = pytest.importorskip("resource")  # Windows has none.
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def die_in_the_second_save(folder, steps):
    def savez(stream, **arrays):
        if "state" in arrays and RunFolder(folder).restore().step > 10:
            stream.write(b"PK, and no more")
            stream.flush()
            os.kill(os.getpid(), signal.SIGKILL)
        whole(stream, **arrays)

    whole, np.savez = np.savez, savez
    kills.train(folder, steps)


def test_a_run_that_meets_every_mishap_ends_as_one_that_met_none(tmp_path, monkeypatch, caplog):
    broken, whole, steps = tmp_path / "broken", tmp_path / "whole", 40
    state = RunFolder(broken).restore
    # A shell starts a background job with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def fails(error, owner, name, action, match=None):
        original = getattr(owner, name)
        with monkeypatch.context() as patch, pytest.raises(error, match=match):
            patch.setattr(owner, name, lambda *given: action(lambda: original(*given)))
            kills.train(broken, steps)
        assert tablesum_tf.load(broken, backend="keras")

    def interrupted(call):
        signal.raise_signal(signal.SIGINT)
        return call()

    def with_no_room(call):
        with files_limited_to(1000):
            return call()

    fails(KeyboardInterrupt, TablePreprocessor, "training_arrays", interrupted)
    assert RunFolder(broken).has_checkpoint() and state().step == 0
    fails(KeyboardInterrupt, Validation, "__call__", interrupted)
    assert (state().pending["step"], state().history) == (10, [])
    assert "saved at step 10. Run the same command" in caplog.text
    fails(TablesumError, saver, "write_model", with_no_room, r"weights\.npz.*Make room")
    assert (state().step, state().best["step"]) == (10, 10)
    process = kills.start(die_in_the_second_save, broken, steps)
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert sys.platform != "linux" or not list(broken.rglob(".*.partial"))
    assert tablesum_tf.load(broken, backend="keras") and state().step > 10

    for folder in (broken, whole):
        kills.train(folder, steps)
    assert all(kills.compare(broken, whole).values())
    assert not [*broken.rglob(".*.partial"), *broken.rglob("examples.bin")]


def test_slow_steps_are_saved_early_and_often_and_full_logs_stop_the_run(tmp_path, monkeypatch):
    clock, saved = types.SimpleNamespace(now=0), []

    def take_35_seconds(callback, batch, logs=None):
        begin(callback, batch, logs)
        clock.now += 35
        saved.append(RunFolder(tmp_path).restore())

    def flush_until_full():
        if len(saved) == 4:
            limit.enter_context(files_limited_to(1))
            supervisor.tf.summary.scalar("any", 0.0, 0)
        flush()

    flush = supervisor.tf.summary.flush
    monkeypatch.setattr(supervisor.tf.summary, "flush", flush_until_full)
    begin = supervisor.Supervisor.on_train_batch_begin
    monkeypatch.setattr(supervisor.Supervisor, "on_train_batch_begin", take_35_seconds)
    monkeypatch.setattr(supervisor, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    with pytest.raises(TablesumError, match=r"logs.*Make room"), contextlib.ExitStack() as limit:
        kills.train(tmp_path, 9)
    assert [(s.step, s.loss_steps, s.seconds) for s in saved] == [(n, n, 35 * n) for n in range(4)]
    assert tablesum_tf.load(tmp_path)


@pytest.mark.parametrize(("best", "kept", "kept_best"), [(9, 2, 9), (5, 0, 5), (None, 2, None)])
def test_a_resume_mends_weights_that_are_behind_or_lost(tmp_path, best, kept, kept_best):
    folder, identity = RunFolder(tmp_path), RunIdentity({}, {}, {})
    values = {"weights/a": np.array([1.0]), "averages/a": np.array([2.0])}
    variables = {name: types.SimpleNamespace(numpy=value.copy) for name, value in values.items()}
    with folder.claim(identity):
        folder.save(RunState(step=9, best={"step": best or 5}), variables)
    if best:
        write_arrays(tmp_path / "weights.npz", {"a": np.array([0.0])})
    (tmp_path / ".weights.npz.partial").write_text("half")
    with folder.claim(identity):
        assert read_arrays(tmp_path / "weights.npz") == {"a": kept}
        assert (folder.restore().best or {}).get("step") == kept_best
    assert not list(tmp_path.glob(".*"))


def test_other_settings_may_replace_a_run_until_it_has_learned_something(tmp_path):
    folder, variables = RunFolder(tmp_path), {"seeds/a": types.SimpleNamespace(numpy=lambda: 0)}
    for seed, step in ((0, 0), (1, 1)):
        with folder.claim(RunIdentity({}, {"seed": seed}, {})):
            assert not folder.has_checkpoint()
            folder.save(RunState(step=step), variables)
            assert bool(folder.earlier_run()) == bool(step)
    with pytest.raises(TablesumError, match="--seed was 1"):
        folder.claim(RunIdentity({}, {"seed": 2}, {})).__enter__()


def test_examples_that_were_encoded_before_a_full_disk_are_not_encoded_again(tmp_path):
    def encode(number):
        encoded.append(number)
        return ROWS[number]

    path, encoded, numbers = tmp_path / "examples.bin", [], range(len(ROWS))
    with pytest.raises(TablesumError, match="Make room"), files_limited_to(400_001):
        ExampleStore(numbers, encode, path)
    encoded.clear()
    with contextlib.closing(ExampleStore(numbers, encode, path)) as store:
        assert encoded[1] >= 200 and encoded[1:] == list(numbers[encoded[1] :])
        np.testing.assert_equal([store[number] for number in numbers], ROWS)
    other = shutil.copy(path, tmp_path / "other.bin")  # As if a release had changed the encoding.
    with contextlib.closing(ExampleStore(ROWS[::-1], path=other)) as store:
        np.testing.assert_equal([store[number] for number in numbers], ROWS[::-1])


def test_sigterm_while_the_data_is_read_says_how_to_go_on(cli, tmp_path, monkeypatch):
    def stop(*_, **__):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("tablesum_tf.train", stop)
    status, _, errors = cli("train", f"--data={toy.EXAMPLE}", f"--model_dir={tmp_path}")
    assert status == 130 and "Run the same command" in errors
