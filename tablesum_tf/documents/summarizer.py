"""What the document models share, and the lead-3 baseline. No TensorFlow."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tablesum_tf.documents.source import article_of
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.metrics import rouge
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Steps, Summarizer
from tablesum_tf.readers.documents import stream_documents
from tablesum_tf.readers.spool import Spool
from tablesum_tf.readers.text_file import origin
from tablesum_tf.readers.values import Document
from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import Token


class DocumentSummarizer(Summarizer[Document]):
    metric = "rouge1"

    def read(self, source: Any) -> Iterable[Document]:
        documents = Spool(map(self.prepare, stream_documents(source)))
        if not documents:
            raise TablesumError(f"{origin(source)} holds no documents. Give it at least one.")
        return documents

    def prepare(self, document: Document) -> Document:
        if not document.article and not document.trees:
            log.warning("%s: the article is empty, and so is its summary.", document.place)
        return document

    def score(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
        return {
            name: rouge.rouge_score(rouge.rouge_rows(texts, references, name, True).sum(axis=0))
            for name in ("rouge1", "rouge2", "rougeL")
        }


class LeadSummarizer(DocumentSummarizer):
    """The article's first three sentences, as they stand."""

    name = "lead3"

    def write(self, sources: Sequence[Document]) -> list[Steps]:
        return [[tuple(map(Token, line.split())) for line in _lead(each)] for each in sources]

    def text(self, source: Document, steps: Steps) -> str:
        return "\n".join(" ".join(token.text for token in sentence) for sentence in steps)

    def stored(self) -> StoredModel:
        return StoredModel({"family": "documents", "model": self.name, "settings": {}}, {}, {})


def _lead(document: Document) -> Iterator[str]:
    lines = article_of(document).split("\n")
    return itertools.islice(itertools.chain.from_iterable(map(split_sentences, lines)), 3)
