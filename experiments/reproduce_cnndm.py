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
from tablesum_tf.io.writer import emit
from tablesum_tf.metrics.novelty import novel_share
from tablesum_tf.options import Options, option
from tablesum_tf.training.run_folder import RunFolder

FAMILY, METRICS = config.DOCUMENTS, [*cnndm_tables.METRICS]
# Each of the paper's claims is one of these comparisons.
BASELINES = {
    "selective_gate": ["seq2seq"],
    "pointer_coverage": ["pointer"],
    **{name: ["pointer_coverage"] for name in ("static_gate", "syntax", "dynamic_gate")},
    "syntax_dynamic": ["lead3", "pointer_coverage"],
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
    runs.add_shared_flags(flags, FAMILY)
    given = {name: value for name, value in flags.parse(arguments).items() if value is not None}
    corpus, preset = given.pop("corpus"), given.pop("preset")
    models = runs.chosen_models([FAMILY.baseline, *given.pop("models", ["syntax_dynamic"])], FAMILY)
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    start = {"init_from": given.pop("init_from")} if "init_from" in given else {}
    plans = {model: _settings(model, preset, given) for model in models}
    if not cnn_dailymail.from_folders(corpus) and any(map(_needs_trees, plans.values())):
        open_parser(given.get("parser") or DEFAULT_PARSER)  # Fails now, not after the download.

    commit, (stories, source) = provenance.commit(), cnndm_data.load(corpus, runs_dir)
    suffix = "" if corpus == "cnn" else f"-{corpus}"
    variant = runs.variant(preset, {k: v for k, v in given.items() if k != "backend"})
    variant += "-tuned" * bool(start)
    folders = {name: runs_dir / "cnndm" / (name + suffix + variant) for name in FAMILY.models}
    folders[FAMILY.baseline] = runs_dir / "cnndm" / (FAMILY.baseline + suffix)  # Serves them all.
    results = []
    for model, plan in plans.items():
        result = {"model": model, "corpus": corpus, "source": source, "preset": preset}
        if model == FAMILY.baseline:
            result |= _run_baselines(stories, corpus, folders[model], runs_dir)
        else:
            # If one model reads trees, all do, so that `--max_source` leaves all the same words.
            syntax = any(each.resolved["syntax"] for each in plans.values())
            parts = _prepare(stories, source, corpus, plan, syntax, runs_dir / "cnndm" / "trees")
            if corpus == "both" and model in config.SELECTORS:  # It is also scored on CNN alone.
                parts["cnn"] = cnndm_data.load("cnn", runs_dir)[0]["test"]
            result |= _run(model, preset, plan.given | start, parts, folders)
        name = f"cnndm-{folders[model].name}" if publish else None
        results.append(runs.record({**result, "commit": commit}, folders[model], name))
        gc.collect()
    emit(cnndm_tables.report(results) + "\n")


class _Plan(NamedTuple):
    given: dict[str, Any]  # For `train`.
    resolved: dict[str, Any]
    max_stories: int | None
    is_table_iv: bool
    is_full_size: bool


def _settings(model: str, preset: str, given: dict[str, Any]) -> _Plan:
    is_table_iv = "max_source" in given and model not in config.SELECTORS
    names = (
        ["selector"] if model in config.SELECTORS else [preset, f"{preset}-length" * is_table_iv]
    )
    settings = runs.read_settings(
        [f"cnndm/{n}" for n in names if n], [*FAMILY.groups, Sample], given
    )
    count = Sample(settings.pop("max_stories") or 0).max_stories or None
    return _Plan(
        settings, config.resolve(model, preset, settings), count, is_table_iv, preset == "paper"
    )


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
    return parts


def _references(stories: Iterable[Document]) -> list[dict[str, Any]]:
    return [{"id": story.id, "summary": story.summaries[0]} for story in stories]


def _score(texts: Iterable[str], stories: Sequence[Document]) -> Result:
    return tablesum_tf.score(
        list(texts), [story.summaries[0] for story in stories], metrics=METRICS
    )


def _run_baselines(parts: Parts, corpus: str, folder: Path, runs_dir: Path) -> Result:
    """Lead-3, plain truncation, and the corpus's sizes. They are measured once."""
    if (folder / runs.SCORES).exists():
        earlier: Result = json.loads((folder / runs.SCORES).read_text("utf-8"))
        if "sizes" in earlier:
            return earlier
    test, validation = list(parts["test"]), list(parts["validation"])
    lead = tablesum_tf.train(validation, folder / runs.MODEL, validation=validation, model="lead3")
    truncation = TruncationSummarizer(
        list(cnndm_data.load(corpus, runs_dir, 2500)[0]["validation"])
    )
    opening = _score((each.text for each in truncation.generate(test)), test)
    corpora = ["cnn", "dailymail", "both"] if corpus == "both" else [corpus]
    return {
        **runs.evaluate(lead.summarize_rows(test), _references(test), METRICS, folder, {}),
        **runs.training_facts(folder),
        "opening": {**opening, "words": truncation.words},
        "sizes": {c: cnndm_data.sizes(cnndm_data.load(c, runs_dir)[0]["train"]) for c in corpora},
    }


def _run(
    model: str, preset: str, settings: dict[str, Any], parts: Parts, folders: dict[str, Path]
) -> Result:
    folder, validation, test = folders[model], list(parts["validation"]), list(parts["test"])
    model_dir = folder / runs.MODEL
    trained = tablesum_tf.train(
        parts["train"], model_dir, validation=validation, model=model, preset=preset, **settings
    )
    log.info("Decoding and scoring %d test stories with %s.", len(test), model)
    preprocessor = trained._preprocessor
    rows, references = trained.summarize_rows(test), _references(test)
    baselines = {name: folders[name] for name in BASELINES.get(model, [])}
    result = runs.evaluate(rows, references, METRICS, folder, baselines) | runs.training_facts(
        folder
    )
    texts, articles = [row["summary"] for row in rows], [story.article for story in test]
    result["novel"] = [novel_share(texts, articles, order) for order in (1, 2, 3)]
    if cnn := list(parts.get("cnn", ())):
        result["cnn"] = _score(trained.summarize(cnn), cnn)
    if isinstance(preprocessor, Seq2SeqPreprocessor):
        read = list(preprocessor.read(test))
        result["source_length"] = statistics.fmean(len(preprocessor.items(each)) for each in read)
        if preprocessor.options.select:
            result["selected"] = _score((each.article for each in read), test)
        if preprocessor.options.gate != "none" or preprocessor.options.syntax:
            result["knock_outs"] = inspection.knock_outs(model_dir, validation)
        if (preprocessor.options.gate, preprocessor.options.gate_form) == ("dynamic", "vector"):
            inspection.draw_saliency(model_dir, validation[0], folder / "saliency.png")
    identity = RunFolder(model_dir).earlier_run()
    return {
        **result,
        "data_sha256": {"test": digest(references), **(identity.hashes if identity else {})},
    }


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
