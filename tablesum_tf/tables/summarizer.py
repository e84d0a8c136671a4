"""A table network as its user meets it: each text is checked, and says nothing of a blank cell."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

import numpy as np

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary, Trace
from tablesum_tf.modeling.summarizer import NeuralSummarizer
from tablesum_tf.tables.checking import clauses
from tablesum_tf.tables.checking.gaps import TRIALS, Gaps
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.attributes import Text
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.tables.support import figures
from tablesum_tf.text.tokens import Token, detokenize, tokenize

_ROLE = re.compile(r"(?!name$|title$)([a-z]{3,}(?:[ _][a-z]{3,})??)(?:[ _]name)?", re.IGNORECASE)
_MAX_CONFIDENCE, _SHARE_FLAGGED, _MARGIN, _MAX_FOR_CALIBRATION = 0.8, 0.02, 0.8, 300


class TableSummarizer(NeuralSummarizer[Table]):
    preprocessor: TablePreprocessor

    def summarize(self, sources: Sequence[Table]) -> list[Summary[Table]]:
        check, schema, profile = (
            self.preprocessor.checker,
            self.preprocessor.schema,
            self.preprocessor.profile,
        )
        gaps = [Gaps(schema, profile, table) for table in sources]
        summaries = self._drafts(sources)
        # With no profile, a blank may be one that training had. Then the text is what it was.
        redone = [
            at
            for at, each in enumerate(gaps)
            if each.can_be_filled and (profile.cells or self._seems_wrong(summaries[at]))
        ]
        trials = self.generate([table for at in redone for table in gaps[at].trials()])
        firsts = self.traced(trials[::TRIALS])
        for at, first, start in zip(redone, firsts, itertools.count(0, TRIALS), strict=False):
            own = trials[start : start + TRIALS]
            table = gaps[at].emptied([each.source for each in own])
            summaries[at] = self._shared(table, first, own[1:])
        return [
            check(dataclasses.replace(summary, warnings=each.doubts), self.search.max_length)
            for summary, each in zip(summaries, gaps, strict=True)
        ]

    def traces(self, summaries: Sequence[Summary[Table]]) -> list[Trace | None]:
        """With a position for every record, also for those that the network did not read."""
        found = super().traces(summaries)
        for at, (each, trace) in enumerate(zip(summaries, found, strict=True)):
            if trace and len(rows := self.preprocessor.rows_read(each.source)) < len(
                each.source.typed
            ):
                spread = np.equal.outer(rows, range(len(each.source.typed))).astype(np.float32)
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
        """A text that is made up for a blank fails a check, or copies one cell twice."""
        copies = [origin for origin in summary.trace.origins if origin] if summary.trace else []
        return len(set(copies)) < len(copies) or any(self.preprocessor.checker.of_text(summary))

    @staticmethod
    def _lowest_chance(summary: Summary[Table]) -> float:
        trace = summary.trace
        return float(trace.chances.min()) if trace and trace.chances is not None else 0.0

    def _shared(
        self, table: Table, first: Summary[Table], others: Sequence[Summary[Table]]
    ) -> Summary[Table]:
        """What all the trials say. The known cells that went with the rest follow it, as a list."""
        if not (trace := first.trace) or trace.chances is None:
            return Summary(table, "", [])
        own, *theirs = (self._with_roles(table, each) for each in (first, *others))
        kept = clauses.shared(own, theirs)
        origins = [
            origin if a.copied == b.copied else None
            for a, b, origin in zip(own, first.tokens, trace.origins, strict=True)
        ]
        texts = {each.token.text for each in kept}
        lost = [
            origin
            for token, origin in zip(first.tokens, trace.origins, strict=True)
            if origin and token.text not in texts and table.typed[origin[0]].cells[origin[1]].text
        ]
        stated = {trace.origins[each.at] for each in kept}
        listed = self._listing(table, [cell for cell in dict.fromkeys(lost) if cell not in stated])
        rows = [(token, at, origins[at]) for token, at in kept]
        # Without its opening, a text starts with the list, which then says whom it is about.
        rows = rows + listed if kept and kept[0].at == 0 else listed + rows
        tokens, at = [row[0] for row in rows], np.array([row[1] for row in rows], int)
        is_written = (at >= 0).astype(np.float32)
        trace = Trace(
            trace.attention[at] * is_written[:, None],
            {name: gate[at] for name, gate in trace.gates.items()},
            None if trace.copying is None else trace.copying[at] * is_written,
            [row[2] for row in rows],
            trace.attributes,
            np.append(np.where(at >= 0, trace.chances[at], 1), np.float32(1)),
        )
        steps = [tuple(tokens)] if tokens else []
        return Summary(table, detokenize(tokens), steps, trace=trace if tokens else None)

    def _with_roles(self, table: Table, trial: Summary[Table]) -> list[Token]:
        """Where a blank name opens a sentence, "The manager" can stand for it."""
        tokens, attributes = list(trial.tokens), self.preprocessor.schema.attributes
        roles = {
            filled.cells[index].text: role[1].lower().replace("_", " ")
            for record, filled in zip(table.typed, trial.source.typed, strict=False)
            for index, cell in record.cells.items()
            if not cell.text and index in filled.cells and isinstance(attributes[index], Text)
            if self.preprocessor.is_english and (role := _ROLE.fullmatch(attributes[index].name))
        }
        for at in clauses.sentence_starts(tokens[:-1]):
            if (
                tokens[at].copied
                and tokens[at].text in roles
                and not tokens[at + 1].text[:1].isupper()
            ):
                tokens[at] = Token(f"The {roles[tokens[at].text]}")
        return tokens

    def _listing(
        self, table: Table, cells: Sequence[CellIndex]
    ) -> list[tuple[Token, int, CellIndex | None]]:
        """As in "Store: Marel; margin: 7.2%.", with no word that could be false."""
        schema, rows = self.preprocessor.schema, list[tuple[Token, int, CellIndex | None]]()
        cells = [cell for cell in cells if not schema.attributes[cell[1]].formula]
        for cell in cells:
            record = table.typed[cell[0]]
            name = schema.cell_name(record, cell[1]).replace("_", " ")
            name = name if rows else name[:1].upper() + name[1:]
            value = schema.attributes[cell[1]].show(record.cells[cell[1]].text)
            rows += [
                (token._replace(copied=token.text.isdigit()), -1, None)
                for token in tokenize(f"{name}:")
            ]
            rows += [(Token(value, copied=True), -1, cell)]
            rows += [(Token("." if cell == cells[-1] else ";", True), -1, None)]
        return rows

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
