"""Finds where a training text copies its cells."""

import unicodedata
from collections.abc import Iterable, Iterator

import regex

from tablesum_tf.text.tokens import Token, number_spans, tokenize

Span = tuple[int, int]
# Two cased letters; or a mark, or the rest of a Hangul syllable that is stored in parts.
_WITHIN_A_WORD = regex.compile(r"[\p{Lu}\p{Ll}\p{M}]{2}|.[\p{M}\u1160-\u11ff]")
_SHORTEST_STEM = 4


class Finder:
    """Looks for whole words and numbers in one text.

    Scripts without case join words freely, so a match may start and end anywhere in them. A name
    may also be the stem of a longer word, as in "Annas". Differences that nobody sees, in spaces
    and in how accents are stored, do not count.
    """

    def __init__(self, text: str) -> None:
        self.text = _with_plain_spaces(text)
        self._within_numbers = {
            at for start, end in number_spans(text) for at in range(start + 1, end)
        }

    def spans(self, wanted: str) -> Iterator[Span]:
        for spelling in _spellings(wanted):
            start = self.text.find(spelling)
            while start >= 0:
                end = start + len(spelling)
                is_stem = len(wanted) >= _SHORTEST_STEM and wanted[0].isupper()
                if self._is_edge(start) and self._is_edge(end, is_stem):
                    yield start, end
                start = self.text.find(spelling, start + 1)

    def _is_edge(self, at: int, within_words_too: bool = False) -> bool:
        if at in self._within_numbers:
            return False
        return within_words_too or not at or not _WITHIN_A_WORD.match(self.text[at - 1 : at + 1])


def _with_plain_spaces(text: str) -> str:
    return text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{NARROW NO-BREAK SPACE}", " ")


def _spellings(text: str) -> tuple[str, ...]:
    if text.isascii() and "  " not in text:  # Nearly always, and quick.
        return (text,)
    spaced = regex.sub(" +", " ", _with_plain_spaces(text))
    others = (unicodedata.normalize(form, spaced) for form in ("NFC", "NFD"))
    return tuple(dict.fromkeys([_with_plain_spaces(text), spaced, *others]))


def tokenize_with_copies(text: str, offered: Iterable[str]) -> list[Token]:
    """Makes one copied token of each `offered` text that it finds; of two that overlap, the
    longer, then the exact one. The token is spelled as it was offered."""
    if not (offered := set(offered)):
        return tokenize(text)
    finder, taken, copies = Finder(text), bytearray(len(text)), {}
    matches = [
        (start - end, text[start:end] != wanted, wanted, start, end)
        for wanted in offered
        for start, end in finder.spans(wanted)
    ]
    for *_, wanted, start, end in sorted(matches):
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            copies[start, end] = wanted
    spans = sorted(copies)
    texts = (copies[span] for span in spans)
    return [Token(next(texts), copied=True) if t.copied else t for t in tokenize(text, spans)]
