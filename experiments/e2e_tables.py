"""The tables that are E2E's own."""

import statistics
from collections.abc import Sequence

from experiments.markdown_tables import Result, differences, published, table, with_interval

METRICS = {"bleu": "BLEU"}
_CHALLENGE = {"TGen, its baseline": "65.93", "Slug, its winner": "66.19"}


def challenge() -> str:
    return published("The challenge's figures", _CHALLENGE, METRICS)


def scores(results: Sequence[Result]) -> str:
    rows = [
        [
            f"`{result['model']}`",
            str(result["settings"].get("seed", "-")),
            with_interval(result["bleu"], result["intervals"]["bleu"]),
            f"{result['development']:.1f}",
            f"{result['unseen_names']:.1f}%",
            f"{result['unsupported']:.1f}%",
            f"{result['minutes']:.1f}" if result["steps"] else "-",
        ]
        for result in results
    ]
    seeds = [result["bleu"] for result in results if result["model"] == results[-1]["model"]]
    if len(seeds) > 1:
        rows.append([rows[-1][0], "Mean", f"{statistics.mean(seeds):.1f}", *[""] * 4])
    headings = ["Model", "Seed", "Test BLEU", "Development", "New names right", "Unsupported"]
    return table([*headings, "Minutes"], rows)


def options(results: Sequence[Result]) -> str:
    """Development scores alone, with the options that tell the runs apart."""
    rows = [
        [
            result["settings"]["gate"],
            "on" if result["settings"]["coverage_input"] else "off",
            f"{result['settings']['coverage_weight']:g}",
            f"{result['development']:.1f}",
            f"{result['validation']['loss']:.3f}",
            f"{result['minutes']:.1f}",
        ]
        for result in results
        if result["steps"]
    ]
    flags = ["`--gate`", "`--coverage_input`", "`--coverage_weight`"]
    return table([*flags, "Development BLEU", "Loss", "Minutes"], rows)


def for_docs(results: Sequence[Result], variants: Sequence[Result]) -> str:
    """`results` are `nearest`, each seed, then the run on 450 rows. `variants` are plain, with
    coverage and with the gate."""
    nearest, *runs = results
    flags = [*(f"--seed={run['settings']['seed']}" for run in runs[:-1]), "--rows=450"]
    rows = [
        [
            f"`{flag}`",
            with_interval(run["bleu"], run["intervals"]["bleu"]),
            f"{run['unseen_names']:.0f}%",
        ]
        for flag, run in zip(flags, runs, strict=True)
    ]
    plain, coverage, gate = (f"{result['development']:.1f}" for result in variants)
    return (
        f"{table(['`mham_plus` with', 'BLEU', 'New names'], rows)}\n\n"
        f"`nearest` scores {nearest['bleu']:.1f}, and the challenge's winner "
        f"{_CHALLENGE['Slug, its winner']}. With `--notest --max_steps=1000`, development BLEU is "
        f"{plain}; with coverage {coverage}, and with the dynamic gate {gate}. So both are off for "
        "tables."
    )


def report(results: Sequence[Result]) -> str:
    if "bleu" not in results[0]:
        return options(results)
    title = f"E2E: {results[0]['count']} test inputs, lower-cased, with 95% bootstrap intervals."
    parts = [title, scores(results), differences(results, METRICS), challenge()]
    return "\n\n".join(filter(None, parts))
