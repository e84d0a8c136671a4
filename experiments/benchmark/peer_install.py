"""Installs OpenNMT-py in a virtual environment of its own. It is no dependency of the package."""

import subprocess
import sys
from pathlib import Path

from tablesum_tf.errors import TablesumError

PEER = "OpenNMT-py==3.5.1"
# The peer pins a PyTorch from 2024. It gets a current one, and its other needs by name.
TORCH = "torch==2.13.0"
NEEDS = (
    "configargparse pyyaml pyonmttok sacrebleu numpy tensorboard rapidfuzz pyahocorasick six "
    "ctranslate2 fasttext-wheel spacy"
).split()


def install(folder: Path) -> Path:
    """The environment's Python. The install runs only if it has not finished before."""
    python, done = folder.absolute() / "bin" / "python", folder / "installed"
    if done.exists():
        return python
    pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip.append("--no-compile")  # Few of these files are ever imported.
    for command in (
        [sys.executable, "-m", "venv", str(folder)],
        [*pip, TORCH, *NEEDS],
        [*pip, "--no-deps", PEER],
    ):
        if subprocess.run(command).returncode:
            raise TablesumError(f"`{' '.join(command)}` failed. Mend its cause and run again.")
    done.touch()
    return python
