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
from tablesum_tf.readers.text_file import suffix
from tablesum_tf.visualize.sheet import SUFFIXES


def model_flags(command: str, about: str) -> Flags:
    flags = Flags(command, about)
    flags.add("input", "Tables or documents, or - for standard input.", required=True)
    flags.add("model_dir", "A model folder; by default the bundled WeatherGov model.")
    flags.add_options(ADJUSTABLE)
    return flags


def refuse_overwriting(source: str, output: str | None) -> None:
    both_exist = output and os.path.isfile(output) and os.path.isfile(source)
    if both_exist and os.path.samefile(str(output), source):
        raise TablesumError(f"--output would overwrite the input, {source}. Name another file.")


def run(arguments: Sequence[str]) -> None:
    flags = model_flags("tablesum summarize", __doc__)
    flags.add_choice("format", ["auto", "text", "jsonl"], "A line of text, or of JSON, for each.")
    flags.add(
        "output",
        "A file to write in place of standard output. Without --format, a .csv, .tsv or .xlsx "
        "file gets your rows with a summary column.",
    )
    flags.add("heatmap", "A PNG file for the first row's attention and gates.")
    values = flags.parse(arguments)
    source, form, output, heatmap = map(values.pop, ("input", "format", "output", "heatmap"))
    refuse_overwriting(source, output)
    if form == "auto" and output and suffix(output) in SUFFIXES:
        load(**values).write_sheet(source, output, heatmap=heatmap)
        return
    if output and suffix(output) == ".xlsx":
        raise TablesumError(f"{output} is a workbook, which has no --format. Leave that out.")
    to_file = output not in (None, "-")
    # Opened first, so that a path that cannot be written shows before the work is done.
    with files.atomic_file(output) if to_file else contextlib.nullcontext() as stream:
        for row in load(**values).stream(source, details=form == "jsonl", heatmap=heatmap):
            if stream:
                stream.write(f"{_line(row, form)}\n".encode())
            else:
                emit(f"{_line(row, form)}\n")


def _line(row: dict[str, Any], form: str) -> str:
    return (
        json.dumps(row, ensure_ascii=False) if form == "jsonl" else " ".join(row["summary"].split())
    )
