"""Training data that is tables: its schema, and its held-out part."""

import dataclasses
import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from tablesum_tf.data import Arrays, Original, Table, digest, fold, loosen, sample
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.streams import origin
from tablesum_tf.io.tables import TableReader
from tablesum_tf.modeling.dataset import Dataset
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.options import FileOptions, LayoutOptions
from tablesum_tf.tables import sizing
from tablesum_tf.tables.alignment.search import find_formulas, with_computed
from tablesum_tf.tables.fitting import fit_preprocessor, thermometer_knots
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.reading import read_for
from tablesum_tf.tables.schema import editing, melting
from tablesum_tf.tables.schema.editing import SchemaFile
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.inference import infer_schema
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import MELTED_NAME, Schema

EDITABLE_SCHEMA = "editable-schema.json"
_MAX_FOR_THE_REPORT = 25_000  # Tables that the closing report's lookup searches.


class TableDataset(Dataset):
    """Args:
    given: The user's `--schema`.
    resumed: The schema of the run that is being resumed.
    """

    training: list[Table]

    def __init__(
        self,
        data: Any,
        validation: Any,
        hold_out: bool,
        settings: Mapping[str, Any],
        base: StoredModel | None = None,
        given: Schema | SchemaFile | None = None,
        resumed: Schema | None = None,
    ) -> None:
        self.base, self._settings = base, settings
        raw, self.schema = self._read(data, given, resumed)
        training, count = usable(raw, self.schema, origin(data)), len(raw.tables)
        held_out: list[Table] = []
        if validation is not None:
            raw = read_for(self.schema, validation, LayoutOptions.pick(settings), raw.options)
            if not (base or given or resumed):
                self.schema = self.schema.with_types(r.type for t in raw.tables for r in t.records)
            held_out = merge_identical(usable(raw, self.schema, origin(validation)))
        elif hold_out:
            training, held_out = split_off(training, origin(data))
        given_schema = digest(self.schema.to_json()) if given else "inferred"
        is_open = given is None or (isinstance(given, SchemaFile) and not given.lists_formulas)
        if is_open and not self.schema.melted and (limit := settings["max_formulas"]):
            self.schema = resumed or find_formulas(self.schema, training, limit)
            training, held_out = (with_computed(self.schema, each) for each in (training, held_out))
        if not isinstance(given, Schema):
            found = f"tables in the long form, with {len(self.schema.types)} record types"
            found = (
                "rows in the wide form, each an example" if self.schema.form == "wide" else found
            )
            found += ", melted since their names vary" * bool(self.schema.melted)
            message, column = (
                "Read %d %s. The texts are in %r. The schema:\n%s",
                settings["summary_column"],
            )
            log.info(message, count, found, column, editing.describe(self.schema))
        self.training, self.held_out, self.count = training, held_out, len(training)
        self.hashes = {
            "data": fingerprint(training),
            "validation": fingerprint(held_out),
            "schema": given_schema,
        }

    def _read(
        self, data: Any, given: Schema | SchemaFile | None, resumed: Schema | None
    ) -> tuple[RawTables, Schema]:
        inherited = Schema.from_json(self.base.parts["schema"]) if self.base else None
        settled = given or resumed or inherited
        layout, options = LayoutOptions.pick(self._settings), FileOptions.pick(self._settings)
        if settled and layout.form == "auto":
            layout = dataclasses.replace(layout, form=settled.form)
        tables = list(TableReader(layout, options)(data))
        form = "wide" if tables[0].wide else "long"
        if settled and settled.form != form:
            forms = {"long": "a row for each record", "wide": "a row for each example"}
            raise TablesumError(
                f"{origin(data)} has {forms[form]}, but the schema or model that goes "
                f"with it is for {forms[settled.form]}. Use data of that form, or start afresh."
            )
        melted = {}
        if settled.melted if settled else melting.vary(tables):
            melted = {"form": form, "names": melting.commonest_names(tables)}
            tables = list(map(melting.melt, tables))
        mixed = settled.mixed if settled else find_mixed(tables)
        raw = RawTables(tables, options, mixed)
        if isinstance(settled, SchemaFile):
            schema = settled.complete(raw)
        # NHM joins all codes into one vector, so its weights have no end to add rows to.
        elif settled and settled is inherited and self._settings["attribute_attention"]:
            schema = editing.extended(settled, raw)
        else:
            schema = settled or infer_schema(raw, {fold(MELTED_NAME): "text"} if melted else {})
        schema = dataclasses.replace(schema, mixed=tuple(mixed), melted=melted)
        return raw, schema.with_rows(layout)

    def suggest(self, name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        return sizing.settings_for(self.schema, self.training, settings)

    def suggest_budget(
        self, name: str, settings: Mapping[str, Any], minutes: float | None
    ) -> dict[str, Any]:
        return {"max_steps": sizing.steps_for(self.training, minutes)} if settings["sized"] else {}

    def fit_preprocessor(self, name: str, settings: Mapping[str, Any]) -> TablePreprocessor:
        base = TablePreprocessor.from_parts(self.base.parts, settings) if self.base else None
        return fit_preprocessor(self.schema, self.training, settings, base)

    def initial_weights(self, preprocessor: TablePreprocessor, weights: Arrays) -> Arrays:
        if "thermometer/knots" in weights:
            weights["thermometer/knots"] = thermometer_knots(preprocessor, self.training)
        return super().initial_weights(preprocessor, weights)

    def baseline(self, settings: Mapping[str, Any]) -> NearestSummarizer:
        return NearestSummarizer.fit(self.schema, self.training, settings)

    def rivals(self) -> list[Summarizer[Any]]:
        return [NearestSummarizer.fit(self.schema, sample(self.training, _MAX_FOR_THE_REPORT), {})]

    def notes(self) -> dict[str, str]:
        return {EDITABLE_SCHEMA: editing.editable(self.schema)}


_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.1, 1000


def usable(raw: RawTables, schema: Schema, origin: str) -> list[Table]:
    """Checks every table, and leaves out, with a count, those with no values or no summary."""
    tables = [dataclasses.replace(table, original=Original()) for table in raw.typed(schema)]
    filled = [table for table in tables if table.typed]
    kept = [table for table in filled if table.summaries]
    counts = f"{len(tables) - len(filled)} empty, {len(filled) - len(kept)} with no summary"
    if not kept:
        raise TablesumError(
            f"{origin}: no table to learn from ({counts}). Give each values and a `summary`, "
            "or name the column of texts with --summary_column."
        )
    if len(kept) < len(tables):
        log.warning(
            "%s: skipped %d of %d tables: %s.", origin, len(tables) - len(kept), len(tables), counts
        )
    return kept


def merge_identical(tables: Iterable[Table]) -> list[Table]:
    """Makes one table, with all their summaries, of each set of identical ones."""
    groups: dict[Hashable, list[Table]] = {}
    for table in tables:
        groups.setdefault(table.content(), []).append(table)
    return [
        dataclasses.replace(group[0], summaries=tuple(s for each in group for s in each.summaries))
        for group in groups.values()
    ]


def split_off(tables: Sequence[Table], origin: str) -> tuple[list[Table], list[Table]]:
    """Splits off a validation set, the same for every seed. Identical tables stay together."""
    distinct = sorted(merge_identical(tables), key=_lot)
    if len(set(map(_unordered, distinct))) < 2:
        raise TablesumError(
            f"{origin} holds only one distinct table, so none can be held out. "
            "Tell the tables apart with an `id` column, add more, or pass --validation."
        )
    count = max(1, min(round(_HELD_OUT_SHARE * len(distinct)), _MAX_HELD_OUT))
    held = {_unordered(table) for table in distinct[:count]}
    rest = [table for table in tables if _unordered(table) not in held]
    return rest, distinct[:count]


def _lot(table: Table) -> str:
    """For a wide table, the same whatever the order, case and spacing of its headings."""
    cells = sorted((loosen(r.type), *r.cells.values()) for r in table.records)
    return digest(cells if table.wide else table.content())


def _unordered(table: Table) -> Hashable:
    return tuple(sorted(table.content()))


def fingerprint(tables: Iterable[Table]) -> str:
    """SHA-256 of the cells and summaries, in order; the same whatever file they came from."""
    total = hashlib.sha256()
    for table in tables:
        total.update(digest([table.content(), table.summaries]).encode())
    return total.hexdigest()
