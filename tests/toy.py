"""A made-up task: report a shop's sales, and say "low" if its stock is under 50."""

import json
import random
from pathlib import Path

from tablesum_tf.readers.options import FileOptions
from tablesum_tf.readers.tables import read_tables
from tablesum_tf.tables.inference import infer_schema
from tablesum_tf.tables.mixed_columns import find_mixed, separate
from tablesum_tf.tables.tidying import Habits, Tidier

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


def tidy(source, schema=None):
    """The schema, inferred unless it is given, and the tidy tables."""
    habits = Habits(FileOptions())
    tables = read_tables(source)
    tables = list(habits.watching(separate(tables, find_mixed(tables))))
    schema = schema or infer_schema(tables, habits)
    return schema, list(map(Tidier(schema, habits), tables))


def infer(tables):
    return tidy(tables)[0]


def write_jsonl(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), encoding="utf-8")
    return path
