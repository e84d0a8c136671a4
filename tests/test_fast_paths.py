"""What training does for speed or memory, against the plain loop, gradients included."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tablesum_tf.backends.keras import batch_specs
from tablesum_tf.layers import base
from tablesum_tf.layers.scan import scan, scan_recomputing
from tablesum_tf.modeling.preprocessor import pad_batch
from tests import test_document_network, test_network


def document_network(**settings):
    model = test_document_network.random_model(
        "syntax_dynamic", dropout=0.0, max_target=5, **settings
    )
    return model.backend.network, test_document_network.encoded(model)[1]


def table_network():
    model = test_network.random_model("mham_plus", dropout=0.0, word_dropout=0.0)
    rows = [
        model.preprocessor.training_arrays(test_network.TABLE, text)
        for text in (test_network.TEXT, "Mild")
    ]
    return model.backend.network, tf.nest.map_structure(tf.constant, pad_batch(rows))


def loss_and_gradients(network, batch, training, graph=False, **options):
    """With `training` off and no dropout, the same loss takes no fast path."""

    def run(batch):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(network.step_losses(batch, training))
        gradients = tape.gradient(loss, network.trainable_weights)
        return [loss, *map(tf.convert_to_tensor, gradients)]

    if graph:
        specs = batch_specs({name: x.numpy() for name, x in batch.items()})
        run = tf.function(run, input_signature=[specs], autograph=False)
    before, network.options = network.options, dataclasses.replace(network.options, **options)
    try:
        return run(batch)
    finally:
        network.options = before


def errors(found, expected):
    pairs = zip(found, expected, strict=True)
    relative = [np.linalg.norm(a - b) / max(np.linalg.norm(b), 1e-6) for a, b in pairs]
    assert np.isfinite(relative).all()
    return relative


@pytest.mark.parametrize(("form", "graph"), [("vector", True), ("scalar", False)])
def test_deferred_gradients_and_recomputation_equal_the_plain_loop(form, graph):
    network, batch = document_network(gate_form=form)
    plain = loss_and_gradients(network, batch, training=False)
    assert max(errors(loss_and_gradients(network, batch, True), plain)) < 1e-4
    again = loss_and_gradients(network, batch, True, graph, recompute=True)
    assert max(errors(again, plain)) < 1e-4


def test_a_table_networks_deferred_gradients_are_exact_and_close_in_bfloat16():
    network, batch = table_network()
    plain = loss_and_gradients(network, batch, training=False)
    assert max(errors(loss_and_gradients(network, batch, True), plain)) < 1e-4
    assert max(errors(loss_and_gradients(network, batch, True, recompute=True), plain)) < 1e-4
    mixed = loss_and_gradients(network, batch, True, precision="mixed_bfloat16")
    assert {x.dtype for x in mixed} == {tf.float32}
    assert 1e-4 < np.median(errors(mixed, plain)) < 0.1
    assert errors(mixed, plain)[0] < 0.01


def test_a_loops_products_and_their_deferred_gradients_are_those_of_numpy():
    draw = np.random.default_rng(0)
    x, w, own = (draw.normal(size=shape) for shape in [(2, 3, 4), (4, 5), (2, 4, 5)])
    matrices = [tf.Variable(w, dtype=tf.float32), tf.Variable(own, dtype=tf.float32)]

    @tf.function(autograph=False)
    def run(inputs):
        def step(total, one):
            return total + sum(base.product(one, matrix) for matrix in matrices)

        with tf.GradientTape() as tape, base.learning("float32"):
            sums = scan(step, inputs, tf.zeros((2, 5)), matrices=matrices)
        return sums, tape.gradient(sums, matrices)

    sums, (d_w, d_own) = run(tf.constant(x, tf.float32))
    assert_allclose(sums, np.cumsum(x @ w + x @ own, axis=1), atol=1e-5)
    expected = np.einsum("btn,t,m->bnm", x, [3, 2, 1], np.ones(5))
    assert_allclose(d_own, expected, atol=1e-5)
    assert_allclose(d_w, expected.sum(axis=0), atol=1e-5)


def test_recomputation_runs_each_step_twice_and_at_one_precision():
    seen = []

    def step(memory, state, one):
        seen.append(base.product(one, memory["w"]).numpy().item())
        return state + base.product(one, memory["w"])

    w = tf.constant([[1.001]])  # 1 in bfloat16.
    with tf.GradientTape() as tape, base.learning("mixed_bfloat16"):
        tape.watch(w)
        sums = scan_recomputing(step, {"w": w}, tf.ones((1, 6, 1)), tf.zeros((1, 1)), lambda x: x)
    assert (tape.gradient(sums, w).numpy().item(), seen) == (21, [1.0] * 12)
