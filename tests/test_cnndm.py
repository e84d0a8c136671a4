"""The corpus loader, through TFDS itself on made-up stories; and the real stories and scores."""

import functools
import gzip
import hashlib
import http.server
import io
import json
import shutil
import tarfile
import threading

import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.summarization import cnn_dailymail as tfds_builder

import tablesum_tf
from experiments import cnndm_data, reproduce_cnndm
from tablesum_tf import TablesumError, config
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.documents.dataset import DocumentDataset
from tablesum_tf.documents.trees import read_source, serialise
from tablesum_tf.io.documents import read_documents
from tablesum_tf.options import SourceOptions
from tests import toy, toy_news

PARTS = {"train": 4, "val": 1, "test": 2}  # For each publisher.


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """Made-up files in the published layout. TFDS gets their checksums and a local server."""
    folder = tmp_path / "data" / "cnn_dailymail"
    folder.mkdir(parents=True)
    names = {"cnn_stories": "cnn_stories.tgz", "dm_stories": "dailymail_stories.tgz"}
    names |= {f"{part}_urls": f"all_{part}.txt" for part in PARTS}
    for publisher in ("cnn", "dailymail"):
        with tarfile.open(folder / f"{publisher}_stories.tgz", "w:gz") as archive:
            for part, number in ((p, n) for p, count in PARTS.items() for n in range(count)):
                key = f"{publisher}/{part}/{number}"
                with open(folder / f"all_{part}.txt", "a") as urls:
                    print(key, file=urls)
                story = f"Made up by {publisher}\n\n{part.title()}{number} ran."
                text = f"{story}\n\n@highlight\n\nA fox".encode()
                name = hashlib.sha1(key.encode()).hexdigest()
                member = tarfile.TarInfo(f"{publisher}/stories/{name}.story")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urls = {key: f"http://127.0.0.1:{server.server_port}/{name}" for key, name in names.items()}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checksums = tfds.core.download.checksums
    infos = {urls[key]: checksums.compute_url_info(folder / name) for key, name in names.items()}
    monkeypatch.setattr(tfds_builder, "_DL_URLS", urls)
    monkeypatch.setattr(tfds_builder.CnnDailymail, "url_infos", infos, raising=False)
    monkeypatch.setattr(cnn_dailymail, "SIZES", {"train": 8, "validation": 2, "test": 4})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLESUM_DATA", "data")
    with server:
        yield folder
        server.shutdown()


def test_tfds_prepares_from_local_files_and_gives_the_papers_three_corpora(archives):
    for corpus, publishers in [
        ("cnn", {"cnn."}),
        ("dailymail", {"dailymail."}),
        ("both", {"cnn.", "dailymail."}),
    ]:
        parts = cnn_dailymail.from_tfds(corpus, "tfds")
        stories = list(parts["train"])
        assert {story.article.split()[3] for story in stories} == publishers
        assert len(stories) == 4 * len(publishers) and stories == list(parts["train"])
        assert stories[0].summaries == ("A fox.",)


def test_a_missing_file_a_bad_checksum_and_a_missing_story_are_named(archives, monkeypatch):
    good = (archives / "all_val.txt").read_bytes()
    (archives / "all_val.txt").unlink()
    with pytest.raises(TablesumError, match=r"expected 5 files .* found 4\. Add all_val\.txt"):
        cnn_dailymail.from_tfds("cnn", "tfds")
    (archives / "all_val.txt").write_text("An error page.")
    with pytest.raises(TablesumError, match=r"all_val\.txt.* wrong checksum.*TABLESUM_DATA=DIR"):
        cnn_dailymail.from_tfds("cnn", "tfds")
    (archives / "all_val.txt").write_bytes(good)
    monkeypatch.setitem(cnn_dailymail.SIZES, "test", 5)
    with pytest.raises(TablesumError, match="expected 5 test stories, but found 4"):
        cnn_dailymail.from_tfds("cnn", "tfds")


def test_a_newcomers_run_downloads_parses_and_resumes(archives, scripted, monkeypatch, capsys):
    monkeypatch.delenv("TABLESUM_DATA")
    monkeypatch.setattr("tablesum_tf.runtime.CORES", 1)  # Other processes lack the scripted parser.
    monkeypatch.setattr(reproduce_cnndm, "MAX_DOWNLOADED_STORIES", 3)
    flags = ["--parser=scripted", "--max_steps=1", "--select", "--max_length=4"]
    scripted.stops.add("Test1")
    with pytest.raises(KeyboardInterrupt):
        reproduce_cnndm.main(flags)
    scripted.stops.clear()
    shutil.rmtree(archives)
    reproduce_cnndm.main(flags)
    assert len([word for word in scripted.seen if word.startswith("Train")]) == 3
    assert (scripted.seen.count("Test0"), scripted.seen.count("Test1")) == (1, 2)
    printed = capsys.readouterr().out
    assert all(t in printed for t in ("from TFDS", "2 test stories", "`syntax_dynamic` reads"))


def test_the_readme_says_how_many_stories_are_parsed():
    readme = (toy.ROOT / "README.md").read_text("utf-8")
    assert f"{reproduce_cnndm.MAX_DOWNLOADED_STORIES:,} training stories" in readme


def test_trees_are_carried_on_to_the_limit_and_short_ones_get_a_warning(
    scripted, tmp_path, monkeypatch, caplog
):
    story = toy_news.stories(1)[0]
    story["article"] = story["article"].replace(". ", ".\n") + "\nIt rained on and on." * 200
    stories, settings = list(read_documents([story])), config.resolve("syntax", "cpu", {})
    DocumentDataset(stories, stories, True, settings).fit_preprocessor("syntax", settings)
    assert "the trees end before --max_source" in caplog.text
    monkeypatch.setattr(cnn_dailymail, "GIVEN_TREES_PARSER", "scripted")
    (longer,) = cnndm_data.extended(stories, "train", 1400, tmp_path)
    assert longer.trees[:3] == stories[0].trees and set(scripted.seen) == {"It"}
    assert 1400 <= sum(len(serialise(tree)) for tree in longer.trees) < 1420


def test_only_the_missing_trees_are_made_and_only_once(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(cnn_dailymail, "GIVEN_TREES_PARSER", "scripted")
    bare = {"article": "Rain fell all day.\nWind came after it.\nSnow did not.", "summary": "Rain."}
    stories = list(read_documents([toy_news.stories(1)[0], bare]))
    for _ in range(2):
        given, made = cnndm_data.completed(stories, "test", SourceOptions(100, 8), tmp_path)
    assert given.trees == stories[0].trees
    assert len(made.trees) == 2
    assert scripted.seen == ["Rain", "Wind"]


@pytest.mark.slow
def test_the_reproduction_on_parsed_stories_records_their_parser(tmp_path, monkeypatch, capsys):
    (tmp_path / "cnn").mkdir()
    lines = "".join(json.dumps(story) + "\n" for story in toy_news.stories(5))
    for part in cnn_dailymail.SIZES:
        (tmp_path / "cnn" / f"{part}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLESUM_DATA", ".")
    reproduce_cnndm.main(["--max_steps=1", "--vocabulary_size=30", "--max_stories=4"])
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("First ", "minus `lead3`", "31.2", "Mean syntax"))
    (run,) = (tmp_path / "runs" / "cnndm").glob("syntax_dynamic-*")
    stored = json.loads((run / "model" / "config.json").read_text())
    assert stored["settings"]["parser"] == "bllip:overparsing=2,case_insensitive=1"
    assert len((run / "predictions.jsonl").read_text().splitlines()) == 5
    assert (run / "saliency.png").stat().st_size


def test_lead3_on_the_real_test_stories(corpora, tmp_path):
    test = corpora / "cnn" / "test.jsonl.gz"
    lead = tablesum_tf.train(toy_news.stories(1), tmp_path, model="lead3")
    scores = tablesum_tf.score(lead.summarize_rows(test), test, metrics=["rouge1"])
    assert (scores["count"], round(scores["rouge1"], 1)) == (1093, 29.7)
    assert all(read_source(story, SourceOptions(), True) for story in read_documents(test))


@pytest.mark.parametrize(
    ("system", "published"),
    [
        ("pointer-coverage", [39.53, 17.28, 36.38]),
        ("seq2seq", [31.33, 11.81, 28.83]),
    ],
)
@pytest.mark.slow
def test_the_published_rouge_scores(corpora, system, published):
    names, folder = ["rouge1", "rouge2", "rougeL"], corpora / "scoring"
    scores = tablesum_tf.score(
        folder / f"cnndm-{system}.jsonl.gz", folder / "cnndm-references.jsonl.gz", metrics=names
    )
    assert [scores[name] for name in names] == pytest.approx(published, abs=0.02)
