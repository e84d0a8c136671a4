"""`train`: from tables or documents, and their summaries, to a model folder."""

import contextlib
import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tablesum_tf import files, presets
from tablesum_tf.api.fine_tuning import Base, find_base
from tablesum_tf.api.loading import restore
from tablesum_tf.api.model import Model
from tablesum_tf.api.report import report
from tablesum_tf.api.running import run
from tablesum_tf.api.table_data import Origins, TableData
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.readers.documents import DocumentSource, are_documents, holds_documents
from tablesum_tf.readers.options import FileOptions
from tablesum_tf.readers.rows import Row, items_of
from tablesum_tf.readers.tables import TableSource
from tablesum_tf.readers.text_file import origin
from tablesum_tf.readers.values import Document
from tablesum_tf.tables.schema import Schema
from tablesum_tf.training.card import Card
from tablesum_tf.training.options import Budget, Placement
from tablesum_tf.training.run_folder import STARTING_MODEL, RunFolder, RunIdentity

_FREE_ON_RESUME = {*Budget.names(), *Placement.names(), *FileOptions.names(), "recompute"}


def train(
    data: TableSource | DocumentSource,
    model_dir: files.PathLike,
    *,
    validation: TableSource | DocumentSource | None = None,
    model: str | None = None,
    preset: str | None = None,
    schema: files.PathLike | None = None,
    init_from: files.PathLike | None = None,
    **settings: Any,
) -> Model:
    """Trains a model into `model_dir`, or resumes the same run there, and returns it.

    Args:
        data: Tables or documents with summaries: a file, a list of dicts or a data frame.
        model_dir: A new or empty folder, or the folder of this same run.
        validation: Data to choose the best weights on; by default a part of `data`.
        model: A model's name; by default `mham_plus` for tables, `syntax_dynamic` for documents.
        preset: `paper` or, by default, `cpu`.
        schema: For tables, `weathergov` or a schema file; by default it is inferred.
        init_from: The folder of a model to fine-tune, or `weathergov` for the bundled one.
        **settings: Any setting that `tablesum train --help` lists, such as `max_minutes=3`.
    """
    data = list(data) if isinstance(data, Iterator) else data
    settings = {name: value for name, value in settings.items() if value is not None}
    folder = RunFolder(Path(model_dir))
    earlier = folder.earlier_run()
    started_from = {} if init_from is None else {"init_from": os.fspath(init_from)}
    base = None
    if earlier and started_from and started_from.items() <= earlier.request.items():
        # The folder now holds all that it took from that model, which may be gone.
        base = Base(folder.model_dir, model, schema, earlier.hashes[STARTING_MODEL])
    elif init_from is not None:
        base = Base(find_base(init_from, folder.model_dir), model, schema)
    name = base.name if base else model or _family_of(data, settings).default_model
    preset, family = preset or presets.DEFAULT_PRESET, presets.family_of(name)
    request = {"model": name, "preset": preset, **started_from, **_lasting(settings, settings)}
    inherited = base.settings(settings) if base else {}
    resolved = presets.resolve(name, preset, {**inherited, **settings})
    learns = name != family.baseline

    stored = _stored_schema(folder) if earlier and family is presets.TABLES else None
    origins = Origins(schema, base.stored if base else None, stored)
    prepared = _prepare(family, data, validation, learns, resolved, origins)
    fixed = {*settings, *(base.architecture if base else ())}
    if earlier and earlier.request == request:
        # The same command means the same run, even if a release has changed the preset since.
        free = {name: value for name, value in resolved.items() if name in _FREE_ON_RESUME}
        resolved = family.checked({**free, **earlier.settings})
    else:
        if earlier and earlier.request.get("model") == name:
            resolved |= _newer_settings(earlier, family, settings, folder)
        resolved |= {k: v for k, v in prepared.suggest(resolved).items() if k not in fixed}
    if not settings.keys() & {"max_steps", "max_epochs"}:
        resolved |= prepared.suggest_budget(resolved, settings.get("max_minutes"))
    facts = {
        "source": Path(origin(data)).name,
        f"training {family.name}": prepared.count,
        f"distinct validation {family.name}": len(prepared.held_out),
        "training data SHA-256": prepared.hashes["data"],
    }
    hashes = {**prepared.hashes, STARTING_MODEL: base.digest if base else "none"}
    facts |= {"fine-tuned from": Path(init_from).name} if init_from else {}
    identity = RunIdentity(request, _lasting(resolved, resolved), hashes)
    card = Card(name, facts, resolved if learns else {})
    is_chief = run(prepared, resolved, folder, identity, card)
    trained = restore(folder.model_dir, {})
    if is_chief:
        _conclude(trained, prepared, folder, family)
    return Model(trained)


def _conclude(
    model: Summarizer[Any], data: TrainingData, folder: RunFolder, family: presets.Family
) -> None:
    scores = folder.restore().best
    if scores and model.name != family.baseline and log.isEnabledFor(logging.INFO):
        log.info("%s", report(model, scores, data.baseline(family.baseline), data.held_out))


def _newer_settings(
    earlier: RunIdentity, family: presets.Family, given: Mapping[str, Any], folder: RunFolder
) -> dict[str, Any]:
    """The settings that did not exist when a run began. It has their defaults."""
    defaults = family.checked({"max_steps": 1})
    newer = _lasting(defaults, defaults.keys() - earlier.settings.keys())
    for name, default in newer.items():
        if given.get(name, default) != default:
            raise TablesumError(
                f"{folder.model_dir} holds another run: --{name} was {default} and is now "
                f"{given[name]}. Repeat the first command to resume it, or use another --model_dir."
            )
    return newer


def _family_of(data: Any, settings: Mapping[str, Any]) -> presets.Family:
    """Looks at the first rows. A pipe is taken for tables."""
    if "form" in settings:
        documents = False
    elif isinstance(data, str | os.PathLike):
        documents = holds_documents(data)
    elif isinstance(first := next(iter(items_of(data)), None), Mapping):
        documents = are_documents(Row.of(x, f"item {n}") for n, x in enumerate(items_of(data), 1))
    else:
        documents = isinstance(first, Document)
    return presets.DOCUMENTS if documents else presets.TABLES


def _stored_schema(folder: RunFolder) -> Schema | None:
    """A resumed run reads its data as it did at first, whatever inference would now say."""
    with contextlib.suppress(OSError, AttributeError, KeyError, TypeError, ValueError):
        return Schema.from_json(json.loads((folder.model_dir / "schema.json").read_bytes()))
    return None


def _prepare(
    family: presets.Family,
    data: Any,
    validation: Any,
    learns: bool,
    settings: Mapping[str, Any],
    origins: Origins,
) -> TrainingData:
    if family is presets.TABLES:
        return TableData(data, validation, learns, settings, origins)
    if origins.schema is not None:
        raise TablesumError("--schema is for tables. Leave it out for documents.")
    from tablesum_tf.api.document_data import DocumentData  # nltk takes a second to import.

    return DocumentData(data, validation, learns, origins.base)


def _lasting(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those that a resumed run must repeat."""
    return {name: settings[name] for name in names if name not in _FREE_ON_RESUME}
