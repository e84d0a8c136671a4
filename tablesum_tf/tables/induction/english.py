"""The little English that a few examples cannot teach. Other languages get a warning instead."""

import itertools
import re

from tablesum_tf.tables.induction.sentences import Fact, Word, Wording, words_of

COMMON_WORDS = {"the", "with", "and", "of", "from", "were", "its"}
# How a number after each word must be rounded for the word to be true.
HEDGES = {
    **dict.fromkeys(["over", "above", "more", "least"], "down"),
    **dict.fromkeys(["under", "below", "nearly", "almost", "less", "fewer"], "up"),
    **dict.fromkeys(["about", "around", "roughly", "approximately", "some"], "nearest"),
}
MULTIPLES = {"halved": 0.5, "doubled": 2, "twice": 2, "tripled": 3, "trebled": 3}
# No count of examples tells opposites from synonyms if their condition is not in the table. These
# make the search for one try harder, and give a warning if it fails.
_FOR = """above ahead beat best better climbed early exceeded excellent gain gained good grew growth
    high higher improved increase increased large met more over passed positive profit rise rose
    strong surplus up won""".split()
_AGAINST = """bad behind below decline declined decrease decreased deficit down dropped failed fall
    fell fewer late less loss lost low lower missed negative poor short slipped small under weak
    worse worst""".split()
_NEGATIONS = {"no", "not", "never", "none", "nobody"}
_SINGULAR_VERBS = {"were": "was", "are": "is"}
_UNCHANGED = {"series", "species"}
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=[xz])es$|(?<=[cs]h)es$|(?<=ss)es$|(?<![sui])s$")


def leanings(wording: Wording) -> dict[int, str]:
    """A word of it that speaks for something, under 1, and one that speaks against, under -1."""
    words = [
        token.text.lower()
        for token, following in itertools.pairwise([*wording, None])
        if isinstance(token, Word) and not (token.text in HEDGES and isinstance(following, Fact))
    ]
    sign = 1 if _NEGATIONS.isdisjoint(words) else -1
    found = {}
    for word in words:
        if word in _FOR or word in _AGAINST:
            found[sign if word in _FOR else -sign] = word
    return found


def has_multiple(wording: Wording) -> bool:
    return not MULTIPLES.keys().isdisjoint(words_of(wording))


def singular(wording: Wording, formula: str) -> Wording:
    """A guess at the wording for a count of 1: "were 1 crates" becomes "was 1 crate"."""
    tokens = list(wording)
    for at, token in enumerate(wording):
        if not isinstance(token, Fact) or token.formula != formula:
            continue
        for noun_at in range(at + 1, min(at + 3, len(wording))):  # An adjective may come between.
            noun = wording[noun_at]
            if not isinstance(noun, Word) or not noun.text.islower():
                break
            if noun.text in _UNCHANGED:
                break
            if ending := _PLURAL.search(noun.text):
                stem = noun.text[: ending.start()]
                tokens[noun_at] = noun._replace(text=f"{stem}y" if ending[0] == "ies" else stem)
                for verb_at in {at - 1, noun_at + 1} & set(range(len(wording))):
                    if isinstance(verb := wording[verb_at], Word) and verb.text in _SINGULAR_VERBS:
                        tokens[verb_at] = verb._replace(text=_SINGULAR_VERBS[verb.text])
                break
    return tuple(tokens)
