"""Turns documents into the arrays that the paper's network takes, and its ids into text."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tablesum_tf.data import Arrays, Document
from tablesum_tf.documents.parsers.interface import parse_article
from tablesum_tf.documents.trees import Item, article_of, is_full, read_source, words_of
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.documents import stream_documents
from tablesum_tf.io.streams import Spool, origin
from tablesum_tf.metrics.novelty import novel_share
from tablesum_tf.modeling.preprocessor import (
    Doubt,
    Example,
    Panel,
    Preprocessor,
    Summary,
    Trace,
)
from tablesum_tf.options import (
    DocumentOptions,
    FileOptions,
    LayoutOptions,
    Options,
    SearchOptions,
    SourceOptions,
)
from tablesum_tf.text.prose import Prose
from tablesum_tf.text.sentences import summary_words
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import UNKNOWN, Vocabulary

_MOSTLY_UNKNOWN, _METRICS = 0.7, ("rouge1", "rouge2", "rougeL", "novel")
EMPTY = [Doubt("empty", "The article is empty, and so is its summary.")]


class DocumentPreprocessor(Preprocessor[Document]):
    """What every document model needs: reading and scoring."""

    family, metric, batch_rows = "documents", "rouge1", 64
    part_size: int | None = None  # Documents that one process takes at a time.

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._file_options = FileOptions.pick(settings)
        self.layout = LayoutOptions.pick(settings)

    def stored(self) -> tuple[Sequence[Options], dict[str, Any]]:
        return [], {}

    def read(self, source: Any) -> Iterable[Document]:
        found = stream_documents(source, self._file_options, self.layout)
        documents = Spool(map(self.prepare, found), self.part_size)
        if not any(documents):
            raise TablesumError(f"{origin(source)} holds no documents. Give it at least one.")
        return documents

    def prepare(self, document: Document) -> Document:
        return document

    def evaluate(
        self, summaries: Sequence[Summary[Document]], metrics: Sequence[str] = _METRICS
    ) -> dict[str, float]:
        from tablesum_tf.metrics import rouge

        texts, references = [s.text for s in summaries], [s.source.summaries for s in summaries]
        return {
            name: novel_share(texts, [article_of(each.source) for each in summaries], 2)
            if name == "novel"
            else rouge.rouge_score(rouge.rouge_rows(texts, references, name, True).sum(axis=0))
            for name in metrics
        }


class Seq2SeqPreprocessor(DocumentPreprocessor):
    """Encodes the start of a document as these arrays:

    source_ids: `(words,)`, each word's id in this example's extended vocabulary; never PAD.
    items: `(length,)`, word ids, and past them the symbols' ids: the word `np` is not the label NP.
    word_positions: `(words,)`, where in `items` each word stands.
    """

    def __init__(
        self, settings: Mapping[str, Any], vocabulary: Vocabulary, symbols: Sequence[str]
    ) -> None:
        super().__init__(settings)
        self.options, self.limits = DocumentOptions.pick(settings), SourceOptions.pick(settings)
        self.vocabulary, self.symbols = vocabulary, list(symbols)
        self.shorten: Callable[[Document, int], Document] | None = None  # That of `--select`.
        self._min_length = SearchOptions.pick(settings).min_length
        self._symbol_ids = {name: index for index, name in enumerate(symbols, len(vocabulary) + 1)}
        self.embedding_rows = len(vocabulary) + 1 + len(symbols)  # One is for unknown symbols.

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], settings: Mapping[str, Any]) -> Self:
        return cls(settings, Vocabulary.from_json(parts["vocabulary"]), parts["symbols"])

    def stored(self) -> tuple[Sequence[Options], dict[str, Any]]:
        parts = {"vocabulary": self.vocabulary.to_json(), "symbols": self.symbols}
        return [self.options, self.limits], parts

    def prepare(self, document: Document) -> Document:
        document = self.shorten(document, self.limits.max_words) if self.shorten else document
        document = self._with_trees(document)
        if document.trees:
            self.items(document)  # Refuses a malformed tree.
        return document

    def _with_trees(self, document: Document) -> Document:
        if not self.options.syntax or document.trees or not document.article:
            return document
        if not self.limits.parser:
            raise TablesumError(
                f"{document.place} has no `trees`, and the model was not told which parser made "
                "those it learned from. Pass --parser=benepar or --parser=bllip."
            )
        trees, flat = parse_article(document.article, self.limits)
        if flat:
            log.warning("%s: %d sentences got a flat tree.", document.place, flat)
        return dataclasses.replace(document, trees=tuple(trees))

    def items(self, document: Document) -> list[Item]:
        return read_source(document, self.limits, self.options.syntax)

    def _is_too_short(self, items: Sequence[Item]) -> bool:
        return len(words_of(items)) <= self._min_length and not is_full(items, self.limits)

    def encode(self, source: Document) -> Example:
        extension: dict[Token, int] = {}
        items, positions, source_ids, known = [], [], [], len(self.vocabulary)
        for position, (text, is_word) in enumerate(self.items(source) or [Item("", True)]):
            if is_word:
                word = self.vocabulary.extend(Token(text.lower()), extension)
                items.append(word if word < known else UNKNOWN)
                positions.append(position)
                source_ids.append(word)
            else:
                items.append(self._symbol_ids.get(text, known))
        lists = {"source_ids": source_ids, "items": items, "word_positions": positions}
        arrays: Arrays = {name: np.array(values, np.int32) for name, values in lists.items()}
        return Example(arrays, extension if self.options.copy_words else {})

    def sample(self) -> Example:
        return self.encode(Document(1, ""))

    def training_arrays(self, source: Document, summary: str) -> Arrays:
        words, limit = summary_words(summary), self.options.max_target
        steps = [(Token(word),) for word in words[:limit]]
        return self.with_targets(self.encode(source), steps, len(words) <= limit)

    def decode(self, source: Document, example: Example, ids: Sequence[int]) -> Summary[Document]:
        """An article too short to summarise, or an empty one, is its own summary."""
        steps = self.vocabulary.decode(ids, example.extension)
        is_short = len(example.arrays["source_ids"]) <= max(self._min_length, 1)
        warnings = []
        if is_short and self._is_too_short(items := self.items(source)):
            steps = [(Token(word.lower()),) for word in words_of(items)]
            message = "It is no longer than --min_length, so it is repeated, not summarised."
            warnings = [Doubt("too_short", message)] if steps else EMPTY
        elif np.mean(example.arrays["source_ids"] >= len(self.vocabulary)) > _MOSTLY_UNKNOWN:
            message = "The model knows few of its words. Is it another language?"
            warnings = [Doubt("out_of_domain", message)]
        # From the article itself, since its trees may be in lower case.
        prose = Prose(article_of(source), self.limits.max_words)
        return Summary(source, prose([token.text for (token,) in steps]), steps, example, warnings)

    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        """By loss, as ROUGE on a few hundred stories is noisy. Coverage raises the loss, so weights
        trained with it come before all others."""
        return (row.get("coverage_weight", 0.0), -row["loss"])

    def panels(self, summary: Summary[Document], trace: Trace) -> list[Panel]:
        written, words = [t.text for t in summary.tokens], words_of(self.items(summary.source))
        marks = [(at, origin[0]) for at, origin in enumerate(trace.origins) if origin]
        panels = [Panel("Attention", written, words, trace.attention, marks)]
        panels += [Panel(title, written, words, values) for title, values in trace.gates.items()]
        if trace.copying is not None:
            panels.append(Panel("Copy switch", written, ["1 - p_gen"], trace.copying[:, None]))
        return panels
