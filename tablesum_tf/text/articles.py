"""Chooses between "a" and "an"."""

import re
from collections.abc import Sequence

from tablesum_tf.text.tokens import Token

# Eight, eighty and eight hundred; eleven and eighteen, also of thousands.
_VOWEL_SOUND = re.compile(
    r"(?!uni|use|usu|eu|one\b|u\.)[aeiou]|hour|hon[eo]|heir|8|1[18](?:\d{3})*(?!\d)"
)


def article_before(text: str) -> str:
    return "an" if _VOWEL_SOUND.match(text.lower()) else "a"


def mend_articles(tokens: Sequence[Token]) -> list[Token]:
    """Those that stand before a number. A capital counts only where a sentence starts."""
    mended = list(tokens)
    for at, token in enumerate(tokens[:-1]):
        starts = token.text in ("A", "An") and (not at or tokens[at - 1].text in ".!?\n")
        is_article = starts or token.text in ("a", "an")
        if is_article and not (token.copied or token.joins_left or token.joins_right):
            number = " ".join(each.text for each in tokens[at + 1 : at + 3]).lstrip("$£€ ")
            if number[:1].isdigit():
                mended[at] = token._replace(text=token.text[0] + article_before(number)[1:])
    return mended
