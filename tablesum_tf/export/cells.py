"""A column's codes, and its cells in each format, in TensorFlow's ops. A column is `(records,)`."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tablesum_tf.export.exported import demand, lower
from tablesum_tf.tables.copying.formats import (
    EXACT,
    NUMBER_WORDS,
    DateFormat,
    Format,
    NumberFormat,
    TextFormat,
)
from tablesum_tf.tables.schema import attributes as kinds
from tablesum_tf.tables.schema.attributes import Attribute
from tablesum_tf.tables.schema.dates import MONTHS, WEEKDAYS, ordinal_suffix

_DAYS_TO_MARCH_OF_YEAR_0 = -306


class Column(NamedTuple):
    """`text` is normal. Where a cell is missing, the others are of no meaning."""

    text: tf.Tensor
    code: tf.Tensor  # Booleans, `(records, bits)`.
    value: tf.Tensor  # float64; 0 unless the attribute is measured.


def fold(texts: tf.Tensor) -> tf.Tensor:
    return lower(tf.strings.regex_replace(texts, r"\s", ""))


def read_column(attribute: Attribute, texts: tf.Tensor, outlined: bool) -> Column:
    def checked(pattern: str, filler: str) -> tf.Tensor:
        filled = tf.where(texts == "", filler, texts)
        fits = tf.strings.regex_full_match(filled, pattern)
        demand(fits, f"Write column {attribute.name!r} like {filler}, not", texts)
        return tf.where(fits, filled, filler)

    nothing = tf.zeros_like(texts, tf.float64)
    if isinstance(attribute, kinds.Number):
        number = checked(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", "0.5")
        value = tf.strings.to_number(number, tf.float64)
        if not isinstance(attribute, kinds.Quantity):
            demand(abs(value) <= attribute.limit, f"Too large for {attribute.name!r}:", texts)
        outline = tf.stack([value < 0, value == 0, abs(value) == 1], axis=1)
        return Column(texts, outline if outlined else _binary(attribute, value), value)
    if isinstance(attribute, kinds.Date):
        pattern = r"\d{4}-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])( \d\d:\d\d)?)?"
        parts = date_parts(checked(pattern, "2026-03-05"))
        bits = tf.range(attribute.width)
        code = (bits == parts["month"][:, None] - 1) | (bits == 12 + parts["weekday"][:, None])
        return Column(texts, code, tf.cast(parts["ordinal"], tf.float64))
    if isinstance(attribute, kinds.Range):
        ends = tf.strings.split(checked(r"\d+-\d+", "6-21"), "-").to_tensor(shape=[None, 2])
        ends = tf.strings.to_number(ends, tf.int64)
        if not attribute.open:
            known = tf.reduce_all(tf.reduce_any(ends[..., None] == list(attribute.bounds), 2), 1)
            demand(known | (texts == ""), f"Unknown range in {attribute.name!r}:", texts)
        starts = list(attribute.bounds[:-1])
        return Column(texts, (ends[:, :1] <= starts) & (ends[:, 1:] > starts), nothing)
    if isinstance(attribute, kinds.Category):
        return Column(*_category(attribute, texts), nothing)
    code = _shape(texts)
    if isinstance(attribute, kinds.Text) and attribute.words:
        words = tf.strings.split(lower(texts)).to_tensor()
        code = tf.concat([code, tf.reduce_any(words[..., None] == list(attribute.words), 1)], 1)
    return Column(texts, code, nothing)


def _binary(attribute: kinds.Number, value: tf.Tensor) -> tf.Tensor:
    size = tf.round(tf.minimum(abs(value), attribute.limit) * 10**attribute.decimals)
    powers = [1 << bit for bit in reversed(range(attribute.bits))]
    bits = tf.cast(size, tf.int64)[:, None] // powers % 2 == 1
    return tf.concat([((value < 0) & (size > 0))[:, None], bits], axis=1)


def _category(attribute: kinds.Category, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    names = list(attribute.values)
    same = fold(texts)[:, None] == fold(tf.constant(names))
    known, which = tf.reduce_any(same, axis=1), tf.argmax(same, axis=1)
    codes = [np.isin(range(attribute.value_bits), attribute.values[name]) for name in names]
    code = tf.gather(np.array(codes), which) & known[:, None]
    if not attribute.open:
        demand(known | (texts == ""), f"Unknown value in {attribute.name!r}:", texts)
        return texts, code
    texts = tf.where(known, tf.gather(names, which), texts)
    return texts, tf.concat([_shape(texts), code], axis=1)


def _shape(texts: tf.Tensor) -> tf.Tensor:
    patterns = (".*", "[aeiou].*", ".*s", r".*\.")
    return tf.stack([tf.strings.regex_full_match(texts, f"(?is){p}") for p in patterns], axis=1)


def date_parts(texts: tf.Tensor) -> dict[str, tf.Tensor]:
    """Of ISO dates. `ordinal` counts as `datetime` does, and Monday is weekday 0."""
    template = "2000-01-01 00:00"
    whole = texts + tf.strings.substr(
        tf.fill(tf.shape(texts), template),
        tf.strings.length(texts),
        tf.fill(tf.shape(texts), len(template)),
    )
    spans = {"year": (0, 4), "month": (5, 2), "day": (8, 2), "hour": (11, 2), "minute": (14, 2)}
    parts = {
        name: tf.strings.to_number(tf.strings.substr(whole, *span), tf.int32)
        for name, span in spans.items()
    }
    # Years that start in March have their leap day last.
    year, month = parts["year"] - tf.cast(parts["month"] < 3, tf.int32), (parts["month"] + 9) % 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5
    ordinal = days + parts["day"] + _DAYS_TO_MARCH_OF_YEAR_0
    return {**parts, "ordinal": ordinal, "weekday": (ordinal - 1) % 7}


_MAX_GROUPS, _MAX_DECIMALS = 6, 20
_SUFFIXES = list(map(ordinal_suffix, range(100)))


def apply_format(cell_format: Format, column: Column) -> tf.Tensor:
    if isinstance(cell_format, NumberFormat):
        return _number(cell_format, column.value + cell_format.offset)
    if isinstance(cell_format, DateFormat):
        fields = _date_fields(column.text)
        return tf.strings.join([fields.get(piece, piece) for piece in cell_format.pieces()])
    assert isinstance(cell_format, TextFormat)
    return _text(cell_format, column.text)


def _number(cell_format: NumberFormat, value: tf.Tensor) -> tf.Tensor:
    size = (
        abs(value) * 10**cell_format.scale
        if cell_format.scale > 0
        else abs(value) / 10**-cell_format.scale
    )
    digits = _digits(cell_format, size)
    whole = tf.strings.regex_replace(digits, r"\..*", "")
    decimals = tf.strings.regex_replace(digits, r"^[^.]*\.?", "") + "0" * cell_format.min_decimals
    decimals = tf.strings.regex_replace(
        decimals, rf"^(.{{{cell_format.min_decimals}}}.*?)0*$", r"\1"
    )
    negative = (value < 0) & tf.strings.regex_full_match(digits, ".*[1-9].*") & cell_format.signed
    if cell_format.spelled:
        return tf.where(negative | (decimals != ""), "", _spell(cell_format.spelled, size))
    for _ in range(_MAX_GROUPS if cell_format.group else 0):
        whole = tf.strings.regex_replace(whole, r"^(\d+)(\d{3})", rf"\1{cell_format.group}\2")
    return (
        tf.where(negative, "-", "")
        + whole
        + tf.where(decimals == "", "", cell_format.mark + decimals)
    )


def _rounded(steps: tf.Tensor, rounding: str) -> tf.Tensor:
    """To a whole number. The small factors undo a float's error, as with 1.005."""
    if rounding == "nearest":
        return tf.round(steps)
    if rounding == "up":
        return tf.math.ceil(steps * (1 - 2e-15))
    return tf.floor(steps * (1 + 2e-15) + (0.5 if rounding == "half up" else 0))


def _digits(cell_format: NumberFormat, size: tf.Tensor) -> tf.Tensor:
    if cell_format.digits:
        first = tf.floor(tf.math.log(tf.maximum(size, 1e-30)) / 2.302585092994046 + 1e-13)
        shift = cell_format.digits - 1 - first
        up, down = 10 ** tf.maximum(shift, 0), 10 ** tf.maximum(-shift, 0)
        size = _rounded(size * up / down, cell_format.rounding) * down / up
    if cell_format.max_decimals == EXACT:
        power = tf.floor(tf.math.log(tf.maximum(size, 1e-30)) / 2.302585092994046)
        decimals = tf.clip_by_value(EXACT - 1 - tf.cast(power, tf.int32), 0, _MAX_DECIMALS)
        every = [tf.strings.as_string(size, places) for places in range(_MAX_DECIMALS + 1)]
        return tf.gather(tf.stack(every, axis=1), decimals, batch_dims=1)
    if cell_format.rounding != "nearest":
        steps = size * 10.0**cell_format.max_decimals
        size = _rounded(steps, cell_format.rounding) / 10.0**cell_format.max_decimals
    elif cell_format.max_decimals < 0:
        size = tf.round(size / 10**-cell_format.max_decimals) * 10**-cell_format.max_decimals
    return tf.strings.as_string(size, max(cell_format.max_decimals, 0))


def _spell(style: str, size: tf.Tensor) -> tf.Tensor:
    number = tf.cast(tf.minimum(size, 1e18), tf.int64)
    if style == "ordinal":
        return tf.strings.as_string(number) + tf.gather(_SUFFIXES, number % 100)
    words = NUMBER_WORDS[style]
    return tf.gather([*words, ""], tf.minimum(number, len(words)))


def _date_fields(texts: tf.Tensor) -> dict[str, tf.Tensor]:
    parts = date_parts(texts)
    year, month, day, hour = (parts[name] for name in ("year", "month", "day", "hour"))
    plain = {"yyyy": year, "m": month, "d": day, "H": hour, "h": (hour - 1) % 12 + 1}
    plain["quarter"] = (month + 2) // 3
    padded = {"yy": year % 100, "mm": month, "dd": day, "HH": hour, "MM": parts["minute"]}
    names = {
        "Month": tf.gather(MONTHS, month - 1),
        "Weekday": tf.gather(WEEKDAYS, parts["weekday"]),
    }
    return {
        **{name: tf.strings.as_string(value) for name, value in plain.items()},
        **{name: tf.strings.as_string(value, width=2, fill="0") for name, value in padded.items()},
        **names,
        "Mon": tf.strings.substr(names["Month"], 0, 3),
        "Day": tf.strings.substr(names["Weekday"], 0, 3),
        "dth": tf.strings.as_string(day) + tf.gather(_SUFFIXES, day),
    }


def _text(cell_format: TextFormat, texts: tf.Tensor) -> tf.Tensor:
    if cell_format.split:
        parts = tf.strings.split(texts, cell_format.split)
        chosen = (
            parts[:, -1:]
            if cell_format.part < 0
            else parts[:, cell_format.part : cell_format.part + 1]
        )
        texts = tf.strings.strip(tf.strings.reduce_join(chosen, axis=1))
    if cell_format.case == "title":
        words = tf.ragged.map_flat_values(_capital, tf.strings.split(lower(texts), " "))
        return tf.strings.reduce_join(words, axis=1, separator=" ")
    if cell_format.case == "capital":
        return _capital(texts)
    if cell_format.case == "initial":
        return _initial(texts)
    if cell_format.case == "spaced":
        return tf.strings.regex_replace(texts, "_", " ")
    if cell_format.case:
        return lower(texts) if cell_format.case == "lower" else tf.strings.upper(texts, "utf-8")
    return texts


def _capital(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.upper(_initial(texts), "utf-8") + tf.strings.regex_replace(
        texts, "(?s)^.", ""
    )


def _initial(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(texts, "(?s)^(.).*", r"\1")
