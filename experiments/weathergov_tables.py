"""The tables that are WeatherGov's own: the paper's figures, and the faithfulness checks."""

from collections.abc import Sequence

from experiments import markdown_tables
from experiments.markdown_tables import Result, table

METRICS = {"bleu": "sBLEU", "cbleu": "cBLEU", "rougeL": "ROUGE-L"}
# Jain et al. (2018), Table 2.
_PAPER = {
    "KL (Konstas and Lapata, 2013)": "36.54 - -",
    "ALK (Angeli et al., 2010)": "38.40 51.50 -",
    "MBW (Mei et al., 2016)": "61.0 70.4 -",
    "NHM": "76.2 85.0 86.4",
    "MHAM": "79.3 87.0 88.5",
}


def paper() -> str:
    return markdown_tables.published("The paper's figures", _PAPER, METRICS)


def faithfulness(result: Result) -> str:
    checks = {"temperature": "High or low within 3", "direction": "Direction within 45 degrees"}
    writers = {
        "model": "The model, changed tables",
        "nearest": "`nearest`, changed tables",
        "references": "The corpus's texts, own tables",
    }
    rows = [
        [title, writer, *(f"{share:.1f}%" for share in result["checks"][check][name].values())]
        for check, title in checks.items()
        for name, writer in writers.items()
    ]
    return table(["Check", "Text", "States one", "Right, of those", "Right, of all"], rows)


def report(results: Sequence[Result]) -> str:
    first = results[0]
    parts = [
        f"WeatherGov, {first['split']} split, {first['preset']} preset: {first['count']:,} test "
        "tables, with 95% bootstrap intervals.",
        markdown_tables.scores(results, METRICS),
        markdown_tables.differences(results, METRICS),
        paper(),
        "The paper's figures are from its Table 2 and compare with the paper split only. "
        "This copy of the corpus stops at 20 records a table; the paper's had 36.",
    ]
    return "\n\n".join(filter(None, parts))
