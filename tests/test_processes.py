"""A model in other processes, and the limit on cores."""

import copy
import multiprocessing
import os
import pickle
import shutil
import time
from unittest import mock

import loky
import pytest

import tablesum_tf
from tablesum_tf import TablesumError, runtime
from tablesum_tf.api import processes
from tablesum_tf.io import streams
from tests import toy
from tests.test_bad_rows import template_model

ROWS = [{"store": "Ely", "sales": "lots" if sales == 17 else sales} for sales in range(10, 30)]
TEXTS = ["" if sales == 17 else f"Ely sold {sales}." for sales in range(10, 30)]


@pytest.fixture
def folder(tmp_path):
    return template_model(tmp_path, "{{ store }} sold {{ sales }}.")


@pytest.fixture
def in_processes(monkeypatch):
    monkeypatch.setattr(runtime, "CORES", 2)
    monkeypatch.setattr(processes, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(streams, "_SPOOL_CHUNK", 3)


def test_a_copy_has_the_settings_and_is_of_the_same_model(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    pickled = pickle.dumps(tablesum_tf.load(folder.name, keep_going=True))
    monkeypatch.chdir(toy.ROOT)
    assert pickle.loads(pickled).summarize(ROWS) == TEXTS
    (folder / "report.liquid").write_text("{{ store }}.")
    stale = pickle.loads(pickled).summarize  # A pool's process must get this far.
    with pytest.raises(TablesumError, match="has changed since"):
        stale(ROWS)
    short = tablesum_tf.load(max_length=3)
    assert copy.deepcopy(short).summarize(toy.EXAMPLE) == short.summarize(toy.EXAMPLE)
    assert short.summarize(toy.EXAMPLE) != tablesum_tf.load().summarize(toy.EXAMPLE)


def test_an_error_of_bad_rows_can_leave_its_process(folder):
    with pytest.raises(TablesumError) as raised:
        tablesum_tf.load(folder).summarize(ROWS)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_processes_give_the_same_rows_in_order(folder, in_processes, monkeypatch, caplog):
    model = tablesum_tf.load(folder, keep_going=True)
    here = mock.Mock(wraps=model._summarizer.summarize)
    monkeypatch.setattr(model._summarizer, "summarize", here)
    rows = model.summarize_rows(ROWS)
    assert [row["summary"] for row in rows] == TEXTS
    assert 2 <= here.call_count <= 5  # Of 7 parts, a helper gets the third and fourth at least.
    shutil.rmtree(folder)
    assert model.summarize_rows(ROWS) == rows
    assert "Another process failed" in caplog.text and folder.name in caplog.text


def test_processes_share_the_documents_of_a_selector(in_processes, monkeypatch):
    story = (toy.ROOT / "examples" / "story.txt").read_text()
    stories = [{"article": f"Day {day} brought news to the town. {story}"} for day in range(30)]
    model = tablesum_tf.load("news")
    alone = [model.summarize([document])[0] for document in stories]
    here = mock.Mock(wraps=model._summarizer.summarize)
    monkeypatch.setattr(model._summarizer, "summarize", here)
    assert model.summarize(stories) == alone
    assert here.call_count == 2  # Of 4 parts.


def test_a_job_that_is_stopped_does_not_wait_for_its_helpers(in_processes):
    results = processes.map_in_order(time.sleep, stopped_after([0.01, 0.01, 3600]), 4)
    with pytest.raises(KeyboardInterrupt):
        list(results)
    assert not multiprocessing.active_children()


def stopped_after(parts):
    yield from parts
    raise KeyboardInterrupt


def test_a_short_job_starts_no_process(folder, monkeypatch):
    monkeypatch.setattr(runtime, "CORES", 2)
    monkeypatch.setattr(processes, "_SECONDS_ALONE", 1000)
    monkeypatch.setattr(streams, "_SPOOL_CHUNK", 3)
    monkeypatch.setattr(loky, "ProcessPoolExecutor", None)
    assert tablesum_tf.load(folder, keep_going=True).summarize(ROWS) == TEXTS


@pytest.mark.parametrize(("limit", "cores"), [("", 6), ("2", 2), ("64", 6), ("0", 6), ("two", 6)])
def test_the_users_limit_lowers_the_quota(monkeypatch, caplog, limit, cores):
    monkeypatch.setattr(loky, "cpu_count", lambda: 6)
    monkeypatch.setitem(os.environ, "TABLESUM_CORES", limit)
    assert runtime.count_cores() == cores
    assert ("Ignoring" in caplog.text) == (limit in ("0", "two"))


@pytest.mark.parametrize(("name", "source"), [(None, "forecast.csv"), ("news", "story.txt")])
def test_a_limit_of_one_core_starts_no_thread(monkeypatch, name, source):
    model, path = tablesum_tf.load(name), toy.ROOT / "examples" / source
    expected = model.summarize_rows(path)
    monkeypatch.setattr("tablesum_tf.modeling.summarizer.THREADS", 1)
    monkeypatch.setattr("threading.Thread.start", None)
    assert model.summarize_rows(path) == expected
