"""What was usual in the training tables and texts. The checks measure new ones against it."""

import collections
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self


class Usual(NamedTuple):
    """Of one attribute in one type of record.

    Attributes:
        is_filled: It was blank too rarely for a model to learn what a blank means.
        is_stated: The texts nearly always give it, unless it is 0.
        is_zero_stated: They give it then too.
        signs: Those of -1, 0 and 1 that its numbers had. With none, its range is a guess.
        was_one: It was 1 or -1 somewhere, so that the singular after it could be learned.
        has_known_words: Free text puts it in other words, and the model nearly always knew its own.
    """

    is_filled: bool
    is_stated: bool = False
    is_zero_stated: bool = False
    low: float = 0.0
    high: float = 0.0
    signs: Sequence[int] = ()
    was_one: bool = True
    has_known_words: bool = False


@dataclasses.dataclass(frozen=True)
class Profile:
    """The default one knows nothing.

    Attributes:
        cells: By the indices of a record type and an attribute.
        types: The record types that nearly every table has.
        wording_numbers: Those of the wording itself, as in "due in 30 days".
        max_repeats: How often a text may have the same three tokens in a row.
        doubled_words: Those that may stand twice running.
        common_names: For free text, the names that are so common that they need no cell.
        words_needing_a_cell: For free text, the stems of words that a text has from its table.
        examples: For a schema with keys, the cells of a few tables, by record type and attribute.
            They stand in for absent records, whose cells must suit each other.
        may_know_blanks: Training may have had blanks even in the cells that count as filled.
    """

    cells: Mapping[tuple[int, int], Usual] = dataclasses.field(default_factory=dict)
    types: Sequence[int] = ()
    wording_numbers: Sequence[str] = ()
    max_repeats: int = 3
    doubled_words: Sequence[str] = ()
    common_names: Sequence[str] = ()
    words_needing_a_cell: Sequence[str] = ()
    examples: Sequence[Sequence[tuple[int, int, str]]] = ()
    may_know_blanks: bool = False

    @functools.cached_property
    def filled_columns(self) -> dict[int, list[int]]:
        """For each record type, the attributes that it must have."""
        found = collections.defaultdict(list)
        for (kind, index), usual in self.cells.items():
            if usual.is_filled:
                found[kind].append(index)
        return dict(found)

    def to_json(self) -> dict[str, Any]:
        cells = [
            {"type": kind, "attribute": index, **usual._asdict()}
            for (kind, index), usual in self.cells.items()
        ]
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return fields | {"cells": cells}

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        cells = {}
        for entry in map(dict, value["cells"]):
            key = entry.pop("type"), entry.pop("attribute")
            cells[key] = Usual(**entry)
        return cls(**{**value, "cells": cells})
