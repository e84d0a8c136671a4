"""`extractive` and `compressive`: from a document, through the two networks, to its summary."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from tablesum_tf.data import Arrays, Document
from tablesum_tf.documents.preprocessor import EMPTY
from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.labels import align
from tablesum_tf.documents.selector.preprocessor import (
    Extract,
    SelectorExample,
    SelectorPreprocessor,
)
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.preprocessor import Summary, Trace, pad_batch
from tablesum_tf.modeling.summarizer import THREADS, Backend, NeuralSummarizer
from tablesum_tf.options import ExtractOptions


class SelectorSummarizer(NeuralSummarizer[Document]):
    preprocessor: SelectorPreprocessor

    def __init__(self, name: str, preprocessor: Any, backend: Backend, settings: Any) -> None:
        super().__init__(name, preprocessor, backend, settings)
        self.search: Any = ExtractOptions.pick(settings)
        if self.search.cut and not preprocessor.has_tagger:
            raise TablesumError(f"{name} keeps sentences whole. For --cut, train compressive.")

    def generate(self, sources: Sequence[Document]) -> list[Summary[Document]]:
        # A document at a time needs no padding. One thread's Python runs beside another's network.
        with ThreadPoolExecutor(THREADS + 1) as pool:
            return list(pool.map(self._summarize, sources))

    def _summarize(self, document: Document) -> Summary[Document]:
        example, max_words = self.preprocessor.encode(document), self.search.summary_words
        if not example.article.words:
            return Extract(document, "", [], warnings=EMPTY)
        warnings, selection = self.preprocessor.unfamiliar(example), self._score(example)
        self._tag(
            example, selection, selection.shortlist(max_words), self.search.cut and not warnings
        )
        selection.choose(max_words)
        return self.preprocessor.decode_selection(document, example, selection, warnings)

    def _run_one(self, graph: str, arrays: Arrays) -> Arrays:
        outputs = self.backend.run(graph, {name: array[None] for name, array in arrays.items()})
        return {name: array[0] for name, array in outputs.items()}

    def _score(self, example: SelectorExample) -> Selection:
        found = self._run_one("words", example.arrays)
        return Selection(example.article, example.ngrams, found["chances"], float(found["length"]))

    def _tag(
        self, example: SelectorExample, selection: Selection, numbers: list[int], cut: bool
    ) -> None:
        if self.preprocessor.has_tagger:
            sentences = [example.article.sentences[number] for number in numbers]
            found = self._run_one("cuts", self.preprocessor.tagger_arrays(example, sentences))
            selection.use_tags(found["chances"], cut)

    def shorten(self, document: Document, max_words: int) -> Document:
        """Only the best sentences, for `--select`. If the document has trees, they are chosen among
        those that do."""
        example = self.preprocessor.encode(document)
        article = example.article
        aligned = [(tokens[0], tokens[-1]) for *_, tokens in align(article, document.trees or ())]
        if len(article.words) <= max_words or (document.trees and not aligned):
            return document
        selection = self._score(example)
        selection.shortlist(max_words, max((end for _, end in aligned), default=math.inf))
        selection.choose(max_words)
        spans = [article.sentences[each.sentence][:2] for each in selection.chosen]
        pairs = zip(document.trees or (), aligned, strict=False)
        trees = tuple(
            t for t, (a, b) in pairs if any(0 <= a < end and start < b for start, end in spans)
        )
        if not spans or (document.trees and not trees):
            return document
        text = "\n".join(itertools.starmap(article.quote, spans))
        return dataclasses.replace(document, article=text, raw="", trees=trees or None)

    def traces(self, summaries: Sequence[Any]) -> list[Trace | None]:
        return [_trace(each.selection) if each.steps else None for each in summaries]

    def sample_batches(self) -> dict[str, Arrays]:
        batch = pad_batch([self.preprocessor.sample_arrays()])
        graphs = {"words": {k: batch[k] for k in ("words", "buckets", "groups")}}
        return {**graphs, "cuts": {"tagged": batch["tagged"]}} if "tagged" in batch else graphs


def _trace(selection: Selection) -> Trace:
    """One row for the whole summary: each token's chance, and whether it was kept."""
    kept = np.zeros((1, len(selection.chances)), np.float32)
    for start, end in itertools.chain.from_iterable(map(selection.pieces, selection.chosen)):
        kept[0, start:end] = 1
    return Trace(
        selection.chances[None, :, 0] * (selection.ngrams.stems > 0), {"Kept": kept}, None, ()
    )
