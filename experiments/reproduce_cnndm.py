"""Trains, decodes and scores the document models on CNN/Daily Mail, beside the paper's tables."""

import dataclasses
import gc
import json
import statistics
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tablesum_tf
from experiments import cnndm_data, cnndm_tables, inspection, provenance, runs
from experiments.markdown_tables import Result
from experiments.systems.catalogue import DOCUMENT_SYSTEMS, first_stage
from tablesum_tf import config
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import Document, digest
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.datasets.cnn_dailymail import Parts
from tablesum_tf.documents.lead import TruncationSummarizer
from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, open_parser
from tablesum_tf.documents.preprocessor import Seq2SeqPreprocessor
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.documents import Documents
from tablesum_tf.io.writer import emit
from tablesum_tf.metrics.comparison import interval, resampled_scores
from tablesum_tf.metrics.novelty import novel_share
from tablesum_tf.options import Options, SourceOptions, option
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.training.run_folder import RunFolder

FAMILY, METRICS = config.DOCUMENTS, [*cnndm_tables.METRICS]
# Each of the paper's claims is one of these comparisons.
BASELINES = {
    "selective_gate": ["seq2seq"],
    "pointer_coverage": ["pointer"],
    **{name: ["pointer_coverage"] for name in ("static_gate", "syntax", "dynamic_gate")},
    "syntax_dynamic": ["lead3", "pointer_coverage"],
    **{name: ["seq2seq"] for name in ("temporal_attention", "distraction", "graph_attention")},
    "deep_rl": ["pointer_coverage"],
    **{name: ["lead3"] for name in ("nn_se", "summarunner", "summarunner_abs")},
    **{name: ["syntax_dynamic"] for name in ("tree_encoder", "gated_symbols")},
}
MAX_DOWNLOADED_STORIES = 20_000  # For the `cpu` and `equations` presets, since each is parsed.
_LONG_STORY = 500  # Words that are sure to make 1,400 words and symbols.


@dataclasses.dataclass(frozen=True)
class Sample(Options):
    max_stories: int = option(0, "Train on only this many of the first stories; 0 for all.")


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_cnndm", __doc__)
    flags.add_choice("corpus", list(cnn_dailymail.PUBLISHERS), "cnn, dailymail or both.")
    flags.add("init_from", "A model folder to start from, as Table IV's short runs need.")
    flags.add_options([Sample])
    runs.add_shared_flags(flags, FAMILY, DOCUMENT_SYSTEMS)
    runs.add_limit_flag(flags)
    given = runs.given_flags(flags, arguments)
    corpus, preset = given.pop("corpus"), given.pop("preset")
    listed = [FAMILY.baseline, *given.pop("models", ["syntax_dynamic"])]
    models = runs.chosen_models(listed, FAMILY, DOCUMENT_SYSTEMS)
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    start = {"init_from": given.pop("init_from")} if "init_from" in given else {}
    variant = runs.variant(preset, {k: v for k, v in given.items() if k != "backend"})
    variant += "-tuned" * bool(start)
    limit = runs.take_limit(given)
    plans = {model: _settings(model, preset, given) for model in models}
    # A missing parser fails now, not after the download or the other models.
    if not cnn_dailymail.from_folders(corpus):
        if any(map(_needs_trees, plans.values())):
            open_parser(given.get("parser") or DEFAULT_PARSER)
    elif corpus != "cnn" and any(plan.resolved["syntax"] for plan in plans.values()):
        open_parser(cnn_dailymail.GIVEN_TREES_PARSER)

    commit, (stories, source) = provenance.commit(), _load(corpus, runs_dir, limit)
    suffix = "" if corpus == "cnn" else f"-{corpus}"
    trial = f"-max_examples={limit}" if limit else ""
    root = runs_dir / "cnndm"
    folders = {
        name: root / (name + suffix + variant) for name in [*FAMILY.models, *DOCUMENT_SYSTEMS]
    }
    folders[FAMILY.baseline] = root / (FAMILY.baseline + suffix + trial)  # Serves them all.
    results = []
    for model, plan in plans.items():
        result = {"model": model, "corpus": corpus, "source": source, "preset": preset}
        if model == FAMILY.baseline:
            result |= _run_baselines(stories, corpus, folders[model], runs_dir, limit)
        else:
            # If one model reads trees, all do, so that `--max_source` leaves all the same words.
            syntax = any(each.resolved["syntax"] for each in plans.values())
            parts = _prepare(stories, source, corpus, plan, syntax, root / f"trees{trial}")
            if corpus == "both" and model in config.SELECTORS:  # It is also scored on CNN alone.
                parts["cnn"] = _load("cnn", runs_dir, limit)[0]["test"]
            result |= _run(model, preset, plan.given | start, plan.policy, parts, folders)
        name = f"cnndm-{folders[model].name}" if publish else None
        results.append(runs.record({"commit": commit, **result}, folders[model], name))
        gc.collect()
    emit(cnndm_tables.report(results) + "\n")


def _load(
    corpus: str, runs_dir: Path, limit: int | None, max_validation: int = 500
) -> tuple[Parts, str]:
    if limit and corpus == "both":  # A trial takes half from each publisher.
        cnn, source = _load("cnn", runs_dir, limit - limit // 2, max_validation)
        mail, _ = _load("dailymail", runs_dir, limit // 2, max_validation)
        return {name: [*cnn[name], *mail[name]] for name in cnn}, source
    parts, source = cnndm_data.load(corpus, runs_dir, max_validation)
    return {name: cnndm_data.first(stories, limit) for name, stories in parts.items()}, source


class _Plan(NamedTuple):
    given: dict[str, Any]  # For `train`.
    policy: dict[str, Any]  # For a second stage.
    resolved: dict[str, Any]
    max_stories: int | None
    is_table_iv: bool
    is_full_size: bool
    drops_trees: bool


def _settings(model: str, preset: str, given: dict[str, Any]) -> _Plan:
    system = DOCUMENT_SYSTEMS.get(model)
    is_extractor = bool(system and system.is_extractive)
    is_table_iv = "max_source" in given and model not in config.SELECTORS and not is_extractor
    names = ["selector"] if model in config.SELECTORS else [preset]
    if is_table_iv:
        names.append(f"{preset}-length")
    if is_extractor:
        names.append("extractor")

    def read(names: list[str]) -> dict[str, Any]:
        return runs.read_settings([f"cnndm/{n}" for n in names], [*FAMILY.groups, Sample], given)

    settings, policy = read(names), read([*names, "policy", f"{preset}-policy"])
    count = Sample(settings.pop("max_stories") or 0).max_stories or None
    named = {name: value for name, value in settings.items() if value is not None}
    policy = {name: value for name, value in policy.items() if value is not None}
    policy.pop("max_stories", None)
    if system:
        resolved = config.resolve(system.model, preset, system.settings | named)
    else:
        resolved = config.resolve(model, preset, named)
    return _Plan(named, policy, resolved, count, is_table_iv, preset == "paper", is_extractor)


def _needs_trees(plan: _Plan) -> bool:
    return bool(plan.resolved["syntax"] or plan.resolved["cut"])


def _prepare(
    stories: Parts, source: str, corpus: str, plan: _Plan, syntax: bool, trees: Path
) -> Parts:
    count, settings = plan.max_stories, plan.resolved
    if source == cnndm_data.TFDS and not plan.is_full_size:
        count = count or MAX_DOWNLOADED_STORIES
    min_words = _LONG_STORY * (plan.is_table_iv and not plan.is_full_size)
    parts = {**stories, "train": cnndm_data.first(stories["train"], count, min_words)}
    if plan.drops_trees:  # They cover only an article's start.
        return {name: _without_trees(stories) for name, stories in parts.items()}
    folder = trees / f"{corpus}-{count or 'all'}{'-long' * bool(min_words)}"
    if source == cnndm_data.TFDS:
        for part in parts if syntax else ["train"] * settings["cut"]:
            parts[part] = cnndm_data.parsed(parts[part], part, settings, folder)
        return parts
    if settings["parser"]:
        raise TablesumError(f"The stories in {source} come with trees. Leave out --parser.")
    if not settings["cut"]:
        plan.given["parser"] = cnn_dailymail.GIVEN_TREES_PARSER
    if plan.is_table_iv:
        return {
            k: cnndm_data.extended(v, k, settings["max_source"], folder) for k, v in parts.items()
        }
    if corpus != "cnn" and settings["syntax"] and not settings["select"]:
        limits = SourceOptions.pick(settings)  # The Daily Mail's are parsed once, and kept.
        return {k: cnndm_data.completed(v, k, limits, folder) for k, v in parts.items()}
    return parts


def _without_trees(stories: Iterable[Document]) -> Documents:
    return Documents(lambda: (dataclasses.replace(story, trees=None) for story in stories))


def _references(stories: Iterable[Document]) -> list[dict[str, Any]]:
    return [{"id": story.id, "summary": story.summaries[0]} for story in stories]


def _score(texts: Iterable[str], stories: Sequence[Document]) -> Result:
    return tablesum_tf.score(
        list(texts), [story.summaries[0] for story in stories], metrics=METRICS
    )


def _run_baselines(
    parts: Parts, corpus: str, folder: Path, runs_dir: Path, limit: int | None
) -> Result:
    """Lead-3, plain truncation, and the corpus's sizes. They are measured once."""
    if (folder / runs.SCORES).exists():
        earlier: Result = json.loads((folder / runs.SCORES).read_text("utf-8"))
        if "sizes" in earlier:
            return earlier
    test, validation = list(parts["test"]), list(parts["validation"])
    lead = tablesum_tf.train(validation, folder / runs.MODEL, validation=validation, model="lead3")
    truncation = TruncationSummarizer(list(_load(corpus, runs_dir, limit, 2500)[0]["validation"]))
    opening = _score((each.text for each in truncation.generate(test)), test)
    corpora = ["cnn", "dailymail", "both"] if corpus == "both" else [corpus]
    return {
        **runs.evaluate(lead.summarize_rows(test), _references(test), METRICS, folder, {}),
        **runs.training_facts(folder),
        "opening": {**opening, "words": truncation.words},
        "sizes": {c: cnndm_data.sizes(_load(c, runs_dir, limit)[0]["train"]) for c in corpora},
    }


def _run(
    model: str,
    preset: str,
    settings: dict[str, Any],
    policy: dict[str, Any],
    parts: Parts,
    folders: dict[str, Path],
) -> Result:
    folder, validation, test = folders[model], list(parts["validation"]), list(parts["test"])
    model_dir = folder / runs.MODEL
    arguments = {"validation": validation, "preset": preset, **settings}
    if system := DOCUMENT_SYSTEMS.get(model):
        start_tensorflow()
        trained = system.train(parts["train"], model_dir, policy, **arguments)
    else:
        trained = tablesum_tf.train(parts["train"], model_dir, model=model, **arguments)
    log.info("Decoding and scoring %d test stories with %s.", len(test), model)
    preprocessor = trained._preprocessor
    rows, references = trained.summarize_rows(test), _references(test)
    baselines = {name: folders[name] for name in BASELINES.get(model, [])}
    result = runs.evaluate(rows, references, METRICS, folder, baselines) | runs.training_facts(
        folder
    )
    texts, articles = [row["summary"] for row in rows], [story.article for story in test]
    result["novel"] = [novel_share(texts, articles, order) for order in (1, 2, 3)]
    if system and system.policy_loss:
        result |= _both_stages(model_dir, validation)
    if cnn := list(parts.get("cnn", ())):
        result["cnn"] = _score(trained.summarize(cnn), cnn)
    if isinstance(preprocessor, Seq2SeqPreprocessor):
        read = list(preprocessor.read(test))
        result["source_length"] = statistics.fmean(len(preprocessor.items(each)) for each in read)
        if preprocessor.options.select:
            result["selected"] = _score((each.article for each in read), test)
        if preprocessor.options.gate != "none" or preprocessor.options.syntax:
            result["knock_outs"] = inspection.knock_outs(model_dir, validation)
        gate = preprocessor.options.gate, preprocessor.options.gate_form
        if gate == ("dynamic", "vector") and not system:
            inspection.draw_saliency(model_dir, validation[0], folder / "saliency.png")
    identity = RunFolder(model_dir).earlier_run()
    return {
        **result,
        "data_sha256": {"test": digest(references), **(identity.hashes if identity else {})},
    }


def _both_stages(model_dir: Path, validation: Sequence[Document]) -> Result:
    """The first stage's facts, and the reward on validation stories before and after the second."""
    from experiments.systems.deep_rl import rewards  # Needs TensorFlow.

    state = RunFolder(first_stage(model_dir)).restore()
    before, after = (
        rewards(tablesum_tf.load(folder), validation).astype(float)
        for folder in (first_stage(model_dir), model_dir)
    )
    gains = resampled_scores((after - before)[:, None], lambda sums: sums[0] / len(validation))
    facts = {"steps": state.step, "minutes": state.seconds / 60, "validation": state.best}
    reward = {"before": before.mean(), "after": after.mean(), "gain_interval": interval(gains)}
    return {"first_stage": facts, "reward": reward}


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
