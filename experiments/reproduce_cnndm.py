"""Trains, decodes and scores the document models on CNN/Daily Mail, beside the paper's tables."""

import gc
import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tablesum_tf
from experiments import cnndm_tables, provenance, runs
from experiments.markdown_tables import Result
from tablesum_tf import config
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.data import Document, digest
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.datasets.cnn_dailymail import Parts
from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, open_parser
from tablesum_tf.errors import log
from tablesum_tf.io.documents import Documents, read_documents
from tablesum_tf.io.writer import emit
from tablesum_tf.metrics.novelty import novel_share, words_in
from tablesum_tf.options import SourceOptions
from tablesum_tf.training.run_folder import RunFolder

FAMILY = config.DOCUMENTS
# Each of the paper's claims is one of these comparisons.
BASELINES = {
    "pointer": ["seq2seq"],
    "pointer_coverage": ["pointer"],
    "static_gate": ["pointer_coverage"],
    "syntax": ["pointer_coverage"],
    "dynamic_gate": ["pointer_coverage", "static_gate"],
    "syntax_dynamic": ["lead3", "pointer_coverage", "syntax", "dynamic_gate"],
}
_PARSED_CNN, _TFDS = "TABLESUM_DATA/cnn", "TFDS cnn_dailymail 3.4.0"
_MAX_VALIDATION_STORIES = 500
_OPENING_WORDS = 60  # The best of 40, 50, 60, 70 and 80 on CNN's validation stories.


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.reproduce_cnndm", __doc__)
    flags.add_choice("corpus", list(cnn_dailymail.PUBLISHERS), "cnn, dailymail or both.")
    flags.add("max_stories", "Train on only this many of the first stories.", int)
    runs.add_shared_flags(flags, FAMILY)
    given = {name: value for name, value in flags.parse(arguments).items() if value is not None}
    corpus, preset = given.pop("corpus"), given.pop("preset")
    listed = [FAMILY.baseline, *given.pop("models", [FAMILY.default_model])]
    models = runs.chosen_models(listed, FAMILY)
    runs_dir, publish = Path(given.pop("runs_dir", "runs")), given.pop("publish", False)
    settings = runs.read_settings([f"cnndm/{preset}"], FAMILY.groups, given)
    if (most_stories := settings.pop("max_stories", None)) is not None and most_stories < 1:
        raise tablesum_tf.TablesumError(f"--max_stories must be at least 1, not {most_stories}.")
    resolved = [config.resolve(model, preset, settings) for model in models]

    commit = provenance.commit()
    needs_trees = any(each["syntax"] for each in resolved)
    stories, source = _load(corpus, resolved[0], needs_trees, runs_dir)
    parsed = {**stories, "train": _first(stories["train"], most_stories)}
    if source == _PARSED_CNN:
        settings["parser"] = cnn_dailymail.GIVEN_TREES_PARSER
    elif needs_trees:
        parsed = _with_trees(parsed, f"{corpus}-{most_stories or 'all'}", resolved[0], runs_dir)
    suffix = "" if corpus == "cnn" else f"-{corpus}"
    folders = {
        name: runs_dir / "cnndm" / (name + suffix + runs.variant(preset, given))
        for name in FAMILY.models
    }
    folders[FAMILY.baseline] = runs_dir / "cnndm" / (FAMILY.baseline + suffix)
    results = []
    for model in models:
        parts = stories if model == FAMILY.baseline else parsed  # One lead3 serves every variant.
        result = {"model": model, "corpus": corpus, "source": source, "preset": preset}
        result |= {"commit": commit, **_run(model, preset, settings, parts, folders)}
        name = f"cnndm-{folders[model].name}" if publish else None
        results.append(runs.record(result, folders[model], name))
        gc.collect()
    emit(cnndm_tables.report(results) + "\n")


def _load(
    corpus: str, settings: dict[str, Any], needs_trees: bool, runs_dir: Path
) -> tuple[Parts, str]:
    """Returns the stories, and where they came from."""
    if corpus == "cnn" and (parts := cnn_dailymail.parsed_cnn()):
        if settings["parser"]:
            raise tablesum_tf.TablesumError(f"{_PARSED_CNN} already has trees. Leave out --parser.")
        return parts, _PARSED_CNN
    if needs_trees:
        open_parser(settings["parser"] or DEFAULT_PARSER)  # Fails now, not after the download.
    with runs.using_tfds():
        parts = cnn_dailymail.from_tfds(corpus, runs_dir / "tensorflow_datasets")
    parts["validation"] = list(itertools.islice(parts["validation"], _MAX_VALIDATION_STORIES))
    return parts, _TFDS


def _first(stories: Iterable[Document], count: int | None) -> Documents:
    return Documents(lambda: itertools.islice(stories, count))


def _with_trees(parts: Parts, name: str, settings: dict[str, Any], runs_dir: Path) -> Parts:
    """If one model needs trees, all get them, so that `max_source` leaves all the same words."""
    options = SourceOptions.pick(settings).to_json()
    folder = runs_dir / "cnndm" / "trees" / f"{name}-{digest(options)[:12]}"
    paths = {part: folder / f"{part}.jsonl.gz" for part in parts}
    for part, path in paths.items():
        if not path.exists():
            tablesum_tf.parse(parts[part], path, **options)
    return {part: read_documents(path) for part, path in paths.items()}


def _run(
    model: str, preset: str, settings: dict[str, Any], parts: Parts, folders: dict[str, Path]
) -> Result:
    folder, learns = folders[model], model != FAMILY.baseline
    trained = tablesum_tf.train(
        parts["train"],
        folder / runs.MODEL,
        validation=parts["validation"],
        model=model,
        **({"preset": preset, **settings} if learns else {}),
    )
    test = list(parts["test"])
    log.info("Decoding and scoring %d test stories with %s.", len(test), model)
    rows = trained.summarize_rows(test)
    references = [{"id": story.id, "summary": story.summaries[0]} for story in test]
    baselines = {name: folders[name] for name in BASELINES.get(model, [])}
    result = runs.evaluate(rows, references, [*cnndm_tables.METRICS], folder, baselines)
    leads = tablesum_tf.load(folders[FAMILY.baseline] / runs.MODEL).summarize(test)
    result["originality"] = _originality([row["summary"] for row in rows], test, leads)
    if not learns:
        truths = [story.summaries[0] for story in test]
        openings = [_opening(story.article) for story in test]
        result |= {
            "references": _originality(truths, test, leads),
            "opening": tablesum_tf.score(openings, truths, metrics=[*cnndm_tables.METRICS])
            | {"words": _OPENING_WORDS},
        }
    result["training_stories"] = sum(1 for _ in parts["train"])
    identity = RunFolder(folder / runs.MODEL).earlier_run()
    hashes = {"test": digest(references), **(identity.hashes if identity else {})}
    return {**result, **runs.training_facts(folder), "data_sha256": hashes}


def _originality(texts: list[str], stories: list[Document], leads: list[str]) -> Result:
    articles = [story.article for story in stories]
    return {
        "words": sum(len(words_in(text)) for text in texts) / len(texts),
        **{f"novel_{order}": novel_share(texts, articles, order) for order in (1, 2, 3)},
        **{f"lead_{order}": 100 - novel_share(texts, leads, order) for order in (1, 3)},
    }


def _opening(article: str) -> str:
    """A baseline that, unlike lead-3, has about the best length. It keeps the line ends."""
    ends = [word.end() for word in itertools.islice(re.finditer(r"\S+", article), _OPENING_WORDS)]
    return article[: max(ends, default=0)]


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
