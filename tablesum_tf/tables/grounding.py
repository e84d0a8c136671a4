"""Finds the numbers in a summary that its table does not back."""

import re
from collections.abc import Collection, Sequence

from tablesum_tf.readers.values import Table, fold
from tablesum_tf.tables.attributes import parse_number
from tablesum_tf.text.tokens import Token, tokenize

_CLOCK_SUFFIXES = {"am", "pm"}
_GROUPED = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?")


def unsupported_numbers(
    table: Table, tokens: Sequence[Token], tolerance: float, keys: Collection[str] = ()
) -> list[str]:
    """The numbers in `tokens` that no cell backs.

    A cell that is a number backs those within `tolerance`. Any other, such as 10-20, backs just
    the numbers written in it. A column in `keys`, by its folded name, backs none.
    """
    backing = [
        (value, 0 if parse_number(text) is None else tolerance)
        for record in table.records
        for name, text in record.cells.items()
        if fold(name) not in keys
        for _, value in _numbers(tokenize(text))
    ]
    return [
        text
        for text, value in _numbers(tokens)
        if not any(abs(value - cell) <= slack for cell, slack in backing)
    ]


def _numbers(tokens: Sequence[Token]) -> list[tuple[str, float]]:
    """Each number's text and value. An hour such as 10am is no figure."""
    numbers = []
    for token, following in zip(tokens, [*tokens[1:], Token("")], strict=False):
        text = token.text
        value = parse_number(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
        if value is not None and following.text.lower() not in _CLOCK_SUFFIXES:
            numbers.append((text, value))
    return numbers
