"""A table network as its user meets it: each text is checked, and says nothing of a blank cell."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from tablesum_tf.data import Table, chunked
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.tables.checking.gaps import TRIALS, Gaps
from tablesum_tf.tables.checking.rewriting import around_gaps
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.support import figures

_SIGN_ALONE = re.compile(r"(?<![0-9])[$£€][^\W0-9]|[^\W0-9]%")
_MAX_CONFIDENCE, _SHARE_FLAGGED, _MARGIN, _MAX_FOR_CALIBRATION = 0.8, 0.02, 0.8, 300


class TableSummarizer(NeuralSummarizer[Table]):
    preprocessor: TablePreprocessor

    def summarize(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        preprocessor = self.preprocessor
        gaps = [Gaps(preprocessor.schema, preprocessor.profile, table) for table in sources]
        summaries = self._drafts(sources)
        # With no profile, a blank may be one that training had. Then the text stands.
        has_profile = bool(preprocessor.profile.cells)
        redone = [
            at
            for at, each in enumerate(gaps)
            if each.can_be_filled and (has_profile or self._seems_wrong(summaries[at]))
        ]
        trials = self.generate([table for at in redone for table in gaps[at].trials()])
        for at, first, own in zip(
            redone, self.traced(trials[::TRIALS]), chunked(trials, TRIALS), strict=True
        ):
            table = gaps[at].emptied([each.source for each in own])
            summaries[at] = around_gaps(
                preprocessor.schema, preprocessor.is_english, table, first, own[1:]
            )
        warned = range(len(gaps)) if has_profile or not preprocessor.grounding.strict else redone
        for at in warned:
            summaries[at] = dataclasses.replace(summaries[at], warnings=gaps[at].doubts)
        return [preprocessor.checker(each, self.search.max_length) for each in summaries]

    def traces(self, summaries: Sequence[Summary[Table]]) -> list[Trace | None]:
        """With a position for every record, also for those that the network did not read."""
        found = super().traces(summaries)
        for at, (each, trace) in enumerate(zip(summaries, found, strict=True)):
            rows, count = self.preprocessor.rows_read(each.source), len(each.source.typed)
            if trace and len(rows) < count:
                spread = np.equal.outer(rows, range(count)).astype(np.float32)
                found[at] = dataclasses.replace(
                    trace,
                    attention=trace.attention @ spread,
                    gates={name: gate @ spread for name, gate in trace.gates.items()},
                    origins=[origin and (rows[origin[0]], origin[1]) for origin in trace.origins],
                    attributes=None if trace.attributes is None else spread.T @ trace.attributes,
                )
        return found

    def _drafts(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        return self.traced(self.generate(sources))

    def _seems_wrong(self, summary: Summary[Table]) -> bool:
        """A text made up for a blank loops, gives one number twice, or has a "$" with none."""
        origins = summary.trace.origins if summary.trace else []
        numbers = [each for each in origins if each and each[1] in self.preprocessor.outlined]
        kinds = {each.kind for each in self.preprocessor.checker.of_text(summary)}
        is_garbled = "repetition" in kinds or bool(_SIGN_ALONE.search(summary.text))
        return is_garbled or len(set(numbers)) < len(numbers)

    @staticmethod
    def _lowest_chance(summary: Summary[Table]) -> float:
        trace = summary.trace
        return float(trace.chances.min()) if trace and trace.chances is not None else 0.0

    def calibrate(self, tables: Sequence[Table]) -> float:
        """A `min_confidence` that few right texts fall below. Right means exact; or, if the wording
        varies, with no number that the reference lacks. A model that is mostly wrong gets the
        highest. Free text has no such test, and all of it counts."""
        summaries = self._drafts(tables[:_MAX_FOR_CALIBRATION])
        exact = [each for each in summaries if each.text in each.source.summaries]
        true = [
            each
            for each in summaries
            if set(figures(each.text)) <= set(figures(" ".join(each.source.summaries)))
            or self.preprocessor.options.checklist
            or not self.preprocessor.options.copy_cells
        ]
        right = next((each for each in (exact, true) if 2 * len(each) >= len(summaries)), [])
        usual = np.quantile(list(map(self._lowest_chance, right)) or [1], _SHARE_FLAGGED)
        return round(min(_MAX_CONFIDENCE, _MARGIN * float(usual)), 3)
