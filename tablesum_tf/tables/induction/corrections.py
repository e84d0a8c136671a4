"""Corrects each example by what the others have: its typos, its slips, and chance matches."""

import collections
import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment.spans import find_numbers
from tablesum_tf.tables.copying.formats import NumberFormat
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.ambiguity import (
    figures_by_words,
    with_usual_formulas,
    without_needless_formulas,
)
from tablesum_tf.tables.induction.questions import stems
from tablesum_tf.tables.induction.sentences import (
    Fact,
    Sentence,
    Slip,
    Token,
    Word,
    Wording,
    facts_of,
    words_of,
)
from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.schema.formulas import only
from tablesum_tf.tables.schema.schema import Schema

# A typo is one slip from a word of so many letters. That word is a heading or stands beside the
# same words, and is written so many times as often.
_MIN_TYPO_LENGTH, _TIMES_AS_COMMON = 5, 2
_MAX_TYPO_SHARE = 0.1
_MIN_TEXTS_TO_DOUBT_A_MATCH = 5
_DIGITS_BY_CHANCE = 2
# Of the numbers in its place. The others are slips.
_MIN_SHARE_IF_FIXED = 0.75


def corrected(
    sentences: Sequence[Sentence], schema: Schema, tables: Sequence[Table]
) -> tuple[list[Sentence], list[Slip]]:
    sentences = _with_fixed_numbers(sentences, schema)
    parse = functools.cache(schema.parse)

    @functools.cache
    def cell(formula: str, row: int) -> str:
        return only(parse(formula)(tables[row].typed)).text

    sentences = without_needless_formulas(sentences, schema, cell)
    sentences = with_usual_formulas(sentences, figures_by_words, cell)
    if len(tables) >= _MIN_TEXTS_TO_DOUBT_A_MATCH:
        sentences = _without_lone_matches(sentences)
    return _without_slips(_without_typos(sentences, schema))


def _with_fixed_numbers(sentences: Sequence[Sentence], schema: Schema) -> list[Sentence]:
    """The 50 of "the pass mark of 50" is wording, even where a mark rounds to it."""
    formulas = " ".join(attribute.formula for attribute in schema.attributes)
    limits = set(map(float, re.findall(r"[<>]=? (-?[0-9.]+)", formulas)))
    # The numbers before each two tokens, as in "10% ceiling", and those after each two.
    before: dict[Wording, list[Token]] = collections.defaultdict(list)
    after: dict[Wording, list[str]] = collections.defaultdict(list)
    mentions: dict[str, list[Fact]] = collections.defaultdict(list)
    for sentence in sentences:
        for fact in sentence.facts:
            mentions[fact.formula].append(fact)
        for at, token in enumerate(sentence.wording):
            if _spelling(token)[:1].isdigit():
                before[sentence.wording[at + 1 : at + 3]].append(token)
                after[sentence.wording[:at][-2:]].append(_spelling(token))

    def is_only_near(fact: Fact, lead_in: Wording, sequel: Wording) -> bool:
        """Any pH rounds to the 10 of "the limit of 10", but nobody says "about"."""
        is_coarse = fact.is_rounded and fact.written.endswith("0")
        words = [word for word in words_of(lead_in) if word.isalpha() and word != "than"]
        is_hedged = bool(words) and words[-1] in english.HEDGES
        is_constant = any(
            len(numbers) > 1 and numbers.count(fact.written) >= _MIN_SHARE_IF_FIXED * len(numbers)
            for numbers in (after[lead_in], list(map(_spelling, before[sequel])))
        )
        return is_coarse and is_constant and not is_hedged and not is_rounded_as_usual(fact)

    def is_rounded_as_usual(fact: Fact) -> bool:
        """Two falls of about 10% are figures, if the other falls are in whole per cent too."""
        others = (other for other in mentions[fact.formula] if other.written != fact.written)
        return any(other.format and other.format(fact.cell) == fact.written for other in others)

    def is_fixed(fact: Fact, sequel: Wording, is_compared: bool) -> bool:
        """Whether it is a list's limit and only near its cell, or hardly varies in its place though
        no one formula gives it each time."""
        values = {n.value / scale for n in find_numbers(fact.written) for scale in (1, 100)}
        if not limits.isdisjoint(values) and parse_number(fact.cell) not in values:
            return True
        same = [token for token in before[sequel] if _spelling(token) == fact.written]
        sources = {getattr(token, "formula", None) for token in same}
        # "Under the 60% trigger" states a limit, but "a strike cost 3 days" an outside fact.
        is_a_limit = len(same) > 1 and sources == {""} and bool(fact.cell or is_compared)
        is_unsourced = len(sources) > 1 or is_a_limit
        return is_unsourced and len(same) >= _MIN_SHARE_IF_FIXED * len(before[sequel])

    def reworded(wording: Wording) -> Iterator[Token]:
        is_compared = english.compares(words_of(wording))
        for at, token in enumerate(wording):
            lead_in, sequel = wording[:at][-2:], wording[at + 1 : at + 3]
            if not isinstance(token, Fact) or not isinstance(token.format, NumberFormat | None):
                yield token
            elif is_fixed(token, sequel, is_compared) or is_only_near(token, lead_in, sequel):
                yield Word(token.written, token.is_spaced)
            else:
                yield token

    return [dataclasses.replace(s, wording=tuple(reworded(s.wording))) for s in sentences]


def _spelling(token: Token) -> str:
    if isinstance(token, Word):
        return token.text
    return token.written if isinstance(token, Fact) else ""


def _without_lone_matches(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Some cell or other fits any short number. One that fits only once explains nothing, unless
    the sentence names its column."""

    def use(fact: Fact) -> tuple[str, bool]:
        """A count of 1 elsewhere is no evidence for the "first" of "came first"."""
        spelled = fact.format.spelled if isinstance(fact.format, NumberFormat) else ""
        return fact.formula, "ordinal" in spelled.lower()

    counts = collections.Counter(use(fact) for s in sentences for fact in s.facts)

    def doubted(token: Token, words: set[str]) -> Token:
        if not isinstance(token, Fact) or not isinstance(token.format, NumberFormat):
            return token
        is_short = sum(map(str.isdigit, token.written.rstrip("0,"))) <= _DIGITS_BY_CHANCE
        if counts[use(token)] == 1 and is_short and not words & stems(token.formula):
            return Fact("", is_spaced=token.is_spaced, written=token.written)
        return token

    checked = []
    for sentence in sentences:
        words = sentence.stems
        wording = tuple(doubted(token, words) for token in sentence.wording)
        checked.append(dataclasses.replace(sentence, wording=wording))
    return checked


def _without_typos(sentences: Sequence[Sentence], schema: Schema) -> list[Sentence]:
    """Beside a count of 1, "complaint" is no typo for "complaints"."""
    counts = collections.Counter(word for s in sentences for word in s.words)
    headings = {
        word for at in schema.columns for word in schema.attributes[at].name.lower().split()
    }
    counts.update(_TIMES_AS_COMMON * sorted(headings))

    neighbours = collections.defaultdict(set)
    for sentence in sentences:
        for before, after in itertools.pairwise(sentence.words):
            neighbours[before].add(f"_ {after}")
            neighbours[after].add(f"{before} _")

    commonest = counts.most_common()

    @functools.cache
    def nearest(word: str) -> tuple[str, float, int] | None:
        usual = [
            other
            for other, count in commonest
            if (neighbours[word] & neighbours[other] or other in headings)
            and (count >= _TIMES_AS_COMMON * counts[word] or _is_only_known(other, word))
        ]
        return process.extractOne(word, usual, scorer=OSA.distance, score_cutoff=1)

    def respelled(token: Token, is_singular: bool) -> Token:
        if not isinstance(token, Word) or not token.text.isalpha():
            return token
        found = nearest(word := token.text.lower())
        if word in headings or not found or len(right := found[0]) < _MIN_TYPO_LENGTH:
            return token
        # "Hired" is no typo for "fired": people seldom miss a first letter, or one word often.
        if word[0] != right[0] or counts[word] > max(1, _MAX_TYPO_SHARE * counts[right]):
            return token
        is_other_ending = right[:-1] in (word, word[:-1]) or right == word[:-1]
        # Only a lost last letter is taken for a typo: "lowed" is not "lower", nor "crate" "crates".
        is_lost_letter = right[:-1] == word and not is_singular and right[-1] not in "sd"
        if is_other_ending and not is_lost_letter:
            return token
        return token._replace(text=right.capitalize() if token.text.istitle() else right)

    mended = []
    for sentence in sentences:
        is_singular = any(fact.cell in ("1", "-1") for fact in sentence.facts)
        wording = tuple(respelled(token, is_singular) for token in sentence.wording)
        mended.append(sentence.mended(wording))
    return mended


def _is_only_known(word: str, other: str) -> bool:
    """One "below" outweighs one "beolw", though no count tells them apart."""
    return english.compares([word]) and not english.compares([other])


def _has_digits(fact: Fact) -> bool:
    return any(map(str.isdigit, fact.written))


def _without_slips(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Slip]]:
    """A number that nothing explains takes the fact that other examples have between its words."""
    usual: dict[tuple[object, ...], collections.Counter[Fact]] = collections.defaultdict(
        collections.Counter
    )

    def place(wording: Wording, at: int) -> tuple[object, ...]:
        before = [fact for fact in facts_of(wording[:at]) if fact.formula]
        return (
            before[-1] if before else None,
            wording[max(at - 2, 0) : at],
            wording[at + 1 : at + 2],
        )

    for sentence in sentences:
        for at, token in enumerate(sentence.wording):
            if isinstance(token, Fact):
                usual[place(sentence.wording, at)][token] += 1
    mended, slips = [], []
    for sentence in sentences:
        tokens = list(sentence.wording)
        for at, token in enumerate(sentence.wording):
            if not isinstance(token, Fact) or token.formula or token.cell or not _has_digits(token):
                continue
            others = usual[place(sentence.wording, at)]
            in_digits = (fact for fact, _ in others.most_common() if _has_digits(fact))
            meant = next((fact for fact in in_digits if fact.formula), None)
            if (
                meant
                and 2 * others[meant] >= others[token]
                and meant.formula not in sentence.figures
            ):
                tokens[at] = dataclasses.replace(meant, cell="", written="")
                slips.append(Slip(sentence.row, token.written, meant.formula, meant.format))
            else:
                slips.append(Slip(sentence.row, token.written))
        mended.append(sentence.mended(tuple(tokens)))
    return mended, slips
