"""Training document models, and summarising with them."""

import json
import tracemalloc

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tablesum_tf
from experiments import inspection
from tablesum_tf import TablesumError, config
from tablesum_tf.documents.dataset import DocumentDataset
from tablesum_tf.io.documents import read_documents
from tablesum_tf.modeling.folder import read_model
from tablesum_tf.training.run_folder import RunFolder
from tablesum_tf.training.supervisor import Supervisor
from tests import toy, toy_news


def test_a_model_learns_to_copy_unseen_names_in_their_own_case(news_model):
    stories = [toy_news.story("McOwl", "key", "Łódź"), *toy_news.stories(20, seed=1)]
    expected = [story["highlights"].replace("\n", ".\n") + "." for story in stories]
    assert news_model.summarize(stories) == expected


def test_odd_documents_get_a_summary_each_and_rows_stay_aligned(news_model, caplog):
    story = toy_news.story("Owl", "key", "Ely")
    odd = [
        {"article": ""},
        {"article": "Hello", "trees": ["(S1 (UH Hello))"]},
        {"article": "雨 が 降る", "trees": ["(S1 (X (XX 雨) (XX が) (XX 降る)))"]},
        {"article": story["article"] * 5000, "trees": story["trees"] * 5000},
    ]
    rows = news_model.summarize_rows([*odd, story])
    assert [row["id"] for row in rows] == [1, 2, 3, 4, 5]
    assert [bool(row["summary"]) for row in rows] == [False, True, True, True, True]
    assert rows[-1]["summary"] == "Owl found a key.\nIt was in Ely."
    assert rows[1]["summary"] == "Hello"
    for warning in ("1: The article is empty", "2: It is no longer than", "3: The model knows few"):
        assert f"item {warning}" in caplog.text


def test_each_family_names_the_others_input(cli, toy_dir, news_dir, tmp_path):
    (tmp_path / "a.story").write_text("An article.")
    errors = cli("summarize", f"--input={tmp_path / 'a.story'}", f"--model_dir={toy_dir}")[2]
    assert "holds documents, and this model is for tables" in errors
    errors = cli("summarize", f"--input={toy.EXAMPLE}", f"--model_dir={news_dir}")[2]
    assert "no header with a column 'article'" in errors


def test_the_kept_weights_have_coverage_and_then_the_lowest_loss(news_model):
    rows = [{"loss": 1.0}, *({"loss": loss, "coverage_weight": 1.0} for loss in (3.0, 2.0, 4.0))]
    assert max(rows, key=news_model._preprocessor.rank) == rows[2]


def test_a_given_max_length_lowers_a_min_length_that_was_not_given():
    assert config.resolve("pointer", "cpu", {"max_length": 20})["min_length"] == 20
    with pytest.raises(TablesumError, match="cannot exceed"):
        config.resolve("pointer", "cpu", {"max_length": 20, "min_length": 30})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"article": "a b", "trees": ["(S (NN a))", "(S (NN b)"]}, "line 2: tree 2 is malformed"),
        ({"article": "No trees."}, "line 2 has no `trees`"),
        ({"records": []}, "line 2: a document needs an `article`"),
    ],
)
def test_a_bad_document_gives_status_2_and_no_output(cli, news_dir, tmp_path, row, message):
    path = toy.write_jsonl(tmp_path / "in.jsonl", [*toy_news.stories(1), row])
    status, output, errors = cli("summarize", f"--input={path}", f"--model_dir={news_dir}")
    assert (status, output) == (2, "")
    assert message in errors


def test_lead3_takes_three_sentences_and_empty_stories_are_counted(cli, tmp_path):
    story = {"article": "One, Mr. Fox. Two!\nThree? Four.", "highlights": "One"}
    rows = [story, {**story, "article": " "}, {**story, "highlights": ""}]
    path, folder = toy.write_jsonl(tmp_path / "in.jsonl", rows), f"--model_dir={tmp_path / 'm'}"
    status, _, errors = cli("train", f"--data={path}", folder, "--model=lead3")
    assert status == 0 and "skipped 2 of 3" in errors
    lines = cli("summarize", f"--input={path}", folder, "--format=jsonl")[1].splitlines()
    lead = "One, Mr. Fox.\nTwo!\nThree?"
    assert [json.loads(line)["summary"] for line in lines] == [lead, "", lead]


@pytest.mark.slow
def test_coverage_starts_late_and_a_resume_across_that_point_changes_nothing(tmp_path, monkeypatch):
    def train(name, **changes):
        settings = {**toy_news.SMALL, "max_steps": 6, "coverage_from": 0.5, **changes}
        stories, folder = toy_news.stories(20), tmp_path / name
        tablesum_tf.train(stories, folder, model="pointer_coverage", validate_every=3, **settings)
        return read_model(folder).weights["keys/kernel"], RunFolder(folder).restore().history

    whole, history = train("whole")
    assert [row.get("coverage_weight") for row in history] == [None, 1]
    uncovered, plain_history = train("uncovered", coverage_weight=0.0)
    assert history[0]["loss"] == plain_history[0]["loss"]
    assert not np.array_equal(whole, uncovered)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Supervisor, "_estimate_time", lambda s, b: setattr(s, "interrupted", b == 1))
        train("stopped")
    assert np.array_equal(train("stopped")[0], whole)


def test_tensorboard_gets_attention_gates_the_switch_and_coverage_apart(news_dir):
    events = EventAccumulator(str(news_dir / "logs")).Reload()
    assert set(events.Tags()["tensors"]) >= {
        *("train/loss", "train/coverage_loss", "validation/rouge1", "validation/distinct"),
        *("sample_1/attention", "sample_1/gate_openness", "sample_1/copy_switch"),
    }


def test_memory_does_not_hold_the_corpus(tmp_path):
    def peak(count):
        rows = [{**s, "article": s["article"] + " Padding." * 500} for s in toy_news.stories(count)]
        path = toy.write_jsonl(tmp_path / f"{count}.jsonl", rows)
        settings = config.resolve("pointer", "cpu", toy_news.SMALL)
        tracemalloc.start()
        data = DocumentDataset(path, toy_news.stories(1), True, settings)
        preprocessor = data.fit_preprocessor("pointer", settings)
        assert sum(bool(preprocessor.encode(each)) for each in data.training) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most, path.stat().st_size

    (small, small_file), (large, large_file) = peak(500), peak(1500)
    assert large - small < (large_file - small_file) / 4


def test_a_setting_of_the_other_family_is_refused(tmp_path):
    with pytest.raises(TablesumError, match="--ordinal_steps is no setting of models for doc"):
        tablesum_tf.train(toy_news.stories(3), tmp_path, ordinal_steps=4)


@pytest.mark.slow
def test_fine_tuning_adds_words_and_starts_from_what_the_model_knows(
    news_dir, news_model, tmp_path
):
    stories = [
        {**story, "highlights": story["highlights"] + " zebra"} for story in toy_news.stories(20)
    ]
    tuned = tablesum_tf.train(
        stories, tmp_path, init_from=news_dir, learning_rate=0, **toy.ONE_STEP
    )
    assert "zebra" in (tmp_path / "vocabulary.json").read_text()
    fresh = toy_news.stories(5, seed=3)
    assert tuned.summarize(fresh) == news_model.summarize(fresh)


def test_a_knock_out_changes_the_loss_only_of_a_part_that_is_used(news_dir):
    stories = toy_news.stories(4, seed=2)
    for depth, story in enumerate(stories):  # The toy stories would share one tree.
        for phrase in ("NP", "VP", "PP")[:depth]:
            story["trees"] = [nested(tree, phrase) for tree in story["trees"]]
    stories = list(read_documents(stories))
    rises = inspection.knock_outs(news_dir, stories)
    assert rises.keys() == {"gate", "gate_state", "syntax"}
    assert all(abs(rise) > 1e-5 for rise in rises.values())
    # One story's syntactic vector is its own mean.
    assert inspection.knock_outs(news_dir, stories[:1])["syntax"] == pytest.approx(0, abs=1e-6)


def nested(tree, label):
    """The same words, with the whole sentence inside one more phrase."""
    return tree.replace("(S1 ", f"(S1 ({label} ", 1) + ")"
