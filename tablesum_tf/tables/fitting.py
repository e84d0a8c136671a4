"""Learns from tables and their texts, with no network: a new preprocessor, or an audit."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablesum_tf import config
from tablesum_tf.data import Table, sample
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.options import FileOptions, GroundingOptions, TableOptions
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.search import find_formulas, with_computed
from tablesum_tf.tables.checking.measures import unsupported_share
from tablesum_tf.tables.checking.profile import Profile
from tablesum_tf.tables.checking.profile_learning import learn_profile
from tablesum_tf.tables.copying.conditions import Condition
from tablesum_tf.tables.copying.formats import Formats, NumberFormat, Slot
from tablesum_tf.tables.copying.slots import number_slots, with_fixed_decimals, with_word_slots
from tablesum_tf.tables.copying.targets import tokenize_with_copies
from tablesum_tf.tables.copying.threshold_learning import MAX_TABLES, learn_thresholds
from tablesum_tf.tables.encoding import LARGEST
from tablesum_tf.tables.preprocessor import TablePreprocessor, aligner_for
from tablesum_tf.tables.schema.attributes import Number, Quantity
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.inference import infer_schema
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import Token, tokenize
from tablesum_tf.text.vocabulary import Vocabulary, learn_phrases


def fit_preprocessor(
    schema: Schema,
    tables: Sequence[Table],
    settings: Mapping[str, Any],
    base: TablePreprocessor | None = None,
    conditions: Sequence[str] = (),
    aligner: Aligner | None = None,
) -> TablePreprocessor:
    """Learns cell formats, conditions and words. Those of `base` keep their places, in front.

    Args:
        conditions: Formulas that the network is told of, besides the thresholds that it finds.
        aligner: One that has been fitted already, in place of a new one.
    """
    options, some = TableOptions.pick(settings), sample(tables, MAX_TABLES)
    slots = list(base.formats.slots) if base else []
    contexts = dict(base.aligner.contexts) if base else {}
    if options.copy_cells:
        # In free text an offset is a slip of the writer's.
        reach = 0 if options.free_text else options.copy_reach
        aligner = aligner or Aligner.fit(schema, some, reach)
        slots = list(dict.fromkeys([*slots, *_network_slots(schema, some, aligner, options)]))
        contexts |= aligner.contexts
    aligner = aligner_for(schema, slots, contexts)
    vocabulary = _vocabulary(tables, aligner, Formats(slots), options)
    if base:
        vocabulary = base.vocabulary.grown(vocabulary)
    if options.copy_numbers and not options.copy_cells:
        slots += number_slots(schema, vocabulary, options.copy_reach)[len(slots) :]
    found = [*(base.conditions if base else ()), *map(Condition, conditions)]
    if options.max_thresholds:
        records, texts = [table.typed for table in some], [_wording(aligner, t) for t in some]
        found += learn_thresholds(schema, records, texts, options.max_thresholds)
    distinct: dict[str, Condition] = {}
    for condition in found:
        distinct.setdefault(condition.formula, condition)
    formats, near_words = Formats(slots), base.near_words if base else None
    profile = learn_profile(
        schema,
        tables,
        aligner,
        formats,
        base.profile if base else Profile(),
        options.free_text,
        max(GroundingOptions.pick(settings).tolerance, formats.reach),
    )
    return TablePreprocessor(
        schema, settings, vocabulary, slots, [*distinct.values()], profile, contexts, near_words
    )


def _network_slots(
    schema: Schema, tables: Sequence[Table], aligner: Aligner, options: TableOptions
) -> list[Slot]:
    slots, is_loose = [], bool(Formats(aligner.slots).near_offsets)
    for slot in aligner.slots:
        attribute = schema.attributes[slot.attribute]
        if isinstance(attribute, Number) and not options.copy_numbers:
            continue
        if attribute.key and is_loose:  # Among near numbers, a match with a key is chance.
            continue
        if isinstance(attribute, Quantity) and not options.free_text:
            slot = with_fixed_decimals(slot, _most_decimals(tables, slot.attribute))
        slots.append(slot)
        if isinstance(attribute, Number) and options.free_text:  # Whatever else, its own value.
            own = NumberFormat(group=aligner.style.group, mark=aligner.style.mark)
            slots.append(Slot(slot.attribute, own))
    return with_word_slots(schema, tables, slots, options.free_text)


def _most_decimals(tables: Iterable[Table], index: int) -> int:
    cells = (r.cells[index] for table in tables for r in table.typed if index in r.cells)
    return max((len(cell.text.partition(".")[2]) for cell in cells), default=0)


def _vocabulary(
    tables: Iterable[Table], aligner: Aligner, formats: Formats, options: TableOptions
) -> Vocabulary:
    """It has the spellings of near numbers too, by which the network chooses their offsets."""
    texts = []
    is_all_numbers = all(isinstance(slot.format, NumberFormat) for slot in formats.slots)
    for table in tables:
        for summary in table.summaries:
            if formats.near_offsets and is_all_numbers:  # Then no alignment would change a word.
                texts.append(tokenize(summary))
                continue
            tokens = tokenize_with_copies(aligner, formats, table, summary)
            texts.append([Token(token.text) if token.source else token for token in tokens])
    phrases = learn_phrases(texts, options.phrase_merges)
    return Vocabulary.build(texts, options.vocabulary_size, phrases, options.least_count)


def _wording(aligner: Aligner, table: Table) -> list[str]:
    """The summary's words, with a cell's column in place of each mention."""
    text = table.summaries[0]
    columns = {(m.start, m.end): m.cell[1] for m in aligner.align(table, text) if m.cell}
    remaining = iter(columns.values())
    tokens = tokenize(text, list(columns))
    return [f" {next(remaining)}" if token.copied else token.text for token in tokens]


def thermometer_knots(preprocessor: TablePreprocessor, tables: Iterable[Table]) -> NDArray[Any]:
    """`(measured attributes, ordinal_steps + 1)` quantiles of each one's distinct values."""
    measured = preprocessor.encoder.measured
    texts: dict[int, set[str]] = {index: set() for index in measured}
    for record in (record for table in tables for record in table.typed):
        for index in texts.keys() & record.cells.keys():
            texts[index].add(record.cells[index].text)
    shares = np.linspace(0, 1, preprocessor.options.ordinal_steps + 1)
    rows = [
        np.quantile(list({attribute.value(text) for text in texts[index]}) or [0], shares)
        for index, attribute in measured.items()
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
        schema = find_formulas(schema, tables, config.TABLES.models["mham_plus"]["max_formulas"])
        tables = with_computed(schema, tables)
    except TablesumError as error:
        log.warning("The unsupported numbers are not counted. %s", error)
        return {}
    aligner = Aligner.fit(schema, sample(tables, MAX_TABLES))
    return {"unsupported": unsupported_share(aligner, tables, texts, tolerance)}
