"""`score`: compares predictions with references."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from tablesum_tf.errors import TablesumError, log
from tablesum_tf.metrics import bootstrap
from tablesum_tf.metrics.bootstrap import Floats
from tablesum_tf.readers.options import FileOptions, LayoutOptions
from tablesum_tf.readers.summaries import SummarySource, pair, pooled_references, read_summaries
from tablesum_tf.readers.tables import TableReader
from tablesum_tf.readers.text_file import origin
from tablesum_tf.tables.auditing import audit
from tablesum_tf.tables.summarizer import GroundingOptions

METRICS = ("bleu", "cbleu", "rouge1", "rouge2", "rougeL")


def score(
    predictions: SummarySource,
    references: SummarySource,
    *,
    metrics: Sequence[str] | None = None,
    baseline: SummarySource | None = None,
    lowercase: bool = False,
    unicode: bool = False,
    tolerance: float | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Scores `predictions` from 0 to 100.

    Args:
        predictions: A file, or a list of texts or of dicts with `id` and `summary`.
        references: The same, where a list of texts in place of one gives several references.
        metrics: Names from `METRICS`; by default all.
        baseline: Other predictions for the same references, for a paired test.
        lowercase: Makes BLEU and cBLEU ignore case, as ROUGE always does.
        unicode: Makes ROUGE count words of every script, not only a to z.
        tolerance: How far a number may lie from a cell that backs it; by default 0.
        **reading: How to read the references, such as `summary_column`.

    Returns:
        Each metric's score under its name; `intervals`, each metric's 95% interval; `count`;
        `distinct`, the percentage of predictions that differ; if the references have their tables,
        `unsupported`, the percentage of written numbers that no cell backs; and with a baseline,
        `baseline`, which has `score`, `difference`, `interval` and `p_value` for each metric.
    """
    names = _metric_names(metrics)
    if unknown := sorted(reading.keys() - {*LayoutOptions.names(), *FileOptions.names()}):
        raise TablesumError(f"Unknown setting {unknown[0]!r}. `tablesum score --help` lists them.")
    reading = {name: value for name, value in reading.items() if value is not None}
    file_options, grounding = FileOptions.pick(reading), GroundingOptions(tolerance or 0.0)
    entries = read_summaries(
        references, reader=TableReader(LayoutOptions.pick(reading), file_options.sheet)
    )
    systems = [
        pair(
            read_summaries(source, len(entries)),
            entries,
            f"{origin(source)} and {origin(references)}",
        )
        for source in ([predictions] if baseline is None else [predictions, baseline])
    ]
    if systems[0].keys() != systems[-1].keys():
        raise TablesumError(f"{origin(baseline)} must cover the same rows as the predictions.")
    pools = pooled_references(entries)
    truths = [[_comparable(text, lowercase) for text in pools[row]] for row in systems[0]]
    texts = [[_comparable(text, lowercase) for text in system.values()] for system in systems]
    if not unicode:
        names = _without_blind_rouge(names, truths, asked=bool(metrics))

    result: dict[str, Any] = {}
    intervals, comparisons = {}, {}
    for name in names:
        (value, samples), *others = (_measure(name, each, truths, unicode) for each in texts)
        result[name], intervals[name] = value, bootstrap.interval(samples)
        for other_value, other_samples in others:
            comparisons[name] = {
                "score": other_value,
                "difference": value - other_value,
                "interval": bootstrap.interval(samples - other_samples),
                "p_value": bootstrap.p_value(samples - other_samples, value - other_value),
            }
    result.update(intervals=intervals, count=len(truths))
    result["distinct"] = 100 * len(set(texts[0])) / len(truths)
    tables = [table for row in systems[0] if (table := entries[row].table)]
    if len(tables) == len(truths):
        written, known = list(systems[0].values()), [pools[row][0] for row in systems[0]]
        result |= audit(tables, written, known, file_options, grounding.tolerance)
    return {**result, "baseline": comparisons} if comparisons else result


def _comparable(text: str, lowercase: bool) -> str:
    """An accent counts the same whether it is stored with its letter or after it."""
    return unicodedata.normalize("NFC", text.lower() if lowercase else text)


def _metric_names(metrics: Sequence[str] | None) -> list[str]:
    given = metrics.split(",") if isinstance(metrics, str) else metrics or METRICS
    known = {name.lower(): name for name in METRICS} | {"sbleu": "bleu"}
    for name in given:
        if name.strip().lower() not in known:
            raise TablesumError(f"Unknown metric {name!r}. Use any of {', '.join(METRICS)}.")
    return list(dict.fromkeys(known[name.strip().lower()] for name in given))


def _without_blind_rouge(names: list[str], truths: list[list[str]], asked: bool) -> list[str]:
    """Leaves ROUGE out where its default tokens cannot see the text, rather than report 0."""
    others = [name for name in names if not name.startswith("rouge")]
    if others == names:
        return names
    from tablesum_tf.metrics.rouge import is_mostly_lost

    lost = sum(is_mostly_lost(texts[0]) for texts in truths)
    message = (
        f"ROUGE's usual tokens keep only a to z and digits, which drops most of {lost} of the "
        f"{len(truths)} references. Pass --unicode to count every script."
    )
    blind = 2 * lost >= len(truths)
    if blind and asked:
        raise TablesumError(message)
    if lost:
        log.warning("%s%s", message, " ROUGE is left out." if blind else "")
    return others if blind else names


def _measure(
    name: str, texts: list[str], truths: list[list[str]], unicode: bool
) -> tuple[float, Floats]:
    """The score and its bootstrap samples. Imports are late because nltk takes a second."""
    from_total: Callable[[Floats], float]
    if name.startswith("rouge"):
        from tablesum_tf.metrics import rouge

        rows, from_total = rouge.rouge_rows(texts, truths, name, unicode), rouge.rouge_score
    else:
        from tablesum_tf.metrics import bleu

        if name == "bleu":
            rows, from_total = bleu.bleu_counts(texts, truths), bleu.bleu_score
        else:
            rows, from_total = bleu.cbleu_counts(texts, truths), bleu.cbleu_score
    return from_total(rows.sum(axis=0)), bootstrap.resampled_scores(rows, from_total)
