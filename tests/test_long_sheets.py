"""Templates from made-up sheets that have a row for each record."""

import csv
import datetime
import random

import pytest

import tablesum_tf
from tablesum_tf import TablesumError
from tablesum_tf.io.tables import TableReader

FRUITS = ["figs", "pears", "plums", "limes", "dates"]


def market(number, draw):
    """The records of one day, and its text."""
    day = datetime.date(2026, 1, 1) + datetime.timedelta(days=draw.randint(0, 300))
    crates = dict(zip(draw.sample(FRUITS, 4), draw.sample(range(20, 900), 4), strict=True))
    best = max(crates, key=crates.get)
    rows = [
        {"id": f"m{number}", "day": day.isoformat(), "fruit": fruit, "crates": count}
        for fruit, count in crates.items()
    ]
    text = (
        f"The market was held on {day.day} {day:%B %Y}. "
        f"It sold {sum(crates.values()):,} crates, of which {crates[best]} were {best}."
    )
    return rows, text


def sheet(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def training_sheet(path, repeats_text, **cells):
    draw, rows = random.Random(0), []
    for number in range(10):
        records, text = market(number, draw)
        for at, record in enumerate(records):
            rows.append(record | cells | {"summary": text if repeats_text or at == 0 else ""})
    return sheet(path, rows)


def new_sheet(path, **cells):
    draw = random.Random(1)
    markets = [market(number, draw) for number in range(20)]
    rows = [record | cells for records, _ in markets for record in records]
    return sheet(path, rows), [text for _, text in markets]


@pytest.mark.parametrize(
    ("repeats_text", "cells", "form"),
    [(True, {}, "auto"), (False, {}, "long"), (False, {"type": "stall"}, "auto")],
)
def test_records_need_no_type_and_may_repeat_their_tables_date(repeats_text, cells, form, tmp_path):
    data = training_sheet(tmp_path / "old.csv", repeats_text, **cells)
    tablesum_tf.train(data, tmp_path / "m", model="template", form=form)
    new, texts = new_sheet(tmp_path / "new.csv", **cells)
    assert tablesum_tf.load(tmp_path / "m").summarize(new) == texts


def test_one_text_for_an_ids_rows_is_its_rows_own_and_train_says_so(tmp_path, caplog):
    data = training_sheet(tmp_path / "old.csv", repeats_text=False)
    model = tablesum_tf.train(data, tmp_path / "m", model="template")
    assert "train with --form=long" in caplog.text
    assert len(model.summarize(data)) == 40


def test_a_model_that_knows_types_asks_for_them(tmp_path):
    data = training_sheet(tmp_path / "old.csv", repeats_text=False, type="stall")
    model = tablesum_tf.train(data, tmp_path / "m", model="template")
    with pytest.raises(TablesumError, match="a column 'type'"):
        model.summarize(new_sheet(tmp_path / "new.csv")[0])


def test_records_of_several_tables_that_lack_their_id_are_warned_of(tmp_path):
    data = training_sheet(tmp_path / "old.csv", repeats_text=True)
    model = tablesum_tf.train(data, tmp_path / "m", model="template")
    draw = random.Random(1)
    days = [market(0, draw)[0] for _ in range(2)]
    (alone,), (mixed,) = (model.summarize_rows(rows) for rows in (days[0], days[0] + days[1]))
    assert not alone["warnings"]
    assert "The records differ" in mixed["warnings"][0]["message"]


def test_the_first_of_a_series_is_no_repeated_cell(tmp_path):
    def table(seed):
        values = random.Random(seed).sample(range(100, 999), 5)
        records = [{"type": "day", "day": at, "crates": x} for at, x in enumerate(values, 1)]
        return {
            "records": records,
            "summary": f"It began at {values[0]} and ended at {values[-1]}.",
        }

    model = tablesum_tf.train(list(map(table, range(12))), tmp_path, model="template")
    (row,) = model.summarize_rows([{"records": table(12)["records"]}])
    assert (row["summary"], row["warnings"]) == (table(12)["summary"], [])


def test_a_few_rows_that_were_entered_twice_leave_a_sheet_wide():
    rows = [{"id": at, "crates": at, "hour": 9, "summary": f"It sold {at}."} for at in range(20)]
    tables = list(TableReader()([*rows, *(row | {"hour": 10} for row in rows[:2])]))
    assert len(tables) == 22 and all(table.wide for table in tables)


def test_a_text_that_differs_from_its_copies_is_named(tmp_path):
    data = training_sheet(tmp_path / "old.csv", repeats_text=True)
    data.write_text(data.read_text().replace("market was", "markte was", 1))
    with pytest.raises(TablesumError, match="line 3: this summary differs"):
        list(TableReader()(data))
