"""Rewrites the figures between `<!-- results: NAME -->` marks from `experiments/results`."""

import json
import re

from experiments import (
    check_planted,
    check_who,
    cnndm_tables,
    e2e_tables,
    kills,
    open_tables,
    provenance,
    reproduce_business,
    reproduce_varied,
    reproduce_who,
    review_page,
    table_attention,
    verdicts,
    weathergov_tables,
)
from experiments.benchmark import report
from experiments.markdown_tables import Result, table
from tablesum_tf.datasets.weathergov import SPLITS
from tablesum_tf.io import files

PAGES = [
    provenance.ROOT / name
    for name in (
        "README.md",
        "docs/performance.md",
        "docs/results.md",
        "docs/training.md",
        "docs/cnndm.md",
        "docs/checks.md",
        "docs/review.md",
        "docs/verdicts.md",
        "docs/weathergov.md",
    )
]
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _read(pattern: str) -> Result:
    (path,) = provenance.RESULTS.glob(f"{pattern}.json")
    result: Result = json.loads(path.read_text(encoding="utf-8"))
    return result


def _weathergov_blocks() -> dict[str, str]:
    def runs_of(split: str, *models: str) -> list[Result]:
        patterns = (
            f"weathergov-{split}-{name}{seed}" for name in models for seed in ("", "-seed=?")
        )
        return [result for pattern in patterns for result in _read_all(pattern)]

    every = {
        split: runs_of(split, "nearest", "kl", "alk", "mbw", "nhm", "mham") for split in SPLITS
    }
    networks = [result for split in SPLITS for result in every[split] if result["steps"]]
    shown = [
        result for split in SPLITS for result in runs_of(split, "nearest", "mham", "mham_plus")
    ]
    shown = [result for result in shown if not result.get("settings", {}).get("seed")]
    first_runs = runs_of("paper", "nhm")[:1] + runs_of("paper", "mham")[:1]
    return {
        "weathergov": weathergov_tables.for_docs(shown),
        **{f"table-2-{split}": weathergov_tables.table_2(every[split]) for split in SPLITS},
        "weathergov-curves": weathergov_tables.curves(networks),
        "weathergov-examples": weathergov_tables.examples(first_runs),
        "weathergov-attention": table_attention.report(every["paper"]),
        "fairness": weathergov_tables.fairness(_read_all("weathergov-paper-*-max_steps=800-*")),
        "faithfulness": weathergov_tables.faithfulness_for_docs(_read("faithfulness")),
        "table-claims": verdicts.report(
            verdicts.TABLE_CLAIMS, every["paper"], "bleu", every["paper"]
        ),
    }


def _table_blocks() -> dict[str, str]:
    corpora = ("weathergov-paper", "weathergov-region", "e2e")
    headline = [
        [f"`{model}`", *(f"{_read(f'{corpus}-{model}')['bleu']:.1f}" for corpus in corpora)]
        for model in ("nearest", "mham_plus")
    ]
    e2e = ("nearest", "mham_plus", "*-seed=1", "*-seed=2", "mham_plus-rows=450")
    options = ("max_steps=1000", "coverage_input=*", "gate=*")
    who = [_read(f"who-{name}") for name in reproduce_who.MODELS]
    return {
        "headline": table(["BLEU", "WeatherGov, paper split", "Region split", "E2E"], headline),
        "who": reproduce_who.report(who),
        "who-headline": table(
            ["Model", "BLEU"], [[f"`{result['model']}`", f"{result['bleu']:.1f}"] for result in who]
        ),
        "varied": reproduce_varied.table(_read_all("varied-*")),
        "business": reproduce_business.table(_read_all("business-*")),
        **{
            corpus: open_tables.report(
                [_read(f"{corpus}-{name}") for name in ("nearest", "mham_plus")]
            )
            for corpus in open_tables.CORPORA
        },
        "e2e": e2e_tables.for_docs(
            [_read(f"e2e-{name}") for name in e2e],
            [_read(f"e2e-mham_plus-{name}") for name in options],
        ),
    }


def _read_all(pattern: str) -> list[Result]:
    return [
        _read(name) for name in sorted(p.stem for p in provenance.RESULTS.glob(f"{pattern}.json"))
    ]


def _document_blocks() -> dict[str, str]:
    cnn, both = _read("cnndm-lead3"), _read("cnndm-lead3-both")
    selectors = _read_all("cnndm-compressive-both")
    (news,), small = selectors, _read_all("cnndm-*-equations*")
    ablation = [result for result in small if result["corpus"] == "cnn"]
    on_both = [result for result in small if result["corpus"] == "both"]
    headline = [
        [name, cnndm_tables.slashed(each)]
        for name, each in {**cnndm_tables.baselines(both), "The bundled `news`": news}.items()
    ]
    on_cnn = [{"model": "compressive", **news["cnn"]}, _read("cnndm-syntax_dynamic")]
    return {
        "news-headline": table(["CNN/Daily Mail", "ROUGE-1 / 2 / L"], headline),
        "table-1": cnndm_tables.sizes(both),
        "table-2": cnndm_tables.beside_the_paper(cnn, ablation),
        "table-3": cnndm_tables.beside_the_paper(both, on_both),
        "our-models-cnn": cnndm_tables.scores(cnn, on_cnn),
        "our-models-both": cnndm_tables.scores(both, selectors),
        "document-claims": verdicts.report(
            verdicts.DOCUMENT_CLAIMS, [cnn, *ablation], "rouge1", ablation
        ),
        "claims-on-both": verdicts.report(
            verdicts.CLAIMS_ON_BOTH_PUBLISHERS, [both, *on_both], "rouge1", ablation
        ),
        "second-stage": cnndm_tables.second_stage(on_both),
        "table-4": cnndm_tables.lengths(cnn, _read_all("cnndm-*-max_source=*")),
        "effects": cnndm_tables.effects(ablation),
    }


def updated(text: str) -> str:
    blocks = _weathergov_blocks() | _table_blocks() | _document_blocks() | report.blocks()
    blocks["kills"] = kills.sentence(_read("kills"))
    blocks["check-planted"] = check_planted.report(_read("check-planted"))
    blocks["check-who"] = check_who.report(_read("check-who"))
    blocks["review-page"] = review_page.for_docs(_read("review-page"))
    return _BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        files.write_text(page, updated(page.read_text(encoding="utf-8")))
