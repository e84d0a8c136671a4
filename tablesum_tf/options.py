"""Frozen, checked groups of settings. Each field is also a flag and a keyword argument."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np

from tablesum_tf.errors import TablesumError

T = TypeVar("T")
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option(
    default: T,
    text: str,
    *,
    least: float = 0,
    below: float = math.inf,
    choices: tuple[str, ...] = (),
) -> T:
    """Declares a field of the type of `default`. A number must lie in `[least, below)`."""
    metadata = {"help": text, "least": least, "below": below, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, kind = getattr(self, field.name), type(field.default)
            value = value.item() if isinstance(value, np.generic) else value
            value = float(value) if kind is float and type(value) is int else value
            object.__setattr__(self, field.name, value)
            if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
                raise TablesumError(f"--{field.name} must be {_KIND_NAMES[kind]}, not {value!r}.")
            if (choices := field.metadata["choices"]) and value not in choices:
                raise TablesumError(
                    f"--{field.name} must be {' or '.join(choices)}, not {value!r}."
                )
            least, below = field.metadata["least"], field.metadata["below"]
            if isinstance(value, int | float) and not least <= value < below:
                limit = f" and below {below}" if below < math.inf else ""
                raise TablesumError(f"--{field.name} must be at least {least}{limit}, not {value}.")

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def pick(cls, settings: Mapping[str, Any]) -> Self:
        """Builds the group from those of `settings` that belong to it."""
        return cls(**{name: settings[name] for name in cls.names() if name in settings})

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
