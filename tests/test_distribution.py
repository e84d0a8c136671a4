"""Several devices and workers, on the CPU and loopback. Each strategy has one full model."""

import contextlib
import json
import signal
import socket
import tempfile
from pathlib import Path

import numpy as np
import pytest

import tablesum_tf
from experiments import kills
from tablesum_tf import TablesumError
from tablesum_tf.modeling.folder import read_arrays
from tablesum_tf.training.batches import Batches
from tablesum_tf.training.cluster import read_cluster
from tablesum_tf.training.example_store import ExampleStore
from tablesum_tf.training.run_folder import RunFolder
from tests import distributed_runs, toy


@pytest.fixture(scope="module")
def on_one_device(tmp_path_factory):
    root = tmp_path_factory.mktemp("single")

    def folder(name):
        if not (root / name).exists():
            distributed_runs.train(root / name, name)
        return root / name

    return folder


def launch(*commands):
    """Runs a process for each (arguments, environment), and returns their statuses and errors."""
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        processes, logs = [], [root / str(number) for number in range(len(commands))]
        for command, errors in zip(commands, logs, strict=True):
            processes.append(kills.start(distributed_runs.main, *command, errors))
            stack.callback(processes[-1].kill)
        for process in processes:
            process.join(timeout=400)
        return [process.exitcode for process in processes], [log.read_text() for log in logs]


def two_workers(folder, name, second_gets="", second_folder=None):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}

    def worker(index, folder, fate):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        return [folder, "multi_worker", name], {"TF_CONFIG": config, "SIGNAL_AT_STEP": fate}

    return launch(worker(0, folder, ""), worker(1, second_folder or folder, second_gets))


def assert_same_run(folder, expected):
    found, wanted = (RunFolder(each).restore().history for each in (folder, expected))
    for name in ("step", "train_loss", "loss"):
        assert [row[name] for row in found] == pytest.approx([row[name] for row in wanted], 1e-4)
    found, wanted = (read_arrays(each / "training/checkpoint.npz") for each in (folder, expected))
    assert found.keys() == wanted.keys()
    for name in found.keys() - {"state"}:
        np.testing.assert_allclose(found[name], wanted[name], rtol=1e-3, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("name", ["small", "tables"])
@pytest.mark.slow
def test_two_devices_give_one_devices_loss_and_update(tmp_path, on_one_device, name):
    statuses, (errors,) = launch(([tmp_path, "mirrored", name], {}))
    assert statuses == [0] and "share each batch: 2" in errors, errors
    assert_same_run(tmp_path / name, on_one_device(name))


@pytest.mark.slow
def test_two_workers_resume_after_a_kill_and_match_one_device(tmp_path, on_one_device):
    statuses, errors = two_workers(tmp_path, "small", second_gets="SIGKILL:4")
    assert statuses == [2, -signal.SIGKILL] and "Another worker has stopped" in errors[0], errors
    statuses, errors = two_workers(tmp_path, "small")
    assert statuses == [0, 0] and "at step 2" in errors[0], errors
    assert "validation loss" in errors[0] and "validation loss" not in errors[1]
    events = (tmp_path / "small" / "logs").glob("events.*")
    assert len(list(events)) == 2  # The chief's, of each start.
    assert_same_run(tmp_path / "small", on_one_device("small"))


@pytest.mark.slow
def test_two_workers_stop_together_and_one_device_goes_on(tmp_path, on_one_device):
    name = "documents"
    statuses, errors = two_workers(tmp_path, name, second_gets="SIGTERM:3")
    assert statuses == [130, 130] and all("saved at step 3" in each for each in errors), errors
    distributed_runs.train(tmp_path / name, name)
    assert_same_run(tmp_path / name, on_one_device(name))


@pytest.mark.slow
def test_two_workers_end_together_on_a_budget_in_minutes(tmp_path):
    statuses, errors = two_workers(tmp_path, "timed")
    assert statuses == [0, 0], errors
    state = RunFolder(tmp_path / "timed").restore()
    assert state.finished and len(state.history) > 2


@pytest.mark.slow
def test_workers_that_do_not_share_their_folder_are_told(tmp_path):
    statuses, errors = two_workers(tmp_path / "a", "small", second_folder=tmp_path / "b")
    assert statuses == [2, 2] and all("differ in the folder" in each for each in errors), errors
    assert not (tmp_path / "b").exists()


def test_shards_divide_each_batch_and_an_empty_one_has_no_target():
    store = ExampleStore([{"targets": np.array([n], np.int32)} for n in range(1, 8)])
    batches = Batches(store, size=5, seed=0)

    def served(count, *shards):
        dataset = batches.starting_at(0, *shards).take(count)
        return [batch["targets"][:, 0].numpy().tolist() for batch in dataset]

    (a, b, c, d, e), (f, g) = served(2)
    assert served(4, (0, 1), 3) == [[a, d], [b, e], [f], [g]]
    assert served(2, (2,), 3) == [[c], [0]]
    store.close()


def config(cluster, job="worker", index=0):
    return json.dumps({"cluster": cluster, "task": {"type": job, "index": index}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not set"),
        ("{'cluster'", "not valid JSON"),
        ("[]", "lacks `cluster` or `task`"),
        (config({"worker": ["127.0.0.1"]}), "not a list of host:port"),
        (config({"worker": ["127.0.0.1:1"] * 2}), "an address twice"),
        (config({"ps": ["127.0.0.1:1"]}), "the job 'ps'"),
        (config({"worker": ["127.0.0.1:1"]}, index=1), "no task of type 'worker' and index 1"),
    ],
)
def test_a_faulty_tf_config_is_explained(tmp_path, monkeypatch, text, message):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(TablesumError, match=message):
        tablesum_tf.train(toy.rows(5), tmp_path, strategy="multi_worker")
    assert not list(tmp_path.iterdir())


def test_a_named_chief_comes_before_the_first_worker(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config({"worker": ["127.0.0.1:1"], "chief": ["127.0.0.1:2"]}))
    assert read_cluster() == (["127.0.0.1:2", "127.0.0.1:1"], 1)
