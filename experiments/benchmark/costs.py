"""What our own models cost: arithmetic rate, start-up, growth, and the forms of the gate."""

import statistics
import sys
from typing import Any

from experiments import runs
from experiments.benchmark import ours
from experiments.benchmark.workspace import Workspace, run
from experiments.markdown_tables import Result
from tablesum_tf.datasets.cnn_dailymail import GIVEN_TREES_PARSER

_GATES: dict[str, dict[str, Any]] = {
    "none": {"gate": "none"},
    "scalar": {"gate_form": "scalar"},
    "vector": {},
    "vector, recomputed": {"recompute": True},
}


def _mean(trained: Result, name: str) -> float:
    return statistics.fmean(step[name] for step in trained["steps"][1:])


def _paper_documents(space: Workspace, name: str, **settings: Any) -> Result:
    """So many stories have nearly the full vocabulary's number of distinct words."""
    corpus = space.ours("parsed", "parsed", most=space.size(4000, 16))
    full = {"model": "syntax_dynamic", "preset": "paper", "parser": GIVEN_TREES_PARSER}
    small = {"max_source": 60, "max_target": 5, "max_length": 5} if space.quick else {}
    return ours.train(space, name, corpus, None, max_steps=4, **full, **small, **settings)


def _step_facts(space: Workspace, trained: Result) -> Result:
    useful = ours.rate(trained["steps"], "flops")
    return {
        "examples_a_second": ours.rate(trained["steps"]),
        "flops_a_second": useful,
        "share": useful / space.ours("machine", "machine")["flops_a_second"],
        **{name: _mean(trained, name) for name in ("source", "attended", "targets")},
        **{name: trained[name] for name in ("parameters", "peak_memory_gb")},
    }


def arithmetic(space: Workspace) -> Result:
    corpus, settings = ours.table_corpus(space), ours.table_settings("paper")
    tables = ours.train(space, "paper/tables", corpus, max_steps=space.size(46, 3), **settings)
    return {
        "matrix_flops_a_second": space.ours("machine", "machine")["flops_a_second"],
        "mham": _step_facts(space, tables),
        "syntax_dynamic": _step_facts(space, _paper_documents(space, "paper/vector")),
    }


def gates(space: Workspace) -> Result:
    names = {form: "paper/" + form.replace(", ", "-") for form in _GATES}
    done = {form: _paper_documents(space, names[form], **_GATES[form]) for form in _GATES}
    return {"forms": {form: _step_facts(space, trained) for form, trained in done.items()}}


def startup(space: Workspace) -> Result:
    """Whole processes, in turns. The first turn only fills the system's file cache."""
    summarize = ["-m", "tablesum_tf", "summarize", "--input"]
    commands = {
        "import": ["-c", "import tensorflow"],
        "summary": [*summarize, "examples/forecast.csv"],
        "story": [*summarize, "examples/story.txt"],
    }
    space.folder.mkdir(parents=True, exist_ok=True)
    turns = [
        {k: run([sys.executable, *v], space.folder / "startup.txt") for k, v in commands.items()}
        for _ in range(1 + space.size(5, 1))
    ][1:]
    return {
        name: {key: statistics.median(turn[name][key] for turn in turns) for key in turns[0][name]}
        for name in commands
    }


def growth(space: Workspace) -> Result:
    tables, documents = ours.table_corpus(space), ours.document_corpus(space)
    sizes = (1500, 15_000) if not space.quick else (30, 300)
    corpus, rows, source = [], [], []
    for size in sizes:
        settings = {**ours.table_settings(), "max_steps": space.size(100, 3)}
        trained = ours.train(space, f"growth/corpus-{size}", tables, size, **settings)
        corpus.append(_training_facts(trained))
    for size in sizes:
        model = f"growth/corpus-{sizes[-1]}"
        folder = space.folder / model / runs.MODEL
        rows.append(
            space.ours(f"{model}/rows-{size}", "stream", model=folder, corpus=tables, count=size)
        )
    for words in (100, 400) if not space.quick else (20,):
        name, count = f"growth/source-{words}", space.size(64, 2)
        settings = {**ours.document_settings(), "max_words": words, "max_source": 3 * words}
        trained = ours.train(space, name, documents, max_steps=space.size(31, 3), **settings)
        done = ours.decode(space, f"{name}/speed", name, documents, count, space.size(3, 1))
        speed = count / statistics.median(done["seconds"])
        source.append({**_training_facts(trained), "decoded_a_second": speed})
    return {"corpus": corpus, "rows": rows, "source": source}


def _training_facts(trained: Result) -> Result:
    return {
        **{name: trained[name] for name in ("rows", "preparing_seconds", "peak_memory_gb")},
        "source": _mean(trained, "source"),
        "examples_a_second": ours.rate(trained["steps"]),
    }
