"""Scores predictions against references, with 95% intervals."""

import json
from collections.abc import Sequence
from typing import Any

from tablesum_tf.api.scoring import METRICS, score
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.output import emit
from tablesum_tf.readers.options import FileOptions, LayoutOptions

LABELS = dict(zip(METRICS, ("sBLEU", "cBLEU", "ROUGE-1", "ROUGE-2", "ROUGE-L"), strict=True))


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum score", __doc__)
    flags.add("predictions", "JSON Lines with id and summary, or a summary a line.", required=True)
    flags.add("references", "The same, or any data file with summaries.", required=True)
    flags.add("metrics", f"Any of {', '.join(METRICS)}, with commas; by default all.", list)
    flags.add("baseline", "Other predictions for the same references, for a paired test.")
    flags.add("lowercase", "Make BLEU and cBLEU ignore case.", bool)
    flags.add("unicode", "Make ROUGE count words of every script, not only a to z.", bool)
    flags.add("tolerance", "How far a number may lie from a cell that backs it.", float)
    flags.add_options([LayoutOptions, FileOptions])
    flags.add_choice("format", ["text", "json"], "A table to read, or one JSON object.")
    values = flags.parse(arguments)
    as_json = values.pop("format") == "json"
    result = score(**values)
    emit((json.dumps(result, indent=1) if as_json else _as_text(result)) + "\n")


def _as_text(result: dict[str, Any]) -> str:
    lines = []
    for name, (low, high) in result["intervals"].items():
        line = f"{LABELS[name]:<8}{result[name]:6.2f}  [{low:.2f}, {high:.2f}]"
        if other := result.get("baseline", {}).get(name):
            low, high = other["interval"]
            line += (
                f"  baseline {other['score']:.2f}, difference {other['difference']:+.2f} "
                f"[{low:+.2f}, {high:+.2f}], p = {other['p_value']:.3f}"
            )
        lines.append(line)
    if "unsupported" in result:
        lines.append(
            f"{result['unsupported']:.2f}% of the numbers are unsupported by their tables."
        )
    counts = f"{result['count']} predictions, {result['distinct']:.1f}% distinct."
    return "\n".join([*lines, f"{counts} Brackets are 95% bootstrap intervals."])
