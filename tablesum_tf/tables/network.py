"""The mixed hierarchical attention model (Jain et al., Eq. 2-13), with our options."""

import keras
import tensorflow as tf
from keras.layers import Dropout, Embedding, LayerNormalization

from tablesum_tf.layers.attention import GatedRecordAttention, StaticAttributeAttention
from tablesum_tf.layers.base import Dense
from tablesum_tf.layers.copying import CellPointer, CopyAttention, CopyEmbedding, Generated
from tablesum_tf.layers.embeddings import (
    AttributeEmbedding,
    TableOverview,
    Thermometer,
    initializer,
)
from tablesum_tf.layers.gates import StaticRecordGate
from tablesum_tf.layers.recurrent import GRUDecoderStep, RecordEncoder
from tablesum_tf.modeling.encoder_decoder import EncoderDecoder
from tablesum_tf.modeling.network import Tensors
from tablesum_tf.options import TableOptions
from tablesum_tf.tables.preprocessor import COPIED, TablePreprocessor
from tablesum_tf.tables.schema.attributes import SHAPE_BITS
from tablesum_tf.tables.support import TRANSITIONS
from tablesum_tf.text.vocabulary import PAD, UNKNOWN


class TableNetwork(EncoderDecoder):
    """Takes the arrays of `TablePreprocessor`. The layers' names are part of the model format."""

    options: TableOptions
    transitions = TRANSITIONS

    def __init__(self, preprocessor: TablePreprocessor) -> None:
        super().__init__(preprocessor.options, name="table_network")
        self.preprocessor = preprocessor
        self.has_thermometer = bool(self.options.ordinal_steps and preprocessor.numeric)
        self.has_thresholds = bool(preprocessor.thresholds)
        self.embeds_copies = self.options.copy_cells and bool(preprocessor.slots)
        self._add_encoder_layers()
        self._add_decoder_layers()

    def _add_encoder_layers(self) -> None:
        options, size = self.options, self.options.embedding_size
        if self.has_thermometer:
            self.thermometer = Thermometer(options.ordinal_steps, name="thermometer")
        if options.attribute_attention:
            uniform = options.uniform_embeddings
            self.attribute_embedding = AttributeEmbedding(size, uniform, name="attributes")
            self.type_embedding = Dense(size, None, False, initializer(uniform), name="types")
            if not self.preprocessor.compact:
                self.attribute_attention = StaticAttributeAttention(
                    scale=size**-0.5 if options.typed_records else 1.0, name="attribute_attention"
                )
            if options.typed_records:
                self.record_norm = LayerNormalization(name="record_norm")
        self.record_dropout = Dropout(options.dropout, name="record_dropout")
        self.record_encoder = RecordEncoder(options.encoder_size, name="record_encoder")
        self.record_gate = StaticRecordGate(options.attention_size, name="record_gate")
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
        options, words = self.options, len(self.preprocessor.vocabulary)
        self.word_embedding = Embedding(
            words, options.embedding_size, "glorot_uniform", name="words"
        )
        self.word_dropout = Dropout(options.word_dropout, name="word_dropout")
        self.word_input = Dense(3 * options.hidden_size, name="word_input")
        if options.word_in_query:
            self.word_query = Dense(options.attention_size, name="word_query")
        self.add_reading_layers(options.attention_size, GatedRecordAttention, "record_attention")
        self.decoder = GRUDecoderStep(options.hidden_size, name="decoder")
        if options.readout_size:
            self.hidden = Dense(options.readout_size, name="readout")
        self.output_dropout = Dropout(options.dropout, name="output_dropout")
        self.logits = Dense(words, name="logits")
        if slots := len(self.preprocessor.slots):
            self.pointer = CellPointer(slots, self.preprocessor.spellings, name="number_pointer")
            self.switch = CopyAttention(name="switch")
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
        same_size = self.options.encoder_size == self.options.hidden_size
        hidden = last if same_size else self.bridge(last)
        memory, state = self.remember(records, real, last, hidden, training)
        memory["log_gates"] = self.record_gate(records, mask=real)
        if attribute_weights is not None:
            memory["attribute_weights"] = attribute_weights
        if self.options.overview_size:
            overview = self.overview_dropout(self.overview(records, real), training=training)
            memory["overview"] = self.overview_input(overview)
        if self.has_thresholds:
            memory["sides"] = self.sides(tf.cast(inputs["sides"], tf.float32))
        if self.embeds_copies:
            memory["copies"] = self.copy_embedding(records, inputs["copy_cells"])
        if self.preprocessor.slots:
            memory["copy_cells"] = inputs["copy_cells"]
            memory["copy_ids"] = tf.reshape(inputs["copy_ids"], (tf.shape(real)[0], -1))
        return memory, state

    def _codes(self, inputs: Tensors, training: bool) -> list[tf.Tensor]:
        """`(batch, rows, bits)` for each attribute."""
        codes = tf.split(tf.cast(inputs["codes"], tf.float32), self.preprocessor.widths, axis=-1)
        present = tf.minimum(tf.cast(inputs["present"], tf.float32), 1)
        if training and self.options.cell_dropout:
            # With only its shape left, a value looks like a new one, which must be copied.
            kept = self.cell_dropout(tf.ones_like(present), training=True) > 0
            hidden = ~kept & (inputs["present"] == COPIED)
            for index, attribute in enumerate(self.preprocessor.schema.attributes):
                if attribute.has_shape:
                    names_it = tf.range(attribute.width) >= SHAPE_BITS
                    codes[index] = tf.where(hidden[..., index, None] & names_it, 0.0, codes[index])
        if self.has_thermometer:
            ordinal = self.thermometer(inputs["numbers"])
            for column, index in enumerate(self.preprocessor.numeric):
                extra = ordinal[:, :, column] * present[:, :, index, None]
                codes[index] = tf.concat([codes[index], extra], axis=-1)
        return list(codes)

    def _embed_records(self, inputs: Tensors, training: bool) -> tuple[tf.Tensor, tf.Tensor | None]:
        """B, `(batch, records, features)`, and alpha where there are attributes to attend over."""
        codes = self._codes(inputs, training)
        types = tf.one_hot(inputs["types"] - 1, len(self.preprocessor.schema.types))
        if not self.options.attribute_attention:
            return tf.concat([*codes, types], axis=-1), None
        attributes, types = self.attribute_embedding(codes), self.type_embedding(types)
        typed, weights = self.options.typed_records, None
        if self.preprocessor.compact:  # A record's one attribute has all the weight of Eq. 4.
            records = tf.gather(attributes[:, 0], tf.maximum(inputs["types"] - 1, 0), batch_dims=1)
        else:
            present = tf.cast(inputs["present"], tf.bool) if typed else None
            records, weights = self.attribute_attention(attributes, types, attributes_mask=present)
        return self.record_norm(records + types) if typed else records, weights

    def embed(self, memory: Tensors, words: tf.Tensor, training: bool = False) -> Tensors:
        if not self.options.feed_previous_word:
            words = tf.fill(tf.shape(words), PAD)  # One constant embedding acts as the bias.
        # A copied word has no embedding. Hiding words in training teaches what UNKNOWN means.
        shown = self.word_dropout(tf.ones_like(words, tf.float32), training=training) > 0
        known = words < len(self.preprocessor.vocabulary)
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
        read = self.attend(
            memory,
            state,
            log_gates=memory["log_gates"],
            state=hidden,
            query_bias=embedded.get("query"),
        )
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
        if not self.preprocessor.slots:
            return Generated(logits)
        scores = self.pointer(output, states["log_attention"], memory["copy_cells"])
        return self.switch.distribution(output, logits, scores, memory["copy_ids"])
