"""Models that release 0.2.0 stored write what it wrote. `make_released_fixtures.py` made them."""

import json
import re
import shutil

import pytest

import tablesum_tf
from tablesum_tf.backends.onnx import OnnxBackend
from tablesum_tf.training.run_folder import RunFolder
from tests import make_format_2_fixtures, toy
from tests.make_released_fixtures import FOLDER, TABLE_SETTINGS, tide_tables

NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
# The folder, its file of outputs, and the settings that they were written with.
OUTPUTS = [
    ("computed-outputs", "expected.json", {}),
    ("near-numbers", "expected-tolerance-0.json", {"tolerance": 0}),
    ("near-numbers", "expected-tolerance-5.json", {"tolerance": 5}),
    ("nocopy-cells", "expected.json", {}),
    ("compressive", "expected.json", {}),
    ("compressive", "expected-nocut.json", {"cut": False}),
]


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def model_folder(name):
    return FOLDER / "computed" if name == "computed-outputs" else FOLDER / name / "model"


def warned_of(row):
    """Without the messages, whose wording may change."""
    return [(warning["kind"], warning.get("column")) for warning in row["warnings"]]


def without_doubts_of_phrasing(rows):
    """The release doubted nearly every text of a model whose wording varies."""
    return [
        row | {"warnings": [w for w in row["warnings"] if "a chance of" not in w["message"]]}
        for row in rows
    ]


def assert_same(written, expected):
    """A later release may add fields."""
    for row, released in zip(written, expected, strict=True):
        for field in released.keys() - {"warnings"}:
            assert row[field] == released[field]
        assert warned_of(row) == warned_of(released)


@pytest.mark.parametrize("backend", ["onnx", "keras"])
@pytest.mark.parametrize(("name", "outputs", "settings"), OUTPUTS)
def test_it_writes_what_the_release_wrote(name, outputs, settings, backend):
    model = tablesum_tf.load(model_folder(name), backend=backend, **settings)
    # A stored graph that is taken for stale would give the same text, through Keras.
    has_graph = backend == "onnx" and name != "nocopy-cells"
    assert isinstance(model._summarizer.backend, OnnxBackend) == has_graph
    expected = read_json(FOLDER / name / outputs)
    if read_json(model_folder(name) / "config.json")["settings"].get("min_confidence") == 0.8:
        expected = without_doubts_of_phrasing(expected)
    assert_same(model.summarize_rows(FOLDER / name / "rows.jsonl"), expected)


@pytest.mark.slow
def test_a_model_whose_inputs_changed_gets_a_new_graph_that_writes_the_same(tmp_path):
    folder = shutil.copytree(model_folder("nocopy-cells"), tmp_path / "model")
    tablesum_tf.convert(folder)
    model = tablesum_tf.load(folder)
    assert isinstance(model._summarizer.backend, OnnxBackend)
    expected = read_json(FOLDER / "nocopy-cells" / "expected.json")
    written = model.summarize(FOLDER / "nocopy-cells" / "rows.jsonl")
    assert written == [row["summary"] for row in expected]


def test_a_gap_is_warned_of_and_brings_no_new_number():
    """The words around a gap may differ from the release's."""
    folder = FOLDER / "computed-outputs"
    written = tablesum_tf.load(FOLDER / "computed").summarize_rows(folder / "gaps.jsonl")
    with_gaps = read_json(folder / "expected-gaps.json")
    whole_rows = read_json(folder / "expected.json")
    for row, released, whole in zip(written, with_gaps, whole_rows, strict=True):
        (gap,) = warned_of(released)
        assert gap in warned_of(row)
        assert set(NUMBER.findall(row["summary"])) <= set(NUMBER.findall(whole["summary"]))


def test_a_run_with_thresholds_and_computed_values_opens_and_resumes(tmp_path):
    stored = FOLDER / "resumable"
    expected = read_json(stored / "expected.json")
    folder = shutil.copytree(stored / "model", tmp_path / "model")
    model = tablesum_tf.load(folder, backend="keras")
    assert_same(model.summarize_rows(stored / "rows.jsonl"), expected)

    before = RunFolder(folder).restore()
    steps = before.step + 2
    model = tablesum_tf.train(stored / "train.jsonl", folder, max_steps=steps, **TABLE_SETTINGS)
    after = RunFolder(folder).restore()
    assert [row["step"] for row in after.history] == [before.step, steps]
    assert after.history[-1]["loss"] == pytest.approx(before.history[-1]["loss"], rel=0.1)
    assert model.summarize(stored / "rows.jsonl") == [row["summary"] for row in expected]


@pytest.mark.parametrize("name", ["near-numbers", "taught", "template"])
def test_a_model_of_format_2_writes_what_it_wrote(name):
    folder = make_format_2_fixtures.FOLDER / name
    assert read_json(folder / "model" / "config.json")["format_version"] == 2
    model = tablesum_tf.load(folder / "model", backend="keras")
    assert_same(model.summarize_rows(folder / "rows.jsonl"), read_json(folder / "expected.json"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows"),
    [("near-numbers", tide_tables(40, seed=2)), ("nocopy-cells", toy.rows(40, seed=2))],
)
def test_fine_tuning_starts_from_what_the_release_wrote(tmp_path, name, rows):
    settings = {**toy.ONE_STEP, "learning_rate": 1e-6, "backend": "keras"}
    tuned = tablesum_tf.train(rows, tmp_path, init_from=model_folder(name), **settings)
    released = tablesum_tf.load(model_folder(name), backend="keras")
    source = FOLDER / name / "rows.jsonl"
    assert read_json(tmp_path / "config.json")["format_version"] == 2
    assert tuned.summarize(source) == released.summarize(source)
