"""Finds the line ends that only wrap a paragraph, however narrow it is."""

import itertools
import re

from tablesum_tf.text.abbreviations import abbreviations

# Lines that have words. One of only signs or invisible characters parts two paragraphs.
_PARAGRAPH = re.compile(r"^[^\w\n]*\w.*(?:\n[^\w\n]*\w.*)*", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]+\b")
_STOP = re.compile(r"[.!?]")
_LIST_MARK = re.compile(r"\s*([-*\u2022]|[0-9]{1,2}[.)])\s+\S")
_MIN_FILLED_LINES = 3  # Of two lines, the first may be a headline that is merely the longer.
_WIDTH_SLACK = 1.1  # The lines that showed the width may all have ended short of it.
_MIN_WIDTH = 30  # Characters. A shorter line may be an item of a list, in any case.
# No heading or sentence ends so. The words are English.
_OPEN_END = re.compile(
    r"(?:,|\b(?:the|an?|that|of|to|and|or|if|whether|not|for|with|from|was|were|is|are|has|had))$"
)


def unwrapped(text: str) -> str:
    """With a space for each such line end, so that every character keeps its place."""
    paragraphs = [match[0].split("\n") for match in _PARAGRAPH.finditer(text) if "\n" in match[0]]
    if not paragraphs:
        return text
    # Where one paragraph shows itself wrapped, the others were wrapped to the same width.
    widths = [_width(lines) for lines in paragraphs if _is_wrapped(lines)]
    width = max(widths, default=0)
    return _PARAGRAPH.sub(lambda paragraph: _joined(paragraph[0].split("\n"), width), text)


def _width(lines: list[str]) -> int:
    return max(len(line.rstrip()) for line in lines)


def _is_wrapped(lines: list[str]) -> bool:
    return bool(_running_on(lines)) or _is_filled_prose(lines, _full(lines, _width(lines)))


def _joined(lines: list[str], text_width: int) -> str:
    """In wrapped text, every full line goes on."""
    if len(lines) == 1:
        return lines[0]
    wraps = _running_on(lines) | _left_open(lines)
    if _is_wrapped(lines):
        wraps |= _full(lines, _width(lines))
    elif _width(lines) <= _WIDTH_SLACK * text_width:
        wraps |= _full(lines, text_width)
    pieces = [lines[0]]
    for number, following in enumerate(lines[1:]):
        pieces += [" " if number in wraps else "\n", following]
    return "".join(pieces)


def _full(lines: list[str], width: int) -> set[int]:
    """The lines without room for the next word, but for headings and the items of lists."""
    items = _items(lines)
    found = set()
    for number, (line, following) in enumerate(itertools.pairwise(lines)):
        word = following.split(maxsplit=1)[0]
        has_room = len(f"{line.rstrip()} {word}") <= width
        if not (has_room or line.isupper() or number + 1 in items):
            found.add(number)
    return found


def _items(lines: list[str]) -> set[int]:
    """The lines that start an item of a list. A lone number ends a sentence, as in "May 9."."""
    marks = {
        number: mark[1] for number, line in enumerate(lines) if (mark := _LIST_MARK.match(line))
    }
    is_list = len(marks) > 1 or not all(mark[0].isdigit() for mark in marks.values())
    return set(marks) if is_list else set()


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


def _left_open(lines: list[str]) -> set[int]:
    """The lines that end in mid-phrase, or are long, have no stop, and go on in lower case."""
    items = _items(lines)
    found = set()
    for number, (line, following) in enumerate(itertools.pairwise(map(str.strip, lines))):
        is_open = len(line) >= _MIN_WIDTH and line[-1] not in ".!?:'\""
        first_word = following.split()[0]
        if number + 1 in items:
            continue
        is_title = line.endswith(".") and line.split()[-1][:-1] in abbreviations("en")["titles"]
        if is_title or _OPEN_END.search(line[-9:]) or (is_open and first_word.islower()):
            found.add(number)
    return found


def _leads_in(line: str) -> bool:
    """As to a list, whose items may be in lower case."""
    return line.rstrip().endswith(":")


def _has_capital(line: str) -> bool:
    """A word in capitals alone, as -LRB- in a lower-cased corpus, does not count."""
    return not line.islower() and any(
        word.istitle() or (word[0].isupper() and word[1:2].islower()) for word in line.split()
    )
