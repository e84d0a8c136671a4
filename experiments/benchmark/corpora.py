"""Writes each corpus twice, with the same content: JSON Lines for us, and tokens for the peer."""

import collections
import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.markdown_tables import Result
from experiments.reproduce_weathergov import load_corpus
from tablesum_tf.data import Document, Table, digest
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files
from tablesum_tf.metrics.bleu import corpus_bleu
from tablesum_tf.text.sentences import sentences_of, summary_words

Pair = tuple[dict[str, Any], list[str], list[str]]  # Our row; the peer's source and target.
_PARTS = ("train", "validation")
_MAX_TARGET_WORDS = 100


def tables(folder: Path, runs_dir: str, most: int) -> Result:
    """WeatherGov's region split. The peer reads each record's type and values, but no column
    names: their order tells, and that halves its source."""

    def pair(table: Table) -> Pair:
        records = [{"type": record.type, **record.cells} for record in table.records]
        row = {"id": table.id, "records": records, "summary": table.summaries[0]}
        source = [value for record in records for value in record.values()]
        return row, source, re.sub(r"([.,%])(?= |$)", r" \1", table.summaries[0]).split()

    corpus = load_corpus("region", Path(runs_dir))
    return _write(folder, {part: map(pair, corpus[part][:most]) for part in _PARTS})


def documents(folder: Path, most: int, words: int) -> Result:
    """The first CNN stories. The peer gets the `words` that we are to read, already tokenised."""

    def pair(story: Document) -> Pair:
        source = itertools.chain.from_iterable(sentences_of(story.article))
        row = {"id": story.id, "article": story.article, "highlights": story.summaries[0]}
        target = summary_words(story.summaries[0])[:_MAX_TARGET_WORDS]
        return row, list(itertools.islice(source, words)), target

    parts = _stories()
    usable = {part: (each for each in parts[part] if each.article) for part in _PARTS}
    return _write(folder, {k: map(pair, itertools.islice(v, most)) for k, v in usable.items()})


def parsed(folder: Path, most: int) -> Result:
    """The first CNN stories with their trees, for us alone."""
    for part in _PARTS:
        rows = (
            {"article": story.article, "highlights": story.summaries[0], "trees": story.trees}
            for story in itertools.islice(_stories()[part], most)
            if story.trees
        )
        files.write_text(folder / f"{part}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return {"folder": str(folder)}


def _stories() -> cnn_dailymail.Parts:
    if not (parts := cnn_dailymail.from_folders("cnn")):
        raise TablesumError("Set TABLESUM_DATA to a folder that has cnn/.")
    return parts


def _write(folder: Path, parts: Mapping[str, Iterable[Pair]]) -> Result:
    def write(name: str, lines: Iterable[str]) -> None:
        files.write_text(folder / name, "".join(line + "\n" for line in lines))

    facts: Result = {"folder": str(folder)}
    for part, pairs in parts.items():
        rows, sources, targets = zip(*pairs, strict=True)
        write(f"{part}.jsonl", map(json.dumps, rows))
        write(f"{part}.src", map(" ".join, sources))
        write(f"{part}.tgt", map(" ".join, targets))
        facts |= {part: len(rows), f"{part}_sha256": digest(rows)}
        sides = {"src": sources, "tgt": targets, "both": sources + targets}
        for side, texts in sides.items() if part == "train" else ():
            counts = collections.Counter(itertools.chain.from_iterable(texts))
            write(f"{side}.vocab", (f"{word}\t{count}" for word, count in counts.most_common()))
    return facts


def read_rows(corpus: Result, part: str, count: int | None = None) -> list[dict[str, Any]]:
    with open(Path(corpus["folder"], f"{part}.jsonl"), "rb") as lines:
        return list(map(json.loads, itertools.islice(lines, count)))


def validation_bleu(corpus: Result, texts: Sequence[str]) -> float:
    """One reference a table. BLEU's own tokens make "53 ." and "53." the same."""
    rows = read_rows(corpus, "validation", len(texts))
    return corpus_bleu(texts, [[row["summary"]] for row in rows])
