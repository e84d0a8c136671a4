"""Adds to a schema the computed values that the example texts state."""

import collections
import contextlib
import dataclasses
import functools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tablesum_tf.data import Table, fold, sample
from tablesum_tf.options import TableOptions
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.alignment.arithmetic import ArithmeticSearch, Finding
from tablesum_tf.tables.alignment.evidence import Numbers
from tablesum_tf.tables.alignment.families import Contents, Family
from tablesum_tf.tables.alignment.learning import MIN_FOR_NEAR
from tablesum_tf.tables.alignment.names import NameSearch
from tablesum_tf.tables.alignment.spans import find_numbers, number_style
from tablesum_tf.tables.copying.formats import Formats
from tablesum_tf.tables.schema.attributes import Category, Text
from tablesum_tf.tables.schema.inference import with_formula
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize

_MAX_TEXTS, _MAX_OTHERS = 600, 200
_MAX_FORMULA_LENGTH = 1000
# With so few texts, what was chosen before the groups were known may be wrong.
_MAX_TO_START_AGAIN = 40
# A cell is quoted in part if it has several words, the texts take a good share of them, and they
# seldom take it whole. Only a network with many examples can use that.
_MIN_FOR_QUOTES, _MIN_WORDS, _MIN_TAKEN, _MAX_WHOLE = 500, 3.5, 0.2, 0.3


def find_formulas(
    schema: Schema, tables: Sequence[Table], limit: int, others: Sequence[Table] = ()
) -> Schema:
    """`others` are tables without a text. Formulas that `schema` has already count as cells."""
    return with_findings(schema, search(schema, tables, others)[:limit], [*tables, *others])


def search(schema: Schema, tables: Sequence[Table], others: Sequence[Table] = ()) -> list[Finding]:
    """In the order in which they were found, so the best come early."""
    some = sample(tables, _MAX_TEXTS)
    with np.errstate(all="ignore"):  # A missing cell or a division by zero matches nothing.
        contents = Contents(schema, [*some, *sample(others, _MAX_OTHERS)])
        return _without_refuted_rivals(_search(contents, some))


def _search(contents: Contents, tables: Sequence[Table]) -> list[Finding]:
    texts = [table.summaries[0] for table in tables]
    style = number_style(texts)
    masked = list(map(_without_codes, tables))

    def searched(known: Iterable[str], offers: Iterable[str] = ()) -> ArithmeticSearch:
        started = ArithmeticSearch(contents, Numbers(masked, style), len(texts))
        started.known.update(known)
        started.take_cells()
        started.run(offers)
        return started

    arithmetic = searched(())
    # A second search takes a group for granted, and would hide its rivals.
    rivals = {finding.formula: finding.rivals for finding in arithmetic.findings}
    is_few = len(texts) <= _MAX_TO_START_AGAIN
    if is_few and _ranked_groups(contents, arithmetic.findings):
        for group in _with_a_stated_cell(contents, arithmetic):
            wider = searched([group.measures[0].formula])
            arithmetic = min(arithmetic, wider, key=lambda each: each.size)
        _drop_pieces(contents, arithmetic.findings)
        ranked = _ranked_groups(contents, arithmetic.findings)
        arithmetic = searched(group.measures[0].formula for group in ranked)
    findings = []
    if len(tables) >= _MIN_FOR_QUOTES:
        findings += [Finding(formula, 0) for formula in _quoted(contents, texts)]
    kinds = [[(family, labels)] for family in contents.series for labels in family.labels]
    kinds.append([(group, group.labels[0]) for group in contents.groups])
    known = len(arithmetic.known)
    counts: list[str] = []
    for families in kinds:
        names = NameSearch(contents, families, texts, arithmetic.known, arithmetic.topics)
        findings += names.run()
        counts += names.counts
    if len(arithmetic.known) > known:  # The names have made some groups cheap.
        if is_few:
            arithmetic = searched((part for found in findings for part in found.parts), counts)
        else:
            arithmetic.run(counts)
    if not _fit_noise(arithmetic.findings, contents.schema, tables):
        for finding in arithmetic.findings:
            findings.append(finding._replace(rivals=rivals.get(finding.formula) or finding.rivals))
    return findings


def _without_codes(table: Table) -> str:
    """Its text, with letters for the digits of cells such as SH-4104, which need no formula."""
    text = table.summaries[0]
    for cell in {cell.text for record in table.typed for cell in record.cells.values()}:
        if cell[:1].isalpha() and any(map(str.isdigit, cell)):
            text = text.replace(cell, re.sub(r"\d", "x", cell))
    return text


def _fit_noise(findings: Sequence[Finding], schema: Schema, tables: Sequence[Table]) -> bool:
    """Where texts only come near their cells, each offset finds a formula of its own, such as
    `depth / 0.99`. There are then more formulas than a text has numbers."""
    numbers = sum(len(find_numbers(table.summaries[0])) for table in tables)
    if len(tables) < MIN_FOR_NEAR or len(findings) * len(tables) <= numbers:
        return False
    return bool(Formats(Aligner.fit(schema, tables, TableOptions().copy_reach).slots).near_offsets)


def _ranked_groups(contents: Contents, findings: Sequence[Finding]) -> list[Family]:
    ranking = (f for f in findings if re.search(r"\b(max|min|ranked)\(", f.formula))
    parts = {part for finding in ranking for part in finding.parts}
    return [group for group in contents.groups if group.measures[0].formula in parts]


def _with_a_stated_cell(contents: Contents, arithmetic: ArithmeticSearch) -> list[Family]:
    """The groups that add to a ranked one a column that most texts give. If that column is mostly
    first or second, it and the best of the others pass for the best two of them all."""
    ranked = [_columns(group) for group in _ranked_groups(contents, arithmetic.findings)]
    wider = [columns | {cell} for columns in ranked for cell in arithmetic.known - columns]
    return [group for group in contents.groups if _columns(group) in wider]


def _columns(group: Family) -> set[str]:
    return {part.formula for part in group.parts}


def _drop_pieces(contents: Contents, findings: Sequence[Finding]) -> None:
    """Removes the groups that have only some columns of the largest ranked one, if one of them is
    ranked too. Where the texts give the best two of four, the best of any three is always one of
    them."""
    if not (ranked := _ranked_groups(contents, findings)):
        return
    largest = max(ranked, key=lambda group: (len(group.parts), -group.bits))
    whole = _columns(largest)
    shared = {group.name: whole & _columns(group) for group in contents.groups}
    pieces = {name for name, columns in shared.items() if 1 < len(columns) < len(whole)}
    pieces -= {group.name for group in contents.groups if group.is_named}
    if any(group.name in pieces for group in ranked):
        contents.groups = [group for group in contents.groups if group.name not in pieces]


def _without_refuted_rivals(findings: Sequence[Finding]) -> list[Finding]:
    """A group of columns that other formulas use too is no longer a guess."""
    uses = collections.Counter(part for finding in findings for part in finding.parts)
    settled = []
    for finding in findings:
        sure = {part for part in finding.parts if uses[part] > 1 and part.startswith("(")}
        rivals = [(rival, parts) for rival, parts in finding.rivals if sure.issubset(parts)]
        settled.append(finding._replace(rivals=rivals))
    return settled


def with_findings(schema: Schema, findings: Iterable[Finding], tables: Sequence[Table]) -> Schema:
    """Each is named by its formula."""
    some = sample(tables, _MAX_TEXTS)
    attributes = []
    known = {fold(attribute.formula or attribute.name) for attribute in schema.attributes}
    for formula, *_ in findings:
        if fold(formula) not in known and len(formula) <= _MAX_FORMULA_LENGTH:
            known.add(fold(formula))
            with contextlib.suppress(ValueError):  # As when it has no value in any of them.
                attributes.append(with_formula(schema, formula, formula, some).attributes[-1])
    return functools.reduce(Schema.with_attribute, attributes, schema)


def with_computed(schema: Schema, tables: Iterable[Table]) -> list[Table]:
    """`tables` were read with fewer formulas than `schema` has."""
    return [dataclasses.replace(table, typed=schema.compute(table.typed)) for table in tables]


def _quoted(contents: Contents, texts: Sequence[str]) -> Iterator[str]:
    """The cells, such as a title, from which the texts take words but seldom the whole."""
    schema = contents.schema
    texts = [text.lower() for text in texts]
    written = [{token.text for token in tokenize(text)} for text in texts]
    for kind, index in contents.common:
        if not isinstance(schema.attributes[index], Text | Category) or index in schema.formulas:
            continue
        name = contents.reference(kind, index)
        compute = schema.parse(name)
        cells = {}
        for row, table in enumerate(contents.tables[: len(texts)]):
            values = {value.text.lower() for value in compute(table.typed)}
            if len(values) == 1:
                cells[row] = values.pop()
        words = [(row, word) for row, cell in cells.items() for word in cell.split()]
        # Those that the text before has too are there by chance.
        taken = sum((word in written[row]) - (word in written[row - 1]) for row, word in words)
        is_long = len(words) >= _MIN_WORDS * len(cells) and 2 * len(cells) > len(texts)
        is_whole = sum(cell in texts[row] for row, cell in cells.items()) > _MAX_WHOLE * len(cells)
        if is_long and not is_whole and taken >= _MIN_TAKEN * len(words):
            yield f"words(first({name}))" if kind in contents.repeated else f"words({name})"
