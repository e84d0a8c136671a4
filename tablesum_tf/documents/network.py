"""The syntactic, dynamically gated pointer-generator (Xu et al., Eq. 1-11), and its baselines."""

from typing import Any

import keras
import tensorflow as tf
from keras.layers import Dropout, Embedding

from tablesum_tf.documents.features import DocumentFeatures
from tablesum_tf.documents.options import DocumentOptions
from tablesum_tf.layers.bilstm import BiLSTM
from tablesum_tf.layers.continuation import ContinuationBias
from tablesum_tf.layers.dense import Dense
from tablesum_tf.layers.lstm_step import LSTMDecoderStep
from tablesum_tf.layers.masking import mask_scores
from tablesum_tf.layers.syntactic_vector import SyntacticVector
from tablesum_tf.layers.word_distribution import Generated, GeneratedOrCopied
from tablesum_tf.modeling.attending import AttendingNetwork
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.text.vocabulary import PAD, UNKNOWN


class DocumentNetwork(AttendingNetwork):
    """Takes the arrays of `DocumentFeatures`. The layers' names are part of the model format."""

    carried = (*AttendingNetwork.carried, "cell")
    options: DocumentOptions

    def __init__(self, features: DocumentFeatures, options: DocumentOptions, **kwargs: Any) -> None:
        super().__init__(options, **kwargs)
        self.words = len(features.vocabulary)
        self.embedding = Embedding(features.embedding_rows, options.embedding_size, name="words")
        self.input_dropout = Dropout(options.dropout, name="input_dropout")
        self.encoder = BiLSTM(options.encoder_size, name="encoder")
        self.bridge = Dense(2 * options.hidden_size, "tanh", name="bridge")
        if options.syntax:
            self.syntactic_vector = SyntacticVector(name="syntactic_vector")
            self.syntax_query = Dense(options.attention_size, use_bias=False, name="syntax_query")
        self.add_gate(2 * options.encoder_size)
        self.add_keys(options.attention_size)
        self.attention_bias = Dense(options.attention_size, use_bias=False, name="attention_bias")
        if options.continuation:
            self.continuation = ContinuationBias(name="continuation")
        self.add_attention(options.attention_size, "attention")
        self.word_input = Dense(4 * options.hidden_size, name="word_input")
        self.decoder = LSTMDecoderStep(options.hidden_size, name="decoder")
        self.output_dropout = Dropout(options.dropout, name="output_dropout")
        self.hidden = Dense(options.readout_size, name="readout")
        self.logits = Dense(self.words, name="logits")
        if options.copy_words:
            self.switch = Dense(1, name="switch")

    def lookup_layers(self) -> list[keras.layers.Layer]:
        return [self.embedding, self.logits]

    def encode(self, inputs: Tensors, training: bool = False) -> tuple[Tensors, Tensors]:
        options, items, real = self.options, inputs["items"], inputs["source_ids"] != PAD
        states, document = self.encoder(
            self.input_dropout(self.embedding(items), training=training),
            tf.math.count_nonzero(items, axis=1, dtype=tf.int32),
        )
        words = tf.gather(states, inputs["word_positions"], batch_dims=1)
        memory, state = self.remember(words, document)
        memory |= {
            "source_ids": inputs["source_ids"],
            "padding": mask_scores(state["log_attention"], real),
            "query": self.attention_bias(tf.ones_like(document[:, :1])),  # b_a of Eq. 5
        }
        if options.syntax:
            memory["query"] += self.syntax_query(self.syntactic_vector(states, items >= self.words))
        hidden, cell = tf.split(self.bridge(document), 2, axis=-1)
        word = tf.zeros_like(self.embedding(items[:, 0]))
        return memory, {**state, "hidden": hidden, "cell": cell, "word": word}

    def embed(self, memory: Tensors, words: tf.Tensor, training: bool = False) -> Tensors:
        embeddings = self.embedding(tf.where(words < self.words, words, UNKNOWN))
        embedded = {"word": embeddings, "input": self.word_input(embeddings)}
        if self.options.continuation:
            same = memory["source_ids"][:, None] == words[..., None]
            embedded["matches"] = tf.cast(same, tf.float32)
        return embedded

    def step(self, memory: Tensors, state: Tensors, embedded: Tensors) -> Tensors:
        hidden, cell = self.decoder(
            state["context"], state["hidden"], state["cell"], embedded["input"]
        )
        bias = memory["padding"]
        if self.options.continuation:
            bias += self.continuation(hidden, embedded["matches"], tf.exp(state["log_attention"]))
        read = self.attend(memory, state, hidden, bias, memory["query"])  # Eq. 3 to 7
        return {**read, "hidden": hidden, "cell": cell, "word": embedded["word"]}

    def readout(self, memory: Tensors, states: Tensors, training: bool = False) -> Generated:
        output = tf.concat([states["context"], states["hidden"]], axis=-1)
        logits = self.logits(self.hidden(self.output_dropout(output, training=training)))  # Eq. 9
        if not self.options.copy_words:
            return Generated(logits)
        switch = self.switch(tf.concat([output, states["word"]], axis=-1))[..., 0]  # Eq. 10
        return GeneratedOrCopied(logits, switch, states["log_attention"], memory["source_ids"])
