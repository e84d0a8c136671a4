"""Named settings. A model is a choice of options; a preset gives sizes and the optimiser."""

from collections.abc import Mapping
from typing import Any

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.errors import TablesumError
from tablesum_tf.options import Options
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.summarizer import GroundingOptions
from tablesum_tf.training.options import Budget, TrainingOptions

GROUPS: tuple[type[Options], ...] = (
    Budget,
    TrainingOptions,
    TableOptions,
    SearchOptions,
    GroundingOptions,
)
DEFAULT_MODEL, DEFAULT_PRESET = "mham_plus", "cpu"

MODELS: dict[str, dict[str, Any]] = {
    "nearest": {},
    "nhm": {"attribute_attention": False},
    "mham": {},
    "mham_plus": {
        "phrase_merges": 200,
        "ordinal_steps": 96,
        "typed_records": True,
        "word_in_query": True,
        "overview_size": 384,
        "readout_size": 256,
        "copy_numbers": True,
        "dropout": 0.1,
        "word_dropout": 0.03,
        "averaging": 0.998,
    },
}

PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {
        "embedding_size": 64,
        "hidden_size": 160,
        "encoder_size": 64,
        "attention_size": 64,
        "uniform_embeddings": False,
        "optimizer": "muon",
        "batch_size": 128,
        "learning_rate": 8e-3,
        "decay": True,
        "weight_decay": 0.05,
        "clip_norm": 1.0,
        "max_minutes": 10.0,
    },
    # The options' own defaults are the paper's settings.
    "paper": {"max_epochs": 500},
}
_LIMITS = ("max_minutes", "max_steps", "max_epochs")


def overlay(base: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with each value of `given` that is not None. Any given limit replaces all of its."""
    given = {name: value for name, value in given.items() if value is not None}
    return {**base, **(dict.fromkeys(_LIMITS, 0) if given.keys() & _LIMITS else {}), **given}


def resolve(model: str, preset: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns every setting, checked: the preset's, then the model's, then those `given`."""
    for flag, name, names in (("model", model, MODELS), ("preset", preset, PRESETS)):
        if name not in names:
            raise TablesumError(f"Unknown --{flag} {name!r}. Use one of {', '.join(names)}.")
    known = {name for group in GROUPS for name in group.names()}
    if unknown := sorted(given.keys() - known):
        raise TablesumError(f"Unknown setting {unknown[0]!r}. `tablesum train --help` lists them.")
    chosen = overlay({**PRESETS[preset], **MODELS[model]}, given)
    return checked(chosen)


def checked(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Returns every setting, with the options' own defaults for those not `chosen`."""
    settings = {k: v for group in GROUPS for k, v in group.pick(chosen).to_json().items()}
    if not any(settings[name] for name in _LIMITS):
        raise TablesumError("Set one of --max_minutes, --max_steps and --max_epochs above 0.")
    return settings
