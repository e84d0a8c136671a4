"""Finds the set phrases of a corpus, so that a decoder can write each in one step."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence

from tablesum_tf.text.tokens import Phrase, Token

_SENTENCE_ENDS = {".", "!", "?", "\n"}
_MIN_COUNT = 30
_MIN_SHARE = 0.6
_MAX_RUNS = 5000  # The commonest runs show the phrases; this bounds the time.


def learn_phrases(texts: Iterable[Sequence[Token]], limit: int) -> list[Phrase]:
    """Joins neighbours pair by pair, as byte-pair encoding does, commonest pair first.

    A pair qualifies only if one of its halves mostly occurs in it. Joining it then takes almost
    no decision away from the model. Copies and numbers stay apart, and a phrase
    ends with its sentence, so that attention stays readable.
    """
    counted = collections.Counter(run for text in (texts if limit else ()) for run in _runs(text))
    runs = sorted(counted.items(), key=lambda item: (-item[1], item[0]))[:_MAX_RUNS]
    singles: collections.Counter[Phrase] = collections.Counter()
    pairs: collections.Counter[tuple[Phrase, Phrase]] = collections.Counter()

    def tally(run: Sequence[Phrase], count: int) -> None:
        for piece in run:
            singles[piece] += count
        for pair in itertools.pairwise(run):
            pairs[pair] += count

    for run, count in runs:
        tally(run, count)
    for _ in range(limit):
        qualified = [
            (count, pair)
            for pair, count in pairs.items()
            if count >= max(_MIN_COUNT, _MIN_SHARE * min(singles[pair[0]], singles[pair[1]]))
        ]
        if not qualified:
            break
        first, second = max(qualified)[1]
        for index, (run, count) in enumerate(runs):
            if first in run and second in run:
                runs[index] = (_join(run, first, second), count)
                tally(run, -count)
                tally(*runs[index])
    return sorted(piece for piece, count in singles.items() if count and len(piece) > 1)


def _runs(text: Sequence[Token]) -> Iterator[tuple[Phrase, ...]]:
    """The stretches of `text` within which tokens may be joined."""
    run: list[Phrase] = []
    for token in text:
        stays_apart = token.copied or token.text[-1:].isdigit()
        if not stays_apart:
            run.append((token,))
        if stays_apart or token.text in _SENTENCE_ENDS:
            yield tuple(run)
            run = []
    yield tuple(run)


def _join(run: Sequence[Phrase], first: Phrase, second: Phrase) -> tuple[Phrase, ...]:
    joined: list[Phrase] = []
    for piece in run:
        if piece == second and joined and joined[-1] == first:
            joined[-1] += piece
        else:
            joined.append(piece)
    return tuple(joined)
