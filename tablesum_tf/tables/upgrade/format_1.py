"""Brings a table model of format 1, from releases 0.1 and 0.2, up to date as it loads."""

import dataclasses
import datetime
from collections.abc import Mapping
from typing import Any

from tablesum_tf.data import digest
from tablesum_tf.modeling.folder import StoredModel
from tablesum_tf.options import TableOptions
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.checking.profile import Profile, Usual
from tablesum_tf.tables.copying.conditions import Condition
from tablesum_tf.tables.copying.formats import NumberFormat, Slot
from tablesum_tf.tables.copying.slots import number_slots, with_fixed_decimals
from tablesum_tf.tables.copying.threshold_learning import threshold_condition
from tablesum_tf.tables.schema.attributes import Date, Number, Quantity
from tablesum_tf.tables.schema.formulas import reference
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.tables.upgrade.near_words import NearWords
from tablesum_tf.text.vocabulary import Vocabulary

_MOSTLY_INEXACT = 0.8  # The `min_confidence` of a model whose texts varied in their wording.
_MAX_DECIMALS = 4  # A schema records no more, so the cells may have had more.
_DAYS = datetime.date(2020, 2, 3).toordinal(), datetime.date(2029, 11, 27).toordinal()


def upgraded(stored: StoredModel) -> StoredModel:
    """Any other model is returned as it is. Parts whose content changes get new names, so that a
    resumed run overwrites none that its folder's `config.json` still lists."""
    config = stored.config
    if config["family"] != "tables" or config["format_version"] > 1:
        return stored
    parts, settings = dict(stored.parts), dict(config["settings"])
    schema, options = Schema.from_json(parts["schema"]), TableOptions.pick(settings)
    slots = list(map(Slot.from_json, parts.pop("forms", ())))
    profile = parts.pop("profile", None)
    if settings.get("min_confidence") == _MOSTLY_INEXACT:
        settings["min_confidence"] = 0.0
    if options.checklist:
        settings["free_text"] = True
    else:
        slots = [_with_training_decimals(schema, slot) for slot in slots]
    if near_words := _near_words(slots, profile or {}):
        parts["nearwords"] = dataclasses.asdict(near_words)
    if options.copy_numbers and not options.copy_cells:
        vocabulary = Vocabulary.from_json(parts["vocabulary"])
        slots = number_slots(schema, vocabulary, options.copy_reach)
        # Its graphs take other inputs, and another digest marks them as stale.
        config = {**config, "parts": {**config["parts"], "formats": digest(len(slots))}}
    parts["formats"] = [slot.to_json() for slot in slots]
    thresholds = parts.pop("thresholds", ())
    parts["conditions"] = [_condition(schema, entry).to_json() for entry in thresholds]
    if profile:
        parts["usual"] = _profile(profile).to_json()
        parts["contexts"] = Aligner.contexts_of_constants(list(map(tuple, profile["constants"])))
    elif "vocabulary" in parts:
        parts["usual"] = _guessed_profile(schema).to_json()
    return StoredModel({**config, "settings": settings}, parts, stored.weights)


def _with_training_decimals(schema: Schema, slot: Slot) -> Slot:
    attribute = schema.attributes[slot.attribute]
    if isinstance(attribute, Quantity) and attribute.decimals < _MAX_DECIMALS:
        return with_fixed_decimals(slot, attribute.decimals)
    return slot


def _near_words(slots: list[Slot], profile: Mapping[str, Any]) -> NearWords | None:
    formats = (slot.format for slot in slots if slot.format.is_word)
    reach = max((f.offset for f in formats if isinstance(f, NumberFormat)), default=0)
    return NearWords(reach, profile.get("sources", {}), profile.get("meant", {})) if reach else None


def _condition(schema: Schema, threshold: Mapping[str, Any]) -> Condition:
    def operand(label: str, index: int) -> str:
        attribute = schema.attributes[index]
        if schema.wide or attribute.formula:
            return reference(attribute.name)
        return f"first({reference(label, attribute.name)})"

    formula, sign = operand(*threshold["first"]), threshold["operator"]
    if sign:
        formula += f" {sign} {operand(*threshold['second'])}"
    return threshold_condition(
        formula,
        threshold["at"],
        is_inclusive=threshold["inclusive"],
        is_date=not sign and isinstance(schema.attributes[threshold["first"][1]], Date),
        is_checked="checked" in threshold,
        unsettled=threshold.get("unsettled", ()),
    )


def _profile(stored: Mapping[str, Any]) -> Profile:
    cells = {}
    for kind, index, is_filled, is_stated, low, high, signs, *rest in stored["cells"]:
        cells[kind, index] = Usual(
            is_filled,
            is_stated,
            low=low,
            high=high,
            signs=signs,
            was_one=low <= 1 <= high or low <= -1 <= high,
            has_known_words=any(rest),
        )
    return Profile(
        cells=cells,
        types=stored["types"],
        wording_numbers=sorted({number for _, number in stored["constants"]}),
        max_repeats=stored["max_repeats"],
        doubled_words=stored["doubled"],
        common_names=stored["names"] or (),
        words_needing_a_cell=stored.get("bound", ()),
    )


def _guessed_profile(schema: Schema) -> Profile:
    """Release 0.1 recorded nothing of its training data. Any blank in a row may be a gap."""
    cells = {}
    for index in schema.columns if schema.wide else ():
        attribute = schema.attributes[index]
        low, high = _DAYS if isinstance(attribute, Date) else (0.0, 0.0)
        if isinstance(attribute, Number):
            high = getattr(attribute, "largest", 0) or attribute.limit
        cells[index, index] = Usual(is_filled=True, low=low, high=high)
    return Profile(cells, [kind for kind, _ in cells], may_know_blanks=True)
