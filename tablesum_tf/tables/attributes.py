"""The kinds of attribute, and how each turns a cell's text into a vector (Jain et al., Sec. 3).

`encode` raises ValueError with the cause; the schema adds the place.
"""

import dataclasses
import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from tablesum_tf.readers.values import fold

Code = tuple[int, ...]
MOST_BITS = 52  # What a float holds exactly.
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_RANGE = re.compile(r"([0-9]+)\s*[-\u2013]\s*([0-9]+)")


def parse_number(text: str) -> float | None:
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def parse_range(text: str) -> tuple[int, int] | None:
    match = _RANGE.fullmatch(text)
    return (int(match[1]), int(match[2])) if match and int(match[1]) < int(match[2]) else None


def list_choices(choices: Iterable[object], most: int = 24) -> str:
    names = [str(choice) for choice in choices]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _are_whole(values: object, least: int, most: float) -> bool:
    if not isinstance(values, list | tuple) or not values:
        return False
    return all(type(value) is int and least <= value <= most for value in values)


@dataclasses.dataclass(frozen=True)
class Attribute:
    """A column. A `key` says which record this is (its period, say) and is no value of it."""

    kind: ClassVar[str]
    name: str
    key: bool = dataclasses.field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        self._demand(isinstance(self.name, str) and bool(self.name), "the name must be text")
        self._demand(isinstance(self.key, bool), "key must be true or false")

    def _demand(self, holds: bool, rule: str) -> None:
        if not holds:
            raise ValueError(f"in attribute {self.name!r}, {rule}")

    @property
    def width(self) -> int:
        raise NotImplementedError

    def encode(self, text: str) -> Code:
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class Number(Attribute):
    """A sign bit, then the magnitude in binary, rounded to `decimals` places."""

    kind = "number"
    bits: int
    decimals: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._demand(_are_whole([self.bits], 1, MOST_BITS), f"bits must be from 1 to {MOST_BITS}")
        self._demand(_are_whole([self.decimals], 0, 12), "decimals must be from 0 to 12")

    @property
    def width(self) -> int:
        return 1 + self.bits

    def value(self, text: str) -> float:
        value = parse_number(text)
        if value is None:
            raise ValueError(
                "is not a number. Write it like -8 or 12.5, with no unit, or leave the cell empty"
            )
        return value

    def encode(self, text: str) -> Code:
        value, scale = self.value(text), 10**self.decimals
        limit = (2**self.bits - 1) / scale
        if abs(value) > limit:
            raise ValueError(
                f"is outside the range that this model can encode, -{limit:.15g} to {limit:.15g}. "
                "Correct the cell, or train with more bits in the schema"
            )
        magnitude = round(abs(value) * scale)
        sign = int(value < 0 and magnitude > 0)
        return (sign, *(magnitude >> bit & 1 for bit in reversed(range(self.bits))))


@dataclasses.dataclass(frozen=True)
class Range(Attribute):
    """A bit for each stretch between neighbouring `bounds`, set where the range covers it."""

    kind = "range"
    bounds: Sequence[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        rising = _are_whole(self.bounds, 0, math.inf) and list(self.bounds) == sorted(
            {*self.bounds}
        )
        self._demand(rising and self.width > 0, "bounds must be two or more rising whole numbers")

    @property
    def width(self) -> int:
        return len(self.bounds) - 1

    def encode(self, text: str) -> Code:
        span = parse_range(text)
        if span is None or not set(span) <= set(self.bounds):
            raise ValueError(
                f"is not a known range. Write it like {self.bounds[0]}-{self.bounds[-1]}, as text "
                f"and not as a date, with both ends among {list_choices(self.bounds)}"
            )
        return tuple(int(span[0] <= start < span[1]) for start in self.bounds[:-1])


@dataclasses.dataclass(frozen=True)
class Category(Attribute):
    """One of a set of names. Each sets the bits listed for it: one each makes a one-hot code."""

    kind = "category"
    values: Mapping[str, Sequence[int]]

    def __post_init__(self) -> None:
        super().__post_init__()
        lists = self.values.values() if isinstance(self.values, Mapping) else []
        valid = bool(lists) and all(_are_whole(bits, 0, 100_000) for bits in lists)
        self._demand(valid, 'values must list the bits of each name, like {"red": [0]}')

    @classmethod
    def one_hot(cls, name: str, values: Iterable[str]) -> "Category":
        return cls(name, {value: [bit] for bit, value in enumerate(values)})

    @functools.cached_property
    def width(self) -> int:
        return 1 + max(bit for bits in self.values.values() for bit in bits)

    @functools.cached_property
    def _bits(self) -> dict[str, Sequence[int]]:
        return {fold(value): bits for value, bits in self.values.items()}

    def encode(self, text: str) -> Code:
        bits = self._bits.get(fold(text))
        if bits is None:
            raise ValueError(f"is not a known value. Use one of {list_choices(self.values)}")
        return tuple(int(bit in bits) for bit in range(self.width))


KINDS: dict[str, type[Attribute]] = {kind.kind: kind for kind in (Number, Range, Category)}
