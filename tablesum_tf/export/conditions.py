"""A network's conditions, in TensorFlow's ops."""

import ast
import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tablesum_tf import data
from tablesum_tf.errors import TablesumError
from tablesum_tf.export.cells import Column, fold
from tablesum_tf.tables.schema.attributes import Category, Measured
from tablesum_tf.tables.schema.formulas import COMPARISONS, Syntax, only
from tablesum_tf.tables.schema.functions import DECIMALS
from tablesum_tf.tables.schema.schema import MELTED_NAME, Schema

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_PLAIN_NUMBER = r"-?[0-9]+(\.[0-9]+)?"


class _Value(NamedTuple):
    """Two scalars. It is missing if `number` is NaN and `text` is empty."""

    number: tf.Tensor
    text: tf.Tensor

    @property
    def is_given(self) -> tf.Tensor:
        return ~tf.math.is_nan(self.number) | (self.text != "")


def _number(value: tf.Tensor, is_given: tf.Tensor | bool = True) -> _Value:
    value = tf.cast(value, tf.float64)
    return _Value(tf.where(tf.math.is_finite(value) & is_given, value, math.nan), tf.constant(""))


class Conditions:
    """For one table. It takes cells, `first`, `abs`, arithmetic, comparisons, and, or and not."""

    def __init__(
        self, schema: Schema, types: tf.Tensor, columns: Sequence[Column], present: tf.Tensor
    ) -> None:
        self._schema, self._types, self._columns, self._present = schema, types, columns, present

    def side(self, formula: str) -> tf.Tensor:
        """As `conditions.side`."""
        syntax = Syntax(formula)
        try:
            number = self._value(syntax.root, syntax).number
        except NotImplementedError:
            raise TablesumError(
                f"A SavedModel cannot work out {formula!r}. Serve this model with `load`."
            ) from None
        return tf.where(tf.math.is_nan(number), 0, tf.where(number != 0, 1, -1))

    def _value(self, node: ast.AST, syntax: Syntax) -> _Value:
        def value(part: ast.AST) -> _Value:
            return self._value(part, syntax)

        match node:
            case ast.Constant():
                constant = only(self._schema.parse(syntax.text(node))([]))
                return _Value(tf.constant(constant.number, tf.float64), tf.constant(constant.text))
            case ast.Name() | ast.Attribute():
                return self._cell(node, syntax, takes_first=False)
            case ast.Call(ast.Name(id="first"), [ast.Name() | ast.Attribute() as cells], []):
                return self._cell(cells, syntax, takes_first=True)
            case ast.Call(ast.Name(id="abs"), [operand], []):
                return _number(abs(value(operand).number))
            case ast.UnaryOp(ast.USub(), operand):
                return _number(-value(operand).number)
            case ast.UnaryOp(ast.Not(), operand):
                inner = value(operand)
                return _number(inner.number == 0, inner.is_given)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _number(_ARITHMETIC[type(sign)](value(left).number, value(right).number))
            case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
                return _compared(type(sign), value(left), value(right))
            case ast.BoolOp(connective, parts):
                connect = functools.partial(_connected, isinstance(connective, ast.Or))
                return functools.reduce(connect, map(value, parts))
        raise NotImplementedError

    def _cell(self, node: ast.AST, syntax: Syntax, takes_first: bool) -> _Value:
        match node:
            case ast.Attribute(value=ast.Name(id=identifier), attr=column):
                label = syntax.name(identifier)
            case ast.Name(id=column):
                label = ""
            case _:
                raise NotImplementedError
        schema, name = self._schema, syntax.name(column)
        index = schema.index_of(name)
        if index is None:
            index = [data.fold(a.name) for a in schema.attributes].index(data.fold(name))
        chosen = self._present[:, index]
        if label and not schema.attributes[index].formula:
            chosen = tf.reduce_any(self._names == fold(tf.constant(label)), axis=1)
        texts = tf.where(self._present[:, index], self._columns[index].text, "")
        numbers = self._columns[index].value
        if not isinstance(schema.attributes[index], Measured):
            is_number = tf.strings.regex_full_match(texts, _PLAIN_NUMBER)
            numbers = tf.strings.to_number(tf.where(is_number, texts, "nan"), tf.float64)
        numbers = tf.where(self._present[:, index], numbers, math.nan)
        if not takes_first:
            chosen &= tf.math.count_nonzero(chosen) == 1
        number = tf.concat([tf.boolean_mask(numbers, chosen), [math.nan]], axis=0)[0]
        return _Value(number, tf.concat([tf.boolean_mask(texts, chosen), [""]], axis=0)[0])

    @functools.cached_property
    def _names(self) -> tf.Tensor:
        """`(records, names)`, all that a formula may call each record, folded."""
        schema, columns, present = self._schema, self._columns, self._present
        kinds = tf.gather(list(schema.types), self._types)
        keys = [tf.where(present[:, key], columns[key].text, "") for key in schema.keys]
        labels = tf.strings.join([kinds, *keys])
        if schema.melted and (named := schema.index_of(MELTED_NAME)) is not None:
            labels = tf.where(present[:, named], columns[named].text, labels)
        labels = fold(labels)
        same = tf.cast(labels[:, None] == labels, tf.int32)
        place = tf.reduce_sum(tf.linalg.band_part(same, -1, 0), axis=1)
        names = [kinds, labels, labels + "#" + tf.strings.as_string(place)]
        for index, attribute in enumerate(schema.attributes):
            if isinstance(attribute, Category):
                names.append(tf.where(present[:, index], kinds + columns[index].text, ""))
        return fold(tf.stack(names, axis=1))


def _compared(sign: type, left: _Value, right: _Value) -> _Value:
    compare, difference = COMPARISONS[sign], left.number - right.number
    holds = compare(tf.round(difference * 10**DECIMALS), 0)
    if sign in (ast.Eq, ast.NotEq):
        as_texts = compare(fold(left.text), fold(right.text))
        holds = tf.where(tf.math.is_nan(difference), as_texts, holds)
    return _number(holds, left.is_given & right.is_given)


def _connected(decisive: bool, left: _Value, right: _Value) -> _Value:
    """`or` if `decisive`, else `and`. A side that settles it makes up for a missing one."""
    settles = [side.is_given & ((side.number != 0) == decisive) for side in (left, right)]
    is_settled = settles[0] | settles[1]
    return _number(is_settled == decisive, is_settled | (left.is_given & right.is_given))
