"""Keeps an output from taking the place of an input or of a model's file."""

import contextlib
import json
import os
import sys
from pathlib import Path

from tablesum_tf.data import PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.streams import suffix
from tablesum_tf.modeling.folder import CARD, CONFIG, WEIGHTS

_READ_IN_A_FOLDER = (".txt", ".story", ".events", ".text")
_MODEL_FILES = (CONFIG, WEIGHTS, CARD, "graphs.json", "editable-schema.json", "training")


def refuse_overwriting(source: object, output: PathLike) -> None:
    if output == "-" or not os.path.isfile(output):
        return
    path = Path(output).resolve()
    if isinstance(source, str | os.PathLike) and _is_read(source, path):
        raise TablesumError(f"--output would overwrite the input, {output}. Name another file.")
    if any(_belongs_to_model(path, folder) for folder in path.parents[:2]):
        raise TablesumError(f"--output would overwrite {output}, part of a model. Name another.")


def _is_read(source: PathLike, path: Path) -> bool:
    if os.path.isdir(source):
        files = (each for each in Path(source).rglob("*") if suffix(each) in _READ_IN_A_FOLDER)
        return any(each.exists() and each.samefile(path) for each in files)
    if suffix(source) == ".events" and suffix(path) == ".text":
        return Path(source).resolve().with_suffix(".text") == path
    with contextlib.suppress(OSError, ValueError):
        return os.path.samestat(
            os.stat(sys.stdin.fileno() if source == "-" else source), path.stat()
        )
    return False


def _belongs_to_model(path: Path, folder: Path) -> bool:
    if not (folder / WEIGHTS).exists():
        return False
    names = [*_MODEL_FILES]
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        names += [f"{part}.json" for part in json.loads((folder / CONFIG).read_bytes())["parts"]]
    return path.relative_to(folder).parts[0] in names or path.suffix == ".onnx"
