"""The lead-3 baseline."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf.data import Document
from tablesum_tf.documents.preprocessor import DocumentPreprocessor
from tablesum_tf.documents.trees import article_of
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import Token


class LeadSummarizer(Summarizer[Document]):
    """The article's first three sentences, as they stand."""

    name = "lead3"

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.preprocessor = DocumentPreprocessor(settings)

    def generate(self, sources: Sequence[Document]) -> list[Summary[Document]]:
        return list(map(_lead, sources))


def _lead(document: Document) -> Summary[Document]:
    every = itertools.chain.from_iterable(map(split_sentences, article_of(document).split("\n")))
    sentences = [sentence.split() for sentence in itertools.islice(every, 3)]
    steps = [tuple(map(Token, words)) for words in sentences]
    return Summary(document, "\n".join(map(" ".join, sentences)), steps)
