"""Says for which rows the examples vouch for a wording.

"Rose" in every example shows nothing about a fall. An edge is a question on which wording often
turns, and a case is one of its two sides.
"""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from tablesum_tf.tables.induction.agreement import Agreement
from tablesum_tf.tables.induction.cues import Cues, is_minimal
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, emptiness
from tablesum_tf.tables.induction.sentences import (
    Choice,
    Fact,
    Sentence,
    Wording,
    facts_of,
    words_of,
)
from tablesum_tf.tables.induction.trees import Path, Tree, allows

# So many examples of two conditions together show which words go with them.
_ENOUGH_FOR_A_CASE = 5


@dataclasses.dataclass(frozen=True)
class Cases:
    """Of one message, whose examples are the `sentences`. `choices` has the trees of its `Choice`
    tokens."""

    sentences: Sequence[Sentence]
    quantities: Quantities
    menu: Menu
    edges: Sequence[Question]
    choices: Sequence[Tree[Wording]]
    agreement: Agreement
    cues: Cues

    def has_examples(self, case: tuple[Question, bool]) -> bool:
        return bool(self.on_side(self.sentences, *case))

    def on_side(
        self, sentences: Sequence[Sentence], question: Question, answer: bool, path: Path = ()
    ) -> list[Sentence]:
        """A figure of 0 is on neither side of its sign, and a tie on neither of a comparison."""
        tests = [*path, (question, answer)]
        if question.is_comparison and question._replace(sign="==") in self.menu.edges:
            tests.append((question._replace(sign="=="), False))
        answers = self.quantities.answers
        return [s for s in sentences if all(answers(q)[s.row] == a for q, a in tests)]

    def open(self, sentence: Sentence, path: Path) -> list[tuple[Question, bool]]:
        """The sides of edges that a row on `path` may take, and that it is not known to suit."""
        cases = []
        for question in self.edges:
            for answer in (True, False):
                is_possible = allows(path, question, answer) and not _is_too_small(question, path)
                if question[1:] == (">", "0") and not answer:
                    is_possible &= allows(path, question._replace(sign=">="), False)
                is_open = is_possible and self._matters(sentence.wording, question)
                if is_open and not self._suits(sentence.wording, question, answer, path):
                    cases.append((question, answer))
        return cases

    def _matters(self, wording: Wording, question: Question) -> bool:
        if question.limit not in (-1, 0, 1) or question not in self.menu.edges:
            return True
        places = [
            at
            for at, token in enumerate(wording)
            if isinstance(token, Fact) and token.formula == question.left
        ]
        is_small = self.quantities.is_small(question.left)
        if question.is_one and (lists := _lists_counted_by(question, wording)):
            several = Question(question.left, ">", "1")
            has_both = self.has_examples((question, True)) and self.has_examples((several, True))
            return has_both or any(self.agreement.has_agreeing_verb(wording, at) for at in lists)
        if question.left.startswith("rank("):
            return self.has_examples((question, True))
        if question.is_one:
            if self.agreement.is_sure_of(wording, question.left):
                return False
            return is_small and any(self.agreement.may_have_noun(wording, at) for at in places)
        if question.sign == ">":
            # A minus sign says it all. Without one, even a wording with no figure must: "It fell".
            facts = (f for s in self.sentences for f in s.facts if f.formula == question.left)
            return not any(fact.written.startswith("-") for fact in facts)
        is_signed = Question(question.left, ">", "0") in self.menu.edges
        if not places and not is_signed:  # "No faults" stands for the 0.
            own = [sentence for sentence in self.sentences if sentence.wording == wording]
            return len(self.on_side(own, question, True)) == len(own)
        if not is_signed and self._has_one_wording_across(question):  # As in a score of 0-2.
            return False
        return bool(is_small or is_signed)

    def _has_one_wording_across(self, question: Question) -> bool:
        yes, no = (self.on_side(self.sentences, question, answer) for answer in (True, False))
        return bool(yes) and {s.wording for s in yes} <= {s.wording for s in no}

    def _suits(self, wording: Wording, question: Question, answer: bool, path: Path) -> bool:
        """Whether an example has it on that side. Or else, whether examples there have all its
        words and choices; but a sign must then be among the choices. Pairs of signs come first."""
        if self._lacks_a_pair_of_signs(wording, question, answer, path):
            return False
        # Even where each sign has its own word, "and" or "but" may turn on the pair.
        signs = tuple(case for case in path if case[0].is_comparison)
        both = self.on_side(self.sentences, question, answer, signs)
        if signs and question.is_comparison and len(both) >= _ENOUGH_FOR_A_CASE:
            return any(sentence.wording == wording for sentence in both)
        examples = self.on_side(self.sentences, question, answer)
        if any(sentence.wording == wording for sentence in examples):
            return True
        # "Was not reached" has all the words of "was reached", and stands in its place.
        if question in self.cues and any(is_minimal(wording, s.wording) for s in examples):
            return False
        is_special = question.limit in (-1, 0, 1) and question in self.menu.edges
        if is_special and not self._chooses(wording, question):
            return False
        if question.right.startswith('"'):  # A name needs the words next to it: "the Netherlands".
            return _has_pairs_of(wording, examples)
        seen = {word for s in examples for word in self._words(s.wording, s.row, question)}
        written = {word for s in examples for word in self._words(wording, s.row, question)}
        return bool(examples) and seen >= written

    def _lacks_a_pair_of_signs(
        self, wording: Wording, question: Question, answer: bool, path: Path
    ) -> bool:
        """In "both rose, by 4% and 6%", one sign chooses the word for the other too. Such a wording
        is known only for the pairs of signs that its own examples have. A comparison of two cells
        counts as a sign. If no word is known to follow it, many examples must avoid the wording."""
        signs = [edge for edge in self.edges if edge.is_comparison and self._matters(wording, edge)]
        if question not in signs:
            return False
        asked = [sign for sign, _ in path]
        if question in asked:  # Of a pair, the sign that is asked last answers for both.
            signs = [sign for sign in signs if sign in asked[: asked.index(question)]]
        has_a_word = self._has_a_word_for(wording, question)
        partners = [sign for sign in signs if self._has_a_word_for(wording, sign) != has_a_word]
        for partner, side in itertools.product(partners, (True, False)):
            both = self.on_side(self.sentences, question, answer, ((partner, side),))
            if not allows(path, partner, side) or any(s.wording == wording for s in both):
                continue
            if all(self._needs_a_word(wording, sign) for sign in (question, partner)):
                return True
            # What a rise with a fall avoids, a fall with a rise is likely to avoid too.
            mirrored = self.on_side(self.sentences, question, not answer, ((partner, not side),))
            avoiding = both if any(s.wording == wording for s in mirrored) else both + mirrored
            # The sign without a word gets its branch first, and the other one below that.
            worded, silent = (question, partner) if has_a_word else (partner, question)
            is_next = (silent in asked) == has_a_word
            is_shared = self._is_asked(wording, worded) and not self._chooses(wording, silent)
            if is_next and is_shared and len(avoiding) >= _ENOUGH_FOR_A_CASE:
                return True
        return False

    def _trees_of(self, wording: Wording) -> list[Tree[Wording]]:
        return [self.choices[token.number] for token in wording if isinstance(token, Choice)]

    def _is_asked(self, wording: Wording, question: Question) -> bool:
        return any(question in tree.questions() for tree in self._trees_of(wording))

    def _needs_a_word(self, wording: Wording, sign: Question) -> bool:
        """A stated change does. Two cells need one only if some wording compares them."""
        if sign.limit == 0:
            return any(fact.formula == sign.left for fact in facts_of(wording))
        return sign in self.cues or any(sign in tree.questions() for tree in self.choices)

    def _has_a_word_for(self, wording: Wording, sign: Question) -> bool:
        """Whether one of its choices follows that sign, and asks about the figure's own cells on
        every branch. Two changes may have the same sign in all the examples by chance."""
        cells = self.quantities.cells

        def asks(path: Path) -> bool:
            return any(cells(question.left) & cells(sign.left) for question, _ in path)

        trees = self._trees_of(wording)
        is_asked = any(all(asks(path) for path, _ in tree.leaves()) for tree in trees)
        return is_asked and self._chooses(wording, sign)

    def _words(self, wording: Wording, row: int, question: Question) -> list[str]:
        """With those that its choices give for `row`, if they turn on what `question` asks of."""
        words = words_of(wording)
        for tree in self._trees_of(wording):
            if any(asked.left == question.left for asked in tree.questions()):
                leaf = tree.leaf_for(lambda asked: self.quantities.answers(asked)[row])
                words += words_of(leaf.value or ())
        return words

    def _chooses(self, wording: Wording, question: Question) -> bool:
        """Whether one of its choices asks that question, or one that all rows answer alike."""
        own = self.quantities.answers(question)
        for tree in self._trees_of(wording):
            for other in tree.questions():
                differences = np.abs(own - self.quantities.answers(other))
                if not 0.05 < np.nanmean(differences) < 0.95 and other.sign[0] == question.sign[0]:
                    return True
        return False


def _is_too_small(question: Question, path: Path) -> bool:
    """Whether it asks for the sign of a change that is "about the same" either way."""
    return any(q.left == f"abs({question.left})" and q.is_limit and not a for q, a in path)


def _lists_counted_by(question: Question, wording: Wording) -> list[int]:
    """The positions of the lists whose length it asks for."""
    is_empty = question._replace(right="0")
    return [
        at
        for at, token in enumerate(wording)
        if isinstance(token, Fact) and emptiness(token.formula) == is_empty
    ]


def _has_pairs_of(wording: Wording, examples: Sequence[Sentence]) -> bool:
    pairs = {pair for sentence in examples for pair in itertools.pairwise(sentence.wording)}
    return pairs.issuperset(itertools.pairwise(wording))
