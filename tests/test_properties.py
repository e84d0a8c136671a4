"""Seeded inputs for the parsers of trees, numbers, formulas, schemas and sheet layouts."""

import contextlib
import csv
import io
import json
import math

import openpyxl
from hypothesis import assume, example, given
from hypothesis import strategies as st

from tablesum_tf import TablesumError
from tablesum_tf.documents.trees import serialise, words_of
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import FileOptions, LayoutOptions
from tablesum_tf.tables.schema import dates, formulas
from tablesum_tf.tables.schema.attributes import KINDS
from tablesum_tf.tables.schema.editing import SchemaFile
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.numbers import plain, read_numeral
from tablesum_tf.text.sentences import split_sentences
from tablesum_tf.text.tokens import _tokenize, tokenize


def joined(pieces, size=12):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


@given(joined(["(", ")", "(S ", "(NP", " ", "\n", "word", "-LRB-"], 20))
def test_a_tree_is_balanced_and_has_words_or_is_refused(text):
    with contextlib.suppress(ValueError):
        assert words_of(serialise(text)) and text.count("(") == text.count(")")


@given(joined([*"0159.,' -+()%$eE", "000", "\u2212", "€", "999"]))
def test_a_numeral_is_finite_and_its_plain_spelling_reads_the_same(text):
    for value in numeral.values.values() if (numeral := read_numeral(text)) else ():
        assert math.isfinite(value)
        if len(plain(value)) <= 64:
            assert math.isclose(read_numeral(plain(value)).values["."], value, rel_tol=1e-14)


@given(joined([*"0139/.-: T,", "2026", "12", "31", "Mar", "March ", "th"], 9), st.booleans())
def test_each_reading_of_a_date_is_a_real_day(text, months_only):
    for reading in dates.read_known_date(text, months_only).values():
        assert dates.date_fields(reading)["yyyy"].zfill(4) == reading[:4]


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5", "0"]),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from("+-*/"), parts)
        | st.builds("{}({}, {})".format, st.sampled_from(["max", "min"]), parts, parts)
        | st.builds("{}({})".format, st.sampled_from(["abs", "-"]), parts)
    ),
    max_leaves=8,
)


@given(EXPRESSIONS, st.integers(-9, 9), st.integers(-9, 9))
def test_a_formula_gives_what_python_does_and_nothing_for_a_division_by_zero(text, a, b):
    cells = {"a": a, "b": b}

    def lookup(label, name, elsewhere):
        return lambda _: [formulas.Value(cells[name], str(cells[name]))]

    formula = formulas.Parser(lookup, (), ()).parse(text)
    found = formulas.only(formula([]))
    try:
        assert math.isclose(found.number, eval(text, cells.copy()), abs_tol=1e-9)
    except ZeroDivisionError:
        assert found.text == ""


JUNK = st.sampled_from([None, True, 0, -1, 3, 2.5, "", "a", "b", [], [1, 5], ["a"], {}, {"x": [0]}])
FIELDS = "key bits decimals largest unit bounds values words open order formula months_only".split()
ENTRIES = st.fixed_dictionaries(
    {"name": st.sampled_from("aabbc") | JUNK, "kind": st.sampled_from([*KINDS, "ignore"])}
).flatmap(
    lambda entry: st.dictionaries(st.sampled_from(FIELDS), JUNK, max_size=2).map(entry.__or__)
)
SCHEMAS = st.fixed_dictionaries(
    {"attributes": st.lists(ENTRIES, min_size=1, max_size=2)},
    optional={"types": JUNK, "mixed": JUNK, "computed": JUNK},
)


@given(SCHEMAS)
def test_a_schema_file_reads_the_tables_or_gives_a_message(tmp_path, value):
    (tmp_path / "schema.json").write_text(json.dumps(value))
    tables = TableReader()([{"records": [{"type": "a", "a": n, "b": "x"}]} for n in (1, 5)])
    raw = RawTables(tables, FileOptions(), ())
    with contextlib.suppress(TablesumError):
        schema = SchemaFile(tmp_path / "schema.json").complete(raw)
        assert type(schema).from_json(json.loads(json.dumps(schema.to_json()))).to_json()
        for record in (record for table in raw.typed(schema) for record in table.typed):
            assert all(len(c.code) == schema.attributes[at].width for at, c in record.cells.items())


CELLS = joined([*"ab1é,;|\"' \t\n", "x y"], 5).map("x{}z".format)


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=3),
    st.sampled_from([*",;|\t", "xlsx"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.lists(st.sampled_from([[], ["Made up"], ["shop"], ["", ""]]), max_size=3),
    st.integers(0, 2),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_sheet_gives_its_cells_in_any_layout(tmp_path, rows, kind, encoding, top, indent, end):
    # Such a cell can make lines that also read as whole rows, without quoting.
    assume(kind != "\t" or not any("\t" in c and "\n" in c for row in rows for c in row))
    lines = [*top, *([""] * indent + list(row) for row in [("Shop", " NOTE"), *rows]), []]
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(tmp_path / "sheet")
    else:
        csv.writer(text := io.StringIO(), delimiter=kind, lineterminator=end).writerows(lines)
        (tmp_path / "sheet").write_bytes(text.getvalue().encode(encoding))
    tables = TableReader(LayoutOptions(form="wide"), columns=["shop", "note"])(tmp_path / "sheet")
    assert [tuple(r.cells[r.type] for r in table.records) for table in tables] == rows


@given(joined([*"aZ1.,-%$ \n\t\u00a0\u0301\x1f雨", "12"], 16))
@example("a \x1fa")
def test_tokenizing_chunk_by_chunk_changes_nothing(text):
    assert tokenize(text) == _tokenize(text, ())


@given(joined([*'.!?"() \u201d雨。', "Dept. ", "No. 4", "It rose", " Then", "\U0001f600"], 16))
def test_splitting_sentences_loses_no_character(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


def test_a_quoted_cell_of_a_tsv_file_may_hold_tabs_and_line_ends(tmp_path):
    (tmp_path / "sheet").write_text('shop\tnote\nAlder\t"Due:\t\nsoon"\n')
    (table,) = TableReader(LayoutOptions(form="wide"), columns=["shop", "note"])(tmp_path / "sheet")
    assert [each.cells[each.type] for each in table.records] == ["Alder", "Due:\t\nsoon"]
