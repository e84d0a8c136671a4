"""The selector's targets: from a reference summary, and from the article's trees."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.article import DASH, Article
from tablesum_tf.documents.selector.cuts import MAX_CUT, Node, is_clause, optional_spans, read_tree
from tablesum_tf.documents.selector.features import Ngrams, word_facts

REAL, ONCE, TWICE, BIGRAM = 1, 2, 4, 8  # The bits of a token's target.
NO, YES = 1, 2  # Labels for the tagger; 0 is unknown.


def word_targets(ngrams: Ngrams, summary: Sequence[str]) -> NDArray[np.int32]:
    """Whether each token's stem is in `summary`, once or twice, and whether its bigram is."""
    stems = (stem for word in summary if (stem := word_facts(word)[0]))
    ids = np.array([ngrams.numbers.get(stem, 0) for stem in stems], np.int64)
    counts = np.bincount(ids[ids > 0], minlength=len(ngrams.numbers))[ngrams.stems]
    bigrams = (ids[:-1] * len(ngrams.numbers) + ids[1:])[(ids[:-1] > 0) & (ids[1:] > 0)]
    bits = ONCE * (counts > 0) + TWICE * (counts > 1) + BIGRAM * np.isin(ngrams.bigrams, bigrams)
    return np.asarray(REAL + bits, np.int32)


def align(article: Article, trees: Iterable[str]) -> Iterator[tuple[Node, list[str], list[int]]]:
    """For each tree in turn: its node, its words, and the token at which each word and the end
    stand, or -1. A parser splits words differently, so they are matched by their letters."""
    letters = [_letters(word) for word in article.words]
    text, places = "".join(letters), [0, *itertools.accumulate(map(len, letters))]
    tokens = {place: at for at, place in reversed(list(enumerate(places)))}
    done = 0
    for tree in trees:
        node, words = read_tree(tree)
        own = [_letters(word) for word in words]
        if (start := text.find("".join(own), done, done + 2000)) < 0:
            return
        bounds = list(itertools.accumulate(map(len, own), initial=start))
        done = bounds[-1]
        yield node, words, [tokens.get(bound, -1) for bound in bounds]


@functools.lru_cache(maxsize=1 << 16)
def _letters(word: str) -> str:
    return (
        re.sub("[`'\"\u2018\u2019\u201c\u201d]+", "'", word)
        .replace("\u2014", DASH)
        .replace("\u2013", DASH)
    )


def tagger_targets(article: Article, trees: Iterable[str]) -> NDArray[np.int8]:
    """`(tokens that trees cover, 1 + MAX_CUT)`. Column n says whether the n tokens from here can
    be cut. Column 0, at a sentence's first token, says whether it is a whole clause."""
    labels, covered = np.zeros((len(article.words), 1 + MAX_CUT), np.int8), 1
    ends = {sentence.start: sentence.end for sentence in article.sentences}
    for node, words, tokens in align(article, trees):
        start, end = tokens[0], tokens[-1]
        if ends.get(start) != end or node.label == "X":  # Split otherwise, or not parsed.
            continue
        lengths = np.arange(1 + MAX_CUT)
        labels[start:end] = NO * ((lengths > 0) & (np.arange(start, end)[:, None] + lengths < end))
        labels[start, 0], covered = YES if is_clause(node) else NO, end
        for first, last in optional_spans(node, words):
            if tokens[first] >= 0 and 0 < tokens[last] - tokens[first] <= MAX_CUT:
                labels[tokens[first], tokens[last] - tokens[first]] = YES
    return labels[:covered]
