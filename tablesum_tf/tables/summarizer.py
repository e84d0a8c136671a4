"""What the table models share. No TensorFlow."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.files import PathLike
from tablesum_tf.modeling.example import Arrays
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.modeling.summarizer import Steps, Summarizer, flatten
from tablesum_tf.options import Options, option
from tablesum_tf.readers.documents import holds_documents
from tablesum_tf.readers.tables import read_tables
from tablesum_tf.readers.values import Table, fold
from tablesum_tf.tables.attributes import list_choices
from tablesum_tf.tables.grounding import unsupported_numbers
from tablesum_tf.tables.schema import Schema
from tablesum_tf.text.tokens import Token, detokenize


@dataclasses.dataclass(frozen=True)
class GroundingOptions(Options):
    tolerance: float = option(0.0, "How far a written number may lie from a cell that backs it.")


class TableSummarizer(Summarizer[Table]):
    metric = "bleu"
    schema: Schema
    grounding: GroundingOptions

    def read(self, source: Any) -> list[Table]:
        try:
            tables = read_tables(source)
        except TablesumError:
            if isinstance(source, str | os.PathLike) and _are_documents(source):
                raise TablesumError(
                    f"{source} holds documents, and this model is for tables. Name one that was "
                    "trained on documents with --model_dir."
                ) from None
            raise
        warn_of_columns(self.schema, tables)
        return tables

    def text(self, source: Table, steps: Steps) -> str:
        return detokenize(flatten(steps))

    def score(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
        from tablesum_tf.metrics.bleu import corpus_bleu

        return {"bleu": corpus_bleu(texts, references)}

    def details(self, source: Table, tokens: Sequence[Token]) -> dict[str, Any]:
        keys = [fold(self.schema.attributes[index].name) for index in self.schema.keys]
        return {"unsupported": unsupported_numbers(source, tokens, self.grounding.tolerance, keys)}

    def _store(self, groups: list[Options], parts: dict[str, Any], weights: Arrays) -> StoredModel:
        settings = {k: v for group in [*groups, self.grounding] for k, v in group.to_json().items()}
        config = {"family": "tables", "model": self.name, "settings": settings}
        return StoredModel(config, {"schema": self.schema.to_json(), **parts}, weights)


def _are_documents(path: PathLike) -> bool:
    with contextlib.suppress(TablesumError):
        return holds_documents(path)
    return False


def warn_of_columns(schema: Schema, tables: Sequence[Table]) -> None:
    """Says which columns go unread, and which attributes no record gives."""
    given = {name for table in tables for record in table.records for name in record.cells}
    known = {fold(attribute.name): attribute.name for attribute in schema.attributes}
    if unread := sorted(name for name in given if fold(name) not in known):
        log.warning("Ignoring %s: the model has no such column.", list_choices(unread))
    if absent := [name for key, name in known.items() if key not in set(map(fold, given))]:
        log.warning("No record has a value for %s: missing in every row.", list_choices(absent))
