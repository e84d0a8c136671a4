"""`tablesum_tf.layers` in a stranger's model, and a stranger's layers in ours."""

import runpy

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import tablesum_tf
from tablesum_tf import TablesumError, layers
from tablesum_tf.modeling.folder import read_model
from tests import toy

CELLS = np.array([[[1, 2], [3, 0], [0, 0]], [[4, 0], [0, 0], [0, 0]]], np.int32)
WORDS = np.array([[5, 11, 5, 0], [7, 0, 0, 0]], np.int32)  # 11 is past the vocabulary of 10.


def strangers_model():
    """Every public layer. Masks come from the embeddings alone."""
    cells, words = keras.Input((None, 2), dtype="int32"), keras.Input((None,), dtype="int32")
    attributes = keras.layers.Embedding(9, 8, mask_zero=True)(cells)
    types = keras.layers.Embedding(9, 8)(cells[:, :, 0])
    records, _ = layers.StaticAttributeAttention()(attributes, types)
    state = keras.layers.GlobalAveragePooling1D()(records)
    over_records = layers.GatedRecordAttention()(
        records, layers.StaticRecordGate(4)(records), state
    )

    h = keras.layers.Embedding(12, 8, mask_zero=True)(words)
    syntax = layers.SyntacticVector()(h, keras.ops.less(words, 6))
    first, _ = layers.StaticSelectiveGate(scalar=True, bias=2.0)(h, syntax)
    gated, _ = layers.DynamicSelectiveGate()(h, syntax, state, first)
    scores = layers.SyntacticAttention(log=True)(gated, state, syntax)
    logits = keras.layers.Dense(10)(state)
    copied = layers.CopyAttention()(state[:, None], logits[:, None], scores[:, None], words)
    return keras.Model([cells, words], [over_records, scores, copied])


@pytest.mark.filterwarnings("error:.*does not support masking")
@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_the_layers_mask_learn_and_are_saved_in_a_functional_model(policy, tmp_path):
    keras.config.set_dtype_policy(policy)
    try:
        model = strangers_model()
    finally:
        keras.config.set_dtype_policy("float32")
    assert {type(each).__name__ for each in model.layers} >= set(layers.__all__)
    with tf.GradientTape() as tape:
        outputs = [tf.cast(x, tf.float32) for x in model([CELLS, WORDS])]
        loss = outputs[0][0, 0] - outputs[2][0, 0, 11] - outputs[2][0, 0, 5]
    gradients = tape.gradient(loss, model.trainable_weights)
    assert all(np.isfinite(tf.convert_to_tensor(each)).all() for each in gradients)
    over_records, over_words, p = outputs[0].numpy(), np.exp(outputs[1]), np.exp(outputs[2][:, 0])
    for weights, real in ((over_records, CELLS.any(-1)), (over_words, WORDS > 0)):
        assert ((weights > 0) == real).all()
        assert_allclose(weights.sum(axis=1), 1, atol=0.02)
    assert_allclose(p.sum(axis=1), 1, atol=1e-4)
    assert p.shape == (2, 14) and p[0, 11] > 0.01 and p[1, 11] < 1e-30
    unpadded = model([CELLS[:1, :2], WORDS[:1, :3]])[2]
    assert_allclose(np.exp(unpadded[0, 0]), p[0, :13], atol=1e-5 if policy == "float32" else 0.02)

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")([CELLS, WORDS])
    for found, expected in zip(loaded, outputs, strict=True):
        assert_allclose(tf.cast(found, tf.float32), expected)


def test_copy_attentions_gradient_agrees_with_finite_differences():
    draw, layer = np.random.default_rng(0), layers.CopyAttention()
    features, logits, scores = (
        tf.constant(draw.normal(size=(2, 1, n)), tf.float32) for n in (3, 10, 4)
    )
    layer(features, logits, scores, tf.constant(WORDS))
    exact, numeric = tf.test.compute_gradient(
        lambda scores: tf.exp(layer(features, logits, scores, tf.constant(WORDS))), [scores]
    )
    assert np.abs(exact[0]).max() > 0.01
    assert_allclose(exact[0], numeric[0], atol=1e-3)


def test_our_networks_stay_in_float32_under_a_users_policy():
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = tablesum_tf.load(toy.ROOT / "tests/fixtures/format-1/mham", backend="keras")
        assert keras.config.dtype_policy().name == "mixed_float16"
    finally:
        keras.config.set_dtype_policy("float32")
    assert {each.compute_dtype for each in model._summarizer.backend.network.layers} == {"float32"}


def test_the_examples_own_layers_train_and_then_serve_without_their_code(tmp_path, monkeypatch):
    rows = toy.ROOT / "examples" / "new-reports.csv"
    example = runpy.run_path(str(toy.ROOT / "examples" / "own_layer.py"))
    written = example["train"](tmp_path, steps=2).summarize(rows)
    assert "encoder_layer/kernel" in read_model(tmp_path).weights
    tablesum_tf.convert(tmp_path)
    monkeypatch.delitem(keras.saving.get_custom_objects(), "mine>DotAttention")
    assert tablesum_tf.load(tmp_path).summarize(rows) == written
    with pytest.raises(TablesumError, match="no GatedRecordAttention registered as 'mine>Dot"):
        tablesum_tf.load(tmp_path, backend="keras")


def test_attention_weights_can_be_the_target_of_a_keras_loss():
    ids = keras.Input((None,), dtype="int32")
    h = keras.layers.Embedding(9, 4, mask_zero=True)(ids)
    model = keras.Model(ids, layers.SyntacticAttention()(h, h[:, 0]))
    model.compile(loss="categorical_crossentropy", run_eagerly=True)
    assert model.evaluate(np.array([[3, 0, 0]] * 2), np.eye(3)[[0, 0]], verbose=0) < 1e-5


@pytest.mark.slow
def test_an_own_layer_needs_no_mask_and_a_change_to_it_reaches_the_graph(tmp_path):
    @keras.saving.register_keras_serializable("test")
    class Scale(keras.layers.Layer):
        def __init__(self, factor, **kwargs):
            super().__init__(**kwargs)

        def call(self, inputs):
            return inputs * 2

    settings = {**toy.ONE_STEP, "model": "nhm", "encoder_layer": "test>Scale", **toy.SMALL}
    with pytest.raises(TablesumError, match="Give test>Scale's own arguments defaults"):
        tablesum_tf.train(toy.rows(9), tmp_path / "a", **settings)
    Scale.__init__.__defaults__ = (2,)
    tablesum_tf.train(toy.rows(9), tmp_path / "b", **settings, backend="onnx")
    before = (tmp_path / "b" / "search.onnx").read_bytes()
    Scale.call = lambda self, inputs: keras.ops.sin(inputs)
    tablesum_tf.convert(tmp_path / "b")
    assert b"Sin" not in before and b"Sin" in (tmp_path / "b" / "search.onnx").read_bytes()
