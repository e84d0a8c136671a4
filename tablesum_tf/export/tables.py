"""`Schema.read` and `TablePreprocessor.encode`, in TensorFlow's ops."""

import json
import math
from typing import Any

import tensorflow as tf

from tablesum_tf.export.cells import Column, apply_format, fold, read_column
from tablesum_tf.export.exported import ExportedModel, demand
from tablesum_tf.io.files import verbatim
from tablesum_tf.io.rows import MISSING
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.tables.copying.thresholds import OPERATORS, SIGNAL_DECIMALS, Operand, Threshold
from tablesum_tf.tables.preprocessor import LARGEST, TablePreprocessor
from tablesum_tf.tables.schema.attributes import Attribute, Category, Date, Number, Range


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
            read_column(attribute, cells[:, index], index in preprocessor.outlined)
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
        numbers = tf.gather(values, tf.constant(list(preprocessor.numeric), tf.int32), axis=1)
        rows = {
            "codes": tf.cast(tf.concat(codes, axis=1), tf.int32),
            "present": tf.cast(present, tf.int32),
            "numbers": tf.cast(tf.clip_by_value(numbers, -LARGEST, LARGEST), tf.float32),
        }
        if preprocessor.compact:
            rows = {name: tf.reduce_sum(each, 0, keepdims=True) for name, each in rows.items()}
        arrays = {"types": types + 1, **rows}
        if thresholds := preprocessor.thresholds:
            names, measured = (
                self._names(types, columns, present),
                tf.where(present, values, math.nan),
            )
            arrays["sides"] = tf.stack([_side(each, names, measured) for each in thresholds])
        if not preprocessor.slots:
            return arrays, tf.zeros([0], tf.string)
        copies, extension = self._copies(columns, present)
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

    def _names(self, types: tf.Tensor, columns: list[Column], present: tf.Tensor) -> tf.Tensor:
        """`(records, names)`, those of `measured_values`; empty where a record has no more."""
        schema = self._schema
        parts = [tf.gather(list(schema.types), types)]
        parts += [tf.where(present[:, key], " " + columns[key].text, "") for key in schema.keys]
        labels = tf.strings.join(parts)
        same = tf.cast(labels[:, None] == labels, tf.int32)
        place = tf.reduce_sum(tf.linalg.band_part(same, -1, 0), axis=1)
        shared = tf.reduce_sum(same, axis=1) > 1
        names = [tf.where(place == 1, labels, labels + " #" + tf.strings.as_string(place))]
        names += [
            tf.where(shared & present[:, index], labels + " " + columns[index].text, "")
            for index, attribute in enumerate(schema.attributes)
            if isinstance(attribute, Category)
        ]
        return tf.stack(names, axis=1)

    def _copies(self, columns: list[Column], present: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        preprocessor = self._preprocessor
        written = []
        for slot, index in enumerate(preprocessor.slots):
            ways = [
                apply_format(cell_format, columns[index])
                for cell_format in preprocessor.formats_of(slot)
            ]
            ways += [tf.zeros_like(columns[index].text)] * (preprocessor.spellings - len(ways))
            written.append(tf.where(present[:, index, None], tf.stack(ways, axis=1), ""))
        words = tf.stack(written, axis=1)  # (records, slots, spellings)
        cells = tf.where(tf.reduce_any(words != "", axis=-1))
        offered = tf.gather_nd(words, cells)
        are_words = list(map(preprocessor.offers_words, range(len(preprocessor.slots))))
        ids, extension = self.extend(offered, tf.gather(are_words, cells[:, 1:]))
        padded = {"copy_cells": tf.cast(cells, tf.int32), "copy_ids": ids}
        return {name: tf.pad(each, [(1, 0), (0, 0)]) for name, each in padded.items()}, extension


def _side(threshold: Threshold, names: tf.Tensor, measured: tf.Tensor) -> tf.Tensor:
    def value_of(operand: Operand) -> tf.Tensor:
        column = measured[:, operand[1]]
        found = tf.boolean_mask(
            column, tf.reduce_any(names == operand[0], 1) & ~tf.math.is_nan(column)
        )
        return tf.concat([found, [math.nan]], axis=0)[0]

    first, operator, second = threshold.signal
    value = value_of(first)
    if operator:
        value = OPERATORS[operator](value, value_of(second))
    rounded = tf.round(value * 10**SIGNAL_DECIMALS) / 10**SIGNAL_DECIMALS
    value = tf.where(abs(value) < 1e6, rounded, value)
    above = value >= threshold.at if threshold.inclusive else value > threshold.at
    return tf.where(tf.math.is_finite(value), tf.where(above, 1, -1), 0)


def _sample(attribute: Attribute) -> str:
    if isinstance(attribute, Category):
        return next(iter(attribute.values))
    if isinstance(attribute, Range):
        return f"{attribute.bounds[0]}-{attribute.bounds[1]}"
    if isinstance(attribute, Date):
        return "2026-03-05"
    return "1" if isinstance(attribute, Number) else "Text"
