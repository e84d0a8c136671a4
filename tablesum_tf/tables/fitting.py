"""Learns from tables and their texts, with no network: a new preprocessor, or an audit."""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tablesum_tf import config
from tablesum_tf.data import Table, sample
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.options import FileOptions, GroundingOptions, TableOptions
from tablesum_tf.tables.checking.profile import Profile, learn_profile
from tablesum_tf.tables.computing.learning import learn_formulas, with_computed
from tablesum_tf.tables.copying.format_learning import learn_formats
from tablesum_tf.tables.copying.formats import Formats, NumberFormat, Slot, TextFormat
from tablesum_tf.tables.copying.matching import tokenize_with_copies
from tablesum_tf.tables.copying.threshold_learning import MAX_TABLES, learn_thresholds
from tablesum_tf.tables.copying.thresholds import Threshold
from tablesum_tf.tables.preprocessor import LARGEST, TablePreprocessor
from tablesum_tf.tables.schema.attributes import Number, Percent
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.formulas import is_words
from tablesum_tf.tables.schema.inference import infer_schema
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.support import Support, unsupported_share
from tablesum_tf.text.vocabulary import Vocabulary, learn_phrases

_MIN_OFFSETS, _MIN_FOR_OFFSETS = 3, 200


def fit_preprocessor(
    schema: Schema,
    tables: Sequence[Table],
    settings: Mapping[str, Any],
    base: TablePreprocessor | None = None,
) -> TablePreprocessor:
    """Learns cell formats, thresholds and words. Those of `base` keep their places, in front."""
    options = TableOptions.pick(settings)
    slots, thresholds = learn_copying(schema, tables, options)
    if base:
        slots = list(dict.fromkeys([*base.formats.slots, *slots]))
        known = {each[:3] for each in base.thresholds}
        thresholds = [*base.thresholds, *(each for each in thresholds if each[:3] not in known)]
    formats, texts = Formats(slots), []
    for table in tables:
        offered = [offer.text for offer in formats.offers(table.typed)]
        texts += [tokenize_with_copies(s, offered) for s in table.summaries]
    phrases = learn_phrases(texts, options.phrase_merges)
    vocabulary = Vocabulary.build(texts, options.vocabulary_size, phrases, options.least_count)
    vocabulary = base.vocabulary.grown(vocabulary) if base else vocabulary
    profile = learn_profile(
        schema,
        tables,
        formats,
        base.profile if base else Profile(),
        options.checklist,
        max(GroundingOptions.pick(settings).tolerance, formats.reach),
    )
    return TablePreprocessor(schema, settings, vocabulary, slots, thresholds, profile)


def learn_copying(
    schema: Schema, tables: Sequence[Table], options: TableOptions
) -> tuple[list[Slot], list[Threshold]]:
    tables = sample(tables, MAX_TABLES)
    slots = learn_formats(schema, tables, options.copy_reach) if options.copy_cells else []
    if not options.copy_numbers:
        slots = [s for s in slots if not isinstance(schema.attributes[s.attribute], Number)]
    if options.copy_cells:
        slots = _with_words(schema, tables, slots, options.checklist)
        # In free text an offset is a slip of the writer's, and names still need their own formats.
        slots = [s for s in slots if s.format.is_faithful or not options.checklist]
        slots = _with_near_numbers(schema, tables, slots, options.copy_reach)
    if not options.max_thresholds:
        return slots, []
    formats = Formats(slots)
    records, texts = [each.typed for each in tables], [_template(formats, each) for each in tables]
    return slots, learn_thresholds(schema, records, texts, options.max_thresholds)


def _with_near_numbers(
    schema: Schema, tables: Sequence[Table], slots: list[Slot], reach: int
) -> list[Slot]:
    """A column that many texts miss by several different amounts offers all numbers within `reach`,
    as do the whole numbers of its record that no text gives exactly. Nearly any number is then on
    offer, so these are words, which need not be copies; and a match with a key is chance."""
    offsets = collections.Counter(index for index, each, _ in slots if not each.is_faithful)
    styles = {i: f for i, f, _ in slots if not f.is_faithful and offsets[i] >= _MIN_OFFSETS}
    if not styles or len(tables) < _MIN_FOR_OFFSETS:
        return slots
    exact = {slot.attribute for slot in slots} - offsets.keys()
    for cells in sorted({tuple(record.cells) for table in tables for record in table.typed}):
        for near, index in itertools.product(sorted(styles.keys() & cells), set(cells) - exact):
            if isinstance(attribute := schema.attributes[index], Number) and not attribute.decimals:
                styles.setdefault(index, styles[near])
    return [slot for slot in slots if slot.attribute not in (*styles, *schema.keys)] + [
        Slot(index, dataclasses.replace(cast(NumberFormat, style), offset=offset, is_word=True))
        for index, style in sorted(styles.items())
        for offset in range(-reach, reach + 1)
    ]


def _with_words(
    schema: Schema, tables: Sequence[Table], slots: list[Slot], is_free: bool
) -> list[Slot]:
    """A cell whose words are records needs no slots for its parts. In free text, a word such as
    "of" need not be a copy just because a cell has it."""
    lists = [at for at in schema.formulas if is_words(schema.attributes[at].formula)]
    values = (v for at in lists for table in tables[:50] for v in schema.formulas[at](table.typed))
    covered = {index for value in values for _, index in value.cells}
    kept = []
    for index, each, _ in slots:
        if not isinstance(each, TextFormat) or each.split != " " or each.case == "initial":
            kept.append(Slot(index, each))
        elif index not in covered:
            kept.append(Slot(index, dataclasses.replace(each, is_word=is_free)))
    # In a series of years, chance explains a label as well as copying does.
    only_words = {i for i, each, _ in kept if each.is_word} - {
        i for i, f, _ in kept if not f.is_word
    }
    kept += [Slot(index, TextFormat()) for index in sorted(only_words - schema.formulas.keys())]
    return kept + [
        Slot(at, TextFormat(case, is_word=True)) for at in lists for case in ("", "lower")
    ]


def _template(formats: Formats, table: Table) -> list[str]:
    """The summary's words, with a cell's column in place of each copy."""
    columns = {o.text: formats.slots[o.slot].attribute for o in formats.offers(table.typed)}
    tokens = tokenize_with_copies(table.summaries[0], columns)
    return [f" {columns[token.text]}" if token.copied else token.text for token in tokens]


def thermometer_knots(preprocessor: TablePreprocessor, tables: Iterable[Table]) -> NDArray[Any]:
    """`(measured attributes, ordinal_steps + 1)` quantiles of each one's distinct values."""
    texts: dict[int, set[str]] = {index: set() for index in preprocessor.numeric}
    for record in (record for table in tables for record in table.typed):
        for index in texts.keys() & record.cells.keys():
            texts[index].add(record.cells[index].text)
    shares = np.linspace(0, 1, preprocessor.options.ordinal_steps + 1)
    rows = [
        np.quantile(list({attribute.value(text) for text in texts[index]}) or [0], shares)
        for index, attribute in preprocessor.numeric.items()
    ]
    return np.array(np.clip(rows, -LARGEST, LARGEST), np.float32)


def audit(
    tables: Sequence[Table],
    texts: Sequence[str],
    references: Sequence[str],
    options: FileOptions,
    tolerance: float,
) -> dict[str, float]:
    """`unsupported`, with the `references`' formats and formulas; nothing for unclear tables."""
    pairs = zip(tables, references, strict=True)
    tables = [dataclasses.replace(table, summaries=(text,)) for table, text in pairs]
    try:
        raw = RawTables(tables, options, find_mixed(tables))
        schema = infer_schema(raw)
        tables = list(raw.typed(schema, warn=False))
        schema = learn_formulas(schema, tables, config.TABLES.models["mham_plus"]["max_formulas"])
        tables = with_computed(schema, tables)
    except TablesumError as error:
        log.warning("The unsupported numbers are not counted. %s", error)
        return {}
    percentages = [
        Slot(index, NumberFormat(scale=2))
        for index, attribute in enumerate(schema.attributes)
        if isinstance(attribute, Percent)
    ]
    formats = Formats([*learn_formats(schema, tables), *percentages])
    supports = (Support(table, schema, formats, tolerance) for table in tables)
    return {"unsupported": unsupported_share(supports, texts)}
