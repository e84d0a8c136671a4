"""`Seq2SeqPreprocessor.encode` and the serialising of trees, in TensorFlow's ops."""

from typing import Any

import tensorflow as tf

from tablesum_tf.documents import trees
from tablesum_tf.documents.preprocessor import Seq2SeqPreprocessor
from tablesum_tf.documents.trees import ITEMS_PER_WORD
from tablesum_tf.export.exported import ExportedModel, demand, lower
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.text.vocabulary import UNKNOWN


class ExportedDocumentModel(ExportedModel):
    input_name = "articles"

    def __init__(self, model: NeuralSummarizer[Any], preprocessor: Seq2SeqPreprocessor) -> None:
        super().__init__(model)
        self._syntax, self._limits = preprocessor.options.syntax, preprocessor.limits
        self._known = len(preprocessor.vocabulary)
        self._symbols = self.lookup((name, at) for at, name in enumerate(preprocessor.symbols))
        self.input_shape = [None]
        self.example = ["(S (NP (NNP Mary)) (VP (VBZ sings)) (. .))"]
        self.about = (
            "`articles` has a text for each document: its sentences' bracketed trees, one after "
            f"another{'' if self._syntax else ', or else its Treebank tokens between spaces'}. "
            "A summary is lower-cased tokens between spaces."
            + " It reads from the start, so give it the selected sentences."
            * preprocessor.options.select
        )

    def arrays(self, source: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        has_trees = tf.strings.regex_full_match(source, r"(?s)\s*\(\s*(S1?|ROOT|TOP|[A-Z]*)\s*\(.*")
        if self._syntax:
            demand(has_trees[None], "This model reads bracketed trees, not", source[None])
        texts, is_word = tf.cond(has_trees, lambda: _items(source), lambda: _words(source))
        ends = tf.cast(tf.where(is_word)[:, 0], tf.int32)[: self._limits.max_words] + 1
        demand((tf.size(ends) > 0)[None], "The article is empty:", source[None])
        limit = self._limits.max_source // tf.where(has_trees, 1, ITEMS_PER_WORD)
        end = tf.maximum(ends[0], tf.reduce_max(tf.where(ends <= limit, ends, 0)))
        kept = (tf.range(tf.size(texts)) < end) & (is_word | self._syntax)
        texts, is_word = tf.boolean_mask(texts, kept), tf.boolean_mask(is_word, kept)
        ids, extension = self.extend(tf.where(is_word, lower(texts), ""), use_vocabulary=True)
        words = tf.where(ids < self._known, ids, UNKNOWN)
        arrays = {
            "items": tf.where(is_word, words, self._known + 1 + self._symbols[texts]),
            "word_positions": tf.cast(tf.where(is_word)[:, 0], tf.int32),
            "source_ids": tf.boolean_mask(ids, is_word),
        }
        return arrays, extension


def _words(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    words = tf.strings.split(text)
    return words, tf.ones_like(words, tf.bool)


def _items(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each label and word of the trees, and which are words."""
    spaced = tf.strings.regex_replace(tf.strings.regex_replace(text, r"\(\s*", " ("), r"\)", " ) ")
    pieces = tf.strings.split(spaced)
    opens, closes = tf.strings.regex_full_match(pieces, r"\(.*"), pieces == ")"
    depths = tf.cumsum(tf.cast(opens, tf.int32) - tf.cast(closes, tf.int32))
    texts = tf.strings.regex_replace(pieces, r"^\(", "")
    wraps = opens & (depths == 1) & tf.reduce_any(texts[:, None] == sorted(trees.WRAPPERS), 1)
    words = texts
    for bracket, name in trees.BRACKETS.items():
        words = tf.strings.regex_replace(words, f"(?i){name}", bracket)
    kept = ~closes & ~wraps
    return tf.boolean_mask(tf.where(opens, texts, words), kept), tf.boolean_mask(~opens, kept)
