"""A network that keeps a template beside it, to write around gaps and to say what is unsettled."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tablesum_tf.data import Table
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.preprocessor import Doubt, Panel, Summary, Trace
from tablesum_tf.modeling.summarizer import Backend
from tablesum_tf.tables.checking.checks import withheld
from tablesum_tf.tables.checking.gaps import Gaps
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.summarizer import TableSummarizer
from tablesum_tf.tables.templates.rendering import Template
from tablesum_tf.tables.templates.summarizer import GAPS, TemplateSummarizer, TemplateSummary


class GuidedSummarizer(TableSummarizer):
    """`guide` has the template's `source`. It says whether it `has_taught` the network, and
    whether it `is_exact` on the examples."""

    def __init__(
        self,
        name: str,
        preprocessor: TablePreprocessor,
        backend: Backend,
        settings: Mapping[str, Any],
        guide: Mapping[str, Any],
    ) -> None:
        super().__init__(name, preprocessor, backend, settings)
        self._guide = guide
        template = Template(guide["source"], preprocessor.schema, "the model's template")
        self.template = template
        self._template = TemplateSummarizer(preprocessor, template)
        preprocessor.warns_of_values = not guide["has_taught"]

    def stored(self) -> StoredModel:
        stored = super().stored()
        return dataclasses.replace(stored, parts={**stored.parts, "guide": dict(self._guide)})

    def _checked(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        schema, profile = self.preprocessor.schema, self.preprocessor.profile
        summaries = list(map(self._template.with_cell_doubts, self._template.generate(sources)))
        whole = [
            at
            for at, summary in enumerate(summaries)
            if not any(doubt.kind in GAPS for doubt in summary.warnings)
            and not Gaps(schema, profile, sources[at]).can_be_filled
        ]
        for at, draft in zip(whole, self._drafts([sources[at] for at in whole]), strict=True):
            doubts = dict.fromkeys(self._doubts(draft, summaries[at]))
            summaries[at] = dataclasses.replace(draft, warnings=list(doubts))
        if self.preprocessor.grounding.strict:
            return [withheld(summary) if summary.warnings else summary for summary in summaries]
        return summaries

    def _doubts(self, draft: Summary[Table], guide: Summary[Table]) -> Iterator[Doubt]:
        checker = self.preprocessor.checker
        if not self._guide["has_taught"]:
            yield from checker.of_cells(draft.source)
        if draft.text == guide.text:
            yield from guide.warnings
            yield from checker.of_confidence(draft)
            return
        yield from (doubt._replace(start=None, end=None) for doubt in guide.warnings)
        yield from checker.of_text(draft)
        if self._guide.get("is_exact"):
            yield Doubt("unsure", f"The model's template has another text: {guide.text}")
        if len(draft.steps) >= self.search.max_length:
            yield Doubt("cut_off", f"It reached --max_length, {self.search.max_length}.")

    def details(self, summaries: Sequence[Summary[Table]]) -> list[dict[str, Any]]:
        drafts = [summary for summary in summaries if not isinstance(summary, TemplateSummary)]
        found = iter(super().details(drafts))
        return [
            self._template.details([s])[0] if isinstance(s, TemplateSummary) else next(found)
            for s in summaries
        ]

    def traces(self, summaries: Sequence[Summary[Table]]) -> list[Trace | None]:
        return [
            self._template.traces([summary])[0] if isinstance(summary, TemplateSummary) else trace
            for summary, trace in zip(summaries, super().traces(summaries), strict=True)
        ]

    def panels(self, summary: Summary[Table], trace: Trace) -> list[Panel]:
        if isinstance(summary, TemplateSummary):
            return self._template.panels(summary, trace)
        return super().panels(summary, trace)
