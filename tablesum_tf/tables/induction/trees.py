"""A tree of questions that chooses a wording, its doubts, and what a path through it implies."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from tablesum_tf.tables.induction.questions import TESTS, Question
from tablesum_tf.tables.induction.sentences import Choice, Wording

T = TypeVar("T")
Path = tuple[tuple[Question, bool], ...]

SURE_BITS = 3.0  # A question is cheap to ask again once it has saved so many bits.


class Doubtful(NamedTuple):
    """Rows for which `formula` holds are not settled by the examples, for the `reason`.

    In the reason, `{0}` and `{1}` stand for the `subjects`, which are formulas. One that
    `is_general` is so rare that it need not say on which branch it arises.
    """

    formula: str
    reason: str
    subjects: Sequence[str] = ()
    is_general: bool = False

    def under(self, path: Path) -> "Doubtful":
        """For the rows that take `path`."""
        tests = [q.formula if answer else f"not ({q.formula})" for q, answer in path]
        if self.is_general or not tests:
            return self
        return self._replace(formula=" and ".join([*tests, self.formula]).removesuffix(" and 1"))


@dataclasses.dataclass
class Tree(Generic[T]):
    """A leaf has no `question`.

    Attributes:
        items: The positions of its examples.
        bits: What the question saves beyond its cost.
        doubts: About the question, without the path to it.
    """

    items: list[int]
    value: T | None = None
    question: Question | None = None
    yes: "Tree[T] | None" = None
    no: "Tree[T] | None" = None
    bits: float = 0.0
    doubts: list[Doubtful] = dataclasses.field(default_factory=list)

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, "Tree[T]"]]:
        yield path, self
        if self.question and self.yes and self.no:
            yield from self.yes.walk((*path, (self.question, True)))
            yield from self.no.walk((*path, (self.question, False)))

    def leaf_for(self, answers: Callable[[Question], float]) -> "Tree[T]":
        node = self
        while node.question and node.yes and node.no:
            node = node.yes if answers(node.question) == 1 else node.no
        return node

    def leaves(self) -> list[tuple[Path, "Tree[T]"]]:
        return [(path, node) for path, node in self.walk() if not node.question]

    def questions(self) -> list[Question]:
        return [node.question for _, node in self.walk() if node.question]

    def sure_questions(self) -> list[Question]:
        return [node.question for _, node in self.walk() if node.question and node.bits > SURE_BITS]

    def on(self, path: Path) -> "Tree[T]":
        """A copy without the questions that `path` has answered."""
        if not (self.question and self.yes and self.no):
            return dataclasses.replace(self)
        yes, no = (
            branch.on((*path, (self.question, answer)))
            for branch, answer in ((self.yes, True), (self.no, False))
        )
        if not allows(path, self.question, False):
            return yes
        return (
            dataclasses.replace(self, yes=yes, no=no) if allows(path, self.question, True) else no
        )

    def become(self, other: "Tree[T]") -> None:
        vars(self).update(vars(other))

    def prune(self) -> None:
        """Drops each question whose answers lead to the same words."""
        if self.yes and self.no:
            self.yes.prune()
            self.no.prune()
            if not self.yes.question and not self.no.question and self.yes.value == self.no.value:
                doubts = [doubt for doubt in self.doubts if doubt.is_general]
                for path, leaf in self.leaves():
                    doubts += [doubt.under(path) for doubt in leaf.doubts]
                self.become(Tree(self.items, self.yes.value, doubts=doubts))


def trees_of(wording: Wording, choices: Sequence[Tree[Wording]]) -> list[Tree[Wording]]:
    """Of its `Choice` tokens."""
    return [choices[token.number] for token in wording if isinstance(token, Choice)]


def refines(path: Path, question: Question) -> bool:
    """Whether it only parts further what `path` has asked: a draw from a defeat after a win has
    been ruled out, or "fast" from "steady" after "slow"."""
    return any(
        asked.left == question.left
        and (asked.right == question.right or (asked.is_limit and question.is_limit))
        for asked, _ in path
    )


def allows(path: Path, question: Question, answer: bool) -> bool:
    """Whether a row on `path` could give that answer, as far as tests of one quantity show. Of two
    cells that are compared, that is their difference."""
    if (question, not answer) in path:
        return False
    own = [(q, a) for q, a in (*path, (question, answer)) if q.left == question.left]
    if question.limit is not None:
        tests = [(q.sign, q.limit, a) for q, a in own if q.limit is not None]
    else:
        tests = [(q.sign, 0.0, a) for q, a in own if q.right == question.right and q.sign in TESTS]
    values = [limit + step for _, limit, _ in tests for step in (-1e-6, 0.0, 1e-6)]
    return not tests or any(
        all(TESTS[sign](value, limit) == a for sign, limit, a in tests) for value in values
    )
