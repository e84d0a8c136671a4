"""The trained table models: `nhm`, `mham` and `mham_plus`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.modeling.example import Example
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.modeling.summarizer import Panel, Steps, flatten
from tablesum_tf.readers.values import Table
from tablesum_tf.tables.features import TableFeatures
from tablesum_tf.tables.network import TableNetwork
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.schema import Schema, TypedRecord
from tablesum_tf.tables.summarizer import GroundingOptions, TableSummarizer
from tablesum_tf.text.phrases import learn_phrases
from tablesum_tf.text.tokens import Token, tokenize
from tablesum_tf.text.vocabulary import Vocabulary


class NeuralTableSummarizer(TableSummarizer, NeuralSummarizer[Table]):
    network: TableNetwork

    def __init__(
        self, name: str, schema: Schema, vocabulary: Vocabulary, settings: Mapping[str, Any]
    ) -> None:
        self.name, self.schema = name, schema
        self.grounding = GroundingOptions.pick(settings)
        self.features = TableFeatures(schema, vocabulary, TableOptions.pick(settings))
        network = TableNetwork(self.features, name="table_network")
        sample = self.features([TypedRecord(0, {})])
        super().__init__(network, vocabulary, SearchOptions.pick(settings), sample)

    @classmethod
    def untrained(
        cls, name: str, schema: Schema, tables: Sequence[Table], settings: Mapping[str, Any]
    ) -> "NeuralTableSummarizer":
        """A new model whose vocabulary and number codes suit `tables`."""
        options = TableOptions.pick(settings)
        texts = [text for table in tables for text in table.summaries]
        phrases = learn_phrases(map(tokenize, texts), options.phrase_merges)
        vocabulary = Vocabulary.build(map(tokenize, texts), options.vocabulary_size, phrases)
        model = cls(name, schema, vocabulary, settings)
        if model.network.has_thermometer:
            model.network.thermometer.knots.assign(model.features.knots(map(schema.read, tables)))
        return model

    def example(self, source: Table) -> Example:
        return self.features(self.schema.require(source))

    def target(self, summary: str) -> tuple[list[Token], bool]:
        return tokenize(summary), True

    def stored(self) -> StoredModel:
        parts = {"vocabulary": self.vocabulary.to_json()}
        return self._store([self.features.options, self.search], parts, self.weights())

    def panels(self, source: Table, steps: Steps) -> list[Panel]:
        memory, states, _ = self.replay(source, steps)
        records = [self.schema.label(record) for record in self.schema.require(source)]
        words = [token.text for token in flatten(steps)]
        panels = [
            Panel("Record attention", records, words, np.exp(states["log_attention"]).T),
            Panel("Static gate", records, ["gate"], np.exp(memory["log_gates"])[:, None]),
        ]
        if "attribute_weights" in memory:
            names = [attribute.name for attribute in self.schema.attributes]
            panels.insert(
                1, Panel("Attribute attention", records, names, memory["attribute_weights"])
            )
        return panels
