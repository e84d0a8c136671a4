"""Chooses the sentences and cuts with the highest expected ROUGE, and writes them out."""

import collections
import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.cuts import Span, bracketed, is_safe
from tablesum_tf.documents.selector.features import Ngrams
from tablesum_tf.text.articles import article_before

_CANDIDATES, _MAX_CANDIDATES, _MIN_WORDS, _RARE = 9, 100, 5, 1
# These were set on validation data. Most fragments are short, so a short sentence must be surer.
_MIN_CUT_CHANCE, _MIN_CLAUSE_CHANCE, _MIN_SHORT_CHANCE, _SHORT = 0.55, 0.2, 0.85, 16
_BIGRAM_WEIGHT, _PRICE_FACTOR, _WANTED = 1.0, 1.25, 0.7
_REFERS_BACK = set(
    "he she they it his her their its this that these those both others another such".split()
)
# Not the pronoun of "Smith said he", whose name is at hand.
_EARLY_REFERENCE = re.compile(
    r"(?<!said )(?<!says )(?<!that )\b(?:he|him|she)\b|^(?:\S+ ){0,3}(?:later|his|her)\b"
)
_CONNECTIVES = set("but and however meanwhile now yet then so , also instead".split())


class Choice(NamedTuple):
    sentence: int
    cuts: Sequence[Span] = ()


@dataclasses.dataclass
class Selection:
    """One article's way from the network's chances to a summary.

    Attributes:
        chances: `(tokens, 3)`, as `SelectorNetwork.score_words` has them.
        length: How many words the reference is expected to have.
        flaws: For each sentence, why it is passed over, or empty.
        cuts: For each candidate sentence, the spans that may be cut.
    """

    article: Article
    ngrams: Ngrams
    chances: NDArray[np.float32]
    length: float
    flaws: list[str] = dataclasses.field(default_factory=list)
    cuts: dict[int, list[Span]] = dataclasses.field(default_factory=dict)
    chosen: list[Choice] = dataclasses.field(default_factory=list)
    _refers: dict[int, bool] = dataclasses.field(default_factory=dict)

    def ranked(self) -> list[int]:
        """The sentences by their mean chance, a short one's lowered; those with flaws come last."""
        starts = [sentence.start for sentence in self.article.sentences]
        is_word = self.ngrams.stems > 0
        gains = np.add.reduceat((self.chances[:, 0] + self.chances[:, 2]) * is_word, starts)
        counts = np.add.reduceat(is_word.astype(int), starts)
        flawed = [bool(each.flaw) for each in self.article.sentences] | (counts < _MIN_WORDS)
        return np.lexsort((-gains / (counts + 3), flawed)).tolist()  # type: ignore[no-any-return]

    def shortlist(self, max_words: int, end: float = math.inf) -> list[int]:
        """The sentences worth tagging: the best, and those that they refer back to. None goes past
        the token `end`."""
        sentences = self.article.sentences
        ranked = [n for n in self.ranked() if sentences[n].end <= end] or [0]
        self.flaws = [sentence.flaw for sentence in sentences]
        best = ranked[: min(_CANDIDATES + max_words // 10, _MAX_CANDIDATES)]
        if max_words:  # Some that are sure to fit.
            best += [n for n in ranked if sentences[n].end - sentences[n].start <= max_words][:4]
        self.cuts = {n: [] for n in sorted({*best, *(n - 1 for n in best if self._refers_back(n))})}
        return list(self.cuts)

    def _refers_back(self, number: int) -> bool:
        """Whether it has an early pronoun, or opens with a passing name like "the bowler"."""
        if (known := self._refers.get(number)) is None:
            start, end, _ = self.article.sentences[number]
            words = self.article.words
            at = next((at for at in range(start, end) if words[at] not in _CONNECTIVES), start)
            opening = " ".join(words[at : min(at + 7, end)])
            known = words[at] in _REFERS_BACK or bool(_EARLY_REFERENCE.search(opening))
            if words[at] == "the" and at + 1 < end:
                known |= self._is_passing_name(at + 1, end)
            self._refers[number] = known = number > 0 and bool(known)
        return known

    def _is_passing_name(self, at: int, end: int) -> bool:
        """No proper name, said only once, and in no sentence that summaries nearly repeat."""
        is_rare = np.count_nonzero(self.ngrams.stems == self.ngrams.stems[at]) <= _RARE
        is_wanted = np.median(self.chances[at:end, 0]) > _WANTED
        return bool(is_rare and not is_wanted and not self.article.quote(at, at + 1).istitle())

    def use_tags(self, tags: NDArray[np.float32], cut: bool) -> None:
        """`tags` are the tagger's chances, for the tokens of the shortlist in turn."""
        done = 0
        for number, spans in self.cuts.items():
            start, end, _ = sentence = self.article.sentences[number]
            own, done = tags[done : done + end - start], done + end - start
            if own[0, 0] < (_MIN_SHORT_CHANCE if end - start <= _SHORT else _MIN_CLAUSE_CHANCE):
                self.flaws[number] = self.flaws[number] or "no whole sentence"
            # A cut could take the name that the next sentence's pronoun stands for.
            is_needed = number + 1 in self.cuts and self._refers_back(number + 1)
            if cut and not self.flaws[number] and not is_needed:
                likely = np.argwhere(own[:, 1:] >= _MIN_CUT_CHANCE).tolist()
                found = [(start + at, start + at + size + 1) for at, size in likely]
                found += bracketed(self.article.words, start, end)
                spans += [span for span in found if is_safe(self.article, sentence, *span)]

    def choose(self, max_words: int) -> None:
        """A word is worth adding if its gain is over half the F1 that the summary will reach. That
        is not known at first, so the search runs twice. A budget is filled as far as it goes."""
        sound = [n for n in self.cuts if not self.flaws[n]]
        usable = [n for n in sound if not self._refers_back(n) or n - 1 in sound]
        for candidates in (usable, sound, list(self.cuts)):
            price = 0.3
            for fill in (False, bool(max_words)):
                self.chosen, gain, words = self._search(candidates, price, max_words, fill)
                price = _PRICE_FACTOR * gain / (words + self.length)
            if self.chosen:
                return

    def _search(
        self, candidates: list[int], price: float, max_words: int, fill: bool
    ) -> tuple[list[Choice], float, int]:
        """Adds the sentence that pays best, again and again. Returns the gain and the words too."""
        chosen: dict[int, Choice] = {}
        used: collections.Counter[int] = collections.Counter()
        total, count = 0.0, 0
        while True:
            offers = {n: self._offer(n, used, price) for n in candidates if n not in chosen}
            # A sentence that refers back comes only with the one before it.
            groups = [
                [n, n - 1] if self._refers_back(n) and n - 1 in offers else [n] for n in offers
            ]
            groups = [g for g in groups if not (self._refers_back(g[-1]) and g[-1] - 1 in offers)]
            if max_words:
                room = max_words - sum(map(self._size, chosen.values()))
                groups = [g for g in groups if sum(self._size(offers[n][0]) for n in g) <= room]
            values = [sum(offers[n][1] - price * len(offers[n][2]) for n in g) for g in groups]
            if not groups or (chosen and max(values) <= 0 and not fill):
                return sorted(chosen.values()), total, count
            for number in groups[values.index(max(values))]:
                chosen[number], gain, kept = offers[number]
                used.update(key for at in kept for key in self._tokens[at][:2])
                total, count = total + gain, count + len(kept)

    @functools.cached_property
    def _tokens(self) -> dict[int, tuple[int, int, float, float, float]]:
        """For each word of a candidate: keys for its stem and bigram, and its three chances."""
        at = np.concatenate([np.arange(*self.article.sentences[n][:2]) for n in self.cuts])
        at = at[self.ngrams.stems[at] > 0]
        columns = (self.ngrams.stems[at], -self.ngrams.bigrams[at], *self.chances[at].T)
        return dict(zip(at.tolist(), zip(*(c.tolist() for c in columns), strict=True), strict=True))

    def _offer(
        self, number: int, used: Mapping[int, int], price: float
    ) -> tuple[Choice, float, list[int]]:
        """The sentence with the cuts that pay, its gain, and the words that it keeps."""
        start, end, _ = self.article.sentences[number]
        gains, seen = {}, dict(used)
        for at in range(start, end):
            if token := self._tokens.get(at):
                stem, bigram, once, twice, pair = token
                times = seen.get(stem, 0)
                gain = once * min(twice / (once + 1e-9), 1.0) ** times if times else once
                gains[at] = gain if bigram in seen else gain + _BIGRAM_WEIGHT * pair
                seen[stem], seen[bigram] = times + 1, 1
        cuts: list[Span] = []
        worths = [
            (sum(gains[at] - price for at in range(*s) if at in gains), s)
            for s in self.cuts[number]
        ]
        for worth, (first, last) in sorted(worths):
            left = {at: gain for at, gain in gains.items() if not first <= at < last}
            # Two cuts that touch may share a comma, which one of them needs.
            apart = all(last < a or b < first for a, b in cuts)
            if worth < 0 and apart and len(left) >= _MIN_WORDS:
                gains, cuts = left, [*cuts, (first, last)]
        return Choice(number, sorted(cuts)), sum(gains.values()), list(gains)

    def pieces(self, choice: Choice) -> list[Span]:
        """The runs of tokens that `choice` keeps."""
        start, end, _ = self.article.sentences[choice.sentence]
        bounds = [start, *itertools.chain(*choice.cuts), end]
        return [(a, b) for a, b in zip(bounds[::2], bounds[1::2], strict=True) if a < b]

    def character_spans(self) -> list[list[int]]:
        spans = self.article.spans
        pieces = itertools.chain.from_iterable(map(self.pieces, self.chosen))
        return [[spans[start][0], spans[end - 1][1]] for start, end in pieces]

    def reason_against(self, number: int) -> str:
        """For a sentence that was not chosen, any reason beside its words' chances."""
        if any(each.sentence == number for each in self.chosen):
            return ""
        needs_more = number in self.cuts and self._refers_back(number)
        return self.flaws[number] or "needs the sentence before" * needs_more

    def prose_share(self) -> float:
        """The share of the shortlist that can stand alone."""
        return sum(not self.flaws[number] for number in self.cuts) / len(self.cuts)

    def _size(self, choice: Choice) -> int:
        return len(self.sentence_text(choice).split())

    def sentence_text(self, choice: Choice) -> str:
        """The pieces, joined. The sentence keeps its capital, and "a" or "an" is mended."""
        article, text = self.article, ""
        for start, end in self.pieces(choice):
            piece = article.quote(start, end)
            if text and article.text[article.spans[start][0] - 1].isspace():
                ending = article_before(piece)[1:]
                text = re.sub(r"((?<!\S)a|^A)n?$", rf"\1{ending}", text) + " "
            text += piece.removeprefix(".") if text.endswith(".") else piece
        first = article.text[article.spans[article.sentences[choice.sentence].start][0]]
        is_plain = text.partition(" ")[0].islower()  # Unlike "iPhone".
        return text[0].upper() + text[1:] if first.isupper() and is_plain else text
