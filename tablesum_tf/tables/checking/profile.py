"""What was usual in the training tables and texts. The checks measure new ones against it."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from tablesum_tf.data import Table, TypedRecord, fold, sample
from tablesum_tf.errors import log
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.copying.matching import Finder
from tablesum_tf.tables.schema.attributes import Attribute, Measured, Text, list_choices, words_of
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.schema.normalizer import NO_VALUE
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.support import Support, figure_positions, stems, table_stems
from tablesum_tf.text.tokens import GLUE, Token, tokenize

_MAX_TEXTS, _MIN_TEXTS, _NEARLY_ALWAYS, _CONSTANT_SHARE = 1000, 3, 0.97, 0.8
_USUALLY, _COMMON_NAME, _MIN_FOR_A_SOURCE = 0.8, 0.02, 20
_MAX_FOR_STEMS, _BOUND_SHARE, _MAX_HELD = 20_000, 0.65, 0.3
_ALSO_NAMES = {"na", "nan", "nat"}  # In a column of words, unless spelled as pandas does.


class Usual(NamedTuple):
    """Of one attribute in one type of record.

    Attributes:
        is_filled: It was blank too rarely for a model to learn what a blank means.
        is_stated: The texts nearly always give it.
        signs: Those of -1, 0 and 1 that its numbers had.
        is_known: Free text puts it in other words, and the model nearly always knew its own.
    """

    is_filled: bool
    is_stated: bool
    low: float = 0.0
    high: float = 0.0
    signs: Sequence[int] = ()
    is_known: bool = False


@dataclasses.dataclass(frozen=True)
class Profile:
    """A model of release 0.1 has the default one, which knows nothing.

    Attributes:
        cells: By the indices of a record type and an attribute.
        types: The record types that nearly every table has.
        constants: Numbers of the wording itself, as in "due in 30 days", after their token.
        max_repeats: How often a text may have the same three tokens in a row.
        doubled: Words that may stand twice running.
        names: For free text, the names that are so common that they need no cell. Else None.
        sources: With a tolerance, the record types that mostly back a number, by its `context`.
        meant: Likewise, the record type and attribute that most often give it exactly.
        bound: For free text, the stems of words that a text mostly has from its table.
    """

    cells: Mapping[tuple[int, int], Usual] = dataclasses.field(default_factory=dict)
    types: Sequence[int] = ()
    constants: Sequence[tuple[str, str]] = ()
    max_repeats: int = 3
    doubled: Sequence[str] = ()
    names: Sequence[str] | None = None
    sources: Mapping[str, Sequence[int]] = dataclasses.field(default_factory=dict)
    meant: Mapping[str, Sequence[int]] = dataclasses.field(default_factory=dict)
    bound: Sequence[str] = ()

    @functools.cached_property
    def filled(self) -> dict[int, list[int]]:
        """For each record type, the attributes that it must have."""
        return self._by_type("is_filled")

    @functools.cached_property
    def stated(self) -> dict[int, list[int]]:
        """Likewise, those that its text must give."""
        return self._by_type("is_stated")

    def _by_type(self, quality: str) -> dict[int, list[int]]:
        found = collections.defaultdict(list)
        for kind, index in (key for key, usual in self.cells.items() if getattr(usual, quality)):
            found[kind].append(index)
        return dict(found)

    def to_json(self) -> dict[str, Any]:
        cells = [[*key, *usual] for key, usual in self.cells.items()]
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)} | {
            "cells": cells
        }

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        cells = {(kind, index): Usual(*rest) for kind, index, *rest in value["cells"]}
        return cls(**{**value, "cells": cells, "constants": list(map(tuple, value["constants"]))})


def is_blank(attribute: Attribute, record: TypedRecord, index: int) -> bool:
    """Also if it is the like of `n/a`, unless training had that as a category."""
    if index not in record.cells:
        return True
    if (folded := fold(text := record.cells[index].text)) not in NO_VALUE:
        return False
    is_marker = folded not in _ALSO_NAMES or text in ("nan", "NaN", "NA")
    return is_marker and folded not in getattr(attribute, "spellings", ())


def has_known_words(attribute: Text, text: str) -> bool:
    return set(words_of(text)).issubset(attribute.words)


def stated_cells(table: Table, formats: Formats, text: str) -> set[CellIndex]:
    finder = Finder(text)
    offers = (offer for offer in formats.offers(table.typed) if any(finder.spans(offer.text)))
    offers = (offer for offer in offers if not formats.slots[offer.slot].format.is_fragment)
    return {(offer.record, formats.slots[offer.slot].attribute) for offer in offers}


def most_repeated(tokens: Sequence[Token], size: int = 3) -> tuple[str, int]:
    """The commonest `size` tokens in a row, and their count."""
    words = [token.text.lower() for token in tokens]
    counts = collections.Counter(zip(*(words[at:] for at in range(size)), strict=False))
    return next(((" ".join(run), count) for run, count in counts.most_common(1)), ("", 0))


def doubled_words(tokens: Sequence[Token]) -> list[str]:
    pairs = itertools.pairwise(token.text.lower() for token in tokens if not token.copied)
    return [a for a, b in pairs if a == b and a.isalpha() and len(a) > 1]


def invented_names(table: Table, tokens: Sequence[Token]) -> list[str]:
    """The words with a capital, within a sentence, whose first letters no cell has."""
    cells = fold(" ".join(cell.text for record in table.typed for cell in record.cells.values()))
    return [
        token.text
        for before, token in itertools.pairwise(tokens)
        if token.text.istitle() and len(token.text) > 2 and before.text[-1:] not in '.!?"`\n'
        if not token.copied and fold(token.text)[:5] not in cells
    ]


def token_before(tokens: Sequence[Token], at: int) -> str:
    return tokens[at - 1].text.lower() if at else ""


def context(tokens: Sequence[Token], at: int) -> str:
    return f"{token_before(tokens, at)} # {token_before([*tokens, GLUE], at + 2)}"


def learn_profile(
    schema: Schema,
    tables: Sequence[Table],
    formats: Formats,
    base: Profile,
    is_free: bool,
    tolerance: float,
) -> Profile:
    """Numbers that `base` has seen stay in range. Free text often puts a cell in other words."""
    records = collections.Counter(record.type for table in tables for record in table.typed)
    texts: dict[tuple[int, int], collections.Counter[str]] = collections.defaultdict(
        collections.Counter
    )
    for record in (record for table in tables for record in table.typed):
        for index, cell in record.cells.items():
            texts[record.type, index][cell.text] += 1
    some = sample(tables, _MAX_TEXTS)
    stated: dict[tuple[int, int], list[bool]] = collections.defaultdict(list)
    for table in some:
        found = stated_cells(table, formats, table.summaries[0])
        for at, record in enumerate(table.typed):
            for index in record.cells:
                stated[record.type, index].append((at, index) in found)
    cells = dict(base.cells)
    for key, counts in sorted(texts.items()):
        is_stated = len(stated[key]) >= _MIN_TEXTS and np.mean(stated[key]) >= (
            _USUALLY if is_free else _NEARLY_ALWAYS
        )
        usual = Usual(_is_nearly_all(counts.total(), records[key[0]]), bool(is_stated))
        if isinstance(attribute := schema.attributes[key[1]], Measured):
            earlier = base.cells.get(key)
            values = [
                *map(attribute.value, counts),
                *((earlier.low, earlier.high) if earlier else ()),
            ]
            signs = {*np.sign(values).astype(int).tolist(), *(earlier.signs if earlier else ())}
            usual = usual._replace(low=min(values), high=max(values), signs=sorted(signs))
        elif is_free and isinstance(attribute, Text) and not (attribute.formula or is_stated):
            known = sum(n for text, n in counts.items() if has_known_words(attribute, text))
            usual = usual._replace(is_known=known >= _NEARLY_ALWAYS * counts.total())
        cells[key] = usual
    having = collections.Counter(kind for table in tables for kind in {r.type for r in table.typed})
    tokens = [tokenize(table.summaries[0]) for table in some]
    names = collections.Counter(
        n for pair in zip(some, tokens, strict=True) for n in set(invented_names(*pair))
    )
    supports = [Support(table, schema, formats, tolerance) for table in some]
    repeats = np.quantile([most_repeated(each)[1] for each in tokens], 0.99, method="higher")
    common_names = sorted(n for n, count in names.items() if count >= _COMMON_NAME * len(some))
    return Profile(
        cells,
        sorted(kind for kind, count in having.items() if _is_nearly_all(count, len(tables))),
        _constants(supports, tokens, bool(formats.slots)),
        max(1, int(repeats)),
        sorted({word for each in tokens for word in doubled_words(each)}),
        common_names if is_free else None,
        *_sources(supports if tolerance else (), tokens),
        _bound(tables, formats) if is_free else (),
    )


def _bound(tables: Sequence[Table], formats: Formats) -> list[str]:
    """Such as "Canada" or "euros"; not "the", which most tables have anyway."""
    written, taken, held = (collections.Counter[str]() for _ in range(3))
    for table in (tables := sample(tables, _MAX_FOR_STEMS)):
        own = table_stems(table, formats)
        held.update(own)
        for text in table.summaries:
            written.update(found := stems(text))
            taken.update(found & own)
    return sorted(
        stem
        for stem, count in written.items()
        if taken[stem] >= max(_BOUND_SHARE * count, 2) and held[stem] < _MAX_HELD * len(tables)
    )


def _sources(
    supports: Sequence[Support], texts: Sequence[Sequence[Token]]
) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """The profile's `sources`, which back it nearly as often as the best, and its `meant`."""
    near: dict[str, collections.Counter[int]] = collections.defaultdict(collections.Counter)
    exact: dict[str, collections.Counter[CellIndex]] = collections.defaultdict(collections.Counter)
    for support, tokens in zip(supports, texts, strict=False):
        for at in figure_positions(tokens):
            backings, place = list(support.backings(tokens[at].text)), context(tokens, at)
            cells = [(support.table.typed[row].type, index) for (row, index), _ in backings]
            near[place].update({kind for kind, _ in cells})
            exact[place].update(
                {c for c, each in zip(cells, backings, strict=True) if not each.off}
            )
    sources = {
        place: sorted(kind for kind, n in each.items() if n >= _USUALLY * max(each.values()))
        for place, each in sorted(near.items())
        if each.total() >= _MIN_FOR_A_SOURCE
    }
    meant = {
        place: [*max(sorted(own), key=exact[place].__getitem__)]
        for place, types in sources.items()
        if (own := [cell for cell in exact[place] if cell[0] in types])
    }
    return sources, meant


def _is_nearly_all(count: int, total: int) -> bool:
    return total - count <= max(total / 100, min(4, total / 10))


def _constants(
    supports: Iterable[Support], texts: Sequence[Sequence[Token]], warn: bool
) -> list[tuple[str, str]]:
    """Any other number that no cell backs cannot be learned, which it says."""
    every, unbacked = collections.Counter[tuple[str, str]](), []
    for support, tokens in zip(supports, texts, strict=True):
        pairs = [(token_before(tokens, at), tokens[at].text) for at in figure_positions(tokens)]
        unbacked.append([pair for pair in pairs if not support.backs(pair[1])])
        every.update(unbacked[-1])
    after = collections.Counter(before for before, _ in every.elements())
    constants = {
        pair
        for pair, count in every.items()
        if count >= max(_MIN_TEXTS, min(_CONSTANT_SHARE * after[pair[0]], len(texts) / 2))
    }
    invented = [rest for pairs in unbacked if (rest := [p[1] for p in pairs if p not in constants])]
    if warn and 20 * len(invented) > len(texts):
        log.warning(
            "%.0f%% of the texts have a number that no cell or formula gives, such as %s. The "
            "model can only guess those: add a column for them, or a formula in the schema.",
            100 * len(invented) / len(texts),
            list_choices([numbers[0] for numbers in invented[:3]]),
        )
    return sorted(constants)
