"""Finds the line ends that only wrap a paragraph, however narrow it is."""

import itertools
import re

# Lines that have words. One of only signs or invisible characters parts two paragraphs.
_PARAGRAPH = re.compile(r"^[^\w\n]*\w.*(?:\n[^\w\n]*\w.*)*", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]+\b")
_STOP = re.compile(r"[.!?]")
_LIST_MARK = re.compile(r"[-*\u2022]|[0-9]{1,2}[.)]")
_MIN_FILLED_LINES = 3  # Of two lines, the first may be a headline that is merely the longer.


def unwrapped(text: str) -> str:
    """With a space for each such line end, so that every character keeps its place."""
    return _PARAGRAPH.sub(lambda paragraph: _joined(paragraph[0].split("\n")), text)


def _joined(lines: list[str]) -> str:
    """In a paragraph that shows itself wrapped, every full line goes on."""
    wraps, full = _running_on(lines), _full(lines)
    if wraps or _is_filled_prose(lines, full):
        wraps |= full
    pieces = [lines[0]]
    for number, following in enumerate(lines[1:]):
        pieces += [" " if number in wraps else "\n", following]
    return "".join(pieces)


def _full(lines: list[str]) -> set[int]:
    """The lines without room for the next word, but for headings and the items of lists."""
    width = max(len(line.rstrip()) for line in lines)
    found = set()
    for number, (line, following) in enumerate(itertools.pairwise(lines)):
        word = following.split(maxsplit=1)[0]
        has_room = len(f"{line.rstrip()} {word}") <= width
        if not (has_room or line.isupper() or _LIST_MARK.fullmatch(word)):
            found.add(number)
    return found


def _is_filled_prose(lines: list[str], full: set[int]) -> bool:
    """Whether all lines are full, and only some end a sentence."""
    if len(lines) < _MIN_FILLED_LINES or len(full) < len(lines) - 1 or not _has_capital(lines[0]):
        return False
    ends = [bool(_STOP.search(line.rstrip()[-2:])) for line in lines]
    return ends[-1] and not all(ends)


def _running_on(lines: list[str]) -> set[int]:
    """The lines after which a sentence goes on in lower case. It must have had a capital, and must
    reach a stop: a lower-cased corpus has no such sentence, nor has a list of bare words."""
    found: set[int] = set()
    awaiting_stop: list[int] = []
    has_capital = False
    for number, (line, following) in enumerate(itertools.pairwise(lines)):
        has_capital = (has_capital or _has_capital(line)) and not _leads_in(line)
        word = _WORD.match(following.lstrip())
        if has_capital and word and word[0].islower():
            awaiting_stop.append(number)
        if _STOP.search(following):
            found.update(awaiting_stop)
            awaiting_stop.clear()
    return found


def _leads_in(line: str) -> bool:
    """As to a list, whose items may be in lower case."""
    return line.rstrip().endswith(":")


def _has_capital(line: str) -> bool:
    return any(map(str.istitle, line.split()))
