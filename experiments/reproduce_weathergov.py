"""Trains, decodes and scores the table models on WeatherGov, beside the paper's Table 2."""

import contextlib
import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tablesum_tf
from experiments import provenance, weathergov_tables
from experiments.weather_changes import Augmentation, with_changed_copies
from tablesum_tf import files, presets
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.output import emit, run_command
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.errors import log
from tablesum_tf.modeling.folder import read_model
from tablesum_tf.readers.values import Table
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.tables.corpus import fingerprint
from tablesum_tf.training.run_folder import RunFolder

PRESET_FILES = Path(__file__).parent / "presets" / "weathergov"
DEFAULT_MODELS = {"cpu": list(presets.MODELS), "paper": ["nhm", "mham"]}
BASELINES = {"nhm": ["nearest"], "mham": ["nearest", "nhm"], "mham_plus": ["nearest", "mham"]}
METRICS = ("bleu", "cbleu", "rougeL")


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_weathergov", __doc__)
    flags.add_choice("split", SPLITS, "paper or region.")
    flags.add_choice("preset", list(presets.PRESETS), "cpu or paper.")
    flags.add("models", f"Any of {', '.join(presets.MODELS)}.", list)
    flags.add("runs_dir", "Where runs and the prepared corpus go; by default runs.")
    flags.add("publish", "Also write each result to experiments/results, for the docs.", bool)
    flags.add_options([*presets.GROUPS, Augmentation])
    given = {name: value for name, value in flags.parse(arguments).items() if value is not None}
    split, preset = given.pop("split"), given.pop("preset")
    listed = " ".join(given.pop("models", DEFAULT_MODELS[preset])).split()
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    plans = {model: _plan(split, preset, model, given) for model in listed}

    commit, corpus = provenance.commit(), load_corpus(split, runs_dir)
    variant = "".join(f"-{name}={value}" for name, value in sorted(given.items()))
    variant = variant if preset == "cpu" else f"-{preset}{variant}"
    folders = {
        model: runs_dir / "weathergov" / split / (model + variant) for model in presets.MODELS
    }
    results = []
    for model in (model for model in presets.MODELS if model in listed):
        result = {"model": model, "split": split, "preset": preset, "commit": commit}
        result |= _run(model, preset, *plans[model], corpus, folders)
        results.append(_record(result, folders[model] / "scores.json"))
        if publish:
            name = f"weathergov-{split}-{folders[model].name}.json"
            files.write_json(provenance.RESULTS / name, results[-1])
        gc.collect()
    emit(weathergov_tables.report(results) + "\n")


def load_corpus(split: str, runs_dir: Path) -> dict[str, list[Table]]:
    start_tensorflow()
    import tensorflow_datasets as tfds

    from tablesum_tf.datasets.weathergov_builder import load_split

    if not sys.stderr.isatty():
        tfds.disable_progress_bar()
    with contextlib.redirect_stdout(sys.stderr):  # TFDS prints its progress.
        return load_split(split, runs_dir / "tensorflow_datasets")


def _plan(
    split: str, preset: str, model: str, given: dict[str, Any]
) -> tuple[dict[str, Any], Augmentation]:
    """Reads those flag files that exist, from the general to the particular, then `given`."""
    names = ("all", preset, f"{preset}-{model}-{split}")
    paths = [PRESET_FILES / f"{name}.flags" for name in names]
    flags = Flags("preset", "")
    flags.add_options([*presets.GROUPS, Augmentation])
    settings = presets.overlay(flags.parse([f"--flagfile={p}" for p in paths if p.exists()]), given)
    augmentation = Augmentation(settings.pop("changed_copies") or 0)
    presets.resolve(model, preset, settings)  # Finds a mistake before the first long run.
    return settings, augmentation


def _run(
    model: str,
    preset: str,
    settings: dict[str, Any],
    augmentation: Augmentation,
    corpus: dict[str, list[Table]],
    folders: dict[str, Path],
) -> dict[str, Any]:
    model_dir, predictions = folders[model] / "model", folders[model] / "predictions.jsonl"
    trained = tablesum_tf.train(
        with_changed_copies(corpus["train"], augmentation.changed_copies),
        model_dir,
        validation=corpus["validation"],
        model=model,
        preset=preset,
        schema="weathergov",
        **settings,
    )
    log.info("Decoding and scoring %d test tables with %s.", len(corpus["test"]), model)
    rows = trained.summarize_rows(corpus["test"])
    files.write_text(predictions, "".join(json.dumps(row) + "\n" for row in rows))

    # One reference a table, as in the literature: identical tables do not pool theirs.
    references = [{"id": table.id, "summary": table.summaries[0]} for table in corpus["test"]]
    baselines = {name: folders[name] / predictions.name for name in BASELINES.get(model, [])}
    state, stored = RunFolder(model_dir).restore(), read_model(model_dir)
    learns = model != "nearest"
    return {
        **tablesum_tf.score(rows, references, metrics=METRICS),
        "against": {
            name: tablesum_tf.score(rows, references, metrics=METRICS, baseline=path)["baseline"]
            for name, path in baselines.items()
            if path.exists()
        },
        "steps": state.step,
        "minutes": state.seconds / 60,
        "peak_memory_gb": provenance.peak_memory_gb(),
        "parameters": sum(array.size for array in stored.weights.values()) if learns else 0,
        "validation": state.best,
        "curve": state.history,
        "settings": presets.resolve(model, preset, {**settings, **stored.config["settings"]})
        if learns
        else {},
        **augmentation.to_json(),
        "data_sha256": {part: fingerprint(tables) for part, tables in corpus.items()},
        "hardware": provenance.hardware(),
    }


def _record(result: dict[str, Any], path: Path) -> dict[str, Any]:
    """Writes `result`. If the run had already finished, the facts of its training stand."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        earlier = json.loads(path.read_text())
        if result["steps"] and earlier["minutes"] == result["minutes"]:
            result |= {name: earlier[name] for name in ("commit", "hardware", "peak_memory_gb")}
    files.write_json(path, result)
    return result


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
