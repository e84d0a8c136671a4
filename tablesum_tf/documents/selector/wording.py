"""Writes out a sentence without the parts that were cut from it."""

import itertools
import re
from typing import NamedTuple

from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.cuts import Span
from tablesum_tf.text.articles import article_before


class Choice(NamedTuple):
    sentence: int
    cuts: tuple[Span, ...] = ()


def pieces(article: Article, choice: Choice) -> list[Span]:
    """The runs of tokens that `choice` keeps."""
    start, end, _ = article.sentences[choice.sentence]
    bounds = [start, *itertools.chain(*choice.cuts), end]
    return [(a, b) for a, b in zip(bounds[::2], bounds[1::2], strict=True) if a < b]


def sentence_text(article: Article, choice: Choice) -> str:
    """The pieces, joined. The sentence keeps its capital, and "a" or "an" is mended."""
    text = ""
    for start, end in pieces(article, choice):
        piece = article.quote(start, end)
        if text and article.text[article.spans[start][0] - 1].isspace():
            ending = article_before(piece)[1:]
            text = re.sub(r"((?<!\S)a|^A)n?$", rf"\1{ending}", text) + " "
        text += piece.removeprefix(".") if text.endswith(".") else piece
    first = article.text[article.spans[article.sentences[choice.sentence].start][0]]
    is_plain = text.partition(" ")[0].islower()  # Unlike "iPhone".
    return text[0].upper() + text[1:] if first.isupper() and is_plain else text
