"""How a verdict on a paper's claim follows from made-up results."""

import pytest

from experiments import verdicts

CLAIM = verdicts.Claim("It helps", "new", "old", "+3.0")


def run(model, score, seed=None, paired=None):
    against = {"old": {"bleu": {"interval": paired}}} if paired else {}
    facts = {"steps": 0} if seed is None else {"steps": 9, "settings": {"seed": seed}}
    intervals = {"bleu": [score - 1, score + 1]}
    return {"model": model, "bleu": score, "intervals": intervals, "against": against, **facts}


@pytest.mark.parametrize(
    ("results", "cells"),
    [
        ([run("new", 52, 0), run("new", 53, 1), run("old", 50)], ["+2.0, +3.0", "Held"]),
        ([run("new", 52, 0), run("new", 50.5, 1), run("old", 50)], ["+2.0, +0.5", "No clear gain"]),
        ([run("new", 50.5, 0, paired=[0.2, 0.8]), run("old", 50, 0)], ["+0.5", "Held"]),
        ([run("new", 48, 0), run("new", 60, 1), run("old", 50, 0)], ["-2.0", "Reversed"]),
        ([run("new", 52, 0)], ["", "Not run"]),
    ],
)
def test_a_claim_holds_if_every_seed_gains_more_than_chance(results, cells):
    last_row = verdicts.report([CLAIM], results, "bleu").splitlines()[-1]
    assert [cell.strip() for cell in last_row.split("|")[-3:-1]] == cells


def test_a_gain_on_one_seed_must_pass_what_a_seed_changes():
    results = [run("new", 52, 0), run("old", 50, 0)]
    steady, shaky = ([run("old", 50, 0), run("old", other, 1)] for other in (50.5, 51.5))
    assert "Held" in verdicts.report([CLAIM], results, "bleu", steady)
    assert "No clear gain" in verdicts.report([CLAIM], results, "bleu", shaky)
