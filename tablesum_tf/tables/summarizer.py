"""What the table models share. No TensorFlow."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tablesum_tf.errors import TablesumError
from tablesum_tf.modeling.example import Arrays
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Steps, Summarizer, flatten
from tablesum_tf.options import Options, option
from tablesum_tf.readers.documents import holds_documents
from tablesum_tf.readers.options import FileOptions, LayoutOptions
from tablesum_tf.readers.spool import Spool
from tablesum_tf.readers.tables import TableReader
from tablesum_tf.readers.values import Table
from tablesum_tf.tables.forms import Forms
from tablesum_tf.tables.grounding import Backing, unsupported_share
from tablesum_tf.tables.mixed_columns import separate
from tablesum_tf.tables.schema import Schema
from tablesum_tf.tables.tidying import Habits, Tidier
from tablesum_tf.text.tokens import detokenize, tokenize


@dataclasses.dataclass(frozen=True)
class GroundingOptions(Options):
    tolerance: float = option(0.0, "How far a written number may lie from a cell that backs it.")
    strict: bool = option(False, "Keep the search from writing a number that no cell backs.")


def read_for(schema: Schema, layout: LayoutOptions, habits: Habits, source: Any) -> Iterator[Table]:
    """Reads tables of a known schema one by one, and lets `habits` watch them."""
    layout = dataclasses.replace(layout, form="wide" if schema.wide else "long")
    reader = TableReader(layout, habits.options.sheet, [each.name for each in schema.attributes])
    return habits.watching(separate(reader(source), schema.mixed))


class TableSummarizer(Summarizer[Table]):
    metric = "bleu"

    def _set_up(self, schema: Schema, forms: Forms, settings: Mapping[str, Any]) -> None:
        self.schema, self.forms, self.grounding = schema, forms, GroundingOptions.pick(settings)
        self.layout, self._file = LayoutOptions.pick(settings), FileOptions.pick(settings)

    def read(self, source: Any) -> Iterable[Table]:
        habits = Habits(self._file)
        try:
            raw = Spool(read_for(self.schema, self.layout, habits, source))
            tidier = Tidier(self.schema, habits)
            tidier.warn_of_columns()
            tables = Spool(self._checked(map(tidier, raw)))
        except TablesumError:
            if isinstance(source, str | os.PathLike) and holds_documents(source):
                raise TablesumError(
                    f"{source} holds documents, and this model is for tables. Name one that was "
                    "trained on documents with --model_dir."
                ) from None
            raise
        tidier.warn_of_unseen_values()
        return tables

    def _checked(self, tables: Iterable[Table]) -> Iterator[Table]:
        for table in tables:
            self.schema.require(table)
            yield table

    def text(self, source: Table, steps: Steps) -> str:
        return detokenize(flatten(steps))

    def score(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
        from tablesum_tf.metrics.bleu import corpus_bleu

        exact = sum(text in truths for text, truths in zip(texts, references, strict=True))
        return {"bleu": corpus_bleu(texts, references), "exact": 100 * exact / len(texts)}

    def backing(self, source: Table) -> Backing:
        return Backing(source, self.schema, self.forms, self.grounding.tolerance)

    def checks(self, sources: Sequence[Table], texts: Sequence[str]) -> dict[str, float]:
        return {"unsupported": unsupported_share(map(self.backing, sources), texts)}

    def copies(self, sources: Sequence[Table], written: Sequence[Steps]) -> list[list[Any]]:
        """For each summary, its copied texts and their cells."""
        return [[] for _ in sources]

    def details(self, sources: Sequence[Table], written: Sequence[Steps]) -> list[dict[str, Any]]:
        texts = map(self.text, sources, written)
        return [
            {
                "tokens": [token.text for token in tokenize(text)],
                "unsupported": self.backing(source).unsupported(text),
                "copies": copies,
            }
            for source, text, copies in zip(
                sources, texts, self.copies(sources, written), strict=True
            )
        ]

    def _store(self, groups: list[Options], parts: dict[str, Any], weights: Arrays) -> StoredModel:
        groups = [*groups, self.grounding, self.layout]
        settings = {name: value for group in groups for name, value in group.to_json().items()}
        config = {"family": "tables", "model": self.name, "settings": settings}
        return StoredModel(config, {"schema": self.schema.to_json(), **parts}, weights)
