"""Trains a table model again on a reviewed sheet, and says which other texts that changes."""

import contextlib
import dataclasses
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from tablesum_tf import config, loading
from tablesum_tf.data import PathLike, Table, fold
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io import files
from tablesum_tf.io.reader import open_input
from tablesum_tf.io.rows import items_of
from tablesum_tf.io.writer import write_rows_as_csv
from tablesum_tf.modeling.folder import CONFIG, LEARNED, TEMPLATE, read_versioned_json
from tablesum_tf.modeling.summarizer import Summarizer
from tablesum_tf.options import FileOptions, GroundingOptions, LayoutOptions
from tablesum_tf.tables.checking.reading import read_reviewed
from tablesum_tf.tables.dataset import EDITABLE_SCHEMA
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.reviews import Decision, Review, decision_heading
from tablesum_tf.tables.schema.melting import melt
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.training.run_folder import RunFolder

CHANGES = "changes.csv"
_MAX_SHOWN = 3


class Request(NamedTuple):
    """The arguments of `train` that retraining settles."""

    data: Any
    model: str | None
    schema: PathLike | None
    init_from: PathLike | None
    template: PathLike | None
    settings: dict[str, Any]


def find_retraining(request: Request, model_dir: Path) -> "Retraining | None":
    """None unless the data is a reviewed sheet, and there is a table model for it to correct."""
    start = loading.find_model(request.init_from) if request.init_from else model_dir
    if not (start / CONFIG).is_file() or RunFolder(start).is_untrained():
        return None
    if not _has_decisions(request):
        return None
    header = read_versioned_json(start / CONFIG)
    if header.get("family") != config.TABLES.name:
        return None
    # A network's own folder can only be resumed, so `plan` deals with that.
    if header.get("model") != config.TEMPLATE and start.resolve() == model_dir.resolve():
        return None
    retraining = Retraining(request, start, model_dir)
    return retraining if retraining.review.decisions else None


def _has_decisions(request: Request) -> bool:
    """Looks at the headings alone."""
    data, layout = request.data, LayoutOptions.pick(request.settings)
    if not isinstance(data, str | os.PathLike):
        first = next(iter(items_of(data)), None)
        return isinstance(first, Mapping) and bool(decision_heading(list(map(str, first))))
    with contextlib.suppress(TablesumError):  # Training reads it too, and says what is wrong.
        if os.path.isfile(data):
            with open_input(data, FileOptions.pick(request.settings)) as opened:
                rows = opened.rows([layout.summary_column, "warnings", "decision"])
                return any(decision_heading(row.fields) for row in [next(rows, None)] if row)
    return False


class Retraining:
    """Attributes:
    request: With the earlier model's examples and the sheet's as its data.
    """

    def __init__(self, request: Request, start: Path, model_dir: Path) -> None:
        self._start, self._folder = start, model_dir
        reading = {*LayoutOptions.names(), *FileOptions.names()}
        given = {name: value for name, value in request.settings.items() if name in reading}
        self._earlier = loading.restore(start, given)
        known = cast(TablePreprocessor, self._earlier.preprocessor)
        self._options = FileOptions.pick(given)
        self.review = read_reviewed(known, request.data, self._options)
        if not self.review.decisions:  # The columns of those names are the user's own.
            return
        kept = {**_changed(known.layout), **_changed(known.grounding)}
        request = request._replace(
            data=_merged(known, self.review, self._options), settings=kept | request.settings
        )
        self.request = self._anew(request, known) if self._is_learned_anew(known) else request

    def _is_learned_anew(self, known: TablePreprocessor) -> bool:
        """A network that a template has taught forgets it if it is tuned on a few texts. So that is
        taught again, like a template."""
        guide = self._earlier.stored().parts.get("guide", {})
        is_taught = guide.get("has_taught") and known.examples.rows
        return self._earlier.name == config.TEMPLATE or bool(is_taught)

    def _anew(self, request: Request, known: TablePreprocessor) -> Request:
        from tablesum_tf.tables.template_dataset import is_edited  # Needs Liquid.

        request = request._replace(model=request.model or self._earlier.name, init_from=None)
        has_own_formulas = any(a.formula not in ("", a.name) for a in known.schema.attributes)
        if has_own_formulas and not request.schema and (self._start / EDITABLE_SCHEMA).is_file():
            request = request._replace(schema=self._start / EDITABLE_SCHEMA)
        if request.template or request.model == config.TEMPLATE:
            return request
        if self._earlier.name == config.TEMPLATE and is_edited(self._start):
            return request._replace(template=self._start / TEMPLATE)
        if self._earlier.name != config.TEMPLATE and known.examples.has_own_template:
            raise TablesumError(
                f"{self._start} learned from your own template, which corrections cannot change. "
                "Put them into the template, and name it with --template."
            )
        return request

    def finish(self, model: Summarizer[Any]) -> Summarizer[Any]:
        """Takes the model that `request` has trained, and returns the one that its folder holds."""
        from tablesum_tf.tables import template_dataset  # Needs Liquid.
        from tablesum_tf.tables.templates.summarizer import TemplateSummarizer, read_template

        learned, when = model, "The corrections change"
        if model.name == self._earlier.name == config.TEMPLATE and not self.request.template:
            template_dataset.carry_edits(self._start, self._folder)
            model = loading.restore(self._folder, {})
            proposal = self._folder / LEARNED
            if template_dataset.is_edited(self._folder) and proposal.exists():
                known = cast(TablePreprocessor, model.preprocessor)
                learned = TemplateSummarizer(known, read_template(proposal, known.schema))
                when = f"In place of your template, {proposal.name} would change"
        self._report(learned, when)
        return model

    def _report(self, model: Summarizer[Any], when: str) -> None:
        tables = self.review.tables
        before, after = (self._texts(own, tables) for own in (self._earlier, model))
        texts = list(zip(tables, self.review.decisions, before, after, strict=True))
        others = [text for text in texts if text[1] != Decision.EDITED]
        changed = [(table, old, new) for table, _, old, new in others if old != new]
        edits = [(table, new) for table, mark, _, new in texts if mark == Decision.EDITED]
        followed = sum(new.split() == " ".join(t.summaries).split() for t, new in edits)
        lines = [f"{when} {len(changed)} of the sheet's {len(others)} other texts."]
        for table, old, new in changed[:_MAX_SHOWN]:
            lines += [f"  {table.place}", f"    Before: {old}", f"    After:  {new}"]
        path = self._folder / CHANGES
        with files.writing(path):
            path.unlink(missing_ok=True)
        if changed:
            rows = [{"row": t.place, "before": old, "after": new} for t, old, new in changed]
            write_rows_as_csv(path, rows, tables[0].original.dialect)
            lines.append(f"{path} has them all.")
        if followed < len(edits):
            lines.append(
                f"Edited texts that it writes word for word: {followed} of {len(edits)}. A change "
                "that it has missed needs more examples, or an edit of the template."
            )
        log.info("%s", "\n".join(lines))

    def _texts(self, model: Summarizer[Any], tables: Sequence[Table]) -> list[str]:
        schema = cast(TablePreprocessor, model.preprocessor).schema
        typed = _typed(schema, tables, self._options)
        written = iter(model.summarize([table for table in typed if table.typed]))
        return [next(written).text if table.typed else "" for table in typed]


def _changed(options: LayoutOptions | GroundingOptions) -> dict[str, Any]:
    defaults = type(options)().to_json()
    return {name: value for name, value in options.to_json().items() if value != defaults[name]}


def _typed(schema: Schema, tables: Sequence[Table], options: FileOptions) -> list[Table]:
    if schema.melted:
        tables = list(map(melt, tables))
    return list(RawTables(tables, options, schema.mixed).typed(schema, warn=False))


def _merged(known: TablePreprocessor, review: Review, options: FileOptions) -> list[Table]:
    """The model's examples, then the sheet's rows. A row that is in both keeps its earlier text,
    unless the sheet has a better one or rejects that one."""
    schema, lessons = known.schema, review.lessons()
    earlier = known.examples.tables(schema.wide)
    old_keys = [table.content() for table in known.examples.typed(schema)]
    new_keys = [table.content() for table in _typed(schema, lessons, options)]
    old_texts = {key: table.summaries for key, table in zip(old_keys, earlier, strict=True)}
    for at, key in enumerate(new_keys):
        texts, is_rejected = old_texts.get(key, ()), review.decisions[at] == Decision.REJECTED
        if not lessons[at].summaries and not (is_rejected and texts == review.tables[at].summaries):
            lessons[at] = dataclasses.replace(lessons[at], summaries=texts)
    new = dict(zip(new_keys, lessons, strict=True))
    if not schema.spans_rows:
        kept = [table for key, table in zip(old_keys, earlier, strict=True) if key not in new]
        # The latest texts count for most.
        order = sorted(range(len(lessons)), key=lambda at: review.decisions[at] == Decision.EDITED)
        return [*kept, *(lessons[at] for at in order)]
    added = [table for key, table in zip(new_keys, lessons, strict=True) if key not in old_texts]
    # Another year's "March" must not be ranked with this one's.
    groups = {_group(schema, table) for table in added} - {()}
    pairs = zip(old_keys, earlier, strict=True)
    return [
        *(new.get(k, t) for k, t in pairs if k in new or _group(schema, t) not in groups),
        *added,
    ]


def _group(schema: Schema, table: Table) -> Hashable:
    cells = {fold(name): fold(text) for r in table.records for name, text in r.cells.items()}
    return tuple(cells.get(fold(name), str(table.id)) for name in schema.group_columns)
