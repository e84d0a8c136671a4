"""The tables of Xu et al., with our figures beside theirs."""

from collections.abc import Mapping, Sequence

from experiments import markdown_tables
from experiments.markdown_tables import Result, table, with_interval

METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
# Table I. The paper's labels for the summary's sentences and words are swapped.
_SIZES = {"cnn": "34.4 655 3.7 42", "dailymail": "42 692 4 42", "both": "40 681 3.92 48.3"}
_SIZE_NAMES = ("sentences", "words", "summary_sentences", "summary_words")
# Tables II and III, by the model that stands for each row here.
_QUOTED = {
    "cnn": {
        "seq2seq": "18.4 / 4.8 / 14.3",
        "distraction": "27.1 / 8.2 / 18.7",
        "graph_attention": "30.3 / 9.8 / 20.0, anonymised",
        "selective_gate": "19.8 / 5.8 / 15.6",
        "pointer_coverage": "29.8 / 10.4 / 26.6",
        "static_gate": "30.1 / 10.6 / 26.5",
        "syntax": "30.6 / 11.1 / 26.8",
        "dynamic_gate": "30.7 / 10.9 / 26.9",
        "syntax_dynamic": "31.2 / 11.5 / 27.3",
    },
    "both": {
        "lead3": "40.34 / 17.70 / 36.57",
        "seq2seq": "31.33 / 11.81 / 28.83",
        "temporal_attention": "35.46 / 13.30 / 32.65, anonymised",
        "summarunner": "39.6 / 16.2 / 35.3, anonymised",
        "graph_attention": "38.1 / 13.9 / 34.0, anonymised",
        "deep_rl": "39.87 / 15.82 / 36.90, anonymised",
        "pointer_coverage": "39.53 / 17.28 / 36.38",
        "syntax_dynamic": "40.37 / 17.82 / 37.3",
    },
}
_TITLES = {"cnn": "Table II", "both": "Table III"}
_LENGTHS = {1000: "31.1 11.4 27.1", 1200: "31.2 11.5 27.3", 1400: "31.0 11.3 27.2"}  # Table IV.
_PARTS = {"gate": "Gate of ones", "gate_state": "Gate without state", "syntax": "Mean syntax"}


def _cells(result: Result) -> list[str]:
    return [with_interval(result[name], result["intervals"][name]) for name in METRICS]


def slashed(result: Result) -> str:
    return " / ".join(f"{result[name]:.1f}" for name in METRICS)


def baselines(lead: Result) -> Mapping[str, Result]:
    return {"`lead3`": lead, f"First {lead['opening']['words']} tokens": lead["opening"]}


def sizes(lead: Result) -> str:
    rows = [
        [
            corpus,
            f"{ours['stories']:,}",
            *(
                f"{ours[name]:.1f} ({theirs})"
                for name, theirs in zip(_SIZE_NAMES, _SIZES[corpus].split(), strict=True)
            ),
        ]
        for corpus, ours in lead["sizes"].items()
    ]
    headings = ["Stories", "Sentences", "Words", "Summary's sentences", "Summary's words"]
    return table(["Ours (the paper's)", *headings], rows)


def scores(lead: Result, results: Sequence[Result]) -> str:
    rows = [[name, *_cells(each)] for name, each in baselines(lead).items()]
    for result in results:
        if "selected" in result:
            rows.append([f"What `{result['model']}` reads", *_cells(result["selected"])])
        rows.append([f"`{result['model']}`", *_cells(result)])
    if best := _QUOTED.get(lead["corpus"], {}).get("syntax_dynamic"):
        rows.append(["Quoted: Xu et al.", *best.split(" / ")])
    return table([f"{lead['count']:,} test stories", *METRICS.values()], rows)


def beside_the_paper(lead: Result, results: Sequence[Result]) -> str:
    """Every row of the paper's table for that corpus, and then the runs that it has no row for."""
    quoted = _QUOTED.get(lead["corpus"], {})
    lead3, opening = baselines(lead).items()
    rows = [
        [lead3[0], *_cells(lead), quoted.get("lead3", "")],
        [opening[0], *_cells(opening[1]), ""],
    ]
    for model in dict.fromkeys([*quoted, *(result["model"] for result in results)]):
        theirs = quoted.get(model, "")
        own = [result for result in results if result["model"] == model]
        rows += [
            [f"`{model}`, seed {run['settings']['seed']}", *_cells(run), theirs] for run in own
        ]
        if not own and model != "lead3":
            rows.append([f"`{model}`", "Not run", "", "", theirs])
    return table([_TITLES.get(lead["corpus"], "Model"), *METRICS.values(), "Quoted"], rows)


def effects(results: Sequence[Result]) -> str:
    """Each part's gain over the model without it, at the same seed; and its knock-outs."""

    def gain(result: Result) -> str:
        others = (by["rouge1"] for name, by in result["against"].items() if name != "lead3")
        return "".join(with_interval(by["difference"], by["interval"], "+") for by in others)

    rows = [
        [
            f"`{each['model']}`, seed {each['settings']['seed']}",
            gain(each),
            *(f"{v:+.3f}" if (v := each["knock_outs"].get(k)) is not None else "" for k in _PARTS),
        ]
        for each in results
        if each.get("knock_outs")
    ]
    return table(["Model", "ROUGE-1 gained", *_PARTS.values()], rows) if rows else ""


def lengths(lead: Result, results: Sequence[Result]) -> str:
    rows = [
        [f"{limit} ({run['source_length']:.0f})", *_cells(run), " / ".join(_LENGTHS[limit].split())]
        for run in results
        if "source_length" in run and (limit := run["settings"]["max_source"]) in _LENGTHS
    ]
    simple = [[name, *_cells(result), ""] for name, result in baselines(lead).items()]
    return table(["Limit (mean read)", *METRICS.values(), "Quoted"], simple + rows) if rows else ""


def second_stage(results: Sequence[Result]) -> str:
    """Two measures on validation stories, before and after a system was tuned on its reward."""
    rows = []
    for run in (run for run in results if "reward" in run):
        before, after = run["reward"]["before"], run["reward"]["after"]
        gain = with_interval(after - before, run["reward"]["gain_interval"], "+")
        rows.append([f"`{run['model']}`'s reward", f"{before:.1f}", f"{after:.1f}", gain])
        before, after = (stage["validation"]["rougeL"] for stage in (run["first_stage"], run))
        gain = f"{after - before:+.1f}"
        rows.append(["ROUGE-L of its search", f"{before:.1f}", f"{after:.1f}", gain])
    headings = ["Validation", "Trained on likelihood", "Then on its reward", "Gain"]
    return table(headings, rows) if rows else ""


def _novelty(results: Sequence[Result]) -> str:
    rows = [[f"`{each['model']}`", *(f"{n:.1f}%" for n in each["novel"])] for each in results]
    return table(["Not in the article", "Words", "Bigrams", "Trigrams"], rows) if rows else ""


def report(results: Sequence[Result]) -> str:
    """The first result is lead-3's."""
    lead, *others = results
    parts = [
        f"Corpus {lead['corpus']}, from {lead['source']}. Brackets are 95% bootstrap intervals. "
        "Quoted rows are published figures, of full-size models.",
        sizes(lead),
        scores(lead, others),
        beside_the_paper(lead, others),
        markdown_tables.differences(results, METRICS),
        effects(others),
        second_stage(others),
        lengths(lead, others),
        _novelty(others),
    ]
    return "\n\n".join(filter(None, parts))
