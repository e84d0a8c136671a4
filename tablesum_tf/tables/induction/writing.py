"""Writes what was learned as Liquid that a person can read and edit."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from tablesum_tf.tables.copying.formats import Format, NumberFormat
from tablesum_tf.tables.induction.articles import Articles
from tablesum_tf.tables.induction.naming import Variables
from tablesum_tf.tables.induction.questions import BLANK, Question
from tablesum_tf.tables.induction.sentences import Choice, Fact, Token, Word, Wording, words_of
from tablesum_tf.tables.induction.trees import Doubtful, Tree
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.templates.spelling import filters_for, quoted

_OPPOSITES = {">": "<=", ">=": "<", "==": "!="}
_WIDTH = 100
_WITH_ARTICLE = "names_with_the"
_PLAIN_NUMBER = NumberFormat(max_decimals=2)
_CHECKS = """{% comment %}
Where the examples leave the wording open. A row for which one of these holds gets a warning.
Settle the case above, then delete its line.
{% endcomment %}"""


class Passage(NamedTuple):
    """One message. `breaks` are the line ends before it."""

    tree: Tree[Wording]
    breaks: int = 0


class Writer:
    """`choices` are the trees of the passages' `Choice` tokens."""

    def __init__(
        self,
        schema: Schema,
        passages: Sequence[Passage],
        choices: Sequence[Tree[Wording]],
        articles: Articles,
    ) -> None:
        self._articles = articles
        self._choices = list(choices)
        self._passages = [Passage(self._with_own_choices(tree), n) for tree, n in passages]
        self.questions: list[Question] = []
        self.formulas: list[str] = []
        self.words: set[str] = set()
        for passage in self._passages:
            self._collect(passage.tree)
        compared = [q.right for q in self.questions if q.limit is None and q.right[:1] not in '"']
        self.quantities = list(dict.fromkeys([*(q.left for q in self.questions), *compared]))
        self.variables = Variables(schema, [*self.formulas, *self.quantities])

    def _with_own_choices(self, tree: Tree[Wording]) -> Tree[Wording]:
        """A copy in which no choice asks what its branch has settled."""
        tree = tree.on(())
        for path, leaf in tree.leaves():
            tokens: list[Token] = []
            for token in leaf.value or ():
                if not isinstance(token, Choice):
                    tokens.append(token)
                elif (own := self._choices[token.number].on(path)).question:
                    if own not in self._choices:
                        self._choices.append(own)
                    tokens.append(Choice(self._choices.index(own)))
                else:
                    tokens += own.value or ()
            leaf.value = tuple(tokens)
        return tree

    def _collect(self, tree: Tree[Wording]) -> None:
        for _, node in tree.walk():
            if node.question and node.question not in self.questions:
                self.questions.append(node.question)
            self.words.update(words_of(node.value or ()))
            for token in node.value or ():
                if isinstance(token, Fact) and token.formula not in self.formulas:
                    self.formulas.append(token.formula)
                elif isinstance(token, Choice):
                    self._collect(self._choices[token.number])

    def source(self, doubts: Sequence[Doubtful]) -> str:
        lines: list[str] = []
        for tree, breaks in self._passages:
            if lines and breaks:
                lines.append("{{ newline }}" if breaks == 1 else "")
            lines += self._block(tree)
        checks = [
            f"{{{{ {quoted(self.variables.shortened(doubt.formula))}\n"
            f"  | doubt: {quoted(self.reason(doubt))} }}}}"
            for doubt in doubts
        ]
        assignments = list(self.variables.assignments)
        if not self._articles.formulas.isdisjoint(self.formulas):
            names = quoted("|".join(self._articles.names))
            assignments.append(f'{{% assign {_WITH_ARTICLE} = {names} | split: "|" %}}')
        sections = [assignments, lines, [_CHECKS, *checks] if checks else []]
        return "\n\n".join("\n".join(section) for section in sections if section) + "\n"

    def reason(self, doubt: Doubtful) -> str:
        subjects = (self.variables.shortened(subject) for subject in doubt.subjects)
        return doubt.reason.format(*subjects).replace('"', "'")

    def test(self, question: Question, answer: bool = True) -> str:
        left = self.variables[question.left]
        if question.sign == BLANK:
            return f"{left} == blank" if answer else left
        is_constant = question.limit is not None or question.right.startswith('"')
        right = question.right if is_constant else self.variables[question.right]
        return f"{left} {question.sign if answer else _OPPOSITES[question.sign]} {right}"

    def _cases(self, tree: Tree[Wording]) -> Iterator[tuple[str, Tree[Wording]]]:
        """Each tag of a chain of `if`, `elsif` and `else`, with its branch."""
        tag = "if"
        while tree.question and tree.yes and tree.no:
            # An empty branch comes last, and so does one that has questions of its own.
            answer = not _is_empty(tree.yes) and not (tree.yes.question and not tree.no.question)
            answer = answer or _is_empty(tree.no)
            first, rest = (tree.yes, tree.no) if answer else (tree.no, tree.yes)
            yield f"{{% {tag} {self.test(tree.question, answer)} %}}", first
            tag, tree = "elsif", rest
        if not _is_empty(tree):
            yield "{% else %}", tree

    def _block(self, tree: Tree[Wording]) -> list[str]:
        if not tree.question:
            return self._wrapped(tree.value or ())
        wordings = [leaf.value for _, leaf in tree.leaves()]
        if all(wordings) and (folded := self._folded(tree, cast(list[Wording], wordings))):
            return folded
        lines = []
        for tag, branch in self._cases(tree):
            lines += [tag, *(f"  {line}" for line in self._block(branch))]
        return [*lines, "{% endif %}"]

    def _folded(self, tree: Tree[Wording], wordings: Sequence[Wording]) -> list[str]:
        """Wordings that differ in only a few words are written once, with the test among them."""
        head = _shared_start(wordings)
        tail = _shared_start([wording[head:][::-1] for wording in wordings])
        middles = [wording[head : len(wording) - tail] for wording in wordings]
        if any(len(m) > 3 or not all(isinstance(token, Word) for token in m) for m in middles):
            return []
        inner = tree.on(())
        for (_, leaf), middle in zip(inner.leaves(), middles, strict=True):
            leaf.value = middle
        self._choices.append(inner)
        first = wordings[0]
        choice = Choice(len(self._choices) - 1)
        return self._wrapped((*first[:head], choice, *first[len(first) - tail :]))

    def _wrapped(self, wording: Wording) -> list[str]:
        """A line end counts as a space, so lines break only where there is one."""
        chunks: list[str] = []
        for piece in self._pieces(wording):
            if piece.startswith(" ") or not chunks:
                chunks.append(piece.strip())
            else:
                chunks[-1] += piece
        lines: list[str] = []
        for chunk in chunks:
            if lines and len(lines[-1]) + len(chunk) < _WIDTH:
                lines[-1] += f" {chunk}"
            else:
                lines.append(chunk)
        return lines

    def _pieces(self, wording: Wording) -> Iterator[str]:
        """Each starts with a space if the text has one there."""
        has_sign = False
        for at, (token, following) in enumerate(itertools.zip_longest(wording, wording[1:])):
            space = " " if token.is_spaced else ""
            if isinstance(token, Choice):
                yield self._inline(self._choices[token.number])
            elif isinstance(token, Fact):
                has_sign = following == Word("%", False) and token.is_percentage
                is_plain = token.format in (None, _PLAIN_NUMBER)
                filters = "" if is_plain else filters_for(cast(Format, token.format), has_sign)
                variable = self.variables[token.formula]
                if token.formula in self._articles.formulas:
                    is_first = wording[at - 1] == Word(".", False) if at else not token.is_spaced
                    test = f"{{% if {_WITH_ARTICLE} contains {variable} %}}"
                    space += f"{test}{'The' if is_first else 'the'} {{% endif %}}"
                yield f"{space}{{{{ {variable} {filters}".rstrip() + " }}"
            elif has_sign:
                has_sign = False
            elif "{" in token.text:  # It could open a tag.
                yield f"{space}{{{{ {quoted(token.text)} }}}}"
            else:
                yield space + token.text

    def _inline(self, tree: Tree[Wording], has_space: bool = False) -> str:
        """`has_space` says that the space before it is written already."""
        if not tree.question:
            text = "".join(self._pieces(tree.value or ()))
            return text.lstrip() if has_space else text
        firsts = [leaf.value[0] if leaf.value else None for _, leaf in tree.leaves()]
        is_spaced = not has_space and all(first and first.is_spaced for first in firsts)
        cases = [
            tag + self._inline(branch, has_space or is_spaced) for tag, branch in self._cases(tree)
        ]
        return f"{' ' if is_spaced else ''}{''.join(cases)}{{% endif %}}"


def _shared_start(wordings: Sequence[Wording]) -> int:
    """How many tokens all begin with, in the same formats."""
    columns = zip(*wordings, strict=False)
    kinds = ({(token, getattr(token, "format", None)) for token in column} for column in columns)
    return len(list(itertools.takewhile(lambda distinct: len(distinct) == 1, kinds)))


def _is_empty(tree: Tree[Wording]) -> bool:
    return not tree.question and not tree.value
