"""Trains, decodes and scores the table models on WeatherGov, beside the paper's Table 2."""

import functools
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tablesum_tf
from experiments import provenance, runs, table_attention, weathergov_tables
from experiments.markdown_tables import Result
from experiments.weather_changes import Augmentation, with_changed_copies
from tablesum_tf import config
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import Table
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.writer import emit
from tablesum_tf.modeling.unused_settings import used_settings
from tablesum_tf.tables.dataset import fingerprint

FAMILY = config.TABLES
SYSTEMS = ("kl", "alk")
DEFAULT_MODELS = {"cpu": ["all"], "paper": ["nhm", "mham"]}
BASELINES = {
    "kl": ["nearest"],
    "alk": ["nearest", "kl"],
    "mbw": ["nearest"],
    "nhm": ["nearest", "mbw"],
    "mham": ["nearest", "mbw", "nhm"],
    "mham_plus": ["nearest", "mham"],
}
_FIGURE_TABLE = provenance.ROOT / "examples" / "forecast.csv"


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_weathergov", __doc__)
    flags.add_choice("split", SPLITS, "paper or region.")
    runs.add_shared_flags(flags, FAMILY, SYSTEMS)
    runs.add_limit_flag(flags)
    flags.add("seeds", "Train each network once with each of these, such as 0,1,2.", list)
    flags.add_options([Augmentation])
    given = runs.given_flags(flags, arguments)
    split, preset = given.pop("split"), given.pop("preset")
    models = runs.chosen_models(given.pop("models", DEFAULT_MODELS[preset]), FAMILY, SYSTEMS)
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    jobs = _jobs(models, split, preset, given, runs_dir / "weathergov" / split)

    commit, corpus = provenance.commit(), load_corpus(split, runs_dir)
    corpus = {part: tables[: given.get("max_examples")] for part, tables in corpus.items()}
    aligned = functools.cache(lambda: _align(corpus["train"]))
    results = []
    for job in jobs:
        result = {"model": job.model, "split": split, "preset": preset, "commit": commit}
        if job.model in SYSTEMS:
            result |= _run_system(job, aligned(), corpus)
        else:
            result |= _run(job, preset, corpus)
        result["data_sha256"] = {part: fingerprint(tables) for part, tables in corpus.items()}
        name = f"weathergov-{split}-{job.folder.name}" if publish else None
        results.append(runs.record(result, job.folder, name))
        gc.collect()
    emit(weathergov_tables.report(results) + "\n")


class _Job(NamedTuple):
    model: str
    settings: dict[str, Any]
    augmentation: Augmentation
    folder: Path
    baselines: dict[str, Path]


def _jobs(
    models: Sequence[str], split: str, preset: str, given: dict[str, Any], root: Path
) -> list[_Job]:
    """One for each model and seed. No setting matters to `SYSTEMS`, so they run once."""
    seeds = given.pop("seeds", [])
    if not all(map(str.isdecimal, seeds)):
        raise TablesumError("--seeds takes whole numbers, such as 0,1,2.")
    trial = {name: value for name, value in given.items() if name == "max_examples"}
    jobs: dict[Path, _Job] = {}
    for own in [{**given, "seed": int(seed)} for seed in seeds] or [dict(given)]:
        folders = {name: root / (name + runs.variant(preset, own)) for name in FAMILY.models}
        folders |= {
            name: root / (name + runs.variant(config.DEFAULT_PRESET, trial)) for name in SYSTEMS
        }
        runs.take_limit(own)
        for model in models:
            baselines = {name: folders[name] for name in BASELINES.get(model, [])}
            job = _Job(model, *_plan(split, preset, model, own), folders[model], baselines)
            jobs.setdefault(job.folder, job)
    return list(jobs.values())


def load_corpus(split: str, runs_dir: Path) -> dict[str, list[Table]]:
    with runs.using_tfds():
        from tablesum_tf.datasets.weathergov_builder import load_split

        return load_split(split, runs_dir / "tensorflow_datasets")


def _plan(
    split: str, preset: str, model: str, given: dict[str, Any]
) -> tuple[dict[str, Any], Augmentation]:
    own = (f"{preset}-{split}", f"{preset}-{model}", f"{preset}-{model}-{split}")
    names = [f"weathergov/{name}" for name in ("all", preset, *own)]
    settings = runs.read_settings(names, [*FAMILY.groups, Augmentation], given)
    augmentation = Augmentation(settings.pop("changed_copies") or 0)
    if model in SYSTEMS:
        return {}, augmentation
    config.resolve(model, preset, settings)  # Finds a mistake before the first long run.
    if not config.is_network(model):
        settings = {name: settings[name] for name in used_settings(model) & settings.keys()}
    return settings, augmentation


def _run(job: _Job, preset: str, corpus: dict[str, list[Table]]) -> Result:
    trained = tablesum_tf.train(
        with_changed_copies(corpus["train"], job.augmentation.changed_copies),
        job.folder / runs.MODEL,
        validation=corpus["validation"],
        model=job.model,
        preset=preset,
        schema="weathergov",
        **job.settings,
    )
    test = corpus["test"]
    log.info("Decoding and scoring %d test tables with %s.", len(test), job.model)
    result = _scores(job, trained.summarize_rows(test), test)
    if job.model == "mham_plus":
        exact = tablesum_tf.load(
            job.folder / runs.MODEL, tolerance=0, backend=job.settings.get("backend")
        )
        result["bleu_with_exact_numbers"] = _bleu(exact.summarize(test), test)
    if job.model == "mham":
        trained.summarize_rows(_FIGURE_TABLE, heatmap=job.folder / "figure-3.png")
        result["attention"] = table_attention.shares(job.folder / runs.MODEL, corpus["validation"])
    return {**result, **runs.training_facts(job.folder), **job.augmentation.to_json()}


def _align(tables: Sequence[Table]) -> Any:
    from experiments.systems.alignment import AlignedCorpus  # Needs TensorFlow.

    log.info("Aligning the texts of %d tables.", len(tables))
    return AlignedCorpus(tables)


def _run_system(job: _Job, aligned: Any, corpus: dict[str, list[Table]]) -> Result:
    """These learn in a minute or two, so they store no model, and start anew each time."""
    from experiments.systems.alk import AngeliLiangKlein
    from experiments.systems.kl import KonstasLapata

    validation, test = corpus["validation"], corpus["test"]
    system = (AngeliLiangKlein if job.model == "alk" else KonstasLapata)(aligned)
    log.info("Decoding and scoring %d test tables with %s.", len(test), job.model)
    rows = [{"id": table.id, "summary": system.write(table)} for table in test]
    return {
        **_scores(job, rows, test),
        "steps": 0,
        "validation": {"bleu": _bleu(list(map(system.write, validation)), validation)},
        "hardware": provenance.hardware(),
    }


def _bleu(texts: list[str], tables: Sequence[Table]) -> float:
    references = [table.summaries[0] for table in tables]
    return float(tablesum_tf.score(texts, references, metrics=["bleu"])["bleu"])


def _scores(job: _Job, rows: list[dict[str, Any]], test: Sequence[Table]) -> Result:
    # One reference a table, as in the literature: identical tables do not pool theirs.
    references = [{"id": table.id, "summary": table.summaries[0]} for table in test]
    metrics = [*weathergov_tables.METRICS]
    result = runs.evaluate(rows, references, metrics, job.folder, job.baselines)
    texts = {row["id"]: row["summary"] for row in rows}
    if texts.keys() >= set(weathergov_tables.TABLE_1):
        result["table_1"] = [texts[number] for number in weathergov_tables.TABLE_1]
    return result


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
