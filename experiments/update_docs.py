"""Rewrites the tables between `<!-- results: NAME -->` marks from `experiments/results`."""

import json
import re

from experiments import provenance
from experiments import weathergov_tables as tables
from experiments.weathergov_tables import Result
from tablesum_tf import files, presets
from tablesum_tf.datasets.weathergov import SPLITS

PAGES = [provenance.ROOT / "README.md", provenance.ROOT / "docs" / "results.md"]
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _read(pattern: str) -> Result:
    (path,) = provenance.RESULTS.glob(f"{pattern}.json")
    result: Result = json.loads(path.read_text(encoding="utf-8"))
    return result


def _blocks() -> dict[str, str]:
    runs = {
        s: [_read(f"weathergov-{s}-{model}") for model in presets.TABLES.models] for s in SPLITS
    }
    partial = _read("weathergov-paper-mham-paper-*")
    headline = [
        [f"`{model}`", *(f"{runs[split][index]['bleu']:.1f}" for split in SPLITS)]
        for index, model in enumerate(presets.TABLES.models)
    ]
    return {
        "headline": tables.table(["Test sBLEU", "Paper split", "Region split"], headline),
        **{s: f"{tables.scores(runs[s])}\n\n{tables.differences(runs[s])}" for s in SPLITS},
        "published": tables.paper(),
        "costs": tables.costs([result for split in SPLITS for result in runs[split]] + [partial]),
        "partial": f"{tables.curve(partial)}\n\n{tables.scores([partial])}",
        "faithfulness": tables.faithfulness(_read("faithfulness")),
    }


def updated(text: str) -> str:
    blocks = _blocks()
    return _BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        files.write_text(page, updated(page.read_text(encoding="utf-8")))
