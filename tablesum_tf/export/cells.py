"""The attributes' codes, in TensorFlow's ops. Each function takes one column, `(records,)`."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tablesum_tf.export.exported import demand, lower
from tablesum_tf.tables.attributes import (
    Attribute,
    Category,
    Date,
    Number,
    Quantity,
    Range,
    Text,
)

_DAYS_TO_MARCH_OF_YEAR_0 = -306


class Column(NamedTuple):
    """`text` is tidy. Where a cell is missing, the others are of no meaning."""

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
    if isinstance(attribute, Number):
        number = checked(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", "0.5")
        value = tf.strings.to_number(number, tf.float64)
        if not isinstance(attribute, Quantity):
            demand(abs(value) <= attribute.limit, f"Too large for {attribute.name!r}:", texts)
        outline = tf.stack([value < 0, value == 0, abs(value) == 1], axis=1)
        return Column(texts, outline if outlined else _binary(attribute, value), value)
    if isinstance(attribute, Date):
        pattern = r"\d{4}-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])( \d\d:\d\d)?)?"
        parts = date_parts(checked(pattern, "2026-03-05"))
        bits = tf.range(attribute.width)
        code = (bits == parts["month"][:, None] - 1) | (bits == 12 + parts["weekday"][:, None])
        return Column(texts, code, tf.cast(parts["ordinal"], tf.float64))
    if isinstance(attribute, Range):
        ends = tf.strings.split(checked(r"\d+-\d+", "6-21"), "-").to_tensor(shape=[None, 2])
        ends = tf.strings.to_number(ends, tf.int64)
        if not attribute.open:
            known = tf.reduce_all(tf.reduce_any(ends[..., None] == list(attribute.bounds), 2), 1)
            demand(known | (texts == ""), f"Unknown range in {attribute.name!r}:", texts)
        starts = list(attribute.bounds[:-1])
        return Column(texts, (ends[:, :1] <= starts) & (ends[:, 1:] > starts), nothing)
    if isinstance(attribute, Category):
        return Column(*_category(attribute, texts), nothing)
    code = _shape(texts)
    if isinstance(attribute, Text) and attribute.words:
        words = tf.strings.split(lower(texts)).to_tensor()
        code = tf.concat([code, tf.reduce_any(words[..., None] == list(attribute.words), 1)], 1)
    return Column(texts, code, nothing)


def _binary(attribute: Number, value: tf.Tensor) -> tf.Tensor:
    size = tf.round(tf.minimum(abs(value), attribute.limit) * 10**attribute.decimals)
    powers = [1 << bit for bit in reversed(range(attribute.bits))]
    bits = tf.cast(size, tf.int64)[:, None] // powers % 2 == 1
    return tf.concat([((value < 0) & (size > 0))[:, None], bits], axis=1)


def _category(attribute: Category, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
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
