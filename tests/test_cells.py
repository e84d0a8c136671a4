"""Cells are read as a spreadsheet shows them, and written so that it shows them unchanged."""

import io
import os
import re
import types
import zipfile

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tablesum_tf
from tablesum_tf import TablesumError
from tablesum_tf.data import Dialect, Original
from tablesum_tf.io import files
from tablesum_tf.io.reader import open_input
from tablesum_tf.io.tables import TableReader
from tablesum_tf.io.writer import write_output, write_rows_as_csv
from tablesum_tf.options import FileOptions, LayoutOptions


def cells(path):
    tables = TableReader(LayoutOptions(form="wide"), columns=["shop"], reads_all=True)(path)
    return [
        [text for record in table.records for text in record.cells.values()] for table in tables
    ]


def fields(path):
    with open_input(path, FileOptions()) as opened:
        return [row.fields for row in opened.rows(["shop"])]


def save_workbook(path, rows, edit=lambda sheet: None, rewrite=lambda name, xml: xml):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, rewrite(name, old.read(name).decode()))
    return path


@pytest.mark.parametrize("delimiter", [",", ";", ", "])
@pytest.mark.parametrize("between", ["Birch,South,2", "Birch,South"])
def test_rows_that_stray_quotes_join_get_a_warning(tmp_path, caplog, delimiter, between):
    lines = ["shop,area,units", '"Alder,North,1', between, 'Pier 12",East,3', "Elm,West,4"]
    (tmp_path / "a.csv").write_text("\n".join(lines).replace(",", delimiter))
    assert cells(tmp_path / "a.csv")[1:] == [["Elm", "West", "4"]]
    assert "line 2 may have a stray quote: 3 lines" in caplog.text


def test_a_quoted_cell_whose_lines_look_like_rows_stays_whole(tmp_path):
    (tmp_path / "a.csv").write_text('shop,note,area\nAlder,"Rent 1,200\nFees 3,400",7\n')
    assert cells(tmp_path / "a.csv") == [["Alder", "Rent 1,200\nFees 3,400", "7"]]


@pytest.mark.parametrize("note", ["Dear Ann\nYes, I came\nNo, I left", "It cost\n1,200"])
def test_a_quoted_cell_of_several_lines_stays_one(tmp_path, caplog, note):
    (tmp_path / "a.csv").write_text(f'shop,note\nAlder,"{note}"\n')
    assert cells(tmp_path / "a.csv") == [["Alder", note]] and not caplog.text


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_an_error_cell_is_a_gap(tmp_path, error):
    (tmp_path / "a.csv").write_text(f"shop,units\n{error},1\nElm,{error}\n")
    save_workbook(tmp_path / "a.xlsx", [["shop", "units"], [error, 1], ["Elm", error]])
    assert cells(tmp_path / "a.csv") == cells(tmp_path / "a.xlsx") == [["1"], ["Elm"]]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (417, "00000", "00417"),
        (417, "00000_);@", "00417"),
        (417, '"S-"0000', "S-0417"),
        (123456, r"\S\-0000", "S-123456"),
        (12345678, "000-00-0000", "012-34-5678"),
        (0.5, "0.0_%", "0.5"),
        (0.5, "[Blue]0.0%;[Red]-0.0%", "50%"),
        (0.5, r"0.0\%", "0.5%"),
        (417.5, "0000", "417.5"),
        (417, '"EUR "#,##0.00', "417"),
        (5, '00" kg"', "5"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(tmp_path, value, number_format, shown):
    def edit(sheet):
        sheet["A2"].number_format = number_format

    assert cells(save_workbook(tmp_path / "a.xlsx", [["shop"], [value]], edit)) == [[shown]]


def with_prefix(name, xml):
    if "worksheets/" not in name:
        return xml
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


def test_tags_may_have_a_prefix(tmp_path):
    rows = [["shop", "units"], ["Elm", 1], [None, 2]]
    save_workbook(tmp_path / "a.xlsx", rows, lambda sheet: sheet.merge_cells("A2:A3"), with_prefix)
    assert cells(tmp_path / "a.xlsx") == [["Elm", "1"], ["Elm", "2"]]
    save_workbook(tmp_path / "a.xlsx", [rows[0], ["Elm", "=1+1"]], rewrite=with_prefix)
    with pytest.raises(TablesumError, match="cell B2: the formula has no stored value"):
        cells(tmp_path / "a.xlsx")


def test_a_strict_workbook_is_named_as_one(tmp_path):
    def strict(name, xml):
        usual = "schemas.openxmlformats.org/spreadsheetml/2006"
        return xml.replace(usual, "purl.oclc.org/ooxml/spreadsheetml")

    with pytest.raises(TablesumError, match=r"Strict Open XML.*Save it as"):
        cells(save_workbook(tmp_path / "a.xlsx", [["shop"], ["Elm"]], rewrite=strict))


def test_a_text_like_an_escape_is_escaped_in_a_workbook(tmp_path):
    source = types.SimpleNamespace(original=Original(({"shop": "a_x0041_b_x000A_"},)))
    write_output(path := tmp_path / "a.xlsx", ".xlsx", [{"note": "Ok"}], [source], added=["note"])
    with zipfile.ZipFile(path) as archive:
        assert any(b"a_x005F_x0041_b" in archive.read(name) for name in archive.namelist())
    assert fields(path) == [{"shop": "a_x0041_b_x000A_", "note": "Ok"}]


@given(st.text("' =+-@1a\t", max_size=5))
@example(text=" '=")
def test_reading_undoes_the_guard_against_formulas(tmp_path, text):
    write_rows_as_csv(tmp_path / "a.csv", [{"shop": "Elm", "note": text}], Dialect())
    assert fields(tmp_path / "a.csv")[0]["note"].lstrip(" ") == text.lstrip(" ")


def test_a_file_that_a_reader_holds_on_windows_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    in_use = PermissionError(13, "Access is denied")
    in_use.winerror = 5
    failures, replace = [in_use] * 2, os.replace

    def held(source, target):
        if failures:
            raise failures.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    files.write_text(tmp_path / "a", "new")
    failures += [in_use] * 20
    with pytest.raises(TablesumError, match="Access is denied"):
        files.write_text(tmp_path / "a", "newer")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize(("rows", "p_value"), [(1, 1), (2, 0.5), (5, 2 / 32)])
def test_a_tiny_group_proves_little(rows, p_value):
    references = [{"summary": f"the fox ran {n}", "shop": "Elm"} for n in range(rows)]
    right = [row["summary"] for row in references]
    scores = tablesum_tf.score(
        right, references, baseline=["no"] * rows, metrics=["rouge1"], by="shop"
    )
    assert scores["by"]["Elm"]["baseline"]["rouge1"]["p_value"] == p_value
