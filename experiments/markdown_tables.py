"""Lays results of any corpus out as Markdown tables, for the terminal and for the docs."""

from collections.abc import Mapping, Sequence
from typing import Any

Result = dict[str, Any]
Metrics = Mapping[str, str]  # Each one's key and heading. The first is the main one.


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def scores(results: Sequence[Result], metrics: Metrics) -> str:
    main = next(iter(metrics))
    rows = [
        [
            f"`{result['model']}`",
            *(with_interval(result[name], result["intervals"][name]) for name in metrics),
            f"{result['validation'][main]:.1f}",
            f"{result['distinct']:.0f}%",
            f"{result['steps']:,}" if result["steps"] else "-",
            f"{result['minutes']:.1f}" if result["steps"] else "-",
        ]
        for result in results
    ]
    others = [f"Validation {metrics[main]}", "Distinct", "Steps", "Minutes"]
    return table(["Model", *metrics.values(), *others], rows)


def differences(results: Sequence[Result], metrics: Metrics) -> str:
    main = next(iter(metrics))
    rows = [
        [
            f"`{result['model']}` minus `{baseline}`",
            *(with_interval(by[name]["difference"], by[name]["interval"], "+") for name in metrics),
            f"{by[main]['p_value']:.3f}",
        ]
        for result in results
        for baseline, by in result["against"].items()
    ]
    headings = ["Paired difference", *metrics.values(), f"p ({metrics[main]})"]
    return table(headings, rows) if rows else ""


def published(title: str, figures: Mapping[str, str], metrics: Metrics) -> str:
    """`figures` has each row's scores as the paper prints them, between spaces."""
    return table([title, *metrics.values()], [[k, *v.split()] for k, v in figures.items()])


def cores(result: Result) -> str:
    return f"{result['hardware']['cores']} of {result['hardware']['processor']}"


def with_interval(value: float, interval: Sequence[float], sign: str = "") -> str:
    return f"{value:{sign}.1f} [{interval[0]:{sign}.1f}, {interval[1]:{sign}.1f}]"
