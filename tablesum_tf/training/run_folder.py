"""The `training/` part of a model folder: which run it holds, and where that run stands."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from tablesum_tf import files
from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling import folder as model_folder


@dataclasses.dataclass
class RunState:
    """Attributes:
    history: A row for each validation: `step`, `epoch`, `minutes`, `train_loss` and the scores.
    finished: The budget that the run has used up, if it has.
    best: The row whose weights the model folder holds.
    """

    step: int = 0
    seconds: float = 0.0
    validation_seconds: float = 0.0
    finished: dict[str, Any] | None = None
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)
    best: dict[str, float] | None = None


class RunFolder:
    def __init__(self, model_dir: Path) -> None:
        self.model_dir = model_dir
        self.logs = model_dir / "logs"
        self._training = model_dir / "training"
        self._identity = self._training / "run.json"
        self._checkpoint = self._training / "checkpoint.npz"

    @contextlib.contextmanager
    def claim(self, identity: Mapping[str, Any]) -> Iterator[None]:
        """Holds the folder for the run that `identity` describes. Refuses to overwrite another."""
        self._refuse_foreign_files()
        lock = filelock.FileLock(self._training / "lock", blocking=False)
        try:
            self._training.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise TablesumError(
                f"Another run is training in {self.model_dir}. Stop it, or use another --model_dir."
            ) from None
        except OSError as error:
            raise TablesumError(f"Cannot write to {self.model_dir}: {error.strerror}.") from error
        try:
            if self._checkpoint.exists() or (self.model_dir / model_folder.CONFIG).exists():
                self._refuse_other_run(identity)
            else:
                version = {"format_version": model_folder.FORMAT_VERSION}
                files.write_json(self._identity, {**version, "run": identity})
            yield
        finally:
            lock.release()

    def _refuse_foreign_files(self) -> None:
        found = [path.name for path in self.model_dir.glob("[!.]*") if path != self._training]
        if found and not self._identity.exists():
            raise TablesumError(
                f"{self.model_dir} holds {min(found)} and no run to resume. "
                "Use a new or empty --model_dir."
            )

    def _refuse_other_run(self, identity: Mapping[str, Any]) -> None:
        before = model_folder.read_versioned_json(self._identity).get("run", {})
        # A setting that the stored run lacks was added later, and cannot have been set then.
        changes = [
            f"{name} was {before[name]} and is now {value}"
            for name, value in identity.items()
            if before.get(name, value) != value
        ]
        if changes:
            raise TablesumError(
                f"{self.model_dir} holds another run: {'; '.join(changes)}. "
                "Repeat the first command to resume it, or use another --model_dir."
            )

    def save(self, state: RunState, variables: Mapping[str, Any]) -> None:
        """Writes state and variables as one file, so that they cannot disagree."""
        arrays = {name: variable.numpy() for name, variable in variables.items()}
        encoded = json.dumps(dataclasses.asdict(state)).encode()
        model_folder.write_arrays(
            self._checkpoint, {**arrays, "state": np.frombuffer(encoded, np.uint8)}
        )

    def restore(self, variables: Mapping[str, Any] | None = None) -> RunState:
        """Returns the saved state, or a new one, and fills `variables` if they are given."""
        if not self._checkpoint.exists():
            return RunState()
        arrays = model_folder.read_arrays(self._checkpoint)
        try:
            state = RunState(**json.loads(arrays.pop("state").tobytes()))
        except (KeyError, TypeError, ValueError) as error:
            raise model_folder.damaged(self._checkpoint, "it holds no run state") from error
        if variables is not None:
            model_folder.assign_arrays(variables, arrays, self._checkpoint)
        return state
