"""Turns a scenario's wind and moves its temperature, in the table and in the text alike.

Neighbouring towns have nearly the same table and text, so a model can learn to recognise the place
and ignore the cell. Changed copies in training take that short cut away.
"""

import dataclasses
import random
import re
from collections.abc import Callable, Sequence

from tablesum_tf.data import Table
from tablesum_tf.datasets.weathergov import COMPASS
from tablesum_tf.options import Options, option

_WORDS = {"N": "north", "E": "east", "S": "south", "W": "west"}


def _spell(point: str) -> str:
    """SSE is "south southeast"."""
    parts = (point[:-2], point[-2:])
    return " ".join("".join(_WORDS[letter] for letter in part) for part in parts).strip()


POINTS = {_spell(point): index for index, point in enumerate(COMPASS)}
DIRECTION = re.compile(rf"\b({'|'.join(sorted(POINTS, key=len, reverse=True))})\b", re.IGNORECASE)
_DEGREES = re.compile(r"\b(near|around) (-?\d+|zero)\b(?!\.\d| mph| feet| inch)")


@dataclasses.dataclass(frozen=True)
class Augmentation(Options):
    changed_copies: float = option(0.0, "Changed copies to add for each training table.", below=20)


def _change(
    table: Table, kind: str, cell: Callable[[str], str], text: Callable[[str], str]
) -> Table:
    records = [
        dataclasses.replace(r, cells={k: v if k == "time" else cell(v) for k, v in r.cells.items()})
        if r.type == kind
        else r
        for r in table.records
    ]
    summaries = tuple(map(text, table.summaries))
    return dataclasses.replace(table, records=tuple(records), summaries=summaries)


def move_temperature(table: Table, degrees: int) -> Table:
    def moved(number: str) -> str:
        return str(int(number.replace("zero", "0")) + degrees)

    def reword(text: str) -> str:
        return _DEGREES.sub(lambda match: f"{match[1]} {moved(match[2])}", text)

    return _change(table, "temperature", moved, reword)


def turn_wind(table: Table, points: int) -> Table:
    def turned(index: int) -> str:
        return COMPASS[(index + points) % len(COMPASS)]

    def respell(match: re.Match[str]) -> str:
        words = _spell(turned(POINTS[match[0].lower()]))
        return words.capitalize() if match[0][0].isupper() else words

    return _change(
        table, "windDir", lambda v: turned(COMPASS.index(v)), lambda t: DIRECTION.sub(respell, t)
    )


def with_changed_copies(tables: Sequence[Table], copies: float) -> list[Table]:
    """Adds `copies` for each table. All get another wind, and half another temperature."""
    draw, changed = random.Random(0), []
    order = draw.sample(tables, len(tables))
    for index in range(round(copies * len(tables))):
        table = turn_wind(order[index % len(order)], draw.randrange(1, len(COMPASS)))
        changed.append(move_temperature(table, draw.choice((0, draw.randint(-10, 10)))))
    return [*tables, *changed]
