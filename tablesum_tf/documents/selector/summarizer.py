"""`extractive` and `compressive`: from a document, through the networks, to its summary."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tablesum_tf.data import Arrays, Document
from tablesum_tf.documents.preprocessor import EMPTY
from tablesum_tf.documents.selector import doubts
from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.extract import Extract, Part, fitted
from tablesum_tf.documents.selector.judge import Judge, Judgement
from tablesum_tf.documents.selector.labels import align
from tablesum_tf.documents.selector.preprocessor import SelectorExample, SelectorPreprocessor
from tablesum_tf.documents.selector.query import relevance, stems_of
from tablesum_tf.documents.selector.windows import Budget, Window, windows
from tablesum_tf.documents.selector.wording import pieces, sentence_text
from tablesum_tf.documents.trees import article_of
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.preprocessor import Doubt, Summary, Trace, pad_batch
from tablesum_tf.modeling.summarizer import Backend, NeuralSummarizer
from tablesum_tf.options import ExtractOptions
from tablesum_tf.text.tokens import Token


class SelectorSummarizer(NeuralSummarizer[Document]):
    preprocessor: SelectorPreprocessor

    def __init__(
        self, name: str, preprocessor: Any, backend: Backend, settings: Any, judge: Judge
    ) -> None:
        super().__init__(name, preprocessor, backend, settings)
        self.judge = judge
        self.search: Any = ExtractOptions.pick(settings)
        if self.search.cut and not preprocessor.has_tagger:
            raise TablesumError(f"{name} keeps sentences whole. For --cut, train compressive.")

    def generate(self, sources: Sequence[Document]) -> list[Summary[Document]]:
        # A document at a time needs no padding. Threads would only slow it: most of it is Python.
        return list(map(self._summarize, sources))

    def _summarize(self, document: Document) -> Summary[Document]:
        text = document.raw or article_of(document)
        if not (found := windows(text)):
            return Extract(document, "", [], warnings=EMPTY)
        example = self.preprocessor.encode_article(Article(text, found[0].sentences))
        unfamiliar = self.preprocessor.unfamiliar(example)
        query = self.preprocessor.query_stems(self.search.query) if self.search.query else set()
        relevant = [window for window in found if _mentions(text, window, query)]
        budget = Budget.of(self.search, text, len(relevant or found))
        selections = self._selections(example, found, relevant or found, budget, query, unfamiliar)
        first = next(selections)
        parts = fitted(budget, map(Part.of, found, itertools.chain([first], selections)))
        lines = [line for part in parts for line in part.lines]
        warnings = list(filter(None, [unfamiliar or doubts.of_the_kind(first)]))
        if not (warnings or relevant) and (doubt := doubts.of_the_opening(first)):
            warnings.append(doubt)
        if query and not relevant:
            warnings.append(Doubt("unsure", "It has none of the words of --query."))
        if not lines:
            message = "No sentence fits in --summary_words, so the summary is empty."
            warnings.append(Doubt("withheld", message))
        return Extract(
            document,
            "\n".join(line.text for line in lines),
            [(Token(text[start:end]),) for line in lines for start, end in line.tokens],
            example,
            [*warnings, *doubts.of_the_summary(lines, text)],
            [verdict for part in parts for verdict in part.verdicts],
            [span for line in lines for span in line.spans],
            first,
        )

    def _selections(
        self,
        example: SelectorExample,
        found: list[Window],
        wanted: list[Window],
        budget: Budget,
        query: set[str],
        unfamiliar: Doubt | None,
    ) -> Iterator[Selection]:
        """Reads a window at a time; `example` is the first. Those `wanted` share the budget."""
        text, left = example.article.text, budget
        sizes = {window.start: window.size for window in wanted}
        is_english = not (unfamiliar and unfamiliar.kind == "not_english")
        for window in found:
            if window is not found[0]:
                example = self.preprocessor.encode_article(Article(text, window.sentences))
            selection = self._score(example, query, is_english)
            if size := sizes.pop(window.start, 0):
                share = left.share(size / (size + sum(sizes.values())), len(sizes))
                share = share.within(budget) if len(wanted) > 1 else budget
                selection.shortlist(share)
                if is_english and self.preprocessor.has_tagger:
                    self._tag(example, selection, self.search.cut and not unfamiliar)
                selection.choose(share, from_lead=window.opens_section and not query)
                if not selection.chosen and not self.search.summary_words:
                    selection.choose(Budget(sentences=1))  # No ratio is too small for one.
                lines = [sentence_text(example.article, choice) for choice in selection.chosen]
                left = left.less(len(" ".join(lines).split()), len(lines))
            yield selection

    def _run_one(self, graph: str, arrays: Arrays) -> Arrays:
        outputs = self.backend.run(graph, {name: array[None] for name, array in arrays.items()})
        return {name: array[0] for name, array in outputs.items()}

    def _score(self, example: SelectorExample, query: set[str], is_english: bool) -> Selection:
        article, found = example.article, self._run_one("words", example.arrays)
        is_judged = is_english and self.preprocessor.facts["english"]
        return Selection(
            article,
            example.ngrams,
            found["chances"],
            float(found["length"]),
            self.judge(article) if is_judged else Judgement.lenient(article),
            self.preprocessor.is_content(example),
            relevance(article, query),
            self.preprocessor.facts["news"],
        )

    def _tag(self, example: SelectorExample, selection: Selection, cut: bool) -> None:
        sentences = [example.article.sentences[number] for number in selection.cuts]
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
        selection, budget = self._score(example, set(), True), Budget(words=max_words)
        selection.shortlist(budget, max((end for _, end in aligned), default=math.inf))
        selection.choose(budget)
        spans = [article.sentences[choice.sentence][:2] for choice in selection.chosen]
        pairs = zip(document.trees or (), aligned, strict=False)
        trees = tuple(
            t for t, (a, b) in pairs if any(0 <= a < end and start < b for start, end in spans)
        )
        if not spans or (document.trees and not trees):
            return document
        text = "\n".join(itertools.starmap(article.quote, spans))
        return dataclasses.replace(document, article=text, raw="", trees=trees or None)

    def traces(self, summaries: Sequence[Any]) -> list[Trace | None]:
        return [_trace(extract.selection) if extract.steps else None for extract in summaries]

    def sample_batches(self) -> dict[str, Arrays]:
        batch = pad_batch([self.preprocessor.sample_arrays()])
        graphs = {"words": {k: batch[k] for k in ("words", "buckets", "groups")}}
        return {**graphs, "cuts": {"tagged": batch["tagged"]}} if "tagged" in batch else graphs


def _mentions(text: str, window: Window, query: set[str]) -> bool:
    return bool(query and query & stems_of(Article(text, window.sentences).words))


def _trace(selection: Selection) -> Trace:
    """One row for the whole summary: each token's chance, and whether it was kept."""
    kept = np.zeros((1, len(selection.chances)), np.float32)
    for choice in selection.chosen:
        for start, end in pieces(selection.article, choice):
            kept[0, start:end] = 1
    return Trace(
        selection.chances[None, :, 0] * (selection.ngrams.stems > 0), {"Kept": kept}, None, ()
    )
