"""Makes training and validation sets of documents, without holding the training set in memory."""

import hashlib
import heapq
from collections.abc import Iterable

from tablesum_tf import files
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.documents import Documents
from tablesum_tf.readers.values import Document
from tablesum_tf.text.treebank import sentences_of

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 300


class Survey:
    """One pass over documents: which can be learned from, how many, and their SHA-256."""

    def __init__(self, documents: Iterable[Document], origin: str) -> None:
        self.usable = Documents(lambda: filter(_is_usable, documents))
        total, fingerprint = 0, hashlib.sha256()
        self.count = self.unparsed = self.summary_words = 0
        self.parsers: set[str] = set()  # Of the given trees; empty text where a row does not say.
        for total, document in enumerate(documents, 1):  # noqa: B007
            if _is_usable(document):
                self.count += 1
                self.unparsed += not document.trees
                self.summary_words += len(document.summaries[0].split())
                self.parsers.update([document.parser] if document.trees else [])
                content = [document.article, document.summaries, document.trees]
                fingerprint.update(files.digest(content).encode())
        self.fingerprint = fingerprint.hexdigest()
        if not self.count:
            raise TablesumError(
                f"{origin}: no document to learn from. Give each an `article` and `highlights`."
            )
        if self.count < total:
            message = "%s: skipped %d of %d documents with no article or no summary."
            log.warning(message, origin, total - self.count, total)


def _is_usable(document: Document) -> bool:
    def has_words(text: str) -> bool:
        return text[:1].isalnum() or any(sentences_of(text))

    has_source = bool(document.trees) or has_words(document.article)
    return has_source and any(map(has_words, document.summaries))


def hold_out(documents: Documents, count: int, origin: str) -> tuple[Documents, list[Document]]:
    """Splits off a validation set, the same for every seed. Repeats stay on one side."""
    size = max(1, min(round(_HELD_OUT_SHARE * count), _MOST_HELD_OUT))
    held = {_key(each): each for each in heapq.nsmallest(size, documents, key=_key)}
    rest = Documents(lambda: (each for each in documents if _key(each) not in held))
    if not any(rest):
        raise TablesumError(
            f"{origin} holds only one distinct document, so none can be held out. "
            "Add more, or pass --validation."
        )
    return rest, list(held.values())


def _key(document: Document) -> str:
    return files.digest(document.article or document.trees)
