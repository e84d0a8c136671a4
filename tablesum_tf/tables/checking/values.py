"""Judges a text's figures and names: which fact each is meant to be, and whether it is."""

import collections
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.odds import cues
from tablesum_tf.tables.alignment.spans import WrittenNumber, find_numbers
from tablesum_tf.tables.checking.claims import Claim, Verdict, unbacked
from tablesum_tf.tables.checking.facts import Facts, entries_of, rounded
from tablesum_tf.tables.checking.passages import (
    FIGURE,
    NAME,
    RENDERED,
    Passage,
    Term,
    spelling_label,
    spelling_of,
)
from tablesum_tf.tables.checking.precedents import Context, Expectation, Precedent, Precedents
from tablesum_tf.tables.copying.formats import DateFormat, NumberFormat
from tablesum_tf.tables.induction.english import HEDGES
from tablesum_tf.tables.induction.questions import stems
from tablesum_tf.tables.schema.attributes import Number, parse_number
from tablesum_tf.tables.schema.formulas import CellIndex

# The label of a value that no fact fits.
_UNEXPLAINED = "?"
_ANY = "*"  # Every value has this label, so its support is the most that any can have.
_YEAR = re.compile(r"(19|20)\d\d")
# A fact is expected with this much support. Less is enough to say what a false value stands for.
_EXPECTED, _HINTED = 0.5, 0.25
# A fact that fits stands, if it has this share of the expected one's support.
_RIVAL = 0.45
# How similar the nearest precedent must be: to call a value right; to call one wrong that some fact
# fits; and to do so though the text has the expected fact elsewhere.
_KNOWN, _SIMILAR, _SAME = 0.55, 0.62, 0.8
# A precedent this similar shares a word or so, which counts only beside other evidence.
_FAINT = 0.25
# A value is from outside the table if so many of its precedents are.
_OUTSIDE = 0.6
# No other figure may take the place of one that so many of them have.
_FIXED = 0.75
# Where a larger share of all the figures have no cell, they are errors rather than outside facts.
_MAX_OUTSIDE = 0.5
# A figure needs no cell only if about this share of the texts have one in its place.
_HABIT = 0.06
# A fact that this share of the trusted texts give is missed where a text lacks it.
_USUAL = 0.8
# A heading names a figure from so many terms before it, as in "a plan of $".
_HEADING_REACH = 3
# One figure is mistaken for another only within this factor.
_ALIKE = 4
# With more cells than this, some sum or ratio of two would fit any figure.
_MAX_OPERANDS = 12
# Two cells that differ by more than this factor are of different things, which nobody adds.
_ADDABLE = 30
_UNITS = (1000, 1_000_000)  # As tonnes are of kilograms, and "$1.2m" of dollars.


class ValueJudge:
    def __init__(self, aligner: Aligner, passages: Sequence[Passage]) -> None:
        self._aligner, self._constants = aligner, aligner.contexts.get("constants", ())
        precedents: dict[str, list[Precedent[str]]] = {FIGURE: [], NAME: []}
        for passage in passages:
            for term, context in passage.values():
                precedent = Precedent(context, _labels(term), bool(passage.is_trusted))
                precedents[term.text].append(precedent)
        self._precedents = {kind: Precedents(own) for kind, own in precedents.items()}
        stated = [_stated(passage) for passage in passages if passage.is_trusted]
        counts = collections.Counter(itertools.chain(*stated))
        self._ever_stated = {label for label, n in counts.items() if n > _HABIT * len(stated)}
        written = [passage for passage in passages if passage.table.place != RENDERED]
        self._written, self._examples = len(written), sum(bool(p.is_trusted) for p in written)
        figures = [term for p in written for term, _ in p.values() if self._needs_a_cell(p, term)]
        self._allows_outside = sum(not t.fitting for t in figures) <= _MAX_OUTSIDE * len(figures)
        self._usual = [label for label, n in sorted(counts.items()) if n >= _USUAL * len(stated)]

    def __call__(self, passage: Passage) -> list[Claim]:
        """Also settles each term's `cell`."""
        claims = []
        for term, context in passage.values():
            if claim := self._judge(passage, term, context):
                claims += _with_hedge(passage, term, claim)
        return [*claims, *_omissions(passage)]

    def _judge(self, passage: Passage, term: Term, context: Context) -> Claim | None:
        facts, precedents = passage.facts, self._precedents[term.text]
        overall, trusted = precedents.expect(context, _labels(term), passage.is_trusted)
        # Many false values in one place must not pass for a habit that the examples do not have.
        is_habit = overall.precedents >= _HABIT * self._written
        if not term.fitting and trusted.similarity >= _SIMILAR:
            is_same = bool(term.number) and trusted.similarity >= _SAME
            if is_same or _best(passage, term, trusted.support)[0] >= _EXPECTED:
                overall, is_habit = trusted, trusted.precedents >= _HABIT * self._examples
        support, cell = _best(passage, term, overall.support)
        own = {label: overall.support.get(label, 0.0) for label in sorted(term.labels)}
        spelling = spelling_label(passage.written(term))
        as_wording = own.pop(spelling)
        own_support, own_cell = _best(passage, term, own)
        if term.number and own_cell and cell not in term.fitting:
            # On a sold-out day, seats and tickets both fit. That is no evidence for "seats".
            own_support = min(own_support, overall.support[_ANY] - support)
        # Nor may a file whose texts all misplace a figure teach that it belongs there.
        is_examples_wording = trusted.support.get(spelling, 0) >= _OUTSIDE
        may_be_displaced = term.number and term.fitting and not is_examples_wording
        if may_be_displaced and (displaced := self._displaced(passage, term, trusted)):
            return self._wrong(passage, term, displaced)
        if term.number:
            is_wording = is_habit and (as_wording >= _OUTSIDE or self._allows_outside)
        else:
            is_wording = as_wording >= _OUTSIDE or not self._missing(passage, is_number=False)
        if is_wording and as_wording > max(_HINTED, support):
            return _fixed(term) if term.number else None
        is_known = overall.similarity >= _KNOWN
        if own_cell and is_known and own_support >= max(_HINTED, _RIVAL * support):
            term.cell = own_cell
            if facts.is_set_against_another(own_cell, passage.clause_after(term)):
                term.is_guessed = True
                reason = f"{facts.described([own_cell])}, but the text compares with another cell."
                return _unchecked(term, reason, [facts.shown(own_cell)])
            reason = f"{facts.described([own_cell])}."
            return Claim(term.start, term.end, Verdict.RIGHT, reason, [facts.shown(own_cell)])
        is_sure = support >= _EXPECTED and overall.similarity >= _SIMILAR
        is_sure &= own_support < _RIVAL * support
        # A text seldom gives a fact twice, so if it has the expected one, this may well be another.
        if cell and (term.fitting or term.number) and _states(passage, cell):
            is_sure &= overall.similarity >= _SAME
        if term.number:
            return self._figure(passage, term, term.number, overall, is_sure, is_habit)
        if cell and _is_only_out_of_order(passage, term, cell):
            return _unchecked(term, "The list has it in another place than its rank.")
        is_absent = cell is not None and not _states(passage, cell)
        if cell and is_sure and (term.columns or is_absent):
            return self._wrong(passage, term, cell)
        return self._name(
            passage, term, overall, cell if is_absent and support >= _HINTED else None
        )

    def _figure(
        self,
        passage: Passage,
        term: Term,
        number: WrittenNumber,
        expectation: Expectation[str],
        is_sure: bool,
        is_habit: bool,
    ) -> Claim | None:
        support, cell = _best(passage, term, expectation.support)
        if cell and support >= _HINTED and _is_bound(passage, term, number):
            return _unchecked(term, "It only says that the figure is too small to show.")
        # A number in words is compared only with a whole one.
        if cell and is_sure and not (number.is_word and "." in passage.facts.text(cell)):
            return self._wrong(passage, term, cell)
        if term.fitting:
            if len(term.fitting) == 1:
                term.cell, term.is_guessed = next(iter(term.fitting)), True
            return _found(passage, term)
        written = passage.written(term)
        if self._is_constant(passage, term) and (is_habit or expectation.similarity < _SAME):
            return _fixed(term)
        if _YEAR.fullmatch(written) and support < _HINTED:
            return _unchecked(term, "It seems to be a year, which the table does not have.")
        if is_habit and not number.is_word and (usual := _usual_spelling(expectation)):
            if number.value in (other.value for other in find_numbers(usual)):
                return _fixed(term)
            reason = f"It says {written}, where the usual wording has {usual}."
            return Claim(term.start, term.end, Verdict.WRONG, reason, (), "unsupported_number")
        is_outside = expectation.support.get(_UNEXPLAINED, 0) >= _OUTSIDE
        if number.is_word or (is_outside and is_habit and self._allows_outside):
            return _unchecked(term, "The table has no such figure to compare it with.")
        if number.value and (formula := _arithmetic(passage.facts, term, number)):
            return _unchecked(term, f"No cell has it. It may be {formula}.")
        if cell and support >= _HINTED:
            return self._wrong(passage, term, cell)
        return unbacked(passage.text, term.start, term.end)

    def _is_constant(self, passage: Passage, term: Term) -> bool:
        cue = cues(passage.text, term.start, term.end)[0]
        return [cue, passage.written(term)] in self._constants

    def _needs_a_cell(self, passage: Passage, term: Term) -> bool:
        return bool(term.number and not term.number.is_word) and not self._is_constant(
            passage, term
        )

    def _missing(self, passage: Passage, is_number: bool) -> list[CellIndex]:
        """The figures, or names, that the trusted texts usually give and this one does not."""
        facts = passage.facts
        cells = (facts.cells[label] for label in self._usual if label in facts.cells)
        return [
            cell
            for cell in cells
            if isinstance(facts.schema.attributes[cell[1]], Number) == is_number
            and not _states(passage, cell)
        ]

    def _displaced(
        self, passage: Passage, term: Term, trusted: Expectation[str]
    ) -> CellIndex | None:
        """In new wording: a usual figure of like size that is missing, though its heading stands by
        this one; or though this one repeats another; or though the examples never give this one,
        and have the missing one in the most similar place."""
        missing = self._missing(passage, is_number=True)
        if not missing:
            return None
        _, nearest = _best(passage, term, trusted.support)
        if nearest in term.fitting and trusted.similarity >= _FAINT:
            return None
        facts, terms = passage.facts, list(itertools.chain(*passage.sentences))
        is_new = trusted.similarity >= _FAINT and self._ever_stated.isdisjoint(term.labels)
        at = next(at for at, other in enumerate(terms) if other is term)
        around = stems(" ".join(t.text for t in terms[max(at - _HEADING_REACH, 0) : at + 2]))

        def is_named(cell: CellIndex) -> bool:
            return set() < stems(facts.schema.attributes[cell[1]].name) <= around

        if any(
            stems(facts.name(cell)) & around - stems(facts.name(missing[0]))
            for cell in term.fitting
        ):
            return None
        repeats = [t for t in terms if t is not term and t.fitting.keys() == term.fitting.keys()]
        size = max(abs(parse_number(facts.text(cell)) or 0) for cell in term.fitting)
        for cell in missing:
            is_alike = size / _ALIKE < abs(parse_number(facts.text(cell)) or 0) < size * _ALIKE
            if is_alike and (is_named(cell) or repeats or (is_new and cell == nearest)):
                return cell
        return None

    def _name(
        self, passage: Passage, term: Term, expectation: Expectation[str], hinted: CellIndex | None
    ) -> Claim | None:
        """One whose place does not settle what it is. It is wrong if it seems to have pushed the
        table's own name out of the text."""
        facts = passage.facts
        if term.fitting:
            return _found(passage, term)
        usual = self._missing(passage, is_number=False)
        if usual or expectation.support.get(_UNEXPLAINED, 0) < _OUTSIDE:
            own = [c for c in facts.labels if c[1] in term.columns - facts.schema.formulas.keys()]
            if term.columns:
                candidates = [cell for cell in [hinted, *usual] if cell and cell[1] in term.columns]
            elif any(sentence[0] is term for sentence in passage.sentences):
                # Any word has a capital there, so it takes two, or a place where such words vary.
                is_varied = expectation.support.get(_UNEXPLAINED, 0) >= _OUTSIDE
                is_name = " " in passage.written(term) or is_varied
                candidates = [hinted] if hinted else usual if is_name else []
            else:
                candidates = [hinted] if hinted else usual
            for cell in [*candidates, *own]:
                if not _states(passage, cell):
                    return self._wrong(passage, term, cell)
        if not term.columns and any(sentence[0] is term for sentence in passage.sentences):
            return None
        return _unchecked(term, "This table has no such name.")

    def _wrong(self, passage: Passage, term: Term, cell: CellIndex) -> Claim:
        facts, term.cell = passage.facts, cell
        right = self._spelled(term, cell[1], facts.text(cell))
        written = passage.written(term) + "%" * passage.text.startswith("%", term.end)
        reason = f"It says {written}, but {facts.name(cell)} is {right}."
        kind = "wrong_name"
        if term.number:
            kind = "wrong_number" if term.fitting else "unsupported_number"
        return Claim(term.start, term.end, Verdict.WRONG, reason, [facts.shown(cell)], kind)

    def _spelled(self, term: Term, index: int, text: str) -> str:
        """The cell as the texts write it, if they write it like `term`; but with its sign."""
        attribute = self._aligner.schema.attributes[index]
        formats = [slot.format for slot in self._aligner.slots if slot.attribute == index]
        if not (number := term.number):
            dates = [f(text) for f in formats if isinstance(f, DateFormat) and f(text).isalpha()]
            return f"{text} ({', '.join(dates)})" if dates else text
        for own in (f for f in formats if isinstance(f, NumberFormat) and f.is_faithful):
            written = own(text.lstrip("-"))
            is_alike = own.scale == number.scale or (own.scale > 2 and not number.scale)
            if written and is_alike and own.scale >= 0 and own.max_decimals >= 0 and not own.digits:
                sign = "-" if text.startswith("-") else ""
                return sign + written + ("%" if own.scale == 2 else "")
        return attribute.show(rounded(text))


def _labels(term: Term) -> frozenset[str]:
    return term.labels | ({_ANY} if term.fitting else {_ANY, _UNEXPLAINED})


def _best(
    passage: Passage, term: Term, support: Mapping[str, float]
) -> tuple[float, CellIndex | None]:
    """The fact with the most support that this table has a cell for."""
    best: tuple[float, CellIndex | None] = 0.0, None
    for label, share in support.items():
        cell = term.offered.get(label) or passage.facts.cells.get(label)
        if cell and share > best[0]:
            best = share, cell
    return best


def _stated(passage: Passage) -> set[str]:
    return {label for t in itertools.chain(*passage.sentences) if t.fitting for label in t.labels}


def _omissions(passage: Passage) -> Iterator[Claim]:
    """A list must name all its entries."""
    facts = passage.facts
    for sentence in passage.sentences:
        for cell in dict.fromkeys(t.cell for t in sentence if t.cell and t.cell in t.fitting):
            own = [term for term in sentence if cell in term.fitting]
            entries = entries_of(facts.schema.attributes[cell[1]].formula, facts.text(cell))
            named = {passage.written(term).lower() for term in own}
            if len(named) < len(entries):
                reason = f"The table's list is {facts.text(cell)}."
                yield Claim(own[0].start, own[-1].end, Verdict.WRONG, reason, [cell], "wrong_name")


def _is_only_out_of_order(passage: Passage, term: Term, meant: CellIndex) -> bool:
    """ "The largest were A (5), C (3) and B (4)" is true: each name has its own figure."""
    [sentence] = (own for own in passage.sentences if any(other is term for other in own))
    names = [other for other in sentence if other.record is not None]
    figure = next((other for other in sentence if other.number and other.start > term.start), None)
    is_list = len({name.record for name in names}) == len(names) > 2
    is_ranked = not passage.facts.schema.formulas.keys().isdisjoint(i for _, i in term.fitting)
    has_own_figure = figure and any(at == term.record for at, _ in figure.fitting)
    return bool(is_list and is_ranked and has_own_figure and _states(passage, meant))


def _states(passage: Passage, cell: CellIndex) -> bool:
    """The day of a date does not stand for its month."""
    is_number = isinstance(passage.facts.schema.attributes[cell[1]], Number)
    terms = itertools.chain(*passage.sentences)
    return any(cell in term.fitting and (is_number or term.text == NAME) for term in terms)


def _unchecked(term: Term, reason: str, cells: Sequence[CellIndex] = ()) -> Claim:
    return Claim(term.start, term.end, Verdict.UNCHECKED, reason, cells)


def _fixed(term: Term) -> Claim:
    term.is_fixed = True
    return _unchecked(term, "It is part of the usual wording.")


def _usual_spelling(expectation: Expectation[str]) -> str:
    """The figure that the precedents share, if it is part of their wording."""
    shared = (label for label, share in expectation.support.items() if share >= _FIXED)
    return next(filter(None, map(spelling_of, shared)), "")


def _found(passage: Passage, term: Term) -> Claim:
    cell = next(iter(term.fitting))
    reason = f"{passage.facts.described([cell])}, but nothing shows which fact is meant here."
    return _unchecked(term, reason, [passage.facts.shown(cell)])


def _arithmetic(facts: Facts, term: Term, number: WrittenNumber) -> str:
    """A cell in a larger unit, or a sum, difference, ratio or change of two, that gives it."""
    attributes = facts.schema.attributes
    cells = dict.fromkeys(term.offered.values() or facts.cells.values())
    operands = {
        facts.name(cell): parse_number(facts.text(cell)) or 0.0
        for cell in cells
        if isinstance(attributes[cell[1]], Number) and not attributes[cell[1]].formula
    }
    for (name, value), unit in itertools.product(operands.items(), _UNITS):
        if 2 * abs(value / unit - number.value) <= number.unit < number.value / 10:
            return f"{name} / {unit:,}"
    pairs = itertools.permutations(operands.items(), 2) if len(operands) <= _MAX_OPERANDS else ()
    for (first, a), (second, b) in pairs:
        results = {f"{first} + {second}": a + b, f"{first} - {second}": a - b}
        if not abs(a) / _ADDABLE <= abs(b) <= abs(a) * _ADDABLE:
            results = {}
        elif number.scale > 0:
            results = {f"({first} - {second}) / {second}": (a - b) / b} if b else {}
        if b:
            results[f"{first} / {second}"] = a / b
        for formula, value in results.items():
            if 2 * abs(abs(value) * 10.0**number.scale - abs(number.value)) <= number.unit:
                return formula
    return ""


def _is_bound(passage: Passage, term: Term, number: WrittenNumber) -> bool:
    """As in "< 0.1" or "under 1%"."""
    word = passage.text[slice(*term.hedge)].lower() if term.hedge else ""
    is_below = HEDGES.get(word) == "up" or passage.text[: term.start].rstrip().endswith("<")
    return is_below and number.value == number.unit


def _with_hedge(passage: Passage, term: Term, claim: Claim) -> list[Claim]:
    """ "Over 1,300" is false of 1,269. If the figure is wrong too, the two make one claim."""
    facts, reading = passage.facts, term.fitting.get(term.cell) if term.cell else None
    if not (term.hedge and term.number and term.cell):
        return [claim]
    word = passage.text[slice(*term.hedge)]
    scale = reading.scale if reading else term.number.scale
    value = abs(parse_number(facts.text(term.cell)) or 0) * 10.0**scale
    excess = round(value - abs(term.number.value), 9)
    rounding = HEDGES[word.lower()]
    if not ((rounding == "down" and excess < 0) or (rounding == "up" and excess > 0)):
        return [claim]
    if claim.verdict == Verdict.WRONG:
        return [claim._replace(start=term.hedge[0])]
    reason = f"{word!r} does not hold: {facts.described([term.cell])}."
    cells = [facts.shown(term.cell)]
    return [claim, Claim(*term.hedge, Verdict.WRONG, reason, cells, "wrong_direction")]
