import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablesum_tf import TablesumError
from tablesum_tf.datasets.weathergov import COMPASS, SCHEMA
from tablesum_tf.tables.alignment.aligner import Aligner
from tablesum_tf.tables.checking import measures
from tablesum_tf.tables.copying.slots import number_slots
from tablesum_tf.tables.preprocessor import TablePreprocessor
from tablesum_tf.tables.schema.attributes import Category, Integer, Quantity, Range
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import tokenize
from tablesum_tf.text.vocabulary import Vocabulary
from tests.toy import EXAMPLE, infer, read_tables

TIME, MINIMUM, _, _, MODE, *_ = SCHEMA.attributes


def table(*records):
    return read_tables({"records": records})[0]


def bits(attribute, text):
    return "".join(map(str, attribute.encode(text)))


def test_the_papers_time_codes():
    assert [bits(TIME, text) for text in ("6-21", "6-13", "26-30")] == [
        "111100",
        "110000",
        "000001",
    ]


def test_a_point_between_two_directions_sets_the_bits_of_both():
    codes = [MODE.encode(point) for point in COMPASS]
    assert len(set(codes)) == 16
    for between in range(1, 16, 2):
        left, right = codes[between - 1], codes[(between + 1) % 16]
        assert sum(left) == 1
        assert codes[between] == tuple(map(max, left, right))
    assert bits(MODE, "Chc") == "000000000100"


@given(st.integers(-300, 300))
def test_a_number_is_coded_exactly_or_refused(value):
    if abs(value) > 127:
        with pytest.raises(ValueError, match="-127 to 127"):
            MINIMUM.encode(str(value))
    else:
        assert bits(MINIMUM, str(value)) == f"{value < 0:d}{abs(value):07b}"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"type": "humidity", "min": 1}, "unknown record type 'humidity'.*temperature"),
        ({"type": "gust", "min": "calm"}, "record 1, column 'min': 'calm' is not a number"),
        ({"type": "gust", "min": "inf"}, "is not a number"),
        ({"type": "gust", "min": "1_0"}, "is not a number"),
        ({"type": "gust", "min": 127.6}, "outside the range"),
        ({"type": "gust", "min": 128}, "outside the range"),
        ({"type": "windDir", "mode": "up"}, "'up' is not a known value.*NNE"),
        ({"type": "gust", "time": "21-Jul", "min": 1}, "not a known range.*not as a date"),
        ({"type": "gust", "time": "7-21", "min": 1}, "both ends among 6, 9"),
        ({"type": "gust", "time": "6-21"}, "the table is empty"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(record, message):
    with pytest.raises(TablesumError, match=message):
        TablePreprocessor(SCHEMA, {}).read({"records": [record]})


@given(st.permutations(read_tables(EXAMPLE)[0].records))
def test_record_order_and_records_without_values_make_no_difference(records):
    blank = table({"type": "snowChance", "time": "6-21", "mode": "--"}).records
    assert SCHEMA.read((*blank, *records)) == SCHEMA.read(read_tables(EXAMPLE)[0].records)


def test_without_keys_the_order_within_a_type_is_kept():
    ranking = table({"type": "a", "n": 9}, {"type": "a", "n": 1})
    assert [r.cells[0].text for r in infer([ranking]).read(ranking.records)] == ["9", "1"]


def test_case_and_spacing_of_names_make_no_difference():
    (typed,) = SCHEMA.read(table({"Type": "Wind Dir", " MODE": "nnw"}).records)
    assert (SCHEMA.types[typed.type], typed.cells[4].code) == ("windDir", MODE.encode("NNW"))


def test_inference_and_the_stored_form():
    schema = infer(
        [
            table(
                {"type": "a", "hours": "1-3", "n": -9, "price": 2.25, "colour": "red"},
                {"type": "A", "hours": "2-5", "n": 3, "colour": "Red"},
                {"type": "b", "hours": "1-5", "colour": "blue"},
            )
        ]
    )
    assert schema == Schema(
        ["a", "b"],
        [
            Range("hours", [1, 2, 3, 5], open=True, key=True),
            Integer("n", bits=7, largest=9),
            Quantity("price", bits=12, decimals=2, largest=2.25),
            Category("colour", {"blue": [0], "red": [1]}, open=True),
        ],
    )
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema


def test_one_word_turns_a_number_column_into_words_only_with_a_warning(caplog):
    odd = table(*({"type": "a", "n": n} for n in [*range(9), "ten"]))
    assert len(infer([odd]).read(odd.records)) == 10
    assert "'ten' is not a number. So the column is read as text" in caplog.text


def test_unsupported_numbers():
    source = table({"type": "a", "low": -4, "total": 1200, "band": "10-20"})

    def unsupported(text, tolerance, key=False):
        schema = Schema(
            ["a"], [Quantity("low", 7), Quantity("total", 9), Range("band", [10, 20], key=key)]
        )
        typed = dataclasses.replace(source, typed=schema.read(source.records))
        mentions = Aligner(schema, []).align(typed, text, tolerance)
        return [mention.text for mention in measures.unsupported(mentions, text)]

    text = "From -4 to 22, 1,200 in all, 4 by 7pm."
    assert unsupported(text, 0) == ["22", "4"]
    assert unsupported(text, 8) == ["22"]
    assert unsupported("20", 0) == []
    assert unsupported("20", 0, key=True) == ["20"]


def test_a_range_that_often_stands_alone_is_a_value_and_no_key():
    scores = table({"type": "a", "score": "1-3"}, {"type": "b", "score": "2-3", "note": "x"})
    assert len(infer([scores]).read(scores.records)) == 2


def test_numbers_that_would_become_categories_get_a_warning(caplog):
    infer([table(*({"type": "a", "n": n} for n in ("1,400", "3.5", "some")))])
    assert "mostly numbers, but holds 'some' too" in caplog.text


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        ({"kind": "number", "bits": 7.5}, "bits must be"),
        ({"kind": "number", "bits": 2000}, "bits must be"),
        ({"kind": "number", "bits": 7, "decimals": "1"}, "decimals must be"),
        ({"kind": "number", "bits": 7, "key": "no"}, "key must be"),
        ({"kind": "range", "bounds": [9, 3]}, "rising"),
        ({"kind": "category", "values": ["red"]}, "list the bits"),
    ],
)
def test_a_badly_edited_attribute_is_named(attribute, message):
    with pytest.raises(ValueError, match=f"in attribute 'n', .*{message}"):
        Schema.from_json({"types": ["a"], "attributes": [{"name": "n", **attribute}]})


@pytest.mark.parametrize("grouped", [False, True])
def test_a_number_can_be_copied_as_texts_spell_it(grouped):
    source = table({"type": "a", "units": 1234, "price": 1012.5})
    vocabulary = Vocabulary.build([tokenize("9,999" if grouped else "9999")], 10)
    schema = infer([source])
    slots = number_slots(schema, vocabulary, reach=5)
    preprocessor = TablePreprocessor(schema, {"copy_numbers": True}, vocabulary, slots)
    offered = {token.text for token in preprocessor.encode(*preprocessor.read([source])).extension}
    assert {"1,234" if grouped else "1234", "1012.5", "1012.50", "1,012.50"} <= offered
