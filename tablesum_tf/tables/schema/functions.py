"""The values of the formula language, and its operators and functions within one table."""

import itertools
import math
import operator
import statistics
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tablesum_tf.data import TypedRecord, fold
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.text.tokens import tokenize

CellIndex = tuple[int, int]  # A record's position, and an attribute's index.
DECIMALS = 9  # So that 0.3 - 0.1 is 0.2.
_DIGITS = 15  # What a float holds.
_MAX_WORDS = 40  # Of a title or the like. Each becomes a record.
_EMPTY = "the list is empty"
_UNEQUAL = "its lists differ in length"


class Value(NamedTuple):
    """`text` is empty if it is missing. `name` is that of its column, or of its record.

    Attributes:
        is_tied: Another cell could have been chosen as well.
        cause: Why it is missing, such as "'margin' is blank".
        column: The column that had no value to give, if that is the cause.
        is_whole_list: It stands for a missing list, whose length is unknown too.
    """

    number: float = math.nan
    text: str = ""
    cells: tuple[CellIndex, ...] = ()
    name: str = ""
    is_tied: bool = False
    cause: str = ""
    column: str = ""
    is_whole_list: bool = False


Values = list[Value]
Formula = Callable[[Sequence[TypedRecord]], Values]


def only(values: Values) -> Value:
    """A formula's result is missing unless it is one value."""
    if len(values) == 1:
        return values[0]
    return Value(cause=f"it gives {len(values)} values and not one" if values else _EMPTY)


def cells_of(values: Sequence[Value]) -> tuple[CellIndex, ...]:
    return tuple({cell: None for value in values for cell in value.cells})


def missing(used: Sequence[Value], cause: str = "") -> Value:
    """Has the cause of the first of `used` that is missing. Else `cause`, or that one is a word."""
    cells, name = cells_of(used), used[0].name if used else ""
    for value in used:
        if not value.text:
            return value._replace(cells=cells, name=name, is_tied=False)
    if not cause:
        words = [value.text for value in used if math.isnan(value.number)]
        cause = f"{words[0]!r:.40} is not a number" if words else "the result is too large"
    return Value(cells=cells, name=name, cause=cause)


def result(number: float, used: Sequence[Value], is_tied: bool = False) -> Value:
    """`number`, as worked out from `used`; missing if any of them is."""
    for value in used:
        if not value.text:
            return missing(used)
    if not math.isfinite(number):
        return missing(used)
    number = float(number)
    if number.is_integer() and abs(number) < 10**_DIGITS:
        text = str(int(number))
    else:
        text = plain(round(number, DECIMALS))
    return Value(number, text, cells_of(used), used[0].name if used else "", is_tied)


def _missing_list(used: Values, cause: str = "") -> Values:
    return [missing(used, cause)._replace(is_whole_list=True)]


def _is_missing_list(values: Values) -> bool:
    return any(value.is_whole_list for value in values)


def concatenated(*lists: Values) -> Values:
    return [value for values in lists for value in values]


def pairwise(function: Callable[[Value, Value], Value], left: Values, right: Values) -> Values:
    """A single value goes with each of the other side's."""
    if len(left) == len(right):
        return list(map(function, left, right))
    if len(left) == 1:
        return [function(left[0], value) for value in right]
    if len(right) == 1:
        return [function(value, right[0]) for value in left]
    return _missing_list([], _UNEQUAL)


def calculate(sign: Callable[[float, float], float], left: Value, right: Value) -> Value:
    return result(sign(left.number, right.number), (left, right), left.is_tied or right.is_tied)


def divide(divisor_name: str, left: Value, right: Value) -> Value:
    if round(right.number, _DIGITS) == 0:
        return missing((left, right), f"it divides by {divisor_name}, which is 0")
    return calculate(operator.truediv, left, right)


def compare(sign: Callable[[Any, Any], bool], left: Value, right: Value) -> Value:
    difference = left.number - right.number
    if math.isnan(difference) and sign in (operator.eq, operator.ne):
        holds = sign(fold(left.text), fold(right.text))
    else:
        holds = sign(round(difference, DECIMALS), 0)
    return result(holds, (left, right), left.is_tied or right.is_tied)


def connect(decisive: bool, left: Value, right: Value) -> Value:
    """`or` if `decisive`, else `and`. A side that settles it makes up for a missing one."""
    for value in (left, right):
        if value.text and bool(value.number) == decisive:
            return result(decisive, [value])
    return result(not decisive, (left, right))


def negated(values: Values) -> Values:
    return [result(not value.number, [value]) for value in values]


def total(values: Values, divisor: int = 1) -> Values:
    return [result(sum(value.number for value in values) / divisor, values)]


def mean(values: Values) -> Values:
    return total(values, len(values)) if values else []


def _median(values: Values) -> Values:
    if not values or _lacks_a_number(values):
        return [missing(values, "" if values else _EMPTY)]
    return [result(statistics.median(value.number for value in values), values)]


def _count(values: Values) -> Values:
    if _is_missing_list(values):
        return [missing(values)]
    return [result(len(values), [])._replace(cells=cells_of(values))]


def _lacks_a_number(values: Values) -> bool:
    return any(math.isnan(value.number) for value in values)


def _unmatched(keys: Values, values: Values) -> Values:
    """Empty if each of `values` has a number beside it in `keys`. Else the missing result."""
    if _lacks_a_number(keys):
        return _missing_list(keys)
    if _is_missing_list(values):
        return _missing_list(values)
    return _missing_list(keys, _UNEQUAL) if len(keys) != len(values) else []


def at_extreme(choose: Callable[..., float], keys: Values, values: Values) -> Values:
    """Of `values`, the one beside the first largest or smallest of `keys`."""
    if failed := _unmatched(keys, values):
        return [failed[0]._replace(is_whole_list=False)]
    if not keys:
        return [Value(cause=_EMPTY)]
    extreme = choose(key.number for key in keys)
    chosen, *rest = (
        value for key, value in zip(keys, values, strict=True) if key.number == extreme
    )
    is_tied = any(other.text != chosen.text for other in rest)
    return [chosen._replace(cells=cells_of([chosen, *keys]), is_tied=is_tied)]


def _ranked(keys: Values, values: Values | None = None) -> Values:
    """A tie between values that read the same is none: their order changes nothing."""
    values = keys if values is None else values
    if failed := _unmatched(keys, values):
        return failed
    falling = [-round(key.number, DECIMALS) for key in keys]
    order = sorted(range(len(keys)), key=falling.__getitem__)
    found = []
    for _, run in itertools.groupby(order, falling.__getitem__):
        level = list(run)
        is_tied = len({values[at].text for at in level}) > 1
        for at in level:
            cells = cells_of((values[at], keys[at]))
            found.append(values[at]._replace(cells=cells, is_tied=is_tied or values[at].is_tied))
    return found


def _nth(values: Values, places: Values) -> Values:
    place = only(places)
    if _is_missing_list(values):
        return [missing(values)]
    if not place.number.is_integer() or place.number == 0:
        return [missing([place], f"{place.text!r:.40} is no place in a list")]
    if abs(place.number) > len(values):
        return [Value(cause=f"the list has fewer than {abs(place.number):.0f} entries")]
    return [values[int(place.number) - 1 if place.number > 0 else int(place.number)]]


def _where(tests: Values, values: Values) -> Values:
    if len(tests) == 1:
        tests = tests * max(len(values), not tests[0].text)
    return _unmatched(tests, values) or [
        value._replace(cells=cells_of((value, test)))
        for test, value in zip(tests, values, strict=True)
        if test.number
    ]


def _join(values: Values, separator: Values | None = None, last: Values | None = None) -> Values:
    if not values or not all(value.text for value in values):
        return [missing(values, _EMPTY)]
    between = only(separator).text if separator else ", "
    before_last = only(last).text if last else between
    text = values[-1].text
    if len(values) > 1:
        text = between.join(value.text for value in values[:-1]) + before_last + text
    is_tied = any(value.is_tied for value in values)
    return [Value(text=text, cells=cells_of(values), is_tied=is_tied)]


def _round(values: Values, decimals: Values | None = None) -> Values:
    def rounded(value: Value, places: Value) -> Value:
        if not places.number.is_integer() or abs(places.number) > _DIGITS:
            return missing((value, places), f"it cannot round to {places.text!r:.40} decimals")
        return result(round(value.number, int(places.number)), (value, places), value.is_tied)

    return pairwise(rounded, values, [result(0, [])] if decimals is None else decimals)


def _blank(values: Values) -> Values:
    return [
        result(not value.text, [])._replace(cells=value.cells, name=value.name)
        for value in values or [Value()]
    ]


def _names(values: Values) -> Values:
    if _is_missing_list(values):
        return _missing_list(values)
    return [Value(text=value.name, name=value.name) for value in values]


def _words(values: Values) -> Values:
    words = [
        Value(text=token.text, cells=value.cells)
        for value in values
        for token in tokenize(value.text)
        if token.text[-1].isalnum()
    ]
    return words[:_MAX_WORDS]


# These take any number of arguments, as one list.
OF_A_LIST: dict[str, Callable[[Values], Values]] = {
    "sum": total,
    "mean": mean,
    "median": _median,
    "count": _count,
    "abs": lambda values: [result(abs(value.number), [value], value.is_tied) for value in values],
    "filled": lambda values: [value for value in values if value.text or value.is_whole_list],
    "blank": _blank,
    "names": _names,
    "words": _words,
    "first": lambda values: values[:1],
    "last": lambda values: values[-1:],
    "max": lambda values: at_extreme(max, values, values),
    "min": lambda values: at_extreme(min, values, values),
    "name_of_max": lambda values: at_extreme(max, values, _names(values)),
    "name_of_min": lambda values: at_extreme(min, values, _names(values)),
}
# These take a list for each argument. Beside each are the numbers of arguments that it allows.
OF_ARGUMENTS: dict[str, tuple[Callable[..., Values], tuple[int, ...]]] = {
    "at_max": (lambda keys, values: at_extreme(max, keys, values), (2,)),
    "at_min": (lambda keys, values: at_extreme(min, keys, values), (2,)),
    "ranked": (_ranked, (1, 2)),
    "nth": (_nth, (2,)),
    "where": (_where, (2,)),
    "join": (_join, (1, 2, 3)),
    "round": (_round, (1, 2)),
}
