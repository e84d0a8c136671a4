"""For a network that writes near numbers as plain words, which do not say what cell they mean."""

import dataclasses
from collections.abc import Mapping, Sequence

from tablesum_tf.data import Table
from tablesum_tf.modeling.preprocessor import Summary
from tablesum_tf.tables.checking.checks import Checker, unsupported_number
from tablesum_tf.tables.copying.word_classes import is_clock
from tablesum_tf.tables.schema.attributes import parse_number
from tablesum_tf.tables.schema.formulas import CellIndex
from tablesum_tf.text.tokens import GLUE, Token, locate


@dataclasses.dataclass(frozen=True)
class NearWords:
    """A context is a number's two neighbours, as in "near # ."

    Attributes:
        reach: How far such a word may lie from its cell.
        types_by_context: The record types that mostly back a number there.
        cell_by_context: The record type and attribute that most often give it exactly.
    """

    reach: int
    types_by_context: Mapping[str, Sequence[int]]
    cell_by_context: Mapping[str, Sequence[int]]

    def made_exact(self, checker: Checker, summary: Summary[Table]) -> Summary[Table]:
        """With a cell's own number in each step, unless `--tolerance` allows the one there."""
        tolerance = checker.options.tolerance
        if self.reach <= tolerance or not summary.trace:
            return summary
        exact_formats = {
            slot.attribute: slot.format
            for slot in checker.formats.slots
            if slot.format.is_word and slot.format.is_faithful
        }
        tokens, origins = list(summary.written), list(summary.trace.origins)
        taken: dict[int, CellIndex] = {}
        for at, candidates in reversed(self._candidates(checker, summary, self.reach).items()):
            # The two ends of a range, as in "8 to 11", are two cells.
            free = [(off, cell) for off, cell in candidates if cell != taken.get(at + 2)]
            if candidates and not free:  # Then both stay as they are, for the checks to doubt.
                tokens[at + 2] = summary.written[at + 2]
            elif free and free[0][1][1] in exact_formats:
                off, (position, index) = free[0]
                origins[at] = taken[at] = position, index
                if off > tolerance:
                    text = exact_formats[index](summary.source.typed[position].cells[index].text)
                    tokens[at] = tokens[at]._replace(text=text)
        remaining = iter(tokens)
        steps = [tuple(next(remaining) for _ in step) for step in summary.steps]
        trace = dataclasses.replace(summary.trace, origins=origins)
        return dataclasses.replace(summary, steps=steps, trace=trace)

    def doubted(self, checker: Checker, summary: Summary[Table]) -> Summary[Table]:
        """With a warning for each number that only a cell of the wrong type backs."""
        spans = locate(summary.tokens, summary.text)
        candidates = self._candidates(checker, summary, checker.options.tolerance)
        doubts = [
            unsupported_number(summary.text, *spans[at])
            for at, cells in candidates.items()
            if not cells and _context(summary.written, at) in self.types_by_context
        ]
        return dataclasses.replace(summary, warnings=doubts)

    def _candidates(
        self, checker: Checker, summary: Summary[Table], slack: float
    ) -> dict[int, list[tuple[float, CellIndex]]]:
        """By the position of each number: the cells within `slack`, the likeliest first, each with
        its distance."""
        records, tokens, found = summary.source.typed, summary.written, {}
        values = {
            (position, index): value
            for position, record in enumerate(records)
            for index, cell in record.cells.items()
            if index not in checker.schema.keys and (value := parse_number(cell.text)) is not None
        }
        for at, (token, following) in enumerate(zip(tokens, [*tokens[1:], GLUE], strict=False)):
            written = parse_number(token.text.replace(",", ""))
            if written is None or token.copied or is_clock(following):
                continue
            near = sorted((abs(written - value), cell) for cell, value in values.items())
            near = [(off, cell) for off, cell in near if off <= slack]
            context = _context(tokens, at)
            if types := self.types_by_context.get(context):
                near = [(off, cell) for off, cell in near if records[cell[0]].type in types]
                meant = self.cell_by_context.get(context)
                first = [(off, c) for off, c in near if [records[c[0]].type, c[1]] == meant]
            else:
                origin = summary.trace.origins[at] if summary.trace else None
                first = [(off, cell) for off, cell in near if cell == origin]
            found[at] = first + near
        return found


def _context(tokens: Sequence[Token], at: int) -> str:
    before = tokens[at - 1].text if at else ""
    after = tokens[at + 1].text if at + 1 < len(tokens) else ""
    return f"{before} # {after}".lower()
