"""Wrote tiny table models of format 2, and what they wrote then. Never write them again."""

from pathlib import Path

import tablesum_tf
from tests.make_released_fixtures import TABLE_SETTINGS, record, stall_rows, tide_tables, train

FOLDER = Path(__file__).parent / "fixtures" / "format-2"


def main():
    network = {"max_steps": 250, "backend": "keras", **TABLE_SETTINGS}
    train(FOLDER / "near-numbers", tide_tables(400, seed=0), **network)
    record(FOLDER / "near-numbers", tide_tables(6, seed=1), backend="keras")
    train(FOLDER / "taught", stall_rows(20, seed=0), **network)
    rows = stall_rows(6, seed=1)
    record(FOLDER / "taught", [*rows, rows[0] | {"figs": None}], backend="keras")
    tablesum_tf.train(stall_rows(20, seed=0), FOLDER / "template" / "model", model="template")
    record(FOLDER / "template", rows)


if __name__ == "__main__":
    main()
