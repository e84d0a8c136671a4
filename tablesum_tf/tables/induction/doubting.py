"""Collects the conditions under which a learned template warns of a row."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from tablesum_tf.data import Table
from tablesum_tf.tables.alignment.arithmetic import Finding
from tablesum_tf.tables.alignment.evidence import Flags
from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.copying.formats import NumberFormat
from tablesum_tf.tables.induction.made_up import made_up_tables
from tablesum_tf.tables.induction.messages import Message
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, emptiness, is_cell, stems
from tablesum_tf.tables.induction.sentences import (
    Choice,
    Fact,
    Sentence,
    Wording,
)
from tablesum_tf.tables.induction.trees import Doubtful, Path, Tree, allows
from tablesum_tf.tables.induction.writing import Passage
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema

# Rival formulas are told apart on the real rows, and on so many made-up ones.
_MADE_UP_ROWS = 40
_MAX_RIVALS, _RIVALS_TO_TRY = 2, 4
# Two figures that differ by less than this share say the same.
_SAME_FIGURE = 0.001
# A figure that this share of the examples state is missed in a text without it.
_USUAL_SHARE = 0.75


def of_branches(
    tree: Tree[Wording], choices: Sequence[Tree[Wording]], start: Path = ()
) -> Iterator[Doubtful]:
    for path, node in tree.walk(start):
        for doubt in node.doubts:
            yield doubt.under(path)
        for token in node.value or ():
            if isinstance(token, Choice):
                yield from of_branches(choices[token.number].on(path), choices, path)


def of_unexplained_alternatives(
    messages: Sequence[Message], sentences: Sequence[Sentence]
) -> Iterator[Doubtful]:
    """ "On time" is not for every row, if among the `sentences` left out is "2 days late"."""
    for message in (message for message in messages if not message.figures):
        known, rows = stems(" ".join(message.words)), message.rows
        others = [
            sentence
            for sentence in sentences
            if sentence.row not in rows
            and known & sentence.stems
            and not message.words.issuperset(sentence.words)  # That is only a slip.
        ]
        if len(others) > 1:
            yield _of_every_row(f"No condition was found for texts like '{others[0].text}'")


def of_lost_figures(
    messages: Sequence[Message], written: Collection[str], texts: int
) -> Iterator[Doubtful]:
    """One part that nothing explains keeps a whole sentence out, with the table's own figures."""
    for message in messages:
        for formula in sorted(message.figures.difference(written)):
            stating = [sentence for sentence in message.sentences if formula in sentence.figures]
            if len(stating) >= max(2, _USUAL_SHARE * texts):
                yield _of_every_row(f"It lacks a sentence like '{stating[0].text}'")


def _of_every_row(reason: str) -> Doubtful:
    return Doubtful("1", reason.replace("{", "{{").replace("}", "}}"))


def of_repeated_cells(
    formulas: Iterable[str], quantities: Quantities, examples: int
) -> Iterator[Doubtful]:
    """The template takes a table's name from its first record, if all of them repeat it. Records
    that differ in it are probably of several tables, in a file that lacks their ids."""
    for formula in formulas:
        if formula.startswith("first(") and is_cell(cells := formula.removeprefix("first(")[:-1]):
            test = f"sum({cells} != {formula}) > 0"
            if not (quantities.numbers(test)[:examples] == 1).any():
                reason = "The records differ in {0}, which they never did in the examples."
                yield Doubtful(test, reason, [cells])


def of_formats(passages: Sequence[Passage], quantities: Quantities) -> Iterator[Doubtful]:
    leaves = (found for passage in passages for found in passage.tree.leaves())
    for path, token in ((path, token) for path, leaf in leaves for token in leaf.value or ()):
        if not isinstance(token, Fact) or not isinstance(token.format, NumberFormat):
            continue
        if token.format.scale < 0:  # As in "$0.0 million".
            least = plain(10.0 ** -(token.format.scale + max(token.format.max_decimals, 0)))
            reason = "{0} is too small for the unit in which the examples give it."
            yield Doubtful(f"abs({token.formula}) < {least}", reason, [token.formula]).under(path)
        elif not token.format.signed and not quantities.is_whole(token.formula):  # "Down 0%".
            is_zero = f"0 < abs({token.formula}) < {plain(token.half_unit)}"
            reason = "No example shows what to write when {0} rounds to 0."
            if allows(path, Question(f"abs({token.formula})", ">=", plain(token.half_unit)), False):
                yield Doubtful(is_zero, reason, [token.formula])
        if token.is_percentage:
            is_a_share = " / " in token.formula and " - " not in token.formula
            if is_a_share and np.nanmax(quantities.numbers(token.formula)) <= 1:
                reason = "{0} is over 100%, which it never was in the examples."
                yield Doubtful(f"{token.formula} > 1", reason, [token.formula])


def of_rival_formulas(
    schema: Schema, findings: Sequence[Finding], tables: Sequence[Table], examples: int
) -> Iterator[Doubtful]:
    """Those that agree with a chosen formula on every example, but not on every row."""
    findings = [finding for finding in findings if finding.rivals]
    if not findings:
        return
    plain = dataclasses.replace(schema)
    rows = [*tables, *made_up_tables(plain, tables, _MADE_UP_ROWS, seed=0)]
    quantities = Quantities(Contents(schema, rows))
    for formula, *_, rivals in findings:
        told_apart: list[Flags] = []
        for rival, _ in rivals[:_RIVALS_TO_TRY]:
            is_empty, rival_is_empty = emptiness(formula), emptiness(rival)
            if quantities.is_number(formula):
                test = f"abs(abs({formula}) - abs({rival})) > {_SAME_FIGURE} * abs({formula})"
            elif is_empty and rival_is_empty and is_empty != rival_is_empty:
                test = f"{is_empty.left} != {rival_is_empty.left}"  # An empty list equals nothing.
            else:
                test = f"{formula} != {rival}"
            differs = quantities.numbers(test) == 1
            is_new = not any((differs <= other).all() for other in told_apart)
            if differs.any() and not differs[:examples].any() and is_new:
                told_apart.append(differs)
                reason = "The examples fit both {0} and {1}, which differ here."
                if rival.replace("=", "") == formula.replace("=", ""):
                    reason = "No example shows whether a value just at the limit counts for {0}."
                yield Doubtful(test, reason, [formula, rival])
            if len(told_apart) == _MAX_RIVALS:
                break
