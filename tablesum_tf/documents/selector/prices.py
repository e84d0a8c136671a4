"""What it costs a summary that its sentences are lifted out of their article.

A price is in the unit of the search's gains: one word that the reference summary has. All were set
on validation stories.
"""

import dataclasses
import functools
import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.article import DATELINE, NO_END, NO_START, UNPAIRED, Article
from tablesum_tf.documents.selector.features import Ngrams
from tablesum_tf.documents.selector.judge import Judgement
from tablesum_tf.documents.selector.reversals import Reversals
from tablesum_tf.text.abbreviations import abbreviations
from tablesum_tf.text.headings import MAX_TITLE_WORDS

CAPTION = "a caption or a notice"
FRAGMENT = "no whole sentence"
REPEAT = "a repeat"
LEANS = "it needs the sentence before, which was not chosen"
GAP = "it does not follow on from what was chosen"
REFERS = "it refers to something left out"
REVERSED = "the next sentence turns against it"
DISPUTED = "a later sentence may reverse it"
MIN_WORDS = 5

FLAW_PRICE = 40.0  # More than a sentence gains, so it is paid only when every sentence has a flaw.
_REVERSAL_PRICE = 25.0  # Likewise, it is paid only when the budget has no room for the pair.
_DISPUTE_PRICE = 4.0  # The later sentence is added if it is cheap. Otherwise there is a warning.
_CAPTION_PRICE = 14.0
_FRAGMENT_PRICE = 6.0
_LEANING_PRICE = 12.0
_REFERENCE_PRICE = 10.0
_GAP_PRICE = 0.3  # After a gap, for a sentence that is quite unlike any opening.
_FEATURE_GAP_PRICE = 8.0  # Added in full if the story's lead is as unlike one.
_DISTANCE_PRICE = 0.5  # Times the logarithm of the distance from the last chosen sentence.
_SHORT_CAPTION = 22  # Tokens.
_SURE_CAPTION = 0.7  # Such a sentence is not the lead, nor anybody's neighbour.
_MIN_OPENING = 0.05  # Few captions and notices have a higher chance of opening a story.
_MIN_GIVEN = 0.55  # Below it, a word is merely likely to be the story's topic.
_UNSEEN_SHARE = 0.5  # Of the price, for a word taken as known that the article has not used yet.
_LEAD_PRICE = 1.5  # For leaving out the lead.
_POOR_OPENING_PRICE = 6.0  # Added in full if the sentence in its place could never open a story.
_CLEARLY_BETTER = 3.0  # Times the next sentence's chance of opening.
_RESTATED = 0.3  # Of a title's content words, which its lead has too.
_MIN_CLAUSE = 3  # Tokens: a subject, a verb and a stop.


class Reference(NamedTuple):
    """A word that a sentence takes as known."""

    sureness: float
    stem: int
    first_use: int


@dataclasses.dataclass
class Prices:
    """Attributes:
    is_content: `(tokens,)`, false for signs, numbers and the language's commonest words.
    is_news: Whether to price a missing lead, and a gap between sentences.
    whole: The tagger's chance that a sentence has a subject and a verb, for those that it saw.
    """

    article: Article
    ngrams: Ngrams
    judgement: Judgement
    is_content: NDArray[np.bool_]
    is_news: bool
    whole: dict[int, float] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def flaws(self) -> list[str]:
        """For each sentence, what keeps it out of any summary, or nothing."""
        flaws, said = list[str](), set()
        for (start, end, flaw), is_caption in zip(
            self.article.sentences, self._captions(), strict=True
        ):
            words = tuple(self.article.words[start:end])
            if words in said:
                flaw = REPEAT
            elif flaws and flaw == NO_END and (words[0], words[-1]) == ("(", ")"):
                flaw = flaws[-1] = CAPTION  # A photograph's credit, after its caption.
            elif is_caption and flaw in ("", NO_END):
                flaw = CAPTION
            flaws.append(flaw)
            said.add(words)
        for number in self._above_the_story(flaws):
            flaws[number] = CAPTION
        if (lead := self._mispunctuated_lead(flaws)) is not None:
            flaws[lead] = ""
        return flaws

    def _above_the_story(self, flaws: list[str]) -> list[int]:
        """The sound sentences that a page has above its story, such as a picture's caption. They
        end at a dateline or a credit, if the story more likely opens after that."""
        sound = [number for number, flaw in enumerate(flaws) if not flaw]
        if DATELINE in flaws:
            above = [number for number in sound if number < flaws.index(DATELINE)]
        else:
            has_credit = len(sound) > 1 and flaws[sound[0] + 1] in (CAPTION, NO_END)
            above = sound[:1] if has_credit else []
        if not above or above == sound:
            return []
        chance = self.judgement.caption[above[0]]
        if DATELINE in flaws:  # Above one, any sentence may well be a caption.
            chance = max(chance, 0.5)
        own, following = self.judgement.opens[[above[0], sound[len(above)]]]
        return above if chance * following > (1 - chance) * own else []

    def _mispunctuated_lead(self, flaws: list[str]) -> int | None:
        """A missing stop or a stray mark is forgiven in the line above the first sound sentence, if
        that line clearly opens the story better. A title does too, but the lead restates it."""
        if "" not in flaws or not (first := flaws.index("")):
            return None
        start, end, _ = self.article.sentences[first - 1]
        line, opens = self.article.quote(start, end), self.judgement.opens
        is_title = len(line.split()) <= MAX_TITLE_WORDS or line.isupper() or line.istitle()
        own, following = self._stems[first - 1 : first + 1]
        is_title |= len(own & following) > _RESTATED * len(own)
        lacks_stop = flaws[first - 1] == NO_END and line[-1].isalnum() and not is_title
        has_stray_mark = flaws[first - 1] == UNPAIRED and not self.article.depths[start]
        is_better = opens[first - 1] > _CLEARLY_BETTER * opens[first]
        return first - 1 if (lacks_stop or has_stray_mark) and is_better else None

    def _captions(self) -> NDArray[np.bool_]:
        """What opens the story better than the first sound sentence does is its lead instead."""
        is_caption, opens = self.judgement.caption > _SURE_CAPTION, self.judgement.opens
        is_whole = np.array([not sentence.flaw for sentence in self.article.sentences])
        first = next(iter(np.flatnonzero(is_whole & ~is_caption)), len(opens))
        is_lead = is_whole & (opens > max([_MIN_OPENING, *opens[first : first + 1]]))
        is_caption[:first] &= ~is_lead[:first]
        return is_caption

    @functools.cached_property
    def lead(self) -> int:
        """The first sentence of the story itself, after any title, byline or dateline."""
        long = [
            number
            for number, (start, end, _) in enumerate(self.article.sentences)
            if end - start > MIN_WORDS
            or (end - start >= _MIN_CLAUSE and self.judgement.opens[number] > _MIN_OPENING)
        ]
        return next((n for n in long if not self.flaws[n]), long[0] if long else 0)

    @functools.cached_property
    def before(self) -> dict[int, int]:
        """Each sentence's neighbour in the running text, which goes on past a caption."""
        before, last = {}, None
        for number, flaw in enumerate(self.flaws):
            if last is not None:
                before[number] = last
            if flaw not in (CAPTION, DATELINE, REPEAT) and (
                last is not None or number >= self.lead
            ):
                last = number
        return before

    @functools.cached_property
    def reversals(self) -> Reversals:
        running = [
            number
            for number in range(self.lead, len(self.flaws))
            if self.flaws[number] not in (CAPTION, DATELINE, REPEAT)
        ]
        flawed = {number for number in running if self.flaws[number]}
        return Reversals(self.article, running, self._stems, flawed)

    @functools.cached_property
    def _stems(self) -> list[set[int]]:
        """Those of each sentence's content words."""
        content = (self.ngrams.stems * self.is_content).tolist()
        return [set(content[start:end]) - {0} for start, end, _ in self.article.sentences]

    @functools.cached_property
    def references(self) -> list[list[Reference]]:
        """For each sentence, the words that it takes as known."""
        sureness = (self.judgement.given - _MIN_GIVEN) / (1 - _MIN_GIVEN) * self.is_content
        sureness[self._surnames()] = 1
        tokens = np.flatnonzero(sureness > 0)
        found: list[list[Reference]] = [[] for _ in self.article.sentences]
        columns = (self._sentence_of[tokens], sureness[tokens], self.ngrams.stems[tokens])
        for number, how_surely, stem in zip(*(column.tolist() for column in columns), strict=True):
            found[number].append(Reference(how_surely, stem, self._first_uses[stem]))
        return found

    def _surnames(self) -> list[int]:
        """The tokens that stand alone for a longer name in an earlier sentence."""
        article, titles = self.article, abbreviations("en")["titles"]
        if article.text.islower():
            return []
        names = set()
        for at in np.flatnonzero(self.is_content).tolist():
            start, end = article.spans[at]
            if article.text[start].isupper() and article.text[start:end] not in titles:
                names.add(at)
        surnames = []
        for at in names:
            if at - 1 not in names and at + 1 not in names:
                first = article.words.index(article.words[at])
                ends_a_name = first - 1 in names and first + 1 not in names
                if ends_a_name and self._sentence_of[first] < self._sentence_of[at]:
                    surnames.append(at)
        return surnames

    @functools.cached_property
    def _first_uses(self) -> list[int]:
        """For each stem, the first sentence that has it. Captions count last."""
        count, stems = len(self.flaws), self.ngrams.stems
        is_caption = np.array([flaw == CAPTION for flaw in self.flaws])
        # A caption ranks after every sentence, and the remainder gives its number back.
        ranks = self._sentence_of + count * is_caption[self._sentence_of]
        first = np.full(len(self.ngrams.numbers), 2 * count)
        np.minimum.at(first, stems, ranks)
        return list((first % count).tolist())

    @functools.cached_property
    def _sentence_of(self) -> NDArray[np.int64]:
        lengths = [end - start for start, end, _ in self.article.sentences]
        return np.repeat(np.arange(len(lengths)), lengths)

    def faults(self, number: int, kept: Mapping[int, Collection[int]]) -> dict[str, float]:
        """A sentence's prices, by their reasons. `kept` has the stems of each chosen sentence."""
        faults = {}
        if flaw := self.flaws[number]:
            faults[flaw] = 2 * FLAW_PRICE if flaw in (NO_START, REPEAT) else FLAW_PRICE
        turn = self.reversals.turns.get(number)
        if turn is not None and turn not in kept:
            faults[REVERSED] = _REVERSAL_PRICE
        disputes = self.reversals.disputes.get(number)
        if disputes and not any(later in kept for later in disputes):
            faults[DISPUTED] = _DISPUTE_PRICE
        if number == self.lead:
            return faults
        faults.setdefault(CAPTION, self._caption_prices[number])
        faults[FRAGMENT] = _FRAGMENT_PRICE * (1 - self.whole.get(number, 1.0)) ** 2
        has_neighbour = self.before.get(number) in kept
        if not has_neighbour:
            leaning = _LEANING_PRICE * float(self.judgement.leans[number])
            gap = self._gap_price(number, kept) if self.is_news else 0.0
            faults[LEANS if leaning >= gap else GAP] = leaning + gap
        dangling = 0.0
        for sureness, stem, first_use in self.references[number]:
            if first_use >= number:
                dangling = max(dangling, 0.0 if has_neighbour else _UNSEEN_SHARE * sureness)
            elif not any(stem in stems for n, stems in kept.items() if n < number):
                dangling = max(dangling, sureness)
        faults[REFERS] = _REFERENCE_PRICE * dangling
        return faults

    @functools.cached_property
    def _caption_prices(self) -> list[float]:
        """A low chance is mostly a publisher's style, so it is squared. But a short line after the
        lead is where a page has its first picture."""
        prices = []
        for number, chance in enumerate(self.judgement.caption.tolist()):
            start, end, _ = self.article.sentences[number]
            is_likely = self.is_news and number == self.lead + 1 and end - start <= _SHORT_CAPTION
            prices.append(_CAPTION_PRICE * chance ** (1 if is_likely else 2))
        return prices

    def _gap_price(self, number: int, kept: Collection[int]) -> float:
        """Higher after a long gap, which may hide a change of subject."""
        earlier = [n for n in kept if n < number]
        distance = number - (max(earlier) if earlier else self.lead - 1)
        return self._prices_after_gaps[number] + _DISTANCE_PRICE * math.log(max(distance, 1))

    @functools.cached_property
    def _prices_after_gaps(self) -> list[float]:
        """Higher in a story that does not open like news, since its lead explains little."""
        # Few sentences but the first get a chance over 0.1, so the root spreads those below it.
        unlike = [1 - chance**0.25 for chance in self.judgement.opens.tolist()]
        return [(_GAP_PRICE + _FEATURE_GAP_PRICE * unlike[self.lead]) * own for own in unlike]

    def total(self, kept: Mapping[int, Collection[int]]) -> float:
        """The price of a whole summary."""
        total = sum(sum(self.faults(number, kept).values()) for number in kept)
        if self.is_news and kept and self.lead not in kept:
            poorness = 1 - float(self.judgement.opens[min(kept)])
            total += _LEAD_PRICE + _POOR_OPENING_PRICE * poorness
            if self.lead in self.reversals.disputes:  # To drop the lead is no way round a dispute.
                total += _DISPUTE_PRICE
        return total

    def companies(self, number: int) -> list[list[int]]:
        """The sentence alone, and with each set of others that may lower its price."""
        companies, chain = [[number]], [number]
        while chain[0] in self.before and len(chain) < 3 and self.judgement.leans[chain[0]] > 0.1:
            chain = [self.before[chain[0]], *chain]
            companies.append(chain)
        _, _, first_use = max(self.references[number], default=(0, 0, number))
        if first_use < number:
            companies.append([first_use, number])
        for later in self.reversals.disputes.get(number, [])[:1]:
            companies += [[number, later], [number, self.before[later], later]]
        turns = self.reversals.turns
        return [
            sorted({*company, *(turns[n] for n in company if n in turns)}) for company in companies
        ]
