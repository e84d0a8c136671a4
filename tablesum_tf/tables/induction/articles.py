"""Finds the names that take "the", as "the Netherlands" does among "Spain" and "Chile".

Left in the wording, such an article would seem to turn on some figure of its row.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from tablesum_tf.tables.copying.formats import TextFormat
from tablesum_tf.tables.induction.sentences import Fact, Sentence, Token, Wording, words_of

# The name must predict the article with at most this share of the errors that the next word makes,
# and put right so many mentions.
_MAX_ERROR_SHARE = 0.5
_MIN_PUT_RIGHT = 4


class Articles:
    """Attributes:
    formulas: Those whose article goes with the name that they give.
    names: The cells that take it, but for those that a template cannot list.
    """

    def __init__(self, sentences: Sequence[Sentence] = ()) -> None:
        mentions = collections.defaultdict(list)
        sequels = collections.defaultdict(list)
        for sentence in sentences:
            for fact, has_article, sequel in _names_in(sentence.wording):
                mentions[fact.formula].append((fact.cell, has_article))
                sequels[fact.formula].append((sequel, has_article))
        mixed = {f: own for f, own in mentions.items() if len({has for _, has in own}) == 2}
        counts = collections.Counter(itertools.chain(*mixed.values()))
        self.formulas = set()
        for formula, own in mixed.items():
            # In "the agency channel led", the article belongs to the wording.
            uses = collections.Counter(sequels[formula])
            by_wording = sum(min(uses[s, True], uses[s, False]) for s in {s for s, _ in uses})
            # Each mention is predicted from the name's others.
            by_name = sum(
                (counts[name, True] - has > counts[name, False] - (not has)) != has
                for name, has in own
            )
            if by_name <= min(_MAX_ERROR_SHARE * by_wording, by_wording - _MIN_PUT_RIGHT):
                self.formulas.add(formula)
        names = {name for formula in self.formulas for name, _ in mixed[formula]}
        self.names = sorted(
            name
            for name in names
            if counts[name, True] > counts[name, False] and {'"', "|"}.isdisjoint(name)
        )

    def removed(self, sentence: Sentence) -> Sentence:
        tokens: list[Token] = []
        for token in sentence.wording:
            is_such_a_name = isinstance(token, Fact) and token.formula in self.formulas
            if is_such_a_name and _ends_in_article(tokens):
                assert isinstance(token, Fact)
                token = dataclasses.replace(token, is_spaced=tokens.pop().is_spaced)
            tokens.append(token)
        return dataclasses.replace(sentence, wording=tuple(tokens))


def _names_in(wording: Wording) -> Iterator[tuple[Fact, bool, Wording]]:
    """Each name, whether "the" comes before it, and the token after it."""
    for at, token in enumerate(wording):
        if isinstance(token, Fact) and token.formula and isinstance(token.format, TextFormat):
            yield token, _ends_in_article(wording[:at]), wording[at + 1 : at + 2]


def _ends_in_article(tokens: Sequence[Token]) -> bool:
    return words_of(tuple(tokens[-1:])) == ["the"]
