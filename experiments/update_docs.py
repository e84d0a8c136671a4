"""Rewrites the figures between `<!-- results: NAME -->` marks from `experiments/results`."""

import json
import re

from experiments import (
    business,
    cnndm_tables,
    e2e_tables,
    kills,
    provenance,
    reproduce_business,
    weathergov_tables,
)
from experiments.benchmark import report
from experiments.markdown_tables import Result, table, with_interval
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.io import files

PAGES = [
    provenance.ROOT / name
    for name in ("README.md", "docs/performance.md", "docs/results.md", "docs/training.md")
]
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _read(pattern: str) -> Result:
    (path,) = provenance.RESULTS.glob(f"{pattern}.json")
    result: Result = json.loads(path.read_text(encoding="utf-8"))
    return result


def _table_blocks() -> dict[str, str]:
    corpora = ("weathergov-paper", "weathergov-region", "e2e")
    headline = [
        [f"`{model}`", *(f"{_read(f'{corpus}-{model}')['bleu']:.1f}" for corpus in corpora)]
        for model in ("nearest", "mham_plus")
    ]
    models = ("nearest", "nhm", "mham", "mham_plus")
    weathergov = [_read(f"weathergov-{split}-{model}") for split in SPLITS for model in models]
    e2e = ("nearest", "mham_plus", "*-seed=1", "*-seed=2", "mham_plus-rows=450")
    options = ("max_steps=1000", "coverage_input=*", "gate=*")
    return {
        "headline": table(["BLEU", "WeatherGov, paper split", "Region split", "E2E"], headline),
        "weathergov": weathergov_tables.for_docs(weathergov),
        "faithfulness": weathergov_tables.faithfulness_for_docs(_read("faithfulness")),
        "business": reproduce_business.table([_read(f"business-{n}-*") for n in business.CORPORA]),
        "e2e": e2e_tables.for_docs(
            [_read(f"e2e-{name}") for name in e2e],
            [_read(f"e2e-mham_plus-{name}") for name in options],
        ),
    }


def _document_blocks() -> dict[str, str]:
    metrics = cnndm_tables.METRICS
    lead, full = runs = [_read("cnndm-lead3"), _read("cnndm-syntax_dynamic")]
    rows = [
        [f"`{run['model']}`", *(with_interval(run[m], run["intervals"][m]) for m in metrics)]
        for run in runs
    ]
    ours, opening = " / ".join(f"{full[name]:.1f}" for name in metrics), cnndm_tables.opening(lead)
    return {
        "cnn-headline": f"On CNN, `{full['model']}` scores {ours} in ROUGE-1 / 2 / L. {opening}",
        "cnn": f"{table(['Model', *metrics.values()], rows)}\n\n{opening}",
    }


def updated(text: str) -> str:
    blocks = _table_blocks() | _document_blocks() | report.blocks()
    blocks["kills"] = kills.sentence(_read("kills"))
    return _BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        files.write_text(page, updated(page.read_text(encoding="utf-8")))
