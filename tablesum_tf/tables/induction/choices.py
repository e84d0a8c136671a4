"""Finds the few words within a sentence that follow a condition, such as "up" and "down".

Each such place becomes a `Choice`, so that one wording serves every combination of conditions.
"""

import collections
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablesum_tf.tables.induction import english
from tablesum_tf.tables.induction.growing import Grower
from tablesum_tf.tables.induction.sentences import (
    Choice,
    Fact,
    Sentence,
    Token,
    Word,
    Wording,
    facts_of,
    words_of,
)
from tablesum_tf.tables.induction.trees import Tree, refines

_MAX_WORDS = 3
# Only the places that vary most are tried, and only if this share of the sentences depart from the
# commonest words there in one way.
_MAX_PLACES, _MIN_SHARE = 40, 0.02


class _Filling(NamedTuple):
    """The words that one sentence has between two tokens. `frame` is the rest of its wording."""

    sentence: int
    start: int
    end: int
    words: Wording
    frame: tuple[Wording, Wording]


def find_choices(
    sentences: Sequence[Sentence], grower: Grower, trees: list[Tree[Wording]]
) -> list[Sentence]:
    """The sentences with their choices, whose trees are added to `trees`."""
    found = []
    for fillings in _places(sentences):
        rows = [sentences[filling.sentence].row for filling in fillings]
        labels = [filling.words for filling in fillings]
        favourite = functools.partial(_commonest, labels)
        is_common = 2 * len(fillings) > len(sentences)
        own_grower = dataclasses.replace(grower, favourite=favourite, is_common_place=is_common)
        tree = own_grower.grow(rows, labels)
        if tree.question:
            length = sum(len(filling.words) for filling in fillings) / len(fillings)
            found.append((sum(node.bits for _, node in tree.walk()) / (1 + length), tree, fillings))
    uses = collections.Counter(word for s in sentences for word in s.words)
    taken: list[dict[tuple[int, int], Choice]] = [{} for _ in sentences]
    for _, tree, fillings in sorted(found, key=lambda item: -item[0]):
        free = [_is_free(filling, taken[filling.sentence]) for filling in fillings]
        if sum(free) < len(fillings) / 2:
            continue
        leaves = [leaf for _, leaf in tree.leaves()]
        # "A 4% and a 6% rise" leaves a sign to the next figure's word, which holds only by luck.
        is_about_a_sign = any(question.is_comparison for question in tree.questions())
        _word_the_leaves(leaves, fillings, sentences, is_about_a_sign)
        if simpler := _by_a_sign_alone(tree, fillings, sentences, grower):
            tree, is_about_a_sign = simpler, True
            leaves = [leaf for _, leaf in tree.leaves()]
        replaced = [fillings[at] for at in _replaceable(leaves, fillings) if free[at]]
        tree.prune()
        # A word that only one text has may be a typo, and another wording may do without it.
        # But one example may be all that shows the last grade of a scale.
        firsts = [
            leaf for path, leaf in tree.leaves() if not (path and refines(path[:-1], path[-1][0]))
        ]
        is_sure = all(uses[word] > 1 for leaf in firsts for word in words_of(leaf.value or ()))
        is_said = not is_about_a_sign or all(leaf.value for leaf in leaves)
        is_said &= not is_about_a_sign or _are_of_one_wording(leaves, fillings, sentences)
        is_said &= _go_on_alike(leaves, fillings, sentences)
        if any(question.is_limit for question in tree.questions()):  # It may be put anywhere.
            is_said &= all(leaf.value for leaf in leaves) or _is_optional(fillings)
        if tree.question and is_said and is_sure and _tells_apart(tree, fillings):
            for filling in replaced:
                taken[filling.sentence][filling.start, filling.end] = Choice(len(trees))
            trees.append(tree)
            grower.quantities.known.update(tree.sure_questions())
    return [_with_choices(*pair) for pair in zip(sentences, taken, strict=True)]


def _word_the_leaves(
    leaves: Sequence[Tree[Wording]],
    fillings: Sequence[_Filling],
    sentences: Sequence[Sentence],
    needs_words: bool,
) -> None:
    """Each gets its weightiest words; if it can, from a frame that all the leaves have. So "more"
    is paired with "less", and not with another wording's "faster"."""
    counts = collections.Counter(filling.words for filling in fillings)
    shared = set.intersection(*({fillings[at].frame for at in leaf.items} for leaf in leaves))
    frames = collections.Counter(filling.frame for filling in fillings if filling.frame in shared)
    frame = max(frames, key=frames.__getitem__, default=None)
    for leaf in leaves:
        own = [fillings[at] for at in leaf.items]
        weights = collections.defaultdict[Wording, float](float)
        for filling in own:
            weights[filling.words] += sentences[filling.sentence].weight
        own_counts = collections.Counter(filling.words for filling in own)
        in_frame = {f.words for f in own if f.frame == frame}
        sound = {words for words in in_frame if 2 * own_counts[words] > counts[words]}
        ranks = {w: (bool(w) or not needs_words, w in sound, weights[w]) for w in weights}
        leaf.value = max(ranks, key=ranks.__getitem__)


def _by_a_sign_alone(
    tree: Tree[Wording], fillings: Sequence[_Filling], sentences: Sequence[Sentence], grower: Grower
) -> Tree[Wording] | None:
    """Other wordings fill the same place, and may draw `tree` to a question that only parts those
    off. If a stated figure's sign parts the two phrases that it writes, that sign is the reason.
    So is a comparison of two stated figures, in place of a limit, which may be put anywhere."""
    values = {leaf.value for _, leaf in tree.leaves()}
    menu = grower.menu
    is_cut = all(question.is_limit and question not in menu.edges for question in tree.questions())
    signs = [
        sign
        for sign in menu.signs
        if sign.limit == 0 or (is_cut and sign.left in menu.spoken and sign.right in menu.spoken)
    ]
    if len(values) != 2 or set(tree.questions()) <= set(signs):
        return None
    rows = [sentences[filling.sentence].row for filling in fillings]
    for sign in signs:
        answers = grower.quantities.answers(sign)[rows]
        sides = [np.flatnonzero(answers == answer).tolist() for answer in (True, False)]
        phrases = [values.intersection(fillings[at].words for at in side) for side in sides]
        if all(len(own) == 1 for own in phrases) and phrases[0] != phrases[1]:
            yes, no = (Tree(side, own.pop()) for side, own in zip(sides, phrases, strict=True))
            return Tree(tree.items, None, sign, yes, no, tree.bits)
    return None


def _replaceable(leaves: Sequence[Tree[Wording]], fillings: Sequence[_Filling]) -> Iterator[int]:
    """The fillings that the choice can stand for: its own words, and their synonyms in a frame
    that has those words too. Words that belong to another branch are a slip, and those seen once
    may be a case of their own, as "flat" is. Both stay as they are."""
    counts = collections.Counter(filling.words for filling in fillings)
    values = {leaf.value for leaf in leaves}
    frames = {filling.frame for filling in fillings if filling.words in values}
    for leaf in leaves:
        own = collections.Counter(fillings[at].words for at in leaf.items)
        for at in leaf.items:
            words = fillings[at].words
            is_synonym = 2 * own[words] > max(counts[words], 2) and fillings[at].frame in frames
            if words == leaf.value or (is_synonym and len(words) == len(leaf.value or ())):
                yield at


def _are_of_one_wording(
    leaves: Sequence[Tree[Wording]], fillings: Sequence[_Filling], sentences: Sequence[Sentence]
) -> bool:
    """ ", above" and "and was below" are not, nor are "is 5% more than" and "down 5% on". The
    branches must have the same marks, and each must occur after the same three tokens."""
    contexts = []
    for leaf in leaves:
        marks = tuple(word for word in words_of(leaf.value or ()) if word in ",;:.")
        own = (fillings[at] for at in leaf.items if fillings[at].words == leaf.value)
        contexts.append({(marks, sentences[f.sentence].wording[: f.start][-3:]) for f in own})
    first, *others = contexts
    return all(first & other for other in others)


def _go_on_alike(
    leaves: Sequence[Tree[Wording]], fillings: Sequence[_Filling], sentences: Sequence[Sentence]
) -> bool:
    """ "We rejected" and "We had" do not, in "We had 4 crates rejected". Each branch must occur
    before the same three tokens."""
    sequels = []
    for leaf in leaves:
        own = (fillings[at] for at in leaf.items if fillings[at].words == leaf.value)
        sequels.append({sentences[f.sentence].wording[f.end :][:3] for f in own})
    first, *others = sequels
    return all(first & other for other in others)


def _is_optional(fillings: Sequence[_Filling]) -> bool:
    """Any other wording lacks a phrase. It is optional only if one occurs with and without it."""
    with_it = {filling.frame for filling in fillings if filling.words}
    return any(filling.frame in with_it for filling in fillings if not filling.words)


def _commonest(labels: Sequence[Wording], items: list[int]) -> int:
    counts = collections.Counter(labels[at] for at in items)
    return max(items, key=lambda at: counts[labels[at]])


def _tells_apart(tree: Tree[Wording], fillings: Sequence[_Filling]) -> bool:
    """Whether each branch's words are rare in the others. If not, it is only a habit."""
    strays = 0
    values = {leaf.value for _, leaf in tree.leaves()}
    for _, leaf in tree.leaves():
        strays += sum(fillings[at].words in values - {leaf.value} for at in leaf.items)
    return strays <= len(fillings) / 7


def _places(sentences: Sequence[Sentence]) -> Iterator[list[_Filling]]:
    """The fillings of each place, between two tokens and a third, where the sentences differ."""
    places: dict[tuple[Token | None, ...], dict[int, _Filling]] = collections.defaultdict(dict)
    ambiguous = set()
    for number, sentence in enumerate(sentences):
        tokens = [None, None, *sentence.wording, None]
        for start in range(len(sentence.wording) + 1):
            for end in range(start, min(start + _MAX_WORDS, len(sentence.wording)) + 1):
                words = sentence.wording[start:end]
                if _goes_with_a_number(words, sentence.wording[end : end + 2]):
                    continue
                if all(isinstance(token, Word) for token in words) or _is_picked_name(words):
                    key = (*tokens[start : start + 2], tokens[end + 2])
                    frame = sentence.wording[:start], sentence.wording[end:]
                    filling = _Filling(number, start, end, words, frame)
                    first = places[key].setdefault(number, filling)
                    if first.start != start:
                        ambiguous.add(key)
    found: dict[tuple[_Filling, ...], int] = {}
    for key, by_sentence in places.items():
        fillings = tuple(by_sentence.values())
        counts = collections.Counter(filling.words for filling in fillings).most_common(2)
        if key in ambiguous or len(counts) < 2 or counts[1][1] < _MIN_SHARE * len(sentences):
            continue
        (usual, _), (other, count) = counts
        if usual[:1] != other[:1] and usual[-1:] != other[-1:]:  # Else a narrower place has it.
            found[fillings] = count
    yield from map(list, sorted(found, key=lambda fillings: -found[fillings])[:_MAX_PLACES])


def _goes_with_a_number(words: Wording, following: Wording) -> bool:
    """ "About" goes with its number's format, and "there were" with its being 1 or more. So neither
    can be chosen apart from the number."""
    facts = facts_of(following)
    if facts and not english.SINGULAR_VERBS.keys().isdisjoint(words_of(words)):
        return True
    is_rounded = any(fact.is_rounded for fact in facts)
    return is_rounded and not english.HEDGES.keys().isdisjoint(words_of(words))


def _is_picked_name(tokens: Wording) -> bool:
    """The texts may call one column otherwise than its heading does."""
    match tokens:
        case [Fact(formula=formula)]:
            return "name_of_" in formula or formula.startswith(
                ("nth(ranked((", "at_max((", "at_min((")
            )
    return False


def _is_free(filling: _Filling, taken: dict[tuple[int, int], Choice]) -> bool:
    return all(filling.end < start or end < filling.start for start, end in taken)


def _with_choices(sentence: Sentence, choices: dict[tuple[int, int], Choice]) -> Sentence:
    tokens = list(sentence.wording)
    for (start, end), choice in sorted(choices.items(), key=lambda item: item[0], reverse=True):
        tokens[start:end] = [choice]
    return dataclasses.replace(sentence, wording=tuple(tokens))
