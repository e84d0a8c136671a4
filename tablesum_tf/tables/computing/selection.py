"""Finds the cells that texts single out: the largest, smallest, first or last, and its label."""

import collections
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tablesum_tf.tables.computing.figures import (
    Figures,
    Floats,
    decimal_mark,
    is_free,
    is_held_out,
    name_words,
    numbers,
)
from tablesum_tf.tables.computing.terms import Term, Terms, wholeness
from tablesum_tf.tables.copying.matching import Finder
from tablesum_tf.tables.schema.attributes import Category, Date, Measured, Number, Text
from tablesum_tf.tables.schema.dates import date_fields
from tablesum_tf.tables.schema.formulas import Value, only, reference
from tablesum_tf.text.tokens import tokenize

_MAX_WORDINGS, _MAX_GROUPS, _MIN_SAVED, _MAX_ERRORS = 3000, 300, 4, 0.2
_MIN_WORDS, _MAX_WHOLE, _MIN_TAKEN = 3.5, 0.3, 0.2
_MIN_NAMED, _MIN_ALWAYS, _MIN_TEXTS = 0.9, 0.8, 9
_MIN_PARTS, _MIN_LEAD, _MIN_Z = 3, 0.05, 3.0


def find_extreme_columns(terms: Terms, texts: Sequence[Sequence[str]]) -> Iterator[str]:
    """For a group whose largest or smallest part the wording tells, by its name or otherwise."""
    grams = [
        {tuple(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words))}
        for words in texts
    ]
    counts = collections.Counter(gram for each in grams for gram in sorted(each))
    common = [gram for gram, count in counts.most_common(_MAX_WORDINGS) if count > 1]
    has = np.array([[gram in each for each in grams] for gram in common or [()]], np.float32)
    held = is_held_out(np.arange(len(texts)))
    seen = has[:, ~held]

    def errors(group: Sequence[Term], sign: int) -> tuple[float, float, float]:
        """With each part's best wording: errors saved in the search, then those made on held-out
        tables with it and without it."""
        values = _signed(group, sign)
        wins = np.eye(len(group), dtype=np.float32)[:, values.argmax(axis=0)]
        if np.count_nonzero(wins.any(axis=1)) < _MIN_PARTS:  # A threshold tells two apart.
            return 0, 0, 0
        wrong = wins[:, ~held] @ (1 - seen.T) + (1 - wins[:, ~held]) @ seen.T
        made = np.abs(has[wrong.argmin(axis=1)] - wins)[:, held].sum()
        blind = [
            np.minimum(x.sum(1), (1 - x).sum(1)).sum() for x in (wins[:, ~held], wins[:, held])
        ]
        return blind[0] - 2 * wrong.min(axis=1).sum(), made, blind[1]

    def by_wording(group: Sequence[Term], sign: int) -> float:
        saved, made, blind = errors(group, sign)
        return saved if blind >= _MIN_SAVED and made <= _MAX_ERRORS * blind else 0

    stems = [collections.Counter(word[:3] for word in words) for words in texts]

    def by_name(group: Sequence[Term], sign: int) -> float:
        """In how many texts its name stands more often than it usually does, if in nearly all."""
        names = [set(name_words(term.text)) for term in group]
        own = [name - set.intersection(*names) or {""} for name in names]
        counts = np.array([[min(each[word] for word in name) for each in stems] for name in own])
        is_named = counts > counts.min(axis=1, keepdims=True)
        values = _signed(group, sign)
        right = (is_named & (values == values.max(axis=0))).any(axis=0)
        is_sure = min(right[held].mean(), right[~held].mean()) >= max(
            _MIN_NAMED, is_named.mean() + 0.2
        )
        return float(is_sure * (right.sum() + wholeness(values)))

    groups = [group for group in terms.groups if len(group) >= _MIN_PARTS][:_MAX_GROUPS]
    for function, sign in (("max", 1), ("min", -1)) if len(texts) >= _MIN_TEXTS else ():
        used: set[str] = set()
        for test in (by_name, by_wording):
            for score, group in sorted(((test(g, sign), g) for g in groups), key=lambda p: -p[0]):
                names = [term.text for term in group]
                if score > 0 and used.isdisjoint(names):
                    yield _label(terms, function, group)
                used.update(names if score > 0 else ())


def _signed(group: Sequence[Term], sign: int) -> Floats:
    return np.nan_to_num(sign * np.array([term.values for term in group]), nan=-np.inf)


def _label(terms: Terms, function: str, group: Sequence[Term]) -> str:
    """Its column's name; or, if a column of text stands before each, that cell."""
    parts, attributes = ", ".join(term.text for term in group), terms.schema.attributes
    before = {reference(b.name): a for a, b in itertools.pairwise(attributes)}
    labels = [before.get(term.text) for term in group]
    texts = [reference(each.name) for each in labels if each and not isinstance(each, Measured)]
    if len(texts) == len(group):
        return f"at_{function}(({parts}), ({', '.join(texts)}))"
    has_blanks = any(np.isnan(term.values).any() for term in group)
    return f"name_of_{function}({f'filled({parts})' if has_blanks else parts})"


def find_singled_out(terms: Terms, texts: Sequence[Sequence[str]]) -> Iterator[str]:
    """For a series: each cell of one record that the texts name more often than its fellows. Of
    formulas that pick the same cell, the one that is named most often counts."""
    schema, mark, is_loose = terms.schema, decimal_mark(texts), is_free(texts)
    finders = [Finder(table.summaries[0].lower()) for table in terms.tables]
    written = [Figures(*np.array([*numbers(words, mark)]).reshape(-1, 3).T) for words in texts]
    held = is_held_out(np.arange(len(texts)))

    @functools.cache
    def mentions(row: int, index: int, value: Value) -> float:
        if isinstance(schema.attributes[index], Number):
            scales = value.number * np.array([[1], [100], [1e-3], [1e-6]])
            return float((written[row].match(scales) & (written[row].values != 0)).sum())
        spellings = [value.text]
        if isinstance(schema.attributes[index], Date):
            spellings += map(date_fields(value.text).__getitem__, ("Month", "Weekday", "d", "yyyy"))
        return sum(len(list(finders[row].spans(text.lower()))) for text in spellings if text)

    for kind, indices in terms.series:
        keys = [
            terms.name(kind, at) for at in indices if isinstance(schema.attributes[at], Measured)
        ]
        amounts = [
            terms.name(kind, at) for at in indices if isinstance(schema.attributes[at], Number)
        ]
        keys = keys[:4] + [f"{a} * {b}" for a, b in itertools.combinations(amounts[:3], 2)]
        for index in indices[:6]:
            name = terms.name(kind, index)
            ways = [
                f"{end}({name})" if key == name else f"at_{end}({key}, {name})"
                for key in keys
                for end in ("max", "min")
            ]
            counts = [
                {v.cells[0]: mentions(row, index, v) for v in values if v.text}
                for row, values in enumerate(
                    map(schema.parse(name), (t.typed for t in terms.tables))
                )
            ]
            picks = {
                way: [only(formula(table.typed)).cells[:1] for table in terms.tables]
                for way in [*ways, f"first({name})", f"last({name})"]
                for formula in [schema.parse(way)]
            }
            while picks:
                leads = {way: np.array(list(map(_lead, counts, picks[way]))) for way in picks}
                best = max(leads, key=lambda way: leads[way][~held].sum())
                lead = leads[best][held]
                if lead.sum() <= max(_MIN_LEAD * len(lead), _MIN_Z * np.sqrt(lead @ lead)):
                    break
                # Texts that follow a pattern name it nearly always, or mean another record.
                if not is_loose and np.mean(lead > 0) < _MIN_ALWAYS:
                    break
                yield best
                for each, cells in zip(counts, picks.pop(best), strict=True):
                    each.pop(cells[0] if cells else (0, 0), None)


def _lead(counts: dict[tuple[int, int], float], cells: Sequence[tuple[int, int]]) -> float:
    """How much more often the first of `cells` is named than the others are on average."""
    if not cells or cells[0] not in counts or len(counts) < 2:
        return 0.0
    own = counts[cells[0]]
    return own - (sum(counts.values()) - own) / (len(counts) - 1)


def find_quoted(terms: Terms) -> Iterator[str]:
    """The cells, such as a title, from which the texts take words but seldom the whole."""
    schema, several = terms.schema, {series.type for series in terms.series}
    texts = [table.summaries[0].lower() for table in terms.tables]
    written = [{token.text for token in tokenize(text)} for text in texts]
    for kind, index in terms.common:
        if not isinstance(schema.attributes[index], Text | Category) or index in schema.formulas:
            continue
        name = terms.name(kind, index)
        columns = [
            [v.text.lower() for v in f(t.typed)] for f in [schema.parse(name)] for t in terms.tables
        ]
        cells = [(row, column[0]) for row, column in enumerate(columns) if len(set(column)) == 1]
        words = [(row, word) for row, cell in cells for word in cell.split()]
        taken = sum((word in written[row]) - (word in written[row - 1]) for row, word in words)
        is_long = len(words) >= _MIN_WORDS * len(cells) and 2 * len(cells) > len(texts)
        is_whole = sum(cell in texts[row] for row, cell in cells) > _MAX_WHOLE * len(cells)
        if is_long and not is_whole and taken >= _MIN_TAKEN * len(words):
            yield f"words(first({name}))" if kind in several else f"words({name})"
