"""Says which directions a wording takes for granted.

A sign is a stated change's side of 0, or which of two cells is larger. A wording's fixed words may
hold one sign in place, as "rose" does, or tie two together, as "both" and "but" do. So whatever all
its examples have in common is presumed: "both rose" and "both fell" show nothing about a rise with
a fall.
"""

import collections
import itertools
import math
import statistics
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tablesum_tf.tables.alignment.evidence import Flags, Floats
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.cues import FEW_SENTENCES
from tablesum_tf.tables.induction.growing import SLIP
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question
from tablesum_tf.tables.induction.sentences import Sentence, Wording, words_of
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
    directions = []  # How many each sentence gives.
    for sentence in sentences:
        asked = [q for tree in trees_of(sentence.wording, choices) for q in tree.questions()]
        for question in asked:
            rows[question].append(sentence.row)
        chosen = sum(question.is_comparison for question in set(asked))
        directions.append(chosen + len(english.directions(sentence.wording)))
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
        # "Sales rose to 90" leaves its benchmark unsaid, and one for each figure is enough, unless
        # the sentences have a word of direction to spare.
        known = worded if cells(sign) <= spoken else set().union(*map(cells, signs))
        has_a_word = len(_distinct(signs, quantities)) < statistics.median_low(directions)
        if is_a_rival or has_a_word or (cells(sign) & spoken) - known:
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
        sentences: The message's examples.
    """
    rows = [sentence.row for sentence in sentences]
    sides = {sign: quantities.sides(sign)[rows] for sign in signs}
    is_own = np.array([sentence.wording == wording for sentence in sentences])
    known = dict(path)
    for sign in signs:
        if sign not in chosen and (side := _presumed(sides[sign], is_own)):
            yield sign, side < 0
            known.setdefault(sign, side > 0)
    for pair in itertools.combinations(signs, 2):
        # The sign that is asked last answers for both.
        first, last = sorted(pair, key=[*known, *pair].index)
        agreements = sides[first] * sides[last]
        if not (agreement := _presumed(agreements, is_own)):
            continue
        # If each has its own word, only a word such as "but" ties them, and does so wherever it is.
        if first in chosen and last in chosen:
            uses = (np.array([word in s.words for s in sentences]) for word in words_of(wording))
            if all(_presumed(agreements, has_word) != agreement for has_word in uses):
                continue
        if first in known:
            yield last, known[first] == (agreement < 0)
        else:
            yield from ((first, True), (first, False))


def _presumed(sides: Floats, is_own: Flags) -> int:
    """The side, 1 or -1, of all a wording's examples, or of so many that the rest must be slips.
    Else 0. An example with a side of 0 shows nothing."""
    side = int(np.sign(sides[is_own].sum()))
    strays, rest = ((sides[is_own] == value).sum() for value in (-side, side))
    if not side or not strays:
        return side
    # A stray has the chance SLIP if the wording presumes the side, and `share` if not.
    share = (sides == -side).sum() / np.count_nonzero(sides)
    bits = strays * math.log2(SLIP / share) + rest * math.log2((1 - SLIP) / (1 - share))
    return side if bits > SURE_BITS else 0
