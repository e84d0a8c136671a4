import dataclasses

from tablesum_tf.options import Options, option


@dataclasses.dataclass(frozen=True)
class TrainingOptions(Options):
    """What decides the weights at a given step. A resumed run must repeat these."""

    seed: int = option(0, "Seed for the weights, the order of the data and dropout.", below=2**31)
    batch_size: int = option(64, "Examples in a step.", least=1)
    optimizer: str = option("adam", "adam, adagrad or muon.", choices=("adam", "adagrad", "muon"))
    learning_rate: float = option(1e-4, "The optimiser's highest learning rate.")
    decay: bool = option(False, "Warm the rate up, then lower it to 0 as the budget runs out.")
    weight_decay: float = option(0.0, "Decoupled weight decay of matrices, as in AdamW.")
    clip_norm: float = option(0.0, "Limit on the global gradient norm; 0 for none.")
    coverage_weight: float = option(0.0, "Weight of the loss for attending to a place again.")
    coverage_from: float = option(0.8, "Share of the budget after which that loss counts.", below=1)
    averaging: float = option(
        0.0,
        "Momentum of a moving average of the weights, kept in their place; 0 for none.",
        below=1,
    )


@dataclasses.dataclass(frozen=True)
class Budget(Options):
    """How long to train. A resumed run may change these. 0 is no limit."""

    max_minutes: float = option(0.0, "Minutes of training and validation, over all resumes.")
    max_steps: int = option(0, "Steps to train for.")
    max_epochs: int = option(0, "Passes over the training data.")
    validate_every: int = option(0, "Steps between validations; 0 for each tenth of the budget.")


@dataclasses.dataclass(frozen=True)
class Placement(Options):
    """Where to train. A resumed run may change this."""

    strategy: str = option(
        "single",
        "single, for one device; mirrored, for this machine's GPUs; or multi_worker, for the "
        "machines in TF_CONFIG.",
        choices=("single", "mirrored", "multi_worker"),
    )
