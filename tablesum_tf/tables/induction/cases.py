"""Says for which rows the examples vouch for a wording.

"Rose" in every example shows nothing about a fall. An edge is a question on which wording often
turns, and a case is one of its two sides.
"""

import dataclasses
import itertools
from collections.abc import Collection, Sequence

from tablesum_tf.tables.copying.formats import NumberFormat
from tablesum_tf.tables.induction.agreement import Agreement
from tablesum_tf.tables.induction.cues import Cues, is_minimal
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import BLANK, Question, emptiness, is_within
from tablesum_tf.tables.induction.sentences import (
    Fact,
    Sentence,
    Wording,
    facts_of,
    words_of,
)
from tablesum_tf.tables.induction.signs import unserved_sides
from tablesum_tf.tables.induction.trees import Path, Tree, allows, trees_of
from tablesum_tf.tables.induction.wordings import Chooser


@dataclasses.dataclass(frozen=True)
class Cases:
    """Of one message, whose examples are the `sentences`. `choices` has the trees of its `Choice`
    tokens, and `signs` are the edges that say which way its figures go."""

    sentences: Sequence[Sentence]
    quantities: Quantities
    menu: Menu
    edges: Sequence[Question]
    choices: Sequence[Tree[Wording]]
    agreement: Agreement
    chooser: Chooser
    cues: Cues
    signs: Sequence[Question]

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
        wording = sentence.wording
        signs = [s for s in self.signs if self._matters(wording, s) and not _is_moot(s, path)]
        chosen = [sign for sign in signs if self._chooses(wording, sign)]
        sides = set(unserved_sides(wording, signs, chosen, path, self.sentences, self.quantities))
        cases = []
        for question, answer in itertools.product(self.edges, (True, False)):
            if not _is_possible(question, answer, path) or not self._matters(wording, question):
                continue
            # With two signs, "rose" and "fell" are on both sides of each, so words show nothing.
            if question in signs and len(signs) > 1:
                is_open = (question, answer) in sides
            else:
                is_open = not self._suits(wording, question, answer)
            if is_open:
                cases.append((question, answer))
        return cases

    def serving(self, path: Path, ignored: Collection[Question]) -> list[Sentence]:
        """The examples that are on `path` but for the `ignored` questions, and whose wording suits
        the signs of all its rows."""
        tests = [(question, answer) for question, answer in path if question not in ignored]
        return [
            sentence
            for sentence in self.sentences
            if all(self.quantities.answers(q)[sentence.row] == answer for q, answer in tests)
            and not any(question in self.signs for question, _ in self.open(sentence, path))
        ]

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
            return not self._has_a_minus(wording, question)
        is_signed = Question(question.left, ">", "0") in self.menu.edges
        if not places and not is_signed:  # "No faults" stands for the 0.
            own = [sentence for sentence in self.sentences if sentence.wording == wording]
            return len(self.on_side(own, question, True)) == len(own)
        if not is_signed and self._has_one_wording_across(question):  # As in a score of 0-2.
            return False
        return bool(is_small or is_signed)

    def _has_a_minus(self, wording: Wording, sign: Question) -> bool:
        """Whether its format keeps a minus sign, and its examples, or else most, say a fall so."""
        formats = [
            f.format for f in facts_of(self.chooser.formatted(wording)) if f.formula == sign.left
        ]
        falls = self.on_side(self.sentences, sign, False)
        falls = [sentence for sentence in falls if sentence.wording == wording] or falls
        texts = [f.written for sentence in falls for f in sentence.facts if f.formula == sign.left]
        is_kept = any(isinstance(own, NumberFormat) and own.signed for own in formats)
        return is_kept and 2 * sum(text.startswith("-") for text in texts) > len(texts)

    def _has_one_wording_across(self, question: Question) -> bool:
        yes, no = (self.on_side(self.sentences, question, answer) for answer in (True, False))
        return bool(yes) and {s.wording for s in yes} <= {s.wording for s in no}

    def _suits(self, wording: Wording, question: Question, answer: bool) -> bool:
        """Whether an example has it on that side. Or else, whether examples there have all its
        words and choices; but a sign must then be among the choices."""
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

    def _words(self, wording: Wording, row: int, question: Question) -> list[str]:
        """With those that its choices give for `row`, if they turn on what `question` asks of."""
        words = words_of(wording)
        for tree in trees_of(wording, self.choices):
            if any(asked.left == question.left for asked in tree.questions()):
                leaf = tree.leaf_for(lambda asked: self.quantities.answers(asked)[row])
                words += words_of(leaf.value or ())
        return words

    def _chooses(self, wording: Wording, question: Question) -> bool:
        """Whether one of its choices asks that question, or one that all rows answer alike."""
        asked = (other for tree in trees_of(wording, self.choices) for other in tree.questions())
        return any(self.quantities.are_alike(question, other) for other in asked)


def _is_possible(question: Question, answer: bool, path: Path) -> bool:
    is_a_fall = question[1:] == (">", "0") and not answer
    if is_a_fall and not allows(path, question._replace(sign=">="), False):
        return False
    return allows(path, question, answer) and not _is_moot(question, path)


def _is_moot(question: Question, path: Path) -> bool:
    """Whether it asks about a blank cell, for the sign of a tie, or about a change that is "about
    the same" either way."""
    blanks = (asked.left for asked, answer in path if asked.sign == BLANK and answer)
    if question.sign != BLANK and any(is_within(cell, question.formula) for cell in blanks):
        return True
    if question.is_comparison and (question._replace(sign="=="), True) in path:
        return True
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
