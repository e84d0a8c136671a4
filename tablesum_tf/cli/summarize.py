"""Writes a summary for each table or document, in input order."""

import contextlib
import json
import os
from collections.abc import Sequence
from typing import Any

from tablesum_tf import files
from tablesum_tf.api.loading import ADJUSTABLE, load
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.output import emit
from tablesum_tf.errors import TablesumError


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum summarize", __doc__)
    flags.add("input", "Tables or documents, or - for standard input.", required=True)
    flags.add("model_dir", "A model folder; by default the bundled WeatherGov model.")
    flags.add_choice("format", ["text", "jsonl"], "A line of text, or of JSON, for each summary.")
    flags.add("output", "A file to write in place of standard output.")
    flags.add("heatmap", "A PNG file for the first row's attention and gates.")
    flags.add_options(ADJUSTABLE)
    values = flags.parse(arguments)
    source, form, output, heatmap = map(values.pop, ("input", "format", "output", "heatmap"))
    both_exist = output and os.path.isfile(output) and os.path.isfile(source)
    if both_exist and os.path.samefile(output, source):
        raise TablesumError(f"--output would overwrite the input, {source}. Name another file.")

    to_file = output not in (None, "-")
    # Opened first, so that a path that cannot be written shows before the work is done.
    with files.atomic_file(output) if to_file else contextlib.nullcontext() as stream:
        rows = load(**values).summarize_rows(source, heatmap=heatmap)
        text = "".join(_line(row, form) + "\n" for row in rows)
        if stream:
            stream.write(text.encode("utf-8"))
        else:
            emit(text)


def _line(row: dict[str, Any], form: str) -> str:
    return (
        json.dumps(row, ensure_ascii=False) if form == "jsonl" else " ".join(row["summary"].split())
    )
