"""The mixed hierarchical attention model (Jain et al., Eq. 2-13), with our options."""

from typing import Any

import keras
import tensorflow as tf
from keras.layers import Dropout, Embedding, LayerNormalization

from tablesum_tf.layers.attribute_attention import StaticAttributeAttention
from tablesum_tf.layers.attribute_embedding import AttributeEmbedding
from tablesum_tf.layers.cell_pointer import CellPointer
from tablesum_tf.layers.copy_embedding import CopyEmbedding
from tablesum_tf.layers.dense import Dense
from tablesum_tf.layers.gru_step import GRUDecoderStep
from tablesum_tf.layers.record_encoder import RecordEncoder
from tablesum_tf.layers.record_gate import StaticRecordGate
from tablesum_tf.layers.table_overview import TableOverview
from tablesum_tf.layers.thermometer import Thermometer
from tablesum_tf.layers.word_distribution import Generated, GeneratedOrCopied
from tablesum_tf.modeling.attending import AttendingNetwork
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.tables.attributes import SHAPE_BITS
from tablesum_tf.tables.features import COPIED, TableFeatures
from tablesum_tf.tables.grounding import TRANSITIONS
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.text.vocabulary import PAD, UNKNOWN


class TableNetwork(AttendingNetwork):
    """Takes the arrays of `TableFeatures`. The layers' names are part of the model format."""

    options: TableOptions
    transitions = TRANSITIONS

    def __init__(self, features: TableFeatures, **kwargs: Any) -> None:
        super().__init__(features.options, **kwargs)
        self.features = features
        self.has_thermometer = bool(self.options.ordinal_steps and features.numeric)
        self.has_thresholds = bool(features.wording.thresholds)
        self.embeds_copies = self.options.copy_cells and bool(features.slots)
        self._add_encoder_layers()
        self._add_decoder_layers()

    def _add_encoder_layers(self) -> None:
        options, size = self.options, self.options.embedding_size
        if self.has_thermometer:
            self.thermometer = Thermometer(options.ordinal_steps, name="thermometer")
        if options.attribute_attention:
            uniform = keras.initializers.RandomUniform(-1, 1)
            initializer = uniform if options.uniform_embeddings else "glorot_uniform"
            self.attribute_embedding = AttributeEmbedding(size, initializer, name="attributes")
            self.type_embedding = Dense(
                size, use_bias=False, kernel_initializer=initializer, name="types"
            )
            if not self.features.compact:
                self.attribute_attention = StaticAttributeAttention(
                    scale=size**-0.5 if options.typed_records else 1.0, name="attribute_attention"
                )
            if options.typed_records:
                self.record_norm = LayerNormalization(name="record_norm")
        self.record_dropout = Dropout(options.dropout, name="record_dropout")
        self.record_encoder = RecordEncoder(options.encoder_size, name="record_encoder")
        self.record_gate = StaticRecordGate(options.attention_size, name="record_gate")
        codes = sum(self.features.widths) + len(self.features.schema.types)
        codes += self.has_thermometer * len(self.features.numeric) * options.ordinal_steps
        self.add_gate(options.encoder_size + (size if options.attribute_attention else codes))
        self.add_keys(options.attention_size)
        if options.encoder_size != options.hidden_size:
            self.bridge = Dense(options.hidden_size, "tanh", name="bridge")
        if options.overview_size:
            self.overview = TableOverview(options.overview_size, name="overview")
            self.overview_dropout = Dropout(options.dropout, name="overview_dropout")
            self.overview_input = Dense(3 * options.hidden_size, name="overview_input")
        if options.cell_dropout:
            self.cell_dropout = Dropout(options.cell_dropout, name="cell_dropout")
        if self.has_thresholds:
            outputs = 3 * options.hidden_size + options.readout_size
            self.sides = Dense(outputs, use_bias=False, name="sides")

    def _add_decoder_layers(self) -> None:
        options, words = self.options, len(self.features.vocabulary)
        self.word_embedding = Embedding(
            words, options.embedding_size, "glorot_uniform", name="words"
        )
        self.word_dropout = Dropout(options.word_dropout, name="word_dropout")
        self.word_input = Dense(3 * options.hidden_size, name="word_input")
        if options.word_in_query:
            self.word_query = Dense(options.attention_size, name="word_query")
        self.add_attention(options.attention_size, "record_attention")
        self.decoder = GRUDecoderStep(options.hidden_size, name="decoder")
        if options.readout_size:
            self.hidden = Dense(options.readout_size, name="readout")
        self.output_dropout = Dropout(options.dropout, name="output_dropout")
        self.logits = Dense(words, name="logits")
        if slots := len(self.features.slots):
            self.pointer = CellPointer(slots, self.features.spellings, name="number_pointer")
            self.switch = Dense(1, name="switch")
        if self.embeds_copies:
            self.copy_embedding = CopyEmbedding(slots, options.embedding_size, name="copies")

    def lookup_layers(self) -> list[keras.layers.Layer]:
        names = {"attributes", "types", "words", "logits", "number_pointer", "copies", "sides"}
        return [layer for layer in self.layers if layer.name in names]

    def encode(self, inputs: Tensors, training: bool = False) -> tuple[Tensors, Tensors]:
        real = inputs["types"] > 0
        records, attribute_weights = self._embed_records(inputs, training)
        records, last = self.record_encoder(
            self.record_dropout(records, training=training),
            tf.math.count_nonzero(real, axis=1, dtype=tf.int32),
        )
        memory, state = self.remember(records, last)
        memory["log_gates"] = self.record_gate(records, real)
        if attribute_weights is not None:
            memory["attribute_weights"] = attribute_weights
        if self.options.overview_size:
            overview = self.overview_dropout(self.overview(records, real), training=training)
            memory["overview"] = self.overview_input(overview)
        if self.has_thresholds:
            memory["sides"] = self.sides(tf.cast(inputs["sides"], tf.float32))
        if self.embeds_copies:
            memory["copies"] = self.copy_embedding(records, inputs["copy_cells"])
        if self.features.slots:
            memory["copy_cells"] = inputs["copy_cells"]
            memory["copy_ids"] = tf.reshape(inputs["copy_ids"], (tf.shape(real)[0], -1))
        same_size = self.options.encoder_size == self.options.hidden_size
        return memory, {**state, "hidden": last if same_size else self.bridge(last)}

    def _codes(self, inputs: Tensors, training: bool) -> list[tf.Tensor]:
        """`(batch, rows, bits)` for each attribute."""
        codes = tf.split(tf.cast(inputs["codes"], tf.float32), self.features.widths, axis=-1)
        present = tf.cast(inputs["present"] > 0, tf.float32)
        if training and self.options.cell_dropout:
            # With only its shape left, a value looks like a new one, which must be copied.
            kept = self.cell_dropout(tf.ones_like(present), training=True) > 0
            hidden = ~kept & (inputs["present"] == COPIED)
            for index, attribute in enumerate(self.features.schema.attributes):
                if attribute.has_shape:
                    names_it = tf.range(attribute.width) >= SHAPE_BITS
                    codes[index] = tf.where(hidden[..., index, None] & names_it, 0.0, codes[index])
        if self.has_thermometer:
            ordinal = self.thermometer(inputs["numbers"])
            for column, index in enumerate(self.features.numeric):
                extra = ordinal[:, :, column] * present[:, :, index, None]
                codes[index] = tf.concat([codes[index], extra], axis=-1)
        return list(codes)

    def _embed_records(self, inputs: Tensors, training: bool) -> tuple[tf.Tensor, tf.Tensor | None]:
        """B, `(batch, records, features)`, and alpha where there are attributes to attend over."""
        codes = self._codes(inputs, training)
        types = tf.one_hot(inputs["types"] - 1, len(self.features.schema.types))
        if not self.options.attribute_attention:
            return tf.concat([*codes, types], axis=-1), None
        attributes, types = self.attribute_embedding(codes), self.type_embedding(types)
        typed, weights = self.options.typed_records, None
        if self.features.compact:  # A record's one attribute has all the weight of Eq. 4.
            records = tf.gather(attributes[:, 0], tf.maximum(inputs["types"] - 1, 0), batch_dims=1)
        else:
            present = inputs["present"] > 0 if typed else None
            records, weights = self.attribute_attention(attributes, types, present)
        return self.record_norm(records + types) if typed else records, weights

    def embed(self, memory: Tensors, words: tf.Tensor, training: bool = False) -> Tensors:
        if not self.options.feed_previous_word:
            words = tf.fill(tf.shape(words), PAD)  # One constant embedding acts as the bias.
        # A copied word has no embedding. Hiding words in training teaches what UNKNOWN means.
        shown = self.word_dropout(tf.ones_like(words, tf.float32), training=training) > 0
        known = words < len(self.features.vocabulary)
        embeddings = self.word_embedding(tf.where(shown & known, words, UNKNOWN))
        if self.embeds_copies:
            embeddings += CopyEmbedding.of_words(memory["copies"], memory["copy_ids"], words)
        embedded = {"input": self.word_input(embeddings)}
        if self.has_thresholds:
            embedded["input"] += memory["sides"][:, None, self.options.readout_size :]
        if self.options.overview_size:
            embedded["input"] += memory["overview"][:, None]
        if self.options.word_in_query:
            embedded["query"] = self.word_query(embeddings)
        return embedded

    def step(self, memory: Tensors, state: Tensors, embedded: Tensors) -> Tensors:
        hidden = state["hidden"]
        read = self.attend(memory, state, hidden, memory["log_gates"], embedded.get("query"))
        return {**read, "hidden": self.decoder(read["context"], hidden, embedded["input"])}

    def readout(self, memory: Tensors, states: Tensors, training: bool = False) -> Generated:
        output = tf.concat([states["hidden"], states["context"]], axis=-1)
        if self.options.readout_size:
            output = self.hidden(output)
            if self.has_thresholds:
                output += memory["sides"][:, None, : self.options.readout_size]
            output = tf.nn.relu(output)
        output = self.output_dropout(output, training=training)
        logits = self.logits(output)  # Eq. 12, with W_1 and W_2 stacked.
        if not self.features.slots:
            return Generated(logits)
        scores = self.pointer(output, states["log_attention"], memory["copy_cells"])
        return GeneratedOrCopied(logits, self.switch(output)[..., 0], scores, memory["copy_ids"])
