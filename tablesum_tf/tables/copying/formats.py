"""The ways to write a cell in a text. Each takes the normal cell; empty means "not this one"."""

import dataclasses
import decimal
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from tablesum_tf.data import TypedRecord
from tablesum_tf.tables.schema.dates import date_fields, ordinal_suffix
from tablesum_tf.tables.schema.numbers import plain

EXACT = 15  # As a number of decimals: all that the cell has.
_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth""".split()
NUMBER_WORDS = {
    "word": _CARDINALS,
    "Word": [word.title() for word in _CARDINALS],
    "ordinal word": _ORDINALS,
}
_STORED_NAMES = {"min_decimals": "least", "max_decimals": "most"}  # In forms.json.
_OPTIONAL = ("is_word", "digits")  # Stored only if set, so that the digests of stored formats hold.
_WIDE_ENOUGH = decimal.Context(prec=400)
_ROUNDINGS = {
    "nearest": decimal.ROUND_HALF_EVEN,
    "half up": decimal.ROUND_HALF_UP,
    "down": decimal.ROUND_DOWN,
    "up": decimal.ROUND_UP,
}
ANY_TYPE = -1
NO_TYPE = -2  # For a slot that only keeps a place among a network's weights.


@dataclasses.dataclass(frozen=True)
class Format:
    """If it `is_word`, what it writes is the same token as that word in the vocabulary, so that a
    decoder may copy it or generate it."""

    kind: ClassVar[str]
    is_word: bool = dataclasses.field(default=False, kw_only=True)

    @property
    def is_faithful(self) -> bool:
        """False if what it writes is not the cell's value."""
        return True

    @property
    def is_fragment(self) -> bool:
        """True if a text that has this has not yet named the cell."""
        return False

    def __call__(self, text: str) -> str:
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class NumberFormat(Format):
    """Attributes:
    scale: A power of ten to multiply by: 2 for a percentage, -6 for millions.
    max_decimals: Where to round; -2 is to hundreds.
    min_decimals: Zeros at the end are dropped down to this many decimals.
    rounding: `nearest`, as programs print a float; `half up`, as spreadsheets do; `down`
        or `up`.
    digits: If set, it first rounds to so many significant digits.
    group, mark: What separates thousands, and decimals.
    signed: False leaves the sign to the words, as in "down 8".
    offset: Added first, for texts that only come near their cells.
    spelled: `ordinal`, as in 3rd, or a key of `NUMBER_WORDS`.
    """

    kind = "number"
    scale: int = 0
    min_decimals: int = 0
    max_decimals: int = EXACT
    rounding: str = "nearest"
    group: str = ""
    mark: str = "."
    signed: bool = True
    offset: int = 0
    spelled: str = ""
    digits: int = 0

    @property
    def is_faithful(self) -> bool:
        return not self.offset

    def __call__(self, text: str) -> str:
        value = float(text) + self.offset
        whole, _, decimals = self._digits(abs(value)).partition(".")
        decimals = decimals.rstrip("0").ljust(self.min_decimals, "0")
        sign = "-" if self.signed and value < 0 and (whole + decimals).strip("0") else ""
        if self.spelled:
            return "" if sign or decimals else self._spell(int(whole))
        whole = f"{int(whole):,}".replace(",", self.group) if self.group else whole
        return sign + whole + (self.mark + decimals if decimals else "")

    def _digits(self, size: float) -> str:
        size = min(size * 10**self.scale if self.scale > 0 else size / 10**-self.scale, 1e300)
        mode = _ROUNDINGS[self.rounding]
        if self.digits:
            size = float(decimal.Context(self.digits, mode).create_decimal(plain(size)))
        if self.max_decimals == EXACT:
            return plain(size)
        if self.rounding == "nearest":
            return (
                f"{size:.{self.max_decimals}f}"
                if self.max_decimals >= 0
                else f"{round(size, self.max_decimals):.0f}"
            )
        step = decimal.Decimal(1).scaleb(-self.max_decimals)
        return f"{decimal.Decimal(plain(size)).quantize(step, mode, _WIDE_ENOUGH):f}"

    def _spell(self, number: int) -> str:
        if self.spelled == "ordinal":
            return f"{number}{ordinal_suffix(number)}"
        words = NUMBER_WORDS[self.spelled]
        return words[number] if number < len(words) else ""


@dataclasses.dataclass(frozen=True)
class TextFormat(Format):
    """The cell in a `case`, or with `split` only that `part` of it; -1 is the last."""

    kind = "text"
    case: str = ""
    split: str = ""
    part: int = 0

    @property
    def is_fragment(self) -> bool:
        return self.is_word or self.case == "initial" or (self.part != 0 and self.split != " ")

    def __call__(self, text: str) -> str:
        if self.split:
            parts = [part.strip() for part in text.split(self.split)]
            text = parts[self.part] if self.part < len(parts) else ""
        if self.case == "title":
            return " ".join(word[:1].upper() + word[1:].lower() for word in text.split(" "))
        if self.case == "capital":
            return text[:1].upper() + text[1:]
        if self.case == "initial":
            return text[:1]
        if self.case == "spaced":
            return text.replace("_", " ")
        return text.lower() if self.case == "lower" else text.upper() if self.case else text


@dataclasses.dataclass(frozen=True)
class DateFormat(Format):
    """`pattern` has the names of `date_fields` in braces."""

    kind = "date"
    pattern: str = ""

    def __call__(self, text: str) -> str:
        fields = date_fields(text)
        return "".join(fields.get(piece, piece) for piece in self.pieces())

    def pieces(self) -> list[str]:
        """Field names and the signs between them."""
        return [piece for piece in self.pattern.replace("{", "}").split("}") if piece]


class Slot(NamedTuple):
    """One way to write the cells of one attribute, in records of one `type` or of any."""

    attribute: int
    format: Format
    type: int = ANY_TYPE

    def serves(self, record: TypedRecord) -> bool:
        return self.type in (ANY_TYPE, record.type)

    def to_json(self) -> dict[str, Any]:
        fields = {
            _STORED_NAMES.get(name, name): value
            for name, value in vars(self.format).items()
            if value or name not in _OPTIONAL
        }
        if self.type != ANY_TYPE:
            fields["type"] = self.type
        return {"attribute": self.attribute, "kind": self.format.kind, **fields}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> "Slot":
        names = {stored: name for name, stored in _STORED_NAMES.items()}
        fields = {names.get(name, name): value for name, value in entry.items()}
        kinds = {kind.kind: kind for kind in (NumberFormat, TextFormat, DateFormat)}
        kind = kinds[fields.pop("kind")]
        attribute, record_type = fields.pop("attribute"), fields.pop("type", ANY_TYPE)
        return cls(attribute, kind(**fields), record_type)


class Offer(NamedTuple):
    """A text that a decoder may copy, with the numbers of the record and slot that give it."""

    record: int
    slot: int
    text: str


@functools.lru_cache(maxsize=1 << 14)
def _write(cell_format: Format, text: str) -> str:
    return cell_format(text)


class Formats:
    """All of a model's slots.

    A near number is one that may lie a little from its cell. Its slots are for one record type, and
    differ only in their offsets.

    Attributes:
        near_offsets: The offset of each slot of a near number, by the slot's number.
        reach: The largest of those.
    """

    def __init__(self, slots: Sequence[Slot] = ()) -> None:
        self.slots = list(slots)
        self.mark = next((s.format.mark for s in slots if isinstance(s.format, NumberFormat)), ".")
        self._by_attribute: dict[int, list[int]] = {}
        for number, slot in enumerate(slots):
            self._by_attribute.setdefault(slot.attribute, []).append(number)
        near = {
            _without_offset(slot)
            for slot in slots
            if slot.type != ANY_TYPE and not slot.format.is_word and not slot.format.is_faithful
        }
        self.near_offsets = {
            number: slot.format.offset
            for number, slot in enumerate(slots)
            if isinstance(slot.format, NumberFormat) and _without_offset(slot) in near
        }
        self.reach = max(map(abs, self.near_offsets.values()), default=0)
        self.slots_for = functools.cache(self._slots_for)
        self._offered_slots = functools.cache(self._find_offered_slots)

    def _slots_for(self, record_type: int, index: int) -> list[int]:
        """The numbers of those that write an attribute in a type of record."""
        numbers = self._by_attribute.get(index, ())
        return [n for n in numbers if self.slots[n].type in (ANY_TYPE, record_type)]

    def _find_offered_slots(self, record_type: int, index: int) -> list[tuple[int, Format]]:
        return [
            (number, self.slots[number].format)
            for number in self.slots_for(record_type, index)
            if not self.slots[number].format.is_word and number not in self.near_offsets
        ]

    def offers(self, records: Sequence[TypedRecord]) -> Iterator[Offer]:
        """All copies but words and near numbers."""
        for row, record in enumerate(records if self.slots else ()):
            for index, cell in record.cells.items():
                for number, cell_format in self._offered_slots(record.type, index):
                    if text := cell.text and _write(cell_format, cell.text):
                        yield Offer(row, number, text)

    def near_offset(self, record: TypedRecord, index: int, written: str) -> int | None:
        """That of the near number which spells a cell so, if any does."""
        for number in self.slots_for(record.type, index) if self.near_offsets else ():
            is_near = number in self.near_offsets
            if is_near and _write(self.slots[number].format, record.cells[index].text) == written:
                return self.near_offsets[number]
        return None

    def shown_as(self, number: int, tolerance: float) -> Format:
        """A slot's format; but a near number keeps its offset only within `tolerance`."""
        slot = self.slots[number]
        if abs(self.near_offsets.get(number, 0)) > tolerance:
            slot = _without_offset(slot)
        return slot.format


def _without_offset(slot: Slot) -> Slot:
    if not isinstance(slot.format, NumberFormat):
        return slot
    return slot._replace(format=dataclasses.replace(slot.format, offset=0))
