"""`train`: from tables or documents, and their summaries, to a model folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tablesum_tf import files, presets
from tablesum_tf.api.loading import Model, load
from tablesum_tf.api.running import run
from tablesum_tf.api.table_data import TableData
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.documents import DocumentSource, holds_documents, is_document
from tablesum_tf.readers.rows import Row
from tablesum_tf.readers.tables import TableSource, origin
from tablesum_tf.readers.values import Document
from tablesum_tf.training.card import Card
from tablesum_tf.training.options import Budget, Placement
from tablesum_tf.training.run_folder import RunFolder, RunIdentity


def train(
    data: TableSource | DocumentSource,
    model_dir: files.PathLike,
    *,
    validation: TableSource | DocumentSource | None = None,
    model: str | None = None,
    preset: str | None = None,
    schema: files.PathLike | None = None,
    **settings: Any,
) -> Model:
    """Trains a model into `model_dir`, or resumes the same run there, and returns it.

    Args:
        data: Tables or documents with summaries: a file, or a list of dicts.
        model_dir: A new or empty folder, or the folder of this same run.
        validation: Data to choose the best weights on; by default a part of `data`.
        model: A model's name; by default `mham_plus` for tables, `syntax_dynamic` for documents.
        preset: `paper` or, by default, `cpu`.
        schema: For tables, `weathergov` or a schema file; by default it is inferred.
        **settings: Any setting that `tablesum train --help` lists, such as `max_minutes=3`.
    """
    data = list(data) if isinstance(data, Iterator) else data
    name, preset = model or _family_of(data).default_model, preset or presets.DEFAULT_PRESET
    resolved, family = presets.resolve(name, preset, settings), presets.family_of(name)
    named = [key for key, value in settings.items() if value is not None]
    request = {"model": name, "preset": preset, **_without_budget(resolved, named)}
    folder, learns = RunFolder(Path(model_dir)), name != family.baseline

    prepared = _prepare(family, data, validation, schema, learns)
    resolved |= {k: v for k, v in prepared.suggest(resolved).items() if k not in named}
    if (earlier := folder.earlier_run()) and earlier.request == request:
        # The same command means the same run, even if a release has changed the preset since.
        free = Budget.pick(resolved).to_json() | Placement.pick(resolved).to_json()
        resolved = family.checked({**free, **earlier.settings})
    facts = {
        "source": Path(origin(data)).name,
        f"training {family.name}": prepared.count,
        f"distinct validation {family.name}": len(prepared.held_out),
        "training data SHA-256": prepared.hashes["data"],
    }
    identity = RunIdentity(request, _without_budget(resolved, resolved), prepared.hashes)
    # In a cluster the folder is whole by now, so a worker that is not the chief can load it too.
    run(prepared, resolved, folder, identity, Card(name, facts, resolved if learns else {}))
    return load(model_dir)


def _family_of(data: Any) -> presets.Family:
    """Looks at the first row. A pipe is taken for tables."""
    if isinstance(data, str | os.PathLike):
        documents = holds_documents(data)
    else:
        first = data if isinstance(data, Mapping) else next(iter(data), None)
        is_row = isinstance(first, Mapping)
        documents = is_document(Row.of(first, "item 1")) if is_row else isinstance(first, Document)
    return presets.DOCUMENTS if documents else presets.TABLES


def _prepare(
    family: presets.Family, data: Any, validation: Any, schema: files.PathLike | None, learns: bool
) -> TrainingData:
    if family is presets.TABLES:
        return TableData(data, validation, schema, hold_out=learns)
    if schema is not None:
        raise TablesumError("--schema is for tables. Leave it out for documents.")
    from tablesum_tf.api.document_data import DocumentData  # nltk takes a second to import.

    return DocumentData(data, validation, hold_out=learns)


def _without_budget(settings: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {
        name: settings[name] for name in names if name not in Budget.names() + Placement.names()
    }
