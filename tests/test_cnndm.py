"""The corpus loader, through TFDS itself on made-up stories; and the real stories and scores."""

import gzip
import hashlib
import io
import json
import tarfile

import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.summarization import cnn_dailymail as tfds_builder

import tablesum_tf
from experiments import reproduce_cnndm
from tablesum_tf import TablesumError
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.documents.trees import read_source
from tablesum_tf.io.documents import read_documents
from tablesum_tf.options import SourceOptions
from tests import toy_news

PARTS = {"train": 4, "val": 1, "test": 2}  # For each publisher.


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """Made-up files in the published layout. TFDS gets their checksums, and no real address."""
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
                text = (
                    f"Made up by {publisher}\n\nFox {number} ran.\n\n@highlight\n\nA fox".encode()
                )
                name = hashlib.sha1(key.encode()).hexdigest()
                member = tarfile.TarInfo(f"{publisher}/stories/{name}.story")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
    urls = {key: (tmp_path / "absent" / name).as_uri() for key, name in names.items()}
    checksums = tfds.core.download.checksums
    infos = {urls[key]: checksums.compute_url_info(folder / name) for key, name in names.items()}
    monkeypatch.setattr(tfds_builder, "_DL_URLS", urls)
    monkeypatch.setattr(tfds_builder.CnnDailymail, "url_infos", infos, raising=False)
    monkeypatch.setattr(cnn_dailymail, "SIZES", {"train": 8, "validation": 2, "test": 4})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLESUM_DATA", "data")
    return folder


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


def test_the_reproduction_runs_through_tfds(archives, tmp_path, capsys):
    reproduce_cnndm.main(["--corpus=dailymail", "--models=lead3"])
    assert "from TFDS cnn_dailymail 3.4.0" in capsys.readouterr().out
    result = json.loads((tmp_path / "runs/cnndm/lead3-dailymail/scores.json").read_text())
    assert (result["training_stories"], result["count"]) == (4, 2)
    assert (result["originality"]["novel_3"], result["originality"]["lead_3"]) == (0, 100)


def test_lead3_is_shared_by_runs_that_parse_differently(archives, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(reproduce_cnndm, "open_parser", lambda spec: None)
    monkeypatch.setattr(reproduce_cnndm, "_with_trees", lambda *_: "parsed")
    monkeypatch.setattr(
        reproduce_cnndm, "_run", lambda *given: seen.append(given[3]) or {"steps": 0}
    )
    monkeypatch.setattr(reproduce_cnndm.cnndm_tables, "report", str)
    reproduce_cnndm.main(["--models=pointer,syntax"])
    assert seen[1:] == ["parsed"] * 2 and not any(story.trees for story in seen[0]["train"])


def test_the_reproduction_on_parsed_stories_records_their_parser(tmp_path, monkeypatch, capsys):
    (tmp_path / "cnn").mkdir()
    lines = "".join(json.dumps(story) + "\n" for story in toy_news.stories(5))
    for part in cnn_dailymail.SIZES:
        (tmp_path / "cnn" / f"{part}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLESUM_DATA", ".")
    reproduce_cnndm.main(["--max_steps=1", "--vocabulary_size=30", "--max_stories=4"])
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("4 training stories", "minus `lead3`", "31.2"))
    (run,) = (tmp_path / "runs" / "cnndm").glob("syntax_dynamic-*")
    config = json.loads((run / "model" / "config.json").read_text())
    assert config["settings"]["parser"] == "bllip:overparsing=2,case_insensitive=1"
    assert len((run / "predictions.jsonl").read_text().splitlines()) == 5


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
        pytest.param("seq2seq", [31.33, 11.81, 28.83], marks=pytest.mark.slow),
    ],
)
def test_the_published_rouge_scores(corpora, system, published):
    names, folder = ["rouge1", "rouge2", "rougeL"], corpora / "scoring"
    scores = tablesum_tf.score(
        folder / f"cnndm-{system}.jsonl.gz", folder / "cnndm-references.jsonl.gz", metrics=names
    )
    assert [scores[name] for name in names] == pytest.approx(published, abs=0.02)
