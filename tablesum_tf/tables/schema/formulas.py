"""Parses and works out the formulas of computed values, such as `(sales - target) / target`.

Python's own parser reads the text, and only the nodes named here are given a meaning. Every part of
a formula stands for a list of values: one in a wide table, and one for each record in a long one.
"""

import ast
import functools
import keyword
import math
import operator
import re
import statistics
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import TypedRecord, fold
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.text.tokens import tokenize

CellIndex = tuple[int, int]  # A record's position, and an attribute's index.
_MAX_LENGTH, _MAX_WORDS = 2000, 40
_DECIMALS = 9  # So that 0.3 - 0.1 is 0.2.
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|\[((?:[^\]]|\]\])*)\]""")


class Value(NamedTuple):
    """`text` is empty if it is missing. `name` is that of its column, or of its record."""

    number: float = math.nan
    text: str = ""
    cells: tuple[CellIndex, ...] = ()
    name: str = ""
    is_tied: bool = False  # Another cell could have been chosen as well.


Values = list[Value]
Formula = Callable[[Sequence[TypedRecord]], Values]


def reference(*names: str) -> str:
    """How a formula names a column, or a label and a column."""

    def quoted(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        return name if is_plain else f"[{name.replace(']', ']]')}]"

    return ".".join(map(quoted, filter(None, names)))


def parse(text: str, lookup: Callable[[str, str], Formula]) -> Formula:
    """`lookup` gives the cells of a label, which may be empty, and a column. Raises ValueError."""
    names: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        names[key := f"_quoted_{len(names)}"] = match[1].replace("]]", "]")
        return key

    def build(node: ast.AST) -> Formula:
        match node:
            case ast.Constant(value=str(constant)):
                return lambda _: [Value(text=constant)]
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
                return lambda _: [_result(number, [])]
            case ast.Name(id=column):
                return lookup("", names.get(column, column))
            case ast.Attribute(value=ast.Name(id=label), attr=column):
                return lookup(names.get(label, label), names.get(column, column))
            case ast.Tuple(elts=parts):
                return apply(_joined, parts)
            case ast.UnaryOp(op=ast.USub(), operand=right):
                return build(ast.BinOp(ast.Constant(0), ast.Sub(), right))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return apply(functools.partial(_pairwise, _OPERATORS[type(sign)]), [left, right])
            case ast.Call(ast.Name(id=name), [_, _] as parts, []) if name.lower() in _LOOKUPS:
                return apply(_LOOKUPS[name.lower()], parts)
            case ast.Call(ast.Name(id=name), [_, *_] as parts, []) if name.lower() in _FUNCTIONS:
                return apply(_FUNCTIONS[name.lower()], [ast.Tuple(parts)])
        known = ", ".join([*_FUNCTIONS, *_LOOKUPS])
        raise ValueError(f"it may hold only columns, numbers, + - * /, a comparison, and {known}")

    def apply(function: Callable[..., Values], nodes: Sequence[ast.AST]) -> Formula:
        parts = list(map(build, nodes))
        return lambda records: function(*(part(records) for part in parts))

    if len(text) > _MAX_LENGTH:
        raise ValueError(f"it is longer than {_MAX_LENGTH} characters")
    try:
        formula = build(ast.parse(_QUOTED.sub(hide, text).strip(), mode="eval").body)
        formula([])  # One that is nested too deeply to work out fails now.
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("it cannot be parsed. A name with spaces or signs goes in [ ]") from None
    return formula


def results(text: str, values: Values) -> Values:
    """Those of a formula that are not missing. Only `words` may give several."""
    return [value for value in (values if is_words(text) else [only(values)]) if value.text]


def is_words(text: str) -> bool:
    return text.lower().startswith("words(")


def only(values: Values) -> Value:
    """A formula's result is missing unless it is one value."""
    return values[0] if len(values) == 1 else Value()


def _result(number: float, used: Values) -> Value:
    cells = tuple(dict.fromkeys(cell for value in used for cell in value.cells))
    if not math.isfinite(number) or not all(value.text for value in used):
        return Value(cells=cells)
    name = used[0].name if used else ""
    return Value(float(number), plain(round(number, _DECIMALS)), cells, name)


def _joined(*lists: Values) -> Values:
    return [value for values in lists for value in values]


def _pairwise(function: Callable[[Any, Any], float], left: Values, right: Values) -> Values:
    """A single value goes with each of the other side's."""
    if 1 in (len(left), len(right)):
        left, right = left * len(right), right * len(left)

    def one(a: Value, b: Value) -> Value:
        as_texts = function in (operator.eq, operator.ne) and math.isnan(a.number + b.number)
        pair = (fold(a.text), fold(b.text)) if as_texts else (a.number, b.number)
        return _result(function(*pair), [a, b])

    return list(map(one, left, right)) if len(left) == len(right) else [Value()]


def _total(values: Values, divisor: int = 1) -> Values:
    return [_result(sum(value.number for value in values) / max(divisor, 1), values)]


def _at_extreme(choose: Callable[..., float], keys: Values, values: Values) -> Values:
    """Of `values`, the one beside the first largest or smallest of `keys`."""
    cells = _result(0, keys).cells
    if not keys or len(keys) != len(values) or any(math.isnan(key.number) for key in keys):
        return [Value(cells=cells)]
    extreme = choose(key.number for key in keys)
    chosen, *rest = (
        value for key, value in zip(keys, values, strict=True) if key.number == extreme
    )
    is_tied = any(other.text != chosen.text for other in rest)
    return [chosen._replace(cells=tuple(dict.fromkeys(chosen.cells + cells)), is_tied=is_tied)]


def _names(values: Values) -> Values:
    return [Value(text=value.name) for value in values]


def _words(values: Values) -> Values:
    words = (
        (t.text, value) for value in values for t in tokenize(value.text) if t.text[-1].isalnum()
    )
    return [Value(text=word, cells=value.cells) for word, value in words][:_MAX_WORDS]


_OPERATORS: dict[type, Callable[[Any, Any], float]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    ast.Div: lambda a, b: a / b if b else math.nan,
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_FUNCTIONS: dict[str, Callable[[Values], Values]] = {
    "sum": _total,
    "mean": lambda values: _total(values, len(values)) if values else [],
    "median": lambda values: [
        _result(statistics.median(v.number for v in values or [Value()]), values)
    ],
    "count": lambda values: [_result(len(values), [])._replace(cells=_result(0, values).cells)],
    "abs": lambda values: [_result(abs(value.number), [value]) for value in values],
    "filled": lambda values: [value for value in values if value.text],
    "words": _words,
    "first": lambda values: values[:1],
    "last": lambda values: values[-1:],
    "max": lambda values: _at_extreme(max, values, values),
    "min": lambda values: _at_extreme(min, values, values),
    "name_of_max": lambda values: _at_extreme(max, values, _names(values)),
    "name_of_min": lambda values: _at_extreme(min, values, _names(values)),
}
_LOOKUPS = {
    "at_max": functools.partial(_at_extreme, max),
    "at_min": functools.partial(_at_extreme, min),
}
