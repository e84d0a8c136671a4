"""Reads a text into sentences of words, figures and names, each with the facts that fit it."""

import collections
import dataclasses
import functools
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from tablesum_tf.data import Table, fold
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.odds import Odds
from tablesum_tf.tables.alignment.readings import HOUR, Fit, Place, Reading
from tablesum_tf.tables.alignment.spans import WrittenNumber, sentence_spans
from tablesum_tf.tables.checking.facts import Facts, Measures, column_named, entries_of, is_list
from tablesum_tf.tables.checking.opposites import EXTREME, LEANINGS, Leaning
from tablesum_tf.tables.checking.precedents import Context, context_of
from tablesum_tf.tables.copying.formats import DateFormat, Format, TextFormat
from tablesum_tf.tables.induction.english import HEDGES
from tablesum_tf.tables.schema.attributes import Category, Date, Number, Range, parse_number
from tablesum_tf.tables.schema.formulas import CellIndex, is_words
from tablesum_tf.text.language import detect_language

FIGURE, NAME = "#", "@"
RENDERED = "the template"  # The place of a table whose text no person wrote.
BEFORE, AFTER = " of the name before", " of the name after"
# Scripts without spaces have a term for each character.
_TERM = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+(?:['\u2019]t\b)?|\S"
)
_HEDGE = re.compile(rf"\b(?:just |at )?({'|'.join(HEDGES)})(?: than)? \W?$", re.IGNORECASE)
_LONGEST_HEDGE = 24
# A word with a capital, or a code such as SO-1042.
_CAPITALS = regex.compile(r"\b\p{Lu}+-\d+\b|\b\p{Lu}[\p{L}\p{M}]+\b")
_WORD_BEFORE = re.compile(r"[A-Z]-$")
_MIN_FOR_COMMON = 4
_MAX_NAME_LENGTH = 80
# The texts round a fact if they do so this often, and in this share of its mentions. One number in
# ten ends in 0, and so looks rounded by chance.
_MIN_ROUNDED = 1.5
_ROUNDED_SHARE = 0.2
_PLAIN_FORMATS = (TextFormat(), TextFormat("capital"))
_EVERY_MONTH_AND_WEEKDAY = [f"2026-{month:02}-01" for month in range(1, 13)]
_DATE_NAMES = (DateFormat("{Month}"), DateFormat("{Weekday}"))


@dataclasses.dataclass
class Term:
    """A word or sign, a figure, or a name.

    Attributes:
        text: A word in lower case, or `FIGURE` or `NAME`.
        fitting: The cells that could give it.
        offered: The facts that it could be meant for here, beside the table's `Facts.cells`.
        labels: Those of the facts that fit it.
        columns: For a name, the attributes that have it in some table.
        record: For a name, the position of the record or column that it names.
        hedge: For a figure, where the word such as "over" before it starts and ends.
        leaning: For a word that is a known opposite.
        cell: The one that it is taken to be about, once that is settled.
        is_guessed: Its `cell` is the only one that fits, but no wording shows that it is meant.
        is_fixed: It has been found to be a figure of the wording, as in "the 85% standard".
    """

    start: int
    end: int
    text: str
    number: WrittenNumber | None = None
    fitting: dict[CellIndex, Reading | None] = dataclasses.field(default_factory=dict)
    offered: dict[str, CellIndex] = dataclasses.field(default_factory=dict)
    labels: frozenset[str] = frozenset()
    columns: frozenset[int] = frozenset()
    record: int | None = None
    hedge: tuple[int, int] | None = None
    leaning: Leaning | None = None
    cell: CellIndex | None = None
    is_guessed: bool = False
    is_fixed: bool = False

    @property
    def is_value(self) -> bool:
        return self.text in (FIGURE, NAME)


@dataclasses.dataclass
class Passage:
    """`is_trusted` is None unless it is among the precedents."""

    table: Table
    text: str
    facts: Facts
    sentences: list[list[Term]]
    is_trusted: bool | None = None

    def values(self) -> Iterator[tuple[Term, Context]]:
        for sentence in self.sentences:
            terms = masked(sentence)
            for at, term in enumerate(sentence):
                if term.is_value:
                    yield term, context_of(terms, at)

    def clause_after(self, term: Term) -> Iterator[str]:
        """The words up to the next figure, name or stop."""
        terms = itertools.chain(*self.sentences)
        following = (t.text for t in terms if t.start >= term.end and t.text != "%")
        return itertools.takewhile(str.isalpha, following)

    def written(self, term: Term) -> str:
        return self.text[term.start : term.end]


def masked(sentence: Sequence[Term]) -> list[str]:
    """Opposites read alike, so that a figure has the same context after "rose" and "fell"."""
    return [
        term.leaning.family if term.leaning and term.leaning.family != EXTREME else term.text
        for term in sentence
    ]


class PassageReader:
    """Args:
    tables: Their names are known, so that one in another table's text is seen to be a name.
    written: The words of their texts are known, so that any other with a capital may be a name.
    trusted: How many of those, from the first, are.
    """

    def __init__(
        self,
        aligner: Aligner,
        tables: Iterable[Table],
        written: Sequence[Table],
        trusted: int,
        tolerance: float,
    ) -> None:
        self.aligner, self.schema, self._tolerance = aligner, aligner.schema, tolerance
        self._odds = Odds(**aligner.contexts.get("odds", {}))
        self._scales = aligner.contexts.get("scales", {})
        self._measures = Measures(self.schema, aligner.slots)
        self._formats = {index: self._name_formats(index) for index in self._name_attributes()}
        self._spellings = functools.lru_cache(1 << 14)(self._spell)
        # By first word, so that a text is searched only for the few names that it may have.
        self._names: dict[str, set[str]] = collections.defaultdict(set)
        self._columns: dict[str, set[int]] = collections.defaultdict(set)
        cells = {(i, c.text) for t in tables for r in t.typed for i, c in r.cells.items()}
        for index in self._formats:
            attribute = self.schema.attributes[index]
            if isinstance(attribute, Category):
                cells.update((index, value) for value in attribute.values)
            elif isinstance(attribute, Date):
                cells.update((index, day) for day in _EVERY_MONTH_AND_WEEKDAY)
        for index, text in cells:
            for name in self._spellings(index, text):
                self._names[_first_word(name)].add(name)
                self._columns[fold(name)].add(index)
        # "Met" is no verb in Dutch. Names and figures say nothing of the language.
        words = (word for table in written for word in table.summaries[0].split() if word.islower())
        self._leanings = LEANINGS if detect_language(" ".join(words)) == "en" else {}
        self._words = set(self._wording(written, trusted))
        self._words.update(_TERM.findall(" ".join(self.schema.types).lower()), LEANINGS, HEDGES)

    def _wording(self, tables: Sequence[Table], trusted: int) -> Iterator[str]:
        """A word that always has a capital must be in several texts that lack none of their own
        names, or in most texts. One that comes only where a name is missing has taken its place."""
        sizes = []  # For each text, how many cells of each column it names.
        for table in tables:
            cells = set(itertools.chain(*self._own_names(table, table.summaries[0]).values()))
            sizes.append(collections.Counter(index for _, index in cells))
        usual, counts = collections.Counter[int](), collections.Counter[str]()
        anywhere = collections.Counter[str]()
        for index in self.schema.columns if tables else ():
            usual[index] = statistics.median_low(size[index] for size in sizes[: trusted or None])
        for table, size in zip(tables, sizes, strict=True):
            words = {*_TERM.findall(text := table.summaries[0]), *_CAPITALS.findall(text)}
            yield from filter(str.islower, words)
            counts.update(words if size >= usual else ())
            anywhere.update(words)
        common = max(len(tables) - trusted, _MIN_FOR_COMMON) / 2
        yield from (word.lower() for word, count in anywhere.items() if count > common)
        yield from (word.lower() for word, count in counts.items() if count > 1)

    def _own_names(self, table: Table, text: str) -> dict[str, list[CellIndex]]:
        """By their spelling in the text."""
        own = collections.defaultdict(list)
        for at, record in enumerate(table.typed):
            for index in record.cells.keys() & self._formats.keys():
                for name in self._spellings(index, record.cells[index].text):
                    if name in text:
                        own[name].append((at, index))
        return own

    def _name_attributes(self) -> Iterator[int]:
        for index, attribute in enumerate(self.schema.attributes):
            if not isinstance(attribute, Number | Range) and not is_words(attribute.formula):
                yield index

    def _name_formats(self, index: int) -> list[Format]:
        learned = [slot.format for slot in self.aligner.slots if slot.attribute == index]
        is_date = isinstance(self.schema.attributes[index], Date)
        return [
            *(_DATE_NAMES if is_date else _PLAIN_FORMATS),
            *(own for own in learned if not own.is_fragment),
        ]

    def _spell(self, index: int, text: str) -> list[str]:
        """The spellings of a cell, or of each entry of a list."""
        entries = entries_of(self.schema.attributes[index].formula, text)
        formats = self._formats.get(index, ()) if text else ()
        names = {write(entry) for entry in entries for write in formats}
        names.update([name.removeprefix("The ") for name in names])
        return sorted(n for n in names if 1 < len(n) <= _MAX_NAME_LENGTH and not n.isdigit())

    def __call__(self, table: Table, text: str) -> Passage:
        own: dict[str, list[CellIndex]] = collections.defaultdict(list)
        decoys = {name for word in _TERM.findall(text) for name in self._names.get(word, ())}
        for name, cells in self._own_names(table, text).items():
            own[fold(name)] += cells
            decoys.add(name)
        named = {at for cells in own.values() for at, _ in cells}
        facts = Facts(self._measures, table, named)
        values = []
        for place in self.aligner.reader.places(facts.table, text, self._tolerance, decoys):
            if place.number:
                values.append(self._figure(facts, text, place, place.number))
            elif fold(text[place.start : place.end]) in self._columns or _is_whole(place):
                values += self._names_at(facts, text, place, own)
        values = [term for term in values if term.fitting or not _is_part_of_a_word(text, term)]
        values = sorted([*values, *self._strangers(text, values)], key=lambda term: term.start)
        passage = Passage(table, text, facts, list(_sentences(text, values, self._leanings)))
        for sentence in passage.sentences:
            for at, term in enumerate(sentence):
                if term.is_value:
                    _label(passage, sentence, at)
        return passage

    def _figure(self, facts: Facts, text: str, place: Place, number: WrittenNumber) -> Term:
        """A rounding that the texts do not use counts only after a word such as "about"."""
        term = Term(place.start, place.end, FIGURE, number)
        hedge = _HEDGE.search(text, max(place.start - _LONGEST_HEDGE, 0), place.start)
        term.hedge = hedge.span(1) if hedge else None
        is_one_sided = bool(hedge and HEDGES[hedge[1].lower()] != "nearest")
        step = number.unit * 10**number.zeros
        for reading in place.readings:
            scales = self._scales.get(str(reading.cell[1]))
            # The texts never write this count as a percentage, or this record is not named.
            if scales and reading.scale - number.scale not in scales and number.scale > 0:
                continue
            if facts.is_unnamed(reading.cell[0]):
                continue
            if reading.fit == Fit.ROUNDED:
                value = parse_number(facts.text(reading.cell)) or 0
                distance = abs(abs(value) * 10.0**reading.scale - abs(number.value))
                least = max(_MIN_ROUNDED, _ROUNDED_SHARE * self._odds.facts.get(reading.fact, 0))
                is_usual = self._odds.count(reading.fact, Fit.ROUNDED) >= least
                is_nearest = 2 * distance <= step and bool(hedge or is_usual)
                if not (is_nearest or is_one_sided or distance <= self._tolerance):
                    continue
            term.fitting[reading.cell] = reading
        return term

    def _names_at(
        self, facts: Facts, text: str, place: Place, own: dict[str, list[CellIndex]]
    ) -> Iterator[Term]:
        """Several, if the place is a whole list."""
        schema, written = self.schema, text[place.start : place.end]
        spans = [(place.start, place.end)]
        for cell, *_ in place.readings:
            if is_list(schema.attributes[cell[1]].formula):
                entries = sorted(self._spellings(cell[1], facts.text(cell)), key=len, reverse=True)
                found = re.finditer("|".join(map(re.escape, entries)), written)
                spans = [(place.start + m.start(), place.start + m.end()) for m in found]
        for start, end in spans:
            name = fold(text[start:end])
            cells = [*own.get(name, ()), *(r.cell for r in place.readings if len(spans) == 1)]
            term = Term(start, end, NAME, fitting=dict.fromkeys(cells))
            term.columns = frozenset([*self._columns.get(name, ()), *(index for _, index in cells)])
            if not schema.wide:
                given = (at for at, index in cells if index not in schema.formulas)
                term.record = next(given, None)
            elif term.columns & schema.formulas.keys():
                term.record = column_named(schema, facts.table, name)
            yield term

    def _strangers(self, text: str, values: Sequence[Term]) -> list[Term]:
        """The runs of unknown words with a capital."""
        strangers: list[Term] = []
        for match in _CAPITALS.finditer(text):
            start, end = match.span()
            if match[0].lower() in self._words or any(
                t.start < end and start < t.end for t in values
            ):
                continue
            if strangers and text[strangers[-1].end : start] in (" ", "-"):
                strangers[-1].end = end
            else:
                strangers.append(Term(start, end, NAME))
        return strangers


def _is_part_of_a_word(text: str, term: Term) -> bool:
    """As in "10am" or "COVID-19"."""
    is_attached = _WORD_BEFORE.search(text, max(term.start - 2, 0), term.start)
    return bool(term.number and (is_attached or HOUR.match(text, term.start)))


def _is_whole(place: Place) -> bool:
    """An initial, or a word from within a name, names nothing."""
    return any(reading.format and not reading.format.is_fragment for reading in place.readings)


def _first_word(name: str) -> str:
    return next(iter(_TERM.findall(name)), "")


def _sentences(
    text: str, values: Sequence[Term], leanings: Mapping[str, Leaning]
) -> Iterator[list[Term]]:
    """A figure's hedge is part of the figure. No stop within a name ends a sentence."""
    shown, terms, position = list(text), [], 0
    for value in [*values, Term(len(text), len(text), "")]:
        until = value.start
        if value.hedge and (hedge := _HEDGE.search(text, position, value.start)):
            until = hedge.start()
        for match in _TERM.finditer(text, position, value.start):
            if match.start() < until or not match[0].isalpha():
                word = match[0].lower()
                terms.append(Term(match.start(), match.end(), word, leaning=leanings.get(word)))
        terms.append(value)
        position = value.end
        for at in range(value.start, value.end - 1):
            shown[at] = shown[at].replace(".", "x")
    remaining = collections.deque(terms[:-1])
    for _, end in sentence_spans("".join(shown)):
        sentence = []
        while remaining and remaining[0].start < end:
            sentence.append(remaining.popleft())
        if sentence:
            yield sentence


def _label(passage: Passage, sentence: Sequence[Term], at: int) -> None:
    """A figure may also be meant for the record that is named nearest before it, or after it. And
    any value has its own spelling for a label, in case it is part of the wording."""
    facts, term = passage.facts, sentence[at]
    sides = {BEFORE: reversed(sentence[:at]), AFTER: iter(sentence[at + 1 :])}
    for side, others in sides.items() if term.number else ():
        # Another table's name is of no record here, and hides the name beyond it.
        names = (t for t in others if t.record is not None or (t.columns and not t.fitting))
        if (name := next(names, None)) and name.record is not None:
            term.offered |= {key + side: cell for key, cell in facts.of_record(name.record).items()}
    labels = [label for cell in term.fitting for label in facts.labels.get(cell, ())]
    labels += [label for label, cell in term.offered.items() if cell in term.fitting]
    term.labels = frozenset([*labels, spelling_label(passage.written(term))])


def spelling_label(written: str) -> str:
    return f"'{written.lower()}'"


def spelling_of(label: str) -> str:
    """Empty for the label of a fact."""
    return label.strip("'") if label.startswith("'") else ""
