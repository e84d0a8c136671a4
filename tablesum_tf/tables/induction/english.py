"""The little English that a few examples cannot teach. Other languages get a warning instead."""

import itertools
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
    tokens = [token for token in wording if token != Word("than")]
    words = []
    for token, following in itertools.pairwise([*tokens, None]):
        if isinstance(token, Word):
            is_hedge = token.text.lower() in HEDGES and isinstance(following, Fact)
            if not is_hedge:
                words.append(token.text.lower())
    sign = 1 if NEGATIONS.isdisjoint(words) else -1
    found = {}
    for word in words:
        if word in _SIGNS:
            found[sign * _SIGNS[word]] = word
    return found


def has_multiple(wording: Wording) -> bool:
    return not MULTIPLES.keys().isdisjoint(words_of(wording))
