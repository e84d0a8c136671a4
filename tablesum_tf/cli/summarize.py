"""Writes a summary for each table, in input order."""

import json
import os
from collections.abc import Sequence

from tablesum_tf import files
from tablesum_tf.api.loading import ADJUSTABLE, load
from tablesum_tf.cli.flags import Flags
from tablesum_tf.cli.output import emit
from tablesum_tf.errors import TablesumError
from tablesum_tf.readers.tables import read_tables


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum summarize", __doc__)
    flags.add("input", "A file of tables, or - for standard input.", required=True)
    flags.add("model_dir", "A model folder; by default the bundled WeatherGov model.")
    flags.add_choice("format", ["text", "jsonl"], "A line of text, or of JSON, for each summary.")
    flags.add("output", "A file to write in place of standard output.")
    flags.add("heatmap", "A PNG file for the first table's attention and gates.")
    flags.add_options(ADJUSTABLE)
    values = flags.parse(arguments)
    source, form, output, heatmap = map(values.pop, ("input", "format", "output", "heatmap"))
    both_exist = output and os.path.isfile(output) and os.path.isfile(source)
    if both_exist and os.path.samefile(output, source):
        raise TablesumError(f"--output would overwrite the input, {source}. Name another file.")

    tables = read_tables(source)  # Before the model, so that a mistake shows at once.
    rows = load(**values).summarize_rows(tables, heatmap=heatmap)
    if form == "jsonl":
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        text = "".join(" ".join(row["summary"].split()) + "\n" for row in rows)
    if output in (None, "-"):
        emit(text)
    else:
        files.write_text(output, text)
