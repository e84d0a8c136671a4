"""Where a limit lies, when the examples show only that it is between two values."""

import math
from typing import NamedTuple

import numpy as np

# People choose round limits. These are the steps of ever finer grids, as shares of a value's
# leading power of ten, and how often a limit is taken from each.
_GRIDS = {1.0: 0.55, 0.5: 0.2, 0.1: 0.18, 0.01: 0.06, 0.001: 0.01}
# A value is in doubt if the limit is at least this likely to lie on either side of it.
_DOUBT = 0.1
# A grid with more points in the gap than this changes nothing.
_MAX_POINTS = 100


class Limit(NamedTuple):
    """Attributes:
    value: The likeliest.
    low, high: The range in which it may well lie. They are equal if it is settled.
    bits: What it costs to name a limit in this gap, among those of its magnitude.
    """

    value: float
    low: float
    high: float
    bits: float


def limit_between(below: float, above: float) -> Limit:
    """Between 49,870 and 50,110 it is 50,000. The ends themselves count, as the test may be
    "at least" or "more than"."""
    if below <= 0 <= above:
        return Limit(0.0, 0.0, 0.0, 0.0)
    if above < 0:
        mirrored = limit_between(-above, -below)
        return Limit(-mirrored.value, -mirrored.high, -mirrored.low, mirrored.bits)
    weights: dict[float, float] = {}
    for power in range(math.floor(math.log10(below)), math.floor(math.log10(above)) + 1):
        for share, prior in _GRIDS.items():
            step = share * 10.0**power
            first = math.ceil(max(below, 10.0**power) / step - 1e-9)
            last = math.floor(min(above, 10.0 ** (power + 1) - step) / step + 1e-9)
            for multiple in range(first, last + 1) if last - first < _MAX_POINTS else ():
                point = float(f"{multiple * step:.12g}")
                # Small leading digits are the commoner, as in Benford's law.
                weights[point] = weights.get(point, 0) + prior * step / point / math.log(10)
    if not weights:
        width = (above - below) / above / math.log(10)
        return Limit(above, below, above, -math.log2(max(width, 1e-12) * min(_GRIDS.values())))
    points = sorted(weights)
    total = sum(weights.values())
    shares = np.cumsum([weights[point] for point in points]) / total
    low, high = (points[at] for at in np.searchsorted(shares, [_DOUBT, 1 - _DOUBT]))
    best = max(points, key=weights.__getitem__)
    return Limit(best, min(low, best), max(high, best), max(-math.log2(total), 0.0))
