"""What a sentence adds to a summary's expected ROUGE, with the cuts that pay.

A word gains `once * min(twice / once, 1) ** n`, where its stem was written `n` times before. It
gains `_BIGRAM_WEIGHT * pair` more if its bigram is new. `once`, `twice` and `pair` are its chances.
"""

import bisect
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.article import Sentence
from tablesum_tf.documents.selector.cuts import Span
from tablesum_tf.documents.selector.features import Ngrams
from tablesum_tf.documents.selector.prices import MIN_WORDS
from tablesum_tf.documents.selector.wording import Choice

_BIGRAM_WEIGHT = 2.0  # Set on validation stories.


class Offer(NamedTuple):
    """`stems` and `bigrams` have one for each word that `choice` keeps."""

    choice: Choice
    gain: float
    stems: list[int]
    bigrams: list[int]


class Candidate:
    """The search asks for a sentence's offer beside many summaries. So the gains are computed once,
    and only those of the words that a summary shares are lowered.

    Args:
        chances: `(tokens, 3)`, for the whole article.
        cuts: The spans of tokens that may be cut.
    """

    def __init__(
        self,
        number: int,
        sentence: Sentence,
        ngrams: Ngrams,
        chances: NDArray[np.float32],
        cuts: Iterable[Span],
    ) -> None:
        tokens = sentence.start + np.flatnonzero(ngrams.stems[sentence.start : sentence.end])
        self._number = number
        self._stems, self._bigrams = ngrams.stems[tokens].tolist(), ngrams.bigrams[tokens].tolist()
        self._gains: list[float] = []
        # For each stem, its words: the place, the gain without the bigram's, and the decay.
        self._by_stem: dict[int, list[tuple[int, float, float]]] = {}
        self._by_bigram: dict[int, tuple[int, float]] = {}
        for at, (once, twice, pair) in enumerate(chances[tokens].tolist()):
            earlier = self._by_stem.setdefault(self._stems[at], [])
            decay = min(twice / (once + 1e-9), 1.0)
            gain = once * decay ** len(earlier)
            earlier.append((at, gain, decay))
            if self._bigrams[at] not in self._by_bigram:
                self._by_bigram[self._bigrams[at]] = (at, _BIGRAM_WEIGHT * pair)
                gain += _BIGRAM_WEIGHT * pair
            self._gains.append(gain)
        places = tokens.tolist()
        # The words of each span, counted within the sentence.
        self._cuts = {
            (start, end): (bisect.bisect_left(places, start), bisect.bisect_left(places, end))
            for start, end in cuts
        }

    def offer(self, counts: Mapping[int, int], used_bigrams: set[int], word_price: float) -> Offer:
        """Beside a summary that has `used_bigrams`, and these `counts` of stems."""
        gains = self._gains.copy()
        for stem in self._by_stem.keys() & counts.keys():
            for at, gain, decay in self._by_stem[stem]:
                gains[at] -= gain * (1 - decay ** counts[stem])
        for bigram in used_bigrams.intersection(self._by_bigram):
            at, gain = self._by_bigram[bigram]
            gains[at] -= gain
        cuts = self._cuts_that_pay(gains, word_price) if self._cuts else ()
        own_stems, own_bigrams = self._stems.copy(), self._bigrams.copy()
        for span in reversed(cuts):
            words = slice(*self._cuts[span])
            del gains[words], own_stems[words], own_bigrams[words]
        return Offer(Choice(self._number, cuts), sum(gains), own_stems, own_bigrams)

    def _cuts_that_pay(self, gains: list[float], word_price: float) -> tuple[Span, ...]:
        """The spans whose words gain less than their price, starting with the worst."""
        worths = [
            (sum(gains[first:last]) - word_price * (last - first), span, last - first)
            for span, (first, last) in self._cuts.items()
        ]
        cuts: list[Span] = []
        words = len(gains)
        for worth, (start, end), size in sorted(worths):
            if worth >= 0:
                break
            # Two cuts that touch may share a comma, which one of them needs.
            is_apart = all(end < a or b < start for a, b in cuts)
            if is_apart and words - size >= MIN_WORDS:
                cuts.append((start, end))
                words -= size
        return tuple(sorted(cuts))
