"""Training data that is tables."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf import files
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.datasets import weathergov
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.readers.tables import origin, read_tables
from tablesum_tf.readers.text_file import open_text
from tablesum_tf.readers.values import Table
from tablesum_tf.tables import corpus
from tablesum_tf.tables.inference import infer_schema
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.summarizer import warn_of_columns
from tablesum_tf.text.tokens import tokenize


class TableData(TrainingData):
    training: list[Table]

    def __init__(
        self, data: Any, validation: Any, schema: files.PathLike | None, hold_out: bool
    ) -> None:
        training = read_tables(data)
        held_out = [] if validation is None else read_tables(validation)
        self._schema = _choose_schema(schema, [*training, *held_out])
        warn_of_columns(self._schema, training)
        training = corpus.usable(training, self._schema, origin(data))
        if validation is not None:
            held_out = corpus.usable(held_out, self._schema, origin(validation))
            held_out = corpus.merge_identical(held_out)
        elif hold_out:
            training, held_out = corpus.hold_out(training, origin(data))
        self.training, self.held_out, self.count = training, held_out, len(training)
        self.hashes = {
            "data": corpus.fingerprint(training),
            "validation": corpus.fingerprint(held_out),
            "schema": "inferred" if schema is None else files.digest(self._schema.to_json()),
        }

    def suggest(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """No summary like the training ones is cut short."""
        longest = max(len(tokenize(max(table.summaries, key=len))) for table in self.training)
        return {"max_length": max(settings["max_length"], longest * 3 // 2)}

    def new_model(self, name: str, settings: Mapping[str, Any]) -> Summarizer[Any]:
        if name == NearestSummarizer.name:
            return NearestSummarizer.fit(self._schema, self.training, settings)
        from tablesum_tf.tables.neural import NeuralTableSummarizer

        return NeuralTableSummarizer.untrained(name, self._schema, self.training, settings)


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
