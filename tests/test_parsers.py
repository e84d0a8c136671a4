"""The parser interface, the parsing job, and the real libraries where they are installed."""

import gzip
import importlib.util
import json
import shutil
import sys

import filelock
import pytest

import tablesum_tf
from tablesum_tf import TablesumError, config
from tablesum_tf.documents.dataset import DocumentDataset
from tablesum_tf.documents.parsers import bllip_model, interface
from tablesum_tf.documents.trees import serialise, words_of
from tablesum_tf.modeling.folder import read_model
from tablesum_tf.options import SourceOptions
from tablesum_tf.text.sentences import sentences_of
from tests import toy, toy_news

HARD = "Brackets (like these) and “quotes” stay.\n\u200b \n" + "word " * 600 + "\nЭто не English."


@pytest.fixture(scope="session")
def tiny_benepar(tmp_path_factory):
    if not importlib.util.find_spec("benepar"):
        pytest.skip("The benepar extra is not installed.")
    from tests.tiny_benepar import write_model

    return f"benepar:model={write_model(tmp_path_factory.mktemp('benepar'))}"


@pytest.fixture
def bllip():
    pytest.importorskip("bllipparser")
    try:
        bllip_model.find()
    except TablesumError:
        pytest.skip("`make install-bllip` has not been run.")
    return "bllip:overparsing=2,case_insensitive=1"


def test_a_sentence_that_fails_is_flat_and_counted_and_the_rest_is_not_parsed(scripted):
    article = "good one\nfail here\ndrop this\nlast needed\nnever parsed"
    trees, flat = interface.parse_article(article, SourceOptions(100, 7, "scripted"))
    assert [tree.startswith("(S1 (X") for tree in trees] == [False, True, True, False]
    assert (flat, scripted.seen) == (2, ["good", "fail", "drop", "last"])


def test_a_stopped_job_resumes_and_leaves_no_partial_output(scripted, tmp_path):
    articles, output = ["a x", "", "b x", "c x"], tmp_path / "out.jsonl.gz"
    scripted.stops.add("c")
    with pytest.raises(KeyboardInterrupt):
        tablesum_tf.parse(articles, output, parser="scripted", workers=1)
    (journal,) = tmp_path.iterdir()
    assert journal != output
    with filelock.FileLock(f"{journal}.lock"), pytest.raises(TablesumError, match="already"):
        tablesum_tf.parse(articles, output, parser="scripted", workers=1)
    journal.write_bytes(journal.read_bytes() + b'{"id": 4, "art')  # As a kill would leave it.
    scripted.stops.clear()
    tablesum_tf.parse(articles, output, parser="scripted", workers=1)
    assert scripted.seen == ["a", "b", "c", "c"]
    rows = [json.loads(line) for line in gzip.decompress(output.read_bytes()).splitlines()]
    assert [(row["id"], len(row["trees"])) for row in rows] == [(1, 1), (2, 0), (3, 1), (4, 1)]
    assert list(tmp_path.iterdir()) == [output]


def test_a_model_parses_its_raw_data_and_keeps_its_parser(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr("tablesum_tf.runtime.CORES", 1)  # Other processes lack the scripted parser.
    raw = [{**story, "trees": None} for story in toy_news.stories(4)]
    tablesum_tf.train(
        raw, tmp_path, model="syntax", parser="scripted", **toy.ONE_STEP, **toy_news.SMALL
    )
    assert read_model(tmp_path).parts["symbols"] == ["S", "W"]
    assert tablesum_tf.load(tmp_path).summarize(["Raw text."])[0]
    assert scripted.seen[-1] == "Raw"


def test_training_takes_its_parser_from_a_parsed_file_and_will_not_guess(scripted, tmp_path):
    stories, path = toy_news.stories(4), tmp_path / "parsed.jsonl"
    raw, settings = [{**s, "trees": None} for s in stories], config.resolve("syntax", "cpu", {})
    tablesum_tf.parse(raw, path, parser="scripted", workers=1)
    assert DocumentDataset(path, None, True, {}).suggest("syntax", settings) == {
        "parser": "scripted",
        "min_length": 6,
    }
    with pytest.raises(TablesumError, match="Only some documents have `trees`"):
        DocumentDataset([*stories, *raw], None, True, {}).suggest("syntax", settings)


@pytest.mark.parametrize(
    ("parser", "message"),
    [
        ("benepar", "make install-benepar"),
        ("bllip", "make install-bllip"),
        ("stanford", "Use one of benepar, bllip"),
        ("bllip:speed=9", "cannot use 'speed'"),
    ],
)
def test_a_missing_parser_gets_the_command_and_no_tree(cli, tmp_path, monkeypatch, parser, message):
    interface.open_parser.cache_clear()
    for library in ("benepar", "bllipparser"):
        monkeypatch.setitem(sys.modules, library, None)
    source, output = toy.write_jsonl(tmp_path / "a", [{"article": "Hi."}]), tmp_path / "b.jsonl"
    flags = f"--input={source}", f"--output={output}", f"--parser={parser}", "--workers=1"
    status, _, errors = cli("parse", *flags)
    assert status == 2 and message in errors
    assert list(tmp_path.iterdir()) == [source]


def test_bllips_model_comes_from_conda_forge_if_nltk_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DOWNLOAD_URL", (tmp_path / "absent.xml").as_uri())
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TablesumError, match="install micromamba"):
        bllip_model.install(tmp_path / "data")
    (tmp_path / "micromamba").write_text(
        f"#!{sys.executable}\nimport pathlib, sys\n"
        f"folder = pathlib.Path(sys.argv[-2].split('=')[1], '{bllip_model.NAME}', 'parser')\n"
        "folder.mkdir(parents=True); (folder / 'terms.txt').touch(); folder.chmod(0o777)"
    )
    (tmp_path / "micromamba").chmod(0o755)
    bllip_model.install(tmp_path / "data")
    folder = tmp_path / "data" / "models" / bllip_model.NAME
    assert bllip_model.find(str(folder)) == folder / "parser"
    assert (folder / "parser").stat().st_mode & 0o777 == 0o755
    shutil.rmtree(folder)
    with pytest.raises(TablesumError, match=r"run: .* -m tablesum_tf\.documents\.parsers\.bllip_m"):
        bllip_model.find(str(folder))


@pytest.mark.parametrize("library", ["tiny_benepar", "bllip"])
@pytest.mark.slow
def test_a_real_library_in_two_processes_keeps_every_word(request, tmp_path, library):
    parser, output = request.getfixturevalue(library), tmp_path / "out.jsonl"
    articles = [HARD, "", "A short one."]
    tablesum_tf.parse(articles, output, parser=parser, workers=2, max_words=700, max_source=9000)
    rows = [json.loads(line) for line in output.read_text("utf-8").splitlines()]
    for article, row in zip(articles, rows, strict=True):
        assert [words_of(serialise(tree)) for tree in row["trees"]] == list(sentences_of(article))
    assert ["(XX word)" in tree for tree in rows[0]["trees"][:2]] == [False, True]
    assert "(XX" not in rows[0]["trees"][0] + rows[2]["trees"][0]


def test_benepar_survives_too_many_subwords_and_names_a_missing_model(tiny_benepar):
    parser = interface.open_parser(tiny_benepar)
    assert parser.parse(["x" * 600]) is None
    assert parser.parse(["x"])
    with pytest.raises(TablesumError, match=r"benepar\.download\('benepar_en3'\)"):
        interface.open_parser("benepar:model=absent")


def test_bllip_finds_the_papers_tree(bllip):
    parser = interface.open_parser(bllip)
    labels = [item.text for item in serialise(parser.parse(["Mary", "hates", "Lucy"]))]
    assert labels == "S NP NNP Mary VP VBZ hates NP NNP Lucy".split()
    assert parser.parse([]) is None


def test_beam_writes_what_the_plain_path_does_and_resumes(scripted, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        pytest.importorskip("tablesum_tf.documents.parsers.beam_job"), "_SHARD_SIZE", 2
    )
    rows = [{"id": "é", "article": "a\u2028b x", "highlights": ["One", "Two"]}, {"article": ""}]
    rows += [*toy_news.stories(1), {"article": "fail here"}, {"article": "last one"}]
    source, plain = toy.write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "plain.jsonl"
    tablesum_tf.parse(source, plain, parser="scripted", workers=1)
    output, shards = tmp_path / "beam.jsonl", tmp_path / "shards"
    command = ["parse", f"--input={source}", f"--output={output}", "--parser=scripted"]
    command += ["--workers=1", "--", "--runner=FnApiRunner", f"--temp_location={shards}"]

    def fail_last(self, words):
        if len(list(shards.rglob("*.parsed"))) == 2:
            raise RuntimeError("The parser broke.")
        return parse(self, words)

    parse = scripted.parse
    with monkeypatch.context() as patch:
        patch.setattr(scripted, "parse", fail_last)
        status, _, errors = cli(*command)
    assert status == 2 and "The parser broke" in errors and not output.exists()
    status, _, errors = cli(*command)
    assert status == 0 and "1 of 3 shards" in errors and "1 sentences got a flat" in errors
    assert output.read_bytes() == plain.read_bytes()
    assert not list(shards.iterdir())


def test_without_beam_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "apache_beam", None)
    with pytest.raises(TablesumError, match=r"\.\[beam\]"):
        tablesum_tf.parse(["Hi."], tmp_path / "out.jsonl", beam=[])
