"""The checks that every summary of a table goes through."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

from tablesum_tf.data import Table, fold
from tablesum_tf.modeling.preprocessor import Doubt, Summary
from tablesum_tf.options import GroundingOptions
from tablesum_tf.tables.checking import profile as profiles
from tablesum_tf.tables.checking.free_text import free_text_doubts
from tablesum_tf.tables.checking.profile import Profile
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.copying.thresholds import Threshold, measured_values
from tablesum_tf.tables.schema.attributes import (
    Attribute,
    Category,
    Number,
    Text,
)
from tablesum_tf.tables.schema.formulas import CellIndex, only
from tablesum_tf.tables.schema.numbers import plain
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.support import Backing, Support, figure_positions

_MAX_CATEGORIES = 100  # More are names, of which a new one is no news.
_SIGNS = {-1: "negative", 0: "zero", 1: "positive"}


@dataclasses.dataclass(frozen=True)
class Checker:
    schema: Schema
    formats: Formats
    thresholds: Sequence[Threshold]
    profile: Profile
    options: GroundingOptions

    def __call__(self, summary: Summary[Table], max_length: float) -> Summary[Table]:
        """With its warnings; under `strict`, with no text if it has any."""
        doubts = [*summary.warnings, *self._of_cells(summary.source), *self.of_text(summary)]
        if len(summary.steps) >= max_length:
            doubts.append(Doubt("cut_off", f"It reached --max_length, {max_length}."))
        doubts = list(dict.fromkeys(doubts))
        if doubts and self.options.strict:
            withheld = Doubt("withheld", "--strict withholds a text that has a warning.")
            return Summary(summary.source, "", [], warnings=[*doubts, withheld])
        return dataclasses.replace(summary, warnings=doubts)

    def _about(self, kind: str, table: Table, cell: CellIndex, message: str) -> Doubt:
        name = self.schema.cell_name(table.typed[cell[0]], cell[1])
        return Doubt(kind, f"{name!r} {message}.", self.schema.attributes[cell[1]].name)

    @functools.cached_property
    def _fault(self) -> Callable[[int, int, str], tuple[str, str] | None]:
        @functools.lru_cache(1 << 14)
        def fault(kind: int, index: int, text: str) -> tuple[str, str] | None:
            attribute, usual = self.schema.attributes[index], self.profile.cells.get((kind, index))
            if _is_unseen(attribute, text, usual):
                return "unseen_value", f"is {text!r:.60}, which training never had"
            cause = usual and _out_of_range(attribute, text, usual)
            return ("out_of_range", cause) if cause else None

        return fault

    def _of_cells(self, table: Table) -> Iterator[Doubt]:
        for at, record in enumerate(table.typed):
            for index, (_, text) in record.cells.items():
                if text and (fault := self._fault(record.type, index, text)):
                    yield self._about(fault[0], table, (at, index), fault[1])
        for index, formula in self.schema.formulas.items():
            name = self.schema.attributes[index].name
            if only(formula(table.typed)).is_tied:
                yield Doubt(
                    "unsure", f"{name!r} is a tie, and the text may name only the first.", name
                )
        if unsettled := [each for each in self.thresholds if each.unsettled]:
            values = measured_values(self.schema, table.typed)
            for each in unsettled:
                if each.unsettled[0] < each.signal.of(values) < each.unsettled[1]:
                    message = "The wording may turn at {}, but no training row came this near."
                    yield Doubt("unsure", message.format(each.describe(self.schema)))

    def of_text(self, summary: Summary[Table]) -> Iterator[Doubt]:
        table, tokens, profile = summary.source, summary.tokens, self.profile
        for at, backing in self.backings(summary).items():
            if not backing and not self.is_constant(summary, at):
                yield Doubt("unsupported_number", f"No cell backs {tokens[at].text}.")
        wanted = [
            (at, index)
            for at, record in enumerate(table.typed)
            for index in profile.stated.get(record.type, ())
            if index in record.cells and record.cells[index].text
        ]
        stated = profiles.stated_cells(table, self.formats, summary.text) if wanted else set()
        for cell in (cell for cell in wanted if cell not in stated):
            yield self._about(
                "omitted_cell", table, cell, "is left out, though the training texts give it"
            )
        if profile.names is not None:
            yield from free_text_doubts(self.schema, profile.names, summary)
        phrase, count = profiles.most_repeated(tokens)
        doubled = [word for word in profiles.doubled_words(tokens) if word not in profile.doubled]
        if doubled or count > profile.max_repeats:
            yield Doubt("repetition", f"It repeats {doubled[0] if doubled else phrase!r}.")
        chance, at = summary.weakest()
        if chance < self.options.min_confidence:
            what = repr(tokens[at].text) if at < len(tokens) else "ending there"
            yield Doubt("unsure", f"The model gave {what} a chance of only {chance:.0%}.")

    def is_constant(self, summary: Summary[Table], at: int) -> bool:
        tokens = summary.tokens
        return (profiles.token_before(tokens, at), tokens[at].text) in self.profile.constants

    def backings(self, summary: Summary[Table]) -> dict[int, Backing | None]:
        """By the position of each number."""
        found = self.candidates(summary, self.options.tolerance)
        return {at: next(iter(each), None) for at, each in found.items()}

    def candidates(self, summary: Summary[Table], slack: float) -> dict[int, list[Backing]]:
        """The cells that may back each number, the likeliest first. Some cell or other is near
        almost any number, so only the record types that usually give it there count."""
        table, tokens, trace = summary.source, summary.tokens, summary.trace
        support, found = Support(table, self.schema, self.formats, slack), {}
        for at in figure_positions(tokens):
            if tokens[at].copied and tokens[at].text.strip("-0123456789.,"):
                continue  # A whole name or date, which ends in a digit.
            every, place = list(support.backings(tokens[at].text)), profiles.context(tokens, at)
            if types := self.profile.sources.get(place):
                every = [each for each in every if table.typed[each.cell[0]].type in types]
                meant = self.profile.meant.get(place)
                first = [e for e in every if [table.typed[e.cell[0]].type, e.cell[1]] == meant]
            else:
                first = [each for each in every if trace and each.cell == trace.origins[at]]
            found[at] = first + every
        return found


def _is_unseen(attribute: Attribute, text: str, usual: profiles.Usual | None) -> bool:
    if isinstance(attribute, Text):
        return bool(usual and usual.is_known) and not profiles.has_known_words(attribute, text)
    known = attribute.spellings if isinstance(attribute, Category) else {}
    return 0 < len(known) <= _MAX_CATEGORIES and fold(text) not in known


def _out_of_range(attribute: Attribute, text: str, usual: profiles.Usual) -> str:
    """A little past the range is no news. A new sign is: the words for it were never learned."""
    if not isinstance(attribute, Number):
        return ""
    value = attribute.value(text)
    margin, sign = usual.high - usual.low, (value > 0) - (value < 0)
    # Where the texts say "up" and "down", zero has words of its own.
    if sign not in usual.signs and (sign or len(usual.signs) > 1 or attribute.formula):
        return f"is {_SIGNS[sign]}, which it never was in training"
    if not usual.low - margin <= value <= usual.high + margin:
        low, high = (plain(float(f"{each:.6g}")) for each in (usual.low, usual.high))
        return f"is {plain(value)}, far outside training's {low} to {high}"
    return ""
