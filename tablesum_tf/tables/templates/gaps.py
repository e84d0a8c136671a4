"""Cuts from a draft the words that need a missing value, and no more."""

import re
from collections.abc import Iterator

from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.templates.draft import Draft, Mark
from tablesum_tf.tables.templates.pieces import Datum, Gap
from tablesum_tf.text.segmenter import segment

Span = tuple[int, int]
STOPS = ".!?\u3002"
_ITEM_SEPARATOR = re.compile(r"; ?|, ")
_SEPARATOR = re.compile(r",(?: and)? | ?; ?| [-\u2013] | ?\u2014 ?|[\uff0c\uff1b]| and ")
_SEMICOLON = re.compile(r" ?[;\uff1b]")
_ENDING = re.compile(rf"(?: ?[{STOPS}]+[\"\u201d]?)?\Z")
_LOWER_CASE_START = re.compile(r"\. [a-z]")
_YEAR = re.compile(r"(?<= )(19|20)\d\d")
# A sentence that starts so has not yet come to its point at its first comma: "In week 12, ...".
_LEAD_IN = re.compile(
    r"\s*(?:In|On|At|By|Of|For|From|With|Over|Across|Among|After|Before|During|Since|As|Although"
    r"|Though|While|When|If|Despite|Compared|Against|Out)\b[^,]*",
    re.IGNORECASE,
)


def close_gaps(draft: Draft) -> Draft:
    while gap := next((mark for mark in draft.marks if isinstance(mark.piece, Gap)), None):
        masked = _masked(draft)
        sentence = _sentence_around(masked, gap)
        cut = _in_brackets(masked, gap) or _clause(draft, masked, sentence, gap)
        if cut is None or (cut[0] <= sentence[0] and _starts_badly(masked, cut[1], sentence[1])):
            cut = _with_its_space(masked, sentence)
        elif cut[0] <= sentence[0]:
            cut = (sentence[0], cut[1] + masked.startswith(" ", cut[1]))
            draft = _capitalized(draft, cut[1])
        else:  # The space before a comma or a bracket goes with it.
            cut = (len(masked[: cut[0]].rstrip()), cut[1])
        draft = draft.without(*cut)
    return draft


def _masked(draft: Draft) -> str:
    """The template's own text, with a plain word or number of the same length for each value."""
    masked = list(draft.text)
    values = [mark for mark in draft.marks if mark.piece]
    for start, end, _ in values:
        masked[start:end] = "0" * (end - start)
    wording = "".join(masked)
    is_lower_case = wording.islower() and bool(_LOWER_CASE_START.search(wording))
    for start, end, _ in values:
        if end - start == 1:  # One letter would be an initial.
            continue
        if is_lower_case:
            masked[start:end] = "x" * (end - start)
        elif not draft.text[start].isdigit():
            masked[start:end] = "X".ljust(end - start, "x")
    return "".join(masked)


def _sentence_around(masked: str, gap: Mark) -> Span:
    offset = masked.rfind("\n", 0, gap.start) + 1
    line = masked[offset:].partition("\n")[0]
    spans = [(offset + start, offset + end) for start, end, _ in segment(line, unwrap=False)]
    start, end = next((span for span in spans if span[1] > gap.start), (gap.start, gap.end))
    return min(start, gap.start), max(end, gap.end)


def _brackets(masked: str) -> Iterator[Span]:
    """Inner ones come first."""
    opened = []
    for bracket in re.finditer(r"[()\uff08\uff09]", masked):
        if bracket[0] in "(\uff08":
            opened.append(bracket.start())
        elif opened:
            yield opened.pop(), bracket.end()


def _outside_brackets(masked: str, start: int, end: int) -> str:
    """With the brackets between `start` and `end` blotted out."""
    for left, right in _brackets(masked):
        if start <= left and right <= end:
            masked = masked[:left] + "x" * (right - left) + masked[right:]
    return masked


def _in_brackets(masked: str, gap: Mark) -> Span | None:
    """The gap's item in the round brackets around it; or the brackets, if it is the only one."""
    for left, right in _brackets(masked):
        if not left < gap.start < right:
            continue
        flat = _outside_brackets(masked, left + 1, right - 1)
        before = list(_ITEM_SEPARATOR.finditer(flat, left, gap.start))
        after = _ITEM_SEPARATOR.search(flat, gap.end, right)
        if before:
            return before[-1].start(), after.start() if after else right - 1
        if after:
            return left + 1, after.end()
        return left, right
    return None


def _clause(draft: Draft, masked: str, sentence: Span, gap: Mark) -> Span | None:
    """From the sign before the gap to the stop or semicolon after it, if the rest can stand."""
    start, end = sentence
    flat = _outside_brackets(masked, start, end)
    value_starts = {mark.start for mark in draft.marks if _is_value(mark)}
    after = _SEMICOLON.search(flat, gap.end, end) or _ENDING.search(flat, gap.end, end)
    for separator in reversed(list(_SEPARATOR.finditer(flat, start, gap.start))):
        if separator[0] == " and " and separator.end() in value_starts:
            continue
        semicolons = list(_SEMICOLON.finditer(flat, start, separator.start()))
        first = semicolons[-1].end() if semicolons else start
        if _can_stand(draft, flat, first, separator.start()):
            return separator.start(), after.start() if after else end
    return None


def _is_value(mark: Mark) -> bool:
    return isinstance(mark.piece, Datum) or (
        isinstance(mark.piece, Gap) and not mark.piece.is_wording
    )


def _can_stand(draft: Draft, flat: str, start: int, end: int) -> bool:
    """Whether these words have a figure or a branch of their own, and so say something."""
    if lead_in := _LEAD_IN.match(flat, start, end):
        start = lead_in.end()
    for mark in draft.marks:
        if mark.end <= start or mark.end > end or draft.text[mark.start : start].strip():
            continue
        if mark.piece is None:
            return True
        is_number = parse_number(mark.piece.value.text) is not None
        if is_number and not _YEAR.fullmatch(draft.text, mark.start, mark.end):
            return True
    return False


def _starts_badly(masked: str, start: int, end: int) -> bool:
    """Whether what is left of a sentence would start with a sign, or be nothing."""
    return not masked[start:end].lstrip()[:1].isalnum()


def _capitalized(draft: Draft, position: int) -> Draft:
    letter = draft.text[position].upper()
    if len(letter) != 1:
        return draft
    return Draft(draft.text[:position] + letter + draft.text[position + 1 :], draft.marks)


def _with_its_space(masked: str, sentence: Span) -> Span:
    """Of the white space on the two sides, the larger break stays."""
    start, end = sentence
    first = len(masked[:start].rstrip())
    last = len(masked) - len(masked[end:].lstrip())
    if first == 0 or last == len(masked):
        return first, last
    keeps_before = masked.count("\n", first, start) >= masked.count("\n", end, last)
    return (start, last) if keeps_before else (first, end)
