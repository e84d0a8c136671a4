"""Training data that is tables: its schema, and its held-out part."""

import dataclasses
import hashlib
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablesum_tf.data import Arrays, Original, PathLike, Table, digest, fold, loosen, sample
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.streams import open_text, origin
from tablesum_tf.io.tables import TableReader
from tablesum_tf.modeling.dataset import Dataset
from tablesum_tf.modeling.folder import WRITE_NEXT, StoredModel
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.options import FileOptions, LayoutOptions
from tablesum_tf.tables import sizing
from tablesum_tf.tables.alignment.search import find_formulas, with_computed
from tablesum_tf.tables.examples import Examples
from tablesum_tf.tables.fitting import fit_preprocessor, thermometer_knots
from tablesum_tf.tables.nearest import NearestSummarizer
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.reading import read_for
from tablesum_tf.tables.reviews import read_review
from tablesum_tf.tables.schema import editing, melting
from tablesum_tf.tables.schema.editing import SchemaFile
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.inference import infer_schema, widened
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import MELTED_NAME, Schema

if TYPE_CHECKING:
    from tablesum_tf.tables.induction.teacher import Teacher

# Of a template's texts: those to train on if no setting says, and those to validate on.
_LESSONS, _TESTS = 600, 60
_MAX_IN_LONG_FORM = 1000
# Of each type's records, a network that a template has taught reads so many.
_SERIES = 4
EDITABLE_SCHEMA = "editable-schema.json"
_MAX_FOR_THE_REPORT = 25_000  # Tables that the closing report's lookup searches.


class TableDataset(Dataset):
    """Args:
    given: The user's `--schema`.
    resumed: The schema of the run that is being resumed.
    template: The user's `--template`.

    Attributes:
        teacher: Learns a template from the examples, where one could serve.
    """

    training: list[Table]
    held_out: list[Table]
    is_for_a_template = False

    def __init__(
        self,
        data: Any,
        validation: Any,
        hold_out: bool,
        settings: Mapping[str, Any],
        base: StoredModel | None = None,
        given: Schema | SchemaFile | None = None,
        resumed: Schema | None = None,
        template: PathLike | None = None,
    ) -> None:
        self.base, self._settings, self.origin = base, settings, origin(data)
        self._hints = _names_in(template) if template else []
        raw, self.schema = self._read(data, given, resumed and _without_findings(resumed))
        other = None
        if validation is not None:
            other = read_for(self.schema, validation, LayoutOptions.pick(settings), raw.options)
            if not (given or resumed):
                inherited = Schema.from_json(base.parts["schema"]).attributes if base else ()
                settled = {fold(attribute.name) for attribute in inherited}
                self.schema = widened(self.schema, raw, other, settled)
        self._rows = rows = filled_tables(raw, self.schema, self.origin)
        self.training = [table for table in rows if table.summaries]
        if not template:
            self.training = with_texts(rows, self.origin)
        self.held_out = []
        if other is not None:
            if not (base or given or resumed):
                types = (record.type for table in other.tables for record in table.records)
                self.schema = self.schema.with_types(types)
            tables = filled_tables(other, self.schema, origin(validation))
            self.held_out = merge_identical(with_texts(tables, origin(validation)))
        given_schema = digest(self.schema.to_json()) if given else "inferred"
        is_open = given is None or (isinstance(given, SchemaFile) and not given.lists_formulas)
        self._max_formulas = settings["max_formulas"] if is_open and not self.schema.melted else 0
        # A base model knows more wording than a template of the new rows would.
        self._is_few = 2 * len(self.training) < settings["taught_rows"] and not base
        self._is_taught = False

        if hold_out and not self.held_out and not self._is_few and not template:
            self.training, self.held_out = split_off(self.training, self.origin)
        self.teacher = None
        if template or self.is_for_a_template or (hold_out and self._may_have_a_template()):
            self.teacher = self._teacher(rows, template)
        self._prepare(hold_out, resumed)

        if not isinstance(given, Schema):
            self._describe(len(raw.tables), len(rows) - sum(bool(t.summaries) for t in rows))
        self.count = len(self.training)
        self.hashes = {
            "data": fingerprint(self.training),
            "validation": fingerprint(self.held_out),
            "schema": given_schema,
        }

    def _may_have_a_template(self) -> bool:
        """Many tables in the long form are free text, and records with keys are a corpus's."""
        is_regular = not self.schema.melted and not self.schema.keys
        is_large = len(self.training) >= _MAX_IN_LONG_FORM and not self.schema.wide
        is_wanted = bool(self._settings["taught_rows"]) and not self.base
        return is_wanted and is_regular and not is_large

    def _teacher(self, rows: Sequence[Table], template: PathLike | None) -> "Teacher":
        from tablesum_tf.tables.induction.teacher import Teacher  # Needs Liquid.
        from tablesum_tf.tables.templates.summarizer import read_template

        own = read_template(template, self.schema) if template else None
        examples = (self.training, self.held_out)
        return Teacher(self.schema, rows, *examples, self._settings, self._max_formulas, own)

    def _prepare(self, hold_out: bool, resumed: Schema | None) -> None:
        """Settles the network's computed values, and what it trains and validates on."""
        teacher = self.teacher
        if teacher and teacher.is_sound and teacher.template:
            self._is_taught = self._is_few or bool(teacher.given)
            self.guide = {
                "source": teacher.template.source,
                "has_taught": self._is_taught,
                "is_exact": teacher.is_exact,
            }
            is_fixed = not self._max_formulas and not teacher.given
            found = self.schema if is_fixed else teacher.network_schema(self._is_taught)
        elif teacher:
            found = teacher.alignment.schema
        elif self._max_formulas and not resumed:
            found = find_formulas(self.schema, self.training, self._max_formulas)
        else:
            found = self.schema
        self.schema = resumed or found
        if teacher and self._is_taught:
            lessons = teacher.lessons(self._settings["taught_rows"] or _LESSONS, seed=0)
            self.training = [*teacher.sound_examples(), *lessons]
            self.held_out = self.held_out or teacher.lessons(_TESTS, seed=1, with_real_rows=False)
        if hold_out and not self.held_out:
            self.training, self.held_out = split_off(self.training, self.origin)
        if self.schema.formulas:
            self.training = with_computed(self.schema, self.training)
            self.held_out = with_computed(self.schema, self.held_out)

    def _describe(self, count: int, without_text: int) -> None:
        types = len(self.schema.types)
        found = f"tables in the long form, with {types} record type{'s' * (types != 1)}"
        if self.schema.form == "wide":
            found = "rows in the wide form, each a table"
        if self.schema.melted:
            found += ", melted since their names vary"
        texts = f"The texts are in {self._settings['summary_column']!r}"
        if without_text:
            texts += f"; {without_text} rows have none"
        log.info(
            "Read %d %s. %s. The schema:\n%s", count, found, texts, editing.describe(self.schema)
        )

    def _read(
        self, data: Any, given: Schema | SchemaFile | None, resumed: Schema | None
    ) -> tuple[RawTables, Schema]:
        inherited = Schema.from_json(self.base.parts["schema"]) if self.base else None
        known = resumed or inherited
        settled = given or known
        layout, options = LayoutOptions.pick(self._settings), FileOptions.pick(self._settings)
        if settled and layout.form == "auto":
            layout = dataclasses.replace(layout, form=settled.form)
        reader = TableReader(layout, options, hints=self._hints, types=known.types if known else ())
        tables = read_review(list(reader(data))).lessons()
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
            schema = settled.complete(raw, layout)
        # NHM joins all codes into one vector, so its weights have no end to add rows to.
        elif settled and settled is inherited and self._settings["attribute_attention"]:
            schema = editing.extended(settled, raw)
        else:
            schema = settled or infer_schema(raw, {fold(MELTED_NAME): "text"} if melted else {})
        schema = dataclasses.replace(schema, mixed=tuple(mixed), melted=melted)
        return raw, schema.with_rows(layout)

    def suggest(self, name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        suggested = sizing.settings_for(self.schema, self.training, settings)
        if self._is_taught and self.teacher and not self.teacher.given:
            # The template's conditions and formulas tell the network all that its texts turn on.
            suggested |= {"max_thresholds": 0, "max_series": 0 if self.schema.wide else _SERIES}
        return suggested

    def suggest_budget(
        self, name: str, settings: Mapping[str, Any], minutes: float | None
    ) -> dict[str, Any]:
        return {"max_steps": sizing.steps_for(self.training, minutes)} if settings["sized"] else {}

    def fit_preprocessor(self, name: str, settings: Mapping[str, Any]) -> TablePreprocessor:
        base = TablePreprocessor.from_parts(self.base.parts, settings) if self.base else None
        conditions = self.teacher.conditions(self.schema) if self.teacher and self.guide else []
        fitted = fit_preprocessor(self.schema, self.training, settings, base, conditions)
        fitted.examples = (
            Examples.taught(self.teacher) if self.teacher else Examples.of(self.schema, self._rows)
        )
        return fitted

    def initial_weights(self, preprocessor: TablePreprocessor, weights: Arrays) -> Arrays:
        if "thermometer/knots" in weights:
            weights["thermometer/knots"] = thermometer_knots(preprocessor, self.training)
        return super().initial_weights(preprocessor, weights)

    def baseline(self, settings: Mapping[str, Any]) -> Summarizer[Any]:
        return NearestSummarizer.fit(self.schema, self.training, settings)

    def rivals(self) -> list[Summarizer[Any]]:
        return [NearestSummarizer.fit(self.schema, sample(self.training, _MAX_FOR_THE_REPORT), {})]

    def verdict(self, model: Summarizer[Any], folder: Path) -> list[str]:
        if not (teacher := self.teacher) or not teacher.examples:
            return []
        from tablesum_tf.tables.induction import verdict  # Needs Liquid.

        written = model.summarize(sample(self.held_out, verdict.MAX_TESTED))
        lines = verdict.of_network(teacher, model.name, written, self._is_taught)
        if not self.guide:
            lines += model.preprocessor.findings()
            return [*lines, "No template fits these texts, so the network has learned without one."]
        return [*lines, *self._account(teacher, folder)]

    def _account(self, teacher: "Teacher", folder: Path) -> list[str]:
        from tablesum_tf.tables.induction import verdict  # Needs Liquid.

        if self._has_new_texts(path := folder / WRITE_NEXT):
            log.warning(_NEW_TEXTS, path)
            return list(verdict.account(teacher))
        rows = verdict.rows_to_write(teacher)
        verdict.write_rows(path, rows)
        return [*verdict.account(teacher), verdict.advice(rows)]

    def _has_new_texts(self, path: Path) -> bool:
        """Whether the user has written in that sheet what the examples do not have."""
        if not path.exists():
            return False
        known = {text for table in self._rows for text in table.summaries}
        try:
            tables = list(TableReader(LayoutOptions.pick(self._settings))(path))
        except TablesumError:  # So it is not as `train` left it.
            return True
        return any(not known.issuperset(table.summaries) for table in tables)

    def notes(self) -> dict[str, str]:
        return {EDITABLE_SCHEMA: editing.editable(self.schema)}


_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.1, 1000
_NEW_TEXTS = "%s has been edited, so it stays. To learn from its texts, copy them into your sheet."


def _names_in(template: PathLike) -> list[str]:
    """Every word and quoted or bracketed name in its tags, of which some are columns."""
    with open_text(template) as stream:
        tags = " ".join(re.findall(r"\{[{%].*?[%}]\}", stream.read(), re.DOTALL))
    names = re.findall(r"\w+", tags) + re.findall(r"""\[["']?([^\]"']+)""", tags)
    return list(dict.fromkeys(names))


def _without_findings(schema: Schema) -> Schema:
    """Without the formulas at its end that training found."""
    while (last := schema.attributes[-1]).name == last.formula:
        types = [name for name in schema.types if name != last.name]
        schema = dataclasses.replace(schema, types=types, attributes=schema.attributes[:-1])
    return schema


def filled_tables(raw: RawTables, schema: Schema, origin: str) -> list[Table]:
    """Checks every table, and leaves out, with a count, those with no values."""
    tables = [
        dataclasses.replace(table, original=Original()) if table.summaries else table
        for table in raw.typed(schema)
    ]
    filled = [table for table in tables if table.typed]
    if not filled:
        raise TablesumError(f"{origin}: every table is empty. Give each values and a `summary`.")
    if len(filled) < len(tables):
        log.warning(
            "%s: skipped %d empty tables of %d.", origin, len(tables) - len(filled), len(tables)
        )
    return filled


def with_texts(tables: Sequence[Table], origin: str) -> list[Table]:
    if kept := [table for table in tables if table.summaries]:
        return kept
    raise TablesumError(
        f"{origin}: no table to learn from ({len(tables)} with no summary). Write a `summary` for "
        "about ten, name the column of texts with --summary_column, or bring a --template."
    )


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
