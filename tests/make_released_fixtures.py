"""Wrote tiny models with release 0.2.0 (commit 48bda36), and what that release writes with them.

They stand for what users have stored: never write them again. This file was run as a script, with
that release on PYTHONPATH. A folder holds its `model`, the input `rows.jsonl`, and the rows of
`summarize_rows` in `expected*.json`.
"""

import random
import shutil
import sys
from pathlib import Path

import tablesum_tf
from experiments import business
from tablesum_tf.io import files
from tests import toy

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
TABLE_SETTINGS = {
    "model": "mham_plus",
    "embedding_size": 8,
    "hidden_size": 16,
    "encoder_size": 8,
    "attention_size": 8,
    "overview_size": 8,
    "readout_size": 16,
    "ordinal_steps": 6,
    "learning_rate": 0.03,
    "validate_every": 1000,
}


def tide_tables(count, seed):
    """Long tables whose texts miss their cells by up to 3."""
    draw, tables = random.Random(seed), []
    for _ in range(count):
        depth, flow = draw.randrange(50, 200), draw.randrange(250, 400)
        records = [{"type": "tide", "depth": depth}, {"type": "current", "flow": flow}]
        text = f"Depth near {depth + draw.randint(-3, 3)}. Flow about {flow + draw.randint(-3, 3)}."
        tables.append({"records": records, "summary": text})
    return tables


def stall_rows(count, seed):
    """Wide rows whose texts give a total, and a word that changes at a threshold."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        stall = "".join(draw.choices("bcdfgklmnprst", k=5)).capitalize()
        figs, plums = draw.randrange(100, 400), draw.randrange(100, 400)
        stock = draw.choice([*range(40), *range(60, 100)])
        text = f"{stall} sold {figs + plums} in all. Stock is {'low' if stock < 50 else 'fine'}."
        rows.append({"stall": stall, "figs": figs, "plums": plums, "stock": stock, "summary": text})
    return rows


def stories(count, seed):
    """Parsed stories whose summaries leave out an aside."""
    draw, found = random.Random(seed), []
    for _ in range(count):
        name = "".join(draw.choices("bcdfgklmnprst", k=6)).capitalize()
        thing, colour = draw.choice(["coin", "key", "map"]), draw.choice(["grey", "red", "brown"])
        rest = f"found a {thing} under the old bridge near the mill on Monday"
        verb_phrase = f"""(VP (VBD found) (NP (DT a) (NN {thing}))
            (PP (IN under) (NP (DT the) (JJ old) (NN bridge)))
            (PP (IN near) (NP (DT the) (NN mill))) (PP (IN on) (NP (NNP Monday))))"""
        parsed = [
            (
                f"Farmer {name}, who owns a {colour} tractor, {rest}.",
                f"""(S1 (S (NP (NP (NNP Farmer) (NNP {name})) (, ,) (SBAR (WHNP (WP who))
                (S (VP (VBZ owns) (NP (DT a) (JJ {colour}) (NN tractor))))) (, ,))
                {verb_phrase} (. .)))""",
            ),
            (
                "Heavy rain fell for many hours.",
                """(S1 (S (NP (JJ Heavy) (NN rain))
                (VP (VBD fell) (PP (IN for) (NP (JJ many) (NNS hours)))) (. .)))""",
            ),
            (
                "Most shops stayed open until six.",
                """(S1 (S (NP (JJS Most) (NNS shops))
                (VP (VBD stayed) (ADJP (JJ open)) (PP (IN until) (NP (CD six)))) (. .)))""",
            ),
        ]
        draw.shuffle(parsed)
        found.append(
            {
                "article": " ".join(sentence for sentence, _ in parsed),
                "highlights": f"Farmer {name} {rest}",
                "trees": [" ".join(tree.split()) for _, tree in parsed],
            }
        )
    return found


def write_computed_outputs(folder):
    """For the model in `computed`, which was stored before."""
    rows = business.rows("channels", 6, test=True)
    record(folder, rows, model=FOLDER / "computed")
    gaps = [{name: None} for name in ("branch", "online", "retail", "wholesale", "last year")]
    gaps += [{"last year": "n/a"}]
    with_gaps = [row | gap for row, gap in zip(rows, gaps, strict=True)]
    toy.write_jsonl(folder / "gaps.jsonl", with_gaps)
    written = tablesum_tf.load(FOLDER / "computed").summarize_rows(folder / "gaps.jsonl")
    files.write_json(folder / "expected-gaps.json", written)


def write_near_numbers(folder):
    train(folder, tide_tables(400, seed=0), max_steps=250, **TABLE_SETTINGS)
    record(folder, tide_tables(8, seed=1), "expected-tolerance-0.json", tolerance=0)
    record(folder, tide_tables(8, seed=1), "expected-tolerance-5.json", tolerance=5)


def write_resumable(folder):
    data = toy.write_jsonl(folder / "train.jsonl", stall_rows(100, seed=0))
    train(folder, data, keep_checkpoint=True, max_steps=250, backend="keras", **TABLE_SETTINGS)
    record(folder, stall_rows(6, seed=1), backend="keras")


def write_nocopy_cells(folder):
    rows = toy.rows(100)
    train(folder, rows, max_steps=250, copy_cells=False, **TABLE_SETTINGS)
    record(folder, toy.rows(6, seed=1))


def write_compressive(folder):
    sizes = {"embedding_size": 6, "hidden_size": 8, "vocabulary_size": 50}
    budget = {"learning_rate": 0.03, "max_steps": 150, "validate_every": 1000}
    train(folder, stories(80, seed=0), model="compressive", **sizes, **budget)
    articles = [{"article": story["article"]} for story in stories(4, seed=1)]
    record(folder, articles)
    record(folder, articles, "expected-nocut.json", cut=False)


def train(folder, data, keep_checkpoint=False, **settings):
    tablesum_tf.train(data, folder / "model", **settings)
    shutil.rmtree(folder / "model" / "logs")
    (folder / "model" / "training" / "lock").unlink(missing_ok=True)
    if not keep_checkpoint:
        shutil.rmtree(folder / "model" / "training")


def record(folder, rows, name="expected.json", model=None, **settings):
    source = toy.write_jsonl(folder / "rows.jsonl", rows)
    written = tablesum_tf.load(model or folder / "model", **settings).summarize_rows(source)
    files.write_json(folder / name, written)


WRITERS = {
    "computed-outputs": write_computed_outputs,
    "near-numbers": write_near_numbers,
    "resumable": write_resumable,
    "nocopy-cells": write_nocopy_cells,
    "compressive": write_compressive,
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        (FOLDER / name).mkdir()  # Fails for a fixture that is there.
        WRITERS[name](FOLDER / name)
