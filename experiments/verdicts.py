"""Each gain that a paper claims, beside ours, with a verdict that follows from the result files."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from experiments.markdown_tables import Result, table


class Claim(NamedTuple):
    """That `model` beats `baseline`.

    Attributes:
        published: The paper's gain, if it gives one.
        metric: The measure, if it is not the table's own.
        caveat: Why our comparison is not the paper's.
    """

    words: str
    model: str
    baseline: str
    published: str = ""
    metric: str = ""
    caveat: str = ""


_NO_COPYING = "against a system that cannot copy"
_READS_MORE = "against a system that reads more"
_HEADINGS = {"cbleu": "cBLEU", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}

TABLE_CLAIMS = [
    Claim("Attention over attributes helps", "mham", "nhm", "+3.1"),
    Claim("", "mham", "nhm", "+2.0", "cbleu"),
    Claim("", "mham", "nhm", "+2.1", "rougeL"),
    Claim("It beats the earlier best", "mham", "mbw", "+18.3"),
    Claim("", "mham", "mbw", "+16.6", "cbleu"),
    Claim("So does its simpler form", "nhm", "mbw", "+15.2"),
    Claim("It beats log-linear templates", "mham", "alk", "+40.9"),
    Claim("It beats a grammar", "mham", "kl", "+42.8"),
    Claim("Not claimed: it beats a lookup", "mham", "nearest"),
]
DOCUMENT_CLAIMS = [
    Claim("Copying and coverage help", "pointer_coverage", "seq2seq", "+11.4"),
    Claim("A static gate helps", "selective_gate", "seq2seq", "+1.4"),
    Claim("It also helps with copying", "static_gate", "pointer_coverage", "+0.3"),
    Claim("A dynamic gate is better still", "dynamic_gate", "static_gate", "+0.6"),
    Claim("Syntax helps", "syntax", "pointer_coverage", "+0.8"),
    Claim("It beats the static gate", "syntax", "static_gate", "+0.5"),
    Claim("Both together are best", "syntax_dynamic", "pointer_coverage", "+1.4"),
    Claim("", "syntax_dynamic", "syntax", "+0.6"),
    Claim("", "syntax_dynamic", "dynamic_gate", "+0.5"),
    Claim("That beats distraction", "syntax_dynamic", "distraction", "+4.1", caveat=_NO_COPYING),
    Claim(
        "It beats graph attention", "syntax_dynamic", "graph_attention", "+0.9", caveat=_NO_COPYING
    ),
    Claim("It beats the extractors", "syntax_dynamic", "nn_se", caveat=_READS_MORE),
    Claim("", "syntax_dynamic", "summarunner_abs", caveat=_READS_MORE),
    Claim("", "syntax_dynamic", "lead3"),
    Claim("Future work: a tree encoder", "tree_encoder", "syntax_dynamic"),
    Claim("Future work: gated symbols", "gated_symbols", "syntax_dynamic"),
]
CLAIMS_ON_BOTH_PUBLISHERS = [
    Claim("It beats the pointer-generator", "syntax_dynamic", "pointer_coverage", "+0.8"),
    Claim("", "syntax_dynamic", "pointer_coverage", "+0.5", "rouge2"),
    Claim("", "syntax_dynamic", "pointer_coverage", "+0.9", "rougeL"),
    Claim("It beats lead-3", "syntax_dynamic", "lead3", "+0.0"),
    Claim("", "syntax_dynamic", "lead3", "+0.1", "rouge2"),
    Claim("", "syntax_dynamic", "lead3", "+0.7", "rougeL"),
    Claim("It beats every other system", "syntax_dynamic", "deep_rl", "+0.5"),
    Claim("", "syntax_dynamic", "summarunner", "+0.8", caveat=_READS_MORE),
    Claim("", "syntax_dynamic", "graph_attention", "+2.3", caveat=_NO_COPYING),
    Claim("", "syntax_dynamic", "temporal_attention", "+4.9", caveat=_NO_COPYING),
    Claim("", "syntax_dynamic", "seq2seq", "+9.0", caveat=_NO_COPYING),
]


class Gain(NamedTuple):
    """Of one seed. A smaller one than `margin` may be chance."""

    value: float
    margin: float


def gains(claim: Claim, results: Sequence[Result], metric: str) -> list[Gain]:
    """For each seed that both sides have. A system that is no network has no seed."""
    own, others = (
        [result for result in results if result["model"] == name]
        for name in (claim.model, claim.baseline)
    )
    return [
        _gain(run, other, metric)
        for run in own
        for other in others
        if not other["steps"] or other["settings"]["seed"] == run["settings"]["seed"]
    ]


def _gain(run: Result, other: Result, metric: str) -> Gain:
    """The margin is half the paired interval, if the run has one, or else half its score's."""
    paired = run["against"].get(other["model"])
    low, high = paired[metric]["interval"] if paired else run["intervals"][metric]
    return Gain(run[metric] - other[metric], (high - low) / 2)


def seed_gap(results: Sequence[Result], metric: str) -> float:
    """The most that one model's score moves between its seeds."""
    scores = collections.defaultdict(list)
    for result in results:
        scores[result["model"]].append(result[metric])
    return float(max((max(own) - min(own) for own in scores.values()), default=0))


def verdict(found: Sequence[Gain], luck: float) -> str:
    """A gain of one seed alone must also pass `luck`, which is what another seed might change."""
    if not found:
        return "Not run"
    if len(found) == 1:
        found = [Gain(found[0].value, found[0].margin + luck)]
    if all(gain.value > gain.margin for gain in found):
        return "Held"
    if all(gain.value < -gain.margin for gain in found):
        return "Reversed"
    return "No clear gain"


def report(
    claims: Sequence[Claim], results: Sequence[Result], metric: str, seeded: Sequence[Result] = ()
) -> str:
    """`seeded` has the runs that show how much a seed matters."""
    rows = []
    for claim in claims:
        measure = claim.metric or metric
        found = gains(claim, results, measure)
        ours = ", ".join(f"{gain.value:+.1f}" for gain in found)
        compared = f"`{claim.model}` over `{claim.baseline}`"
        compared += f", {_HEADINGS[claim.metric]}" if claim.metric else ""
        judged = verdict(found, seed_gap(seeded, measure))
        judged += f", {claim.caveat}" if found and claim.caveat else ""
        rows.append([claim.words, compared, claim.published, ours, judged])
    return table(["Claim", "Gain of", "The paper's", "Ours, by seed", "Verdict"], rows)
