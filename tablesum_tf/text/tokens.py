"""Splits text into tokens that remember their spacing, so that joining them gives it back."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(
    rf"""(?V1)
      (?P<number> (?:(?<![\w.,%)\-])-)? [0-9]+ (?:[.,][0-9]+)* )
    | (?P<word> [[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]+ )
    | (?P<newline> \n )
    | \S\p{{M}}*
    """,
    regex.VERBOSE,
)


class Token(NamedTuple):
    """A word, number or sign, and whether it touches its neighbours."""

    text: str
    joins_left: bool = False
    joins_right: bool = False


def tokenize(text: str) -> list[Token]:
    """Splits `text`, keeping case and line ends. A run of other white space counts as one space.

    Where two tokens touch, the join is marked on a sign rather than a word and on a word rather
    than a number. So `12` is the same token in "12 mph", "$12" and "12%", and can be copied.
    """
    tokens: list[Token] = []
    previous_end, previous_rank = -1, 0
    for match in _TOKEN.finditer(text.strip()):
        if match["newline"]:
            tokens.append(Token("\n", True, True))
            continue
        rank = 2 if match["number"] else 1 if match["word"] else 0
        touches = match.start() == previous_end
        if touches and rank > previous_rank:
            tokens[-1] = tokens[-1]._replace(joins_right=True)
        tokens.append(Token(match[0], joins_left=touches and rank <= previous_rank))
        previous_end, previous_rank = match.end(), rank
    return tokens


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
