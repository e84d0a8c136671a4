"""Turns tables into the arrays that the table network takes, and its ids into text."""

import array
import dataclasses
import functools
import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tablesum_tf.data import Arrays, Cell, Table, TypedRecord
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.documents import holds_documents
from tablesum_tf.io.streams import Spool
from tablesum_tf.io.tables import TableReader
from tablesum_tf.modeling.preprocessor import (
    Evidence,
    Example,
    Panel,
    Position,
    Preprocessor,
    Summary,
    Trace,
)
from tablesum_tf.options import FileOptions, GroundingOptions, LayoutOptions, Options, TableOptions
from tablesum_tf.tables import provenance
from tablesum_tf.tables.checking.checks import Checker
from tablesum_tf.tables.checking.profile import Profile, token_before
from tablesum_tf.tables.copying.formats import EXACT, Format, Formats, NumberFormat, Slot
from tablesum_tf.tables.copying.matching import tokenize_with_copies
from tablesum_tf.tables.copying.thresholds import Threshold, measured_values
from tablesum_tf.tables.schema.attributes import Measured, Number, list_choices
from tablesum_tf.tables.schema.melting import melt
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.support import Support, WordClassifier, unsupported_share
from tablesum_tf.text.articles import mend_articles
from tablesum_tf.text.tokens import Token, detokenize, tokenize
from tablesum_tf.text.vocabulary import PAD, Vocabulary

_GROUPED, _PLAIN = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+"), re.compile(r"-?[0-9]{4,}")
_DECIMAL_FORMATS: list[Format] = [
    NumberFormat(min_decimals=decimals % EXACT, max_decimals=decimals, group=group)
    for decimals in (EXACT, *range(5))
    for group in ("", ",")
]
_ENGLISH = {"the", "is", "with", "and", "of"}
LARGEST = 1e30  # Keeps differences finite in 32 bits.
PRESENT, COPIED = 1, 2


class _Row(NamedTuple):
    """One record's part of the arrays, which is quicker to make and join without NumPy. `new_words`
    are those that `ids` lacks, by position."""

    codes: bytearray
    present: bytearray
    numbers: "array.array[float]"
    slots: "array.array[int]"
    ids: "array.array[int]"
    new_words: list[tuple[int, Token]]


def _joined(parts: Iterable[Any], dtype: Any) -> NDArray[Any]:
    return np.frombuffer(bytearray().join(parts), dtype)


class TablePreprocessor(Preprocessor[Table]):
    """Encodes a table as these arrays:

    types: `(records,)`, the type's index plus 1, so that 0 is padding.
    codes: `(rows, bits)`, every attribute's code, side by side; zeros where it is missing.
    present: `(rows, attributes)`, 0 where it is missing. Training marks those that it may hide.
    numbers: `(rows, measured attributes)`, the values themselves.
    sides: `(thresholds,)`, on which side of each the table lies.
    copy_cells: `(cells, 2)`, the record of each thing to copy, and its slot.
    copy_ids: `(cells, spellings)`, the word ids of that thing.

    There is a row for each record. The records of a wide table have one attribute each, so if
    `compact` they share one row, and the cost grows with the columns and not with their square.
    """

    family, metric, batch_rows = "tables", "bleu", 256

    def __init__(
        self,
        schema: Schema,
        settings: Mapping[str, Any],
        vocabulary: Vocabulary | None = None,
        slots: Sequence[Slot] = (),
        thresholds: Sequence[Threshold] = (),
        profile: Profile | None = None,
    ) -> None:
        self.schema, self.formats, self.thresholds = schema, Formats(slots), thresholds
        self.vocabulary = vocabulary or Vocabulary(())
        self.options = options = TableOptions.pick(settings)
        self.layout, self.grounding = LayoutOptions.pick(settings), GroundingOptions.pick(settings)
        self._file_options, self._has_network = FileOptions.pick(settings), vocabulary is not None
        self.compact = schema.wide and options.attribute_attention
        attributes = dict(enumerate(schema.attributes))
        self.numeric = {at: each for at, each in attributes.items() if isinstance(each, Measured)}
        # These are coded as "negative, zero, one", in place of binary.
        self.outlined = {at for at, each in attributes.items() if isinstance(each, Number)}
        self.outlined = set() if options.binary_numbers else self.outlined
        self.widths = [3 if at in self.outlined else each.width for at, each in attributes.items()]
        self._starts = [0, *itertools.accumulate(self.widths)]
        # The attribute of each slot that the pointer scores, and how many words a slot offers.
        if options.copy_cells:
            self.slots, self.spellings = [slot.attribute for slot in slots], 1
        else:
            self.slots = list(self.numeric) if options.copy_numbers else []
            self.spellings = 2 * options.copy_reach + 1
        self._slots_of: list[list[int]] = [[] for _ in self.widths]
        for slot, index in enumerate(self.slots):
            self._slots_of[index].append(slot)
        # Most cells and records are repeats.
        self._offered = functools.lru_cache(1 << 14)(self._offer)
        self._encoded = functools.lru_cache(1 << 15)(self._encode_record)
        self.profile = profile or Profile()
        self.checker = Checker(schema, self.formats, thresholds, self.profile, self.grounding)
        entries, constants = self.vocabulary.entries(), {each for _, each in self.profile.constants}
        bound = self.profile.bound
        is_constrained = self.grounding.strict or bound
        self._classify = WordClassifier(entries, constants, bound) if is_constrained else None
        self.is_english = not _ENGLISH.isdisjoint(token.text for token in self.vocabulary.tokens())

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], settings: Mapping[str, Any]) -> Self:
        return cls(
            Schema.from_json(parts["schema"]),
            settings,
            Vocabulary.from_json(parts["vocabulary"]) if "vocabulary" in parts else None,
            list(map(Slot.from_json, parts.get("forms", ()))),
            list(map(Threshold.from_json, parts.get("thresholds", ()))),
            Profile.from_json(parts["profile"]) if "profile" in parts else None,
        )

    def stored(self) -> tuple[Sequence[Options], dict[str, Any]]:
        learned: dict[str, Any] = {"forms": self.formats.slots, "thresholds": self.thresholds}
        parts: dict[str, Any] = {
            name: [each.to_json() for each in part] for name, part in learned.items() if part
        }
        parts |= {"profile": self.profile.to_json()} if self.profile.cells else {}
        groups, common = [self.grounding, self.layout], {"schema": self.schema.to_json(), **parts}
        if not self._has_network:
            return groups, common
        return [self.options, *groups], {**common, "vocabulary": self.vocabulary.to_json()}

    def read(self, source: Any) -> Iterable[Table]:
        try:
            raw = read_for(self.schema, source, self.layout, self._file_options, Spool)
            return Spool(map(self._require_values, raw.typed(self.schema)))
        except TablesumError:
            if isinstance(source, str | os.PathLike) and holds_documents(source):
                raise TablesumError(
                    f"{source} holds documents, and this model is for tables. Name one for "
                    "documents, such as --model_dir=news."
                ) from None
            raise

    def _require_values(self, table: Table) -> Table:
        if not table.typed:
            columns = map(self.schema.attributes.__getitem__, self.schema.columns)
            names = list_choices(each.name for each in columns if not each.key)
            raise TablesumError(
                f"{table.place}: the table is empty. Give it a record with a value for one of "
                f"{names}, or remove it."
            )
        return table

    def rows_read(self, table: Table) -> list[int]:
        """The first `max_series` records of each type. Computed values tell of the others."""
        if not (limit := self.options.max_series):
            return list(range(len(table.typed)))
        computed = set(map(self.schema.type_of, self.schema.formulas))
        kinds = [record.type for record in table.typed]
        return [
            at
            for at, k in enumerate(kinds)
            if at < limit or kinds[at - limit] != k or k in computed
        ]

    def encode(self, source: Table) -> Example:
        records = [source.typed[at] for at in self.rows_read(source)]
        rows = [self._encoded(tuple(record.cells.items())) for record in records]
        arrays: Arrays = {"types": np.array([record.type + 1 for record in records], np.int32)}
        for name, dtype in (("codes", np.uint8), ("present", np.uint8), ("numbers", np.float32)):
            stacked = _joined([getattr(row, name) for row in rows], dtype).reshape(len(rows), -1)
            arrays[name] = stacked.sum(0, stacked.dtype, keepdims=True) if self.compact else stacked
        if self.thresholds:
            values = measured_values(self.schema, records)
            arrays["sides"] = np.array([each.side(values) for each in self.thresholds], np.int8)
        extension: dict[Token, int] = {}
        return Example(arrays | (self._copies(rows, extension) if self.slots else {}), extension)

    def _encode_record(self, cells: Sequence[tuple[int, Cell]]) -> _Row:
        codes, present = bytearray(self._starts[-1]), bytearray(len(self.widths))
        numbers = dict.fromkeys(self.numeric, 0.0)
        slots, ids, new = array.array("i"), array.array("i"), []
        for index, (code, text) in sorted(cells):
            if index in self.numeric:
                value = self.numeric[index].value(text)
                numbers[index] = max(-LARGEST, min(value, LARGEST))
                if index in self.outlined:
                    code = (value < 0, value == 0, abs(value) == 1)
            codes[self._starts[index] : self._starts[index + 1]] = code
            present[index] = PRESENT
            own_slots, own_ids, words = self._offered(index, text)
            new += [(len(ids) + at, word) for at, word in words]
            slots.extend(own_slots)
            ids.extend(own_ids)
        return _Row(codes, present, array.array("f", numbers.values()), slots, ids, new)

    def _offer(self, index: int, text: str) -> tuple[list[int], list[int], list[tuple[int, Token]]]:
        """One cell's `slots`, `ids` and `new_words`. Each slot has `spellings` ids."""
        slots, words = [], list[Token | None]()
        for slot in self._slots_of[index]:
            if spelled := [each for write in self.formats_of(slot) if (each := write(text))]:
                slots.append(slot)
                words += [Token(each, copied=not self.offers_words(slot)) for each in spelled]
                words += [None] * (self.spellings - len(spelled))
        ids = [self.vocabulary.find(word) if word else PAD for word in words]
        return slots, ids, [(at, word) for at, word in enumerate(words) if word and not ids[at]]

    def _copies(self, rows: Sequence[_Row], extension: dict[Token, int]) -> Arrays:
        # One padding cell keeps the axis non-empty when a table has nothing to copy.
        counts = [len(row.slots) for row in rows]
        cells = np.zeros((1 + sum(counts), 2), np.int32)
        cells[1:, 0] = np.arange(len(rows)).repeat(counts)
        cells[1:, 1] = _joined([row.slots for row in rows], np.int32)
        ids = _joined([bytes(4 * self.spellings), *(row.ids for row in rows)], np.int32)
        for row, start in zip(rows, itertools.accumulate(counts, initial=1), strict=False):
            for at, word in row.new_words:
                ids[start * self.spellings + at] = self.vocabulary.extend(word, extension)
        return {"copy_cells": cells, "copy_ids": ids.reshape(-1, self.spellings)}

    def offers_words(self, slot: int) -> bool:
        """Whether its texts have the ids of the vocabulary's words."""
        return not self.options.copy_cells or self.formats.slots[slot].format.is_word

    def formats_of(self, slot: int) -> list[Format]:
        """With none learned, a whole number offers its neighbours, and a decimal its spellings."""
        if self.options.copy_cells:
            return [self.formats.slots[slot].format]
        attribute, reach = self.schema.attributes[self.slots[slot]], self.options.copy_reach
        if not isinstance(attribute, Number):
            return []
        if attribute.decimals:
            return _DECIMAL_FORMATS[: self.spellings]
        group, offsets = self._thousands_separator, range(-reach, reach + 1)
        return [NumberFormat(max_decimals=0, group=group, offset=by) for by in offsets]

    @functools.cached_property
    def _thousands_separator(self) -> str:
        """Do the training texts have 1,234 or 1234?"""
        texts = [token.text for token in self.vocabulary.tokens()]
        grouped, plain = (sum(map(bool, map(each.fullmatch, texts))) for each in (_GROUPED, _PLAIN))
        return "," * (grouped > plain)

    def sample(self) -> Example:
        return self.encode(Table(1, (), typed=[TypedRecord(0, {})]))

    def training_arrays(self, source: Table, summary: str) -> Arrays:
        example = self.encode(source)
        tokens = tokenize_with_copies(summary, (t.text for t in example.extension if t.copied))
        for at, token in enumerate(tokens):  # "Out of 5" is no copy, even if a cell holds 5.
            if token.copied and (token_before(tokens, at), token.text) in self.profile.constants:
                tokens[at] = Token(token.text)
        arrays = self.with_targets(example, self.vocabulary.segment(tokens))
        if self.options.copy_cells and self.options.cell_dropout and self.slots:
            for index in np.flatnonzero(np.isin(arrays["copy_ids"], arrays["targets"])).tolist():
                record, attribute = self.cell_at(example, index)
                arrays["present"][0 if self.compact else record, attribute] = COPIED
        return arrays

    def search_arrays(self, source: Table | None, example: Example) -> Arrays:
        classes = np.zeros(1, np.int8)
        if source and self._classify:
            slack = max(self.grounding.tolerance, self.formats.reach)
            support = Support(source, self.schema, self.formats, slack)
            classes = self._classify(support, example.extension)
        return {**example.arrays, "word_classes": classes}

    def decode(self, source: Table, example: Example, ids: Sequence[int]) -> Summary[Table]:
        steps = self.vocabulary.decode(ids, example.extension)
        tokens = list(itertools.chain(*steps))
        # No code tells the network that 18 starts with a vowel.
        tokens = mend_articles(tokens) if self.is_english else tokens
        return Summary(source, detokenize(tokens), steps, example, shown=tokens)

    def cell_at(self, example: Example, index: int) -> tuple[int, int]:
        record, slot = example.arrays["copy_cells"][index // self.spellings].tolist()
        return record, self.slots[slot]

    def support(self, table: Table) -> Support:
        return Support(table, self.schema, self.formats, self.grounding.tolerance)

    def evaluate(self, summaries: Sequence[Summary[Table]]) -> dict[str, float]:
        from tablesum_tf.metrics.bleu import corpus_bleu

        texts, tables = [each.text for each in summaries], [each.source for each in summaries]
        return {
            "bleu": corpus_bleu(texts, [table.summaries for table in tables]),
            "exact": 100 * sum(s.text in s.source.summaries for s in summaries) / len(texts),
            "unsupported": unsupported_share(map(self.support, tables), texts),
        }

    def details(self, summary: Summary[Table]) -> dict[str, Any]:
        unbacked = (at for at, backing in self.checker.backings(summary).items() if not backing)
        return {
            **super().details(summary),
            "tokens": [token.text for token in tokenize(summary.text)],
            "unsupported": [summary.tokens[at].text for at in unbacked],
            "copies": provenance.copies(self.schema, summary),
        }

    def evidence(self, summary: Summary[Table], trace: Trace) -> list[Evidence]:
        return provenance.evidence(self.checker, summary, trace)

    def positions(self, summary: Summary[Table]) -> list[Position]:
        """A wide table's blank cells come last."""
        schema, records = self.schema, list(summary.source.typed)
        names = [
            "" if schema.wide else "computed" if a.formula else a.name for a in schema.attributes
        ]
        if schema.wide:
            absent = sorted(set(schema.columns).difference(record.type for record in records))
            records += [TypedRecord(index, {index: Cell((), "")}) for index in absent]
        return [
            Position(
                schema.label(record),
                {
                    at: (names[at], c.text and schema.attributes[at].show(c.text))
                    for at, c in record.cells.items()
                },
            )
            for record in records
        ]

    def panels(self, summary: Summary[Table], trace: Trace) -> list[Panel]:
        records = list(map(self.schema.label, summary.source.typed))
        words = [token.text for token in summary.tokens]
        marks = [(origin[0], at) for at, origin in enumerate(trace.origins) if origin]
        panels = [Panel("Record attention", records, words, trace.sources().T, marks)]
        if trace.attributes is not None:
            names = [attribute.name for attribute in self.schema.attributes]
            panels.append(Panel("Attribute attention", records, names, trace.attributes))
        return [*panels, Panel("Static gate", records, ["gate"], trace.gates["Static gate"][:1].T)]

    def findings(self) -> list[str]:
        found = [each.describe(self.schema) for each in self.thresholds if each.is_checked]
        return [f"The wording may turn on {list_choices(found, 8)}."] if found else []


def read_for(
    schema: Schema, source: Any, layout: LayoutOptions, options: FileOptions, keep: Any = list
) -> RawTables:
    """Reads tables whose schema, and so whose form, is known."""
    layout = dataclasses.replace(layout, form=schema.form)
    names = schema.melted.get("names") or [schema.attributes[at].name for at in schema.columns]
    tables = TableReader(layout, options, [*names, *schema.mixed], reads_all=bool(schema.melted))(
        source
    )
    return RawTables(map(melt, tables) if schema.melted else tables, options, schema.mixed, keep)
