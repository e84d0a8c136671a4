"""Training data that is tables."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf import files
from tablesum_tf.api.training_data import TrainingData
from tablesum_tf.datasets import weathergov
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.readers.options import FileOptions, LayoutOptions
from tablesum_tf.readers.tables import TableReader
from tablesum_tf.readers.text_file import origin
from tablesum_tf.readers.values import Given, Table
from tablesum_tf.tables import corpus, schema_file, sizing
from tablesum_tf.tables.inference import infer_schema
from tablesum_tf.tables.mixed_columns import find_mixed, separate
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.sampling import sample
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.schema_file import SchemaFile
from tablesum_tf.tables.summarizer import read_for
from tablesum_tf.tables.tidying import Habits, Tidier
from tablesum_tf.text.tokens import tokenize

EDITABLE_SCHEMA = "editable-schema.json"
_MOST_FOR_THE_LOOKUP = 25_000


@dataclasses.dataclass(frozen=True)
class Origins:
    """What has a say in the schema, besides the data.

    Attributes:
        schema: The user's `--schema`.
        base: The model to start from.
        stored: The schema of the run that is being resumed.
    """

    schema: files.PathLike | None = None
    base: StoredModel | None = None
    stored: Schema | None = None


class TableData(TrainingData):
    training: list[Table]

    def __init__(
        self,
        data: Any,
        validation: Any,
        hold_out: bool,
        settings: Mapping[str, Any],
        origins: Origins,
    ) -> None:
        self._base, self._layout = origins.base, LayoutOptions.pick(settings)
        self._file = FileOptions.pick(settings)
        # NHM joins all codes into one vector, so its weights have no end to add rows to.
        self._grows = settings["attribute_attention"]
        self._schema, given, training = self._read_training(data, origins)
        training = corpus.usable(training, self._schema, origin(data))
        held_out: list[Table] = []
        if validation is not None:
            habits = Habits(self._file)
            held_out = list(read_for(self._schema, self._layout, habits, validation))
            if origins == Origins():
                self._schema = self._schema.with_types(r.type for t in held_out for r in t.records)
            held_out = self._tidy(held_out, self._schema, habits)
            held_out = corpus.usable(held_out, self._schema, origin(validation))
            held_out = corpus.merge_identical(held_out)
        elif hold_out:
            training, held_out = corpus.hold_out(training, origin(data))
        self.training, self.held_out, self.count = training, held_out, len(training)
        self.hashes = {
            "data": corpus.fingerprint(training),
            "validation": corpus.fingerprint(held_out),
            "schema": files.digest(self._schema.to_json()) if given else "inferred",
        }

    def _read_training(self, data: Any, origins: Origins) -> tuple[Schema, bool, list[Table]]:
        """The schema, whether the user gave it, and the tidy tables."""
        given: Schema | SchemaFile | None = None
        if origins.schema is not None:
            named = origins.schema == "weathergov"
            given = weathergov.SCHEMA if named else SchemaFile(origins.schema)
        inherited = Schema.from_json(self._base.parts["schema"]) if self._base else None
        settled = given or origins.stored or inherited
        layout = self._layout
        if settled and layout.form == "auto":
            layout = dataclasses.replace(layout, form="wide" if settled.wide else "long")
        habits = Habits(self._file)
        tables = list(TableReader(layout, self._file.sheet)(data))
        mixed = settled.mixed if settled else find_mixed(tables)
        tables = list(habits.watching(separate(tables, mixed)))
        if settled and settled.wide != tables[0].wide:
            forms = ("a row for each record", "a row for each example")
            raise TablesumError(
                f"{origin(data)} has {forms[tables[0].wide]}, but the schema or model that goes "
                f"with it is for {forms[settled.wide]}. Use data of that form, or start afresh."
            )
        if isinstance(given, SchemaFile):
            schema = given.complete(tables, habits)
        elif known := given or origins.stored:
            schema = known
        elif inherited:
            schema = schema_file.extended(inherited, tables, habits) if self._grows else inherited
        else:
            schema = infer_schema(tables, habits)
        schema = dataclasses.replace(schema, mixed=tuple(mixed))
        if not isinstance(given, Schema):
            log.info("%s\n%s", _decision(schema, tables, layout), schema_file.describe(schema))
        return schema, given is not None, self._tidy(tables, schema, habits)

    @staticmethod
    def _tidy(tables: Sequence[Table], schema: Schema, habits: Habits) -> list[Table]:
        tidier = Tidier(schema, habits)
        tidier.warn_of_columns()
        return [dataclasses.replace(tidier(table), given=Given()) for table in tables]

    def suggest(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """No summary like the training ones is cut short."""
        summaries = [summary for table in self.training for summary in table.summaries]
        longest = max(len(tokenize(text)) for text in sorted(summaries, key=len)[-200:])
        suggested = {"max_length": max(settings["max_length"], longest * 3 // 2)}
        return suggested | (sizing.settings_for(len(summaries)) if settings["sized"] else {})

    def suggest_budget(self, settings: Mapping[str, Any], minutes: float | None) -> dict[str, Any]:
        examples = sum(len(table.summaries) for table in self.training)
        return {"max_steps": sizing.steps_for(examples, minutes)} if settings["sized"] else {}

    def new_model(self, name: str, settings: Mapping[str, Any]) -> Summarizer[Any]:
        if name == NearestSummarizer.name:
            return NearestSummarizer.fit(self._schema, self.training, settings)
        from tablesum_tf.tables.neural import NeuralTableSummarizer

        return NeuralTableSummarizer.untrained(
            name, self._schema, self.training, settings, self._base
        )

    def baseline(self, name: str) -> Summarizer[Any]:
        some = sample(self.training, _MOST_FOR_THE_LOOKUP)
        return NearestSummarizer.fit(self._schema, some, {})

    def notes(self) -> dict[str, str]:
        return {EDITABLE_SCHEMA: schema_file.editable(self._schema)}


def _decision(schema: Schema, tables: Sequence[Table], layout: LayoutOptions) -> str:
    if schema.wide:
        found = f"{len(tables)} rows in the wide form, each an example"
    else:
        found = f"{len(tables)} tables in the long form, with {len(schema.types)} record types"
    return f"Read {found}. The texts are in {layout.summary_column!r}. The schema:"
