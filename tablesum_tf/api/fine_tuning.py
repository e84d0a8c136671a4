"""The model that `--init_from` starts from."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tablesum_tf import files, presets
from tablesum_tf.api.loading import BUNDLED_MODEL, check_settings, warn_if_untrained
from tablesum_tf.documents.options import DocumentOptions
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.folder import WEIGHTS, read_model
from tablesum_tf.tables.options import TableOptions

# Options of a network that no weight's shape or meaning depends on.
_FREE = {"dropout", "word_dropout", "cell_dropout", "sized", "max_target"}
_FREE |= {"vocabulary_size", "least_count", "recompute", "precision"}


def find_base(source: files.PathLike, model_dir: Path) -> Path:
    folder = BUNDLED_MODEL if source == "weathergov" and not Path(source).is_dir() else Path(source)
    if folder.resolve() == model_dir.resolve():
        raise TablesumError("--init_from keeps its model as it is. Name a new --model_dir.")
    warn_if_untrained(folder)
    return folder


class Base:
    def __init__(self, folder: Path, model: str | None, schema: object, digest: str = "") -> None:
        self.folder = folder
        self.stored = read_model(self.folder)
        check_settings(self.folder, config := self.stored.config)
        self.name, self._settings = config["model"], config["settings"]
        if self.name == presets.family_of(self.name).baseline:
            raise TablesumError(f"--init_from: {self.name} has no weights to start from.")
        if model not in (None, self.name) or schema is not None:
            raise TablesumError(
                f"--init_from goes on with that {self.name} model and its schema. Leave out "
                "--model and --schema."
            )
        group = TableOptions if config["family"] == presets.TABLES.name else DocumentOptions
        options = group.pick(self._settings).to_json()
        self.architecture = {name: value for name, value in options.items() if name not in _FREE}
        self.digest = digest or hashlib.sha256((self.folder / WEIGHTS).read_bytes()).hexdigest()

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Its own, which those `given` may not contradict where weights depend on them."""
        for name, value in self.architecture.items():
            if given.get(name, value) != value:
                raise TablesumError(
                    f"--{name} is {value} in {self.folder}, and fine-tuning cannot change it."
                )
        return {**self._settings, **self.architecture}
