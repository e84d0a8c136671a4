"""OpenNMT-py's settings, and the peers' measurements."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.benchmark.peer_install import install
from experiments.benchmark.workspace import Workspace
from experiments.markdown_tables import Result

# The sizes are those of our flag files, presets/*/benchmark.flags. It halves the encoder's size
# for each direction, and its attention is always as wide as its decoder.
_SHARED = {
    "encoder_type": "brnn",
    "layers": 1,
    "hidden_size": 128,
    "word_vec_size": 64,
    "dropout": [0.1],
    "optim": "adam",
    "batch_type": "sents",
    "normalization": "tokens",
    "num_workers": 0,
    "seed": 1,
    "save_checkpoint_steps": 0,
    "report_every": 100,
}
TABLES = {**_SHARED, "rnn_type": "GRU", "max_grad_norm": 1.0}
# CTranslate2 converts no recurrent network.
TRANSFORMER = {
    **TABLES,
    **dict.fromkeys(("encoder_type", "decoder_type"), "transformer"),
    **{"word_vec_size": 128, "heads": 4, "transformer_ff": 256, "position_encoding": True},
    **{"dropout": [0.0], "attention_dropout": [0.0]},
    **{"self_attn_type": "scaled-dot", "adam_beta2": 0.98},
    **{"param_init": 0, "param_init_glorot": True},
    **{"batch_size": 64, "schedule": "linear"},
}
DOCUMENTS = {
    **_SHARED,
    "rnn_type": "LSTM",
    "bridge": True,
    "global_attention": "mlp",
    "copy_attn": True,
    "reuse_copy_attn": True,
    "coverage_attn": True,
    "lambda_coverage": 1.0,
    "share_vocab": True,
    "share_embeddings": True,
    "src_vocab_size": 6000,
    "batch_size": 16,
    "learning_rate": 0.002,
    "max_grad_norm": 2.0,
}


def measure(space: Workspace, name: str, **request: Any) -> Result:
    python = install(space.runs_dir / "benchmark" / "peer-venv")
    command = [str(python), "-I", str(Path(__file__).with_name("peer_jobs.py"))]
    return space.measure(name, command, request)


def train(
    space: Workspace,
    name: str,
    corpus: Result,
    settings: Mapping[str, Any],
    save_at: Sequence[float] = (),
    cpu_clock: bool = False,
) -> Result:
    """`corpus` is an answer of `corpora.py`. `settings` may hold a `schedule`."""
    data, settings = Path(corpus["folder"]), dict(settings)
    schedule = settings.pop("schedule", "constant")
    settings = {
        "data": {"all": {"path_src": data / "train.src", "path_tgt": data / "train.tgt"}},
        "src_vocab": data / ("both.vocab" if settings.get("share_vocab") else "src.vocab"),
        "tgt_vocab": data / "tgt.vocab",
        "bucket_size": corpus["train"],  # It sorts this many by length: one epoch.
        "train_steps": 0,
        "start_decay_steps": 10**9,
        **settings,
    }
    timing = {"schedule": schedule, "save_at": save_at, "cpu_clock": cpu_clock}
    return measure(space, name, job="train", settings=settings, **timing)


def model_file(space: Workspace, training: str, step: int) -> Path:
    return space.folder / training / f"model_step_{step}.pt"


def decode(
    space: Workspace,
    name: str,
    checkpoint: tuple[str, int],
    corpus: Result,
    count: int,
    repeats: int = 1,
    **search: Any,
) -> Result:
    """Decodes the first `count` validation sources. `checkpoint` is a training's name and step."""
    settings = {
        "model": [model_file(space, *checkpoint)],
        "beam_size": 4,
        "batch_type": "sents",
        "batch_size": 64,
    }
    return measure(
        space,
        name,
        job="decode",
        settings={**settings, "ban_unk_token": True, **search},
        source=Path(corpus["folder"], "validation.src"),
        count=count,
        repeats=repeats,
    )
