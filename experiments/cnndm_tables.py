"""The tables that are CNN/Daily Mail's own: the paper's figures, and how much is copied."""

from collections.abc import Sequence

from experiments import markdown_tables
from experiments.markdown_tables import Result, table

METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
# Xu et al., without the rows of systems that have no counterpart here.
_PAPER = {
    "The paper's Table II: CNN": {
        "Seq2Seq+attn": "18.4 4.8 14.3",
        "Po-Gen+Cov": "29.8 10.4 26.6",
        "SelectiveGate, without Po-Gen+Cov": "19.8 5.8 15.6",
        "SelectiveGate": "30.1 10.6 26.5",
        "Source Syntax": "30.6 11.1 26.8",
        "Dynamic Selective": "30.7 10.9 26.9",
        "All": "31.2 11.5 27.3",
    },
    "The paper's Table III: CNN/Daily Mail": {
        "Seq2Seq+attn (50k)": "31.33 11.81 28.83",
        "Pointer-generator+coverage": "39.53 17.28 36.38",
        "Lead-3": "40.34 17.70 36.57",
        "Its full model": "40.37 17.82 37.3",
    },
    "The paper's Table IV: source length, CNN": {
        "1000": "31.1 11.4 27.1",
        "1200": "31.2 11.5 27.3",
        "1400": "31.0 11.3 27.2",
    },
}


def paper(count: int = len(_PAPER)) -> str:
    """The first `count` of the paper's tables."""
    chosen = list(_PAPER.items())[:count]
    return "\n\n".join(markdown_tables.published(*each, METRICS) for each in chosen)


def originality(results: Sequence[Result]) -> str:
    """The first result is lead-3's, which also describes the references."""
    texts = {f"`{result['model']}`": result["originality"] for result in results}
    shares = ("novel_1", "novel_2", "novel_3", "lead_1", "lead_3")
    rows = [
        [name, f"{facts['words']:.0f}", *(f"{facts[share]:.1f}%" for share in shares)]
        for name, facts in {**texts, "The references": results[0]["references"]}.items()
    ]
    novel = ["Novel words", "Novel bigrams", "Novel trigrams"]
    return table(["Text", "Words", *novel, "Words in lead-3", "Trigrams in lead-3"], rows)


def opening(lead: Result) -> str:
    scores = " / ".join(f"{lead['opening'][name]:.1f}" for name in METRICS)
    return f"Each article's first {lead['opening']['words']} tokens score {scores}."


def report(results: Sequence[Result]) -> str:
    lead = results[0]
    parts = [
        f"Corpus {lead['corpus']}, from {lead['source']}; {lead['preset']} preset. "
        f"{results[-1]['training_stories']:,} training stories, counting any empty ones, and "
        f"{lead['count']:,} test stories, with 95% bootstrap intervals.",
        markdown_tables.scores(results, METRICS),
        opening(lead),
        markdown_tables.differences(results, METRICS),
        originality(results),
        paper(),
        "The paper's figures are from full-size models, trained on the whole of each corpus.",
    ]
    return "\n\n".join(filter(None, parts))
