"""The template of one training run: as a model of its own, and as a teacher of the network."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf.data import Table, sample
from tablesum_tf.tables.alignment.arithmetic import Finding
from tablesum_tf.tables.alignment.search import with_computed, with_findings
from tablesum_tf.tables.checking.profile_learning import ranges_of
from tablesum_tf.tables.induction.learning import Alignment, Learned, learn_template
from tablesum_tf.tables.induction.made_up import made_up_tables
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.formulas import reference
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.templates.rendering import Template
from tablesum_tf.tables.templates.summarizer import GAPS, TemplateSummarizer

# A template stands for the examples if it states this share of the cells that they state, and has a
# gap in at most this share of their rows.
_MIN_COVERAGE, _MAX_GAPS = 0.7, 0.25
_ROWS_TO_JUDGE, _ROWS_FOR_EXACTNESS = 30, 400
# Enough made-up rows are drawn to make up for those with a gap.
_SPARE_ROWS = 2


class Teacher:
    """Args:
    schema: Without the formulas that are still to be found.
    rows: The whole file's tables, in order. Those with no text are the `others`.
    examples: Those to learn from.
    validation: Their wording counts too, and most, but not until the template has been tested.
    template: The user's own, in place of a learned one.
    """

    def __init__(
        self,
        schema: Schema,
        rows: Sequence[Table],
        examples: Sequence[Table],
        validation: Sequence[Table],
        settings: Mapping[str, Any],
        max_formulas: int,
        template: Template | None = None,
    ) -> None:
        self.schema, self.rows, self.examples, self.validation = schema, rows, examples, validation
        self.others = [table for table in rows if not table.summaries]
        self.settings, self.max_formulas, self.given = settings, max_formulas, template

    @functools.cached_property
    def alignment(self) -> Alignment:
        return Alignment.fit(self.schema, self.examples, self.others, self.max_formulas)

    @functools.cached_property
    def learned(self) -> Learned:
        return learn_template(self.alignment, self.examples, self.others)

    @functools.cached_property
    def template(self) -> Template | None:
        """None if the examples gave no sentence."""
        if self.given or not self.examples:
            return self.given
        return Template(self.learned.source, self.schema) if self.learned.source else None

    @functools.cached_property
    def with_validation(self) -> "Teacher":
        """One that has learned from the validation texts too."""
        if not self.validation or self.given:
            return self
        examples = [*self.examples, *self.validation]
        both = Teacher(self.schema, self.rows, examples, (), self.settings, self.max_formulas)
        both.alignment = self.alignment
        return both

    def summarizer(self) -> TemplateSummarizer:
        assert self.template
        profile = ranges_of(self.schema, self.rows)
        preprocessor = TablePreprocessor(self.schema, self.settings, profile=profile)
        return TemplateSummarizer(preprocessor, self.template)

    def coverage(self, tables: Sequence[Table], texts: Sequence[str]) -> float:
        """Of the cells and formulas that the tables' own texts state, the share that `texts` do."""
        aligner, wanted, stated = self.alignment.aligner, 0, 0
        for table, text in zip(with_computed(aligner.schema, tables), texts, strict=True):
            theirs, ours = (
                {table.typed[m.cell[0]].cells[m.cell[1]].text for m in mentions if m.cell}
                for mentions in (aligner.align(table, t) for t in (table.summaries[0], text))
            )
            wanted, stated = wanted + len(theirs), stated + len(theirs & ours)
        return stated / max(wanted, 1)

    @functools.cached_property
    def is_sound(self) -> bool:
        """Whether it can stand in for the examples' writer, judged on the latest of them."""
        if not self.template or self.given:
            return bool(self.template)
        latest = self.examples[-_ROWS_TO_JUDGE:]
        written = list(map(self.template.render, latest))
        # The first row of a series always has a gap.
        gaps = [
            any(d.kind in GAPS and "no row before" not in d.message for d in rendering.doubts)
            for rendering in written
        ]
        is_covered = self.coverage(latest, [rendering.text for rendering in written])
        return is_covered >= _MIN_COVERAGE and sum(gaps) <= _MAX_GAPS * len(latest)

    @property
    def is_exact(self) -> bool:
        """Whether it writes the examples word for word, so that they have no other wording."""
        assert self.template
        tested = sample([*self.examples, *self.validation], _ROWS_FOR_EXACTNESS)
        return all(self.template.render(table).text == table.summaries[0] for table in tested)

    def network_schema(self, is_taught: bool) -> Schema:
        """With what the template compares. A network that it teaches needs no other formulas."""
        if self.given:
            renderings = map(self.given.render, sample(self.rows, _ROWS_TO_JUDGE))
            written = {copy.formula for rendering in renderings for copy in rendering.copies}
            findings = [Finding(formula, 0) for formula in sorted(written - {""})]
            return with_findings(self.schema, findings, self.rows)
        needed = [*self.learned.formulas, *self.learned.quantities]
        start = self.schema if is_taught else self.alignment.schema
        findings = [Finding(formula, 0) for formula in needed if not _is_name(start, formula)]
        return with_findings(start, findings, self.rows)

    def conditions(self, schema: Schema) -> list[str]:
        """The template's questions, in terms of the cells and computed values of `schema`."""
        names = {a.formula: reference(a.name) for a in schema.attributes if a.formula}
        questions = [] if self.given else self.learned.questions
        return [
            q._replace(left=names.get(q.left, q.left), right=names.get(q.right, q.right)).formula
            for q in questions
            if q.right  # A blank shows in the table itself.
        ]

    def sound_examples(self) -> list[Table]:
        """Those that a network may imitate: all that they say is in the template's messages."""
        if self.given:
            return []
        return list(self.learned.sound_examples)

    def lessons(self, count: int, seed: int, with_real_rows: bool = True) -> list[Table]:
        """Rows with the template's texts: the file's own, then made-up ones."""
        assert self.template
        rows = list(sample(self.rows, count // 2)) if with_real_rows else []
        rows += made_up_tables(self.schema, self.rows, _SPARE_ROWS * count, seed)
        taught = []
        for table in rows:
            text, _, doubts = self.template.render(table)
            if text and not any(doubt.kind in GAPS for doubt in doubts):
                taught.append(dataclasses.replace(table, summaries=(text,)))
            if len(taught) == count:
                break
        return taught


def _is_name(schema: Schema, formula: str) -> bool:
    """Whether it only names a cell, which a network reads anyway."""
    cells = {reference(attribute.name) for attribute in schema.attributes}
    cells.update(reference(kind, a.name) for kind in schema.types for a in schema.attributes)
    return formula in cells
