"""The options that the networks of both families have."""

import dataclasses

from tablesum_tf.options import Options, option


@dataclasses.dataclass(frozen=True)
class NetworkOptions(Options):
    dropout: float = option(0.0, "Share of units dropped in training.", below=1)
    gate: str = option(
        "none",
        "The selective gate: none, static or dynamic.",
        choices=("none", "static", "dynamic"),
    )
    gate_form: str = option(
        "vector",
        "vector, a gate for each unit, as in the paper; or scalar, one for each word or record.",
        choices=("vector", "scalar"),
    )
    gate_bias: float = option(0.0, "The gate's first bias; 2 starts it mostly open.")
    coverage_input: bool = option(False, "Let attention see coverage, as in See et al.")
    recompute: bool = option(
        False, "Run the decoder's steps again for the gradient: slower, in far less memory."
    )
    precision: str = option(
        "float32",
        "float32; or mixed_bfloat16, for training's matrix products on hardware that has it.",
        choices=("float32", "mixed_bfloat16"),
    )
