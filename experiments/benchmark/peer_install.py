"""Installs the peers in a virtual environment of their own. The package needs none of them."""

import subprocess
import sys
from pathlib import Path

from tablesum_tf.errors import TablesumError

PEER = "OpenNMT-py==3.5.1"
# The peer pins a PyTorch from 2024. It gets a current one, and its other needs by name.
TORCH = "torch==2.13.0"
NEEDS = (
    "configargparse pyyaml pyonmttok sacrebleu numpy tensorboard rapidfuzz pyahocorasick six "
    "ctranslate2 fasttext-wheel spacy sumy transformers<5"
).split()


def install(folder: Path) -> Path:
    """The environment's Python. The install runs only if it has not finished before."""
    python, done = folder.absolute() / "bin" / "python", folder / "installed"
    wanted = " ".join([PEER, TORCH, *NEEDS])
    if done.exists() and done.read_text() == wanted:
        return python
    pip = [str(python), "-m", "uv", "pip", "install", "--quiet", "--python", str(python)]
    for command in (
        [sys.executable, "-m", "venv", str(folder)],
        # pip fetches PyTorch, as it may be set up to find a CPU build.
        [str(python), "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps", "uv", TORCH],
        [*pip, TORCH, *NEEDS],
        [*pip, "--no-deps", PEER],
    ):
        if subprocess.run(command).returncode:
            raise TablesumError(f"`{' '.join(command)}` failed. Mend its cause and run again.")
    done.write_text(wanted)
    return python
