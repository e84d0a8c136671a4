"""A table network as its user meets it: each text is checked, and says nothing of a blank cell."""

import dataclasses
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from tablesum_tf.data import Table, chunked
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.modeling.summarizer import THREADS, NeuralSummarizer
from tablesum_tf.tables.checking.gaps import TRIALS, Gaps
from tablesum_tf.tables.checking.profile import token_before
from tablesum_tf.tables.checking.rewriting import around_gaps
from tablesum_tf.tables.copying.exact import with_exact_numbers
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.support import figures

_MAX_CONFIDENCE, _SHARE_FLAGGED, _MARGIN, _MAX_FOR_CALIBRATION = 0.8, 0.02, 0.8, 300
_PART = 128


class TableSummarizer(NeuralSummarizer[Table]):
    preprocessor: TablePreprocessor

    def summarize(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        """In parts of like size, so that one is checked while another is decoded."""
        order = sorted(range(len(sources)), key=lambda at: -len(sources[at].typed))
        parts = chunked(map(sources.__getitem__, order), _PART)
        with ThreadPoolExecutor(THREADS) as pool:
            summaries = itertools.chain.from_iterable(pool.map(self._checked, parts))
            found = dict(zip(order, summaries, strict=True))
        return [found[at] for at in range(len(sources))]

    def details(self, summaries: Sequence[Summary[Table]]) -> list[dict[str, Any]]:
        return super().details(self.traced(summaries))

    def _checked(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        preprocessor = self.preprocessor
        gaps = [Gaps(preprocessor.schema, preprocessor.profile, table) for table in sources]
        blank = [at for at, each in enumerate(gaps) if each.can_be_filled]
        summaries = self._drafts(sources)
        trials = self._drafts([table for at in blank for table in gaps[at].trials()])
        firsts, has_profile = self.traced(trials[::TRIALS]), bool(preprocessor.profile.cells)
        for at, first, own in zip(blank, firsts, chunked(trials, TRIALS), strict=True):
            table = gaps[at].emptied([each.source for each in own])
            # With no profile, a blank may be one that training had. Then the text stands.
            if has_profile or self._is_garbled(summaries[at], first, table):
                schema, is_english = preprocessor.schema, preprocessor.is_english
                summaries[at] = around_gaps(schema, is_english, table, first, own[1:])
            elif preprocessor.grounding.strict:
                gaps[at].doubts.clear()
        warned = (
            dataclasses.replace(s, warnings=g.doubts) for s, g in zip(summaries, gaps, strict=True)
        )
        return [preprocessor.checker(each, self.search.max_length) for each in warned]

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
        """Traced only if the checks need more than the search tells."""
        drafts, own = self.generate(sources), self.preprocessor
        needs_origins = own.formats.reach > own.grounding.tolerance or own.options.checklist
        if needs_origins or not own.profile.cells or not all(each.lowest for each in drafts):
            drafts = self.traced(drafts)
        return [with_exact_numbers(own, draft) for draft in drafts]

    def _is_garbled(self, draft: Summary[Table], trial: Summary[Table], emptied: Table) -> bool:
        """Whether it loops or, in a report of figures, puts another cell in the blank's place."""

        def copies(summary: Summary[Table]) -> set[tuple[str, int]]:
            origins = enumerate(summary.trace.origins if summary.trace else ())
            return {(token_before(summary.tokens, at), each[1]) for at, each in origins if each}

        blanks = {at for each in emptied.typed for at, cell in each.cells.items() if not cell.text}
        places = {before for before, column in copies(trial) if column in blanks}
        is_displaced = any(before in places for before, _ in copies(draft) - copies(trial))
        kinds = {each.kind for each in self.preprocessor.checker.of_text(draft)}
        return "repetition" in kinds or (is_displaced and bool(self.preprocessor.outlined))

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
        usual = np.quantile([each.weakest()[0] for each in right] or [1], _SHARE_FLAGGED)
        return round(min(_MAX_CONFIDENCE, _MARGIN * float(usual)), 3)
