"""`tables/forms.py`, in TensorFlow's ops."""

import tensorflow as tf

from tablesum_tf.export.cells import Column, date_parts
from tablesum_tf.export.exported import lower
from tablesum_tf.tables.dates import MONTHS, WEEKDAYS
from tablesum_tf.tables.forms import (
    EXACT,
    NUMBER_WORDS,
    DateForm,
    Form,
    NumberForm,
    TextForm,
    ordinal_suffix,
)

_MOST_GROUPS, _MOST_DECIMALS = 6, 20
_SUFFIXES = list(map(ordinal_suffix, range(100)))


def write(form: Form, column: Column) -> tf.Tensor:
    if isinstance(form, NumberForm):
        return _number(form, column.value + form.offset)
    if isinstance(form, DateForm):
        fields = _date_fields(column.text)
        return tf.strings.join([fields.get(piece, piece) for piece in form.pieces()])
    assert isinstance(form, TextForm)
    return _text(form, column.text)


def _number(form: NumberForm, value: tf.Tensor) -> tf.Tensor:
    size = abs(value) * 10**form.scale if form.scale > 0 else abs(value) / 10**-form.scale
    digits = _digits(form, size)
    whole = tf.strings.regex_replace(digits, r"\..*", "")
    decimals = tf.strings.regex_replace(digits, r"^[^.]*\.?", "") + "0" * form.least
    decimals = tf.strings.regex_replace(decimals, rf"^(.{{{form.least}}}.*?)0*$", r"\1")
    negative = (value < 0) & tf.strings.regex_full_match(digits, ".*[1-9].*") & form.signed
    if form.spelled:
        return tf.where(negative | (decimals != ""), "", _spell(form.spelled, size))
    for _ in range(_MOST_GROUPS if form.group else 0):
        whole = tf.strings.regex_replace(whole, r"^(\d+)(\d{3})", rf"\1{form.group}\2")
    return tf.where(negative, "-", "") + whole + tf.where(decimals == "", "", form.mark + decimals)


def _digits(form: NumberForm, size: tf.Tensor) -> tf.Tensor:
    if form.most == EXACT:
        power = tf.floor(tf.math.log(tf.maximum(size, 1e-30)) / 2.302585092994046)
        decimals = tf.clip_by_value(EXACT - 1 - tf.cast(power, tf.int32), 0, _MOST_DECIMALS)
        every = [tf.strings.as_string(size, places) for places in range(_MOST_DECIMALS + 1)]
        return tf.gather(tf.stack(every, axis=1), decimals, batch_dims=1)
    if form.rounding != "nearest":
        # The small factor undoes a float's shortfall, as with 1.005.
        steps = size * 10.0**form.most * (1 + 2e-15) + 0.5 * (form.rounding == "half up")
        size = tf.floor(steps) / 10.0**form.most
    elif form.most < 0:
        size = tf.round(size / 10**-form.most) * 10**-form.most
    return tf.strings.as_string(size, max(form.most, 0))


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


def _text(form: TextForm, texts: tf.Tensor) -> tf.Tensor:
    if form.split:
        parts = tf.strings.split(texts, form.split)
        chosen = parts[:, -1:] if form.part < 0 else parts[:, form.part : form.part + 1]
        texts = tf.strings.strip(tf.strings.reduce_join(chosen, axis=1))
    if form.case == "title":
        words = tf.ragged.map_flat_values(_capital, tf.strings.split(lower(texts), " "))
        return tf.strings.reduce_join(words, axis=1, separator=" ")
    if form.case == "capital":
        return _capital(texts)
    if form.case == "initial":
        return _initial(texts)
    if form.case == "spaced":
        return tf.strings.regex_replace(texts, "_", " ")
    if form.case:
        return lower(texts) if form.case == "lower" else tf.strings.upper(texts, "utf-8")
    return texts


def _capital(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.upper(_initial(texts), "utf-8") + tf.strings.regex_replace(
        texts, "(?s)^.", ""
    )


def _initial(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(texts, "(?s)^(.).*", r"\1")
