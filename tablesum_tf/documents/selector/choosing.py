"""Chooses the sentences and cuts with the highest expected ROUGE, less their prices."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.documents.selector.article import Article
from tablesum_tf.documents.selector.cuts import Span, bracketed, is_safe
from tablesum_tf.documents.selector.features import Ngrams
from tablesum_tf.documents.selector.judge import Judgement
from tablesum_tf.documents.selector.offers import Candidate, Offer
from tablesum_tf.documents.selector.prices import MIN_WORDS, REPEAT, Prices
from tablesum_tf.documents.selector.windows import Budget
from tablesum_tf.documents.selector.wording import Choice, sentence_text

# These were set on validation stories.
_CANDIDATES = 9  # Sentences that the search weighs, beside one for each that the budget holds.
_SHORT_SENTENCE = 10  # Words. A budget of words holds no more sentences than of this length.
_MIN_CUT_CHANCE = 0.55
_MIN_CLAUSE_CHANCE = 0.2  # Below it, the tagger has not understood the sentence, and cuts nothing.
_FIRST_WORD_PRICE = 0.4
_WORD_PRICE_FACTOR = 1.15
_MAX_OVERLAP = 0.6  # A sentence with more of its bigrams in another says nothing new.
_MAX_RETRIES = 4  # In a longer summary, one choice matters too little for the time.
_QUERY_GAIN = 50.0  # More than any price but that of a flaw.
_QUERY_DECAY = 0.25  # With each sentence about the query that the summary already has.
# What a summary may pay, only to fill its budget. A number of sentences is asked for exactly.
_MAX_FILLING_PRICE = {"words": 4.0, "sentences": 18.0}
NOTABLE_PRICE = 2.5  # A lower one is given as no reason.

Group = tuple[int, ...]  # Sentences that are added together.


@dataclasses.dataclass
class _Draft:
    """A summary in the making. The searches reach the same drafts again and again, so each keeps
    those that follow from it.

    Attributes:
        offers: In the order in which they were added.
        price: Of the whole draft.
        longer: For each sentence that was tried, the draft with it; None if it says nothing new.
    """

    word_price: float
    offers: tuple[Offer, ...] = ()
    price: float = 0.0
    longer: dict[int, "_Draft | None"] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def sentences(self) -> list[int]:
        return [offer.choice.sentence for offer in self.offers]

    @functools.cached_property
    def counts(self) -> collections.Counter[int]:
        return collections.Counter(itertools.chain(*(offer.stems for offer in self.offers)))

    @functools.cached_property
    def bigrams(self) -> set[int]:
        return set().union(*(offer.bigrams for offer in self.offers))

    @property
    def words(self) -> int:
        return sum(len(offer.stems) for offer in self.offers)


class _Step(NamedTuple):
    """Sentences to add, their gain less all that they pay, and the draft with them."""

    offers: tuple[Offer, ...]
    value: float
    draft: _Draft


@dataclasses.dataclass
class Selection:
    """One article's way from the networks' chances to a summary.

    Attributes:
        chances: `(tokens, 3)`, as `SelectorNetwork.score_words` has them.
        length: How many words the reference is expected to have.
        is_content, is_news: As in `Prices`.
        relevance: `(sentences,)`, from 0 to 1, how far each is about the query.
        cuts: For each candidate sentence, the spans that may be cut.
        kept: The stems of each chosen sentence.
        value: The summary's gain, less all that it pays.
    """

    article: Article
    ngrams: Ngrams
    chances: NDArray[np.float32]
    length: float
    judgement: Judgement
    is_content: NDArray[np.bool_]
    relevance: NDArray[np.float64]
    is_news: bool = True
    cuts: dict[int, list[Span]] = dataclasses.field(default_factory=dict)
    chosen: list[Choice] = dataclasses.field(default_factory=list)
    kept: dict[int, list[int]] = dataclasses.field(default_factory=dict)
    value: float = 0.0

    def __post_init__(self) -> None:
        starts = [sentence.start for sentence in self.article.sentences]
        is_word = self.ngrams.stems > 0
        self._sizes = np.add.reduceat(is_word.astype(int), starts)
        self._gains = np.add.reduceat((self.chances[:, 0] + self.chances[:, 2]) * is_word, starts)
        self.prices = Prices(
            self.article, self.ngrams, self.judgement, self.is_content, self.is_news
        )
        self._best: list[int] = []
        self._totals: dict[frozenset[Choice], float] = {}

    def scores(self) -> NDArray[np.float64]:
        """From 0 to 1, the mean of each sentence's chances. A short one's is lowered."""
        return np.asarray(self._gains / (2 * (self._sizes + 3)))

    def shortlist(self, budget: Budget, end: float = math.inf) -> list[int]:
        """The sentences worth tagging: the lead, the best, and those that they may need. None goes
        past the token `end`."""
        sentences, prices = self.article.sentences, self.prices
        is_poor = (np.array(prices.flaws) != "") | (self._sizes < MIN_WORDS)
        order = np.lexsort((-self.scores() - self.relevance, is_poor)).tolist()
        allowed = [n for n in order if sentences[n].end <= end] or [0]
        room = min(budget.sentences, budget.words / _SHORT_SENTENCE) if budget.is_set else 0
        best = allowed[: _CANDIDATES + int(room)]
        if budget.words < math.inf:  # Some that are sure to fit.
            best += [n for n in allowed if sentences[n].end - sentences[n].start <= budget.words][
                :4
            ]
        self._best = sorted({prices.lead, *best}.intersection(allowed))
        needed = {n for number in self._best for group in prices.companies(number) for n in group}
        self.cuts = {number: [] for number in sorted(needed.intersection(allowed))}
        return list(self.cuts)

    def use_tags(self, tags: NDArray[np.float32], cut: bool) -> None:
        """`tags` are the tagger's chances, for the tokens of the shortlist in turn."""
        prices, done = self.prices, 0
        # A cut could take the name that the next sentence's pronoun stands for.
        leaned_on = {prices.before.get(n) for n in self.cuts if self.judgement.leans[n] > 0.5}
        for number, spans in self.cuts.items():
            start, end, _ = sentence = self.article.sentences[number]
            own, done = tags[done : done + end - start], done + end - start
            prices.whole[number] = float(own[0, 0]) if self.article.openings[number] == start else 1
            is_sound = not prices.flaws[number] and own[0, 0] >= _MIN_CLAUSE_CHANCE
            if not cut or not is_sound or number in leaned_on or self.relevance[number]:
                continue
            likely = np.argwhere(own[:, 1:] >= _MIN_CUT_CHANCE).tolist()
            found = [(start + at, start + at + size + 1) for at, size in likely]
            found += bracketed(self.article.words, start, end)
            if number in prices.reversals.turns.values():  # It keeps its "but".
                found = [span for span in found if span[0] > start]
            if number == prices.lead:  # So long a part of it may be the story's point.
                found = [(first, last) for first, last in found if 2 * (last - first) < end - start]
            spans += [span for span in found if is_safe(self.article, sentence, *span)]

    def choose(self, budget: Budget, from_lead: bool = False) -> None:
        """A word is worth adding if its gain is over half the F1 that the summary will reach. That
        is not known at first, so the search runs twice. A budget is filled as far as it goes."""
        wanted = self._best
        if self.relevance[wanted].any():  # The user has asked for nothing else.
            wanted = [n for n in wanted if self.relevance[n] or n == self.prices.lead]
        groups: set[Group] = {(number,) for number in wanted}
        for number in wanted:
            groups.update(map(tuple, self.prices.companies(number)))
        known = sorted(group for group in groups if all(number in self.cuts for number in group))
        first, _ = self._search(_Draft(_FIRST_WORD_PRICE), known, budget, False, from_lead)
        gain = sum(offer.gain for offer in first.offers)
        empty = _Draft(_WORD_PRICE_FACTOR * gain / (first.words + self.length))
        best, self.value = self._search(empty, known, budget, budget.is_set, from_lead)
        # An early choice can shut out a better pair, so each sentence is left out in turn.
        later = [number for number in best.sentences if number != self.prices.lead]
        for number in later if len(later) <= _MAX_RETRIES else ():
            others = [group for group in known if number not in group]
            draft, value = self._search(empty, others, budget, budget.is_set, from_lead)
            is_as_full = not budget.is_set or len(draft.offers) >= len(best.offers)
            if draft.offers and is_as_full and value > self.value:
                best, self.value = draft, value
        self.chosen = sorted(offer.choice for offer in best.offers)
        self.kept = _stems_by_sentence(best.offers)

    def _search(
        self, draft: _Draft, groups: list[Group], budget: Budget, fill: bool, from_lead: bool
    ) -> tuple[_Draft, float]:
        """Adds the group of sentences that pays best, again and again. Returns the summary and its
        value."""
        value = 0.0
        while steps := list(self._steps(draft, groups, budget, fill)):
            if from_lead and not draft.offers:
                steps = self._with_the_lead(steps)
            best = max(steps, key=lambda step: step.value / len(step.offers))
            draft, value = best.draft, value + best.value
            budget = budget.less(self._size(best.offers, budget), len(best.offers))
        return draft, value

    def _steps(
        self, draft: _Draft, groups: list[Group], budget: Budget, fill: bool
    ) -> Iterator[_Step]:
        """Each way to go on that fits the budget, and is worth its price."""
        max_price = _MAX_FILLING_PRICE["sentences" if budget.sentences < math.inf else "words"]
        # News that is cut shorter than its highlights often stops before the story's point.
        is_short = self.is_news and draft.words < self.length
        missing = (tuple(n for n in group if n not in draft.sentences) for group in groups)
        for group in dict.fromkeys(missing):
            if not group or not (longer := self._extended(draft, group)):
                continue
            offers = longer.offers[len(draft.offers) :]
            if not budget.holds(self._size(offers, budget), len(offers)):
                continue
            price = longer.price - draft.price
            gain = sum(offer.gain - draft.word_price * len(offer.stems) for offer in offers)
            value = gain + self._query_gain(draft, group) - price
            is_needed = (fill and price < max_price) or (is_short and price < NOTABLE_PRICE)
            if not draft.offers or value > 0 or is_needed:
                yield _Step(offers, value, longer)

    def _extended(self, draft: _Draft, group: Group) -> _Draft | None:
        """Each sentence gains only what those before it have not."""
        for number in group:
            if number not in draft.longer:
                draft.longer[number] = self._with_sentence(draft, number)
            if not (longer := draft.longer[number]):
                return None
            draft = longer
        return draft

    def _with_sentence(self, draft: _Draft, number: int) -> _Draft | None:
        if self._repeats(number, draft.sentences):
            return None
        offer = self._candidates[number].offer(draft.counts, draft.bigrams, draft.word_price)
        offers = (*draft.offers, offer)
        # The price depends neither on their order nor on the price of a word.
        choices = frozenset(offer.choice for offer in offers)
        if choices not in self._totals:
            self._totals[choices] = self.prices.total(_stems_by_sentence(offers))
        return _Draft(draft.word_price, offers, self._totals[choices])

    def _with_the_lead(self, steps: list[_Step]) -> list[_Step]:
        """The steps that have the lead and any "but" after it; or all, if none has."""
        first = self.prices.lead
        lead = {first, self.prices.reversals.turns.get(first, first)}
        return [s for s in steps if lead <= {offer.choice.sentence for offer in s.offers}] or steps

    def _query_gain(self, draft: _Draft, group: Group) -> float:
        if not (relevance := max(self.relevance[number] for number in group)):
            return 0.0
        answered = sum(self.relevance[number] for number in draft.sentences)
        return float(_QUERY_GAIN * _QUERY_DECAY**answered * relevance**2)

    def _size(self, offers: Iterable[Offer], budget: Budget) -> int:
        """Their words as the user counts them, if they count."""
        if budget.words == math.inf:
            return 0
        return sum(len(sentence_text(self.article, offer.choice).split()) for offer in offers)

    @functools.cached_property
    def _candidates(self) -> dict[int, Candidate]:
        return {
            number: Candidate(
                number, self.article.sentences[number], self.ngrams, self.chances, cuts
            )
            for number, cuts in self.cuts.items()
        }

    def _repeats(self, number: int, others: Iterable[int]) -> bool:
        own = self._bigrams[number]
        return any(len(own & self._bigrams[n]) > _MAX_OVERLAP * len(own) for n in others)

    @functools.cached_property
    def _bigrams(self) -> list[set[int]]:
        bigrams = self.ngrams.bigrams.tolist()
        return [set(bigrams[start:end]) - {0} for start, end, _ in self.article.sentences]

    def worst_fault(self, number: int) -> tuple[str, float]:
        """What the sentence pays most for beside the summary's others, and how much."""
        faults = self.prices.faults(number, self.kept)
        return max(faults.items(), key=lambda fault: fault[1], default=("", 0.0))

    def reason_for(self, number: int) -> str:
        """Why a sentence was chosen."""
        prices = self.prices
        if self.relevance[number]:
            return "about the query"
        if number == prices.lead:
            return "the lead"
        if prices.reversals.turns.get(prices.before.get(number, -1)) == number:
            return "it turns against the sentence before"
        if any(number in prices.reversals.disputes.get(n, []) for n in self.kept):
            return "it may reverse an earlier sentence"
        if any(prices.before.get(n) == number and self.judgement.leans[n] > 0.5 for n in self.kept):
            return "the next sentence needs it"
        return "its words are likely in a summary"

    def reason_against(self, number: int) -> str:
        """Why a sentence was passed over."""
        fault, price = self.worst_fault(number)
        if price >= NOTABLE_PRICE:
            return fault
        return REPEAT if self._repeats(number, self.kept) else "it adds too little"


def _stems_by_sentence(offers: Iterable[Offer]) -> dict[int, list[int]]:
    return {offer.choice.sentence: offer.stems for offer in offers}
