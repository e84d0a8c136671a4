"""Says which directions a wording takes for granted.

A sign is a stated change's side of 0, or which of two cells is larger. A wording's fixed words may
hold one sign in place, as "rose" does, or tie two together, as "both" and "but" do. So whatever all
its examples have in common is presumed: "both rose" and "both fell" show nothing about a rise with
a fall.
"""

import collections
import itertools
import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tablesum_tf.tables.alignment.evidence import Flags
from tablesum_tf.tables.induction.cues import FEW_SENTENCES
from tablesum_tf.tables.induction.growing import SLIP
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question
from tablesum_tf.tables.induction.sentences import Sentence, Wording
from tablesum_tf.tables.induction.trees import SURE_BITS, Path, Tree, trees_of


def likely_signs(
    menu: Menu,
    choices: Sequence[Tree[Wording]],
    settled: Collection[Question],
    sentences: Sequence[Sentence],
    quantities: Quantities,
) -> list[Question]:
    """Those that one message's words may follow: of its stated changes, those that its choices
    ask, and comparisons that few examples may have hidden from both.

    Args:
        choices: The trees of all `Choice` tokens.
        settled: The questions that its whole wordings turn on.
    """
    rows = collections.defaultdict[Question, list[int]](list)  # That each question chose words for.
    for sentence in sentences:
        for tree in trees_of(sentence.wording, choices):
            for question in tree.questions():
                rows[question].append(sentence.row)
    signs = [sign for sign in menu.signs if sign.limit == 0]
    signs += [question for question in rows if question.is_comparison]
    cells = quantities.cells_of
    worded = set().union(*map(cells, signs))
    spoken = set().union(*map(quantities.cells, menu.spoken))
    others = [*settled, *menu.signs] if len(sentences) <= FEW_SENTENCES else settled
    every_row = [sentence.row for sentence in sentences]
    for sign in (question for question in others if question.is_comparison):
        # It would have chosen the same words as another, and the sentence points to it no less.
        is_a_rival = any(
            quantities.are_alike(sign, other, rows.get(other, every_row))
            and len(cells(sign) - spoken) <= len(cells(other) - spoken)
            for other in signs
        )
        # "Sales rose to 90" leaves its benchmark unsaid, and one for each figure is enough.
        known = worded if cells(sign) <= spoken else set().union(*map(cells, signs))
        if is_a_rival or (cells(sign) & spoken) - known:
            signs.append(sign)
    return _distinct(signs, quantities)


def _distinct(signs: Sequence[Question], quantities: Quantities) -> list[Question]:
    """An amount and its percentage have one sign, and so do `>` and `>=`."""
    distinct: list[Question] = []
    for sign in signs:
        alike = (s for s in distinct if s.left == sign.left or quantities.are_alike(s, sign))
        if quantities.cells_of(sign) not in map(quantities.cells_of, alike):
            distinct.append(sign)
    return distinct


def unserved_sides(
    wording: Wording,
    signs: Sequence[Question],
    chosen: Collection[Question],
    path: Path,
    sentences: Sequence[Sentence],
    quantities: Quantities,
) -> Iterator[tuple[Question, bool]]:
    """The sides of `signs` on which a row on `path` may go against what the wording presumes.

    Args:
        chosen: The signs for which the wording has a choice of words.
        sentences: The message's examples. One with a tie or a gap is on neither side.
    """
    ties = [quantities.answers(sign._replace(sign="==")) for sign in signs]
    sentences = [s for s in sentences if all(tie[s.row] == 0 for tie in ties)]
    rows = [sentence.row for sentence in sentences]
    answers = {sign: quantities.answers(sign)[rows] == 1 for sign in signs}
    is_own = np.array([sentence.wording == wording for sentence in sentences], bool)
    known = dict(path)
    for sign in signs:
        for answer in () if sign in chosen else _presumed(answers[sign], is_own):
            yield sign, not answer
            known.setdefault(sign, answer)
    for pair in itertools.combinations(signs, 2):
        # The sign that is asked last answers for both.
        first, last = sorted(pair, key=[*known, *pair].index)
        for agree in _presumed(answers[first] == answers[last], is_own):
            if first in known:
                yield last, known[first] != agree
            else:
                yield from ((first, True), (first, False))


def _presumed(answers: Flags, is_own: Flags) -> Iterator[bool]:
    """The answer of all a wording's examples, or of so many that the rest must be slips. A wording
    with no example presumes both answers, and so serves no row."""
    for answer in (True, False):
        strays = int((answers[is_own] != answer).sum())
        rest = int(is_own.sum()) - strays
        if not strays:
            yield answer
        elif rest:
            # A stray has the chance SLIP if the wording presumes the answer, and `share` if not.
            share = float(np.mean(answers != answer))
            bits = strays * math.log2(SLIP / share) + rest * math.log2((1 - SLIP) / (1 - share))
            if bits > SURE_BITS:
                yield answer
