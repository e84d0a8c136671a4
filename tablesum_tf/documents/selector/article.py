"""Splits an article into sentences and tokens, and says which sentences are not whole.

Raw text and a lower-cased, tokenised corpus give the same tokens, so a model learns on either.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tablesum_tf.documents.selector.dateline import dateline_end
from tablesum_tf.text import segmenter
from tablesum_tf.text.headings import ENDS, headings

QUOTE, APOSTROPHE, DASH = '"', "'", "--"
_TOKEN = re.compile(
    r"""(?:[^\W\d_]\.){2,}                     # u.s.
      | \d+(?:[.,:]\d+)+
      | \w+(?!['\u2019]t\b) | n['\u2019]t\b    # do n't
      | ['\u2019](?:s|m|d|re|ve|ll)\b
      | ``|''|--+|\.\.\.|\S""",
    re.VERBOSE,
)
_SPELLINGS = {
    **dict.fromkeys(["``", "''", "\u201c", "\u201d", "\u201e", "\u00ab", "\u00bb"], QUOTE),
    **dict.fromkeys("`\u2018\u2019", APOSTROPHE),
    **dict.fromkeys(["\u2013", "\u2014", "---"], DASH),
    **{end.replace("'", "\u2019"): end for end in "n't 's 'm 'd 're 've 'll".split()},
}
_ITEM = re.compile(r"(?:[-*\u2022]|\d{1,2}[.)])\s")
_FOOTNOTE = re.compile(r"\[\d{1,3}\]\s")
_LABEL = re.compile(r"[A-Z][\w ,/&-]{2,30}: (?=\w)")
_MIN_LABELS = 3
# The headings of sections that are about the document, and not about its subject.
_BACK_MATTER = re.compile(
    r"[\d. ]*(?:licen[cs](?:e|ing)|copyright|contributing|acknowledge?ments?|references"
    r"|bibliography|see also|further reading|about the authors?)",
    re.IGNORECASE,
)
_PLAIN_STOP = re.compile(r"\w[,.]\s")
_INITIAL = re.compile(r"(?<=[.)])[A-Z]\.")
_SAMPLE = 5000  # Characters that show whether a text is tokenised.
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_MARKS = frozenset("()[]{}\"'")
_MAX_TOKENS = 120  # A longer sentence has lost its stops.
_PIECE = 40  # Tokens of such a sentence that are read as one.
_DATELINE_REACH = 6  # Sentences. A title, a byline and a caption may come before it.
DATELINE = "a dateline"
NO_END = "it does not end like a sentence"
NO_START = "it does not start like a sentence"
UNPAIRED = "an unpaired mark"
HEADING = "a heading"
ITEM = "an item of a list"


class Sentence(NamedTuple):
    """Tokens `start` to `end`. `flaw` says what its marks show to be missing, or is empty."""

    start: int
    end: int
    flaw: str


def sentences_in(text: str) -> list[segmenter.Sentence]:
    """Nobody can be sure that "the U.S." ends a sentence, so what follows stays with it."""
    sentences: list[segmenter.Sentence] = []
    for sentence in segmenter.segment(text, whole_quotations=True):
        last = sentences[-1] if sentences else None
        is_next = last and last.paragraph == sentence.paragraph
        if last and is_next and _INITIAL.match(text, last.end - 2):
            sentences[-1] = last._replace(end=sentence.end)
        else:
            sentences.append(sentence)
    return sentences


class Article:
    """The whole of `text`, or only the sentences that `window` names.

    Attributes:
        words: Each token in lower case, with one spelling for quotation marks and for dashes.
        spans: Where each stands in `text`.
        depths: For each token, how many quotations are open after it.
        openings: For each sentence, its first token after a list's mark or a section's label.
    """

    def __init__(self, text: str, window: Iterable[segmenter.Sentence] | None = None) -> None:
        self.text = text
        sample = text[:_SAMPLE]
        self._is_tokenised = sample.count(" ,") + sample.count(" .") >= len(
            _PLAIN_STOP.findall(sample)
        )
        self.words: list[str] = []
        self.spans: list[tuple[int, int]] = []
        self.depths: list[int] = []
        self.sentences: list[Sentence] = []
        paragraphs: list[int] = []
        is_heading: list[bool] = []
        found = sentences_in(text) if window is None else list(window)
        for (start, end, paragraph), heads in zip(found, headings(text, found), strict=True):
            is_early = len(self.sentences) < _DATELINE_REACH
            if is_early and (after := dateline_end(text, start, end)) > start:
                self._add(start, after, DATELINE)
                start, heads = after, False
            self._add(start, end)
            added = len(self.sentences) - len(paragraphs)
            paragraphs += [paragraph] * added
            is_heading += [heads] * added
        self._mark_by_neighbours(paragraphs)
        self._mark_by_layout(paragraphs, is_heading)
        self.openings = self._openings()

    def _add(self, start: int, end: int, flaw: str = "") -> None:
        lower = self.text[start:end].replace("\u0130", "I").lower()  # Of the same length.
        first, matches = len(self.words), list(_TOKEN.finditer(lower))
        words = [_SPELLINGS.get(word := match[0], word) for match in matches]
        self.spans += [(start + match.start(), start + match.end()) for match in matches]
        self.words += words
        has_marks = not _MARKS.isdisjoint(words)
        depths, paired = self._pair_marks(first) if has_marks else ([0] * len(words), True)
        self.depths += depths
        if len(words) > _MAX_TOKENS:
            for at in range(first, len(self.words), _PIECE):
                piece_end = min(at + _PIECE, len(self.words))
                self.sentences.append(Sentence(at, piece_end, NO_END if at == first else NO_START))
        elif words:
            if not self._is_tokenised and lower.endswith(" ."):
                flaw = flaw or NO_END  # An export has put that stop after a caption or a heading.
            self.sentences.append(
                Sentence(first, len(self.words), flaw or _flaw(words, depths, paired))
            )

    def _pair_marks(self, first: int) -> tuple[list[int], bool]:
        """For the last sentence: the depth of quotation, and whether all its marks are paired."""
        opened: list[str] = []
        depths, depth, paired = [], 0, True
        for at, word in enumerate(self.words[first:], first):
            if word in _PAIRS:
                opened.append(_PAIRS[word])
            elif word in ")]}":
                if opened or len(self.words[at - 1]) > 1:  # Unlike "a)" and ":)".
                    paired &= bool(opened) and opened.pop() == word
            elif word == QUOTE and QUOTE not in opened and self._follows_digit(at):
                pass  # Inches.
            elif word == QUOTE or (word == APOSTROPHE and not self._is_in_a_word(at, opened)):
                closes = opened[-1:] == [word]
                opened[-1:] = opened[-1:-1] if closes else [*opened[-1:], word]
                depth += -1 if closes else 1
            depths.append(depth)
        return depths, paired and not opened

    def _follows_digit(self, at: int) -> bool:
        start, _ = self.spans[at]
        return self.text[start - 1 : start].isdigit()

    def _is_in_a_word(self, at: int, opened: list[str]) -> bool:
        """As in O'Brien, the players' union, the '90s, and a 6' wall."""
        start, end = self.spans[at]
        before, after = self.text[start - 1 : start], self.text[end : end + 3]
        if (before.isalnum() and after[:1].isalpha()) or re.match(r"\d0s", after):
            return True
        is_closed = APOSTROPHE in opened or APOSTROPHE in self.words[at + 1 :]
        if not is_closed and (re.match(r"\d\d\b", after) or before.isalnum()):
            return True
        # In tokenised text both sides have a space, so it opens if another follows.
        opens = before.isspace() and (after[:1].isalnum() or APOSTROPHE in self.words[at + 1 :])
        follows_s = at > 0 and self.words[at - 1].endswith("s")
        return follows_s and APOSTROPHE not in opened and not opens

    def _mark_by_neighbours(self, paragraphs: list[int]) -> None:
        """What follows an opening mark is somebody's words, and no fact, up to the closing mark or
        the paragraph's end."""

        def mark(numbers: Iterable[int], flaw: str) -> None:
            for at in numbers:
                self.sentences[at] = self.sentences[at]._replace(flaw=flaw)

        opening = -1
        for number, (start, end, _) in enumerate(self.sentences):
            if self.depths[end - 1]:
                closes = opening >= 0 and self.words[start] not in (QUOTE, APOSTROPHE)
                mark(range(opening + 1 if closes else number, number), "part of a quotation")
                opening = -1 if closes else number
            elif opening >= 0 and paragraphs[opening] == paragraphs[number]:
                mark([number], "part of a quotation")
            elif number - opening > 3:
                opening = -1

    def _mark_by_layout(self, paragraphs: list[int], is_heading: list[bool]) -> None:
        """What an item claims depends on the line above its list, unless that is a heading."""
        is_back_matter, follows_heading, item_paragraph = False, True, -1
        for number, (start, end, flaw) in enumerate(self.sentences):
            line = self.text[slice(*self.characters(start, end))]
            opens_paragraph = not number or paragraphs[number - 1] != paragraphs[number]
            if is_heading[number]:
                is_back_matter, follows_heading = bool(_BACK_MATTER.fullmatch(line)), True
                flaw = flaw or HEADING
            elif _ITEM.match(line) or paragraphs[number] == item_paragraph:
                if opens_paragraph:  # The rest of the paragraph is the item's too.
                    item_paragraph = paragraphs[number]
                flaw = flaw if follows_heading else ITEM
            else:
                follows_heading = False
            if is_back_matter or _FOOTNOTE.match(line):
                flaw = flaw or "a note on the document"
            self.sentences[number] = Sentence(start, end, flaw)

    def _openings(self) -> list[int]:
        """A label such as "Results:" names a section only in a text that opens with one, and has
        several. Elsewhere it is a caption's."""
        places = [self.characters(start, end) for start, end, _ in self.sentences]
        labels = [_LABEL.match(self.text, *place) for place in places]
        has_sections = any(labels[:1]) and len({m[0] for m in labels if m}) >= _MIN_LABELS
        openings = []
        for (start, end, _), place, label in zip(self.sentences, places, labels, strict=True):
            mark = label if has_sections and label else _ITEM.match(self.text, *place)
            later = (at for at in range(start, end) if not mark or self.spans[at][0] >= mark.end())
            openings.append(next(later, start))
        return openings

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Where tokens `start` to `end` stand in `text`."""
        return self.spans[start][0], self.spans[end - 1][1]

    def quote(self, start: int, end: int) -> str:
        """Tokens `start` to `end` as the article has them, on one line."""
        return " ".join(self.text[slice(*self.characters(start, end))].split())


def _flaw(words: list[str], depths: list[int], paired: bool) -> str:
    last = next((word for word in reversed(words) if word not in "\"')]"), "")
    if last not in ENDS and not last.endswith("."):
        return NO_END
    if words[0] in ",;:":
        return NO_START
    if not paired:
        return UNPAIRED
    is_bare = depths[0] and not any(
        w[0].isalnum() for w, d in zip(words, depths, strict=True) if not d
    )
    return "a quotation without its speaker" if is_bare else ""
