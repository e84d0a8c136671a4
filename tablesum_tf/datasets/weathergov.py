"""The WeatherGov corpus (Liang, Jordan and Klein, 2009): its schema and its published files."""

import json
import zipfile
from importlib import resources
from pathlib import Path

from tablesum_tf.data import Record, Table
from tablesum_tf.errors import TablesumError
from tablesum_tf.tables.schema.attributes import Category, Number, Range
from tablesum_tf.tables.schema.schema import Schema
from tablesum_tf.text.tokens import join_signs

SPLITS = ("paper", "region")
PARTS = ("train", "validation", "test")

COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()
# Eight points set one bit; a point between two of them sets both. The chances follow, one-hot.
_MODES = {
    **{point: sorted({i // 2, (i + 1) // 2 % 8}) for i, point in enumerate(COMPASS)},
    **{chance: [bit] for bit, chance in enumerate(["SChc", "Chc", "Lkly", "Def"], 8)},
}

SCHEMA = Schema(
    types=(
        "temperature windChill windSpeed windDir gust skyCover precipPotential "
        "thunderChance rainChance snowChance freezingRainChance sleetChance"
    ).split(),
    attributes=[
        Range("time", [6, 9, 13, 17, 21, 26, 30], key=True),
        Number("min", bits=7),
        Number("mean", bits=7),
        Number("max", bits=7),
        Category("mode", _MODES),
        Category.one_hot("mode-bucket-0-100-4", ["0-25", "25-50", "50-75", "75-100"]),
        Category.one_hot("mode-bucket-0-20-2", ["0-10", "10-20"]),
    ],
)
_ATTRIBUTES = {attribute.name for attribute in SCHEMA.attributes}


def read_corpus(archive: Path, test_texts: Path, split: str) -> dict[str, list[Table]]:
    """Reads the three parts of a split. A table's id is its row over train, dev and test."""
    tables: list[Table] = []
    rows: dict[str, list[int]] = {}
    with zipfile.ZipFile(archive) as files:
        for part, folder in zip(PARTS, ("train", "dev", "test"), strict=True):
            name = f"WeatherGov/{folder}/{folder}.combined"
            lines = files.read(name).decode().splitlines()
            if folder == "test":
                texts = [text.strip()[1:-1] for text in test_texts.read_text("utf-8").splitlines()]
            else:
                texts = files.read(f"WeatherGov/{folder}/summaries.txt").decode().splitlines()
            if len(lines) != len(texts):
                raise TablesumError(
                    f"{archive}: expected a text for each of the {len(lines)} tables of {name}, "
                    f"but found {len(texts)}. Download the corpus again."
                )
            rows[part] = list(range(len(tables), len(tables) + len(lines)))
            for row, line, text in zip(rows[part], lines, texts, strict=True):
                tables.append(Table(row, _parse_records(line), (join_signs(text),)))
    if split == "region":
        rows = json.loads((resources.files(__package__) / "region-split.json").read_bytes())
        held_out = {*rows["validation"], *rows["test"]}
        rows["train"] = [row for row in range(len(tables)) if row not in held_out]
    return {part: [tables[row] for row in rows[part]] for part in PARTS}


def _parse_records(line: str) -> tuple[Record, ...]:
    """Reads `type field value ... type ...` by name, not in pairs: a value may be absent."""
    records: list[tuple[str, dict[str, str]]] = []
    field = ""
    for word in line.split():
        if word in SCHEMA.types:
            records.append((word, {}))
        elif word in _ATTRIBUTES:
            field = word
        else:
            records[-1][1][field] = word
    return tuple(Record(*record) for record in records)
