"""Chooses the peer's settings for WeatherGov on validation BLEU, one setting at a time."""

from typing import Any

from experiments.benchmark import corpora, ours, peer
from experiments.benchmark.workspace import Workspace
from experiments.markdown_tables import Result

# What `tune` last chose. It starts from them, and a benchmark without that stage takes them.
SETTINGS = {
    "learning_rate": 0.012,
    "schedule": "linear",
    "batch_size": 64,
    "param_init_glorot": False,
    "param_init": 0.3,
    "copy_attn": True,
    "reuse_copy_attn": True,
}
# Each change is tried on the best settings so far, and kept if it scores higher.
_CHANGES: list[dict[str, Any]] = [
    {},
    {"learning_rate": 0.024},
    {"learning_rate": 0.006},
    {"batch_size": 32},
    {"schedule": "constant", "learning_rate": 0.003},
    {"param_init_glorot": True, "param_init": 0.0},
    {"copy_attn": False, "reuse_copy_attn": False},
]


def tune(space: Workspace) -> Result:
    """The runs get equal processor time, so that a busy machine favours none."""
    corpus, seconds = ours.table_corpus(space), space.size(150, 2)
    trials: list[Result] = []
    best: Result = {"settings": SETTINGS}
    for number, change in enumerate(_CHANGES[: space.size(len(_CHANGES), 2)], 1):
        name, settings = f"tune/{number}", {**best["settings"], **change}
        run = peer.train(
            space, name, corpus, {**peer.TABLES, **settings}, [seconds], cpu_clock=True
        )
        steps = run["checkpoints"][-1]["step"]
        count = space.size(corpus["validation"], 8)
        texts = peer.decode(space, f"{name}/decode", (name, steps), corpus, count)["texts"]
        bleu = corpora.validation_bleu(corpus, texts)
        trials.append({"settings": settings, "steps": steps, "bleu": bleu})
        best = max(trials, key=lambda trial: trial["bleu"])
    return {"seconds": seconds, "trials": trials, "chosen": best["settings"]}
