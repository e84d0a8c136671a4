"""Paulus, Xiong and Socher (2018), *A Deep Reinforced Model for Abstractive Summarization*.

Train `IntraAttention` by likelihood first, and then fine-tune it with the loss `self_critical`.

Departures: no pretrained embeddings, and no scheduled sampling. The output layer shares the
embeddings without the paper's tanh, and a tanh layer makes the decoder's first state. The switch is
not told which words are names: it learns from the likelihood, as in See et al. The reward is the
ROUGE-L of the whole text's ids, without stems.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

import tablesum_tf
from experiments.systems.shared import IMPOSSIBLE, WordDecoder, appended, empty_history, register
from experiments.systems.temporal_attention import TemporalAttention
from tablesum_tf import layers, research
from tablesum_tf.research import END, PAD, UNKNOWN, Generated, Tensors

# The paper's gamma. The policy's loss is far smaller than the likelihood's, so it is nearly 1.
POLICY_SHARE = 0.9984
_REWARD_BATCH = 50


class BilinearTemporalAttention(TemporalAttention):
    """Eq. 2 to 4."""

    def score(self, keys: tf.Tensor, query: tf.Tensor) -> tf.Tensor:
        return tf.linalg.matvec(keys, query)


class RankedByReward(research.Seq2SeqPreprocessor):
    def rank(self, row: Mapping[str, float]) -> tuple[float, ...]:
        """Which weights a run keeps. The policy's loss raises the likelihood's."""
        return (row["rougeL"],)


@register
class IntraAttention(WordDecoder):
    """Attends over the article and over its own earlier states. Needs `--copy_words`."""

    preprocessor_class = RankedByReward
    carried = (*WordDecoder.carried, "cell")

    def __init__(self, preprocessor: research.Seq2SeqPreprocessor) -> None:
        super().__init__(preprocessor)
        options = preprocessor.options
        reader = keras.layers.LSTM(options.encoder_size, return_sequences=True, return_state=True)
        self.encoder = keras.layers.Bidirectional(reader, name="encoder")
        self.bridge = keras.layers.Dense(options.hidden_size, "tanh", name="bridge")
        self.decoder = keras.layers.LSTMCell(options.hidden_size, name="decoder")
        self.add_reading_layers(options.attention_size, BilinearTemporalAttention, "attention")
        self.self_query = keras.layers.Dense(options.hidden_size, use_bias=False, name="self_query")
        self.projection = keras.layers.Dense(options.embedding_size, None, False, name="projection")
        self.word_bias = self.add_weight((len(preprocessor.vocabulary),), "zeros", name="word_bias")
        self.switch = layers.CopyAttention(name="switch")

    def encode(self, inputs: Tensors, training: bool = False) -> tuple[Tensors, Tensors]:
        real = inputs["source_ids"] != PAD
        embedded = self.input_dropout(self.embedding(inputs["source_ids"]), training=training)
        words, forward, _, backward, _ = self.encoder(embedded, mask=real)
        whole = tf.concat([forward, backward], axis=-1)
        memory, state = self.remember(words, real, whole, self.bridge(whole), training)
        memory |= {"source_ids": inputs["source_ids"], "padding": tf.where(real, 0.0, IMPOSSIBLE)}
        zeros = tf.zeros_like(state["hidden"])
        return memory, {**state, "cell": zeros, "written": zeros, "past": empty_history(zeros)}

    def step(self, memory: Tensors, state: Tensors, embedded: Tensors) -> Tensors:
        hidden, (_, cell) = self.decoder(embedded["word"], [state["hidden"], state["cell"]])
        new = self.attend(memory, state, state=hidden, score_bias=memory["padding"])  # Eq. 2 to 5
        # Eq. 6 to 8. With no earlier state, the sum is the paper's vector of zeros.
        past = state["past"]
        weights = tf.nn.softmax(tf.reduce_sum(past * self.self_query(hidden)[:, None], axis=-1))
        new["written"] = tf.reduce_sum(weights[..., None] * past, axis=1)
        return {**new, "hidden": hidden, "cell": cell, "past": appended(past, hidden)}

    def readout(self, memory: Tensors, states: Tensors, training: bool = False) -> Generated:
        features = tf.concat([states["hidden"], states["context"], states["written"]], axis=-1)
        projected = self.projection(self.output_dropout(features, training=training))
        logits = tf.einsum("bte,we->btw", projected, self.embedding.embeddings) + self.word_bias
        scores, ids = states["log_attention"], memory["source_ids"]
        return self.switch.distribution(features, logits, scores, ids)  # Eq. 9 to 12


@register
def self_critical(network: Any, batch: Tensors, losses: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Eq. 15 and 16, for any network that writes word by word: a drawn text becomes likelier if it
    beats the greedy one."""
    limit = _longest_text(batch)
    drawn = network.sample(batch, seed, limit)
    greedy = network.sample(batch, seed, limit, greedy=True)
    drawn_reward, greedy_reward = (
        tf.numpy_function(rouge_l, [ids, batch["targets"]], tf.float32) for ids in (drawn, greedy)
    )
    log_prob = tf.reduce_sum(network({**batch, "targets": drawn}), axis=1)
    policy = (greedy_reward - drawn_reward) * log_prob
    return POLICY_SHARE * policy + (1 - POLICY_SHARE) * tf.reduce_sum(losses, axis=1)


def _longest_text(batch: Tensors) -> tf.Tensor:
    """A longer one has lost much of its reward."""
    return 2 * tf.shape(batch["targets"])[1]


def rewards(model: tablesum_tf.Model, stories: Sequence[Any]) -> NDArray[np.float32]:
    """What training would give each story's greedy text, in percent."""
    found = []
    for start in range(0, len(stories), _REWARD_BATCH):
        batch = research.batch(model, stories[start : start + _REWARD_BATCH])
        greedy = model.network.sample(batch, (0, 0), _longest_text(batch), greedy=True)
        found.append(rouge_l(np.asarray(greedy), np.asarray(batch["targets"])))
    return np.concatenate(found) * np.float32(100)


def rouge_l(texts: NDArray[np.int32], references: NDArray[np.int32]) -> NDArray[np.float32]:
    """Each row's F1 of the longest common subsequence. An unknown word matches nothing."""
    scores = []
    for text, reference in zip(texts.tolist(), references.tolist(), strict=True):
        written = [word for word in text if word not in (PAD, END)]
        wanted = [word for word in reference if word not in (PAD, END)]
        common = LCSseq.similarity([word for word in written if word != UNKNOWN], wanted)
        scores.append(2 * common / max(len(written) + len(wanted), 1))
    return np.array(scores, np.float32)
