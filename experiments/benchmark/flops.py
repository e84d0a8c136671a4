"""Counts the useful arithmetic of a training step of either paper's model.

Useful are the matrix products that the equations need at real positions. Padding, recomputation,
element-wise work and the optimiser count for nothing.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Lengths = dict[str, NDArray[Any]]
# How often one example multiplies a layer's matrices by a vector.
_USES = {
    "once": "bridge gate_document syntax_query attention_bias",
    "source": "attributes types record_encoder record_gate encoder",
    "targets": "word_input decoder gate_state attention record_attention readout logits switch",
    "never": "words",  # A look-up.
}


def lengths_of(batch: Mapping[str, NDArray[Any]]) -> Lengths:
    """Each row's source, the positions in it that are attended to, and its target."""
    source, attended = ("types", "types") if "types" in batch else ("items", "source_ids")
    names = {"source": source, "attended": attended, "targets": "targets"}
    return {name: np.count_nonzero(batch[array], axis=1) for name, array in names.items()}


def of_training(shapes: Mapping[str, tuple[int, ...]], lengths: Lengths) -> float:
    """A multiplication and an addition for each use of a weight, and twice that for gradients."""
    pairs = int(np.sum(lengths["attended"] * lengths["targets"]))
    counts = {name: int(np.sum(each)) for name, each in lengths.items()}
    counts |= {"once": len(lengths["targets"]), "never": 0}
    uses = {layer: counts[kind] for kind, layers in _USES.items() for layer in layers.split()}
    # The dynamic vector gate makes new keys at each step. Any other makes them once.
    regated = "gate_state/kernel" in shapes and shapes["gate/V"][1] > 1
    uses["keys"] = uses["gate"] = pairs if regated else counts["attended"]
    total = pairs * shapes["keys/kernel"][0]  # The context.
    for name, shape in shapes.items():
        layer, weight = name.split("/")
        if len(shape) == 2:
            total += math.prod(shape) * (pairs if weight == "v" else uses[layer])
    return 6.0 * total
