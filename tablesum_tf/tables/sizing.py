"""Settings of `mham_plus` that follow from how much data there is."""

import math
from typing import Any

_LEAST_STEPS, _MOST_STEPS = 600, 12_000
_USUAL_MINUTES = 3


def settings_for(examples: int) -> dict[str, Any]:
    """Few examples get a small network, small batches and more dropout, so that it cannot just
    remember them. Rare words are left out of a large corpus, since each slows every step."""
    if examples < 10_000:
        sizes = {"hidden_size": 96, "encoder_size": 48, "attention_size": 48, "embedding_size": 48}
        sizes |= {"overview_size": 96, "ordinal_steps": 24, "batch_size": 32}
    else:
        sizes = {"overview_size": 128, "ordinal_steps": 48, "batch_size": 64}
    dropout = 0.3 if examples < 1000 else 0.1
    return {**sizes, "readout_size": 128, "dropout": dropout, "least_count": 1 + examples // 4000}


def steps_for(examples: int, minutes: float | None) -> int:
    """About 35 passes over a small corpus, which more would overfit, and fewer over a large one.
    They grow with any `minutes` that the user has given, so that more time always extends a run.
    """
    steps = max(_LEAST_STEPS, min(1.1 * examples, 50 * math.sqrt(examples), _MOST_STEPS))
    return math.ceil(steps * math.sqrt((minutes or _USUAL_MINUTES) / _USUAL_MINUTES))
