"""The trained table models: `nhm`, `mham` and `mham_plus`."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tablesum_tf.decoding.options import SearchOptions
from tablesum_tf.modeling.example import Arrays, Example
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.neural import NeuralSummarizer
from tablesum_tf.modeling.summarizer import Panel, Spot, Steps, flatten
from tablesum_tf.readers.values import Table
from tablesum_tf.tables.attributes import list_choices
from tablesum_tf.tables.copying import tokenize_with_copies
from tablesum_tf.tables.features import COPIED, TableFeatures
from tablesum_tf.tables.grounding import WordClasses, warn_of_invented_numbers
from tablesum_tf.tables.network import TableNetwork
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.schema import Schema, TypedRecord
from tablesum_tf.tables.summarizer import TableSummarizer
from tablesum_tf.tables.wording import Wording
from tablesum_tf.text.phrases import learn_phrases
from tablesum_tf.text.tokens import Token, detokenize, locate
from tablesum_tf.text.vocabulary import Vocabulary


class NeuralTableSummarizer(TableSummarizer, NeuralSummarizer[Table]):
    network: TableNetwork

    def __init__(
        self,
        name: str,
        schema: Schema,
        vocabulary: Vocabulary,
        wording: Wording,
        settings: Mapping[str, Any],
    ) -> None:
        self.name = name
        self._set_up(schema, wording.forms, settings)
        self.features = TableFeatures(schema, vocabulary, TableOptions.pick(settings), wording)
        self._word_classes = WordClasses(vocabulary.entries()) if self.grounding.strict else None
        network = TableNetwork(self.features, name="table_network")
        sample = self.features([TypedRecord(0, {})])
        super().__init__(network, vocabulary, SearchOptions.pick(settings), sample)

    @classmethod
    def untrained(
        cls,
        name: str,
        schema: Schema,
        tables: Sequence[Table],
        settings: Mapping[str, Any],
        base: StoredModel | None = None,
    ) -> "NeuralTableSummarizer":
        """A new model whose words, forms and number codes suit `tables`, or `base` grown to."""

        def texts() -> Iterator[list[Token]]:
            for table in tables:
                offers = wording.forms.offers(schema.read(table) if wording.forms.slots else ())
                offered = [offer.text for offer in offers]
                for text in table.summaries:
                    yield list(map(shared, tokenize_with_copies(text, offered)))

        shared = functools.cache(lambda token: token)  # One object for each word saves memory.
        options = TableOptions.pick(settings)
        wording = Wording.learn(schema, tables, options)
        wording = Wording.from_parts(base.parts).grown(wording) if base else wording
        tokenized = list(texts())
        if options.copy_cells:
            warn_of_invented_numbers(tokenized)
        phrases = learn_phrases(tokenized, options.phrase_merges)
        vocabulary = Vocabulary.build(
            tokenized, options.vocabulary_size, phrases, options.least_count
        )
        if base:
            vocabulary = Vocabulary.from_json(base.parts["vocabulary"]).grown(vocabulary)
        model = cls(name, schema, vocabulary, wording, settings)
        if model.network.has_thermometer:
            model.network.thermometer.knots.assign(model.features.knots(map(schema.read, tables)))
        if base:
            model.inherit(base.weights)
        return model

    def example(self, source: Table) -> Example:
        return self.features(self.schema.require(source))

    def target(self, example: Example, summary: str) -> tuple[list[Token], bool]:
        offered = (token.text for token in example.extension if token.copied)
        return tokenize_with_copies(summary, offered), True

    def training_arrays(self, source: Table, summary: str) -> Arrays:
        arrays = super().training_arrays(source, summary)
        if self.network.embeds_copies:
            targets = set(arrays["targets"].tolist())
            cells = zip(arrays["copy_cells"].tolist(), arrays["copy_ids"].tolist(), strict=True)
            for (record, slot), (word,) in cells:
                if word in targets:
                    row = self.features.row_of(record)
                    arrays["present"][row, self.features.slots[slot]] = COPIED
        return arrays

    def search_arrays(self, source: Table, example: Example) -> Arrays:
        if self._word_classes is None:
            return example.arrays
        classes = self._word_classes(self.backing(source), example.extension)
        return {**example.arrays, "word_classes": classes}

    def stored(self) -> StoredModel:
        parts = {"vocabulary": self.vocabulary.to_json(), **self.features.wording.to_parts()}
        return self._store([self.features.options, self.search], parts, self.weights())

    def findings(self) -> list[str]:
        found = [each.describe(self.schema) for each in self.features.wording.thresholds]
        return [f"The wording may turn on {list_choices(found, 8)}."] if found else []

    def copies(self, sources: Sequence[Table], written: Sequence[Steps]) -> list[list[Any]]:
        if not self.features.slots:
            return super().copies(sources, written)
        examples = list(map(self.example, sources))
        origins = self.origins(examples, written)
        return [list(each) for each in map(self._copies, sources, examples, written, origins)]

    def _copies(
        self, source: Table, example: Example, steps: Steps, positions: Sequence[int]
    ) -> Iterator[dict[str, Any]]:
        tokens, records = flatten(steps), self.schema.require(source)
        spans = locate(tokens, detokenize(tokens))
        for token, (start, end), position in zip(tokens, spans, positions, strict=True):
            if position >= 0:
                record, index = self.features.cell_at(example, position)
                label = {} if self.schema.wide else {"record": self.schema.label(records[record])}
                yield {
                    **{"text": token.text, "start": start, "end": end, **label},
                    "column": self.schema.attributes[index].name,
                    "value": str(records[record].cells[index].text),
                }

    def spots(self, source: Table) -> list[Spot]:
        names = [attribute.name for attribute in self.schema.attributes]
        return [
            Spot(
                self.schema.label(record),
                [("" if self.schema.wide else names[i], c.text) for i, c in record.cells.items()],
            )
            for record in self.schema.require(source)
        ]

    def cell_at(self, source: Table, position: int) -> tuple[int, int]:
        record, index = self.features.cell_at(self.example(source), position)
        return record, list(self.schema.require(source)[record].cells).index(index)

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
