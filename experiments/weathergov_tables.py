"""Lays WeatherGov results out as Markdown tables, for the terminal and for the docs."""

from collections.abc import Sequence
from typing import Any

Result = dict[str, Any]
_METRICS = ("bleu", "cbleu", "rougeL")
_HEADINGS = ["sBLEU", "cBLEU", "ROUGE-L"]
# Jain et al. (2018), Table 2.
_PAPER = {
    "KL (Konstas and Lapata, 2013)": ("36.54", "-", "-"),
    "ALK (Angeli et al., 2010)": ("38.40", "51.50", "-"),
    "MBW (Mei et al., 2016)": ("61.0", "70.4", "-"),
    "NHM": ("76.2", "85.0", "86.4"),
    "MHAM": ("79.3", "87.0", "88.5"),
}


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def scores(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{result['model']}`",
            *(_with_interval(result[name], result["intervals"][name]) for name in _METRICS),
            f"{result['validation']['bleu']:.1f}",
            f"{result['distinct']:.0f}%",
            f"{result['steps']:,}" if result["steps"] else "-",
            f"{result['minutes']:.1f}" if result["steps"] else "-",
        ]
        for result in results
    ]
    return table(["Model", *_HEADINGS, "Validation sBLEU", "Distinct", "Steps", "Minutes"], rows)


def differences(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{result['model']}` minus `{baseline}`",
            *(
                _with_interval(by[name]["difference"], by[name]["interval"], "+")
                for name in _METRICS
            ),
            f"{by['bleu']['p_value']:.3f}",
        ]
        for result in results
        for baseline, by in result["against"].items()
    ]
    return table(["Paired difference", *_HEADINGS, "p (sBLEU)"], rows) if rows else ""


def paper() -> str:
    return table(["The paper's figures", *_HEADINGS], [[k, *v] for k, v in _PAPER.items()])


def costs(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{result['model']}`",
            result["split"],
            f"{result['parameters']:,}",
            f"{result['curve'][-1]['epoch']:.0f}",
            f"{result['hardware']['cores']} of {result['hardware']['processor']}",
            f"{result['peak_memory_gb']:.1f} GB",
        ]
        for result in results
        if result["steps"]
    ]
    return table(["Model", "Split", "Weights", "Epochs", "Cores", "Peak memory"], rows)


def curve(result: Result) -> str:
    forms = {"step": ",", "epoch": ".1f", "minutes": ".1f"}
    forms |= {"train_loss": ".3f", "loss": ".3f", "bleu": ".1f"}
    rows = [[format(row[name], form) for name, form in forms.items()] for row in result["curve"]]
    headings = ["Step", "Epoch", "Minutes", "Training loss", "Validation loss", "Validation sBLEU"]
    return table(headings, rows)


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
        scores(results),
        differences(results),
        paper(),
        "The paper's figures are from its Table 2 and compare with the paper split only. "
        "This copy of the corpus stops at 20 records a table; the paper's had 36.",
    ]
    return "\n\n".join(filter(None, parts))


def _with_interval(value: float, interval: Sequence[float], sign: str = "") -> str:
    return f"{value:{sign}.1f} [{interval[0]:{sign}.1f}, {interval[1]:{sign}.1f}]"
