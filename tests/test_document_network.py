"""The document network against the equations, and what padding and batching may not change."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tablesum_tf import config
from tablesum_tf.io.documents import read_documents
from tablesum_tf.modeling.preprocessor import pad_batch
from tablesum_tf.text.vocabulary import END, UNKNOWN
from tests import numpy_document_model, toy, toy_news

TRAINED = [name for name in config.DOCUMENTS.models if name not in ("lead3", *config.SELECTORS)]
AS_PRINTED = {"coverage_input": False, "continuation": False}
SHORT = {"article": "np", "highlights": "np np", "trees": ["(S1 (NP (NN np)))"]}
DOCUMENTS = list(read_documents([*toy_news.stories(2), SHORT]))


def random_model(name, **settings):
    settings = {**toy_news.SMALL, "vocabulary_size": 6, **settings}
    return toy.randomise(toy.untrained(name, DOCUMENTS, **settings), 0.4)


def encoded(model):
    rows = [model.preprocessor.training_arrays(each, each.summaries[0]) for each in DOCUMENTS]
    return rows, tf.nest.map_structure(tf.constant, pad_batch(rows))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, AS_PRINTED) for name in TRAINED),
        ("syntax_dynamic", {}),
        ("dynamic_gate", {"gate_form": "scalar"}),
        ("static_gate", {"gate_form": "scalar"}),
    ],
)
def test_a_padded_batch_computes_the_papers_equations_for_each_row(name, settings):
    model = random_model(name, **settings)
    rows, batch = encoded(model)
    memory, states = model.backend.network.replay(batch)
    everything = np.exp(model.backend.network.readout(memory, states).log_probs())
    losses, coverage = model.backend.network.step_losses(batch)
    for index, row in enumerate(rows):
        words, targets = len(row["source_ids"]), row["targets"]
        expected = numpy_document_model.steps(
            model.backend.weights(),
            model.preprocessor.options,
            row["items"],
            row["source_ids"],
            targets,
        )
        for step, (attention, openness, p, overlap) in enumerate(expected):
            at = index, step
            assert_allclose(np.exp(states["log_attention"][at][:words]), attention, atol=1e-5)
            assert_allclose(everything[at], np.pad(p, (0, 20))[: everything.shape[-1]], atol=1e-5)
            assert_allclose(losses[at], -np.log(p[targets[step]]), rtol=1e-4)
            assert_allclose(coverage[at], overlap, atol=1e-5)
            if model.preprocessor.options.gate != "none":
                found = (
                    states["openness"][at] if "openness" in states else memory["openness"][index]
                )
                assert_allclose(found[:words], openness, atol=1e-5)
        assert not np.any(losses[index, len(targets) :] + coverage[index, len(targets) :])


@pytest.mark.parametrize("form", ["vector", "scalar"])
def test_gradients_reach_every_weight_and_agree_with_finite_differences(form):
    model = random_model("syntax_dynamic", gate_form=form)
    rows, batch = encoded(model)
    weights = model.backend.network.named_weights()
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model.backend.network.step_losses(batch)[0][0])
    gradients, row = tape.gradient(loss, weights), rows[0]

    def numpy_loss(changed):
        steps = numpy_document_model.steps(
            {**model.backend.weights(), **changed},
            model.preprocessor.options,
            row["items"],
            row["source_ids"],
            row["targets"],
        )
        return -sum(np.log(step[2][word]) for step, word in zip(steps, row["targets"], strict=True))

    for name, gradient in gradients.items():
        gradient = tf.convert_to_tensor(gradient).numpy().astype(np.float64)
        size = np.linalg.norm(gradient)
        assert size > 1e-6, name
        ends = [
            numpy_loss({name: weights[name].numpy() + d * gradient / size}) for d in (1e-5, -1e-5)
        ]
        assert (ends[0] - ends[1]) / 2e-5 == pytest.approx(size, rel=1e-2), name


def test_output_is_the_same_alone_batched_and_reordered():
    model, documents = random_model("syntax_dynamic", min_length=3), [*DOCUMENTS]
    documents[1] = dataclasses.replace(documents[1], trees=documents[1].trees[:1])
    together = [each.text for each in model.generate(documents)]
    assert together == [model.generate([each])[0].text for each in documents]
    assert together[::-1] == [each.text for each in model.generate(documents[::-1])]


def test_the_winning_beams_score_equals_a_replay_through_gate_and_coverage():
    model = random_model("syntax_dynamic", min_length=5)
    inputs = tf.nest.map_structure(
        tf.constant, pad_batch([model.preprocessor.encode(DOCUMENTS[0]).arrays])
    )
    best = model.backend.network.search(inputs, model.search)
    targets = tf.concat([best.ids[best.ids > 0], [END]], 0)[None]
    replayed = tf.reduce_mean(model.backend.network({**inputs, "targets": targets}))
    assert float(best.score[0]) == pytest.approx(float(replayed), rel=1e-4)


def test_a_word_is_not_a_label_and_only_a_pointer_learns_unknown_words():
    model = random_model("syntax", vocabulary_size=100)
    label, _, word = model.preprocessor.encode(DOCUMENTS[2]).arrays["items"]
    assert UNKNOWN < word < len(model.preprocessor.vocabulary) < label
    first_words = [
        encoded(random_model(name))[0][0]["targets"][0] for name in ("seq2seq", "pointer")
    ]
    assert first_words[0] == UNKNOWN and first_words[1] >= 10


def test_a_summary_that_is_cut_short_has_no_end():
    rows, _ = encoded(random_model("pointer", max_target=3))
    assert [row["targets"][-1] == END for row in rows] == [False, False, True]


def test_every_model_sees_the_same_words():
    models = [random_model(name, max_source=12) for name in ("pointer", "syntax_dynamic")]
    plain, parsed = (model.preprocessor.encode(DOCUMENTS[0]).arrays for model in models)
    assert (len(plain["items"]), len(parsed["items"])) == (3, 10)
    assert plain["source_ids"].tolist() == parsed["source_ids"].tolist()
    assert (
        len(
            models[0]
            .preprocessor.encode(dataclasses.replace(DOCUMENTS[0], trees=None))
            .arrays["items"]
        )
        == 4
    )


def test_the_paper_preset_has_the_papers_settings():
    expected = {
        **{"vocabulary_size": 50_000, "embedding_size": 128, "hidden_size": 256},
        **{"optimizer": "adagrad", "learning_rate": 0.15, "decay": False, "dropout": 0},
        **{"max_source": 1200, "max_target": 100, "max_length": 120, "beam_size": 4},
        **{"coverage_weight": 1, "batch_size": 16, "block_ngrams": 0, **AS_PRINTED},
    }
    assert config.resolve("syntax_dynamic", "paper", {}).items() >= expected.items()
