"""Settings of `mham_plus` that follow from how much data there is."""

import math
from typing import Any

_LEAST_STEPS, _MOST_STEPS = 1500, 12_000


def settings_for(examples: int) -> dict[str, Any]:
    """Few examples get a small network, small batches and more dropout, so that it cannot just
    remember them. The steps grow with the root of their number."""
    steps = min(max(_LEAST_STEPS, round(50 * math.sqrt(examples), -2)), _MOST_STEPS)
    if examples < 10_000:
        sizes = {"hidden_size": 96, "encoder_size": 48, "attention_size": 48, "embedding_size": 48}
        sizes |= {"overview_size": 96, "readout_size": 128, "ordinal_steps": 24, "batch_size": 32}
    else:
        sizes = {"overview_size": 128, "readout_size": 128, "ordinal_steps": 48, "batch_size": 64}
    dropout = 0.3 if examples < 1000 else 0.1
    return {
        **sizes,
        "least_count": 1 + examples // 4000,
        "dropout": dropout,
        "max_steps": int(steps),
    }
