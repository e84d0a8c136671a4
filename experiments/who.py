"""The WHO's weekly regional reports (CURED4NLG): its archive as rows, and a check of figures."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

Row = dict[str, Any]
REGIONS = (
    "Africa",
    "Americas",
    "Eastern Mediterranean",
    "Europe",
    "South-East Asia",
    "Western Pacific",
)
# The first dates of the validation and test parts.
_STARTS = {"train": "", "validation": "2021-03-10", "test": "2021-04-06"}
_NAME = "Reporting Country/Territory/Area"
_COLUMNS = {"cases": "New cases in last 7 days", "deaths": "New deaths in last 7 days"}
_PER = 100_000
_FIGURE = re.compile(r"(?<![\w.])(?<!per )([0-9]+(?:\.[0-9]+)?)( million)?")
# Beyond this share of itself, a number is no rounding of a figure.
_MAX_ROUNDING = 0.1


def parts_of(outer: zipfile.ZipFile) -> dict[str, list[Row]]:
    """Each table gets the week before's figures and the populations."""
    inner = next(name for name in outer.namelist() if name.endswith("dataset/data.zip"))
    archive = zipfile.ZipFile(io.BytesIO(outer.read(inner)))

    def read(ending: str) -> str:
        names = (name for name in archive.namelist() if "__MACOSX" not in name)
        return archive.read(next(name for name in names if name.endswith(ending))).decode()

    lines = csv.reader(io.StringIO(read("population-2020.tsv")), delimiter="\t")
    populations = {line[0]: int(line[-1]) for line in lines if line and line[-1].isdigit()}
    found = (re.search(r"tables/([0-9-]{10})-africa\.tsv$", name) for name in archive.namelist())
    parts: dict[str, list[Row]] = {part: [] for part in _STARTS}
    before: dict[str, Row] = {}
    for date in sorted({match[1] for match in found if match}):
        now: dict[str, Row] = {}
        for region in REGIONS:
            name = f"{date}-{region.lower().replace(' ', '-')}"
            records = list(_records(read(f"tables/{name}.tsv"), region, before, populations))
            now |= {record["name"]: record for record in records}
            records.sort(key=lambda record: record["type"] != "region")
            summary = " ".join(read(f"texts-cleaned/cleaned-{name}.txt").split())
            part = [part for part, start in _STARTS.items() if date >= start][-1]
            parts[part].append({"id": name, "records": records, "summary": summary})
        before = now
    return parts


def _records(
    table: str, region: str, before: dict[str, Row], populations: dict[str, int]
) -> Iterator[Row]:
    for line in csv.DictReader(io.StringIO(table), delimiter="\t"):
        name = line[_NAME]
        record: Row = {"type": "region" if name == region else "country", "name": name}
        for key, column in _COLUMNS.items():
            if re.fullmatch(r"-?[0-9]+", line[column]):
                record[key] = int(line[column])
            if key in before.get(name, {}):
                record[f"{key} last week"] = before[name][key]
        if name in populations and name != region:
            record["population"] = populations[name]
        yield record


def figures_of_the_table(text: str, row: Row) -> list[bool]:
    """For each number: whether it is a count, rate or change of the country named last before it,
    or else of the region. It shares no code with the models."""
    countries = [record for record in row["records"] if record["type"] == "country"]
    (region,) = (record for record in row["records"] if record["type"] == "region")
    verdicts = []
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
        for match in _FIGURE.finditer(sentence):
            before = sentence[: match.start()].lower()
            ends = [
                (_end_of_name(before, country["name"]), len(country["name"]))
                for country in countries
            ]
            last = max(ends, default=(-1, 0))
            record = countries[ends.index(last)] if last[0] >= 0 else region
            scale = 1e6 if match[2] else 1
            values = (value / scale for value in _values(record))
            verdicts.append(any(_is_written_as(value, match[1]) for value in values))
    return verdicts


def _end_of_name(text: str, name: str) -> int:
    short = name.lower().partition(" (")[0].removeprefix("the ")
    at = text.rfind(short)
    return at + len(short) if at >= 0 else -1


def _values(record: Row) -> Iterator[float]:
    for key in _COLUMNS:
        if key not in record:
            continue
        yield record[key]
        if record.get("population"):
            yield _PER * record[key] / record["population"]
        if last := record.get(f"{key} last week"):
            yield abs(100 * (record[key] - last) / last)


def _is_written_as(value: float, written: str) -> bool:
    """Rounded to the nearest; or, if it is a large round number, either way."""
    number, decimals = float(written), len(written.partition(".")[2])
    if abs(value - number) <= 0.5 / 10**decimals + 1e-9:
        return True
    zeros = len(written) - len(written.rstrip("0")) if not decimals else 0
    step = 10.0**zeros if zeros else 0.1 * (decimals == 1 and 1 <= number < 10)
    return abs(value - number) < min(step, _MAX_ROUNDING * number)
