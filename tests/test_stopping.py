"""A run with no budget of the user's ends once validation is perfect or flat."""

import os
import signal

import pytest

import tablesum_tf
from tablesum_tf import config
from tablesum_tf.training.run_folder import RunFolder
from tablesum_tf.training.stopping import CoolDown, find_cool_down
from tablesum_tf.training.tensorboard import Validation
from tests.test_training import DATA, QUICK, at_step, same_arrays


@pytest.mark.parametrize(
    ("scores", "losses", "wanted"),
    [
        ([50, 100, 90], [3, 2, 1], CoolDown(200, "perfect")),
        ([50, 60, 60, 59, 70], [3, 2, 2, 1.99, 1], CoolDown(400, "flat")),
        ([50, 60, 60, 59], [3, 2, 2, 1.5], None),
        ([50, 60, 60, 61], [3, 2, 2, 2.5], None),
        ([0, 0], [3, 3], None),
    ],
)
def test_flat_is_no_gain_in_either_score_or_loss(scores, losses, wanted):
    history = [
        {"step": 100 * number, "exact": score, "loss": loss}
        for number, (score, loss) in enumerate(zip(scores, losses, strict=True), 1)
    ]
    assert find_cool_down(history, 2, lambda row: (row["exact"],)) == wanted
    assert find_cool_down(history, 0, lambda row: (row["exact"],)) is None


def test_a_given_budget_is_used_up():
    budgets = [{}, {"max_steps": 9}, {"max_minutes": 1}, {"max_epochs": 1, "patience": 2}]
    assert [config.resolve("mham", "cpu", given)["patience"] for given in budgets] == [3, 0, 0, 2]


def test_a_run_cools_down_to_no_rate_and_resumes_exactly(tmp_path, monkeypatch):
    validate, rates = Validation.__call__, []
    monkeypatch.setattr(Validation, "__call__", lambda *given: validate(*given) | {"exact": 100})
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    settings = {**QUICK, "max_steps": 100, "patience": 3, "batch_size": 4}
    at_step(monkeypatch, 90, lambda supervisor: rates.append(supervisor._rate))
    tablesum_tf.train(DATA, whole, **settings)
    assert [row["step"] for row in RunFolder(whole).restore().history] == [10, 90]
    assert rates[0] < 0.02 * config.TABLES.presets["cpu"]["learning_rate"]
    at_step(monkeypatch, 25, lambda _: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(KeyboardInterrupt):
        tablesum_tf.train(DATA, broken, **settings)
    tablesum_tf.train(DATA, broken, **settings)
    assert same_arrays(whole / "training/checkpoint.npz", broken / "training/checkpoint.npz")
