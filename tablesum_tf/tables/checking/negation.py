"""Finds the words that a negation turns round, and the opposites that this makes."""

from collections.abc import Iterable, Sequence

from tablesum_tf.tables.checking.opposites import Leaning
from tablesum_tf.tables.checking.passages import Passage, Term
from tablesum_tf.tables.induction.english import NEGATIONS

# A negation turns a word round if it stands at most so many terms before it.
_REACH = 3
# These do so only from just before it.
_DENIALS = [["failed", "to"], ["fails", "to"], ["unable", "to"], ["almost"], ["nearly"]]
_STEM = 5


def negation_of(sentence: Sequence[Term], at: int) -> int | None:
    """The position at which the term's negation starts, if it has one."""
    texts = [term.text for term in sentence[:at]]
    for denial in _DENIALS:
        if texts[-len(denial) :] == denial:
            return at - len(denial)
    near = range(at - 1, max(at - _REACH, 0) - 1, -1)
    return next((other for other in near if _is_negation(texts[other])), None)


def _is_negation(word: str) -> bool:
    return word in NEGATIONS or word.endswith(("n't", "n\u2019t"))


class Denied:
    """The words that the `passages` have both plain and negated, as in "it covered costs" and "it
    did not cover costs". The two uses are opposites, whatever the word means."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        uses = {
            self._use(sentence, at)
            for passage in passages
            for sentence in passage.sentences
            for at in range(len(sentence))
        }
        self._opposites = {use for use in uses if use and use._replace(sign=-use.sign) in uses}

    def leaning(self, sentence: Sequence[Term], at: int) -> Leaning | None:
        use = self._use(sentence, at)
        return use if use in self._opposites else None

    @staticmethod
    def _use(sentence: Sequence[Term], at: int) -> Leaning | None:
        """Its family is the word's stem with the next term. "No faults" is a count, not this."""
        if not at or not sentence[at].text.isalpha() or sentence[at - 1].text == "no":
            return None
        following = sentence[at + 1].text if at + 1 < len(sentence) else "."
        sign = -1 if _is_negation(sentence[at - 1].text) else 1
        return Leaning(f"{sentence[at].text[:_STEM]} {following}", sign)
