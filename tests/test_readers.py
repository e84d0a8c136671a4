import csv
import gzip
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablesum_tf
from tablesum_tf import TablesumError
from tablesum_tf.data import Record
from tablesum_tf.io.documents import read_documents
from tests.toy import read_tables

CSV = "id,type,min,mode,summary\na,temperature,3,,Très froid à Orléans.\na,windDir,--,N,\n"
RECORDS = (Record("temperature", {"min": "3"}), Record("windDir", {"mode": "N"}))
AS_JSON = {
    "id": "a",
    "records": [{"type": "temperature", "min": 3, "max": None}, {"type": "windDir", "mode": "N"}],
    "summary": "Très froid à Orléans.",
}
SAVED = {
    "plain": CSV.encode(),
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 tabs": CSV.replace(",", "\t").encode("utf-16"),
    "windows semicolons": CSV.replace(",", ";").encode("cp1252"),
    "title and empty rows": f"Readings, made up\n\n{CSV},,,,\n\n".encode(),
    "spaced headings": CSV.replace("id,type", "ID, Type ").encode(),
    "json lines": json.dumps(AS_JSON).encode(),
    "indented json": json.dumps(AS_JSON, indent=2).encode(),
    "json list": json.dumps([AS_JSON]).encode(),
}


def read(tmp_path, data, name="tables"):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_tables(tmp_path / name)


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_same_table(tmp_path, form):
    (table,) = read(tmp_path, SAVED[form])
    assert (table.id, table.records, table.summaries) == ("a", RECORDS, (AS_JSON["summary"],))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert read_tables("-")[0].records == RECORDS


TEXT = st.text(st.sampled_from('ab é,;"\n\t東'), min_size=1, max_size=8).map(lambda s: f"x{s}x")
CELLS = st.dictionaries(st.sampled_from("pqr"), TEXT)
TABLES = st.lists(st.lists(st.tuples(TEXT, CELLS), min_size=1, max_size=3), min_size=1, max_size=3)


@given(TABLES, st.sampled_from(",;"))
def test_csv_and_json_lines_give_back_what_was_written(tmp_path, tables, delimiter):
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, ["id", "type", "p", "q", "r"], delimiter=delimiter)
    writer.writeheader()
    lines = []
    for number, records in enumerate(tables):
        rows = [{"type": kind, **cells} for kind, cells in records]
        writer.writerows({"id": number, **row} for row in rows)
        lines.append(json.dumps({"records": rows}, ensure_ascii=False))
    expected = [tuple(Record(*record) for record in records) for records in tables]
    for data in (sheet.getvalue(), "\n".join(lines)):
        assert [table.records for table in read(tmp_path, data)] == expected


@given(st.binary(max_size=40), st.sampled_from([b"", b"type,a\n", b'{"records":', b".id:0\t"]))
def test_any_bytes_give_tables_or_a_message_with_the_place(tmp_path, tail, start):
    try:
        tables = read(tmp_path, start + tail)
    except TablesumError as error:
        assert str(error).startswith(str(tmp_path / "tables")) and str(error).endswith(".")
    else:
        cells = [text for t in tables for record in t.records for text in record.cells.values()]
        assert tables and all(text and text == text.strip() for text in cells)


def test_rows_of_one_id_need_not_be_neighbours_and_a_missing_id_is_the_row_number(tmp_path):
    tables = read(tmp_path, "id,type,n\nb,x,1\na,x,2\nb,y,3\n")
    assert [(table.id, len(table.records)) for table in tables] == [("b", 2), ("a", 1)]
    rows = [{"records": []}, {"id": 0, "records": []}, {"records": []}]
    assert [table.id for table in read_tables(rows)] == [1, 0, 3]


def test_quotes_in_a_tab_separated_file_may_be_text(tmp_path):
    for cell in ('"Blue" is a pub', '"open'):
        (table,) = read(tmp_path, f"type\tname\na\t{cell}\nb\tc\n")
        assert [record.cells["name"] for record in table.records] == [cell, "c"]


def test_a_dash_is_no_summary_and_a_column_with_no_heading_gets_a_warning(tmp_path, caplog):
    assert read(tmp_path, ",type,summary\n0,a,-\n1,b,Text.\n")[0].summaries == ("Text.",)
    assert caplog.text.count("no heading") == 1


def test_events_and_text_files(tmp_path):
    city = tmp_path / "state" / "city"
    city.mkdir(parents=True)
    (city / "d-0.events").write_text(
        ".id:0\t.type:temperature\t.label:Monday Night\t#min:3\n"
        ".id:1\t.type:windDir\t@time:\t@mode:N\n"
    )
    (city / "d-0.text").write_text("Cold ,\nwith a low around 3 .\n")
    (table,) = read_tables(tmp_path)
    assert (table.id, table.records) == ("state/city/d-0", RECORDS)
    assert table.summaries == ("Cold, with a low around 3.",)
    assert read_tables(city / "d-0.events")[0].id == "d-0"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "the table is empty"),
        ("type,min\n", "the table is empty"),
        ("name,min\na,1\n", "no header with a column 'summary' or 'type'"),
        ("type,min,Min\na,1,2\n", "line 1: the name 'Min' stands twice"),
        ("type,min\na,1,5\n", "line 2: 3 cells under 2 headings"),
        ('type,min\na,"1\nb,2\n', "line 2: not valid CSV"),
        ('{"records": []\n{"records": []}\n', "line 1: not valid JSON"),
        ('{"records": [], "records": []}', "line 1: the name 'records' stands twice"),
        ("type,min\n,1\n", "line 2: the record has no type"),
        ("id,type\n1,a\n,b\n", "line 3: the id is empty"),
        (
            "id,type,summary\n1,a,One.\n1,b,Two.\n"
            + "".join(f"{n},a,X\n{n},b,\n" for n in range(2, 12)),
            "line 3: this summary differs",
        ),
        ('{"records": []}\n{"records": [}\n', "line 2: not valid JSON"),
        ('{"records": []}\n{"rows": []}', 'line 2: a table needs a list of "records"'),
        ('{"records": [{"type": "a", "n": [1]}]}', "record 1: 'n' holds a list"),
        ('{"records": [3]}', "record 1: expected an object"),
        (".id:0\tnonsense", "line 1: 'nonsense' is no field"),
        (SAVED["gzip"][:-12], "gzip data is damaged"),
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, data, message):
    with pytest.raises(TablesumError, match=message):
        read(tmp_path, data)


@pytest.mark.parametrize("text", ["Hyvää päivää, lämpötila nousi äkkiä ääreen.", "£5 – 7° ± 2"])
def test_windows_1252_is_read_with_a_warning_that_names_the_flag(tmp_path, caplog, text):
    (table,) = read(tmp_path, f'type,n,summary\na,1,"{text}"\n'.encode("cp1252"))
    assert table.summaries == (text,) and "--encoding" in caplog.text


def test_encoding_names_another_for_every_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "東京は晴れ。"
    files = {
        "a.csv": f"type,n,summary\n天気,1,{text}\n",
        "b.csv": f"article,summary\n{text},{text}\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode("shift_jis"))
    status, _, errors = cli("train", "--data=a.csv", "--model_dir=m", "--model=nearest")
    assert status == 2 and "a.csv is not UTF-8" in errors and "--encoding" in errors
    for name, model in (("a.csv", "nearest"), ("b.csv", "lead3")):
        flags = [f"--model_dir={model}", "--encoding=shift_jis"]
        assert cli("train", f"--data={name}", f"--model={model}", *flags)[0] == 0
        assert cli("summarize", f"--input={name}", *flags)[:2] == (0, f"{text}\n")
    scored = cli("score", "--predictions=a.csv", "--references=a.csv", "--unicode", flags[1])
    assert "ROUGE-1 100.00" in scored[1]
    assert "Unknown --encoding" in cli("summarize", "--input=a.csv", "--encoding=hex")[2]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Кафе у дома", "cp1251"), ("Кафе у дома", "koi8-r"), ("你好世界", "gbk")],
)
def test_another_script_needs_its_encoding_which_leaves_utf8_files_alone(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(f"type,n,summary\na,1,{text}\n".encode(encoding))
    (tmp_path / "written.txt").write_text(text, "utf-8")
    paths = tmp_path / "written.txt", tmp_path / "a.csv"
    with pytest.raises(TablesumError, match="Name its --encoding"):
        tablesum_tf.score(*paths)
    assert tablesum_tf.score(*paths, unicode=True, encoding=encoding)["rouge1"] == 100


def test_unicode_text_without_a_nul_byte_is_known_by_its_mark(tmp_path):
    (tmp_path / "a.txt").write_bytes("你好世界".encode("utf-16"))
    assert [each.article for each in read_documents(tmp_path / "a.txt")] == ["你好世界"]
