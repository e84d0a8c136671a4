"""Finds where a training text copies its cells."""

from collections.abc import Iterable, Iterator

import regex

from tablesum_tf.text.tokens import Token, number_spans, tokenize

Span = tuple[int, int]
_WITHIN_A_WORD = regex.compile(r"[\p{Lu}\p{Ll}\p{M}]{2}|.\p{M}")
_SHORTEST_STEM = 4


class Finder:
    """Looks for whole words and numbers in one text.

    Scripts without case join words freely, so a match may start and end anywhere in them. A name
    may also be the stem of a longer word, as in "Annas".
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._within_numbers = {
            at for start, end in number_spans(text) for at in range(start + 1, end)
        }

    def spans(self, wanted: str) -> Iterator[Span]:
        start = self.text.find(wanted)
        while start >= 0:
            end = start + len(wanted)
            is_stem = len(wanted) >= _SHORTEST_STEM and wanted[0].isupper()
            if self._is_edge(start) and self._is_edge(end, is_stem):
                yield start, end
            start = self.text.find(wanted, start + 1)

    def _is_edge(self, at: int, within_words_too: bool = False) -> bool:
        if at in self._within_numbers:
            return False
        return within_words_too or not at or not _WITHIN_A_WORD.match(self.text[at - 1 : at + 1])


def tokenize_with_copies(text: str, offered: Iterable[str]) -> list[Token]:
    """Makes one copied token of each `offered` text that it finds; of two that overlap, the
    longer."""
    finder, taken, copies = Finder(text), bytearray(len(text)), []
    for wanted in sorted(set(offered), key=lambda wanted: (-len(wanted), wanted)):
        for start, end in finder.spans(wanted):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                copies.append((start, end))
    return tokenize(text, sorted(copies))
