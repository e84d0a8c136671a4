"""Lays the benchmark's results out, for the terminal and for docs/performance.md."""

from collections.abc import Callable
from pathlib import Path

from experiments import cnndm_tables, markdown_tables, provenance
from experiments.benchmark.comparison import TARGETS
from experiments.benchmark.workspace import read_json
from experiments.markdown_tables import Result, table
from tablesum_tf import config
from tablesum_tf.datasets.cnn_dailymail import SIZES

_UNITS = {
    "table_time_to_bleu": "seconds",
    "table_decode": "tables a second",
    "document_train": "stories a second",
    "document_decode": "stories a second",
}
_NAMES = {
    "table_time_to_bleu": "Tables: training to the same BLEU",
    "table_decode": "Tables: summarising",
    "document_train": "Documents: training",
    "document_decode": "Documents: summarising",
}
_ABLATION = "max_steps=300-max_stories=4800"
_UNMEASURED = "Not measured yet."
_PAPER_WORDS = 370  # In a source of 1,200 words and symbols.


def result_file(stage: str) -> Path:
    return provenance.RESULTS / f"benchmark-{stage}.json"


def _memory(result: Result) -> str:
    return f"{result['peak_memory_gb']:.1f} GB"


def _ratios(result: Result) -> str:
    rows = [
        [
            f"`{key}`",
            *(f"{result[key][side]['value']:,.1f}" for side in ("ours", "peer")),
            _UNITS[key],
            f"{result[key]['ratio']:.1f}",
            f"{target}, {'met' if result[key]['ratio'] >= target else 'missed'}",
            *(_memory(result[key][side]) for side in ("ours", "peer")),
        ]
        for key, target in TARGETS.items()
        if key in result
    ]
    return table(["Key", "Ours", "Peer", "Unit", "Ratio", "Target", "Our memory", "Peer's"], rows)


def _tables(result: Result) -> str:
    race, decoding = result["table_time_to_bleu"], result["table_decode"]
    whole = race["ours"]["value"] + race["ours"]["preparing_seconds"]
    points = [("Peer", point) for point in race["peer"]["curve"]]
    points += [(f"Ours, seed {run['seed']}", run) for run in race["ours"]["runs"]]
    rows = [[who, f"{p['step']:,}", f"{p['seconds']:.0f}", f"{p['bleu']:.1f}"] for who, p in points]
    return (
        f"{_ratios(result)}\n\n{table(['Run', 'Steps', 'Seconds', 'Validation BLEU'], rows)}\n\n"
        f"Before our clock starts, preparing the tables takes "
        f"{race['ours']['preparing_seconds']:.0f} s; with that, the ratio would be "
        f"{race['peer']['value'] / whole:.1f}. A decoded summary has "
        f"{decoding['ours']['mean_tokens']:.1f} tokens on average, and the peer's "
        f"{decoding['peer']['mean_tokens']:.1f}."
    )


def _tuning(result: Result) -> str:
    def cells(settings: Result) -> list[str]:
        start = "Glorot" if settings["param_init_glorot"] else f"within {settings['param_init']}"
        plain = [str(settings[name]) for name in ("learning_rate", "schedule", "batch_size")]
        return [*plain, start, "yes" if settings.get("copy_attn") else "no"]

    rows = [
        [
            *cells(trial["settings"]),
            f"{trial['steps']:,}",
            f"{trial['bleu']:.1f}" + ", chosen" * (trial["settings"] == result["chosen"]),
        ]
        for trial in result["trials"]
    ]
    varied = ["Rate", "Schedule", "Batch", "First weights", "Copying"]
    return table([*varied, f"Steps in {result['seconds']} s", "Validation BLEU"], rows)


def _startup(result: Result) -> str:
    base, whole = (result[name]["process_seconds"] for name in ("import", "summary"))
    rows = [
        ['`python -c "import tensorflow"`', f"{base:.1f}", _memory(result["import"])],
        ["`tablesum summarize` of one table", f"{whole:.1f}", _memory(result["summary"])],
        ["The difference; the target is 2", f"{whole - base:.1f}", ""],
    ]
    return table(["Command", "Seconds", "Peak memory"], rows)


def _steps(title: str, runs: dict[str, Result]) -> str:
    rows = [
        [
            name,
            f"{run['parameters']:,}",
            f"{run['attended']:.0f} by {run['targets']:.0f}",
            f"{run['examples_a_second']:.2f}",
            f"{run['flops_a_second'] / 1e9:.0f}",
            f"{run['share']:.0%}",
            _memory(run),
        ]
        for name, run in runs.items()
    ]
    headings = ["Weights", "Positions by steps", "Examples a second", "Useful GFLOP/s", "Share"]
    return table([title, *headings, "Peak memory"], rows)


def _arithmetic(result: Result) -> str:
    runs = {f"`{name}`": result[name] for name in ("mham", "syntax_dynamic")}
    rate = result["matrix_flops_a_second"] / 1e9
    return f"{_steps('`paper` preset', runs)}\n\nLarge matrices multiply at {rate:.0f} GFLOP/s."


def _growth(result: Result) -> str:
    layouts = {
        "rows": {"rows": "Tables summarised", "seconds": "Seconds"},
        "corpus": {"rows": "Training tables", "preparing_seconds": "Seconds to prepare"}
        | {"examples_a_second": "Trained a second"},
        "source": {"source": "Words read", "examples_a_second": "Stories trained a second"}
        | {"decoded_a_second": "Summarised a second"},
    }
    return "\n\n".join(
        table(
            [*columns.values(), "Peak memory"],
            [
                [*(f"{row[key]:,.1f}".removesuffix(".0") for key in columns), _memory(row)]
                for row in result[name]
            ],
        )
        for name, columns in layouts.items()
    )


_LAYOUTS: dict[str, Callable[[Result], str]] = {
    "tuning": _tuning,
    "documents": _ratios,
    "tables": _tables,
    "startup": _startup,
    "arithmetic": _arithmetic,
    "gates": lambda result: _steps("Gate", result["forms"]),
    "growth": _growth,
}


def of_stage(stage: str, result: Result) -> str:
    command = f"`python -m experiments.benchmark --stages={stage}`"
    return f"{_LAYOUTS[stage](result)}\n\nFrom {command}; cores: {markdown_tables.cores(result)}."


def _estimate(result: Result) -> str:
    run, epochs = result["syntax_dynamic"], config.DOCUMENTS.presets["paper"]["max_epochs"]
    stretch = _PAPER_WORDS / run["attended"]
    days = SIZES["train"] / run["examples_a_second"] * stretch / 86_400
    flops = epochs * days * 86_400 * run["flops_a_second"]
    facts = {
        f"An epoch of {SIZES['train']:,} stories, on these cores": f"{days:.1f} days",
        f"All {epochs} epochs": f"{epochs * days:.0f} days",
        "Their useful arithmetic": f"{flops / 1e15:.0f} PFLOP",
        "So, on a device that sustains 5 TFLOP/s of it": f"{flops / 5e12 / 3600:.0f} hours",
    }
    return table(["Estimate, not a measurement", "Value"], [*facts.items()])


def _gate_scores() -> str:
    names = (_ABLATION, f"gate_form=scalar-{_ABLATION}")
    paths = [provenance.RESULTS / f"cnndm-dynamic_gate-{name}.json" for name in names]
    if not all(path.exists() for path in paths):
        return _UNMEASURED
    vector, scalar = map(read_json, paths)
    rows = [
        [
            metric,
            f"{scalar[key]:.1f} [{scalar['intervals'][key][0]:.1f}, "
            f"{scalar['intervals'][key][1]:.1f}]",
            f"{scalar[key] - vector[key]:+.1f}",
        ]
        for key, metric in cnndm_tables.METRICS.items()
    ]
    return table(["CNN test stories", "Scalar gate", "Minus the vector gate"], rows)


def _headline(result: Result) -> str:
    rows = [[name, f"{result[key]['ratio']:.1f}"] for key, name in _NAMES.items() if key in result]
    return table(["Beside OpenNMT-py", "Times as fast"], rows)


def blocks() -> dict[str, str]:
    """For `update_docs`. A stage that was never published says so."""
    found = {stage: read_json(path) for stage in _LAYOUTS if (path := result_file(stage)).exists()}
    texts = {stage: of_stage(stage, result) for stage, result in found.items()}
    if "arithmetic" in found:
        texts["estimate"] = _estimate(found["arithmetic"])
    return {
        **{f"benchmark-{k}": texts.get(k, _UNMEASURED) for k in [*_LAYOUTS, "estimate"]},
        "gate-scores": _gate_scores(),
        "benchmark-headline": _headline(found.get("tables", {}) | found.get("documents", {})),
    }
