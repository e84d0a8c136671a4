"""The report that ends a training run."""

from collections.abc import Sequence
from typing import Any

from tablesum_tf.modeling.summarizer import Summarizer

_SAMPLES = 3
_HEADINGS = {
    "bleu": "BLEU",
    "exact": "Exactly right, %",
    "unsupported": "Unsupported numbers, %",
    **{"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"},
}


def report(
    model: Summarizer[Any],
    scores: dict[str, float],
    baseline: Summarizer[Any],
    held_out: Sequence[Any],
) -> str:
    """`scores` are those of the model's best validation."""
    texts = list(map(baseline.text, held_out, baseline.write(held_out)))
    others = model.score(texts, [source.summaries for source in held_out])
    others |= model.checks(held_out, texts)
    names = [name for name in _HEADINGS if name in scores]
    title, width = f"{len(held_out)} held out", 18
    lines = [title.ljust(width) + "".join(f"  {_HEADINGS[name]:>7}" for name in names)]
    for label, row in ((model.name, scores), (baseline.name, others)):
        cells = (f"  {row[name]:>{max(len(_HEADINGS[name]), 7)}.1f}" for name in names)
        lines.append(label.ljust(width) + "".join(cells))
    lines += model.findings()
    samples = held_out[:_SAMPLES]
    for source, steps in zip(samples, model.write(samples), strict=True):
        written, reference = (
            " ".join(text.split()) for text in (model.text(source, steps), source.summaries[0])
        )
        lines += ["", f"Model:     {written}", f"Reference: {reference}"]
    return "\n".join(["", *lines, ""])
