"""`Schema.read` and `TableEncoder`, in TensorFlow's ops."""

import functools
import json
from typing import Any

import tensorflow as tf

from tablesum_tf.export.cells import Column, apply_format, fold, read_column
from tablesum_tf.export.conditions import Conditions
from tablesum_tf.export.exported import ExportedModel, demand
from tablesum_tf.io.files import verbatim
from tablesum_tf.io.rows import MISSING
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.tables.copying.formats import ANY_TYPE
from tablesum_tf.tables.encoding import LARGEST
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.attributes import Attribute, Category, Date, Number, Range
from tablesum_tf.text.vocabulary import PAD, UNKNOWN

_MARK = "\x1f"  # Between a near number and the source that gives it an id of its own.


class ExportedTableModel(ExportedModel):
    input_name = "cells"

    def __init__(self, model: NeuralSummarizer[Any], preprocessor: TablePreprocessor) -> None:
        super().__init__(model)
        self._preprocessor, self._schema = preprocessor, preprocessor.schema
        names = [attribute.name for attribute in self._schema.attributes]
        row = list(map(_sample, self._schema.attributes))
        if self._schema.wide:
            self.input_shape, self.example = [None, len(names)], [row]
            shape = "`(tables, columns)`"
        else:
            names.insert(0, "type")
            self.input_shape = [None, None, len(names)]
            self.example = [[[self._schema.types[0], *row]]]
            shape = "`(tables, records, columns)`; pad a table with empty records"
        self._module.columns = tf.Variable(names, trainable=False)
        self.about = (
            f"`cells` holds strings, {shape}. An empty string is a missing cell. Write numbers "
            "like -1234.5, a percentage as its fraction, dates like 2026-03-05 and ranges like "
            "6-21; any other spelling is an error. The caller works out any computed value. "
            "`model.columns` has the columns' order:\n\n"
            + verbatim(json.dumps(names, ensure_ascii=False))
        )

    def arrays(self, source: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        preprocessor = self._preprocessor
        types, cells = self._records(source)
        columns = [
            read_column(attribute, cells[:, index], index in preprocessor.encoder.without_binary)
            for index, attribute in enumerate(self._schema.attributes)
        ]
        present = cells != ""
        order = self._order(types, columns, present)
        if limit := preprocessor.options.max_series:  # As `rows_read`.
            kinds = tf.gather(types, order)
            computed = list(map(self._schema.type_of, self._schema.formulas))
            is_early = tf.pad(kinds, [(limit, 0)], constant_values=-1)[:-limit] != kinds
            order = order[is_early | tf.reduce_any(kinds[:, None] == [-1, *computed], axis=1)]
        types, present, columns = tf.nest.map_structure(
            lambda tensor: tf.gather(tensor, order), (types, present, columns)
        )
        codes = [column.code & present[:, index, None] for index, column in enumerate(columns)]
        values = tf.where(present, tf.stack([column.value for column in columns], axis=1), 0)
        numbers = tf.gather(
            values, tf.constant(list(preprocessor.encoder.measured), tf.int32), axis=1
        )
        rows = {
            "codes": tf.cast(tf.concat(codes, axis=1), tf.int32),
            "present": tf.cast(present, tf.int32),
            "numbers": tf.cast(tf.clip_by_value(numbers, -LARGEST, LARGEST), tf.float32),
        }
        if preprocessor.encoder.is_compact:
            rows = {name: tf.reduce_sum(each, 0, keepdims=True) for name, each in rows.items()}
        arrays = {"types": types + 1, **rows}
        if preprocessor.conditions:
            table = Conditions(self._schema, types, columns, present)
            arrays["sides"] = tf.stack([table.side(c.formula) for c in preprocessor.conditions])
        if not preprocessor.formats.slots:
            return arrays, tf.zeros([0], tf.string)
        copies, extension = self._copies(types, columns, present)
        return arrays | copies, extension

    def _records(self, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The types, `(records,)`, and cells, `(records, attributes)`, of those with a value."""
        schema, source = self._schema, tf.strings.strip(source)
        source = tf.where(tf.reduce_any(source[..., None] == sorted(MISSING), axis=-1), "", source)
        size = len(schema.attributes)
        if schema.wide:
            types, cells = tf.range(size), tf.where(tf.eye(size, dtype=tf.bool), source, "")
        else:
            same = fold(source[:, :1]) == fold(tf.constant(list(schema.types)))
            types, cells = tf.argmax(same, 1, tf.int32), source[:, 1:]
            is_padding = tf.reduce_all(source == "", axis=1)
            demand(tf.reduce_any(same, axis=1) | is_padding, "Unknown record type:", source[:, 0])
        is_value = [index not in schema.keys for index in range(size)]
        kept = tf.reduce_any((cells != "") & is_value, axis=1)
        tf.debugging.Assert(tf.reduce_any(kept), ["A table is empty."])
        for index in schema.formulas:
            if schema.type_of(index) in self._preprocessor.profile.types:
                message = f"Give the computed value {schema.attributes[index].name!r}."
                tf.debugging.Assert(tf.reduce_any(cells[:, index] != ""), [message])
        return tf.boolean_mask(types, kept), tf.boolean_mask(cells, kept)

    def _order(self, types: tf.Tensor, columns: list[Column], present: tf.Tensor) -> tf.Tensor:
        """By type, then by keys. Records that share both keep their given order."""
        criteria = [types]
        for key in self._schema.keys:
            bits = tf.concat([present[:, key, None], columns[key].code], axis=1)
            criteria += tf.unstack(-tf.cast(bits & present[:, key, None], tf.int32), axis=1)
        order = tf.range(tf.size(types))
        for criterion in reversed(criteria):
            order = tf.gather(order, tf.argsort(tf.gather(criterion, order), stable=True))
        return order

    def _copies(
        self, types: tf.Tensor, columns: list[Column], present: tf.Tensor
    ) -> tuple[Tensors, tf.Tensor]:
        formats, tolerance = self._preprocessor.formats, self._preprocessor.grounding.tolerance
        write = functools.cache(lambda index, way: apply_format(way, columns[index]))
        positions = tf.strings.as_string(tf.range(tf.size(types)))
        order = sorted(range(len(formats.slots)), key=lambda at: formats.slots[at].attribute)
        texts, spellings = [], []
        for number in order:
            index, cell_format, kind = formats.slots[number]
            text = write(index, formats.shown_as(number, tolerance))
            if number in formats.near_offsets:
                text += f"{_MARK}{number} " + positions
                spellings.append(tf.maximum(self._word_ids[write(index, cell_format)], UNKNOWN))
            else:
                spellings.append(tf.fill(tf.shape(types), PAD))
            is_served = present[:, index] & ((types == kind) | (kind == ANY_TYPE))
            texts.append(tf.where(is_served, text, ""))
        offered = tf.stack(texts, axis=1)  # (records, slots)
        found = tf.cast(tf.where(offered != ""), tf.int32)
        slots = tf.gather(order, found[:, 1])
        are_words = tf.gather([slot.format.is_word for slot in formats.slots], slots)
        ids, extension = self.extend(tf.gather_nd(offered, found), are_words)
        arrays = {
            "copy_cells": tf.pad(tf.stack([found[:, 0], slots], axis=1), [(1, 0), (0, 0)]),
            "copy_ids": tf.pad(ids, [(1, 0)])[:, None],
        }
        if formats.near_offsets:
            words = tf.gather_nd(tf.stack(spellings, axis=1), found)
            arrays["copy_words"] = tf.pad(words, [(1, 0)])
        return arrays, tf.strings.regex_replace(extension, f"{_MARK}[0-9]+ [0-9]+$", "")


def _sample(attribute: Attribute) -> str:
    if isinstance(attribute, Category):
        return next(iter(attribute.values))
    if isinstance(attribute, Range):
        return f"{attribute.bounds[0]}-{attribute.bounds[1]}"
    if isinstance(attribute, Date):
        return "2026-03-05"
    return "1" if isinstance(attribute, Number) else "Text"
