"""Finds the conditions that single words show, whatever the wording around them.

Ten texts may have ten wordings, of which no two are alike enough to compare. But "open air" is in
all the texts of outdoor concerts and in no other, and "doubled" says its own condition.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from tablesum_tf.tables.alignment.evidence import Floats
from tablesum_tf.tables.alignment.limits import limit_between
from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.growing import Grower
from tablesum_tf.tables.induction.menus import Menu
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, at_limit
from tablesum_tf.tables.induction.sentences import Sentence, Word, Wording, words_of
from tablesum_tf.tables.induction.trees import Doubtful, refines
from tablesum_tf.tables.schema.numbers import plain

# With more sentences than this, whole wordings recur often enough.
FEW_SENTENCES = 40
# People say "doubled" of a ratio within this factor of 2.
_LOOSENESS = 1.25
# In bits: what a condition for two opposites may fall short by, and one for an added remark.
_LENIENCY, _LENIENCY_FOR_A_REMARK = 9.0, 3.0
_MAX_WORDS = 3
_MAX_ENDING = 2  # Letters.

Cues = dict[Question, list[Doubtful]]


def find_cues(sentences: Sequence[Sentence], quantities: Quantities, menu: Menu) -> Cues:
    """The questions that one message's words turn on, each with its doubts."""
    cues = dict(_multiples(sentences, quantities, menu))
    if len(sentences) > FEW_SENTENCES:
        return cues
    cues |= _too_small_to_state(sentences, quantities)
    # A category that no text names is likely to be there in other words.
    unnamed = menu.unnamed
    cheap = dict.fromkeys(unnamed, math.log2(max(len(unnamed), 1)))
    has_figures = any(sentence.figures for sentence in sentences)
    of_own_facts = Grower(quantities, menu, settled=cues, has_own_facts=has_figures)
    menu = dataclasses.replace(menu, fixed=menu.fixed | cheap, suggested={*menu.suggested, *cheap})
    grower = dataclasses.replace(of_own_facts, menu=menu)
    words = [set(sentence.words) for sentence in sentences]
    uses = {tuple(word in own for own in words) for word in set().union(*words) if word.isalpha()}
    remarks = {tuple(word in own for own in words) for word in _added_words(sentences)}
    rows = [sentence.row for sentence in sentences]
    # A limit on its own figure comes first, if it parts every pair. A category takes several.
    if not cues:
        found = _between_minimal_pairs(sentences, of_own_facts, all)
        cues |= {question: found[question] for question in found if question.limit is not None}
    if not cues:
        cues |= _between_minimal_pairs(sentences, grower, any)
    # A word's absence says less of where a limit lies than whole wordings do.
    with_limits = {question.left for question in cues if question.limit}
    leanings = [english.leanings(sentence.wording).keys() for sentence in sentences]
    for is_used in sorted(use for use in uses if 1 < sum(use) < len(use)):
        sides = {(used, *signs) for used, signs in zip(is_used, leanings, strict=True)}
        if sides in ({(True, 1), (False, -1)}, {(True, -1), (False, 1)}):
            eager = dataclasses.replace(grower, leniency=_LENIENCY, are_opposites=True)
            tree = eager.grow(rows, is_used)
        elif is_used in remarks:
            tree = dataclasses.replace(grower, leniency=_LENIENCY_FOR_A_REMARK).grow(rows, is_used)
        else:
            tree = grower.grow(rows, is_used)
        if tree.question and len(tree.leaves()) == 2 and tree.question.left not in with_limits:
            cues.setdefault(tree.question, tree.doubts)
    # Each other value of such a category has words of its own too.
    columns = {question.left for question in cues if question in cheap}
    return cues | {question: [] for question in unnamed if question.left in columns}


def _added_words(sentences: Sequence[Sentence]) -> set[str]:
    """Those that a wording adds to the end of another, as in ", so a visit is due". They say more,
    and so are no synonyms."""
    wordings = {sentence.wording for sentence in sentences}
    added = set()
    for short, long in itertools.permutations(wordings, 2):
        if long[: len(short) - 1] == short[:-1]:
            added.update(words_of(long[len(short) - 1 : -1]))
    return added


def _between_minimal_pairs(
    sentences: Sequence[Sentence], grower: Grower, of_the_pairs: Callable[[Iterable[bool]], bool]
) -> Cues:
    """A writer who wants variety seldom changes as little as from "was within the limit" to "was
    outside the limit". So a question that parts two such wordings needs little other evidence."""
    wordings = [sentence.wording for sentence in sentences]
    pairs = [pair for pair in itertools.combinations(set(wordings), 2) if is_minimal(*pair)]
    if not pairs:
        return {}
    eager = dataclasses.replace(grower, leniency=_LENIENCY, are_opposites=True)
    # "Strong" is the same evidence in whatever wording it stands.
    telling = {word for one, other in pairs for word in {*words_of(one)} ^ {*words_of(other)}}
    labels = [frozenset(telling.intersection(words_of(wording))) or wording for wording in wordings]
    rows = np.array([sentence.row for sentence in sentences])
    # The other wordings add evidence. But one that a single text has may draw the limit astray.
    only_telling = [at for at, label in enumerate(labels) if isinstance(label, frozenset)]
    # Beside known opposites, a wording with no such word takes no side: "It came third."
    leaning = [at for at, wording in enumerate(wordings) if english.leanings(wording)]
    taking_sides = leaning if set(only_telling) <= set(leaning) else range(len(rows))
    for used in (taking_sides, only_telling):
        tree = eager.grow([int(rows[at]) for at in used], [labels[at] for at in used])
        if not tree.question:
            continue
        answers = grower.quantities.answers(tree.question)[rows]
        yes, no = ({wordings[at] for at in taking_sides if answers[at] == side} for side in (1, 0))
        is_parted = of_the_pairs((one in yes) != (other in yes) for one, other in pairs)
        if is_parted and yes.isdisjoint(no):
            grades = [n for path, n in tree.walk() if n.question and refines(path[:1], n.question)]
            if tree.question.is_limit and tree.question in grower.menu.edges:
                grades = []  # A limit that the texts state has just two sides.
            return {node.question: node.doubts for node in (tree, *grades) if node.question}
    return {}


def is_minimal(one: Wording, other: Wording) -> bool:
    """Whether they differ only in a few words, at one place."""
    start = Prefix.similarity(one, other)
    end = Postfix.similarity(one[start:], other[start:])
    middles = [wording[start : len(wording) - end] for wording in (one, other)]
    are_words = all(isinstance(token, Word) for middle in middles for token in middle)
    shorter, longer = sorted((" ".join(words_of(middle)) for middle in middles), key=len)
    if shorter and longer.startswith(shorter) and len(longer) - len(shorter) <= _MAX_ENDING:
        return False  # A singular and its plural, for which there is a question already.
    if not shorter and longer in english.HEDGES:
        return False  # "About" goes with a number's format.
    return are_words and max(map(len, middles)) <= min(_MAX_WORDS, start + end)


def _too_small_to_state(sentences: Sequence[Sentence], quantities: Quantities) -> Cues:
    """The texts give a change, but for the smallest say "about the same"."""
    cues: Cues = {}
    rows = np.array([sentence.row for sentence in sentences])
    for formula in sorted({formula for sentence in sentences for formula in sentence.figures}):
        is_stated = np.array([formula in sentence.figures for sentence in sentences])
        if " - " not in formula or not 0.5 <= is_stated.mean() < 1:
            continue
        sizes = np.abs(quantities.numbers(formula)[rows])
        below, above = float(sizes[~is_stated].max()), float(sizes[is_stated].min())
        if 0 < below < above:
            # The figure is never false, so it gives way only as far as it must.
            facts = (f for s in sentences for f in s.facts if f.formula == formula)
            least = min(max(below, *(fact.half_unit for fact in facts)), above)
            limit = limit_between(least, min(above, least * _LOOSENESS)).value
            cues[at_limit(f"abs({formula})", limit, below)] = []
    return cues


def _multiples(
    sentences: Sequence[Sentence], quantities: Quantities, menu: Menu
) -> Iterator[tuple[Question, list[Doubtful]]]:
    rows = np.array([sentence.row for sentence in sentences])
    for word, multiple in english.MULTIPLES.items():
        has_word = np.array([word in sentence.words for sentence in sentences])
        hedged = f"more than {word}"
        is_hedged = any(hedged in " ".join(sentence.words) for sentence in sentences)
        for formula in sorted(menu.scales, key=menu.scales.__getitem__) if has_word.any() else ():
            # A relative change is 1 less than the ratio.
            offset = int(" - " in formula)
            ratios = quantities.numbers(formula)[rows] + offset
            own = ratios[has_word]
            # Above 0 where a ratio goes further than the word does.
            excess = np.log(own / multiple) * (1 if multiple > 1 else -1) / math.log(_LOOSENESS)
            if " / " in formula and np.all(excess >= -1) and (is_hedged or np.all(excess <= 1)):
                yield _multiple(word, formula, offset, own, ratios[~has_word], is_hedged)
                break


def _multiple(
    word: str, formula: str, offset: int, own: Floats, others: Floats, is_hedged: bool
) -> tuple[Question, list[Doubtful]]:
    """`own` are the ratios of the examples that have the `word`."""
    multiple = english.MULTIPLES[word]

    def at(ratio: float) -> str:
        return plain(round(ratio - offset, 2))

    if multiple > 1:
        limit = min(multiple, math.floor(10 * own.min()) / 10)
        question = Question(formula, ">=", at(limit))
        beyond = f"{formula} > {at(multiple * _LOOSENESS)}"
    else:
        limit = max(multiple, math.ceil(20 * own.max()) / 20)
        question = Question(formula, ">", at(limit))
        beyond = f"{formula} < {at(multiple / _LOOSENESS)}"
    cases = [] if offset or is_hedged else [beyond]  # Those hold for any size.
    low, high = sorted([1, limit])
    if not ((low < others) & (others < high)).any():
        cases.append(f"{at(low)} < {formula} < {at(high)}")
    reason = "No example shows what to write when {0}."
    return question, [Doubtful(case, reason, [case], is_general=True) for case in cases]
