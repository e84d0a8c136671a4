"""Made-up tables whose columns vary, so that new ones keep coming."""

import itertools
import random

import pytest

import tablesum_tf
from tablesum_tf.loading import restore
from tests import toy

OWNERS = "home birth club shop farm port school mill".split()
FACTS = "town colour river street song motto dish".split()
NAMES = [f"{owner}_{fact}" for owner, fact in itertools.product(OWNERS, FACTS)]


def rows(names, count):
    draw = random.Random(0)
    for name in draw.choices(names, k=count):
        value = "".join(draw.choices("bdklmnaeiou", k=7)).title()
        yield {name: value, "summary": f"The {name.replace('_', ' ')} is {value}."}


def test_a_column_that_training_never_had_is_written_by_its_name(tmp_path):
    model = tablesum_tf.train(
        list(rows(NAMES[1:], 500)), tmp_path / "m", max_steps=120, validate_every=120, **toy.SMALL
    )
    (tmp_path / "new.csv").write_text("id,homeTown,Sea_View\na,Zorvat,\nb,,Quill\n")
    model.write_sheet(tmp_path / "new.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        "a,Zorvat,,The home town is Zorvat.,",
        "b,,Quill,The sea view is Quill.,",
    ]
    again = {"homeTown": "Zorvat", "farm_song": "n/a", "warnings": "Read it."}
    assert model.summarize(again) == ["The home town is Zorvat."]
    tablesum_tf.train(
        list(rows(NAMES, 200)), tmp_path / "n", model="nearest", schema=tmp_path / "m/schema.json"
    )


@pytest.mark.parametrize("count, is_melted", [(len(NAMES), True), (12, False)])
def test_only_many_rare_record_types_are_melted_and_the_schema_file_keeps_that(
    tmp_path, count, is_melted
):
    def long(row):
        (name, value), (_, text) = row.items()
        return {"records": [{"type": name, "value": value}], "summary": text}

    data = list(map(long, rows(NAMES[:count], 300)))
    tablesum_tf.train(data, tmp_path / "a", model="nearest")
    tablesum_tf.train(
        data, tmp_path / "b", model="nearest", schema=tmp_path / "a/editable-schema.json"
    )
    read, new = restore(tmp_path / "b", {}).preprocessor.read, [long(next(rows(["seaView"], 1)))]
    if is_melted:
        assert next(iter(read(new))).records[0].cells["record name"] == "sea view"
    else:
        with pytest.raises(tablesum_tf.TablesumError, match="unknown record type 'seaView'"):
            read(new)
