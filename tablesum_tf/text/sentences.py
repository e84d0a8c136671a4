"""Splits prose into sentences, and those into Treebank words, as parsers expect."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

import sentencex

# Stops at which sentencex would end a sentence.
INNER_STOP = re.compile(
    r"\b([Aa]pprox|Det|Dr|Mrs?|Ms|Prof|Sgt|Asst|Atty|Dept|Insp|Supt|Cllr|Pte|Cpl"
    r"|(?:[Ee]st|Vol|Ref)(?=\. \d)"
    r"|[ap]\.m(?=\. (?:[A-Z][a-z]+day|[A-Z]{1,2}T|Eastern|Pacific|[A-Z][a-z]+\.? \d+)\b))\."
)
_WORD = re.compile(r"\b(May|art|no)\.(?! ?\d)")  # sentencex takes these for abbreviations.
_GOES_ON = re.compile(r"\s*[a-z]+\b")  # After an abbreviation that sentencex does not know.
_CLOSER, _MARK = re.compile(r"""([.!?])["\u201d)]"""), re.compile(r"""["\u201c\u201d()]""")
_ABBREVIATIONS = """
    mr mrs ms dr prof st jr sr gen gov sen rep lt col sgt capt rev inc corp co ltd vs etc mt ft
    jan feb aug sept oct nov dec u.s u.k u.n d.c a.m p.m e.g i.e
""".split()


@functools.cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer  # Slow to import.

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)


def split_sentences(text: str) -> list[str]:
    """Sentences end at line ends. Only a text with none is split by rule."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if len(lines) != 1:
        return lines
    (line,) = lines
    if line.islower():  # sentencex goes by capitals.
        return list(_punkt().tokenize(line))
    # It would also keep a whole quotation together, so it is not shown the marks. An
    # opening one then goes with the sentence after it.
    shown = _MARK.sub(" ", _CLOSER.sub(r"\1\1", INNER_STOP.sub(r"\1,", _WORD.sub(r"\1!", line))))
    found = (each["start_index"] for each in sentencex.get_sentence_boundaries("en", shown))
    kept = (at for at in found if at and not _GOES_ON.match(line, at))
    starts = [0, *(at - (line[at - 1] != shown[at - 1] == " ") for at in kept), len(line)]
    return [text for a, b in itertools.pairwise(starts) if (text := line[a:b].strip())]


_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u00a0\u202f", " "),  # nltk opens a quotation only after a plain space.
        "\u2014": " -- ",
        "\u2026": "...",
        # Zero-width and control characters, which parsers cannot take.
        **dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\u00ad", ""),
        **{chr(code): " " for code in range(32) if chr(code) != "\n"},
    }
)
ENDS = {".", "!", "?"}
_OPENING_QUOTE = re.compile(r"(?<!\S)'(?!(?:s|m|d|re|ve|ll|em|\d0s)\b)(?=\w)", re.IGNORECASE)
_ALREADY_SPLIT = re.compile(
    r"(?!.*(?:cannot|gimme|gonna|gotta|lemme|wanna))"  # nltk splits these in two.
    r"(?:(?:[a-z0-9]+(?:-[a-z0-9]+|[.,][0-9]+)*|[,:;$%.]|'s|``) )+"
)


def sentences_of(text: str) -> Iterator[list[str]]:
    """Yields each sentence's words, in their own case, splitting no more than is asked for."""
    for line in text.translate(_PLAIN).split("\n"):
        for sentence in split_sentences(line):
            if _ALREADY_SPLIT.fullmatch(
                sentence + " "
            ):  # Spares a tokenised corpus most of the time.
                yield sentence.split()
            elif words := _tokenize(sentence):
                yield words


def _tokenize(sentence: str) -> list[str]:
    from nltk.tokenize import word_tokenize  # Slow to import.

    # nltk would turn a closing quote that stands alone into an opening one.
    text = _OPENING_QUOTE.sub("` ", sentence).replace(" ''", "''")
    return list(word_tokenize(text, preserve_line=True))


def summary_words(summary: str) -> list[str]:
    """Lower-cased words, with a full stop after each sentence that has no end of its own."""
    words: list[str] = []
    for sentence in sentences_of(summary):
        words += [word.lower() for word in sentence] + ["."] * ENDS.isdisjoint(sentence[-2:])
    return words
