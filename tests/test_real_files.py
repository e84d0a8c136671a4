"""Files as people save them, outputs that must harm nothing, and inputs past the limits."""

import csv
import datetime
import io
import json
import os
import signal
import subprocess
import sys
import time
import zipfile

import openpyxl
import pytest

import tablesum_tf
from tablesum_tf import TablesumError, runtime
from tablesum_tf.cli.main import run_command
from tablesum_tf.io import streams
from tablesum_tf.loading import restore
from tests import toy

CREWS = [
    {"crew": f"Crew {name}", "worked": f"{n + 8}:15", "summary": f"Crew {name} logged {n + 8}:15."}
    for n, name in enumerate("ABCDEFGHIJKLMNOPQRST")
]
STORY = "The Parks Dept. met in Reno, Nev. on Friday. Gate No. 2 is approx. 5 m wide. It stays."


@pytest.fixture(scope="module")
def crews(tmp_path_factory):
    tablesum_tf.train(CREWS, folder := tmp_path_factory.mktemp("crews"), model="nearest")
    return folder


@pytest.fixture(scope="module")
def lead(tmp_path_factory):
    rows = [{"article": f"{STORY} {n}", "highlights": "It met."} for n in range(3)]
    return tablesum_tf.train(rows, tmp_path_factory.mktemp("lead"), model="lead3")


def cells(folder, source):
    tables = restore(folder, {}).preprocessor.read(source)
    return [[cell.text for each in table.typed for cell in each.cells.values()] for table in tables]


def workbook(path, rows, **replaced):
    """With each key of `replaced`'s pairs exchanged in its XML."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            for before, after in replaced.values():
                text = text.replace(before, after)
            new.writestr(name, text)
    return path


def test_lead3_gives_three_whole_sentences_however_the_article_is_wrapped(lead):
    wrapped = STORY.replace("Nev. on", "Nev.\non").replace("is approx", "is\napprox")
    texts = lead.summarize([f"{STORY} More. Yet more.", f"{wrapped} More."])
    assert [" ".join(text.split()) for text in texts] == [STORY, STORY]
    assert texts[0].count("\n") == 2


def test_a_text_that_starts_like_another_format_is_still_text(lead, tmp_path):
    for start in (".id: 7 was here.", "["):
        (tmp_path / "a.txt").write_text(f"{start}\nIt rained.\n")
        assert lead.summarize(tmp_path / "a.txt") == [f"{start}\nIt rained."]


@pytest.mark.parametrize("saved", ["{} {}\n{}\n", "{}\r{}\r\n{}\r\n", "{} {}\r{}\r"])
def test_a_stray_carriage_return_shifts_no_row(tmp_path, saved):
    (tmp_path / "a.txt").write_bytes(
        saved.format("the mill", "was shut", "it is open again").encode()
    )
    result = tablesum_tf.score(tmp_path / "a.txt", ["the mill was shut", "it is open again"])
    assert (result["count"], round(result["bleu"])) == (2, 100)


@pytest.mark.parametrize("mark", ["<q>", " <n> ", " </t> <t> "])
def test_a_mark_between_sentences_is_a_line_end(mark):
    sentences = ["the mill shut", "rain is due on friday"]
    assert tablesum_tf.score([mark.join(sentences)], [mark.join(sentences[::-1])])["rougeL"] == 100


@pytest.mark.parametrize("text, name", [("今天下雨明天晴", "zh"), ("きょうは雨がふります", "char")])
def test_bleu_splits_a_script_without_spaces(text, name, caplog):
    assert round(tablesum_tf.score([text], [text], unicode=True)["bleu"]) == 100
    assert f"--tokenizer={name}" in caplog.text


@pytest.mark.parametrize("item", ["the mill was shut", {"summary": "the mill was shut"}])
def test_a_json_list_of_one_is_the_same_from_a_file_and_a_pipe(tmp_path, monkeypatch, item):
    (tmp_path / "a.json").write_text(saved := json.dumps([item]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved.encode())))
    for source in (tmp_path / "a.json", "-"):
        assert round(tablesum_tf.score(source, ["the mill was shut"])["bleu"]) == 100


def test_scores_of_documents_have_the_share_of_new_ngrams():
    story = {"article": "the old mill was shut", "highlights": "mill shut"}
    assert tablesum_tf.score(["the mill was open"], [story])["novel"] == pytest.approx(
        [25, 200 / 3, 100]
    )


def test_a_workbooks_escapes_and_durations_are_read_as_shown(crews, tmp_path):
    rows = [["crew", "worked"], ["Old_x000D_\nQuay", datetime.timedelta(hours=37.5)]]
    path = workbook(tmp_path / "a.xlsx", [*rows, ["box_x0041_", datetime.timedelta(minutes=495)]])
    assert cells(crews, path) == [["Old\nQuay", "37:30"], ["box_x0041_", "8:15"]]
    tablesum_tf.load(crews).write_sheet(path, tmp_path / "b.csv")
    assert ",37:30," in (tmp_path / "b.csv").read_text()


def test_an_uncalculated_formula_stops_only_a_model_that_reads_it(crews, tmp_path):
    zero = {"value": ("<v />", "<v>0</v>"), "other": ("<v></v>", "<v>0</v>")}
    rows = [["crew", "worked", "cost"], ["A", "8:15", "=1+1"]]
    assert cells(crews, workbook(tmp_path / "a.xlsx", rows, **zero)) == [["A", "8:15"]]
    rows = [["crew", "worked"], ["A", "=1-1"]]
    with pytest.raises(TablesumError, match="cell B2: the formula has no stored value"):
        cells(crews, workbook(tmp_path / "b.xlsx", rows, **zero))
    calculated = workbook(tmp_path / "c.xlsx", rows, **zero, book=('fullCalcOnLoad="1"', ""))
    assert cells(crews, calculated) == [["A", "0"]]


def test_a_repeated_heading_stops_only_a_model_that_reads_it(crews, tmp_path):
    (path := tmp_path / "a.csv").write_text("note,crew,worked,Note\nx,A,8:15,y\n")
    tablesum_tf.load(crews).write_sheet(path, tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text().splitlines()[1].startswith("x,A,8:15,y,")
    path.write_text("crew,worked,Crew\nA,8:15,B\n")
    with pytest.raises(TablesumError, match="line 1: the name 'Crew' stands twice"):
        cells(crews, path)
    long = toy.EXAMPLE.read_text().splitlines()
    path.write_text("\n".join([f"{long[0]},note,note", *(f"{line},a,b" for line in long[1:])]))
    assert tablesum_tf.load().summarize(path) == tablesum_tf.load().summarize(toy.EXAMPLE)


def test_numbers_that_texts_repeat_as_typed_keep_their_spelling():
    versions = ["1.10", "1.1", "2.3", "2.20", "3.4"]
    rows = [
        {"version": v, "price": f"{n}.50", "summary": f"Use {v} at {n}.50."}
        for n, v in enumerate(versions)
    ]
    schema, tables = toy.typed(rows)
    assert tables[0].typed[0].cells[0].text == "1.10" and schema.attributes[1].kind == "decimal"


@pytest.mark.parametrize("name", ["Jäääänet häämöttää", "£5 \u2013 20°±1"])
def test_windows_1252_is_read(crews, tmp_path, name):
    (tmp_path / "a.csv").write_bytes(f"crew,worked\n{name},8:15\n".encode("cp1252"))
    assert cells(crews, tmp_path / "a.csv") == [[name, "8:15"]]


@pytest.mark.parametrize("first", ["", "# Made up\n"])
def test_a_flag_file_may_have_a_byte_order_mark(cli, tmp_path, first):
    (tmp_path / "flags").write_text(f"{first}--input={toy.EXAMPLE}\r\n", "utf-8-sig")
    assert cli("summarize", f"--flagfile={tmp_path / 'flags'}")[0] == 0


def test_parsing_keeps_a_rows_other_fields(scripted, tmp_path):
    row = {"article": "It rained.", "desk": "north", "tags": ["a"]}
    tablesum_tf.parse([row], tmp_path / "a.jsonl", parser="scripted", workers=1)
    assert json.loads((tmp_path / "a.jsonl").read_text()).items() >= row.items()


def test_no_output_takes_the_place_of_an_input_or_of_a_models_file(cli, crews, tmp_path):
    (story := tmp_path / "a.txt").write_text(STORY)
    (sheet := tmp_path / "a.csv").write_text("crew,worked\nA,8:15\n")
    for source, target in [
        (tmp_path, story),
        *((sheet, crews / n) for n in ("config.json", "slots.json", "training/run.json")),
    ]:
        before = target.read_bytes()
        status, _, errors = cli(
            "summarize", f"--input={source}", f"--output={target}", f"--model_dir={crews}"
        )
        assert (status, target.read_bytes()) == (2, before) and "would overwrite" in errors
    with pytest.raises(TablesumError, match="overwrite the input"):
        tablesum_tf.load(crews).write_sheet(sheet, sheet)
    for _ in range(2):
        assert (
            cli(
                "summarize",
                f"--input={sheet}",
                f"--output={crews}/notes.json",
                f"--model_dir={crews}",
            )[0]
            == 0
        )


def test_a_workbook_keeps_a_long_id_and_takes_any_character(crews, tmp_path):
    row = {"id": 1234567890123456789, "crew": "A\uffff", "worked": "8:15"}
    tablesum_tf.load(crews).write_sheet([row], tmp_path / "a.xlsx")
    _, written = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert written[:2] == ("1234567890123456789", "A\ufffd")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="There is no /dev/full.")
@pytest.mark.parametrize("output", ["-", "full.xlsx", "limited.xlsx"])
def test_a_full_disk_gives_one_message(crews, tmp_path, output):
    (tmp_path / "full.xlsx").symlink_to("/dev/full")
    with open(tmp_path / "a.csv", "w") as sheet:
        csv.writer(sheet).writerows([["crew", "worked"], *[["Crew A", "8:15"]] * 600])
    command = f"{sys.executable} -m tablesum_tf summarize --input=a.csv --model_dir={crews}"
    limit = "ulimit -f 8;" * output.startswith("limited")
    done = subprocess.run(
        f"{limit} {command} --output={output} >/dev/full",
        shell=True,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    errors = [line for line in done.stderr.splitlines() if not line.startswith("Warning")]
    assert done.returncode == 2 and len(errors) == 1 and errors[0].startswith("Error: Cannot write")


def test_ctrl_c_in_a_destructor_still_stops_the_command():
    class Unlucky:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def command():
        Unlucky()
        time.sleep(0.001)

    assert run_command(command) == 130


def test_what_is_too_large_is_refused_by_name(lead, crews, tmp_path):
    size = streams.MAX_ARTICLE_CHARACTERS.maximum + 1
    for name, start in (("a.txt", ""), ("a.csv", "article\n")):
        (tmp_path / name).write_text(start + "a" * size)
        with pytest.raises(TablesumError, match="The article is too long"):
            lead.summarize(tmp_path / name)
    (tmp_path / "b.csv").write_text("crew,worked\nA,8:15" + "," * size)
    with pytest.raises(TablesumError, match="line 2: over 16,384 columns"):
        cells(crews, tmp_path / "b.csv")
    with pytest.raises(TablesumError, match="over the 2,000 of rougeL"):
        tablesum_tf.score(["a " * 2001], ["a"], metrics=["rougeL"])
    assert list(tablesum_tf.score(["a " * 2001], ["a"])["intervals"]) == [
        "bleu",
        "rouge1",
        "rouge2",
    ]


def test_a_gpu_that_tensorflow_cannot_use_is_warned_of(monkeypatch, caplog):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda _: [])
    runtime.warn_of_unused_gpu()
    assert "finds no GPU" in caplog.text


@pytest.mark.parametrize(
    "saved", [json.dumps([{"article": STORY}] * 2, indent=1), json.dumps([STORY] * 2)]
)
def test_json_is_json_under_any_name(lead, tmp_path, saved):
    (tmp_path / "a.txt").write_text(saved)
    assert lead.summarize(tmp_path / "a.txt") == lead.summarize([STORY] * 2)


def test_no_column_is_lost_without_a_word(crews, tmp_path, caplog):
    rows = [["crew", "worked", "a", "a", "a (2)", "cost"], ["A", "8:15", "x", "y", "z", "=1+1"]]
    tablesum_tf.load(crews).write_sheet(workbook(tmp_path / "a.xlsx", rows), tmp_path / "b.csv")
    assert "A,8:15,x,y,z,," in (tmp_path / "b.csv").read_text()
    assert "'cost' has formulas with no stored value" in caplog.text


def test_prices_stay_numbers_however_they_are_typed():
    rows = [{"price": p, "summary": f"It costs ${p}."} for p in ("12", "12.50", "3.5", "9.99")]
    assert toy.typed(rows)[0].attributes[0].kind == "decimal"


def test_the_limit_on_words_counts_those_without_spaces_and_an_empty_file_is_refused(tmp_path):
    for text in ("雨" * 2001, "1," * 2001):
        with pytest.raises(TablesumError, match="over the 2,000"):
            tablesum_tf.score([text], [text], metrics=["rougeL"], unicode=True)
    (tmp_path / "a.txt").touch()
    with pytest.raises(TablesumError, match="is empty"):
        tablesum_tf.score(tmp_path / "a.txt", ["a"])
