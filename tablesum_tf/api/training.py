"""`train`: from tables and their summaries to a model folder."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

from tablesum_tf import files, presets
from tablesum_tf.api.loading import Model, load, restore
from tablesum_tf.datasets import weathergov
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.folder import write_model
from tablesum_tf.modeling.summarizer import flatten
from tablesum_tf.readers.tables import TableSource, origin, read_tables
from tablesum_tf.readers.text_file import open_text
from tablesum_tf.readers.values import Table
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.tables import corpus
from tablesum_tf.tables.inference import infer_schema
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import warn_of_columns
from tablesum_tf.text.tokens import detokenize, tokenize
from tablesum_tf.training.card import Card
from tablesum_tf.training.options import Budget, TrainingOptions
from tablesum_tf.training.run_folder import RunFolder, RunIdentity, RunState


def train(
    data: TableSource,
    model_dir: files.PathLike,
    *,
    validation: TableSource | None = None,
    model: str | None = None,
    preset: str | None = None,
    schema: files.PathLike | None = None,
    **settings: Any,
) -> Model:
    """Trains a model into `model_dir`, or resumes the same run there, and returns it.

    Args:
        data: Tables with summaries: a file, or a list of dicts.
        model_dir: A new or empty folder, or the folder of this same run.
        validation: Tables to choose the best weights on; by default a tenth of `data`.
        model: `nearest`, `nhm`, `mham` or, by default, `mham_plus`.
        preset: `paper` or, by default, `cpu`.
        schema: `weathergov` or a schema file; by default it is inferred.
        **settings: Any setting that `tablesum train --help` lists, such as `max_minutes=3`.
    """
    name, preset = model or presets.DEFAULT_MODEL, preset or presets.DEFAULT_PRESET
    resolved = presets.resolve(name, preset, settings)
    named = [key for key, value in settings.items() if value is not None]
    request = {"model": name, "preset": preset, **_without_budget(resolved, named)}
    folder = RunFolder(Path(model_dir))
    training = read_tables(data)
    held_out = [] if validation is None else read_tables(validation)
    table_schema = _choose_schema(schema, [*training, *held_out])
    warn_of_columns(table_schema, training)
    training = corpus.usable(training, table_schema, origin(data))
    if validation is not None:
        held_out = corpus.merge_identical(corpus.usable(held_out, table_schema, origin(validation)))
    elif name != NearestSummarizer.name:
        training, held_out = corpus.hold_out(training, origin(data))
    if "max_length" not in named:  # No summary like the training ones is cut short.
        longest = max(len(tokenize(max(table.summaries, key=len))) for table in training)
        resolved["max_length"] = max(resolved["max_length"], longest * 3 // 2)
    if (earlier := folder.earlier_run()) and earlier.request == request:
        # The same command means the same run, even if a release has changed the preset since.
        resolved = presets.checked({**Budget.pick(resolved).to_json(), **earlier.settings})

    hashes = {"data": corpus.fingerprint(training), "validation": corpus.fingerprint(held_out)}
    hashes["schema"] = "inferred" if schema is None else files.digest(table_schema.to_json())
    facts = {
        "source": Path(origin(data)).name,
        "training tables": len(training),
        "distinct validation tables": len(held_out),
        "training data SHA-256": hashes["data"],
    }
    with folder.claim(RunIdentity(request, _without_budget(resolved, resolved), hashes)):
        if name == NearestSummarizer.name:
            _store_lookup(table_schema, training, held_out, resolved, folder, Card(name, facts, {}))
        else:
            _fit(table_schema, training, held_out, resolved, folder, Card(name, facts, resolved))
    return load(model_dir)


def _without_budget(settings: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: settings[name] for name in names if name not in Budget.names()}


def _choose_schema(schema: files.PathLike | None, tables: Sequence[Table]) -> Schema:
    if schema == "weathergov":
        return weathergov.SCHEMA
    if schema is None:
        inferred = infer_schema(tables)
        kinds = [f"{a.name} ({a.kind}{', key' if a.key else ''})" for a in inferred.attributes]
        log.info("Found %d record types, and columns %s.", len(inferred.types), ", ".join(kinds))
        return inferred
    if not isinstance(schema, str | os.PathLike):
        raise TablesumError("schema must be `weathergov` or the path of a schema file.")
    with open_text(schema) as stream:
        text = stream.read()
    try:
        return Schema.from_json(json.loads(text))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise TablesumError(
            f"{schema} is not a valid schema: {cause}. Start from a trained model's schema.json."
        ) from error


def _store_lookup(
    schema: Schema,
    training: list[Table],
    held_out: list[Table],
    settings: dict[str, Any],
    folder: RunFolder,
    card: Card,
) -> None:
    from tablesum_tf.metrics.bleu import corpus_bleu

    lookup, state = NearestSummarizer.fit(schema, training, settings), RunState()
    if held_out:
        texts = [detokenize(flatten(steps)) for steps in lookup.write(held_out)]
        state.best = {"bleu": corpus_bleu(texts, [table.summaries for table in held_out])}
        log.info("Validation BLEU %.2f", state.best["bleu"])
    write_model(folder.model_dir, lookup.stored())
    card.write(folder.model_dir, state)
    folder.save(state, {})


def _fit(
    schema: Schema,
    training: list[Table],
    held_out: list[Table],
    settings: dict[str, Any],
    folder: RunFolder,
    card: Card,
) -> None:
    start_tensorflow()
    import keras

    from tablesum_tf.tables.neural import NeuralTableSummarizer
    from tablesum_tf.training.fit import fit

    log.info(
        "Training %s on %d tables, validating on %d.", card.model, len(training), len(held_out)
    )
    keras.utils.set_random_seed(settings["seed"])
    if folder.has_checkpoint():  # Its stored schema and vocabulary are what the weights fit.
        model = cast(NeuralTableSummarizer, restore(folder.model_dir, {}))
    else:
        model = NeuralTableSummarizer.untrained(card.model, schema, training, settings)
    options, budget = TrainingOptions.pick(settings), Budget.pick(settings)
    fit(model, training, held_out, options, budget, folder, card)
