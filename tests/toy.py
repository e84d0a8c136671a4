"""A made-up task: report a shop's sales, and say "low" if its stock is under 50."""

import json
import random
from pathlib import Path

import numpy as np

from tablesum_tf import config
from tablesum_tf.documents.dataset import DocumentDataset
from tablesum_tf.io.tables import TableReader
from tablesum_tf.options import FileOptions
from tablesum_tf.tables.dataset import TableDataset
from tablesum_tf.tables.schema.evidence import find_mixed
from tablesum_tf.tables.schema.inference import infer_schema
from tablesum_tf.tables.schema.normalizer import RawTables
from tablesum_tf.training.run import new_model

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "forecast.csv"
SMALL = {
    "embedding_size": 16,
    "hidden_size": 32,
    "encoder_size": 16,
    "attention_size": 16,
    "overview_size": 16,
    "readout_size": 32,
    "ordinal_steps": 16,
    "batch_size": 32,
    "max_length": 20,
}
ONE_STEP = {"max_steps": 1, "optimizer": "adam"}  # Tracing Muon would take most of the time.


def row(fruit, sold, stock):
    level = "low" if stock < 50 else "fine"
    return {
        "records": [
            {"type": "sales", "item": fruit, "count": sold},
            {"type": "stock", "count": stock},
        ],
        "summary": f"We sold {sold} {fruit}. Stock is {level} ({stock}).",
    }


def rows(count, seed=0, sold=(100, 400)):
    draw = random.Random(seed)
    stocks = [*range(40), *range(60, 100)]
    return [
        row(draw.choice(["figs", "plums", "pears"]), draw.randrange(*sold), draw.choice(stocks))
        for _ in range(count)
    ]


def years(count):
    """Long tables whose `value` is a name, a fraction or money, with two records of one type."""
    draw, tables = random.Random(0), []
    for number in range(count):
        now, before, share = draw.randrange(10**6) / 100, draw.randrange(10**6) / 100, number / 400
        records = [
            {"type": "store", "value": f"Store {number}"},
            {"type": "margin", "value": share},
            {"type": "sales", "period": "this year", "value": now},
            {"type": "sales", "period": "last year", "value": before},
        ]
        text = f"Store {number} is {'up' if now > before else 'down'} at ${now:,.2f}, {share:.1%}."
        tables.append({"records": draw.sample(records, 4), "summary": text})
    return tables


def read_tables(source, reader=None):
    return list((reader or TableReader())(source))


def typed(source, schema=None):
    """The schema, inferred unless it is given, and the tables as a model reads them."""
    tables = read_tables(source)
    raw = RawTables(tables, FileOptions(), find_mixed(tables))
    schema = schema or infer_schema(raw)
    return schema, list(raw.typed(schema, warn=False))


def untrained(name, data, schema=None, preset="cpu", **given):
    """A new network for tables or documents, on Keras."""
    settings = config.resolve(name, preset, given)
    if config.family_of(name) is config.TABLES:
        return new_model(name, TableDataset(data, None, False, settings, given=schema), settings)
    return new_model(name, DocumentDataset(data, None, False, settings), settings)


def randomise(model, spread):
    draw = np.random.default_rng(0)
    for weight in model.backend.network.trainable_weights:
        weight.assign(draw.normal(0, spread, weight.shape))
    return model


def infer(tables):
    return infer_schema(RawTables(tables, FileOptions(), find_mixed(tables)))


def write_jsonl(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), encoding="utf-8")
    return path


def charts(count, seed=0):
    """Long tables of many rows, whose freely worded texts quote the title and the first row."""
    draw, words = (
        random.Random(seed),
        "figs pears plums nuts sold grown kept lost east west".split(),
    )
    tables = []
    for _ in range(count):
        title, size = draw.sample(words, 5), draw.choice([3, 12, 30])
        points = [
            {"type": "point", "label": f"Plot {n}", "value": draw.randrange(100, 999)}
            for n in draw.sample(range(99), size)
        ]
        about = " ".join(title[1:] + draw.sample(words, 2))
        text = "On {about}. {label} has {value}.".format(about=about, **points[0])
        records = [{"type": "title", "title": " ".join(title)}, *points]
        tables.append({"records": records, "summary": text})
    return tables
