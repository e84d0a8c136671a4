import errno
import json
import shutil

import numpy as np
import pytest

import tablesum_tf
from experiments import business
from tablesum_tf import TablesumError, config
from tablesum_tf.io import files
from tablesum_tf.modeling.folder import read_arrays, write_arrays
from tablesum_tf.training.run_folder import RunFolder
from tests import make_fixtures, toy


def edit_json(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))


def edit_arrays(path, change):
    arrays = read_arrays(path)
    change(arrays)
    write_arrays(path, arrays)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"\x93NUMPY") + 140] ^= 1
    path.write_bytes(data)


DAMAGE = [
    ("config.json", lambda p: p.unlink(), "config.json is missing"),
    ("config.json", lambda p: p.write_text("{"), "config.json is damaged: it is not valid JSON"),
    ("config.json", lambda p: p.write_text("[]"), "no format_version"),
    ("config.json", lambda p: edit_json(p, lambda c: c.update(format_version=99)), "Upgrade"),
    ("config.json", lambda p: edit_json(p, lambda c: c.pop("settings")), "'settings' is missing"),
    (
        "config.json",
        lambda p: edit_json(p, lambda c: c["settings"].update(hidden_size=7)),
        "has shape .* but the settings need",
    ),
    ("config.json", lambda p: edit_json(p, lambda c: c["settings"].update(new=1)), "unknown set"),
    (
        "config.json",
        lambda p: edit_json(p, lambda c: c["settings"].update(hidden_size="x")),
        "config.json is damaged: hidden_size must be",
    ),
    ("schema.json", lambda p: edit_json(p, lambda s: s["types"].reverse()), "changed after"),
    ("vocabulary.json", lambda p: p.unlink(), "vocabulary.json is damaged: it is missing"),
    ("weights.npz", lambda p: p.unlink(), "weights.npz is damaged: it is missing"),
    ("weights.npz", lambda p: p.write_bytes(p.read_bytes()[:999]), "cut short or corrupt"),
    ("weights.npz", lambda p: p.write_bytes(b""), "cut short or corrupt"),
    ("weights.npz", flip_a_byte, "cut short or corrupt"),
    ("weights.npz", lambda p: np.savez(p, pickled=np.array([{}])), "allow_pickle=False"),
    ("weights.npz", lambda p: edit_arrays(p, lambda a: a.pop("keys/kernel")), "kernel is missing"),
    ("weights.npz", lambda p: edit_arrays(p, lambda a: a["keys/kernel"].fill(np.nan)), "finite"),
]


@pytest.mark.parametrize(("name", "damage", "message"), DAMAGE)
def test_a_damaged_folder_is_named_with_its_cause(tmp_path, name, damage, message):
    folder = shutil.copytree(make_fixtures.FOLDER / "mham_plus", tmp_path / "model")
    damage(folder / name)
    with pytest.raises(TablesumError, match=message):
        tablesum_tf.load(folder)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    files.write_text(tmp_path / "a", "old")
    with (
        pytest.raises(TablesumError, match="No space"),
        files.atomic_file(tmp_path / "a") as stream,
    ):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.parametrize("name", make_fixtures.MODELS)
def test_a_model_of_format_1_still_writes_what_it_wrote(name):
    expected = json.loads((make_fixtures.FOLDER / "expected.json").read_text())
    model = tablesum_tf.load(make_fixtures.FOLDER / name)
    assert model.summarize(toy.rows(5, seed=1)) == expected[name]


def test_a_wide_model_of_format_1_still_writes_what_it_wrote():
    folder = make_fixtures.WIDE
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows = tablesum_tf.load(folder / "model").summarize_rows(folder / "rows.csv")
    assert [{name: row[name] for name in expected[0]} for row in rows] == expected


def test_a_checkpoint_of_format_1_still_resumes_though_the_preset_changes(tmp_path, monkeypatch):
    monkeypatch.setitem(config.TABLES.presets["cpu"], "optimizer", "adam")
    folder = shutil.copytree(make_fixtures.FOLDER / "mham_plus", tmp_path / "model")
    before = RunFolder(folder).restore()
    with pytest.raises(TablesumError, match="--gate was none and is now dynamic"):
        make_fixtures.train("mham_plus", folder, gate="dynamic")
    make_fixtures.train("mham_plus", folder, steps=before.step + 2, recompute=True)
    after = RunFolder(folder).restore()
    assert after.step == before.step + 2
    assert after.history[-1]["loss"] == pytest.approx(before.history[-1]["loss"], rel=0.1)


@pytest.mark.parametrize("name", make_fixtures.DOCUMENT_MODELS)
def test_a_document_model_and_parsed_corpus_of_format_1_still_give_what_they_gave(name):
    folder = make_fixtures.DOCUMENTS
    expected = json.loads((folder / "expected.json").read_text())[name]
    assert tablesum_tf.load(folder / name).summarize(folder / "parsed.jsonl") == expected


def test_a_model_of_format_1_keeps_a_blank_that_it_learned_and_warns_of_another():
    folder = make_fixtures.WIDE
    model, (row,) = tablesum_tf.load(folder / "model"), business.rows("shipments", 1)
    learned, new = model.summarize_rows([row | {"carrier": None}, row | {"weight": None}])
    assert learned["summary"].endswith("No carrier is on record.")
    assert ("blank_cell", "weight") in [(w["kind"], w.get("column")) for w in new["warnings"]]
