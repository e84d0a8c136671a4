"""Wrote the tiny models of format version 1, on the made-up toy task.

They stand for what users have stored: never write them again. A new version gets a new folder.
"""

import shutil

import tablesum_tf
from tablesum_tf import files
from tests import toy

FOLDER = toy.ROOT / "tests" / "fixtures" / "format-1"
_SIZES = {"embedding_size": 6, "hidden_size": 12, "encoder_size": 6, "attention_size": 6}
MODELS = {
    "nearest": {},
    "nhm": _SIZES,
    "mham": _SIZES,
    "mham_plus": {**_SIZES, "overview_size": 6, "readout_size": 12, "ordinal_steps": 6},
}


def train(name, folder, steps=300):
    settings = {**MODELS[name], "learning_rate": 0.03, "max_steps": steps, "validate_every": 1000}
    return tablesum_tf.train(toy.rows(60, sold=(100, 110)), folder, model=name, **settings)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True)
    written = {name: train(name, FOLDER / name).summarize(toy.rows(5, seed=1)) for name in MODELS}
    files.write_json(FOLDER / "expected.json", written)
    for name in MODELS:
        shutil.rmtree(FOLDER / name / "logs", ignore_errors=True)
        (FOLDER / name / "training" / "lock").unlink(missing_ok=True)
        if name != "mham_plus":
            shutil.rmtree(FOLDER / name / "training")
