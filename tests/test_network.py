"""The whole table network, with random weights: the equations, masking and search."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tablesum_tf import config
from tablesum_tf.data import Table
from tablesum_tf.datasets.weathergov import SCHEMA
from tablesum_tf.modeling.preprocessor import pad_batch
from tablesum_tf.text.vocabulary import PAD, START
from tests import numpy_model, toy
from tests.toy import read_tables

TEXT = "Mild, from 41 up to 57."
RECORDS = read_tables(toy.EXAMPLE)[0].records
TABLE = Table(1, RECORDS, (TEXT,), typed=SCHEMA.read(RECORDS))


@functools.cache
def random_model(name, **options):
    sizes = {**toy.SMALL, "encoder_size": 32, "min_length": 4, "max_length": 8, **options}
    if name != "mham_plus":
        sizes.update(overview_size=0, readout_size=0, ordinal_steps=0)
    return toy.randomise(toy.untrained(name, [TABLE], SCHEMA, **sizes), 0.4)


@pytest.mark.parametrize(
    ("name", "feed"),
    [("mham", True), ("nhm", True), ("mham", False)],
    ids=["mham", "nhm", "literal"],
)
def test_the_network_computes_the_papers_equations(name, feed):
    model = random_model(name, feed_previous_word=feed)
    w = {key: value.astype(np.float64) for key, value in model.backend.weights().items()}
    records = TABLE.typed
    codes = [
        [
            np.array(record.cells[j].code) if j in record.cells else np.zeros(attribute.width)
            for j, attribute in enumerate(SCHEMA.attributes)
        ]
        for record in records
    ]
    types = np.eye(len(SCHEMA.types))[[record.type for record in records]]
    arrays = model.preprocessor.training_arrays(TABLE, TEXT)
    previous = [START, *arrays["targets"][:-1]] if feed else [PAD] * len(arrays["targets"])
    c, g, alpha, last = numpy_model.encode(w, codes, types, hierarchical=name == "mham")
    gamma, p = numpy_model.decode(w, c, g, last, previous)

    batch = tf.nest.map_structure(tf.constant, pad_batch([arrays]))
    memory, states = model.backend.network.replay(batch)
    close = functools.partial(assert_allclose, atol=1e-4)
    close(memory["items"][0], c)
    close(np.exp(memory["log_gates"][0]), g)
    if name == "mham":
        close(memory["attribute_weights"][0], alpha)
    close(np.exp(states["log_attention"][0]), gamma)
    close(np.exp(model.backend.network.readout(memory, states).log_probs()[0]), p)
    close(np.exp(model.backend.network(batch)[0]), p[np.arange(len(p)), arrays["targets"]])


def test_mbw_adds_its_penalty_on_the_gates_once_and_only_in_training():
    model = random_model("mbw")
    network, batch = (
        model.backend.network,
        pad_batch([model.preprocessor.training_arrays(TABLE, TEXT)]),
    )
    gates = np.exp(network.encode(batch)[0]["log_gates"][0])
    added = np.sum(network(batch) - network(batch, training=True))
    assert added == pytest.approx((gates.sum() - 8.5) ** 2 + 1 - gates.max(), rel=1e-3)


def test_the_paper_preset_has_the_papers_settings():
    chosen = config.resolve("mham", "paper", {})
    expected = {
        **{"embedding_size": 100, "hidden_size": 400, "encoder_size": 400, "attention_size": 150},
        **{"optimizer": "adam", "learning_rate": 1e-4, "decay": False, "max_epochs": 500},
        **dict.fromkeys(["dropout", "word_dropout", "weight_decay", "clip_norm", "averaging"], 0),
    }
    assert {name: chosen[name] for name in expected} == expected
    weights = toy.untrained("mham", [TABLE], SCHEMA, "paper").backend.weights()
    for name in ("attributes/W_2", "types/kernel"):
        assert -1 <= weights[name].min() < -0.95 < 0.95 < weights[name].max() < 1
    assert not np.array_equal(weights["attributes/W_2"], weights["attributes/W_3"])
    glorot = np.sqrt(6 / (400 + 1200))
    assert 0.99 * glorot < np.abs(weights["decoder/recurrent_kernel"]).max() <= glorot


SUBSETS = st.lists(st.sampled_from(RECORDS), min_size=1, max_size=20).map(
    lambda records: Table(1, tuple(records), typed=SCHEMA.read(records))
)


@pytest.mark.parametrize("name", ["nhm", "mham_plus"])
@settings(max_examples=10)
@given(tables=st.lists(SUBSETS, min_size=2, max_size=4))
def test_output_and_loss_are_the_same_alone_batched_and_reordered(name, tables):
    model = random_model(name)
    alone = [model.generate([table])[0].text for table in tables]
    assert [each.text for each in model.generate(tables)] == alone
    assert [each.text for each in model.generate([*tables[::-1], TABLE])[:-1]] == alone[::-1]
    pairs = [(table, " ".join(TEXT.split()[: 2 + at])) for at, table in enumerate(tables)]
    steps = [len(model.preprocessor.training_arrays(*pair)["targets"]) for pair in pairs]
    mean = np.average([model.loss([pair]) for pair in pairs], weights=steps)
    assert model.loss(pairs) == pytest.approx(mean, rel=1e-4)


def test_the_winning_beams_attention_and_score_equal_a_replay(monkeypatch):
    model = random_model("mham_plus")
    network, example = model.backend.network, model.preprocessor.encode(TABLE)
    real_step, seen = network.step, []

    def recording_step(memory, state, embedded):
        state = real_step(memory, state, embedded)
        seen.append(state["log_attention"].numpy())
        return state

    with monkeypatch.context() as patch:  # Eager, so that the search's own attention can be kept.
        patch.setattr(network, "step", recording_step)
        inputs = tf.nest.map_structure(tf.constant, pad_batch([example.arrays]))
        best = network.search(inputs, model.search)
    steps = model.preprocessor.vocabulary.decode(best.ids[0].numpy(), example.extension)
    (summary,) = model.generate([TABLE])
    assert steps == summary.steps
    assert summary.weakest() == pytest.approx(model.traced([summary])[0].weakest(), 1e-3)
    drawn = model.preprocessor.panels(summary, model.traces([summary])[0])[0].values.T
    assert len(drawn) >= 4
    for replayed, beams in zip(drawn, seen, strict=False):
        assert np.abs(np.exp(beams) - replayed).max(axis=1).min() < 1e-5
    arrays = model.preprocessor.with_targets(example, steps)
    monkeypatch.setattr(model.preprocessor, "training_arrays", lambda *_: arrays)
    replayed_loss = model.loss([(TABLE, "")])
    length = len(steps) + 1
    expected = -replayed_loss * length / length**model.search.length_penalty
    assert float(best.score[0]) == pytest.approx(expected, rel=1e-4)


def test_every_weight_gets_a_finite_gradient_that_is_not_zero():
    model = random_model("mham_plus")
    no_numbers = Table(2, (), typed=SCHEMA.read(RECORDS[3:4]))
    batch = pad_batch([model.preprocessor.training_arrays(t, TEXT) for t in (TABLE, no_numbers)])
    with tf.GradientTape() as tape:
        loss = -tf.reduce_sum(model.backend.network(batch, training=True))
    weights = model.backend.network.trainable_weights
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf, weight.path
