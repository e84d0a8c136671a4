"""Adds to a schema the computed values that the training texts state."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from tablesum_tf.data import Table, fold, sample
from tablesum_tf.tables.computing import figures, selection
from tablesum_tf.tables.computing.arithmetic import find_arithmetic
from tablesum_tf.tables.computing.terms import Terms
from tablesum_tf.tables.schema.inference import with_formula
from tablesum_tf.tables.schema.schema import Schema

_MAX_TABLES, _MAX_LENGTH, _MIN_FOR_WORDS = 600, 1000, 500


def learn_formulas(schema: Schema, tables: Sequence[Table], limit: int) -> Schema:
    """Each is named by its formula. Those that `schema` has already count as cells."""
    some = sample(tables, _MAX_TABLES)
    texts = [figures.wording(schema, table) for table in some]
    with np.errstate(all="ignore"):  # A missing cell or a division by zero matches nothing.
        terms = Terms(schema, some)
        found = find_arithmetic(terms, figures.by_place(texts, (cell.text for cell in terms.cells)))
        found += selection.find_extreme_columns(terms, texts)
        found += selection.find_singled_out(terms, texts)
        found += selection.find_quoted(terms) if len(tables) >= _MIN_FOR_WORDS else []
    for formula in found[:limit]:
        is_new = fold(formula) not in (
            fold(each.formula or each.name) for each in schema.attributes
        )
        if is_new and len(formula) <= _MAX_LENGTH:
            schema = with_formula(schema, formula, formula, some)
    return schema


def with_computed(schema: Schema, tables: Iterable[Table]) -> list[Table]:
    """`tables` were read with fewer formulas than `schema` has."""
    return [dataclasses.replace(table, typed=schema.compute(table.typed)) for table in tables]
