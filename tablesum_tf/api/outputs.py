"""Keeps an output from taking the place of an input, of a model's file or of another output."""

import contextlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tablesum_tf.data import PathLike
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.document_files import DOCUMENT_EXTENSIONS
from tablesum_tf.io.streams import suffix
from tablesum_tf.modeling.folder import CARD, CONFIG, LEARNED, TEMPLATE, WEIGHTS, WRITE_NEXT

_READ_IN_A_FOLDER = (*DOCUMENT_EXTENSIONS, ".events", ".text")
_MODEL_FILES = (
    CONFIG,
    WEIGHTS,
    CARD,
    TEMPLATE,
    LEARNED,
    WRITE_NEXT,
    "graphs.json",
    "editable-schema.json",
    "training",
)


def refuse_overwriting(
    source: object,
    output: PathLike | None,
    *,
    heatmap: PathLike | None = None,
    flag_files: Sequence[PathLike] = (),
) -> None:
    """The guard for every file that a command writes. A link counts as the file it leads to."""
    for flag, written in {"--output": output, "--heatmap": heatmap}.items():
        if written is None or written == "-":
            continue
        if loss := _loss(written, source, flag_files):
            raise TablesumError(f"{flag} would overwrite {loss}. Name another file.")
    if output and heatmap and _is_same_file(output, heatmap):
        raise TablesumError(f"--output would overwrite the heatmap, {output}. Name another file.")


def refuse_training_on_a_report(sources: Sequence[object], folder: Path) -> None:
    """`train` replaces that file. And a model of its few rows would replace the one of all."""
    for source in sources:
        if isinstance(source, str | os.PathLike) and _is_same_file(source, folder / WRITE_NEXT):
            raise TablesumError(
                f"Training would overwrite {source}. Copy its texts into your own sheet, beside "
                "your other examples, and train on that."
            )


def _loss(written: PathLike, source: object, flag_files: Sequence[PathLike]) -> str:
    """Names what writing there would destroy; empty if nothing."""
    if not os.path.isfile(written):
        return ""
    path = Path(written).resolve()
    if isinstance(source, str | os.PathLike) and _is_read(source, path):
        return f"the input, {written}"
    if any(_is_same_file(flag_file, path) for flag_file in flag_files):
        return f"a --flagfile, {written}"
    if any(_belongs_to_model(path, folder) for folder in path.parents[:2]):
        return f"{written}, part of a model"
    return ""


def _is_same_file(one: PathLike, other: PathLike) -> bool:
    """Also for files that are still to be written."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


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
