"""Bracketed trees as one depth-first sequence of symbols and words (Xu et al., Sec. III-A)."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tablesum_tf.documents.options import SourceOptions

_PIECE = re.compile(r"\)|\(\s*[^\s()]*|[^\s()]+")
_DEPTH_CHANGE = {"(": 1, ")": -1}
WRAPPERS = {"", "S1", "ROOT", "TOP"}  # Each parser's name for the node above the sentence.
BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_ESCAPES = {name: bracket for bracket, name in BRACKETS.items()}
_ESCAPED = re.compile("|".join(_ESCAPES), re.IGNORECASE)


class Item(NamedTuple):
    text: str
    is_word: bool


def serialise(tree: str) -> list[Item]:
    """Each label, then its children in order. Raises ValueError if `tree` is malformed."""
    pieces = _PIECE.findall(tree)
    depths = list(itertools.accumulate([_DEPTH_CHANGE.get(piece[0], 0) for piece in pieces]))
    if pieces and depths[0] < 1:
        raise ValueError(f"{pieces[0]!r} stands outside its brackets")
    if 0 in depths[:-1]:
        raise ValueError(f"{pieces[depths.index(0) + 1]!r} stands outside its brackets")
    if pieces and depths[-1]:
        raise ValueError(f"{depths[-1]} of its brackets are never closed")
    wrapped = bool(pieces) and _item(pieces[0]).text in WRAPPERS
    items = [_item(piece) for piece in pieces[wrapped:] if piece != ")"]
    if not any(item.is_word for item in items):
        raise ValueError("it has no words")
    return items


@functools.lru_cache(maxsize=1 << 16)  # Reading a corpus spends most of its time here.
def _item(piece: str) -> Item:
    return Item(piece[1:].strip(), False) if piece[0] == "(" else Item(_unescape(piece), True)


def words_of(items: Iterable[Item]) -> list[str]:
    return [item.text for item in items if item.is_word]


def escape(word: str) -> str:
    return "".join(BRACKETS.get(character, character) for character in word)


def _unescape(word: str) -> str:
    return _ESCAPED.sub(lambda match: _ESCAPES[match[0].upper()], word)


def flat_tree(words: Sequence[str]) -> str:
    """The tree of a sentence that the parser could not take."""
    return f"(S1 (X {' '.join(f'(XX {escape(word)})' for word in words)}))"


def is_full(items: Sequence[Item], options: SourceOptions) -> bool:
    return len(items) >= options.max_source or len(words_of(items)) >= options.max_words


def within_limits(sentences: Iterable[Sequence[Item]], options: SourceOptions) -> list[Item]:
    """Joins `sentences` up to both limits, ending on a word. The first word is always kept."""
    items: list[Item] = []
    for sentence in sentences:
        items += sentence
        if is_full(items, options):
            break
    ends = [end for end, item in enumerate(items, 1) if item.is_word][: options.max_words]
    kept = max(bisect.bisect_right(ends, options.max_source), 1)
    return items[: ends[kept - 1]] if ends else []
