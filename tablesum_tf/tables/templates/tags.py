"""Liquid's tags, as they write pieces to a `Passage` and mark the gaps."""

import functools
import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO, cast

from liquid import BlockNode, Environment, Node, RenderContext
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions import FilteredExpression
from liquid.builtin.expressions.primitive import RangeLiteral
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.case_tag import CaseNode, MultiExpressionBlockNode
from liquid.builtin.tags.for_tag import ForNode
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.token import TOKEN_OUTPUT

from tablesum_tf.tables.schema.formulas import Value
from tablesum_tf.tables.templates.conditions import Undecided, compare, decide
from tablesum_tf.tables.templates.filters import SILENT, filters_of
from tablesum_tf.tables.templates.gaps import STOPS
from tablesum_tf.tables.templates.pieces import MAX_SIZE, Datum, Gap, Passage, Signal

# These read other files, write HTML, or write a value without its source.
_LEFT_OUT = ("include", "render", "tablerow", "ifchanged", "cycle", "increment", "decrement")
_OPENING = re.compile(rf"\s*(?:[,;\u2013\u2014{STOPS}]\s*|and\s+|-\s+)?")
_CLOSING = re.compile(rf"(?:[,;{STOPS}][\"\u201d]?)?\s*\Z")
_WORDS = "Words"  # Stands for whatever a value or a branch would write.


class _Output(OutputNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        cast(Passage, buffer).add(self.expression.evaluate(context))
        return 0


class _Capture(CaptureNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        passage = Passage()
        self.block.render(context, cast(TextIO, passage))
        context.assign(self.name, passage)
        return 0


class _Choice(Node):
    """A tag that chooses what to write. If a missing value keeps it from that, it writes a gap."""

    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        try:
            chosen = self.choose(context)
        except Undecided as undecided:
            self.leave_gap(undecided.value, context, cast(Passage, buffer))
            return 0
        passage = cast(Passage, buffer)
        for block in chosen:
            passage.write(Signal.BRANCH_START)
            try:
                block.render(context, buffer)
            finally:  # A `break` leaves by an exception.
                passage.write(Signal.BRANCH_END)
        return 0

    def choose(self, context: RenderContext) -> list[BlockNode]:
        raise NotImplementedError

    def leave_gap(self, value: Value, context: RenderContext, passage: Passage) -> None:
        for node in descendants([self], context):
            for name in node.template_scope():
                context.assign(name, Datum("", value))
        if edges := _edges(self, context):
            passage.write(edges[0])
            passage.write(Gap(value, is_wording=True))
            passage.write(edges[1])


class _If(_Choice, IfNode):
    def choose(self, context: RenderContext) -> list[BlockNode]:
        return [self.consequence] if decide(self.condition, context) else _otherwise(self, context)


class _Unless(_Choice, UnlessNode):
    def choose(self, context: RenderContext) -> list[BlockNode]:
        return _otherwise(self, context) if decide(self.condition, context) else [self.consequence]


def _otherwise(node: IfNode | UnlessNode, context: RenderContext) -> list[BlockNode]:
    for alternative in node.alternatives:
        if decide(alternative.expression, context):
            return [alternative.block]
    return [node.default] if node.default else []


class _Case(_Choice, CaseNode):
    def choose(self, context: RenderContext) -> list[BlockNode]:
        subject, chosen, undecided = self.expression.evaluate(context), [], None
        for block in self.blocks:
            if not isinstance(block, MultiExpressionBlockNode):
                continue
            for option in block.expression.children():
                try:
                    if compare(operator.eq, subject, option.evaluate(context)):
                        chosen.append(block.block)
                        break
                except Undecided as error:  # A later `when blank` may yet take it.
                    undecided = error
        if undecided and not chosen:
            raise undecided
        return chosen or [block for block in self.blocks if isinstance(block, BlockNode)]


class _For(_Choice, ForNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        for operand in self.expression.children():
            for part in operand.children() if isinstance(operand, RangeLiteral) else [operand]:
                item = part.evaluate(context)
                if isinstance(item, Datum) and item.is_missing:
                    self.leave_gap(item.value, context, cast(Passage, buffer))
                    return 0
        return ForNode.render_to_output(self, context, buffer)


def descendants(nodes: Iterable[Node], context: RenderContext) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from descendants(node.children(context), context)


def _edges(node: Node, context: RenderContext) -> tuple[str, str] | None:
    """The signs that all of a tag's branches start and end with. None if it writes nothing.

    They stay around its gap, so that a branch that is a sentence or a clause takes no other along.
    """
    outlines = [_outline(branch, context) for branch in node.children(context)]
    openings, closings = [], []
    for outline in filter(str.strip, outlines):
        opening, closing = _match(_OPENING, outline), _match(_CLOSING, outline)
        inner = outline.removeprefix(opening).removesuffix(closing)
        if inner.startswith("(") and inner.endswith(")"):
            opening, closing = f"{opening}(", f"){closing}"
        if inner:  # Else it is only a sign, which starts or ends nothing.
            openings.append(opening)
        closings.append(closing)
    if not closings:
        return None
    opening, closing = (
        min(found, key=lambda s: len(s.strip()), default="") for found in (openings, closings)
    )
    if opening.endswith("(") != closing.startswith(")"):
        return opening.removesuffix("("), closing.removeprefix(")")
    return opening, closing


def _match(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0] if found else ""


def _outline(node: Node, context: RenderContext) -> str:
    """Its own text, with a word for each value."""
    if isinstance(node, ContentNode):
        return node.text
    if isinstance(node, OutputNode):
        filters = node.expression.filters if isinstance(node.expression, FilteredExpression) else []
        return "" if filters and filters[-1].name in SILENT else _WORDS
    if isinstance(node, _Choice):
        edges = _edges(node, context)
        return _WORDS.join(edges) if edges else ""
    if isinstance(node, CaptureNode):
        return ""
    return "".join(_outline(child, context) for child in node.children(context))


class _Environment(Environment):
    loop_iteration_limit = MAX_SIZE
    suppress_blank_control_flow_blocks = False  # White space is dealt with afterwards.
    logical_not_operator = True
    logical_parentheses = True


@functools.cache
def environment() -> Environment:
    made = _Environment()
    made.filters = filters_of(made)
    for name in _LEFT_OUT:
        del made.tags[name]
    nodes = {TOKEN_OUTPUT: _Output, "echo": _Output, "capture": _Capture}
    choices = {"if": _If, "unless": _Unless, "case": _Case, "for": _For}
    for name, node_class in {**nodes, **choices}.items():
        cast(Any, made.tags[name]).node_class = node_class
    return made
