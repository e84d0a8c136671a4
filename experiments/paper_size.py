"""Measures the documents' `paper` preset at full size, for a few steps, on full-length sources."""

import dataclasses
import itertools
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

import tablesum_tf
from experiments import cnndm_tables, provenance, runs
from tablesum_tf import config
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.main import run_command
from tablesum_tf.datasets import cnn_dailymail
from tablesum_tf.documents.dataset import DocumentDataset
from tablesum_tf.io.documents import read_documents
from tablesum_tf.io.writer import emit
from tablesum_tf.options import SourceOptions
from tablesum_tf.runtime import start_tensorflow
from tablesum_tf.training.run_folder import Card, RunFolder, RunIdentity

_MODEL, _FOLDER = "syntax_dynamic", Path("runs/cnndm/paper-size")
_BUDGET = {"max_steps": 100, "validate_every": 25}
_STORIES, _VALIDATION_STORIES, _MIN_WORDS = 400, 4, 500


def main(arguments: Sequence[str]) -> None:
    flags = Flags("python -m experiments.paper_size", __doc__)
    flags.add("publish", "Also write the result to experiments/results, for the docs.", bool)
    publish, commit = flags.parse(arguments)["publish"], provenance.commit()
    if not (parts := cnn_dailymail.parsed_cnn()):
        raise tablesum_tf.TablesumError("Set TABLESUM_DATA to a folder that has cnn/.")
    given = {**_BUDGET, "parser": cnn_dailymail.GIVEN_TREES_PARSER}
    settings, parsed = config.resolve(_MODEL, "paper", given), _FOLDER / "stories.jsonl"
    if not parsed.exists():  # The given trees stop at about half of the source limit.
        long = (story for story in parts["train"] if len(story.article.split()) >= _MIN_WORDS)
        raw = [dataclasses.replace(story, trees=None) for story in itertools.islice(long, _STORIES)]
        tablesum_tf.parse(raw, parsed, workers=1, **SourceOptions.pick(settings).to_json())

    start_tensorflow()
    import keras

    from tablesum_tf.training.fit import fit
    from tablesum_tf.training.run import new_model

    keras.utils.set_random_seed(settings["seed"])
    # The words are counted over all training stories, so that the vocabulary is full too.
    model = new_model(_MODEL, DocumentDataset(parts["train"], None, False, settings), settings)
    stories, folder = list(read_documents(parsed)), RunFolder(_FOLDER / runs.MODEL)
    validation = list(itertools.islice(parts["validation"], _VALIDATION_STORIES))
    with folder.claim(RunIdentity({"model": _MODEL}, settings, {})):
        fit(model, stories, validation, settings, folder, Card(_MODEL, {}, settings))
    result = {
        "commit": commit,
        "stories": len(stories),
        "source_length": statistics.mean(
            len(model.preprocessor.encode(s).arrays["items"]) for s in stories
        ),
        "vocabulary": len(model.preprocessor.vocabulary.tokens()),
        **runs.training_facts(_FOLDER),
    }
    result = runs.record(result, _FOLDER, "cnndm-paper-size" if publish else None)
    emit(cnndm_tables.paper_size(result) + "\n")


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
