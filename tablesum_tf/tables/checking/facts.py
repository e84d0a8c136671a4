"""Gives each cell of a table the labels by which the same fact is known in any other table."""

import ast
import collections
import dataclasses
import re
from collections.abc import Collection, Iterable, Iterator

from tablesum_tf.data import Table, fold
from tablesum_tf.tables.copying.formats import NumberFormat, Slot
from tablesum_tf.tables.induction.questions import is_within, stems
from tablesum_tf.tables.schema.attributes import Category, Number, list_choices
from tablesum_tf.tables.schema.context import linked_like
from tablesum_tf.tables.schema.formula_words import in_words
from tablesum_tf.tables.schema.formulas import CellIndex, Syntax, reference
from tablesum_tf.tables.schema.schema import Schema

_MAX_SHOWN = 6  # Of the cells that a value is computed from.
_SHOWN_DIGITS = 6
_LONG_LIST = 10
_LIST = re.compile(r'join\(.*"([^"]+)", "([^"]+)"\)')


class Measures:
    """The computed figures that each record of a type has, such as `route.parcels / route.vans`.

    A schema has one only for a ranked record: `at_max(route.parcels, route.parcels / route.vans)`.
    A text may give it for any record that it names.

    Attributes:
        percentages: The format of each computed value that the texts write as one.
    """

    def __init__(self, schema: Schema, slots: Iterable[Slot]) -> None:
        self.schema = schema
        self.percentages = {
            slot.attribute: slot.format
            for slot in slots
            if slot.attribute in schema.formulas
            and isinstance(slot.format, NumberFormat)
            and slot.format.scale == 2
            and slot.format.is_faithful
        }
        self.by_attribute = {
            index: measure
            for index in schema.formulas
            if isinstance(schema.attributes[index], Number)
            and (measure := _measure_in(schema.attributes[index].formula))
        }
        carriers = {measure: index for index, measure in reversed(self.by_attribute.items())}
        self._formulas = {index: schema.parse(measure) for measure, index in carriers.items()}

    def added(self, table: Table, records: Collection[int]) -> tuple[Table, dict[int, CellIndex]]:
        """The table with a further record for each measure of `records`; and for each of those, by
        its position, the first cell that it is computed from."""
        typed, origins = list(table.typed), {}
        for index, formula in self._formulas.items() if records else ():
            for value in formula(table.typed):
                if value.text and value.cells and value.cells[0][0] in records:
                    origins[len(typed)] = value.cells[0]
                    cell = {index: value.text}
                    typed.append(self.schema.record(self.schema.type_of(index), cell))
        return dataclasses.replace(table, typed=linked_like(table.typed, typed)), origins


def _measure_in(formula: str) -> str:
    syntax = Syntax(formula)
    for node in ast.walk(syntax.root):
        match node:
            case ast.Call(ast.Name("at_max" | "at_min" | "ranked"), [_, ast.BinOp() as measure]):
                return syntax.text(measure)
    return ""


class Facts:
    """Of one table.

    Args:
        named: The positions of the records that the text names.

    Attributes:
        table: With the `Measures` of the named records.
        cells: By label. One of many records' cells has only the label of its name.
    """

    def __init__(self, measures: Measures, table: Table, named: Collection[int]) -> None:
        self.schema, self._measures = measures.schema, measures
        self.table, self._origins = measures.added(table, named)
        self._sizes = collections.Counter(record.type for record in table.typed)
        self._named = named
        self.labels: dict[CellIndex, list[str]] = collections.defaultdict(list)
        self.cells: dict[str, CellIndex] = {}
        for at, record in enumerate(table.typed):
            for index in (index for index, cell in record.cells.items() if cell.text):
                for label in self._labels(at, index):
                    self.labels[at, index].append(label)
                    self.cells.setdefault(label, (at, index))

    def _labels(self, at: int, index: int) -> Iterator[str]:
        schema, record = self.schema, self.table.typed[at]
        attribute = schema.attributes[index]
        if attribute.formula:
            yield (
                attribute.formula
                if attribute.formula == attribute.name
                else reference(attribute.name)
            )
        elif schema.wide:
            yield reference(attribute.name)
        elif self._sizes[record.type] == 1 or schema.keys or schema.melted:
            yield reference(schema.label(record), attribute.name)
        elif not isinstance(attribute, Category):
            yield from (reference(name, attribute.name) for name in schema.names(record)[2:])

    def is_unnamed(self, at: int) -> bool:
        """Whether the text names other records of a long list, and not this one. Its figures would
        fit only by chance."""
        typed = self.table.typed
        if self._sizes[typed[at].type] < _LONG_LIST or at in self._named or self.schema.keys:
            return False
        return any(typed[other].type == typed[at].type for other in self._named)

    def of_record(self, at: int) -> dict[str, CellIndex]:
        """A named record's figures, by what they measure."""
        schema, record = self.schema, self.table.typed[at]
        cells = {
            "" if schema.wide else reference(schema.types[record.type], attribute.name): (at, index)
            for index in record.cells
            if isinstance(attribute := schema.attributes[index], Number)
        }
        for position, origin in self._origins.items():
            if origin[0] == at:
                [index] = self.table.typed[position].cells
                cells[self._measures.by_attribute[index]] = position, index
        return cells

    def formula(self, cell: CellIndex) -> str:
        """One that gives the cell in any table; empty for one of many records."""
        is_single = cell in self.labels and self._sizes[self.table.typed[cell[0]].type] == 1
        return self.labels[cell][0] if is_single else ""

    def text(self, cell: CellIndex) -> str:
        return str(self.table.typed[cell[0]].cells[cell[1]].text)

    def shown(self, cell: CellIndex) -> CellIndex:
        """The cell of the reader's own table that stands for it."""
        return self._origins.get(cell[0], cell)

    def name(self, cell: CellIndex) -> str:
        schema, (at, _) = self.schema, self.shown(cell)
        record = self.table.typed[at]
        name = schema.cell_name(record, cell[1])
        if cell[0] in self._origins:
            name = in_words(self._measures.by_attribute[cell[1]])
        elif name == schema.attributes[cell[1]].formula:
            name = in_words(name)
        if self._sizes[record.type] == 1:
            return name
        cells = record.cells.items()
        own = (c.text for index, c in cells if not isinstance(schema.attributes[index], Number))
        return f"{name} of {next(own, f'record {at + 1}')}"

    def described(self, cells: Collection[CellIndex]) -> str:
        """Such as "visits is 1,200, plan is 900"."""
        parts = (f"{self.name(cell)} is {self._readable(cell)}" for cell in cells)
        return list_choices(parts, _MAX_SHOWN)

    def _readable(self, cell: CellIndex) -> str:
        text, percentage = self.text(cell), self._measures.percentages.get(cell[1])
        if percentage and (size := percentage(text.lstrip("-"))):
            return f"{'-' * text.startswith('-')}{size.lstrip('+')}%"
        return self.schema.attributes[cell[1]].show(rounded(text))

    def is_set_against_another(self, cell: CellIndex, following: Iterable[str]) -> bool:
        """Whether the words `following` a difference name a column that it is not made of, and
        none that it is: "up 5% on the plan", where 5% is the change on last month."""
        attributes = self.schema.attributes
        if " - " not in (formula := attributes[cell[1]].formula):
            return False
        words = stems(" ".join(following))
        columns = (attributes[at] for at in self.schema.columns)
        named = [
            c.name for c in columns if isinstance(c, Number) and set() < stems(c.name) <= words
        ]
        return bool(named) and not any(is_within(reference(name), formula) for name in named)


def is_list(formula: str) -> bool:
    return bool(_LIST.fullmatch(formula))


def entries_of(formula: str, text: str) -> list[str]:
    """The names that a formula has joined into `text`; or else only that."""
    separators = _LIST.fullmatch(formula)
    return re.split("|".join(map(re.escape, separators.groups())), text) if separators else [text]


def rounded(text: str) -> str:
    """A computed value, without the digits that nobody needs."""
    if re.fullmatch(rf"-?\d{{1,{_SHOWN_DIGITS}}}\.\d{{{_SHOWN_DIGITS},}}", text):
        return f"{float(text):.{_SHOWN_DIGITS}g}"
    return text


def column_named(schema: Schema, table: Table, name: str) -> int | None:
    """In a wide table, the position of the only cell whose heading is, has or starts `name`."""
    wanted = fold(name)
    headings = {
        at: fold(schema.types[record.type]).replace("_", "")
        for at, record in enumerate(table.typed)
        if not schema.formulas.keys() & record.cells.keys()
    }
    same = [at for at, heading in headings.items() if heading == wanted]
    akin = [at for at, head in headings.items() if wanted in head or wanted.startswith(head)]
    return (same or akin)[0] if len(same or akin) == 1 else None
