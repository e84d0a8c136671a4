import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def sample(items: Sequence[T], most: int) -> Sequence[T]:
    """The same ones each time, in order. Every nth would miss whole kinds in periodic data."""
    if len(items) <= most:
        return items
    return [items[at] for at in sorted(random.Random(0).sample(range(len(items)), most))]
