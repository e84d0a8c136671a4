"""Ids for tokens and set phrases, with room after them for words that one example can copy."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tablesum_tf.text.tokens import Phrase, Token

# These have no spelling, so no user's word can be mistaken for one.
PAD, START, END, UNKNOWN = range(4)
_RESERVED = 4


class Vocabulary:
    def __init__(self, tokens: Iterable[Token], phrases: Iterable[Phrase] = ()) -> None:
        """`phrases` may also hold single tokens: those that fine-tuning added."""
        self._entries: list[Phrase] = [(token,) for token in tokens]
        self._first_phrase = len(self._entries)
        self._entries += phrases
        self._ids = {entry: index for index, entry in enumerate(self._entries, _RESERVED)}
        self._longest: dict[Token, int] = {}  # Of the entries that start with a token.
        for entry in self._entries:
            self._longest[entry[0]] = max(len(entry), self._longest.get(entry[0], 1))

    @classmethod
    def build(
        cls,
        texts: Iterable[Sequence[Token]],
        size: int,
        phrases: Iterable[Phrase] = (),
        least_count: int = 1,
    ) -> "Vocabulary":
        """Keeps the `size` commonest tokens. The order of `texts` makes no difference."""
        counts = collections.Counter(token for text in texts for token in text if not token.copied)
        common = (token for token, count in counts.items() if count >= least_count)
        return cls(sorted(common, key=lambda token: (-counts[token], token))[:size], phrases)

    def __len__(self) -> int:
        return _RESERVED + len(self._entries)

    def entries(self) -> list[Phrase]:
        """What each id writes; nothing for the reserved ones."""
        return [()] * _RESERVED + self._entries

    def grown(self, other: "Vocabulary") -> "Vocabulary":
        """These entries under the same ids, then those that only `other` has."""
        new = [entry for entry in other._entries if entry not in self._ids]
        first = self._first_phrase
        return Vocabulary(self.tokens()[:first], [*self._entries[first:], *new])

    def tokens(self) -> list[Token]:
        return [entry[0] for entry in self._entries if len(entry) == 1]

    def find(self, token: Token) -> int:
        """Its id, or PAD."""
        return self._ids.get((token,), PAD)

    def extend(self, token: Token, extension: dict[Token, int]) -> int:
        """Returns the id of `token`, adding it to one example's `extension` if it has none."""
        return self.find(token) or extension.setdefault(token, len(self) + len(extension))

    def segment(self, tokens: Sequence[Token]) -> list[Phrase]:
        """Cuts `tokens` into a decoder's steps, taking the longest known phrase each time."""
        pieces, start = [], 0
        while start < len(tokens):
            piece = tuple(tokens[start : start + self._longest.get(tokens[start], 1)])
            while len(piece) > 1 and piece not in self._ids:
                piece = piece[:-1]
            pieces.append(piece)
            start += len(piece)
        return pieces

    def encode(self, pieces: Iterable[Phrase], extension: dict[Token, int]) -> list[int]:
        return [self._ids.get(piece) or extension.get(piece[0], UNKNOWN) for piece in pieces]

    def decode(self, ids: Iterable[int], extension: dict[Token, int]) -> list[Phrase]:
        """Returns what each step wrote, leaving out the reserved ids."""
        extra = list(extension)
        return [
            self._entries[index - _RESERVED] if index < len(self) else (extra[index - len(self)],)
            for index in ids
            if index >= _RESERVED
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "tokens": list(map(_to_json, self.tokens()[: self._first_phrase])),
            "phrases": [list(map(_to_json, each)) for each in self._entries[self._first_phrase :]],
        }

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Vocabulary":
        phrases = (tuple(map(_from_json, phrase)) for phrase in value["phrases"])
        return cls(map(_from_json, value["tokens"]), phrases)


def _to_json(token: Token) -> Any:
    """A token that touches no neighbour is a string, any other `[text, left, right]`."""
    return token.text if token == Token(token.text) else list(token[:3])


def _from_json(entry: Any) -> Token:
    return Token(entry) if isinstance(entry, str) else Token(*entry)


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
