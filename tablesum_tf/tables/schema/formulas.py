"""Parses the formulas of computed values, such as `(sales - target) / target`.

Python's own parser reads the text, and only the nodes named here are given a meaning. Every part of
a formula stands for a list of values: one in a wide table, and one for each record in a long one.
"""

import ast
import contextlib
import functools
import itertools
import keyword
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from tablesum_tf.data import TypedRecord
from tablesum_tf.tables.schema import across_rows, functions
from tablesum_tf.tables.schema.context import Records
from tablesum_tf.tables.schema.dates import moment_of
from tablesum_tf.tables.schema.functions import CellIndex, Formula, Value, Values, only

__all__ = [
    "CellIndex",
    "Formula",
    "Parser",
    "Syntax",
    "Value",
    "Values",
    "is_words",
    "only",
    "reference",
    "results",
]

# Gives the cells of a label, which may be empty, and a column. The flag is set for other rows.
Lookup = Callable[[str, str, bool], Formula]
MAX_LENGTH = 2000
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|\[((?:[^\]]|\]\])*)\]""")
_HIDDEN = re.compile(r"\b_quoted_\d+\b")
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_KNOWN = [*functions.OF_A_LIST, *functions.OF_ARGUMENTS, "previous", *across_rows.GROUP_FUNCTIONS]


def reference(*names: str) -> str:
    """How a formula names a column, or a label and a column."""

    def quoted(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        return name if is_plain else f"[{name.replace(']', ']]')}]"

    return ".".join(map(quoted, filter(None, names)))


def results(text: str, values: Values) -> Values:
    """Those of a formula that are not missing. Only `words` may give several."""
    return [value for value in (values if is_words(text) else [only(values)]) if value.text]


def is_words(text: str) -> bool:
    return text.lower().startswith("words(")


class Syntax:
    """A formula's tree, in which an identifier stands for each name in brackets."""

    def __init__(self, text: str) -> None:
        self._names: dict[str, str] = {}
        self.root = ast.parse(_QUOTED.sub(self._hide, text).strip(), mode="eval").body

    def _hide(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        key = f"_quoted_{len(self._names)}"
        self._names[key] = match[1].replace("]]", "]")
        return f" {key} "

    def name(self, identifier: str) -> str:
        return self._names.get(identifier, identifier)

    def text(self, node: ast.AST) -> str:
        return _HIDDEN.sub(lambda match: reference(self.name(match[0])), ast.unparse(node))


class Parser:
    """Makes the formulas of one schema."""

    def __init__(
        self, lookup: Lookup, group_columns: Sequence[str], series_columns: Sequence[str]
    ) -> None:
        self._lookup = lookup
        self._group_columns = group_columns
        self._series_columns = series_columns
        self._shared: dict[tuple[str, bool], Formula] = {}

    def parse(self, text: str, elsewhere: bool = False, max_length: int = MAX_LENGTH) -> Formula:
        """`elsewhere` says that it is for other rows. Raises ValueError."""
        if len(text) > max_length:
            raise ValueError(f"it is longer than {max_length} characters")
        try:
            syntax = Syntax(text)
            formula = self._build(syntax.root, syntax, elsewhere)
            formula(Records())  # One that is nested too deeply to work out fails now.
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(
                "it cannot be parsed. A name with spaces or signs goes in [ ]"
            ) from None
        return formula

    def parse_shared(self, text: str, elsewhere: bool) -> Formula:
        """For one that others build on. It is parsed once, and worked out once a table."""
        if (text, elsewhere) not in self._shared:
            self._shared[text, elsewhere] = _remembering(self.parse(text, elsewhere))
        return self._shared[text, elsewhere]

    def _build(self, node: ast.AST, syntax: Syntax, elsewhere: bool) -> Formula:
        """The formulas of one table often read the same cell, total or ranking, and so share it."""
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
            return self._build_anew(node, syntax, elsewhere)
        key = (syntax.text(node), elsewhere)
        if key not in self._shared:
            self._shared[key] = _remembering(self._build_anew(node, syntax, elsewhere))
        return self._shared[key]

    def _build_anew(self, node: ast.AST, syntax: Syntax, elsewhere: bool) -> Formula:
        def build(part: ast.AST) -> Formula:
            return self._build(part, syntax, elsewhere)

        match node:
            case ast.Constant(value=str(text)):
                return _constant(_text_value(text))
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
                return _constant(functions.result(number, []))
            case ast.Name(id=column):
                return self._lookup("", syntax.name(column), elsewhere)
            case ast.Attribute(value=ast.Name(id=label), attr=column):
                return self._lookup(syntax.name(label), syntax.name(column), elsewhere)
            case ast.Tuple(elts=parts):
                return _applied(functions.concatenated, list(map(build, parts)))
            case ast.UnaryOp(op=ast.USub(), operand=right):
                return _applied(_negative, [build(right)])
            case ast.UnaryOp(op=ast.Not(), operand=right):
                return _applied(functions.negated, [build(right)])
            case ast.BinOp(left, ast.Div(), right):
                name = syntax.name(right.id) if isinstance(right, ast.Name) else syntax.text(right)
                return _paired(functions.divide, f"{name!r:.80}", build(left), build(right))
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                arithmetic = _ARITHMETIC[type(sign)]
                return _paired(functions.calculate, arithmetic, build(left), build(right))
            case ast.Compare(left, signs, rest) if all(type(s) in COMPARISONS for s in signs):
                sides = itertools.pairwise(map(build, [left, *rest]))
                tests = [
                    _paired(functions.compare, COMPARISONS[type(sign)], *pair)
                    for sign, pair in zip(signs, sides, strict=True)
                ]
                return _connected(False, tests)
            case ast.BoolOp(connective, parts):
                return _connected(isinstance(connective, ast.Or), list(map(build, parts)))
            case ast.Call(ast.Name(id=name), parts, []) if name.lower() in _KNOWN:
                return self._call(name.lower(), parts, syntax, elsewhere)
        raise ValueError(
            "it may hold only columns, numbers, + - * /, comparisons, and, or, not, and "
            + ", ".join(_KNOWN)
        )

    def _call(
        self, name: str, nodes: Sequence[ast.AST], syntax: Syntax, elsewhere: bool
    ) -> Formula:
        spans_rows = name == "previous" or name in across_rows.GROUP_FUNCTIONS
        parts = [self._build(node, syntax, elsewhere or spans_rows) for node in nodes]
        if spans_rows:
            return self._across_rows(name, parts)
        if name in functions.OF_ARGUMENTS:
            function, counts = functions.OF_ARGUMENTS[name]
            _require_arguments(name, parts, counts)
            return _applied(function, parts)
        if not parts:
            raise ValueError(f"{name} needs an argument")
        return _applied(functions.OF_A_LIST[name], [_applied(functions.concatenated, parts)])

    def _across_rows(self, name: str, parts: Sequence[Formula]) -> Formula:
        _require_arguments(name, parts, [0 if name == "group_count" else 1])
        if name == "previous":
            if not self._series_columns:
                raise ValueError(
                    "previous needs to know the row before. Train with --series_column"
                )
            return across_rows.previous(parts[0], self._series_columns)
        if not self._group_columns:
            raise ValueError(f"{name} needs to know the rows to compare. Train with --group_column")
        if name == "group_count":
            return across_rows.group_count(self._group_columns)
        return across_rows.group_figure(name, parts[0], self._group_columns)


def _require_arguments(name: str, parts: Sequence[Formula], counts: Sequence[int]) -> None:
    if len(parts) not in counts:
        raise ValueError(
            f"the number of arguments of {name} must be {' or '.join(map(str, counts))}, not "
            f"{len(parts)}. Several columns in round brackets count as one"
        )


def _text_value(text: str) -> Value:
    """A date also has its number of days, as a cell's has."""
    if _ISO_DATE.fullmatch(text):
        with contextlib.suppress(ValueError):
            return Value(moment_of(text).toordinal() + 0.0, text)
    return Value(text=text)


def _constant(value: Value) -> Formula:
    return lambda _: [value]


def _negative(values: Values) -> Values:
    return [functions.result(0 - value.number, [value], value.is_tied) for value in values]


def _applied(function: Callable[..., Values], parts: Sequence[Formula]) -> Formula:
    return lambda records: function(*[part(records) for part in parts])


def _paired(function: Callable[..., Value], setting: Any, left: Formula, right: Formula) -> Formula:
    of_two = functools.partial(function, setting)
    return lambda records: functions.pairwise(of_two, left(records), right(records))


def _connected(decisive: bool, tests: Sequence[Formula]) -> Formula:
    return functools.reduce(functools.partial(_paired, functions.connect, decisive), tests)


def _remembering(formula: Formula) -> Formula:
    """Unless a table keeps its results, only the latest table's is kept, so that memory does not
    grow with the file."""
    latest: tuple[Records | None, Values] = (None, [])

    def evaluate(records: Sequence[TypedRecord]) -> Values:
        nonlocal latest
        if not isinstance(records, Records):
            return formula(records)
        if records.results is not None:
            if formula not in records.results:
                records.results[formula] = formula(records)
            return list(records.results[formula])
        known = latest
        if known[0] is not records:
            known = latest = (records, formula(records))
        return list(known[1])

    return evaluate
