"""Turns documents into the selector's arrays, and its chances into summaries."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Arrays, Document
from tablesum_tf.documents.preprocessor import DocumentPreprocessor
from tablesum_tf.documents.selector.article import Article, Sentence
from tablesum_tf.documents.selector.doubts import UNLIKE
from tablesum_tf.documents.selector.extract import Extract as Extract
from tablesum_tf.documents.selector.features import ENDINGS, Ngrams, features, is_word, word_facts
from tablesum_tf.documents.selector.judge import word_ids
from tablesum_tf.documents.selector.labels import tagger_targets, word_targets
from tablesum_tf.documents.selector.query import stems_of
from tablesum_tf.documents.trees import article_of
from tablesum_tf.io.streams import Limit
from tablesum_tf.modeling.preprocessor import Doubt, Example, Panel, Trace
from tablesum_tf.options import DocumentOptions, Options, SourceOptions
from tablesum_tf.text.language import detect_language
from tablesum_tf.text.vocabulary import PAD, UNKNOWN

_COMMON_WORDS = 150  # About half of English is its 150 commonest words.
_MIN_COMMON = 0.2
_FUNCTION_WORDS = 100  # So many of the commonest words name no topic.
_MAX_DRAWN = 1000  # Tokens in a heatmap.
MAX_ARTICLE = Limit(2_000_000, "characters in one article", "Summarise it in parts.")


@dataclasses.dataclass(frozen=True)
class SelectorExample(Example):
    article: Article
    ngrams: Ngrams


class SelectorPreprocessor(DocumentPreprocessor):
    """Encodes all of a document as `words`, `(tokens,)`, and the arrays of `features`. The tagger
    takes `tagged`, `(tokens, 2)`: each word, and a row for its ending.

    Args:
        words: A `Vocabulary` as JSON. To build the object would be a tenth of a cold start.
        facts: `tagger`, whether there is one; `english`, whether the training documents were;
            `max_unknown`, the share of unknown words past which a text is unlike them; and `news`,
            whether the search favours the lead and the sentences that run on from it.
    """

    batch_rows = part_size = 8

    def __init__(
        self, settings: Mapping[str, Any], words: Mapping[str, Any], facts: Mapping[str, Any]
    ) -> None:
        super().__init__(settings)
        self.options, self.limits = DocumentOptions.pick(settings), SourceOptions.pick(settings)
        self._words, self.facts, self.has_tagger = dict(words), facts, facts["tagger"]
        added = [word for (word,) in words["phrases"]]  # By fine-tuning.
        self.ids = word_ids([*words["tokens"], *added])

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], settings: Mapping[str, Any]) -> Self:
        facts = {"news": False, **parts["selector"]}  # Selectors of the first release lack it.
        return cls(settings, parts["vocabulary"], facts)

    def stored(self) -> tuple[Sequence[Options], dict[str, Any]]:
        parts = {"vocabulary": self._words, "selector": self.facts}
        return [self.options, self.limits], parts

    def prepare(self, document: Document) -> Document:
        MAX_ARTICLE.check(len(document.article), document.place)
        return dataclasses.replace(document, raw=document.raw or article_of(document))

    def encode(self, source: Document) -> SelectorExample:
        return self.encode_article(Article(source.raw or article_of(source)))

    def encode_article(self, article: Article) -> SelectorExample:
        read = article if article.words else Article(".")
        ngrams = Ngrams(read.words)
        words = np.array([self.ids.get(word, UNKNOWN) for word in read.words], np.int32)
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
            covered = (s for s in example.article.sentences if s.end <= len(cuts))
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

    def is_content(self, example: SelectorExample) -> NDArray[np.bool_]:
        """`(tokens,)`, false for signs, numbers and the commonest words."""
        ids = example.arrays["words"]
        is_rare = (ids == UNKNOWN) | (ids > _FUNCTION_WORDS)
        return np.asarray(is_word(example.arrays["buckets"]) & is_rare)

    def query_stems(self, query: str) -> set[str]:
        """Without those of the commonest words, unless it has no others."""
        example = self.encode_article(Article(query))
        words = example.article.words
        content = list(itertools.compress(words, example.arrays["words"] > _FUNCTION_WORDS))
        return stems_of(content + [w for w in words if w not in self.ids]) or stems_of(words)

    def unfamiliar(self, example: SelectorExample) -> Doubt | None:
        """For a text whose words are unlike those that the model learned from."""
        common, unknown = self.shares(example)
        letters = [letter for letter in example.article.text[:500] if letter.isalpha()]
        foreign = 2 * sum(map(str.isascii, letters)) < len(letters) and unknown > common / 4
        foreign |= common < _MIN_COMMON and unknown > 2 * _MIN_COMMON
        foreign |= unknown > _MIN_COMMON and detect_language(example.article.text) != "en"
        if foreign and self.facts["english"]:
            return Doubt(
                "not_english", "It does not seem to be English, the model's only language."
            )
        if unknown > self.facts["max_unknown"]:
            message = f"The model does not know {unknown:.0%} of its words. {UNLIKE}"
            return Doubt("out_of_domain", message)
        return None

    def details(self, summary: Any) -> dict[str, Any]:
        fields = {
            **super().details(summary),
            "spans": list(map(list, summary.spans)),
            "sentences": [verdict._asdict() for verdict in summary.sentences],
        }
        if summary.source.is_extracted:  # The user has no other copy of what the spans point into.
            fields["article"] = summary.source.raw
        return fields

    def panels(self, summary: Any, trace: Trace) -> list[Panel]:
        """The article's start as running text."""
        article = summary.selection.article
        words = [article.text[start:end] for start, end in article.spans[:_MAX_DRAWN]]
        shades = {"Chance of each word": trace.attention, **trace.gates}
        return [Panel(title, [""], words, row[:, :_MAX_DRAWN]) for title, row in shades.items()]
