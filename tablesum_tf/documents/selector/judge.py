"""Judges each sentence by its own words: can it be lifted out of its article?

What it knows is a matter of English, not of one user's summaries, so every selector shares it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Arrays
from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.features import word_facts
from tablesum_tf.modeling.summarizer import Backend
from tablesum_tf.text.vocabulary import PAD, UNKNOWN

FOLDER = Path(__file__).parents[2] / "bundled" / "judge"
MAX_TOKENS = 64  # Of a sentence. Few are longer, and their start tells the most.
_BATCH = 12  # Sentences of like length, so that little of a batch is padding.


class Judgement(NamedTuple):
    """Chances from 0 to 1.

    Attributes:
        opens: `(sentences,)`, that it is a story's first sentence.
        leans: `(sentences,)`, that it needs the sentence before it, as "He refused" does.
        caption: `(sentences,)`, that it is a caption, a byline or a notice.
        given: `(tokens,)`, that the writer takes the word as known, as in "The merger failed".
    """

    opens: NDArray[np.float32]
    leans: NDArray[np.float32]
    caption: NDArray[np.float32]
    given: NDArray[np.float32]

    @classmethod
    def lenient(cls, article: Article) -> "Judgement":
        """For a text that is not English: any sentence may stand anywhere."""
        zeros = np.zeros(len(article.sentences), np.float32)
        return cls(zeros + 1, zeros, zeros, np.zeros(len(article.words), np.float32))


def word_ids(vocabulary: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(vocabulary, UNKNOWN + 1)}


def sentence_arrays(words: Sequence[str], ids: Mapping[str, int]) -> Arrays:
    """`tokens`, `(tokens, 2)`: each word's id, and a row for its ending."""
    return {"tokens": _rows(words[:MAX_TOKENS], ids)}


def _rows(words: Sequence[str], ids: Mapping[str, int]) -> NDArray[np.int32]:
    own = [ids.get(word, UNKNOWN) for word in words]
    endings = [ending for _, _, ending in map(word_facts, words)]
    return np.array([own, endings], np.int32).T


class Judge:
    """Runs the graph of a `JudgeNetwork`."""

    def __init__(self, vocabulary: Sequence[str], backend: Backend) -> None:
        self._ids, self._backend = word_ids(vocabulary), backend

    def __call__(self, article: Article) -> Judgement:
        # The index -1 is padding: it reads a row of PAD, and writes to a spare place.
        rows = np.pad(_rows(article.words, self._ids), ((0, 1), (0, 0)), constant_values=PAD)
        starts = np.array(article.openings)
        ends = np.array([sentence.end for sentence in article.sentences])
        lengths = np.minimum(ends - starts, MAX_TOKENS)
        by_length = np.argsort(lengths, kind="stable")
        heads = np.zeros((len(starts), 3), np.float32)
        given = np.zeros(len(rows), np.float32)
        for first in range(0, len(starts), _BATCH):
            numbers = by_length[first : first + _BATCH]
            places = np.arange(lengths[numbers[-1]])
            tokens = np.where(places < lengths[numbers, None], starts[numbers, None] + places, -1)
            found = self._backend.run("judge", {"tokens": rows[tokens]})
            heads[numbers], given[tokens] = found["sentence"], found["given"]
        return Judgement(heads[:, 0], heads[:, 1], heads[:, 2], given[:-1])
