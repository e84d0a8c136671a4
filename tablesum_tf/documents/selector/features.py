"""What the selector knows of a token beside the word itself: its place, and its repeats."""

import functools
import itertools
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Arrays
from tablesum_tf.documents.selector.article import Article

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
ENDINGS = 512  # Rows for the hashed last letters of a word.
_COUNTS = (1, 2, 3, 4, 5, 7, 10, 15, 25)
_SENTENCES = (*range(1, 13), 14, 16, 19, 22, 26, 30, 35)
# Each feature's value falls into a bucket between these bounds.
_BOUNDS: dict[str, Sequence[int]] = {
    "sentence": _SENTENCES,
    "sentences after": (1, 2, 3, 5),
    "tenth of the article": range(1, 10),
    "place": (1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33),
    "tokens after": (1, 2, 3, 5, 8, 13),
    "sentence length": (4, 7, 10, 14, 18, 22, 27, 33, 40, 50),
    "article length": (150, 250, 350, 500, 650, 850, 1100, 1500),
    "stem count": _COUNTS,
    "stem before": _COUNTS,
    "stem first in": _SENTENCES,
    "bigram count": _COUNTS[:6],
    "bigram before": _COUNTS[:3],
    "trigram count": _COUNTS[:4],
    "trigram before": _COUNTS[:2],
    "quoted": (1,),
    "flawed": (1,),
    "shape": (1, 2, 3, 4, 5),
}
_OFFSETS = [0, *itertools.accumulate(len(bounds) + 1 for bounds in _BOUNDS.values())]
BUCKETS = _OFFSETS[-1]


@functools.lru_cache(maxsize=1 << 16)
def word_facts(word: str) -> tuple[str, int, int]:
    """The word's stem, which is empty for a sign; its shape; and a row for its ending."""
    stem = _ENDING.sub("", word)[:7] if any(map(str.isalnum, word)) else ""
    shape = 0 if not stem else 1 if word[0].isdigit() else 2 + min(len(word) // 3, 3)
    return stem, shape, zlib.crc32(word[-3:].encode(errors="replace")) % ENDINGS


class Ngrams:
    """Numbers an article's stems, bigrams and trigrams. As in ROUGE, signs are passed over.

    Attributes:
        numbers: Each stem's number, from 1.
        stems, bigrams, trigrams: `(tokens,)`, of the one that starts at each token; 0 at a sign.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.numbers = numbers = {"": 0}
        stems = [numbers.setdefault(word_facts(word)[0], len(numbers)) for word in words]
        self.stems = np.array(stems, np.int64)
        self.bigrams, self.trigrams = np.zeros_like(self.stems), np.zeros_like(self.stems)
        at = np.flatnonzero(self.stems)
        real = np.append(self.stems[at], [0, 0])
        self.bigrams[at] = real[:-2] * len(numbers) + real[1:-1]
        self.trigrams[at] = self.bigrams[at] * len(numbers) + real[2:]


def features(article: Article, ngrams: Ngrams) -> Arrays:
    """`buckets`, `(tokens, features)`; and `groups`, `(tokens, 2)`, each token's sentence and stem,
    both named by their first token."""
    starts, ends, flaws = map(np.array, zip(*article.sentences, strict=True))
    sentence = np.repeat(np.arange(len(starts)), ends - starts)
    at = np.arange(len(sentence))
    values: Arrays = {}
    for name, ids in (
        ("trigram", ngrams.trigrams),
        ("bigram", ngrams.bigrams),
        ("stem", ngrams.stems),
    ):
        count, before, first = _repeats(ids)
        values |= {f"{name} count": count * (ids > 0), f"{name} before": before * (ids > 0)}
    values |= {
        "sentence": sentence,
        "sentences after": len(starts) - 1 - sentence,
        "tenth of the article": 10 * at // len(at),
        "place": at - starts[sentence],
        "tokens after": ends[sentence] - 1 - at,
        "sentence length": (ends - starts)[sentence],
        "article length": np.full(len(at), len(at)),
        "stem first in": sentence[first],
        "quoted": np.array(article.depths),
        "flawed": (flaws != "")[sentence],
        "shape": np.array([word_facts(word)[1] for word in article.words]),
    }
    buckets = [
        offset + np.searchsorted(np.array(bounds), values[name], "right")
        for offset, (name, bounds) in zip(_OFFSETS, _BOUNDS.items(), strict=False)
    ]
    return {
        "buckets": np.stack(buckets, axis=1).astype(np.uint8),
        "groups": np.stack([starts[sentence], first], axis=1).astype(np.int32),
    }


def _repeats(ids: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """For each id: how often it occurs, how often before, and where first."""
    _, first, which, counts = np.unique(ids, True, True, True)
    before = np.empty_like(ids)
    before[np.argsort(which, kind="stable")] = np.arange(len(ids))
    return counts[which], before - (np.cumsum(counts) - counts)[which], first[which]


def is_word(buckets: NDArray[Any]) -> NDArray[np.bool_]:
    """False for signs and numbers."""
    return np.asarray(buckets[:, -1] > _OFFSETS[-2] + 1)
