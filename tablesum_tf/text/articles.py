"""Chooses between "a" and "an"."""

import re

# Eight, eighty and eight hundred; eleven and eighteen, also of thousands.
_VOWEL_SOUND = re.compile(
    r"(?!uni|use|usu|eu|one\b|u\.)[aeiou]|hour|hon[eo]|heir|8|1[18](?:\d{3})*(?!\d)"
)


def article_before(text: str) -> str:
    return "an" if _VOWEL_SOUND.match(text.lower()) else "a"
