"""Confidence intervals and a paired test, by resampling rows (Koehn, 2004)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLES = 1000


def resampled_scores(rows: Floats, score: Callable[[Floats], float]) -> Floats:
    """Scores the sums of resampled `rows`. Systems with as many rows get the same draws."""
    generator, count = np.random.default_rng(0), len(rows)
    draws = (generator.integers(count, size=count) for _ in range(RESAMPLES))
    return np.array([score(np.bincount(draw, minlength=count) @ rows) for draw in draws])


def interval(samples: Floats) -> list[float]:
    """The central 95%."""
    return [float(bound) for bound in np.percentile(samples, [2.5, 97.5])]


def p_value(differences: Floats, observed: float) -> float:
    """Two-sided: how often chance alone moves the difference as far as `observed` is from 0."""
    extreme = np.abs(differences - differences.mean()) >= abs(observed)
    return float((extreme.sum() + 1) / (len(differences) + 1))
