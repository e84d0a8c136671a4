"""Gives each case that a wording's examples do not vouch for a branch of its own, or a doubt."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.cases import Cases
from tablesum_tf.tables.induction.questions import BLANK, Question, absence, at_limit, is_ranked
from tablesum_tf.tables.induction.sentences import (
    Choice,
    Sentence,
    Wording,
    facts_of,
)
from tablesum_tf.tables.induction.trees import Doubtful, Path, Tree, allows
from tablesum_tf.tables.schema.numbers import plain

# Past so many branches or figures, a rare case gets a warning and no wording of its own.
_MAX_EDGE_DEPTH, _MAX_FIGURES_FOR_CASES = 3, 4
_MAX_SLIP_SHARE = 0.1


class Brancher:
    """Args:
    owned: The figures that the message is to state.
    examples: How many of the first tables have a text.
    """

    def __init__(self, cases: Cases, owned: Collection[str], examples: int) -> None:
        self._cases, self._chooser, self._owned = cases, cases.chooser, owned
        self._examples = examples

    def finish(
        self, tree: Tree[Wording], sentences: Sequence[Sentence], path: Path
    ) -> Tree[Wording]:
        """Words the leaves of `tree`, which parts the `sentences` of the rows that take `path`."""
        for branch, leaf in tree.leaves():
            own = [sentences[at] for at in leaf.items]
            leaf.become(self._with_edges(own, (*path, *branch), _MAX_EDGE_DEPTH))
        self._bound_special_cases(tree, sentences, path)
        return self._with_empty_lists(tree, path)

    def _with_edges(self, sentences: Sequence[Sentence], path: Path, depth: int) -> Tree[Wording]:
        """The best wording; but on a side of an edge where no example had it, another."""
        ranked = self._chooser.ranked(sentences, self._owned)
        # Of two that state the same, one that serves more cases needs fewer branches.
        fellows = [s for s in ranked[:4] if s.figures == ranked[0].figures]
        best = min(
            fellows,
            key=lambda s: sum(self._cases.has_examples(c) for c in self._cases.open(s, path)),
        )
        leaf: Tree[Wording] = Tree([], self._chooser.formatted(best.wording))
        for question, answer in self._cases.open(best, path):
            is_rare = question.sign == "==" and answer
            is_long = len(best.figures) > _MAX_FIGURES_FOR_CASES
            others, doubts = self._examples_for(question, answer, sentences, path)
            if others and depth and not (is_rare and is_long):
                if (question, answer) in path:  # No row is on the other side.
                    other = self._with_edges(others, path, depth - 1)
                    return dataclasses.replace(other, doubts=[*other.doubts, *doubts])
                rest = self._cases.on_side(sentences, question, not answer) or sentences
                sides = {
                    side: self._with_edges(own, (*path, (question, side)), depth - 1)
                    for side, own in ((answer, others), (not answer, rest))
                }
                return Tree([], None, question, sides[True], sides[False], doubts=doubts)
        leaf.doubts += self._unshown_cases(best, path)
        # Where the sign is settled, "3 more to go" and "3 short" say the same.
        if not any(q.is_comparison and q.left in best.figures for q, _ in path):
            leaf.doubts += unexplained_opposites(best, sentences)
        if not path:
            leaf.doubts += self._beyond_a_verdict(best)
        return leaf

    def _examples_for(
        self, question: Question, answer: bool, sentences: Sequence[Sentence], path: Path
    ) -> tuple[list[Sentence], list[Doubtful]]:
        """The nearest that can word that side of an edge, and the doubts about the branch."""
        cases, doubts = self._cases, self._cases.cues.get(question, [])
        found = cases.on_side(sentences, question, answer)
        found = found or cases.on_side(cases.sentences, question, answer, path)
        if found or question not in cases.signs:
            return found, doubts
        way = (*path, (question, answer))
        if found := cases.serving(way, cases.signs):
            return found, doubts
        # A limit may part the wordings by chance. One from across it has the right directions.
        limits = [asked for asked, _ in path if asked.is_limit]
        found = cases.serving(way, [*cases.signs, *limits])
        return found, [*doubts, self._unshown(question, answer, path)]

    def _unshown_cases(self, best: Sentence, path: Path) -> Iterator[Doubtful]:
        edges = self._cases.menu.edges
        for question, answer in self._cases.open(best, path):
            is_zero = question[1:] == ("==", "0") and answer
            if is_zero and Question(question.left, ">", "0") not in edges:
                continue  # "There were 0 complaints" is true.
            # A condition that examples have on both sides, though not here, is hardly the cause.
            is_known = question in edges or question in self._cases.cues
            is_edge = is_known and question.limit is not None
            is_edge |= question in self._cases.signs and len(self._cases.signs) > 1
            is_edge |= question in edges and question.sign == "==" and not answer  # "Held at".
            if is_edge or not self._cases.has_examples((question, answer)):
                yield self._unshown(question, answer, path)

    def _unshown(self, question: Question, answer: bool, path: Path) -> Doubtful:
        case = _case(question, answer)
        # A sign that examples have is unknown only together with the other conditions.
        is_shown = question.is_comparison and self._cases.has_examples((question, answer))
        others = [_case(q, a) for q, a in path if q.sign in (">", ">=") and q != question]
        subject = " and ".join([*others, case]) if is_shown else case
        reason = "No example shows what to write when {0}."
        return Doubtful(case, reason, [subject], question.sign == "==" and answer)

    def _beyond_a_verdict(self, best: Sentence) -> list[Doubtful]:
        """If every example's figure "met the standard", one far from them all may not."""
        if len(best.figures) != 1 or _has_choice(best):
            return []
        (formula,) = best.figures
        words = list(english.leanings(best.wording).values())
        is_measure = self._cases.quantities.is_number(formula) and not is_ranked(formula)
        if not words or not is_measure or self._cases.quantities.may_be_one(formula):
            return []
        rows = [sentence.row for sentence in self._cases.sentences]
        seen = self._cases.quantities.numbers(formula)[rows]
        low, high = float(np.nanmin(seen)), float(np.nanmax(seen))
        slack = (high - low) / len(seen)  # The usual gap between two examples.
        test = f"not {plain(round(low - slack, 4))} <= {formula} <= {plain(round(high + slack, 4))}"
        reason = f"No example shows whether '{words[0]}' holds for such a value of {{0}}."
        return [Doubtful(test, reason, [formula])]

    def _bound_special_cases(
        self, tree: Tree[Wording], sentences: Sequence[Sentence], path: Path
    ) -> None:
        """ "Doubled" stands for the figure only as far as its examples go. Past that, the wording
        that states the figure takes over again."""
        for branch, node in list(tree.walk(path)):
            question = node.question
            if not question or not question.limit or question.sign == "==" or not node.items:
                continue
            for answer, special, general in ((True, node.yes, node.no), (False, node.no, node.yes)):
                assert special and general
                stating = [sentences[at] for at in node.items]
                stating = [s for s in stating if question.left in s.figures]
                own = self._cases.on_side([sentences[at] for at in node.items], question, answer)
                if not stating or not own or any(question.left in s.figures for s in own):
                    continue
                values = self._cases.quantities.numbers(question.left)[[s.row for s in own]]
                end = float(values.max() if answer else values.min())
                reach = (abs(end - question.limit) + 1e-9) * (1 if answer else -1) / 2
                limit = limit_between(*sorted([end, end + reach])).value
                outer = at_limit(question.left, limit, end if answer else -np.inf)
                way = (*branch, (question, answer), (outer, answer))
                sides = {
                    answer: self._with_edges(stating, way, _MAX_EDGE_DEPTH),
                    not answer: dataclasses.replace(special),
                }
                special.become(Tree([], None, outer, sides[True], sides[False]))

    def _with_empty_lists(self, tree: Tree[Wording], path: Path) -> Tree[Wording]:
        """An empty list is no gap, and neither is a cell that examples have blank. Either gets the
        words that those examples have, or none."""
        for branch, leaf in tree.leaves():
            for fact in facts_of(leaf.value or ()):
                if not (question := absence(fact.formula)):
                    continue
                examples = self._cases.on_side(self._cases.sentences, question, True)
                # "All stayed under 80" has a figure, but only a cell that it needs no list for.
                examples = [s for s in examples if question.sign != BLANK or not s.figures]
                is_needed = examples or question.sign != BLANK
                if is_needed and allows((*path, *branch), question, True):
                    empty: Tree[Wording] = Tree([])
                    if examples:
                        best = self._chooser.ranked(examples, ())[0]
                        empty.value = self._chooser.formatted(best.wording)
                    elif not (
                        self._cases.quantities.answers(question)[: self._examples] == 1
                    ).any():
                        reason = "No example shows what to write when {0} is empty."
                        empty.doubts.append(
                            Doubtful(question.formula, reason, [fact.formula], True)
                        )
                    leaf.become(Tree([], None, question, empty, dataclasses.replace(leaf)))
        return tree


def unexplained_opposites(best: Sentence, sentences: Sequence[Sentence]) -> list[Doubtful]:
    """If other examples of the same case say the opposite, more often than a slip would."""
    if any(map(is_ranked, best.figures)):  # "Ahead of" and "lowest" then describe the ranking.
        return []
    own = english.leanings(best.wording)
    for sign, word in own.items() if len(own) == 1 else ():
        # If the best has a choice, as in "gained/lost 9 over the week", a sentence without one has
        # its own word for that, as in "9 fewer". Such a word is no opposite of "over".
        alike = (s for s in sentences if _has_choice(s) or not _has_choice(best))
        others = (english.leanings(sentence.wording) for sentence in alike)
        opposites = [leanings[-sign] for leanings in others if leanings.keys() == {-sign}]
        if len(opposites) > max(1, _MAX_SLIP_SHARE * len(sentences)):
            reason = f"No condition was found that tells '{word}' from '{opposites[0]}'."
            return [Doubtful("1", reason)]
    return []


def _has_choice(sentence: Sentence) -> bool:
    return any(isinstance(token, Choice) for token in sentence.wording)


def _case(question: Question, answer: bool) -> str:
    if answer:
        return question.formula
    opposite = {">": "<", ">=": "<", "==": "!="}.get(question.sign)
    return f"{question.left} {opposite} {question.right}" if opposite else f"not {question.formula}"
