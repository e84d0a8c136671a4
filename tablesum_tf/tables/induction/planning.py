"""Decides for one message when it is written, and in which of its wordings."""

import collections
import dataclasses
import itertools
from collections.abc import Collection, Sequence

import numpy as np
from rapidfuzz.distance import Hamming

from tablesum_tf.tables.alignment.terms import enclosed
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.agreement import Agreement
from tablesum_tf.tables.induction.branching import Brancher, unexplained_opposites
from tablesum_tf.tables.induction.cases import Cases
from tablesum_tf.tables.induction.choices import find_choices
from tablesum_tf.tables.induction.cues import Cues, find_cues
from tablesum_tf.tables.induction.directions import choose_directions
from tablesum_tf.tables.induction.growing import Grower
from tablesum_tf.tables.induction.menus import Menus
from tablesum_tf.tables.induction.messages import Message
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, absence
from tablesum_tf.tables.induction.sentences import (
    Choice,
    Fact,
    Sentence,
    Word,
    Wording,
    facts_of,
    words_of,
)
from tablesum_tf.tables.induction.signs import likely_signs
from tablesum_tf.tables.induction.trees import Path, Tree
from tablesum_tf.tables.induction.wordings import Chooser

# A sentence with figures is written if this share of the texts have it. One with none rests on
# nothing unless a condition predicts it, or nearly all the texts have just those words.
_MIN_SHARE_WITH_FIGURES, _MIN_SHARE_IF_PREDICTED, _MIN_SHARE_OF_FIXED_WORDS = 0.3, 0.5, 0.75
# In bits: what a condition must save to decide whether a sentence is written at all, and what it
# may fall short by when it only chooses a wording.
_MARGIN_FOR_PRESENCE, _LENIENCY = 2.0, 3.0
# A condition saves bits in step with the examples. Among many, a small saving is only a habit.
_MARGIN_FOR_AN_EXAMPLE = 0.1
# Many one-off wordings mean many writers. Each has habits, and rows of their own that some
# condition picks out. So each one-off past the first few adds this many bits to the margin of a
# condition between wordings. Whether there is a sentence at all is not a matter of wording.
_MARGIN_FOR_A_ONE_OFF, _FREE_ONE_OFFS = 0.2, 10
_MAX_EXTRA_TOKENS = 3


class Planner:
    """Args:
    weights: Of each example.
    owned: The figures that this message is to state.
    choices: The trees of all `Choice` tokens. This message's are added.
    """

    def __init__(
        self,
        message: Message,
        owned: Collection[str],
        weights: Sequence[float],
        quantities: Quantities,
        menus: Menus,
        chooser: Chooser,
        agreement: Agreement,
        choices: list[Tree[Wording]],
    ) -> None:
        self._message, self._owned, self._weights = message, owned, np.array(weights)
        self._quantities, self._chooser, self._choices = quantities, chooser, choices
        self._agreement = agreement
        self._sentences = [sentence for sentence in message.sentences if sentence.is_explained]
        counts = collections.Counter(f.formula for s in self._sentences for f in s.facts)
        usual = [formula for formula, count in counts.items() if 5 * count >= len(self._sentences)]
        usual = usual or list(counts) or list(message.topic)
        usual = [*usual, *_in_per_cent(self._sentences, usual)]
        may_compare = not agreement.is_english or english.compares(message.words)
        self._menu = menus(usual, message.words, may_compare, not message.figures)
        self._edges = list(self._menu.edges)
        self._cues: Cues = {}
        self._signs: list[Question] = []
        uses = collections.Counter(sentence.wording for sentence in self._sentences)
        one_offs = list(uses.values()).count(1)
        self._habit_margin = _MARGIN_FOR_A_ONE_OFF * max(0, one_offs - _FREE_ONE_OFFS)

    def plan(self) -> Tree[Wording]:
        """A leaf's value is None where nothing is written."""
        if not self._sentences:
            return Tree([])
        tree = self._with_figures() if self._message.figures else self._without_figures()
        tree.prune()
        self._quantities.known.update(tree.sure_questions())
        for _, leaf in tree.leaves():
            if leaf.value:
                leaf.value = self._with_singulars(leaf.value)
        return tree

    def _grow(self, sentences: Sequence[Sentence]) -> Tree[Wording]:
        def favourite(items: list[int]) -> int:
            best = self._chooser.ranked([sentences[at] for at in items], self._owned)[0]
            return next(at for at in items if sentences[at] is best)

        margin = max(1.0, _MARGIN_FOR_AN_EXAMPLE * len(sentences))
        grower = Grower(self._quantities, self._menu, margin, _LENIENCY, favourite, self._cues)
        grower.has_own_facts, grower.are_sentences = bool(self._message.figures), True
        grower.habit_margin = self._habit_margin
        return grower.grow([s.row for s in sentences], [s.wording for s in sentences])

    def _with_figures(self) -> Tree[Wording]:
        rows = self._message.rows
        everyone = range(len(self._weights))
        grower = Grower(self._quantities, self._menu, _MARGIN_FOR_PRESENCE, _LENIENCY)
        presence = grower.grow(everyone, [row in rows for row in everyone])
        shares = {id(leaf): self._share(rows, leaf.items) for _, leaf in presence.leaves()}
        # A true sentence does no harm. So it is left out only where hardly any text has it.
        least = _MIN_SHARE_WITH_FIGURES / (3 if presence.question else 1)
        if max(shares.values()) < _MIN_SHARE_WITH_FIGURES or len(rows) < min(2, len(everyone)):
            return Tree([])
        if not self._owned:
            return Tree([])
        self._find_choices()
        self._sentences = self._admissible()
        for _, leaf in presence.leaves():
            leaf.value = () if shares[id(leaf)] >= least else None
        presence.prune()
        for path, leaf in presence.leaves():
            if leaf.value is not None:
                own = [sentence for sentence in self._sentences if sentence.row in leaf.items]
                leaf.become(self._worded(own or self._sentences, path))
        return presence

    def _find_choices(self) -> None:
        """Words of direction and whole wordings come first, as they pool the evidence for a
        condition. A place within them may then ask the same question, with the same doubts."""
        first = len(self._choices)
        grower = Grower(self._quantities, self._menu)
        self._sentences = choose_directions(self._sentences, grower, self._choices)
        self._cues = find_cues(self._sentences, self._quantities, self._menu)
        self._menu = dataclasses.replace(self._menu, suggested={*self._menu.suggested, *self._cues})
        whole = self._grow(self._sentences)
        settled = {n.question: n.doubts for _, n in whole.walk() if n.question and n.bits > 1}
        settled |= self._cues
        grower = Grower(self._quantities, self._menu, leniency=_LENIENCY, settled=settled)
        grower.habit_margin = self._habit_margin
        # "Doubled" is no word for every rise, so it keeps its own wording.
        special = [s for s in self._sentences if english.has_multiple(s.wording)]
        usual = [sentence for sentence in self._sentences if sentence not in special]
        self._sentences = [*find_choices(usual, grower, self._choices), *special]
        self._signs = likely_signs(
            self._menu, self._choices, settled, self._sentences, self._quantities
        )
        # What one wording turns on, another may turn on too.
        asked = [question for tree in self._choices[first:] for question in tree.questions()]
        asked += settled
        # Words for how many times as large a figure is presume that it is larger, or smaller.
        ratios = [q.left for q in asked if q.is_limit and q.left in self._menu.ratios]
        asked += [Question(ratio, ">", "1") for ratio in ratios]
        self._edges += [q for q in dict.fromkeys(asked) if q not in self._edges]

    def _admissible(self) -> list[Sentence]:
        """Those whose words are known to rest on the table: they state the message's usual figures,
        or several texts have them but for one, or they stand for a 0 or the like."""
        best = self._chooser.ranked(self._sentences, self._owned)[0]
        usual = best.figures.intersection(self._owned)
        counts = collections.Counter(sentence.wording for sentence in self._sentences)
        repeated = [wording for wording, count in counts.items() if count > 1]
        cases = [
            Question(formula, "==", "0") for formula in usual if self._quantities.is_number(formula)
        ]
        cases += filter(None, map(absence, usual))
        cases += [edge for edge in self._edges if edge.sign == "=="]
        longest = max(len(s.wording) for s in self._message.sentences if usual <= s.figures)
        sizes = [cue for cue in self._cues if cue.left.startswith("abs(")]

        def is_admissible(sentence: Sentence) -> bool:
            if usual <= sentence.figures or counts[sentence.wording] > 1:
                return True
            if self._cues and english.has_multiple(sentence.wording):
                return True
            if any(Hamming.distance(sentence.wording, other) <= 1 for other in repeated):
                return True
            is_case = any(self._quantities.answers(case)[sentence.row] == 1 for case in cases)
            is_case |= any(self._quantities.answers(cut)[sentence.row] == 0 for cut in sizes)
            return is_case and len(sentence.wording) <= longest + _MAX_EXTRA_TOKENS

        return list(filter(is_admissible, self._sentences))

    def _worded(self, sentences: Sequence[Sentence], path: Path) -> Tree[Wording]:
        cases = Cases(
            self._sentences,
            self._quantities,
            self._menu,
            self._edges,
            self._choices,
            self._agreement,
            self._chooser,
            self._cues,
            self._signs,
        )
        brancher = Brancher(cases, self._owned, len(self._weights))
        return brancher.finish(self._grow(sentences), sentences, path)

    def _without_figures(self) -> Tree[Wording]:
        by_row = {sentence.row: sentence for sentence in self._sentences}
        everyone = range(len(self._weights))
        labels = [by_row[row].wording if row in by_row else None for row in everyone]
        margin = _MARGIN_FOR_PRESENCE if None in labels else 0
        cues = find_cues(self._sentences, self._quantities, self._menu)
        # Where nearly every text has other words, they state something that was not found.
        is_varied = len(set(labels)) > _MIN_SHARE_OF_FIXED_WORDS * len(labels)
        if cues and not is_varied and self._share(by_row, everyone) >= _MIN_SHARE_OF_FIXED_WORDS:
            self._find_choices()
            return self._worded(self._sentences, ())
        grower = Grower(self._quantities, self._menu, margin, _LENIENCY)
        tree = grower.grow(everyone, labels)
        if not tree.question:  # Synonyms split the evidence for when there is a sentence at all.
            tree = grower.grow(everyone, [label is None for label in labels])
        for path, leaf in tree.leaves():
            own = [by_row[row] for row in leaf.items if row in by_row]
            if not own:
                continue
            best = self._chooser.ranked(own, ())[0]
            same = {sentence.row for sentence in own if sentence.wording == best.wording}
            elsewhere = labels.count(best.wording) - len(same)
            share = self._share(by_row, leaf.items)
            is_fixed = self._share(same, leaf.items) >= _MIN_SHARE_OF_FIXED_WORDS
            is_predicted = bool(path) and share >= _MIN_SHARE_IF_PREDICTED and elsewhere < len(same)
            # A name that only this message gives is a fact, in whatever words.
            is_a_fact = any(fact.formula in self._owned for fact in best.facts) and len(same) > 1
            is_repeated = len(own) > 1 or len(everyone) == 1 or (path and share == 1)
            if is_repeated and (is_fixed or is_predicted or (is_a_fact and share >= 0.5)):
                leaf.value = self._chooser.formatted(best.wording)
                leaf.doubts += unexplained_opposites(best, own)
        return tree

    def _share(self, rows: Collection[int], among: Sequence[int]) -> float:
        weights = self._weights[list(among)]
        return float(weights[[row in rows for row in among]].sum() / weights.sum())

    def _with_singulars(self, wording: Wording) -> Wording:
        tokens = list(wording)
        for formula in dict.fromkeys(fact.formula for fact in facts_of(wording)):
            singulars = self._agreement.singulars(wording, formula)
            if not singulars or not self._quantities.may_be_one(formula):
                continue
            question = self._quantities.question_of_one(formula)
            for at, singular in singulars.items():
                one: Tree[Wording] = Tree([], (Word(singular, wording[at].is_spaced),))
                self._choices.append(Tree([], None, question, one, Tree([], (wording[at],))))
                tokens[at] = Choice(len(self._choices) - 1)
        return tuple(tokens)


def _in_per_cent(sentences: Sequence[Sentence], formulas: Collection[str]) -> list[str]:
    """ "To 81.6% from 86.3%" may compare a share with a column that holds 86.3."""
    percentages = [
        token
        for sentence in sentences
        for token, following in itertools.pairwise(sentence.wording)
        if isinstance(token, Fact) and token.formula in formulas and words_of((following,)) == ["%"]
    ]
    if all(fact.is_percentage for fact in percentages):
        return []
    shares = (fact.formula for fact in percentages if fact.is_percentage)
    return [f"100 * {enclosed(share)}" for share in dict.fromkeys(shares)]
