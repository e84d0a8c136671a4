"""Turns documents into the selector's arrays, and its chances into summaries."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tablesum_tf.data import Arrays, Document
from tablesum_tf.documents.preprocessor import DocumentPreprocessor
from tablesum_tf.documents.selector.article import Article, Sentence
from tablesum_tf.documents.selector.choosing import Selection
from tablesum_tf.documents.selector.features import ENDINGS, Ngrams, features, is_word, word_facts
from tablesum_tf.documents.selector.labels import tagger_targets, word_targets
from tablesum_tf.documents.trees import article_of
from tablesum_tf.io.streams import Limit
from tablesum_tf.modeling.preprocessor import Doubt, Example, Panel, Summary, Trace
from tablesum_tf.options import DocumentOptions, Options, SourceOptions
from tablesum_tf.text.tokens import Token
from tablesum_tf.text.vocabulary import PAD, UNKNOWN, Vocabulary

_COMMON_WORDS, _MIN_COMMON = 150, 0.2  # About half of English is its 150 commonest words.
_FEW, _MIN_PROSE = 3, 0.4
_UNLIKE = "It is unlike the documents that the model learned from, so the choice may be poor."
_DISPUTED = re.compile(
    r"\b(?:court|jury|jurors|tribunal) (?:has |have )?(?:heard|was told|were told)|\bnot guilty"
    r"|\bden(?:y|ies|ied) (?:the |all |any )*(?:charge|allegation|claim|wrongdoing)"
)
_REFUTED = re.compile(r"false claim|\bdebunk|fact-check|none of (?:this|that|it) is true")
_ATTRIBUTED = re.compile(
    r"\b(?:sa(?:id|ys?)|told|heard|alleg|accus|claim|charg|den[iy]|suspect|according|guilty"
    r"|jailed|sentenced|convicted|admit)"
)
MAX_ARTICLE = Limit(2_000_000, "characters in one article", "Summarise it in parts.")


@dataclasses.dataclass(frozen=True)
class SelectorExample(Example):
    article: Article
    ngrams: Ngrams


@dataclasses.dataclass(frozen=True)
class Extract(Summary[Document]):
    selection: Selection | None = None  # None for an empty article.


class SelectorPreprocessor(DocumentPreprocessor):
    """Encodes all of a document as `words`, `(tokens,)`, and the arrays of `features`. The tagger
    takes `tagged`, `(tokens, 2)`: each word, and a row for its ending.

    Args:
        facts: `tagger`, whether there is one; `english`, whether the training documents were; and
            `max_unknown`, the share of unknown words past which a text is unlike them.
    """

    batch_rows = 8

    def __init__(
        self, settings: Mapping[str, Any], vocabulary: Vocabulary, facts: Mapping[str, Any]
    ) -> None:
        super().__init__(settings)
        self.options, self.limits = DocumentOptions.pick(settings), SourceOptions.pick(settings)
        self.vocabulary, self.facts, self.has_tagger = vocabulary, facts, facts["tagger"]
        self._ids = {entry[0].text: at for at, entry in enumerate(vocabulary.entries()) if entry}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], settings: Mapping[str, Any]) -> Self:
        return cls(settings, Vocabulary.from_json(parts["vocabulary"]), parts["selector"])

    def stored(self) -> tuple[Sequence[Options], dict[str, Any]]:
        parts = {"vocabulary": self.vocabulary.to_json(), "selector": self.facts}
        return [self.options, self.limits], parts

    def prepare(self, document: Document) -> Document:
        MAX_ARTICLE.check(len(document.article), document.place)
        return dataclasses.replace(document, raw=document.raw or article_of(document))

    def encode(self, source: Document) -> SelectorExample:
        article = Article(source.raw or article_of(source))
        read = article if article.words else Article(".")
        ngrams = Ngrams(read.words)
        words = np.array([self._ids.get(word, UNKNOWN) for word in read.words], np.int32)
        return SelectorExample({"words": words, **features(read, ngrams)}, {}, article, ngrams)

    def tagger_arrays(self, example: SelectorExample, sentences: Iterable[Sentence]) -> Arrays:
        """A sentence's first token has rows of its own, so that the tagger sees where it starts."""
        words, ids = example.article.words, example.arrays["words"].tolist()
        rows = [
            (ids[at], word_facts(words[at])[2] + ENDINGS * (at == start))
            for start, end, _ in sentences
            for at in range(start, end)
        ]
        return {"tagged": np.array(rows or [(PAD, 0)], np.int32)}

    def training_arrays(self, source: Document, summary: str) -> Arrays:
        example, reference = self.encode(source), Article(summary).words
        arrays = {**example.arrays, "targets": word_targets(example.ngrams, reference)}
        arrays = {name: array[: self.limits.max_words] for name, array in arrays.items()}
        length = sum(bool(word_facts(word)[0]) for word in reference)
        arrays["length"] = np.log([max(length, 1)], dtype=np.float32)
        if self.has_tagger:
            cuts = tagger_targets(example.article, source.trees or ())[: self.limits.max_words]
            covered = (each for each in example.article.sentences if each.end <= len(cuts))
            arrays |= self.tagger_arrays(example, covered)
            arrays["cuts"] = np.resize(cuts, (len(arrays["tagged"]), cuts.shape[1]))
        return arrays

    def sample_arrays(self) -> Arrays:
        return self.training_arrays(Document(1, "A."), "")

    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        return (-row["loss"],)

    def shares(self, example: SelectorExample) -> tuple[float, float]:
        """Of an article's words: those among the model's commonest, and those that it lacks."""
        ids = example.arrays["words"][is_word(example.arrays["buckets"])]
        common = np.count_nonzero((ids > UNKNOWN) & (ids <= _COMMON_WORDS))
        return (common + 2) / (len(ids) + 5), np.count_nonzero(ids == UNKNOWN) / (len(ids) + 10)

    def unfamiliar(self, example: SelectorExample) -> dict[str, str]:
        """Warnings, by kind, for a text unlike those that the model learned from."""
        common, unknown = self.shares(example)
        letters = [letter for letter in example.article.text[:500] if letter.isalpha()]
        foreign = 2 * sum(map(str.isascii, letters)) < len(letters) and unknown > common / 4
        foreign |= common < _MIN_COMMON and unknown > 2 * _MIN_COMMON
        if foreign and self.facts["english"]:
            return {"not_english": "It does not seem to be English, the model's only language."}
        if unknown > self.facts["max_unknown"]:
            message = f"The model does not know {unknown:.0%} of its words. {_UNLIKE}"
            return {"out_of_domain": message}
        return {}

    def decode_selection(
        self,
        source: Document,
        example: SelectorExample,
        selection: Selection,
        warnings: dict[str, str],
    ) -> Extract:
        article, chosen = example.article, selection.chosen
        if not chosen:
            warnings["withheld"] = "No sentence fits in --summary_words, so the summary is empty."
        elif flaw := next(filter(None, (selection.flaws[each.sentence] for each in chosen)), ""):
            warnings["unsure"] = f"No sentence can stand alone, so the summary has a flaw: {flaw}."
        elif len(article.sentences) > _FEW and selection.prose_share() < _MIN_PROSE:
            warnings.setdefault("out_of_domain", f"Little of it is whole sentences. {_UNLIKE}")
        kept = (at for each in chosen for piece in selection.pieces(each) for at in range(*piece))
        steps = [(Token(article.text[slice(*article.spans[at])]),) for at in kept]
        text = "\n".join(map(selection.sentence_text, chosen))
        is_bare = not _ATTRIBUTED.search(text.lower()) and _DISPUTED.search(article.lower)
        if text and (is_bare or _REFUTED.search(article.lower)):
            warnings.setdefault(
                "unsure", "It tells of disputed claims, which the summary may state as facts."
            )
        return Extract(
            source, text, steps, example, [Doubt(*each) for each in warnings.items()], selection
        )

    def details(self, summary: Any) -> dict[str, Any]:
        spans = summary.selection.character_spans() if summary.selection else []
        return {**super().details(summary), "spans": spans}

    def panels(self, summary: Any, trace: Trace) -> list[Panel]:
        """A row for each of the sentences that were weighed, and a column for each place in it."""
        article, numbers = summary.example.article, list(summary.selection.cuts)
        sentences = [article.sentences[number] for number in numbers]
        places = [str(at + 1) for at in range(max(end - start for start, end, _ in sentences))]
        rows = [f"{n + 1}. {article.quote(*article.sentences[n][:2])}" for n in numbers]
        panels = []
        for title, values in {"Chance of each word": trace.attention, **trace.gates}.items():
            grid = np.zeros((len(rows), len(places)), np.float32)
            for row, (start, end, _) in zip(grid, sentences, strict=True):
                row[: end - start] = values[0, start:end]
            panels.append(Panel(title, rows, places, grid))
        return panels
