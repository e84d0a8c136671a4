"""The little English that a few examples cannot teach. Other languages get a warning instead."""

from collections.abc import Collection

from tablesum_tf.tables.checking.opposites import EXTREME, LEANINGS
from tablesum_tf.tables.induction.sentences import Fact, Word, Wording, words_of

# How a number after each word must be rounded for the word to be true.
HEDGES = {
    **dict.fromkeys(["over", "above", "more", "least"], "down"),
    **dict.fromkeys(["under", "below", "nearly", "almost", "less", "fewer"], "up"),
    **dict.fromkeys(["about", "around", "roughly", "approximately", "some"], "nearest"),
}
MULTIPLES = {"halved": 0.5, "doubled": 2, "twice": 2, "tripled": 3, "trebled": 3}
# No count of examples tells opposites from synonyms if their condition is not in the table. These
# make the search for one try harder, and give a warning if it fails.
_SIGNS = {word: sign for word, (family, sign) in LEANINGS.items() if family != EXTREME}
NEGATIONS = {"no", "not", "never", "none", "nobody"}
SINGULAR_VERBS = {"were": "was", "are": "is", "have": "has"}
CONJUNCTIONS = {"and", "but", "while"}


def compares(words: Collection[str]) -> bool:
    return any(word in _SIGNS or word == "than" for word in words)


def leanings(wording: Wording) -> dict[int, str]:
    """A word of it that speaks for something, under 1, and one that speaks against, under -1."""
    sign = 1 if NEGATIONS.isdisjoint(words_of(wording)) else -1
    words = map(str.lower, _leaning_words(wording).values())
    return {sign * _SIGNS[word]: word for word in words}


def directions(wording: Wording) -> dict[int, tuple[str, int]]:
    """By position, each word that says "more", with 1, or "less", with -1. A negation hides all."""
    if not NEGATIONS.isdisjoint(words_of(wording)):
        return {}
    leaning = {at: (word, LEANINGS[word.lower()]) for at, word in _leaning_words(wording).items()}
    return {at: (word, own.sign) for at, (word, own) in leaning.items() if own.says_more}


def _leaning_words(wording: Wording) -> dict[int, str]:
    """By position. "Over" and "more than" before a number only round it."""
    words = {}
    for at, token in enumerate(wording):
        if isinstance(token, Word) and (word := token.text.lower()) in _SIGNS:
            following = next((other for other in wording[at + 1 :] if other != Word("than")), None)
            if not (word in HEDGES and isinstance(following, Fact)):
                words[at] = token.text
    return words


def has_multiple(wording: Wording) -> bool:
    return not MULTIPLES.keys().isdisjoint(words_of(wording))
