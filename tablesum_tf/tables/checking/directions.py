"""Judges the words that give a direction or a comparison: "rose", "beat", "a weak month"."""

import collections
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import cast

from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.checking.claims import Claim, Verdict
from tablesum_tf.tables.checking.idioms import Idioms, Outcome
from tablesum_tf.tables.checking.opposites import LEVEL, Leaning
from tablesum_tf.tables.checking.passages import NAME, RENDERED, Passage, Term
from tablesum_tf.tables.checking.precedents import Precedent, Precedents
from tablesum_tf.tables.checking.rules import Rule, RuleFinder, Test, Use
from tablesum_tf.tables.checking.sides import sides_of
from tablesum_tf.tables.checking.signs import (
    REACH,
    Signs,
    Word,
    nearest_of,
    states_a_list,
    wider,
)
from tablesum_tf.tables.induction.english import HEDGES
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, stems
from tablesum_tf.tables.schema.formulas import CellIndex, Value, only
from tablesum_tf.tables.schema.schema import Schema

# How far a rule's support must lie above chance, as a share of the way to certainty. A known
# opposite needs less, since it is sure to mean something.
_LIFT, _LIFT_OF_AN_OPPOSITE = 0.45, 0.2
# A rule with this share of the best one's lift may as well be the one that is meant.
_RIVAL = 0.75
_SIMILAR = 0.55
# A figure is usual if this share of the texts state it.
_USUAL, _MAX_STATED = 0.1, 12
_WordReader = Callable[[Passage, Word], Claim | None]


class DirectionJudge:
    """`passages` have had their values judged."""

    def __init__(
        self, schema: Schema, passages: Sequence[Passage], questions: Sequence[Sequence[str]]
    ) -> None:
        self._schema = schema
        self._signs = Signs(schema, passages)
        words = [list(self._signs.words(passage)) for passage in passages]
        counts = collections.Counter(label for p in passages for label in _figures(p, p.sentences))
        stated = [
            label for label, n in counts.most_common(_MAX_STATED) if n >= _USUAL * len(passages)
        ]
        terms = (term for p in passages for term in itertools.chain(*p.sentences) if term.cell)
        names = collections.Counter(label for t in terms if t.text == NAME for label in t.labels)
        named = {label for label, count in names.items() if 2 * count > len(passages)}
        quantities = Quantities(Contents(schema, [passage.table for passage in passages]))
        known = [Question(*parts) for parts in questions]
        finder = RuleFinder(quantities, stated, known, named, _stated_limits(passages))
        operands = {operand: stems(operand) for operand in finder.operands}
        uses = []
        for row, (passage, own) in enumerate(zip(passages, words, strict=True)):
            topics = {id(s): _topics(passage, s, operands) for s in passage.sentences}
            is_example = bool(passage.is_trusted) and passage.table.place != RENDERED
            uses += [
                Use(
                    row, w.sense, _slots(w, passage), topics[id(w.sentence)], is_example, w.compares
                )
                for w in own
            ]
        self._rules = finder(uses)
        self._parse = functools.cache(schema.parse)
        precedents = collections.defaultdict(list)
        for passage, own in zip(passages, words, strict=True):
            for word in (word for word in own if word.sense in self._rules):
                holding = self._holding(passage, word)
                precedents[word.sense].append(
                    Precedent(word.context(), holding, bool(passage.is_trusted))
                )
        self._precedents = {sense: Precedents(own) for sense, own in precedents.items()}
        self._readings = [
            # A file may well say "rose" of every fall, so only examples can refute a sign.
            _tried(self._by_sign, passages, words, is_firm=True),
            _tried(_by_sides, passages, words),
            _tried(self._by_rules, passages, words),
        ]

    def __call__(self, passage: Passage) -> Iterator[Claim]:
        """Neighbours that rest on the same cells, as in "fell short of", make one claim."""
        last = None
        for claim in filter(
            None, (self._judge(passage, word) for word in self._signs.words(passage))
        ):
            if last and claim.start <= last.start:  # That was of its negation.
                last = None
            is_next = last and not passage.text[last.end : claim.start].strip()
            if last and is_next and (last.verdict, last.cells) == (claim.verdict, claim.cells):
                claim = claim._replace(start=last.start)
            elif last:
                yield _worded(passage, last)
            last = claim
        if last:
            yield _worded(passage, last)

    def _judge(self, passage: Passage, word: Word) -> Claim | None:
        """By the first reading that fits the word, and that its place has not refuted."""
        for read, idioms in self._readings:
            if word not in idioms and (claim := read(passage, word)):
                return _unless_guessed(passage, word, claim)
        return _claim(word.span, [0], passage, []) if word.compares else None

    def _by_sign(self, passage: Passage, word: Word) -> Claim | None:
        if word.figure and (agreement := self._signs.agreement(passage, word)) is not None:
            return _claim(word.span, [agreement], passage, [word.figure])
        return None

    def _by_rules(self, passage: Passage, word: Word) -> Claim | None:
        # A figure only takes the place of words, as that of "no".
        if word.term.number or (not word.leaning and word.sense not in self._rules):
            return None
        figures = [at for at, term in enumerate(word.sentence) if term.number]
        at = nearest_of(word.sentence, word.at, figures)
        # Beside a figure that the table lacks, as in "fell in 10 of 22 regions", the word is about
        # that: so only a rule that has the figure for its limit can judge it.
        limits: set[float] = set()
        if at is not None and not (word.sentence[at].cell or word.sentence[at].fitting):
            limits = _limits(word.sentence[at])
            if not limits:
                return None
        rules = self._rules_by_precedent(passage, word)
        if rules is None and word.leaning:
            rules = self._rules_by_topic(passage, word, word.leaning)
        if rules and limits:
            rules = [rule for rule in rules if rule.test.low in limits]
        if not rules:
            return None
        stated = set(_figures(passage, [word.sentence]))
        rules = [rule for rule in rules if not stated.isdisjoint(rule.test[:2])] or rules
        # Of two limits on one quantity, both must hold. Two quantities are rival readings.
        agreements: dict[tuple[str, str], int] = {}
        for rule in rules:
            own = rule.side * self._side(passage, rule.test)
            agreements[rule.test[:2]] = min(own, agreements.get(rule.test[:2], 1))
        cells = [cell for value in self._operands(passage, rules[0].test) for cell in value.cells]
        return _claim(word.span, list(agreements.values()), passage, list(dict.fromkeys(cells)))

    def _rules_by_precedent(self, passage: Passage, word: Word) -> list[Rule] | None:
        """The best first. None if the word has no precedent in like surroundings."""
        if word.sense not in self._precedents:
            return None
        holding = self._holding(passage, word)
        expected, _ = self._precedents[word.sense].expect(
            word.context(), holding, passage.is_trusted
        )
        if expected.similarity < _SIMILAR:
            return None
        lifts = {
            rule: (support - rule.chance) / (1 - rule.chance)
            for rule, support in expected.support.items()
            if rule.chance < 1
        }
        least = _LIFT_OF_AN_OPPOSITE if word.compares else _LIFT
        least = max(least, _RIVAL * max(lifts.values(), default=0))
        return sorted(
            (rule for rule in lifts if lifts[rule] >= least), key=lambda r: (-lifts[r], r)
        )

    def _rules_by_topic(self, passage: Passage, word: Word, leaning: Leaning) -> list[Rule]:
        """For a known opposite in new surroundings: the rules of its like whose cells the sentence
        gives. It takes the standard of a comparison after the word, or the same family and any."""
        clause = itertools.takewhile(lambda term: term.text != ",", word.sentence[word.at + 1 :])
        following = self._cells_in(passage, list(clause)[:REACH])
        anywhere = self._cells_in(passage, word.sentence)
        scores: dict[Rule, int] = {}
        for sense, rules in self._rules.items():
            is_akin = isinstance(sense, Leaning) and wider(sense) == wider(leaning)
            if not is_akin or cast(Leaning, sense).sign != leaning.sign:
                continue
            for rule in rules:
                left, right = (value.cells for value in self._operands(passage, rule.test))
                if not right:  # A difference has its standard second.
                    left, right = left[:1], left[1:]
                subject, standard = (left, right) if rule.side == leaning.sign else (right, left)
                # In "last month was lower", the usual standard is itself the subject.
                is_alone = anywhere.isdisjoint(subject) and not anywhere.isdisjoint(standard)
                if leaning.family == LEVEL and is_alone and following.isdisjoint(standard):
                    continue
                score = 2 * (not following.isdisjoint(standard))
                score += sense == leaning and word.term.text not in HEDGES  # "Over the weekend".
                score += not anywhere.isdisjoint([*left, *right])
                scores[rule] = max(score, scores.get(rule, 0))
        least = max([2, *scores.values()])
        return [rule for rule, score in scores.items() if score == least]

    def _cells_in(self, passage: Passage, terms: Sequence[Term]) -> set[CellIndex]:
        """Those that the terms state, or name by their headings."""
        words = stems(" ".join(term.text for term in terms))
        named = {
            cell
            for cell in passage.facts.cells.values()
            if (heading := stems(self._schema.attributes[cell[1]].name)) and heading <= words
        }
        return named | {term.cell for term in terms if term.cell}

    def _operands(self, passage: Passage, test: Test) -> list[Value]:
        return [only(self._parse(side)(passage.table.typed)) for side in (test.left, test.right)]

    def _side(self, passage: Passage, test: Test) -> int:
        left, right = self._operands(passage, test)
        return test.side(round(left.number, 9) - round(right.number, 9))

    def _holding(self, passage: Passage, word: Word) -> frozenset[Rule]:
        rules = self._rules[word.sense]
        return frozenset(rule for rule in rules if self._side(passage, rule.test) != -rule.side)


def _tried(
    read: _WordReader,
    passages: Sequence[Passage],
    words: Sequence[Sequence[Word]],
    is_firm: bool = False,
) -> tuple[_WordReader, Idioms]:
    """With the places where the passages refute it."""
    outcomes = (
        Outcome(word, claim.verdict == Verdict.RIGHT, bool(passage.is_trusted))
        for passage, own in zip(passages, words, strict=True)
        for word in own
        if (claim := read(passage, word)) and claim.verdict != Verdict.UNCHECKED
    )
    return read, Idioms(outcomes, is_firm)


def _unless_guessed(passage: Passage, word: Word, claim: Claim) -> Claim:
    """A figure may fit its cell by chance, and then the cell's sign does not bear a word out."""
    is_guessed = any(term.is_guessed and term.cell == word.figure for term in word.sentence)
    if is_guessed and claim.verdict == Verdict.RIGHT:
        return _claim(word.span, [0], passage, [])
    return claim


def _by_sides(passage: Passage, word: Word) -> Claim | None:
    if not word.leaning or not (sides := sides_of(passage, word)):
        return None
    return _claim(word.span, [word.leaning.sign * sides.order], passage, sides.cells)


def _limits(term: Term) -> set[float]:
    """What a fixed figure, as in "the 85% standard", may be in its cell's unit."""
    if not (term.number and term.is_fixed):
        return set()
    return {term.number.value, term.number.value / 10**term.number.scale}


def _stated_limits(passages: Sequence[Passage]) -> Iterator[Test]:
    for passage in passages:
        for sentence in passage.sentences:
            limits = sorted(limit for term in sentence for limit in _limits(term))
            for formula, limit in itertools.product(_figures(passage, [sentence]), limits):
                yield Test(formula, "0", limit, limit)


def _figures(passage: Passage, sentences: Sequence[Sequence[Term]]) -> list[str]:
    terms = itertools.chain(*sentences)
    cells = (t.cell for t in terms if t.cell and (t.number or states_a_list(passage, t.cell)))
    return list(
        dict.fromkeys(passage.facts.formula(cell) for cell in cells if passage.facts.formula(cell))
    )


def _topics(
    passage: Passage, sentence: Sequence[Term], operands: dict[str, set[str]]
) -> frozenset[str]:
    words = stems(" ".join(term.text for term in sentence))
    named = (operand for operand, own in operands.items() if own and own <= words)
    return frozenset([*_figures(passage, [sentence]), *named])


def _slots(word: Word, passage: Passage) -> list[Hashable]:
    """Where its alternatives stand: after the same term, or before it; for a known opposite, also
    anywhere."""
    before, after = word.neighbours()
    slots: list[Hashable] = [(before, after)]
    # To open or to end a sentence is too little for two words to have in common.
    slots += [slot for slot in [(before, ""), ("", after)] if "." not in slot]
    # The file and the examples may differ in their wording and in their figures, by chance.
    own: list[Hashable] = [(passage.is_trusted, slot) for slot in slots]
    own.append((before, after))  # Between the very same terms, they are evidence together.
    if word.leaning:
        own += [(word.leaning.family, slot) for slot in [None, *slots]]
    return own


def _claim(
    span: tuple[int, int], agreements: Sequence[int], passage: Passage, cells: Sequence[CellIndex]
) -> Claim:
    """`agreements` has 1, -1 or 0 for each reading. The reason is still only what the table has."""
    verdicts = {1: Verdict.RIGHT, -1: Verdict.WRONG, 0: Verdict.UNCHECKED}
    verdict = verdicts[agreements[0] if len(set(agreements)) == 1 else 0]
    shown = list(map(passage.facts.shown, cells))
    kind = "wrong_direction" if verdict == Verdict.WRONG else ""
    return Claim(*span, verdict, passage.facts.described(cells), shown, kind)


def _worded(passage: Passage, claim: Claim) -> Claim:
    words = repr(passage.text[claim.start : claim.end])
    openings = {
        Verdict.RIGHT: f"{words} holds",
        Verdict.WRONG: f"{words} does not hold",
        Verdict.UNCHECKED: f"The examples do not settle {words}",
    }
    if not claim.reason:
        return claim._replace(reason=f"Nothing shows what {words} compares.")
    return claim._replace(reason=f"{openings[claim.verdict]}: {claim.reason}.")
