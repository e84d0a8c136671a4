"""Wrote the tiny models of format version 1, on the made-up toy tasks.

They stand for what users have stored: never write them again. A new version gets a new folder.
"""

import shutil

import tablesum_tf
from experiments import business, runs
from tablesum_tf.io import files
from tests import toy, toy_news

FOLDER = toy.ROOT / "tests" / "fixtures" / "format-1"
DOCUMENTS, DOCUMENT_MODELS = FOLDER / "documents", ["lead3", "syntax_dynamic"]
WIDE = FOLDER / "wide"
_SIZES = {"embedding_size": 6, "hidden_size": 12, "encoder_size": 6, "attention_size": 6}
MODELS = {
    "nearest": {},
    "nhm": _SIZES,
    "mham": _SIZES,
    "mham_plus": {**_SIZES, "overview_size": 6, "readout_size": 12, "ordinal_steps": 6},
}


def train(name, folder, steps=300, **more):
    settings = {**MODELS[name], "learning_rate": 0.03, "max_steps": steps, "validate_every": 1000}
    return tablesum_tf.train(toy.rows(60, sold=(100, 110)), folder, model=name, **settings, **more)


def write_tables():
    written = {name: train(name, FOLDER / name).summarize(toy.rows(5, seed=1)) for name in MODELS}
    files.write_json(FOLDER / "expected.json", written)
    for name in MODELS:
        _trim(FOLDER / name, keep_checkpoint=name == "mham_plus")


def write_documents():
    """`parsed.jsonl` is the output of `parse`, and the models' input."""
    parsed, written = DOCUMENTS / "parsed.jsonl", {}
    tablesum_tf.parse(toy_news.stories(3, seed=1), parsed, workers=1)
    settings = {**toy_news.SMALL, **_SIZES, "readout_size": 8, "validate_every": 1000}
    for name in DOCUMENT_MODELS:
        model = tablesum_tf.train(
            toy_news.stories(100), DOCUMENTS / name, model=name, max_steps=150, **settings
        )
        written[name] = model.summarize(parsed)
        _trim(DOCUMENTS / name, keep_checkpoint=False)
    files.write_json(DOCUMENTS / "expected.json", written)


def write_wide():
    """`model` has forms, thresholds, and attributes of the inferred kinds."""
    settings = {**MODELS["mham_plus"], "learning_rate": 0.03, "validate_every": 1000}
    model = tablesum_tf.train(
        business.rows("shipments", 120), WIDE / "model", max_steps=150, **settings
    )
    files.write_json(
        WIDE / "expected.json", model.summarize_rows(business.rows("shipments", 3, True))
    )
    runs.write_csv(WIDE / "rows.csv", business.rows("shipments", 3, True))
    _trim(WIDE / "model", keep_checkpoint=False)


def _trim(folder, keep_checkpoint):
    shutil.rmtree(folder / "logs", ignore_errors=True)
    (folder / "training" / "lock").unlink(missing_ok=True)
    if not keep_checkpoint:
        shutil.rmtree(folder / "training")


if __name__ == "__main__":
    for folder, write in [(FOLDER, write_tables), (DOCUMENTS, write_documents), (WIDE, write_wide)]:
        if not folder.exists():
            folder.mkdir(parents=True)
            write()
