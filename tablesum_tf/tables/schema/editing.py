"""The schema as a person edits it, and as fine-tuning extends it."""

import dataclasses
import json
import os
from collections.abc import Mapping
from typing import Any

from tablesum_tf.data import PathLike, fold
from tablesum_tf.errors import TablesumError
from tablesum_tf.io.streams import open_text
from tablesum_tf.options import LayoutOptions
from tablesum_tf.tables.schema.attributes import KINDS, Attribute, Category, Number, list_choices
from tablesum_tf.tables.schema.inference import Choice, infer_schema, with_formula
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.tables.schema.schema import Schema

_IGNORED = "ignore"
_EXAMPLES = 4


def describe(schema: Schema) -> str:
    """A line for each attribute."""
    columns = [schema.attributes[index] for index in schema.columns]
    width = max(len(each.name) for each in columns)
    lines = [f"  {each.name:<{width}}  {each.kind}{_detail(each)}" for each in columns]
    return "\n".join(lines + [f"  Computed: {a.formula}" for a in schema.attributes if a.formula])


def _detail(attribute: Attribute) -> str:
    if isinstance(attribute, Category):
        return f": {list_choices((f'{value:.30}' for value in attribute.values), _EXAMPLES)}"
    return ", the key" if attribute.key else ""


def editable(schema: Schema) -> str:
    """JSON with only each attribute's name and kind, one a line. Training works out the rest."""
    entries = [
        {"name": each.name, "kind": each.kind, **({"key": True} if each.key else {})}
        for each in map(schema.attributes.__getitem__, schema.columns)
    ]
    computed = [{"name": a.name, "formula": a.formula} for a in schema.attributes if a.formula]
    lists = [
        f' "{key}": ['
        + ",".join(f"\n  {json.dumps(x, ensure_ascii=False)}" for x in items)
        + "\n ]"
        for key, items in (("attributes", entries), ("computed", computed))
    ]
    head: dict[str, Any] = {"form": schema.form} | ({"melted": True} if schema.melted else {})
    head |= {"mixed": schema.mixed} if schema.mixed else {}
    return ",\n".join([json.dumps(head, ensure_ascii=False)[:-1], *lists]) + "}\n"


class SchemaFile:
    """Each attribute is given whole, or by its name and kind alone.

    Attributes:
        lists_formulas: If so, training uses those and looks for no others.
    """

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TablesumError("schema must be the name of a built-in schema, or a file's path.")
        with open_text(path) as stream:
            text = stream.read()
        self._path = path
        try:
            value = json.loads(text)
            melted, self._types = value.get("melted"), value.get("types")
            self.melted = bool(melted)
            self.form = (melted if isinstance(melted, dict) else value).get("form", "long")
            self.wide = self.form == "wide" and not self.melted
            if self.form not in ("wide", "long"):
                raise ValueError("its form must be wide or long")
            self.mixed = [name.strip() for name in value.get("mixed", ())]
            listed = [*value["attributes"], *value.get("computed", ())]
            computed = [each for each in listed if "formula" in each]
            self._formulas = [
                (each.get("name", each["formula"]), each["formula"]) for each in computed
            ]
            if not all(isinstance(text, str) for pair in self._formulas for text in pair):
                raise ValueError("a computed value's name and formula must be text")
            self.lists_formulas = "computed" in value or bool(computed)
            self._entries = [e for e in listed if e not in computed and e["kind"] != _IGNORED]
            self._chosen = {fold(entry["name"]): _choice(entry) for entry in self._entries}
            if not 0 < len(self._entries) == len(self._chosen):
                raise ValueError("it needs at least one attribute, and each only once")
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise self._invalid(error) from error

    def _invalid(self, error: Exception) -> TablesumError:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        return TablesumError(
            f"{self._path} is not a valid schema: {cause}. Start from a trained model's "
            f"editable-schema.json. The kinds are {', '.join([*KINDS, _IGNORED])}."
        )

    def complete(self, raw: RawTables, layout: LayoutOptions | None = None) -> Schema:
        """`layout` links the rows, for formulas that look at other rows."""
        others = {fold(name): "text" for name in raw.shown}
        inferred = infer_schema(raw, {**others, **self._chosen})
        attributes = []
        for entry in self._entries:
            choice, index = self._chosen[fold(entry["name"])], inferred.index_of(entry["name"])
            if isinstance(choice, Attribute):
                attributes.append(choice)
            elif index is None:
                raise TablesumError(
                    f"{self._path} names {entry['name']!r}, and the data has no such column with "
                    "values. Correct the name, or remove it."
                )
            else:
                key = entry.get("key") is True
                attributes.append(dataclasses.replace(inferred.attributes[index], key=key))
        try:
            types = inferred.types if self._types is None else self._types
            types = [name for name in types if name not in dict(self._formulas)]
            schema = Schema.of_columns(attributes) if self.wide else Schema(types, attributes)
        except (TypeError, ValueError) as error:
            raise self._invalid(error) from error
        schema = schema.with_rows(layout) if layout else schema
        tables = list(raw.typed(schema, warn=False)) if self._formulas else []
        for name, formula in self._formulas:
            try:
                schema = with_formula(schema, name, formula, tables)
            except ValueError as error:
                raise TablesumError(f"{self._path}: {error}. Correct it, or remove it.") from error
        return schema


def _choice(entry: Mapping[str, Any]) -> Choice:
    """Fields of other kinds are passed over, so that only `kind` need be edited."""
    kind = KINDS[entry["kind"]]
    fields = {field.name for field in dataclasses.fields(kind)}
    every = {field.name for each in KINDS.values() for field in dataclasses.fields(each)}
    if unknown := sorted(entry.keys() - every - {"kind"}):
        raise KeyError(unknown[0])
    given = {name: value for name, value in entry.items() if name in fields}
    is_partial = given.keys() <= {"name", "key"} or (
        issubclass(kind, Number) and "bits" not in given
    )
    return kind.kind if is_partial else kind(**given)


def extended(base: Schema, raw: RawTables) -> Schema:
    """`base` with the new types, columns and category values after its own, so that each of its
    weights keeps its meaning."""
    known = {name: base.index_of(name) for name in raw.shown}
    chosen: dict[str, Choice] = {
        fold(name): "category" if isinstance(base.attributes[index], Category) else "text"
        for name, index in known.items()
        if index is not None
    }
    found = infer_schema(raw, chosen)
    attributes = list(base.attributes)
    for new in found.attributes:
        if (index := base.index_of(new.name)) is None:
            attributes.append(new)
        elif isinstance(old := attributes[index], Category) and isinstance(new, Category):
            unseen = [value for value in new.values if fold(value) not in old.spellings]
            bits = {value: [bit] for bit, value in enumerate(unseen, old.value_bits)}
            attributes[index] = dataclasses.replace(old, values={**old.values, **bits})
    types = [attribute.name for attribute in attributes] if base.wide else base.types
    return dataclasses.replace(base, types=types, attributes=attributes).with_types(found.types)
