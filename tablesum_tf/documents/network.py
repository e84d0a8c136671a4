"""The syntactic, dynamically gated pointer-generator (Xu et al., Eq. 1-11), and its baselines."""

from typing import Any

import keras
import tensorflow as tf
from keras.layers import Dense, Dropout, Embedding

from tablesum_tf.documents.features import DocumentFeatures
from tablesum_tf.documents.options import DocumentOptions
from tablesum_tf.layers.bilstm import BiLSTM
from tablesum_tf.layers.continuation import ContinuationBias
from tablesum_tf.layers.lstm_step import LSTMDecoderStep
from tablesum_tf.layers.masking import mask_scores
from tablesum_tf.layers.record_attention import GatedRecordAttention
from tablesum_tf.layers.selective_gate import SelectiveGate
from tablesum_tf.layers.syntactic_vector import SyntacticVector
from tablesum_tf.layers.word_distribution import Generated, GeneratedOrCopied
from tablesum_tf.modeling.network import Network, Tensors
from tablesum_tf.text.vocabulary import PAD, UNKNOWN


class DocumentNetwork(Network):
    """Takes the arrays of `DocumentFeatures`. The layers' names are part of the model format."""

    carried = ("gated", "cell", "coverage")

    def __init__(self, features: DocumentFeatures, options: DocumentOptions, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options, self.words = options, len(features.vocabulary)
        self.embedding = Embedding(features.embedding_rows, options.embedding_size, name="words")
        self.input_dropout = Dropout(options.dropout, name="input_dropout")
        self.encoder = BiLSTM(options.encoder_size, name="encoder")
        self.bridge = Dense(2 * options.hidden_size, "tanh", name="bridge")
        if options.syntax:
            self.syntactic_vector = SyntacticVector(name="syntactic_vector")
            self.syntax_query = Dense(options.attention_size, use_bias=False, name="syntax_query")
        if options.gate != "none":
            bias = keras.initializers.Constant(options.gate_bias)
            self.gate = SelectiveGate(name="gate")
            self.gate_document = Dense(
                2 * options.encoder_size, bias_initializer=bias, name="gate_document"
            )
        if options.gate == "dynamic":
            self.gate_state = Dense(2 * options.encoder_size, use_bias=False, name="gate_state")
        self.keys = Dense(options.attention_size, use_bias=False, name="keys")
        self.attention_bias = Dense(options.attention_size, use_bias=False, name="attention_bias")
        if options.coverage_input:
            self.coverage_keys = Dense(
                options.attention_size, use_bias=False, kernel_initializer="zeros", name="coverage"
            )
        if options.continuation:
            self.continuation = ContinuationBias(name="continuation")
        self.attention = GatedRecordAttention(name="attention")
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
        zeros = tf.zeros_like(real, tf.float32)
        memory = {
            "source_ids": inputs["source_ids"],
            "padding": mask_scores(zeros, real),
            "query": self.attention_bias(tf.ones_like(document[:, :1])),  # b_a of Eq. 5
        }
        if options.syntax:
            memory["query"] += self.syntax_query(self.syntactic_vector(states, items >= self.words))
        hidden, cell = tf.split(self.bridge(document), 2, axis=-1)
        state = {"hidden": hidden, "cell": cell, "context": tf.zeros_like(document)}
        state |= {"log_attention": zeros, "word": tf.zeros_like(self.embedding(items[:, 0]))}
        if options.coverage_input:
            state["coverage"] = zeros
        if options.gate == "static":
            words, gate = self.gate(words, words, self.gate_document(document))
            memory["openness"] = tf.reduce_mean(gate, axis=-1)
        if options.gate == "dynamic":
            memory["gate_document"] = self.gate_document(document)
            state |= {"gated": words, "openness": zeros}  # The gate of step 0 is all ones.
        else:
            memory["keys"] = self.keys(words)
        return {**memory, "words": words}, state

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
        new = {"hidden": hidden, "cell": cell, "word": embedded["word"]}
        if self.options.gate == "dynamic":
            shared = memory["gate_document"] + self.gate_state(hidden)
            words, gate = self.gate(memory["words"], state["gated"], shared)
            new |= {"gated": words, "openness": tf.stop_gradient(tf.reduce_mean(gate, axis=-1))}
            keys = self.keys(words)
        else:
            words, keys = memory["words"], memory["keys"]
        if self.options.coverage_input:
            keys += self.coverage_keys(state["coverage"][..., None])
        bias = memory["padding"]
        if self.options.continuation:
            bias += self.continuation(hidden, embedded["matches"], tf.exp(state["log_attention"]))
        # Eq. 5 and 6 are the table model's attention, with this bias in place of its gate.
        log_attention = self.attention(keys, bias, hidden, memory["query"])
        attention = tf.exp(log_attention)
        if self.options.coverage_input:
            new["coverage"] = state["coverage"] + attention
        context = tf.matmul(attention[:, None], words)[:, 0]  # Eq. 7
        return {**new, "context": context, "log_attention": log_attention}

    def readout(self, memory: Tensors, states: Tensors, training: bool = False) -> Generated:
        output = tf.concat([states["context"], states["hidden"]], axis=-1)
        logits = self.logits(self.hidden(self.output_dropout(output, training=training)))  # Eq. 9
        if not self.options.copy_words:
            return Generated(logits)
        switch = self.switch(tf.concat([output, states["word"]], axis=-1))[..., 0]  # Eq. 10
        return GeneratedOrCopied(logits, switch, states["log_attention"], memory["source_ids"])
