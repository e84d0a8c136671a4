"""Groups the sentences that say the same thing in other words, or its opposite.

Such sentences share their figures, and no text has two of them.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

import numpy as np

from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import Question, absence, is_cell, is_within, stems
from tablesum_tf.tables.induction.sentences import Sentence

# Two groups are alternatives if at most this share of the smaller's texts have both.
_MAX_TOGETHER = 0.15
# Two sentences stay apart if they are more than so many times as common as one that says both.
_RUNS_FOR_A_WHOLE = 8
_LIKENESSES = (0.55, 0.3, 0.0)
_LIKENESS_OF_A_PART = 0.01
# A longer sentence that only one text has says more than "there were none".
_MAX_TOKENS_OF_A_CASE = 10


@dataclasses.dataclass
class Message:
    """`topic` has the figures that a verdict such as "The batch fails." is likely to be on."""

    sentences: list[Sentence]
    topic: Sequence[str] = ()

    @property
    def rows(self) -> set[int]:
        return {sentence.row for sentence in self.sentences}

    @property
    def figures(self) -> set[str]:
        return {formula for sentence in self.sentences for formula in sentence.figures}

    @property
    def formulas(self) -> list[str]:
        """Of all its facts, the commonest first."""
        facts = (fact.formula for sentence in self.sentences for fact in sentence.facts)
        return [formula for formula, _ in collections.Counter(facts).most_common() if formula]

    @property
    def words(self) -> set[str]:
        return {word for sentence in self.sentences for word in sentence.words}

    @property
    def position(self) -> float:
        positions, weights = zip(*((s.position, s.weight) for s in self.sentences), strict=True)
        return float(np.average(positions, weights=weights))

    def excludes(self, other: "Message") -> bool:
        return len(self.rows & other.rows) <= _MAX_TOGETHER * len(other.rows)


def with_runs_joined(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Two sentences in a row count as one, if other texts say in one what they say."""
    by_figures = collections.defaultdict(list)
    for sentence in sentences:
        by_figures[sentence.figures].append(sentence)
    joined: list[Sentence] = []
    for sentence in sentences:
        first = joined[-1] if joined else None
        is_next = first and first.row == sentence.row and not sentence.breaks
        if first and is_next and first.figures and _are_one(first, sentence, by_figures):
            joined[-1] = first.followed_by(sentence)
        else:
            joined.append(sentence)
    return joined


def _are_one(
    first: Sentence, second: Sentence, by_figures: Mapping[frozenset[str], Sequence[Sentence]]
) -> bool:
    if second.figures - first.figures:
        wholes = by_figures.get(first.figures | second.figures, ())
        return len(wholes) * _RUNS_FOR_A_WHOLE >= len(by_figures[first.figures])
    # "It was below the average." has no figure, but its words are in the others' sentence.
    own = second.stems - first.stems
    fuller = [f for f in by_figures if f & first.figures and f - first.figures]
    wholes = [sentence for figures in fuller for sentence in by_figures[figures]]
    sharing = [s for s in wholes if 2 * len(own & s.stems) > len(own)]
    is_common = len(sharing) * _RUNS_FOR_A_WHOLE >= len(by_figures[first.figures])
    return not second.facts and bool(sharing) and is_common


def find_messages(sentences: Sequence[Sentence], quantities: Quantities) -> list[Message]:
    """In the order in which the texts have them."""
    messages: list[Message] = []
    groups = _groups(_by_figures(sentences))
    # Those with mostly the same figures join first, before a distant one takes their text's place.
    for least in _LIKENESSES:
        seeds = {id(group): group.sentences[0].figures for group in groups}
        messages = []
        for group in groups:
            own = seeds[id(group)]
            likeness = [_likeness(own, seeds[id(message)]) for message in messages]
            fellows = [
                at for at, m in enumerate(messages) if likeness[at] > least and m.excludes(group)
            ]
            best = max(fellows, key=likeness.__getitem__, default=None)
            _join(messages, group, None if best is None else messages[best])
        groups = sorted(messages, key=lambda message: -sum(s.weight for s in message.sentences))
    with_figures = list(messages)
    # A sentence with nothing but a slip may belong anywhere.
    for group in _groups((s.wording, s) for s in sentences if not s.figures and s.is_explained):
        home = _special_case_of(group, with_figures, quantities)
        # "The campaign beat its goal." is the short form of "It beat its goal of $5,000."
        least = len(stems(" ".join(group.words))) / 2
        longer = [m for m in with_figures if m.excludes(group) and _overlap(m, group) > least]
        if not home and len(group.rows) > 1:
            home = max(longer, key=lambda message: _overlap(message, group), default=None)
        akin = [
            message
            for message in messages
            if not message.figures and message.excludes(group) and _are_akin(message, group)
        ]
        _join(messages, group, home or max(akin, key=lambda m: _overlap(m, group), default=None))
    # "No carrier is on record" is the special case of a message that has only a name.
    for group in [message for message in messages if not message.formulas]:
        named = [message for message in messages if message.formulas and not message.figures]
        if home := _special_case_of(group, named, quantities):
            messages.remove(group)
            home.sentences += group.sentences
    # "It made less than the average" may fill just the texts that lack "It beat the average of 80".
    texts = len({sentence.row for sentence in sentences})
    for group in [message for message in messages if not message.figures and len(message.rows) > 1]:
        for home in with_figures:
            fills_the_rest = len(home.rows | group.rows) >= (1 - _MAX_TOGETHER) * texts
            if (
                len(home.rows) > 1
                and fills_the_rest
                and home.excludes(group)
                and _overlap(home, group)
            ):
                messages.remove(group)
                home.sentences += group.sentences
                break
    for message in messages:
        message.topic = _topic(message, sentences)
    return sorted(messages, key=lambda message: message.position)


def _topic(message: Message, sentences: Sequence[Sentence]) -> list[str]:
    own = set(map(id, message.sentences))
    counts = collections.Counter(
        formula
        for before, sentence in itertools.pairwise(sentences)
        if id(sentence) in own and before.row == sentence.row
        for formula in sorted(before.figures)
    )
    near = [formula for formula, count in counts.items() if 4 * count >= len(message.sentences)]
    # A verdict is often on a share or a rate, wherever that stands.
    ratios = collections.Counter(f for s in sentences for f in sorted(s.figures) if " / " in f)
    usual = [formula for formula, count in ratios.items() if 2 * count >= len(message.sentences)]
    # Or it names its figure: "Availability is below the 97% guarantee."
    words = stems(" ".join(message.words))
    figures = collections.Counter(formula for s in sentences for formula in sorted(s.figures))
    named = [f for f, count in figures.items() if is_cell(f) and stems(f) & words and count > 1]
    return list(dict.fromkeys([*near, *usual, *named]))


def _likeness(figures: Set[str], others: Set[str]) -> float:
    """ "Up from 90" and "up by 10" have no figure in common, but one is made of the other."""
    pairs = itertools.product(figures, others)
    if figures.isdisjoint(others) and any(is_within(a, b) or is_within(b, a) for a, b in pairs):
        return _LIKENESS_OF_A_PART
    return len(figures & others) / len(figures | others)


def _by_figures(sentences: Sequence[Sentence]) -> Iterator[tuple[object, Sentence]]:
    """A second sentence with the same figures in one text says something else."""
    seen = collections.Counter[tuple[int, frozenset[str]]]()
    for sentence in sentences:
        if sentence.figures:
            seen[sentence.row, sentence.figures] += 1
            yield (sentence.figures, seen[sentence.row, sentence.figures]), sentence


def _groups(keyed: Iterable[tuple[object, Sentence]]) -> list[Message]:
    """The weightiest first."""
    groups = collections.defaultdict(list)
    for key, sentence in keyed:
        groups[key].append(sentence)
    by_weight = sorted(groups.values(), key=lambda group: -sum(s.weight for s in group))
    return list(map(Message, by_weight))


def _join(messages: list[Message], group: Message, home: Message | None) -> None:
    if home:
        home.sentences += group.sentences
    else:
        messages.append(group)


def _overlap(message: Message, group: Message) -> int:
    """The stems of the group's words that the message has in its words or columns, and the
    fixed numbers that both have."""
    known = stems(" ".join([*message.words, *message.formulas]))
    numbers = [word for word in group.words & message.words if word[:1].isdigit()]
    return len(stems(" ".join(group.words)) & known) + len(numbers)


def _are_akin(message: Message, group: Message) -> bool:
    """Without figures, a shared word or name must show it, or else their place in the text."""
    if _overlap(message, group) or set(message.formulas) & set(group.formulas):
        return True
    return len(group.rows) > 1 and abs(message.position - group.position) < 0.15


def _special_case_of(
    group: Message, messages: Sequence[Message], quantities: Quantities
) -> Message | None:
    """The message for which the group stands when a figure is 0 or 1, or a list or cell is empty,
    as "Nobody complained" does."""
    rows = sorted(group.rows)
    if len(rows) == 1 and len(group.sentences[0].wording) > _MAX_TOKENS_OF_A_CASE:
        return None
    homes = []
    for message in filter(lambda message: message.excludes(group), messages):
        for formula in message.formulas:
            cases = list(filter(None, [absence(formula)]))
            if quantities.is_number(formula):
                cases += [Question(formula, "==", "0"), Question(formula, "==", "1")]
            for case in cases:
                if np.mean(quantities.answers(case)[rows] == 1) >= 1 - _MAX_TOGETHER:
                    homes.append(message)
    likely = [home for home in homes if _overlap(home, group)]
    # With no word in common, there must be no other candidate. And it takes two examples, or a
    # message that no other text lacks.
    if not likely and len({id(home) for home in homes}) == 1:
        texts = len({row for message in (*messages, group) for row in message.rows})
        likely = homes if len(rows) > 1 or len(homes[0].rows) == texts - 1 else []
    return max(likely, key=lambda home: _overlap(home, group), default=None)
