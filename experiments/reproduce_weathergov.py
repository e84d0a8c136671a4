"""Trains, decodes and scores the table models on WeatherGov, beside the paper's Table 2."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tablesum_tf
from experiments import provenance, runs, weathergov_tables
from experiments.markdown_tables import Result
from experiments.weather_changes import Augmentation, with_changed_copies
from tablesum_tf import config
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import Table
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.errors import log
from tablesum_tf.io.writer import emit
from tablesum_tf.tables.dataset import fingerprint

FAMILY = config.TABLES
DEFAULT_MODELS = {"cpu": ["all"], "paper": ["nhm", "mham"]}
BASELINES = {
    "mbw": ["nearest"],
    "nhm": ["nearest", "mbw"],
    "mham": ["nearest", "nhm"],
    "mham_plus": ["nearest", "mham"],
}


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_weathergov", __doc__)
    flags.add_choice("split", SPLITS, "paper or region.")
    runs.add_shared_flags(flags, FAMILY)
    flags.add_options([Augmentation])
    given = {name: value for name, value in flags.parse(arguments).items() if value is not None}
    split, preset = given.pop("split"), given.pop("preset")
    models = runs.chosen_models(given.pop("models", DEFAULT_MODELS[preset]), FAMILY)
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    plans = {model: _plan(split, preset, model, given) for model in models}

    commit, corpus = provenance.commit(), load_corpus(split, runs_dir)
    variant = runs.variant(preset, given)
    folders = {name: runs_dir / "weathergov" / split / (name + variant) for name in FAMILY.models}
    results = []
    for model in models:
        result = {"model": model, "split": split, "preset": preset, "commit": commit}
        result |= _run(model, preset, *plans[model], corpus, folders)
        name = f"weathergov-{split}-{folders[model].name}" if publish else None
        results.append(runs.record(result, folders[model], name))
        gc.collect()
    emit(weathergov_tables.report(results) + "\n")


def load_corpus(split: str, runs_dir: Path) -> dict[str, list[Table]]:
    with runs.using_tfds():
        from tablesum_tf.datasets.weathergov_builder import load_split

        return load_split(split, runs_dir / "tensorflow_datasets")


def _plan(
    split: str, preset: str, model: str, given: dict[str, Any]
) -> tuple[dict[str, Any], Augmentation]:
    names = [
        f"weathergov/{name}"
        for name in ("all", preset, f"{preset}-{model}", f"{preset}-{model}-{split}")
    ]
    settings = runs.read_settings(names, [*FAMILY.groups, Augmentation], given)
    augmentation = Augmentation(settings.pop("changed_copies") or 0)
    config.resolve(model, preset, settings)  # Finds a mistake before the first long run.
    return settings, augmentation


def _run(
    model: str,
    preset: str,
    settings: dict[str, Any],
    augmentation: Augmentation,
    corpus: dict[str, list[Table]],
    folders: dict[str, Path],
) -> Result:
    trained = tablesum_tf.train(
        with_changed_copies(corpus["train"], augmentation.changed_copies),
        folders[model] / runs.MODEL,
        validation=corpus["validation"],
        model=model,
        preset=preset,
        schema="weathergov",
        **settings,
    )
    log.info("Decoding and scoring %d test tables with %s.", len(corpus["test"]), model)
    rows = trained.summarize_rows(corpus["test"])
    # One reference a table, as in the literature: identical tables do not pool theirs.
    references = [{"id": table.id, "summary": table.summaries[0]} for table in corpus["test"]]
    baselines = {name: folders[name] for name in BASELINES.get(model, [])}
    texts, more = {row["id"]: row["summary"] for row in rows}, dict[str, Any]()
    if texts.keys() >= set(weathergov_tables.TABLE_1):
        more["table_1"] = [texts[number] for number in weathergov_tables.TABLE_1]
    if model == "mham_plus":
        exact = tablesum_tf.load(folders[model] / runs.MODEL, tolerance=0).summarize(corpus["test"])
        more["bleu_with_exact_numbers"] = tablesum_tf.score(exact, references, metrics=["bleu"])[
            "bleu"
        ]
    return {
        **more,
        **runs.evaluate(rows, references, [*weathergov_tables.METRICS], folders[model], baselines),
        **runs.training_facts(folders[model]),
        **augmentation.to_json(),
        "data_sha256": {part: fingerprint(tables) for part, tables in corpus.items()},
    }


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
