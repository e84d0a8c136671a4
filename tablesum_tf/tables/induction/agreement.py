"""Makes English nouns and verbs agree with a count: "was 1 crate", "were 2 crates".

An example with a count of 1 is read as if it had the plural, so that it adds to the evidence for
all else. The singular comes back as a choice in the finished wording.
"""

import collections
import dataclasses
import re
from collections.abc import Iterator, Sequence

from tablesum_tf.tables.checking.opposites import LEANINGS
from tablesum_tf.tables.copying.formats import NumberFormat
from tablesum_tf.tables.induction.english import SINGULAR_VERBS
from tablesum_tf.tables.induction.sentences import Choice, Fact, Sentence, Token, Word, Wording

# A noun is within so many words of its count, and none of these comes between them.
_REACH = 3
_BREAKS = set("against and as at by for from has in its of on per than the to was with".split())
_HYPHEN = Word("-", is_spaced=False)
_SAME_IN_THE_SINGULAR = {"series", "species"}
_AMBIGUOUS_ENDINGS = (
    "ies",
    "oes",
    "uses",
)  # Replies and movies, heroes and shoes, buses and fuses.
# "Calves" and "valves" end alike, so only an example can give their singulars.
_REGULAR_ENDING = re.compile(r"(?<=[^aeiou])ies$|(?<=[xz])es$|(?<=[cs]h|ss)es$|(?<![sui])(?<!ve)s$")


class Agreement:
    """`sentences` are all the examples'. With none, as for another language, nothing changes."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.is_english = bool(sentences)
        self._singulars = dict(SINGULAR_VERBS)
        self._plurals_after: dict[str, set[str]] = collections.defaultdict(set)
        self._sequels: set[tuple[str, str]] = set()  # Each plural, with a word that follows it.
        for sentence in sentences:
            for at, count in _counts(sentence.wording):
                for position, word in () if _is_one(count) else _words_after(sentence.wording, at):
                    if _ends_in_s(word):
                        self._plurals_after[count.formula].add(word)
                        self._sequels.add((word, _text(sentence.wording, position + 1)))

    def in_plural(self, sentence: Sentence) -> Sentence:
        """Also notes each singular that it replaces."""
        wording = sentence.wording
        plurals: dict[int, str] = {}
        for at, count in _counts(wording):
            if _is_one(count):
                plurals |= self._plurals(wording, at, self._plurals_after[count.formula])
        tokens = list(wording)
        for at, plural in plurals.items():
            self._singulars[plural] = _text(wording, at)
            tokens[at] = Word(plural, wording[at].is_spaced)
        return dataclasses.replace(sentence, wording=tuple(tokens))

    def _plurals(self, wording: Wording, at: int, known: set[str]) -> dict[int, str]:
        for noun_at, noun in _words_after(wording, at):
            plural = next((word for word in sorted(known) if _is_plural_of(word, noun)), None)
            if not plural:
                continue
            plurals = {noun_at: plural}
            for verb_at in _verb_places(wording, at, noun_at):
                verb = _text(wording, verb_at)
                if verb_at > noun_at and (plural, verb) in self._sequels:
                    continue  # It has another subject, as in "a load of 9 crates is".
                for plural_verb, singular_verb in SINGULAR_VERBS.items():
                    if verb == singular_verb:
                        plurals[verb_at] = plural_verb
                if at == 0 and verb_at not in plurals and _REGULAR_ENDING.search(verb):
                    plurals[verb_at] = _without_ending(verb)
            return plurals
        return {}

    def singulars(self, wording: Wording, formula: str) -> dict[int, str]:
        """By position, the words that change if the count `formula` is 1."""
        found: dict[int, str] = {}
        for at, count in _counts(wording) if self.is_english else ():
            if count.formula != formula:
                continue
            if (noun_at := self._noun_after(wording, at)) is not None:
                found[noun_at] = self._singular_noun(_text(wording, noun_at))
                for verb_at in _verb_places(wording, at, noun_at):
                    if verb := self._singulars.get(_text(wording, verb_at)):
                        found[verb_at] = verb
        return found

    def is_sure_of(self, wording: Wording, formula: str) -> bool:
        """Whether `singulars` leaves nothing open. In "5 bugs remain" it cannot tell the verb."""
        singulars = self.singulars(wording, formula)
        guessed = {_text(wording, at) for at in singulars} - self._singulars.keys()
        if any(word.endswith(_AMBIGUOUS_ENDINGS) for word in guessed):
            return False
        first = wording[0]
        if len(singulars) == 1 and isinstance(first, Fact) and first.formula == formula:
            return _text(wording, min(singulars) + 1).endswith("ed")
        return bool(singulars)

    def may_have_noun(self, wording: Wording, count_at: int) -> bool:
        if not self.is_english:
            return _text(wording, count_at + 1).isalpha()
        return any(word not in LEANINGS for _, word in _words_after(wording, count_at))

    def has_agreeing_verb(self, wording: Wording, subject_at: int) -> bool:
        """In another language, it may."""
        following = _text(wording, subject_at + 1)
        return not self.is_english or following in (*SINGULAR_VERBS, *SINGULAR_VERBS.values())

    def _noun_after(self, wording: Wording, at: int) -> int | None:
        """Of several plurals in a row, as in "sales reps", the last. The first part of a compound
        is the noun in "runners-up", but not in "sales-floor staff"."""
        noun_at = None
        for position, word in _words_after(wording, at):
            is_joined = _text(wording, position + 1) == _HYPHEN.text
            is_a_modifier = is_joined and _text(wording, position + 2) not in {*_BREAKS, "up"}
            if self._singular_noun(word) and not is_a_modifier:
                noun_at = position
            elif noun_at is not None and wording[position - 1] != _HYPHEN:
                break
        return noun_at

    def _singular_noun(self, word: str) -> str:
        if word in _SAME_IN_THE_SINGULAR or not _ends_in_s(word):
            return ""
        if word in self._singulars:
            return self._singulars[word]
        return _without_ending(word) if _REGULAR_ENDING.search(word) else ""


def _counts(wording: Wording) -> Iterator[tuple[int, Fact]]:
    for at, token in enumerate(wording):
        if not isinstance(token, Fact) or not isinstance(token.format, NumberFormat):
            continue
        if not token.format.scale and "ordinal" not in token.format.spelled.lower():
            yield at, token


def _is_one(count: Fact) -> bool:
    """A slip has no cell, and so is taken for a plural."""
    return count.cell in ("1", "-1")


def _words_after(wording: Wording, at: int) -> Iterator[tuple[int, str]]:
    """A compound such as "lost-time" gives each of its parts, but counts as one word."""
    reach = _REACH
    for position in range(at + 1, len(wording)):
        if wording[position] == _HYPHEN and position > at + 1:
            continue
        is_joined = wording[position - 1] == _HYPHEN
        if (reach := reach - (not is_joined)) < 0:
            return
        if isinstance(wording[position], Choice):  # As in "3 more crates", "3 fewer crates".
            continue
        word = _text(wording, position)
        if not word.islower() or (word in _BREAKS and not is_joined):
            return
        yield position, word


def _verb_places(wording: Wording, count_at: int, noun_at: int) -> Iterator[int]:
    """After the noun, and after a "there" that leads up to the count."""
    yield noun_at + 1
    for at in range(max(count_at - _REACH, 0), count_at - 1):
        if _text(wording, at).lower() == "there":
            yield at + 1


def _text(wording: Sequence[Token], at: int) -> str:
    token = wording[at] if at < len(wording) else None
    return token.text if isinstance(token, Word) else ""


def _ends_in_s(word: str) -> bool:
    return word.endswith("s")


def _without_ending(word: str) -> str:
    return _REGULAR_ENDING.sub(lambda ending: "y" if ending[0] == "ies" else "", word)


def _is_plural_of(plural: str, word: str) -> bool:
    """As "crates", "boxes", "replies", "calves" and "knives" are."""
    stem = word.removesuffix("fe").removesuffix("f")
    return plural in (f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies", f"{stem}ves")
