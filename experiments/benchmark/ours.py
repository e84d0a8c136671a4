"""Our side's corpora and settings, and its measurements."""

import itertools
import statistics
from collections.abc import Sequence
from typing import Any

from experiments import runs
from experiments.benchmark.workspace import Workspace
from experiments.markdown_tables import Result
from experiments.weather_changes import Augmentation
from tablesum_tf import config
from tablesum_tf.options import Budget


def _given(names: Sequence[str], family: config.Family) -> dict[str, Any]:
    """The settings of flag files, without their budget: each measurement has its own."""
    settings = runs.read_settings(names, [*family.groups, Augmentation], {})
    left_out = [*Budget.names(), *Augmentation.names()]
    return {k: v for k, v in settings.items() if v is not None and k not in left_out}


def table_settings(preset: str = "cpu") -> dict[str, Any]:
    """As `reproduce_weathergov` has them for the region split; for `cpu`, then the benchmark's."""
    model = "mham_plus" if preset == "cpu" else "mham"
    names = ["all", preset, f"{preset}-{model}-region", *["benchmark"] * (preset == "cpu")]
    given = _given([f"weathergov/{name}" for name in names], config.TABLES)
    return {"model": model, "preset": preset, "schema": "weathergov", **given}


def document_settings() -> dict[str, Any]:
    return {"model": "pointer_coverage", **_given(["cnndm/benchmark"], config.DOCUMENTS)}


def table_corpus(space: Workspace) -> Result:
    most = space.size(10**6, 300)
    return space.ours("tables", "tables", runs_dir=space.runs_dir.absolute(), most=most)


def document_corpus(space: Workspace) -> Result:
    words = document_settings()["max_words"]
    return space.ours("documents", "documents", most=space.size(2400, 64), words=words)


def train(
    space: Workspace, name: str, corpus: Result, count: int | None = None, **settings: Any
) -> Result:
    return space.ours(name, "train", corpus=corpus, count=count, settings=settings)


def decode(
    space: Workspace,
    name: str,
    training: str,
    corpus: Result,
    count: int,
    repeats: int = 1,
    **settings: Any,
) -> Result:
    """Decodes the first `count` rows with the model of the measurement `training`."""
    model = space.folder / training / runs.MODEL
    request = {"corpus": corpus, "part": "validation", "count": count, "repeats": repeats}
    return space.ours(name, "decode", model=model, **request, **settings)


def rate(steps: Sequence[Result], of: str = "examples", repeats: int = 3) -> float:
    """Either side's `of` a second: the median of equal stretches of steps, after the first step."""
    size = max(1, (len(steps) - 1) // repeats)
    return statistics.median(
        sum(step[of] for step in steps[start + 1 : end + 1])
        / float(steps[end]["seconds"] - steps[start]["seconds"])
        for start, end in itertools.pairwise(range(0, len(steps), size))
    )
