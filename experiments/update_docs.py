"""Rewrites the tables between `<!-- results: NAME -->` marks from `experiments/results`."""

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
from experiments import markdown_tables as tables
from experiments.benchmark import report
from experiments.markdown_tables import Metrics, Result
from tablesum_tf import config
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.io import files

PAGES = [
    provenance.ROOT / "docs" / "performance.md",
    provenance.ROOT / "README.md",
    provenance.ROOT / "docs" / "results.md",
]
PAGES += [provenance.ROOT / "docs" / "long-runs.md"]
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _read(pattern: str) -> Result:
    (path,) = provenance.RESULTS.glob(f"{pattern}.json")
    result: Result = json.loads(path.read_text(encoding="utf-8"))
    return result


def _compared(results: list[Result], metrics: Metrics) -> str:
    return f"{tables.scores(results, metrics)}\n\n{tables.differences(results, metrics)}"


def _table_blocks() -> dict[str, str]:
    models, metrics = config.TABLES.models, weathergov_tables.METRICS
    runs = {s: [_read(f"weathergov-{s}-{model}") for model in models] for s in SPLITS}
    partial = _read("weathergov-paper-mham-paper-*")
    headline = [
        [f"`{model}`", *(f"{runs[split][index]['bleu']:.1f}" for split in SPLITS)]
        for index, model in enumerate(models)
    ]
    return {
        "headline": tables.table(["Test sBLEU", "Paper split", "Region split"], headline),
        **{split: _compared(runs[split], metrics) for split in SPLITS},
        "published": weathergov_tables.paper(),
        "costs": tables.costs([*runs["paper"], *runs["region"], partial], "split"),
        "partial": f"{tables.curve(partial, metrics)}\n\n{tables.scores([partial], metrics)}",
        "faithfulness": weathergov_tables.faithfulness(_read("faithfulness")),
    }


def _document_blocks() -> dict[str, str]:
    metrics = cnndm_tables.METRICS
    lead, full = runs = [_read("cnndm-lead3"), _read("cnndm-syntax_dynamic")]
    trained = [name for name in config.DOCUMENTS.models if name != config.DOCUMENTS.baseline]
    ablation = [_read(f"cnndm-{name}-max_steps=*") for name in trained]
    headline = [[f"`{run['model']}`", *(f"{run[name]:.1f}" for name in metrics)] for run in runs]
    return {
        "cnn-headline": tables.table(["CNN test stories", *metrics.values()], headline),
        "cnn": f"{_compared(runs, metrics)}\n\n{cnndm_tables.opening(lead)}",
        "cnn-published": cnndm_tables.paper(1),
        "cnn-originality": cnndm_tables.originality(runs),
        "cnn-costs": tables.costs([full], "corpus"),
        "ablation": _compared(ablation, metrics),
        "paper-size": cnndm_tables.paper_size(_read("cnndm-paper-size")),
    }


def _own_table_blocks() -> dict[str, str]:
    full = [_read(f"e2e-{name}") for name in ("nearest", "mham_plus", "*-seed=1", "*-seed=2")]
    small = [_read(f"e2e-{name}-rows=450") for name in ("nearest", "mham_plus")]
    options = ("max_steps=1000", "coverage_input=*", "gate=*")
    headline = [[f"`{run['model']}`", f"{run['bleu']:.1f}"] for run in full[:2]]
    return {
        "business": reproduce_business.table([_read(f"business-{n}-*") for n in business.CORPORA]),
        "e2e-headline": tables.table(["E2E test set", "BLEU"], headline),
        "e2e": f"{e2e_tables.scores(full)}\n\n{e2e_tables.challenge()}",
        "e2e-small": e2e_tables.scores(small),
        "e2e-options": e2e_tables.options([_read(f"e2e-mham_plus-{name}") for name in options]),
    }


def updated(text: str) -> str:
    blocks = _table_blocks() | _own_table_blocks() | _document_blocks() | report.blocks()
    blocks["kills"] = tables.table(["Measure", "Result"], kills.table(_read("kills")))
    return _BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        files.write_text(page, updated(page.read_text(encoding="utf-8")))
