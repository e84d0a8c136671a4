"""Where a document's paragraphs and sentences end. sentencex decides within a paragraph."""

import re
from collections.abc import Iterator

import sentencex

from tablesum_tf.documents.wrapping import unwrapped
from tablesum_tf.text.sentences import INNER_STOP

_LINE = re.compile(r"\S.*")
_BREAK = re.compile(
    r"^(.*\S)[^\S\n]*\n(?=[^\S\n]*(\S+))", re.MULTILINE
)  # A line, and the next word.
_OPEN_END = re.compile(
    r"(?:,|\b(?:the|an?|that|of|to|and|or|if|whether|not|for|with|from|was|were|is|are|has|had))$"
)
_MIN_WIDTH, _MAX_WIDTH = 30, 130  # Of wrapped text, in characters.


def sentence_spans(text: str) -> Iterator[tuple[int, int, int]]:
    """Each sentence's start and end, and the number of its paragraph."""
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    text = _unwrapped(text)
    for number, line in enumerate(_LINE.finditer(INNER_STOP.sub(r"\1,", text))):
        for each in sentencex.get_sentence_boundaries("en", line[0]):
            yield line.start() + each["start_index"], line.start() + each["end_index"], number


def _unwrapped(text: str) -> str:
    """Also joins what `unwrapped` leaves: full lines, and those that end in mid-phrase."""
    joined_text = unwrapped(text)
    is_cased, width = text != text.lower(), max(map(len, text.split("\n")))

    def joined(match: re.Match[str]) -> str:
        line, word = match.groups()
        goes_on = word[0].islower() and len(line) >= _MIN_WIDTH
        if is_cased:
            is_full = _MIN_WIDTH <= 0.85 * width <= len(line) + len(word) and width <= _MAX_WIDTH
            goes_on |= is_full and not line.isupper() and word not in "-*\u2022"
        else:
            goes_on &= line[-1] not in ".!?'\""
        goes_on |= joined_text[match.end() - 1] == " "
        return match[0][:-1] + " " if goes_on or _OPEN_END.search(line[-9:]) else match[0]

    return _BREAK.sub(joined, text)
