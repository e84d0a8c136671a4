"""ONNX Runtime against Keras, and the way back to Keras."""

import json
import os
import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tablesum_tf
from tablesum_tf import TablesumError, loading
from tablesum_tf.backends.onnx import OnnxBackend
from tablesum_tf.modeling.folder import read_arrays, write_arrays
from tests import make_fixtures, toy, toy_news

SETTINGS = [
    {},
    {"beam_size": 1},
    {"beam_size": 7, "length_penalty": 0.0},
    {"min_length": 14, "max_length": 18, "block_ngrams": 2},
    {"min_length": 0, "max_length": 2, "block_ngrams": 3},
    {"min_length": 12, "max_length": 12, "block_ngrams": 1},
]


@pytest.mark.parametrize("family", ["tables", "documents"])
def test_both_backends_give_the_same_rows_under_every_search_setting(family, toy_dir, news_dir):
    folder, data = (
        (toy_dir, toy.rows(9, 4)) if family == "tables" else (news_dir, toy_news.stories(9))
    )
    on_keras, seen = loading.restore(folder, {"backend": "keras"}).backend, set()
    for settings in SETTINGS + [{"strict": True, "min_length": 16}] * (family == "tables"):
        model = tablesum_tf.load(folder, **settings)
        assert isinstance(model._summarizer.backend, OnnxBackend)
        rows = model.summarize_rows(data)
        model._summarizer.backend = on_keras  # One trace serves every setting.
        assert model.summarize_rows(data) == rows, settings
        seen.add(json.dumps(rows))
    assert len(seen) >= 4


def test_the_converted_search_knows_the_lowest_chance_in_its_text(toy_dir):
    model = loading.restore(toy_dir, {"backend": "onnx"})
    summaries = model.generate(list(model.preprocessor.read(toy.rows(9, 4))))
    found, expected = ([x.weakest() for x in each] for each in (summaries, model.traced(summaries)))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_both_backends_trace_alike_and_the_bundled_graphs_are_todays_arithmetic(news_dir):
    for folder, data in (
        (loading.find_model("weathergov"), toy.EXAMPLE),
        (news_dir, toy_news.stories(1)),
    ):
        models = [loading.restore(folder, {"backend": each}) for each in ("onnx", "keras")]
        summaries = models[0].generate(list(models[0].preprocessor.read(data)))
        (ours,), (theirs,) = (model.traces(summaries) for model in models)
        assert isinstance(models[0].backend, OnnxBackend)
        assert ours.origins == theirs.origins and any(ours.origins)
        for name in ("attention", "gates", "copying"):
            for pair in zip(
                *(tf.nest.flatten(getattr(t, name)) for t in (ours, theirs)), strict=True
            ):
                np.testing.assert_allclose(*pair, atol=1e-4)


def test_serving_imports_neither_tensorflow_nor_keras(toy_dir, news_dir, tmp_path):
    program = f"""
import sys, tablesum_tf
from tests import toy_news
from tablesum_tf.cli.main import main
assert not main(["summarize", "--input={toy.EXAMPLE}", "--strict", "--heatmap=a.png"])
assert not main(["explain", "--input={toy.EXAMPLE}", "--output=a.html"])
tablesum_tf.load("{news_dir}").explain(toy_news.stories(1), "b.html")
assert not {{"tensorflow", "keras", "onnx"}} & sys.modules.keys()
"""
    environment = {**os.environ, "PYTHONPATH": str(toy.ROOT)}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize(
    ("name", "change", "note"),
    [
        ("graphs.json", None, "has no ONNX graph"),
        ("search.onnx", None, "has a damaged ONNX graph"),
        ("trace.onnx", lambda data: data[:-9], "stale or damaged"),
        ("graphs.json", lambda data: data.replace(b'version": ', b'version": 9'), "stale"),
        ("config.json", lambda data: data.replace(b'word": true', b'word": false'), "stale"),
    ],
)
def test_a_model_without_a_good_graph_runs_on_keras_and_writes_nothing(
    toy_dir, tmp_path, caplog, name, change, note
):
    folder = shutil.copytree(toy_dir, tmp_path / "model")
    if change:
        (folder / name).write_bytes(change((folder / name).read_bytes()))
    else:
        (folder / name).unlink()
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert not isinstance(tablesum_tf.load(folder)._summarizer.backend, OnnxBackend)
    assert note in caplog.text and "tablesum convert" in caplog.text
    assert before == {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_graph_takes_the_folders_present_weights(toy_dir, toy_model, tmp_path):
    folder = shutil.copytree(toy_dir, tmp_path / "model")
    weights = read_arrays(folder / "weights.npz")
    write_arrays(folder / "weights.npz", {**weights, "logits/kernel": -weights["logits/kernel"]})
    changed = tablesum_tf.load(folder)
    assert isinstance(changed._summarizer.backend, OnnxBackend)
    assert changed.summarize(toy.rows(1)) != toy_model.summarize(toy.rows(1))


def test_a_model_of_format_1_can_be_converted(cli, tmp_path, caplog):
    folder = shutil.copytree(make_fixtures.WIDE, tmp_path / "wide")
    assert cli("convert", f"--model_dir={folder / 'model'}")[0] == 0
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows = tablesum_tf.load(folder / "model").summarize_rows(folder / "rows.csv")
    assert [{name: row[name] for name in expected[0]} for row in rows] == expected
    assert not caplog.text


@keras.saving.register_keras_serializable("tests")
class Unconvertible(keras.layers.Layer):
    def call(self, records, mask):
        return records + tf.stop_gradient(tf.math.bessel_i0e(records))


def test_a_layer_that_does_not_convert_leaves_a_model_that_works(tmp_path, caplog):
    settings = {"model": "nhm", **toy.ONE_STEP, "max_length": 3, "backend": "onnx"}
    model = tablesum_tf.train(
        toy.rows(9), tmp_path, encoder_layer="tests>Unconvertible", **settings
    )
    assert "does not convert to ONNX" in caplog.text and "BesselI0e" in caplog.text
    assert all(model.summarize(toy.rows(2))) and not list(tmp_path.glob("*.onnx"))
    with pytest.raises(TablesumError, match="--backend must be onnx or keras"):
        tablesum_tf.load(tmp_path, backend="torch")


def test_one_large_table_does_not_pad_the_batch_of_the_others(toy_dir):
    model, sizes = loading.restore(toy_dir, {}), []
    run = model.backend.run
    model.backend.run = lambda graph, batch: sizes.append(batch["types"].size) or run(graph, batch)
    large = {"records": [{"type": "stock", "count": n} for n in range(3000)]}
    model.generate(list(model.preprocessor.read([*toy.rows(30), large])))
    assert sum(sizes) < 5 * 3000
