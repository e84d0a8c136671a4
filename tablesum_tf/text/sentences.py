"""Splits text into sentences with Punkt, needing no download."""

import functools

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

_ABBREVIATIONS = """
    mr mrs ms dr prof st jr sr gen gov sen rep lt col sgt capt rev inc corp co ltd vs etc mt ft
    jan feb aug sept oct nov dec u.s u.k u.n d.c a.m p.m e.g i.e
""".split()


@functools.cache
def _punkt() -> PunktSentenceTokenizer:
    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)


def split_sentences(text: str) -> list[str]:
    """Sentences end at line ends. Only a text with none is split by rule."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return list(_punkt().tokenize(lines[0])) if len(lines) == 1 else lines
