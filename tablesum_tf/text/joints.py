"""Mends the places where a value meets the words around it."""

import re
import unicodedata
from collections.abc import Sequence

from tablesum_tf.text.articles import article_before
from tablesum_tf.text.tokens import Token, detokenize, locate

Span = tuple[int, int]
# A capital counts only where a sentence starts, so that "grade A" stays.
_ARTICLE = re.compile(r"(?:(?<![^\s(])an?|(?:^|(?<=\n)|(?<=[.!?] ))An?)(?= [^\w\s]?\Z)")
_ARTICLE_REACH = len("An $")
_NEGATIVE = re.compile(r"[-\u2212]\d")
_COUNTRY = re.compile(r"\b[A-Z]{1,2}\Z")  # As in US$.
_WORD = re.compile(r"\w+")


def mend_joints(text: str, spans: Sequence[Span], is_english: bool) -> tuple[str, list[Span]]:
    """Chooses "a" or "an", drops the second stop of "Ltd..", and turns "$-5" into "-$5".

    `spans` are those of the written values, whose own text stays. They are returned in the same
    order, for the new text. That of a negative amount grows to take in its currency sign.
    """
    mended = list(spans)
    for at in range(len(mended)):
        text = _sign_first(text, mended, at)
        text = _one_stop(text, mended, at)
        if is_english:
            text = _right_article(text, mended, at)
    return text, mended


def _is_in_a_value(position: int, spans: Sequence[Span]) -> bool:
    return any(start <= position < end for start, end in spans)


def _replace(text: str, spans: list[Span], start: int, end: int, new: str) -> str:
    """Moves the later `spans` along."""
    shift = len(new) - (end - start)
    spans[:] = [(a + shift, b + shift) if a >= end else (a, b) for a, b in spans]
    return text[:start] + new + text[end:]


def _sign_first(text: str, spans: list[Span], at: int) -> str:
    start, end = spans[at]
    if not start or not _NEGATIVE.match(text, start, end):
        return text
    if unicodedata.category(text[start - 1]) != "Sc":
        return text
    country = _COUNTRY.search(text, max(start - len("US$"), 0), start - 1)
    first = country.start() if country else start - 1
    holders = [other for other, (a, b) in enumerate(spans) if a < start and b > first]
    if any(spans[other][0] < first for other in holders):
        return text
    for other in holders:  # The currency is a value too, and the minus sign goes before it.
        spans[other] = (spans[other][0] + 1, spans[other][1] + 1)
    spans[at] = (start + 1 if holders else first, end)
    return text[:first] + text[start] + text[first:start] + text[start + 1 :]


def _one_stop(text: str, spans: list[Span], at: int) -> str:
    start, end = spans[at]
    is_doubled = text.endswith(".", start, end) and text.startswith(".", end)
    if not is_doubled or text.startswith("..", end) or _is_in_a_value(end, spans):
        return text
    return _replace(text, spans, end, end + 1, "")


def _right_article(text: str, spans: list[Span], at: int) -> str:
    start, end = spans[at]
    article = _ARTICLE.search(text, max(start - _ARTICLE_REACH, 0), start)
    if not article or start == end or _is_in_a_value(article.start(), spans):
        return text
    value = text[start:end]
    if value[:2].isalpha() and value[:2].isupper():  # Its sound is unknown: an NHS or a NATO plan.
        return text
    right = article[0][0] + article_before(value)[1:]
    return _replace(text, spans, article.start(), article.end(), right)


def mend_tokens(tokens: Sequence[Token], is_english: bool) -> list[Token]:
    """`mend_joints` around each copy and number. Every token keeps its position, so one that is
    dropped, or taken into a value, is left empty."""
    text = detokenize(tokens)
    values = [at for at, token in enumerate(tokens) if token.copied or token.text[:1].isdigit()]
    values += [at for at, t in enumerate(tokens) if not t.copied and _NEGATIVE.match(t.text)]
    located = locate(tokens, text)
    mended, spans = mend_joints(text, [located[at] for at in values], is_english)
    if mended == text:
        return list(tokens)
    ends = {at: end for at, (_, end) in zip(values, spans, strict=True)}
    result, position = [], 0
    for at, token in enumerate(tokens):
        while token.text.strip() and mended[position : position + 1].isspace():
            position += 1
        if at in ends:
            new = mended[position : ends[at]]
        elif token.text.lower() in ("a", "an") and (word := _WORD.match(mended, position)):
            new = word[0]
        else:
            new = token.text if mended.startswith(token.text, position) else ""
        position += len(new)
        result.append(token._replace(text=new))
    return result
