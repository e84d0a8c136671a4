"""What a model takes from its training texts before any weight is trained."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tablesum_tf.readers.values import Table
from tablesum_tf.tables.attributes import Number
from tablesum_tf.tables.copying import tokenize_with_copies
from tablesum_tf.tables.form_learning import learn_forms
from tablesum_tf.tables.forms import Forms, Slot
from tablesum_tf.tables.options import TableOptions
from tablesum_tf.tables.sampling import sample
from tablesum_tf.tables.schema import Schema, TypedRecord
from tablesum_tf.tables.threshold_learning import MOST_TABLES, learn_thresholds
from tablesum_tf.tables.thresholds import Threshold


@dataclasses.dataclass(frozen=True)
class Wording:
    forms: Forms = dataclasses.field(default_factory=Forms)
    thresholds: Sequence[Threshold] = ()

    @classmethod
    def learn(cls, schema: Schema, tables: Sequence[Table], options: TableOptions) -> "Wording":
        if not options.copy_cells and not options.max_thresholds:
            return cls()
        some = sample(tables, MOST_TABLES)
        pairs = [(schema.read(table), table.summaries[0]) for table in some]
        slots = learn_forms(schema, pairs, options.copy_reach) if options.copy_cells else []
        if not options.copy_numbers:
            slots = [s for s in slots if not isinstance(schema.attributes[s.attribute], Number)]
        forms = Forms(slots)
        texts = [_template(forms, *pair) for pair in pairs]
        records = [records for records, _ in pairs]
        return cls(forms, learn_thresholds(schema, records, texts, options.max_thresholds))

    def grown(self, other: "Wording") -> "Wording":
        """These forms and thresholds in the same places, then those that only `other` has."""
        slots = dict.fromkeys([*self.forms.slots, *other.forms.slots])
        return Wording(
            Forms(list(slots)), list(dict.fromkeys([*self.thresholds, *other.thresholds]))
        )

    def to_parts(self) -> dict[str, Any]:
        parts: dict[str, Sequence[Any]] = {"forms": self.forms.slots, "thresholds": self.thresholds}
        return {name: [each.to_json() for each in part] for name, part in parts.items() if part}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Wording":
        return cls(
            Forms([Slot.from_json(entry) for entry in parts.get("forms", ())]),
            [Threshold.from_json(entry) for entry in parts.get("thresholds", ())],
        )


def _template(forms: Forms, records: Sequence[TypedRecord], summary: str) -> list[str]:
    columns = {each.text: forms.slots[each.slot].attribute for each in forms.offers(records)}
    tokens = tokenize_with_copies(summary, columns)
    return [f" {columns[token.text]}" if token.copied else token.text for token in tokens]
