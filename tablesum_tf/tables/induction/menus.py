"""Lists what one message's wording may turn on, and what it costs in bits to ask each."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from tablesum_tf.tables.alignment.evidence import Floats
from tablesum_tf.tables.alignment.families import Contents
from tablesum_tf.tables.alignment.spans import find_numbers
from tablesum_tf.tables.alignment.terms import enclosed
from tablesum_tf.tables.induction.quantities import Quantities
from tablesum_tf.tables.induction.questions import (
    BLANK,
    Question,
    emptiness,
    is_cell,
    is_ranked,
    is_within,
    stems,
)
from tablesum_tf.tables.schema.attributes import Category, Measured
from tablesum_tf.tables.schema.formulas import reference
from tablesum_tf.tables.schema.numbers import plain

# What it costs to name a quantity that the sentence states or names, one that those are made of,
# and any other.
_OWN_BITS, _RELATED_BITS, _OTHER_BITS = 0.5, 1.5, 3.5
# What each kind of question costs beyond its quantities.
_STRICTNESS_BITS = 0.1  # For > in place of >=.
_EQUALITY_BITS = 0.9
_LIMIT_BITS = 1.5
_RATIO_BITS = 2.5
_DIFFERENCE_BITS = 3.0
# Two quantities are compared only if their usual sizes are within this factor.
_COMPARABLE = 2.5
_MAX_FELLOWS = 4
_MIN_CORRELATION = 0.5
# If one is the smaller in fewer than one of so many rows, it is a part of the other or the like.
_ROWS_FOR_AN_EXCEPTION = 40
# A sentence with more facts than this is a list, and no comparison. A fixed number in it is a unit
# or the like, as in "per 100,000".
_MAX_OWN = 6
# Among more figures, a limit that several of them may have needs the words to show whose it is.
_MAX_FIGURES_FOR_A_LIMIT = 2
_SUGGESTED_BITS = 2.7
_MAX_QUANTITIES, _MAX_VALUES = 48, 12
_OF_OTHER_ROWS = ("previous(", "group_")


@dataclasses.dataclass
class Menu:
    """What may be asked of one message's rows.

    Attributes:
        fixed: Questions, with their costs in bits.
        scales: Quantities that may be cut at any limit, with their costs.
        edges: The questions on which wording turns so often that a wording is not trusted on a
            side where no example had it.
        signs: The edges that ask which way a stated change goes, or a figure beside a benchmark.
        spoken: The quantities that the message states or names.
        suggested: The questions and quantities that concern the message's own facts.
        ratios: The scales that divide a figure by one that it is compared with.
        unnamed: A question for each value of the categories that no text names.
    """

    fixed: dict[Question, float] = dataclasses.field(default_factory=dict)
    scales: dict[str, float] = dataclasses.field(default_factory=dict)
    edges: list[Question] = dataclasses.field(default_factory=list)
    signs: list[Question] = dataclasses.field(default_factory=list)
    spoken: list[str] = dataclasses.field(default_factory=list)
    suggested: set[Question | str] = dataclasses.field(default_factory=set)
    ratios: set[str] = dataclasses.field(default_factory=set)
    unnamed: list[Question] = dataclasses.field(default_factory=list)


class Menus:
    """`stated` are the texts' usual figures, and `named` all else that they give."""

    def __init__(
        self, quantities: Quantities, stated: Collection[str], named: Collection[str] = ()
    ) -> None:
        self._quantities, self._stated, self._named = quantities, list(stated), named
        self._comparable = functools.cache(lambda formulas: list(self._comparable_pairs(formulas)))
        self._fellows = functools.cache(self._likely_fellows)

    def __call__(
        self,
        own: Collection[str],
        words: Collection[str],
        may_compare: bool = True,
        is_verdict: bool = False,
    ) -> Menu:
        """For a message that states the formulas `own`, and has these `words`. Unless it
        `may_compare`, it is known to have none of the usual words for a comparison. One that
        `is_verdict` has no figures, and `own` are those that it may be about."""
        menu = Menu(unnamed=self._unnamed_categories())
        costs = self._costs(own, stems(" ".join(words)))
        menu.spoken = [formula for formula, bits in costs.items() if bits == _OWN_BITS]
        self._add_sizes(menu, costs, own)
        figures = list(filter(self._quantities.is_number, own))
        if is_verdict or len(figures) <= _MAX_OWN:
            limits = list(self._stated_limits(figures, words))
            menu.fixed |= dict.fromkeys(limits, _OWN_BITS)
            is_clear = len({question.left for question in limits}) == 1
            if is_verdict or is_clear or len(figures) <= _MAX_FIGURES_FOR_A_LIMIT:
                menu.edges += limits
        # The sign of a stated difference is reason enough for a word such as "late".
        is_signed = any((self._quantities.numbers(formula) < 0).any() for formula in figures)
        self._add_comparisons(menu, costs, own, may_compare and not is_signed)
        for formula, bits in costs.items():
            menu.fixed |= {question: bits + extra for question, extra in self._equalities(formula)}
        for is_empty in filter(None, map(emptiness, own)):
            menu.fixed[is_empty] = _OWN_BITS
            menu.edges += [is_empty, is_empty._replace(right="1")]
        self._normalize(menu)
        return menu

    def _add_sizes(self, menu: Menu, costs: Mapping[str, float], own: Collection[str]) -> None:
        """Of one number: its sign, whether it is 0 or 1, and any limit."""
        # Wording that changes from one week's group to the next has only drifted.
        keys = set(map(reference, self._quantities.contents.schema.group_columns))
        for formula in filter(self._quantities.is_number, costs):
            if formula.startswith(_OF_OTHER_ROWS) and formula not in own:
                continue
            if formula not in keys:
                menu.scales[formula] = costs[formula] + _LIMIT_BITS
            for question in self._special_values(formula):
                is_equality = question.sign == "=="
                menu.fixed[question] = costs[formula] + (_EQUALITY_BITS if is_equality else 0)
                # "No sensor failed" names its column, though it states no figure of it.
                is_named = costs[formula] == _OWN_BITS and question.limit == 0
                if formula in own or (is_named and is_equality):
                    menu.edges.append(question)
                if formula in own and question.is_comparison:
                    menu.signs.append(question)

    def _add_comparisons(
        self, menu: Menu, costs: Mapping[str, float], own: Collection[str], is_comparing: bool
    ) -> None:
        """Of two numbers or dates: which is larger, whether they tie, and by how much."""
        quantities = self._quantities
        for a, b in self._comparable(tuple(costs)):
            bits = self._comparison_bits(a, b, costs, own, is_comparing)
            menu.fixed[Question(a, ">=", b)] = bits
            if (quantities.numbers(a) == quantities.numbers(b)).any():
                menu.fixed[Question(a, ">", b)] = bits + _STRICTNESS_BITS
            is_edge = bits < _OWN_BITS + _RELATED_BITS and not self._is_difference(a, b, own)
            if is_edge and (costs[a] == costs[b] or self._is_benchmark(a, b)):
                are_counts = all(side in own and quantities.is_whole(side) for side in (a, b))
                if are_counts or self._often_tie(a, b):
                    menu.fixed[Question(a, "==", b)] = bits + _EQUALITY_BITS
                    menu.edges.append(Question(a, "==", b))
                menu.edges.append(Question(a, ">=", b))
                if self._is_benchmark(a, b):
                    menu.signs.append(Question(a, ">=", b))
            if bits <= _SUGGESTED_BITS:
                menu.scales[f"{enclosed(a)} - {enclosed(b)}"] = bits + _DIFFERENCE_BITS
                if not quantities.is_date(a):
                    ratios = [f"{enclosed(a)} / {enclosed(b)}", f"{enclosed(b)} / {enclosed(a)}"]
                    menu.scales |= dict.fromkeys(ratios, bits + _RATIO_BITS)
                    menu.ratios.update(ratios)

    def _normalize(self, menu: Menu) -> None:
        """The more there is to ask, the more each question costs. Those that the message's own
        facts suggest share half of the chance, and the rest the other half. One that all rows
        answer alike is no rival, and takes none."""
        every = [bits for question, bits in menu.fixed.items() if self._parts_rows(question)]
        every += menu.scales.values()
        own_mass = sum(2**-bits for bits in every if bits <= _SUGGESTED_BITS)
        other_mass = sum(2**-bits for bits in every) - own_mass

        def normalized(bits: float) -> float:
            mass = own_mass if bits <= _SUGGESTED_BITS else other_mass
            return bits + math.log2(max(2 * mass, 1))

        costs: list[tuple[Question | str, float]] = [*menu.fixed.items(), *menu.scales.items()]
        menu.suggested = {asked for asked, bits in costs if bits <= _SUGGESTED_BITS}
        menu.fixed = {question: normalized(bits) for question, bits in menu.fixed.items()}
        menu.scales = {formula: normalized(bits) for formula, bits in menu.scales.items()}

    def _parts_rows(self, question: Question) -> bool:
        answers = self._quantities.answers(question)
        return bool((answers == 0).any() and (answers == 1).any())

    def _stated_limits(self, figures: Sequence[str], words: Collection[str]) -> Iterator[Question]:
        """A fixed number beside a figure, as in "the 60-second standard", may be its limit."""
        limits = {number.value for word in words for number in find_numbers(word)} - {0, 1}
        if "%" in words:
            limits |= {limit / 100 for limit in limits}
        if "half" in words:
            limits.add(0.5)
        for formula, limit in itertools.product(figures, sorted(limits)):
            numbers = self._quantities.numbers(formula)
            if np.nanmin(numbers) < limit < np.nanmax(numbers):
                yield Question(formula, ">=", plain(limit))
                if (numbers == limit).any():
                    yield Question(formula, ">", plain(limit))

    def _comparison_bits(
        self, a: str, b: str, costs: Mapping[str, float], own: Collection[str], is_comparing: bool
    ) -> float:
        """A figure beside its target or the like is suggested even if the sentence has only one of
        them, unless it has many such fellows, as the parts of a whole do. The two must move
        together, or else the sentence `is_comparing` something."""
        if b.startswith(_OF_OTHER_ROWS):
            are_ranked = f"rank({a})" in own and b == f"group_mean({a})"
            return 2 * _OWN_BITS if are_ranked else costs[a] + min(costs[b], _RELATED_BITS + 1)
        cheaper, dearer = sorted([costs[a], costs[b]])
        is_part = is_within(a, b) or is_within(b, a)
        if dearer == _OWN_BITS and not is_part and set(own) == {a, b}:
            return cheaper + dearer
        other = b if costs[a] == cheaper else a
        is_likely = (is_comparing and not is_ranked(other)) or self._move_together(a, b)
        is_short = len(own) <= _MAX_OWN or ({a, b} <= set(own) and self._move_together(a, b))
        if is_part or not is_likely or not is_short:
            return cheaper + dearer + 1
        for centre, fellow in ((a, b), (b, a)):
            likely = self._fellows(centre, tuple(costs))
            if costs[centre] == _OWN_BITS and fellow in likely and len(likely) <= _MAX_FELLOWS:
                return cheaper + min(dearer, 1)
        return cheaper + dearer + 1

    def _often_tie(self, a: str, b: str) -> bool:
        return bool(
            np.mean(self._quantities.numbers(a) == self._quantities.numbers(b))
            > 1 / _ROWS_FOR_AN_EXCEPTION
        )

    def _is_benchmark(self, a: str, b: str) -> bool:
        """A difference moves with what it is made of, but is no target for it."""
        return " - " not in f"{a} {b}" and self._move_together(a, b)

    def _likely_fellows(self, centre: str, formulas: tuple[str, ...]) -> set[str]:
        """What it may be compared with. Beside last year's visits, this year's visits are not
        compared with the takings. And what the texts state is likelier than what they never do."""
        pairs = (pair for pair in self._comparable(formulas) if centre in pair)
        fellows = {formula for pair in pairs for formula in pair} - {centre}
        fellows = {fellow for fellow in fellows if self._move_together(centre, fellow)} or fellows
        namesakes = {fellow for fellow in fellows if _are_namesakes(centre, fellow)}
        return namesakes | (fellows.intersection(self._stated) or fellows)

    def _move_together(self, a: str, b: str) -> bool:
        if _are_namesakes(a, b):
            return True
        both = np.stack([self._quantities.numbers(a), self._quantities.numbers(b)])
        both = both[:, np.isfinite(both).all(axis=0)]
        if both.shape[1] < 2 or not np.ptp(both, axis=1).all():
            return True  # A constant beside a figure is its limit.
        return bool(np.corrcoef(*both).min() > _MIN_CORRELATION)

    def _unnamed_categories(self) -> list[Question]:
        """For each value of the categories that no text names."""
        costs = self._costs((), ())
        unnamed = [f for f in costs if is_cell(f) and f not in self._named]
        questions = (question for formula in unnamed for question, _ in self._equalities(formula))
        return [question for question in questions if question.sign != BLANK]

    def _costs(self, own: Collection[str], words: Collection[str]) -> dict[str, float]:
        contents, schema = self._quantities.contents, self._quantities.contents.schema
        cells = [cell.formula for cell in contents.cells if not _is_found(contents, cell.formula)]
        for kind, index in contents.common:
            attribute = schema.attributes[index]
            is_single = kind not in contents.repeated and attribute.name != attribute.formula
            if is_single and not isinstance(attribute, Measured):
                is_filled = all(
                    v.text for v in self._quantities.values(contents.reference(kind, index))
                )
                if isinstance(attribute, Category) or not is_filled:
                    cells.append(contents.reference(kind, index))
        costs = dict.fromkeys(own, _OWN_BITS)
        own_names = [stems(formula) for formula in own if formula in cells]
        for formula in [*cells, *self._stated]:
            # Beside `days on market`, the word "city" is enough to name `city days on market`.
            name = stems(formula)
            name = name.difference(*(part for part in own_names if part < name))
            if formula in cells and name and name <= set(words):
                bits = _OWN_BITS
            else:
                is_part = any(is_within(formula, whole) for whole in own)
                bits = _RELATED_BITS if is_part else _OTHER_BITS
            costs.setdefault(formula, bits)
        for formula, bits in list(costs.items()):
            if formula in cells and self._quantities.is_number(formula):
                if schema.group_columns:
                    costs.setdefault(f"group_mean({formula})", max(bits, _RELATED_BITS) + 2)
                if schema.series_columns:
                    costs.setdefault(f"previous({formula})", max(bits, _RELATED_BITS) + 2)
        return dict(sorted(costs.items(), key=lambda item: item[1])[:_MAX_QUANTITIES])

    def _special_values(self, formula: str) -> Iterator[Question]:
        numbers = self._quantities.numbers(formula)
        if formula.startswith("group_count("):
            return
        if formula.startswith("rank("):  # "The largest" is not "the first largest".
            yield Question(formula, "==", "1")
            return
        yield Question(formula, "==", "0")
        if " - " in formula or (numbers < 0).any():
            yield Question(formula, ">", "0")
        if self._quantities.is_whole(formula):
            yield Question(formula, "==", "1")
            if (numbers < 0).any():
                yield Question(formula, "==", "-1")

    def _comparable_pairs(self, formulas: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Pairs of dates, and pairs of numbers whose ranges overlap."""
        measured = [
            f for f in formulas if self._quantities.is_number(f) or self._quantities.is_date(f)
        ]
        measured = [formula for formula in measured if not formula.startswith("rank(")]
        # A figure comes before what it is compared with: a total before a cell, and sales before
        # the target that stands to their right.
        order = {cell.formula: at for at, cell in enumerate(self._quantities.contents.cells)}
        measured.sort(key=lambda formula: order.get(formula, -1))
        for a, b in itertools.combinations(measured, 2):
            first, second = self._quantities.numbers(a), self._quantities.numbers(b)
            if np.nanmin(first) > np.nanmax(second) or np.nanmin(second) > np.nanmax(first):
                continue
            if any(
                " / " in x
                and self._quantities.is_whole(y)
                and _is_a_share(self._quantities.numbers(x))
                for x, y in ((a, b), (b, a))
            ):
                continue
            sizes = sorted(float(np.nanmedian(np.abs(numbers))) for numbers in (first, second))
            rarer = min((first > second).sum(), (first < second).sum())
            is_ordered = rarer < len(first) // _ROWS_FOR_AN_EXCEPTION
            are_ranked = is_ranked(a) and is_ranked(b)
            # A figure of another row is compared only with the row's own.
            is_own = is_within(a, b) or is_within(b, a)
            if any(f.startswith(_OF_OTHER_ROWS) for f in (a, b)) and not is_own:
                continue
            if sizes[1] <= _COMPARABLE * sizes[0] and not is_ordered and not are_ranked:
                yield (b, a) if is_within(b, a) else (a, b)

    def _is_difference(self, a: str, b: str, own: Collection[str]) -> bool:
        """Whether the sign of a stated figure says the same as their comparison."""
        cells = self._quantities.cells
        order = np.sign(self._quantities.numbers(a) - self._quantities.numbers(b))
        signs = (
            np.sign(self._quantities.numbers(formula)) * order
            for formula in own
            if " - " in formula and cells(formula) >= cells(a) | cells(b)
        )
        return any(not ((product > 0).any() and (product < 0).any()) for product in signs)

    def _equalities(self, formula: str) -> Iterator[tuple[Question, float]]:
        texts = [value.text for value in self._quantities.values(formula)]
        if "" in texts and any(texts) and is_cell(formula):
            yield Question(formula, BLANK), 0
        if (
            self._quantities.is_number(formula)
            or self._quantities.is_date(formula)
            or emptiness(formula)
        ):
            return
        values, counts = np.unique([t for t in texts if t and '"' not in t], return_counts=True)
        for at in np.argsort(-counts, kind="stable")[:_MAX_VALUES]:
            if counts[at] > 1:
                yield Question(formula, "==", f'"{values[at]}"'), 1 + math.log2(len(values))


def _are_namesakes(a: str, b: str) -> bool:
    """Whether one's heading extends the other's, as `visits before` does `visits`."""
    first, second = (set(re.findall(r"[^\W_]+", formula.lower())) for formula in (a, b))
    return is_cell(a) and is_cell(b) and (first < second or second < first)


def _is_a_share(numbers: Floats) -> bool:
    return bool(np.nanmax(np.abs(numbers)) <= 1)


def _is_found(contents: Contents, cell: str) -> bool:
    """Whether it is a computed value that is named by its formula, and is asked of as that."""
    schema = contents.schema
    found = (
        at for at in schema.formulas if schema.attributes[at].name == schema.attributes[at].formula
    )
    return any(contents.reference(schema.type_of(index), index) == cell for index in found)
