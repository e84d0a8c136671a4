"""Token ids, with room after them for the words that only one example can copy."""

import collections
from collections.abc import Iterable, Sequence
from typing import Any

from tablesum_tf.text.tokens import Token

# These have no spelling, so no user's word can be mistaken for one.
PAD, START, END, UNKNOWN = range(4)
_RESERVED = 4


class Vocabulary:
    def __init__(self, tokens: Iterable[Token]) -> None:
        self._tokens = list(tokens)
        self._ids = {token: index for index, token in enumerate(self._tokens, _RESERVED)}

    @classmethod
    def build(cls, texts: Iterable[Sequence[Token]], max_size: int) -> "Vocabulary":
        """Keeps the most frequent tokens. The order of `texts` makes no difference."""
        counts = collections.Counter(token for text in texts for token in text)
        return cls(sorted(counts, key=lambda token: (-counts[token], token))[:max_size])

    def __len__(self) -> int:
        return _RESERVED + len(self._tokens)

    def extend(self, token: Token, extension: dict[Token, int]) -> int:
        """Returns the id of `token`, adding it to one example's `extension` if it has none."""
        return self._ids.get(token) or extension.setdefault(token, len(self) + len(extension))

    def encode(self, tokens: Iterable[Token], extension: dict[Token, int]) -> list[int]:
        return [self._ids.get(token) or extension.get(token, UNKNOWN) for token in tokens]

    def decode(self, ids: Iterable[int], extension: dict[Token, int]) -> list[Token]:
        extra = list(extension)
        return [
            self._tokens[index - _RESERVED] if index < len(self) else extra[index - len(self)]
            for index in ids
            if index >= _RESERVED
        ]

    def to_json(self) -> list[Any]:
        """A token that touches no neighbour is a string, any other `[text, left, right]`."""
        return [token.text if token == Token(token.text) else list(token) for token in self._tokens]

    @classmethod
    def from_json(cls, entries: list[Any]) -> "Vocabulary":
        return cls(Token(entry) if isinstance(entry, str) else Token(*entry) for entry in entries)
