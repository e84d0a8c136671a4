"""Finds what is usual in the training tables and texts."""

import collections
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tablesum_tf.data import Table, sample
from tablesum_tf.errors import log
from tablesum_tf.tables.alignment.aligner import Aligner, Mention
from tablesum_tf.tables.checking import measures
from tablesum_tf.tables.checking.gaps import TRIALS
from tablesum_tf.tables.checking.profile import Profile, Usual
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.copying.word_classes import is_clock, stems, table_stems
from tablesum_tf.tables.schema.attributes import (
    Category,
    Measured,
    Text,
    list_choices,
    parse_number,
)
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize

_MAX_TEXTS = 1000  # More would change no share.
_MAX_FOR_STEMS = 20_000  # Rare words need many more.
_MIN_TEXTS = 3  # Fewer show no habit.
_NEARLY_ALWAYS = 0.97  # Leaves room for the writers' slips.
_USUALLY = 0.8  # Free text often puts a cell in other words.
_COMMON_NAME = 0.02  # Of the texts; such as "English" or "Friday".
_TAKEN_SHARE = 0.65  # Of the texts that have a word, those whose tables have it too.
_MAX_HELD = 0.3  # A word that more tables have, such as "the", is theirs by chance.
_MAX_UNBACKED = 0.05  # Of the texts; fewer are slips.
_Key = tuple[int, int]  # A record type and an attribute.


def learn_profile(
    schema: Schema,
    tables: Sequence[Table],
    aligner: Aligner,
    formats: Formats,
    base: Profile,
    is_free_text: bool,
    tolerance: float,
) -> Profile:
    """Numbers that `base` has seen stay in range."""
    some = sample(tables, _MAX_TEXTS)
    mentions = [aligner.align(table, table.summaries[0], tolerance) for table in some]
    if aligner.slots:
        _warn_of_unbacked_numbers(some, mentions)
    stated = _stated(some, mentions, formats, _USUALLY if is_free_text else _NEARLY_ALWAYS)
    having = collections.Counter(kind for table in tables for kind in {r.type for r in table.typed})
    texts = [tokenize(table.summaries[0]) for table in some]
    repeats = [measures.most_repeated(tokens)[1] for tokens in texts]
    types = sorted(kind for kind, count in having.items() if _is_nearly_all(count, len(tables)))
    return Profile(
        cells={**base.cells, **_usual_cells(schema, tables, stated, base, is_free_text)},
        types=types,
        examples=example_cells(schema, some, types),
        wording_numbers=_wording_numbers(some, mentions),
        max_repeats=max(1, int(np.quantile(repeats, 0.99, method="higher"))),
        doubled_words=sorted({word for tokens in texts for word in measures.doubled_words(tokens)}),
        common_names=_common_names(some) if is_free_text else (),
        words_needing_a_cell=words_needing_a_cell(tables, formats) if is_free_text else (),
    )


def ranges_of(schema: Schema, tables: Sequence[Table]) -> Profile:
    """The part of a profile that needs no texts."""
    return Profile(cells=_usual_cells(schema, tables, {}, Profile(), False))


def example_cells(
    schema: Schema, tables: Sequence[Table], types: Sequence[int]
) -> list[list[tuple[int, int, str]]]:
    """The first record of each of `types`, from tables that between them have many categories."""
    # A table that has further records makes no sense without them.
    whole = [table for table in tables if {record.type for record in table.typed} == set(types)]
    tables = whole if len(whole) >= TRIALS else tables
    candidates = []
    for table in tables if schema.keys else ():
        first = {record.type: record for record in reversed(table.typed) if record.type in types}
        cells = [
            (kind, index, str(cell.text))
            for kind, record in sorted(first.items())
            for index, cell in record.cells.items()
            if index not in schema.keys and index not in schema.formulas
        ]
        if len(first) == len(types):
            candidates.append(cells)
    chosen: list[list[tuple[int, int, str]]] = []
    seen: set[tuple[int, int, str]] = set()

    def new_categories(cells: Sequence[tuple[int, int, str]]) -> int:
        new = (index for kind, index, text in cells if (kind, index, text) not in seen)
        return sum(isinstance(schema.attributes[index], Category) for index in new)

    while candidates and len(chosen) < TRIALS:
        chosen.append(max(candidates, key=new_categories))
        candidates.remove(chosen[-1])
        seen.update(chosen[-1])
    return chosen


def _stated(
    tables: Sequence[Table], mentions: Sequence[Sequence[Mention]], formats: Formats, share: float
) -> dict[_Key, bool]:
    """The cells that such a `share` of the texts give; for each, whether they do if it is 0."""
    usual: dict[_Key, list[bool]] = collections.defaultdict(list)
    at_zero: dict[_Key, list[bool]] = collections.defaultdict(list)
    for table, found in zip(tables, mentions, strict=True):
        stated = measures.stated_cells(table, formats, {m.text for m in found if m.cell})
        for at, record in enumerate(table.typed):
            for index, cell in record.cells.items():
                flags = at_zero if parse_number(cell.text) == 0 else usual
                flags[record.type, index].append((at, index) in stated)
    return {
        key: bool(at_zero[key] and np.mean(at_zero[key]) >= share)
        for key, flags in usual.items()
        if len(flags) >= _MIN_TEXTS and np.mean(flags) >= share
    }


def _usual_cells(
    schema: Schema,
    tables: Sequence[Table],
    stated: Mapping[_Key, bool],
    base: Profile,
    is_free_text: bool,
) -> dict[_Key, Usual]:
    records = collections.Counter[int]()
    texts: dict[_Key, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for table in tables:
        for record in table.typed:
            records[record.type] += 1
            for index, cell in record.cells.items():
                texts[record.type, index][cell.text] += 1
    cells = {}
    for key, counts in sorted(texts.items()):
        is_filled = _is_nearly_all(counts.total(), records[key[0]])
        usual = Usual(is_filled, key in stated, stated.get(key, False))
        attribute = schema.attributes[key[1]]
        if isinstance(attribute, Measured):
            usual = _with_range(usual, map(attribute.value, counts), base.cells.get(key))
        elif is_free_text and isinstance(attribute, Text):
            known = sum(
                n for text, n in counts.items() if measures.has_known_words(attribute, text)
            )
            is_known = known >= _NEARLY_ALWAYS * counts.total()
            is_reworded = not attribute.formula and not usual.is_stated
            usual = usual._replace(has_known_words=is_known and is_reworded)
        cells[key] = usual
    return cells


def _with_range(usual: Usual, seen: Iterable[float], earlier: Usual | None) -> Usual:
    values = list(seen)
    signs = set(np.sign(values).astype(int).tolist())
    was_one = any(abs(value) == 1 for value in values)
    if earlier and earlier.signs:
        values += [earlier.low, earlier.high]
        signs.update(earlier.signs)
        was_one |= earlier.was_one
    return usual._replace(low=min(values), high=max(values), signs=sorted(signs), was_one=was_one)


def _is_nearly_all(count: int, total: int) -> bool:
    return total - count <= max(total / 100, min(4, total / 10))


def _wording_numbers(tables: Sequence[Table], mentions: Sequence[Sequence[Mention]]) -> list[str]:
    """Hours are left out: the search knows them by their suffix."""
    numbers = set()
    for table, found in zip(tables, mentions, strict=True):
        for mention in (mention for mention in found if mention.is_wording):
            number, *following = tokenize(table.summaries[0][mention.start :])
            if not (following and is_clock(following[0])):
                numbers.add(number.text)
    return sorted(numbers)


def _common_names(tables: Sequence[Table]) -> list[str]:
    counts = collections.Counter[str]()
    for table in tables:
        counts.update(set(measures.invented_names(table, tokenize(table.summaries[0]))))
    return sorted(name for name, count in counts.items() if count >= _COMMON_NAME * len(tables))


def words_needing_a_cell(tables: Sequence[Table], formats: Formats) -> list[str]:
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
        if taken[stem] >= max(_TAKEN_SHARE * count, 2) and held[stem] < _MAX_HELD * len(tables)
    )


def _warn_of_unbacked_numbers(
    tables: Sequence[Table], mentions: Sequence[Sequence[Mention]]
) -> None:
    examples = []
    for table, found in zip(tables, mentions, strict=True):
        text = table.summaries[0]
        unbacked = measures.unsupported(found, text)
        examples += [text[mention.start : mention.end] for mention in unbacked[:1]]
    if len(examples) > _MAX_UNBACKED * len(tables):
        log.warning(
            "%.0f%% of the texts have a number that no cell or formula gives, such as %s. The "
            "model can only guess those: add a column for them, or a formula in the schema.",
            100 * len(examples) / len(tables),
            list_choices(list(dict.fromkeys(examples))[:3]),
        )
