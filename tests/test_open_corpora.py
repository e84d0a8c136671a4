"""The downloads of WebNLG and Chart2Text, from a local server of made-up archives."""

import functools
import http.server
import threading
import zipfile

import pytest

from experiments import open_corpora
from tablesum_tf import TablesumError

ENTRY = """<benchmark><entries><entry category="{}" eid="Id1" size="1">
<originaltripleset><otriple>Ola_Vik | born | Ely</otriple></originaltripleset>
<modifiedtripleset><mtriple>Ola_Vik | birthPlace | "Ely"</mtriple></modifiedtripleset>
<lex lid="Id1">Ola Vik is from Ely. </lex></entry></entries></benchmark>"""
FILES = {
    "webnlg_challenge_2017/train/1triples/a.xml": ENTRY.format("Poet"),
    "webnlg_challenge_2017/dev/1triples/a.xml": ENTRY.format("Poet"),
    "webnlg_challenge_2017/test/testdata_with_lex.xml": ENTRY.format("Judge"),
    "examples/dataset/multiColumn/data/7.csv": "Year,Figs,Plums\n2019,4.5%,few\n",
    "examples/dataset/multiColumn/titles/7.txt": "Fruit\n",
    "examples/dataset/multiColumn/captions/7.txt": "One . Two . Three . Four .\n",
}


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.delenv("TABLESUM_DATA", raising=False)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, text in FILES.items():
            archive.writestr(f"root/{name}", text)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/all.zip"
        monkeypatch.setattr(open_corpora, "URLS", dict.fromkeys(open_corpora.URLS, url))
        yield functools.partial(open_corpora.load, folder=tmp_path / "downloads")
        server.shutdown()


def test_each_archive_becomes_rows_and_one_of_another_size_is_refused(served, monkeypatch):
    with pytest.raises(TablesumError, match=r"has \(1, 1, 1\) tables, not \(6940"):
        served("webnlg")
    monkeypatch.setattr(open_corpora, "SIZES", {"webnlg": (1, 1, 1), "chart2text": (1, 0, 0)})
    (row,) = served("webnlg")["test"]
    assert (row["id"], row["seen"], row["summary"]) == ("Id1", False, ["Ola Vik is from Ely."])
    assert list(row["records"][0].values()) == ["triple", "Ola Vik", "birth place", "Ely"]
    (row,) = served("chart2text")["train"]
    assert (row["id"], row["summary"]) == ("multi-7", "One . Two . Three .")
    assert [list(each.values())[1:] for each in row["records"]] == [
        ["Fruit", "Year"],
        ["2019", "Figs", 4.5, "%"],
        ["2019", "Plums", "few"],
    ]
