"""Splits text into tokens that remember their spacing, so that joining them gives it back."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_NUMBER = regex.compile(r"(?:(?<![\w.,%)\-])-)?[0-9]+(?:[.,][0-9]+)*")
_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+|\n")  # No token spans two, and most recur.
_RANKS = {"number": 2, "word": 1}
_TOKEN = regex.compile(
    rf"""(?V1)
      (?P<number> {_NUMBER.pattern} )
    | (?P<word> [[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]+ )
    | \n
    | [^\s\x1c-\x1f]\p{{M}}*  # To `str.strip`, those four are spaces too.
    """,
    regex.VERBOSE,
)


class Token(NamedTuple):
    """A word, number or sign, and whether it touches its neighbours.

    A `copied` one is the whole text of a cell, in some form. It is never in a vocabulary. If it
    is a near number, `source` has its cell's record and attribute, and its offset from that cell.
    """

    text: str
    joins_left: bool = False
    joins_right: bool = False
    copied: bool = False
    source: tuple[int, int, int] | None = None


Phrase = tuple[Token, ...]
GLUE = Token("", True, True)  # Stands between two copies that touch.
_LINE_END = Token("\n", True, True)
_COPY_RANK = 3


def tokenize(text: str, copies: Sequence[tuple[int, int]] = ()) -> list[Token]:
    """Splits `text`, keeping case and line ends. A run of other white space counts as one space.

    Where two tokens touch, the join is marked on a sign rather than a word and on a word rather
    than a number. So `12` is the same token in "12 mph", "$12" and "12%", and can be copied.
    Each span of `copies`, which are in order and apart, is one token, and no join is marked on it.
    """
    if copies:
        return _tokenize(text, copies)
    return [token for chunk in _CHUNK.findall(text.strip()) for token in _tokenize_chunk(chunk)]


@functools.lru_cache(1 << 15)
def _tokenize_chunk(chunk: str) -> list[Token]:
    return [_LINE_END] if chunk == "\n" else _tokenize(chunk, ())


def _tokenize(text: str, copies: Sequence[tuple[int, int]]) -> list[Token]:
    tokens: list[Token] = []
    previous_end, previous_rank = -1, 0
    for start, end, rank in _pieces(text, copies):
        if text[start] == "\n":
            tokens.append(_LINE_END)
            continue
        touches, copied = start == previous_end, rank == _COPY_RANK
        if touches and rank > previous_rank:
            tokens[-1] = tokens[-1]._replace(joins_right=True)
        elif touches and copied:
            tokens.append(GLUE)
        joins_left = touches and rank <= previous_rank and not copied
        tokens.append(Token(text[start:end], joins_left, False, copied))
        previous_end, previous_rank = end, rank
    return tokens


def _pieces(text: str, copies: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """The start, end and rank of each token."""
    position, last = len(text) - len(text.lstrip()), len(text.rstrip())
    for start, end in (*copies, (last, last)):
        for match in _TOKEN.finditer(text, position, start):
            yield match.start(), match.end(), _RANKS.get(match.lastgroup, 0)
        if start < end:
            yield start, end, _COPY_RANK
        position = end


def number_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _NUMBER.finditer(text)]


def locate(tokens: Iterable[Token], text: str) -> list[tuple[int, int]]:
    """Where each token stands in the `text` made of them, whose case and quotes may differ."""
    spans, start = [], 0
    for token in tokens:
        while text[start : start + 1].isspace():
            start += 1
        word = token.text.strip()
        end = start + len(word)
        if not text.startswith(word, start):
            is_same = text[start:end].lower() == word.lower()
            end = min(end if is_same else start + 1, len(text))
        spans.append((start, end))
        start = end
    return spans


def detokenize(tokens: Iterable[Token]) -> str:
    pieces: list[str] = []
    joined = True
    for token in tokens:
        pieces.append(token.text if joined or token.joins_left else " " + token.text)
        joined = token.joins_right
    return "".join(pieces)


def join_signs(text: str) -> str:
    """Puts a corpus's "near 53 ." on one line as "near 53.". BLEU and ROUGE see no difference."""
    return str(regex.sub(r" ([.,%])(?= |$)", r"\1", " ".join(text.split())))
