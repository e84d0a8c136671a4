"""Finds the numbers in a summary that its table does not back."""

import re
from collections.abc import Sequence

from tablesum_tf.readers.values import Table
from tablesum_tf.tables.attributes import parse_number
from tablesum_tf.text.tokens import Token, tokenize

_CLOCK_SUFFIXES = {"am", "pm"}
_GROUPED = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?")


def unsupported_numbers(table: Table, tokens: Sequence[Token], tolerance: float) -> list[str]:
    """The numbers in `tokens` that lie more than `tolerance` from every number in a cell."""
    cells = [text for record in table.records for text in (record.type, *record.cells.values())]
    backed = [value for cell in cells for _, value in _numbers(tokenize(cell))]
    return [
        text
        for text, value in _numbers(tokens)
        if not any(abs(value - cell) <= tolerance for cell in backed)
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
