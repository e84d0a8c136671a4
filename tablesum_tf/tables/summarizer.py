"""A table network as its user meets it: each text is checked, and says nothing of a blank cell."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tablesum_tf.data import Table, chunked
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.modeling.summarizer import NeuralSummarizer, map_in_threads
from tablesum_tf.tables.checking.gaps import TRIALS, Gaps
from tablesum_tf.tables.checking.sentences import (
    sentence_openings,
    shared_sentences,
    summary_of,
    without_offsets,
)
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.upgrade.blanks import is_garbled
from tablesum_tf.text.tokens import Phrase

_PART = 128  # Tables that are decoded, and then checked, together.


class TableSummarizer(NeuralSummarizer[Table]):
    preprocessor: TablePreprocessor

    def summarize(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        """In parts of like size, so that one is checked while another is decoded."""
        order = sorted(range(len(sources)), key=lambda at: -len(sources[at].typed))
        parts = chunked(map(sources.__getitem__, order), _PART)
        # With a thread for each core, all would check at once, and then all decode at once.
        summaries = map_in_threads(self._checked, parts, threads_a_core=2)
        found = dict(zip(order, itertools.chain.from_iterable(summaries), strict=True))
        return [found[at] for at in range(len(sources))]

    def details(self, summaries: Sequence[Summary[Table]]) -> list[dict[str, Any]]:
        return super().details(self.traced(summaries))

    def traces(self, summaries: Sequence[Summary[Table]]) -> list[Trace | None]:
        """With a position for every record, also for those that the network did not read."""
        found = super().traces(summaries)
        for at, (summary, trace) in enumerate(zip(summaries, found, strict=True)):
            rows = self.preprocessor.encoder.rows_read(summary.source)
            count = len(summary.source.typed)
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

    @functools.cached_property
    def _openings(self) -> set[Phrase]:
        return sentence_openings(self.preprocessor.vocabulary.entries())

    def _checked(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        preprocessor = self.preprocessor
        gaps = [Gaps(preprocessor.schema, preprocessor.profile, table) for table in sources]
        summaries = self._drafts(sources)
        with_gaps = [at for at in range(len(sources)) if gaps[at].can_be_filled]
        trials = self._drafts([table for at in with_gaps for table in gaps[at].trials()])
        for at, own in zip(with_gaps, chunked(trials, TRIALS), strict=True):
            summaries[at] = self._around_gaps(gaps[at], summaries[at], own)
        checked = []
        for summary, own_gaps in zip(summaries, gaps, strict=True):
            summary = dataclasses.replace(summary, warnings=[*own_gaps.doubts, *summary.warnings])
            checked.append(preprocessor.checker(summary, self.search.max_length))
        return checked

    def _around_gaps(
        self, gaps: Gaps, draft: Summary[Table], trials: list[Summary[Table]]
    ) -> Summary[Table]:
        """The sentences that all the trials share."""
        preprocessor = self.preprocessor
        table = gaps.emptied([trial.source for trial in trials])
        if preprocessor.profile.may_know_blanks:
            draft, trials[0] = self.traced([draft, trials[0]])
            if not is_garbled(preprocessor.checker, preprocessor.options, draft, trials[0], table):
                if preprocessor.grounding.strict:
                    gaps.doubts.clear()
                return draft
        types = [record.type for record in table.typed]
        slips = int(gaps.borrows_records)  # Records of two tables may together be like none.
        kept = [
            sentence
            for sentence in shared_sentences(
                list(map(without_offsets, trials)), self._openings, slips
            )
            if [record.type for record in trials[sentence.trial].source.typed] == types
        ]
        used = sorted({sentence.trial for sentence in kept})
        for number, trial in zip(used, self.traced([trials[n] for n in used]), strict=True):
            trials[number] = trial
        return preprocessor.mended(summary_of(table, trials, kept))

    def _drafts(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        """Traced only if the checks need more than the search tells."""
        preprocessor, drafts = self.preprocessor, self.generate(sources)
        near_words = preprocessor.near_words
        if near_words or not all(draft.lowest for draft in drafts):
            drafts = self.traced(drafts)
        if near_words:
            exact = (near_words.made_exact(preprocessor.checker, draft) for draft in drafts)
            drafts = [
                near_words.doubted(preprocessor.checker, preprocessor.mended(d)) for d in exact
            ]
        return drafts
