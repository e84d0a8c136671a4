"""The trained document models, from `seq2seq` to `syntax_dynamic`."""

import collections
import dataclasses
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.documents.features import DocumentFeatures
from tablesum_tf.documents.network import DocumentNetwork
from tablesum_tf.documents.options import DocumentOptions, SourceOptions
from tablesum_tf.documents.parsers.interface import parse_article
from tablesum_tf.documents.source import article_of, read_source
from tablesum_tf.documents.summarizer import DocumentSummarizer
from tablesum_tf.documents.trees import Item, is_full, words_of
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.example import Example
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.modeling.summarizer import Panel, Spot, Steps, flatten
from tablesum_tf.readers.values import Document
from tablesum_tf.text import treebank
from tablesum_tf.text.prose import Prose
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import UNKNOWN, Vocabulary

_MOSTLY_UNKNOWN = 0.7


class NeuralDocumentSummarizer(DocumentSummarizer, NeuralSummarizer[Document]):
    rows_per_batch = 64

    def __init__(
        self, name: str, vocabulary: Vocabulary, symbols: Sequence[str], settings: Mapping[str, Any]
    ) -> None:
        self.name, self.options = name, DocumentOptions.pick(settings)
        self.source_options = SourceOptions.pick(settings)
        # Reading, writing and drawing each need a document's source. It is made once.
        self._sources = weakref.WeakKeyDictionary[Document, list[Item]]()
        self.features = DocumentFeatures(vocabulary, symbols, self.options.copy_words)
        network = DocumentNetwork(self.features, self.options, name="document_network")
        sample = self.features([Item("", True)])
        super().__init__(network, vocabulary, SearchOptions.pick(settings), sample)

    @classmethod
    def untrained(
        cls,
        name: str,
        documents: Iterable[Document],
        settings: Mapping[str, Any],
        base: StoredModel | None = None,
    ) -> "NeuralDocumentSummarizer":
        """A new model with the commonest words that it reads and writes, or `base` with them."""
        options, limits = DocumentOptions.pick(settings), SourceOptions.pick(settings)
        words: collections.Counter[str] = collections.Counter()
        symbols: set[str] = set()
        count = read = 0
        for document in documents:
            items = read_source(document, limits, options.syntax)
            source = words_of(items)
            symbols.update(item.text for item in items if not item.is_word)
            words.update(map(str.lower, source))
            for summary in document.summaries:
                words.update(treebank.summary_words(summary))
            count, read = count + 1, read + len(source)
        log.info("The model reads %.0f words of an article on average.", read / count)
        commonest = sorted(words, key=lambda word: (-words[word], word))[: options.vocabulary_size]
        vocabulary = Vocabulary(map(Token, commonest))
        if base is None:
            return cls(name, vocabulary, sorted(symbols), settings)
        known = Vocabulary.from_json(base.parts["vocabulary"])
        labels = list(dict.fromkeys([*base.parts["symbols"], *sorted(symbols)]))
        model = cls(name, known.grown(vocabulary), labels, settings)
        # The symbols' embeddings follow the words', so the new words' go in between.
        key = "words/embeddings"
        fresh = model.weights()[key][len(known) : len(model.vocabulary)]
        model.inherit(
            {**base.weights, key: np.insert(base.weights[key], len(known), fresh, axis=0)}
        )
        return model

    def prepare(self, document: Document) -> Document:
        document = self._with_trees(super().prepare(document))
        self._warn_if_unsuited(document)
        return document

    def _warn_if_unsuited(self, document: Document) -> None:
        if not (items := self._source(document)):
            return
        arrays = self.features(items).arrays
        if self._is_too_short(items):
            message = "%s is no longer than --min_length, so it is repeated, not summarised."
            log.warning(message, document.place)
        elif np.mean(arrays["items"][arrays["word_positions"]] == UNKNOWN) > _MOSTLY_UNKNOWN:
            message = "%s: the model knows few of its words. Is it in another language?"
            log.warning(message, document.place)

    def _with_trees(self, document: Document) -> Document:
        if not self.options.syntax or document.trees or not document.article:
            return document
        if not self.source_options.parser:
            raise TablesumError(
                f"{document.place} has no `trees`, and the model was not told which parser made "
                "those it learned from. Pass --parser=benepar or --parser=bllip."
            )
        trees, flat = parse_article(document.article, self.source_options)
        if flat:
            log.warning("%s: %d sentences got a flat tree.", document.place, flat)
        return dataclasses.replace(document, trees=tuple(trees))

    def _source(self, document: Document) -> list[Item]:
        if (items := self._sources.get(document)) is None:
            items = read_source(document, self.source_options, self.options.syntax)
            self._sources[document] = items
        return items

    def example(self, source: Document) -> Example:
        return self.features(self._source(source))

    def target(self, example: Example, summary: str) -> tuple[list[Token], bool]:
        words = treebank.summary_words(summary)
        limit = self.options.max_target
        return list(map(Token, words[:limit])), len(words) <= limit

    def write(self, sources: Sequence[Document]) -> list[Steps]:
        """An article too short to summarise, or an empty one, is its own summary."""
        read = [self._source(source) for source in sources]
        short = [self._is_too_short(items) for items in read]
        written = iter(super().write([s for s, no in zip(sources, short, strict=True) if not no]))
        return [
            [(Token(word.lower()),) for word in words_of(items)] if is_short else next(written)
            for items, is_short in zip(read, short, strict=True)
        ]

    def _is_too_short(self, items: Sequence[Item]) -> bool:
        fits = len(words_of(items)) <= self.search.min_length
        return fits and not is_full(items, self.source_options)

    def text(self, source: Document, steps: Steps) -> str:
        # From the article itself, since its trees may be in lower case.
        prose = Prose(article_of(source), self.source_options.max_words)
        return prose([token.text for token in flatten(steps)])

    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        """By loss, as ROUGE on a few hundred stories is noisy. Coverage raises the loss, so weights
        trained with it come before all others."""
        return (row.get("coverage_weight", 0.0), -row["loss"])

    def stored(self) -> StoredModel:
        groups = (self.options, self.source_options, self.search)
        settings = {name: value for group in groups for name, value in group.to_json().items()}
        parts = {"vocabulary": self.vocabulary.to_json(), "symbols": self.features.symbols}
        config = {"family": "documents", "model": self.name, "settings": settings}
        return StoredModel(config, parts, self.weights())

    def spots(self, source: Document) -> list[Spot]:
        return [Spot("", [("", word)]) for word in words_of(self._source(source))]

    def panels(self, source: Document, steps: Steps) -> list[Panel]:
        if (trace := self.trace(source, steps)) is None:
            return []
        written, words = [token.text for token in flatten(steps)], words_of(self._source(source))
        grids = {"Attention": trace.attention, **trace.gates}
        panels = [Panel(title, written, words, values) for title, values in grids.items()]
        if trace.copying is not None:
            panels.append(Panel("Copy switch", written, ["1 - p_gen"], trace.copying[:, None]))
        return panels
