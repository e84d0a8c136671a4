"""The contract that every layer keeps, and NumPy versions of the layers that are ours."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tablesum_tf.layers.attention import (
    ContinuationBias,
    GatedRecordAttention,
    StaticAttributeAttention,
    SyntacticAttention,
    SyntacticVector,
)
from tablesum_tf.layers.copying import CellPointer, Checklist, CopyEmbedding, GeneratedOrCopied
from tablesum_tf.layers.embeddings import AttributeEmbedding, TableOverview, Thermometer
from tablesum_tf.layers.gates import DynamicSelectiveGate, StaticRecordGate, StaticSelectiveGate
from tablesum_tf.layers.recurrent import BiLSTM, GRUDecoderStep, LSTMDecoderStep, RecordEncoder
from tests.numpy_model import sigmoid, softmax


def normal(*shape):
    return tf.constant(np.random.default_rng(shape).normal(size=shape), tf.float32)


def randomise(layer):
    for weight in layer.weights:
        weight.assign(normal(*weight.shape))


REAL = tf.sequence_mask([3, 2])
CELLS = tf.constant([[[0, 1], [2, 0]], [[1, 1], [0, 0]]])
LAYERS = [
    (AttributeEmbedding(4, uniform=True), [[normal(2, 3, 5)] * 2]),
    (StaticAttributeAttention(0.5), [normal(2, 3, 6, 4), normal(2, 3, 4)]),
    (RecordEncoder(4), [normal(2, 3, 5), tf.constant([3, 2])]),
    (StaticRecordGate(4), [normal(2, 3, 5), REAL]),
    (GatedRecordAttention(), [normal(2, 3, 4), normal(2, 3), normal(2, 5)]),
    (GRUDecoderStep(4), [normal(2, 5), normal(2, 4), normal(2, 12)]),
    (Thermometer(4), [normal(2, 3, 2)]),
    (TableOverview(4), [normal(2, 3, 5), REAL]),
    (CellPointer(2, 3), [normal(2, 4, 5), normal(2, 4, 3), CELLS]),
    (CopyEmbedding(2, 4), [normal(2, 3, 5)]),
    (BiLSTM(4), [normal(2, 3, 5), tf.constant([3, 2])]),
    (SyntacticVector(), [normal(2, 3, 5), REAL]),
    (ContinuationBias(), [normal(2, 5), tf.cast(REAL, tf.float32), tf.exp(normal(2, 3))]),
    (StaticSelectiveGate(True, 2.0), [normal(2, 3, 5), normal(2, 4)]),
    (DynamicSelectiveGate(), [normal(2, 3, 5), normal(2, 4), normal(2, 6), -normal(2, 3, 5)]),
    (SyntacticAttention(log=True), [normal(2, 3, 4), normal(2, 5), normal(2, 6)]),
    (LSTMDecoderStep(4), [normal(2, 5), normal(2, 4), -normal(2, 4), normal(2, 16)]),
]


@pytest.mark.parametrize(("layer", "inputs"), LAYERS, ids=[type(x).__name__ for x, _ in LAYERS])
def test_a_layer_rebuilt_from_its_config_gives_the_same_in_a_graph_row_by_row(layer, inputs):
    layer(*inputs)
    randomise(layer)
    expected = tf.nest.flatten(layer(*inputs))
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    second_row = tf.nest.map_structure(lambda tensor: tensor[1:], inputs)
    copy(*second_row)
    copy.set_weights(layer.get_weights())
    found = tf.nest.flatten(tf.function(copy, autograph=False)(*second_row))
    for one, both in zip(found, expected, strict=True):
        assert_allclose(one, both[1:], atol=1e-5)


@given(st.lists(st.integers(1, 5), min_size=2, max_size=2))
def test_attention_sums_to_one_and_is_zero_at_padding(lengths):
    real = tf.sequence_mask(lengths, 5)
    log_gates = StaticRecordGate(4)(100 * normal(2, 5, 3), real)
    weights = GatedRecordAttention()(normal(2, 5, 4), log_gates, normal(2, 6)).numpy()
    assert_allclose(weights.sum(axis=1), 1, atol=1e-6)
    assert not weights[~real.numpy()].any()


def test_absent_attributes_get_no_attention():
    attributes, types = normal(1, 1, 3, 4), normal(1, 1, 4)
    present = tf.constant([[[True, False, True]]])
    _, weights = StaticAttributeAttention(0.5)(attributes, types, present)
    first, last = softmax(0.5 * attributes.numpy()[0, 0, ::2] @ types.numpy()[0, 0])
    assert_allclose(weights[0, 0], [first, 0, last], atol=1e-6)


def test_the_record_encoder_is_keras_gru():
    records, ours, theirs = normal(2, 3, 5), RecordEncoder(4), keras.layers.GRU(4)
    ours(records, tf.constant([3, 2]))
    theirs(records)
    randomise(ours)
    kernel, recurrent, bias = ours.get_weights()
    theirs.set_weights([kernel, recurrent, np.stack([bias, 0 * bias])])
    assert_allclose(ours(records, tf.constant([3, 2]))[1][1:], theirs(records[1:, :2]), atol=1e-5)


def test_thermometer():
    layer = Thermometer(4)
    layer.build((None, 1))
    layer.knots.assign([[0, 10, 20, 40, 80]])
    expected = [[-1, -1, -1, -1], [1, 1, -0.5, -1], [1, 1, 1, 1]]
    assert_allclose(layer(tf.constant([[-5.0], [25.0], [999.0]]))[:, 0], expected)


def test_table_overview():
    layer, records = TableOverview(4), normal(2, 3, 5)
    layer(records, REAL)
    randomise(layer)
    w_r, b_r, w_o, b_o = layer.get_weights()
    pooled = np.maximum(records.numpy()[1, :2] @ w_r + b_r, 0).max(axis=0)
    assert_allclose(layer(records, REAL)[1], np.maximum(pooled @ w_o + b_o, 0), atol=1e-5)


def test_number_pointer():
    layer, features, attention = CellPointer(2, 3), normal(2, 4, 5), normal(2, 4, 3)
    layer(features, attention, CELLS)
    randomise(layer)
    kernel, bias = layer.get_weights()
    found = layer(features, attention, CELLS).numpy().reshape(2, 4, 2, 3)
    for row, step, cell in np.ndindex(2, 4, 2):
        record, column = CELLS.numpy()[row, cell]
        logits = (features.numpy()[row, step] @ kernel + bias).reshape(2, 3)
        expected = attention.numpy()[row, step, record] + logits[column]
        assert_allclose(found[row, step, cell], expected, atol=1e-5)


# A vocabulary of 6. The rows can copy nothing, known words only, and nine words of their own.
SOURCES = np.array([[0] * 9, [4, 5, 4, *[0] * 6], [*range(6, 15)]], np.int32)


def test_copying_mixes_as_the_equation_says_and_never_reaches_another_rows_words():
    logits, switch, scores = normal(3, 1, 6), normal(3, 1), normal(3, 1, 9)
    words = GeneratedOrCopied(logits, switch, scores, tf.constant(SOURCES))
    expected = np.zeros((3, 15))
    for row, source in enumerate(SOURCES):
        generate = sigmoid(switch.numpy()[row, 0]) if source.any() else 1
        expected[row, :6] = generate * softmax(logits.numpy()[row, 0])
        if source.any():
            weights = softmax(scores.numpy()[row, 0, source > 0])
            np.add.at(expected[row], source[source > 0], (1 - generate) * weights)
    found = np.exp(words.log_probs()[:, 0])
    assert_allclose(found, expected, atol=1e-6)
    assert not found[:2, 6:].any()
    for word in range(1, 15):
        assert_allclose(
            np.exp(words.log_prob(tf.fill((3, 1), word)))[:, 0], found[:, word], atol=1e-6
        )


@pytest.mark.parametrize("logit", [-100.0, 100.0])
def test_loss_and_gradients_are_finite_with_the_switch_hard_over(logit):
    inputs = [normal(3, 1, 6), tf.fill((3, 1), logit), normal(3, 1, 9)]
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        words = GeneratedOrCopied(*inputs, tf.constant(SOURCES))
        loss = -words.log_prob(tf.constant([[4], [2], [9]]))
    assert 90 < np.max(loss) < 110
    assert all(np.isfinite(gradient).all() for gradient in tape.gradient(loss, inputs))


def test_the_checklist_tells_what_is_stated_and_what_is_left():
    draw, layer = np.random.default_rng(0), Checklist(3, 4)
    offered = np.float32([[[1, 1], [1, 0], [1, 1]]])
    stated, hits = np.float32([[[1, 1], [0, 0], [0, 1]]]), np.float32([[[0, 1], [0, 0], [0, 0]]])
    layer(offered, stated, hits)
    layer.set_weights([draw.normal(size=weight.shape) for weight in layer.weights])
    (w, u), (keys, left) = layer.get_weights(), layer(offered, stated, hits)
    features = [[1, 1, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1], [0, 1, 0, 0, 0, 0]]
    np.testing.assert_allclose(keys[0], features @ w, atol=1e-5)
    np.testing.assert_allclose(left[0], [1, 0, np.log(3), 0] @ u, atol=1e-5)
