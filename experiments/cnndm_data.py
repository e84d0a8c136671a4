"""CNN/Daily Mail's stories for a run: from where, how many, and with trees as far as needed."""

import dataclasses
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import tablesum_tf
from experiments import runs
from tablesum_tf.data import Document, chunked, digest
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.datasets.cnn_dailymail import Parts
from tablesum_tf.documents.parsers.interface import as_row, parse_article
from tablesum_tf.documents.trees import is_full, serialise, words_of
from tablesum_tf.errors import log
from tablesum_tf.io import files
from tablesum_tf.io.documents import Documents, read_documents
from tablesum_tf.options import SourceOptions
from tablesum_tf.text.sentences import split_sentences

FOLDERS, TFDS = "TABLESUM_DATA", "TFDS cnn_dailymail 3.4.0"
_CHUNK = 200
_TREE_WORDS = {"train": 200, "validation": 400, "test": 400}  # As far as the given trees go.
_TABLE_IV_ITEMS = 1400


def load(corpus: str, runs_dir: Path, max_validation: int = 500) -> tuple[Parts, str]:
    """Returns the stories, and where they came from."""
    parts, source = cnn_dailymail.from_folders(corpus), FOLDERS
    if parts is None:
        with runs.using_tfds():
            parts, source = cnn_dailymail.from_tfds(corpus, runs_dir / "tensorflow_datasets"), TFDS
    validation = list(itertools.islice(parts["validation"], max_validation))
    return {**parts, "validation": validation}, source


def first(stories: Iterable[Document], count: int | None, min_words: int = 0) -> Documents:
    def is_long(story: Document) -> bool:
        return not min_words or len(story.article.split()) >= min_words

    return Documents(lambda: itertools.islice(filter(is_long, stories), count))


def parsed(stories: Iterable[Document], part: str, settings: dict[str, Any], folder: Path) -> Any:
    """With trees for their first sentences, of which `--select` then has a choice."""
    options = SourceOptions.pick(settings).to_json()
    if options["max_words"] <= (words := _TREE_WORDS[part]):
        options |= {"max_words": words, "max_source": max(options["max_source"], 4 * words)}
    if not (path := folder / f"{part}-{digest(options)[:12]}.jsonl.gz").exists():
        tablesum_tf.parse(stories, path, **options)
    return read_documents(path)


def extended(stories: Iterable[Document], part: str, max_source: int, folder: Path) -> Documents:
    """With the given trees carried on to `max_source` items, or to the longest of Table IV."""
    items = max(max_source, _TABLE_IV_ITEMS)
    return completed(stories, part, SourceOptions(items, items), folder)


def completed(
    stories: Iterable[Document], part: str, limits: SourceOptions, folder: Path
) -> Documents:
    """With trees as far as `limits` read. The parser of the given trees makes those missing."""
    options = dataclasses.replace(limits, parser=cnn_dailymail.GIVEN_TREES_PARSER)
    name, paths = f"{part}-{limits.max_source}", []
    if limits.max_words < limits.max_source:  # Else it is no further limit.
        name += f"-{limits.max_words}"
    for number, some in enumerate(chunked(stories, _CHUNK)):  # A stop loses at most one chunk.
        paths.append(path := folder / f"{name}-{number}.jsonl.gz")
        if not path.exists():
            log.info("Parsing %s story %d and on.", part, 1 + number * _CHUNK)
            files.write_text(
                path, "".join(as_row(s, _all_trees(s, options), options) for s in some)
            )
    return Documents(lambda: itertools.chain(*map(read_documents, paths)))


def _all_trees(story: Document, options: SourceOptions) -> list[str]:
    """Tree i is that of line i."""
    trees = list(story.trees or ())
    items = [item for tree in trees for item in serialise(tree)]
    if is_full(items, options):
        return trees
    room = dataclasses.replace(
        options,
        max_source=options.max_source - len(items),
        max_words=options.max_words - len(words_of(items)),
    )
    rest = "\n".join(story.article.split("\n")[len(trees) :])
    return trees + parse_article(rest, room)[0]


def sizes(stories: Iterable[Document]) -> dict[str, float]:
    """The means of the paper's Table I. Words are what stands between spaces."""
    rows = [
        [
            count
            for text in (s.article, s.summaries[0])
            for count in (len(split_sentences(text)), len(text.split()))
        ]
        for s in stories
        if s.article and s.summaries
    ]
    names = ("sentences", "words", "summary_sentences", "summary_words")
    return {"stories": len(rows), **dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))}
