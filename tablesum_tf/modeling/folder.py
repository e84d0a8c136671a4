"""The model folder: JSON and NumPy arrays, so that loading one runs no code.

`config.json` holds the format version, the settings, and a digest of each other JSON part.
`weights.npz` holds arrays by name, each with zip's checksum.
"""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tablesum_tf.data import Arrays, digest
from tablesum_tf.errors import TablesumError
from tablesum_tf.io import files

FORMAT_VERSION = 2  # The newest that can be read.
CONFIG, WEIGHTS, CARD = "config.json", "weights.npz", "card.md"
STARTING = "training/starting"  # Exists until a run has learned something.
TEMPLATE = "report.liquid"  # Of the template model. It has no digest, as its user may edit it.
LEARNED = "learned.liquid"  # Beside an edited template: what the examples alone would give.
WRITE_NEXT = "write-next.csv"  # The rows whose texts would teach most.


@dataclasses.dataclass(frozen=True)
class StoredModel:
    config: dict[str, Any]
    parts: dict[str, Any]  # JSON values, each stored as <name>.json.
    weights: Arrays


def damaged(path: Path, cause: str) -> TablesumError:
    return TablesumError(f"{path} is damaged: {cause}. Restore it from a copy, or train again.")


def write_model(folder: Path, model: StoredModel) -> None:
    """Writes `config.json` last. Within a run only the weights change, so a kill loses nothing."""
    write_arrays(folder / WEIGHTS, model.weights)
    for name, part in model.parts.items():
        files.write_json(folder / f"{name}.json", part)
    digests = {name: digest(part) for name, part in model.parts.items()}
    files.write_json(folder / CONFIG, {"format_version": 1, **model.config, "parts": digests})


def change_settings(folder: Path, changes: Mapping[str, Any]) -> None:
    config = read_versioned_json(folder / CONFIG)
    files.write_json(folder / CONFIG, {**config, "settings": {**config["settings"], **changes}})


def read_model(folder: Path) -> StoredModel:
    if not folder.is_dir():
        raise TablesumError(
            f"There is no model folder at {folder}. Name the folder that `tablesum train` wrote."
        )
    if not (folder / CONFIG).exists():
        raise TablesumError(
            f"{folder} is not a model folder, or is damaged: {CONFIG} is missing. "
            "Name the folder that `tablesum train` wrote."
        )
    config = read_versioned_json(folder / CONFIG)
    if not isinstance(config.get("parts"), dict) or not all(map(str.isalpha, config["parts"])):
        raise damaged(folder / CONFIG, "it does not list the model's parts")
    parts = {name: _read_json(folder / f"{name}.json") for name in config["parts"]}
    for name, part in parts.items():
        if digest(part) != config["parts"][name]:
            raise damaged(folder / f"{name}.json", "it was changed after training")
    return StoredModel(config, parts, read_arrays(folder / WEIGHTS))


def read_versioned_json(path: Path) -> dict[str, Any]:
    value: dict[str, Any] = _read_json(path)
    version = value.get("format_version") if isinstance(value, dict) else None
    if not isinstance(version, int) or version < 1:
        raise damaged(path, "it has no format_version")
    if version > FORMAT_VERSION:
        raise TablesumError(
            f"{path} has format version {version}, and this tablesum_tf reads up to "
            f"{FORMAT_VERSION}. Upgrade tablesum_tf."
        )
    return value


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise damaged(path, _unreadable(error)) from error
    except ValueError as error:
        raise damaged(path, f"it is not valid JSON ({error})") from error


def _unreadable(error: OSError) -> str:
    missing = isinstance(error, FileNotFoundError)
    return "it is missing" if missing else f"it cannot be read ({error.strerror or error})"


def write_arrays(path: Path, arrays: Arrays) -> None:
    with files.atomic_file(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> Arrays:
    try:
        with open(path, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            arrays = dict(archive)
    except OSError as error:
        raise damaged(path, _unreadable(error)) from error
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, f"it is cut short or corrupt ({error})") from error
    for name, array in arrays.items():
        if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
            raise damaged(path, f"{name} holds a value that is not a finite number")
    return arrays


def assign_arrays(variables: Mapping[str, Any], arrays: Arrays, path: Path) -> None:
    """Fills each variable from the array of its name, once sure that all of them fit."""
    for name in sorted(variables.keys() ^ arrays.keys()):
        state = "missing" if name in variables else "not part of this model"
        raise damaged(path, f"the array {name} is {state}")
    for name, variable in variables.items():
        found, wanted = arrays[name].shape, tuple(variable.shape)
        if found != wanted:
            raise damaged(path, f"{name} has shape {found}, but the settings need {wanted}")
    for name, variable in variables.items():
        variable.assign(arrays[name].astype(variable.dtype))
