"""Each command: its flags, and its call of the Python API. The docstrings are its help."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

import tablesum_tf
from tablesum_tf import config
from tablesum_tf.cli.checking import check
from tablesum_tf.cli.default_model import bundled_model_for
from tablesum_tf.cli.flags import Flags
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.io.streams import suffix
from tablesum_tf.io.writer import SHEETS, emit, write_output
from tablesum_tf.metrics.comparison import METRICS
from tablesum_tf.options import (
    FieldOptions,
    FileOptions,
    LayoutOptions,
    SearchOptions,
    SourceOptions,
)

_LABELS = dict(zip(METRICS, ("sBLEU", "cBLEU", "ROUGE-1", "ROUGE-2", "ROUGE-L"), strict=True))


def _add_model_flags(flags: Flags) -> None:
    flags.add(
        "input",
        "A sheet; documents (.txt, .md, .html, .docx, .pdf, .eml) or their folder; or - for "
        "standard input.",
        required=True,
    )
    flags.add("model_dir", "A model folder; by default the bundled news or weathergov, as suits.")
    flags.add_import()
    flags.add_options(config.ADJUSTABLE)


def _load(source: str, values: dict[str, Any]) -> tablesum_tf.Model:
    if not values["model_dir"]:
        values["model_dir"] = bundled_model_for(source, values)
    return tablesum_tf.load(**values)


def summarize(flags: Flags, arguments: Sequence[str]) -> None:
    """Writes a summary for each table or document, in input order."""
    _add_model_flags(flags)
    flags.add_choice("format", ["auto", "text", "jsonl"], "A line of text, or of JSON, for each.")
    flags.add(
        "output",
        "A file to write in place of standard output. Without --format, a .csv, .tsv or .xlsx "
        "file gets your rows with a summary column.",
    )
    flags.add("keep_going", "Give a bad row of a sheet an empty text, and write the rest.", bool)
    flags.add("heatmap", "A PNG file for the first row's attention and gates.")
    values = flags.parse(arguments)
    source, kind, heatmap = map(values.pop, ("input", "format", "heatmap"))
    output = values.pop("output") or "-"
    if kind != "auto" and suffix(output) == ".xlsx":
        raise TablesumError(f"{output} is a workbook, which has no --format. Leave that out.")
    model = _load(source, values)
    if kind == "auto" and suffix(output) in SHEETS:
        model.write_sheet(source, output, heatmap=heatmap)
    else:
        # Lazily, so that an output that cannot be written is found before the input is read.
        rows = (model.stream(each, details=kind == "jsonl", heatmap=heatmap) for each in [source])
        write_output(output, kind, itertools.chain.from_iterable(rows))


def train(flags: Flags, arguments: Sequence[str]) -> None:
    """Trains a model on tables or documents, or resumes the same run."""
    models = [
        f"For {family.name}: {', '.join(family.models)}; by default {family.default_model}."
        for family in config.FAMILIES
    ]
    flags.add("data", "Tables or documents with summaries.", required=True)
    flags.add("model_dir", "A new folder, or the folder of a run to resume.", required=True)
    flags.add("validation", "Data to choose the best weights on; by default a part of --data.")
    flags.add("model", " ".join(models))
    flags.add("preset", "cpu, the default; paper; or for documents equations. It sets defaults.")
    flags.add("schema", "`weathergov`, or a schema file; by default it is inferred from the data.")
    flags.add("init_from", "A model folder to fine-tune, or the bundled news or weathergov.")
    flags.add("template", "Your own Liquid file, in place of a learned one. It needs no texts.")
    flags.add("callbacks", "Your registered functions that each return a Keras callback.", list)
    flags.add_import()
    flags.add_options(config.GROUPS)
    values = flags.parse(arguments)
    tablesum_tf.train(**values)
    log.info("The model is in %s.", values["model_dir"])


def score(flags: Flags, arguments: Sequence[str]) -> None:
    """Scores predictions against references, with 95% intervals."""
    flags.add("predictions", "JSON Lines with id and summary, or a summary a line.", required=True)
    flags.add("references", "The same, or any data file with summaries.", required=True)
    flags.add("metrics", f"Any of {', '.join(METRICS)}, with commas; by default all.", list)
    flags.add("baseline", "Other predictions for the same references, for a paired test.")
    flags.add("lowercase", "Make BLEU and cBLEU ignore case.", bool)
    flags.add("unicode", "Make ROUGE count words of every script, not only a to z.", bool)
    flags.add("tolerance", "How far a number may lie from a cell that backs it.", float)
    flags.add("tokenizer", "For BLEU: one of sacrebleu's, or webnlg; by default 13a, zh or char.")
    flags.add("by", "A field of the references; each of its values also gets its own scores.")
    flags.add_options([LayoutOptions, FileOptions])
    flags.add_choice("format", ["text", "json"], "A table to read, or one JSON object.")
    values = flags.parse(arguments)
    as_json = values.pop("format") == "json"
    result = tablesum_tf.score(**values)
    emit((json.dumps(result, indent=1) if as_json else _as_text(result)) + "\n")


def explain(flags: Flags, arguments: Sequence[str]) -> None:
    """Writes one HTML page in which to check, correct and approve the summaries."""
    _add_model_flags(flags)
    flags.add("output", "The .html file to write.", required=True)
    flags.add(
        "max_rows", "Most to show; by default 5,000 if the model has a template, else 200.", int
    )
    values = flags.parse(arguments)
    source, output, max_rows = map(values.pop, ("input", "output", "max_rows"))
    _load(source, values).explain(source, output, max_rows=max_rows)


def parse(flags: Flags, arguments: Sequence[str]) -> None:
    """Adds constituency trees to documents. The same command resumes."""
    flags.add("input", "A file or folder of documents, or - for standard input.", required=True)
    flags.add("output", "The .jsonl or .jsonl.gz file to write.", required=True)
    flags.add("workers", "Processes to use; by default one for each core, up to 8.", int)
    flags.add("beam", "Run as an Apache Beam pipeline. Beam's own options go after --.", bool)
    flags.add_options([SourceOptions, FileOptions, FieldOptions])
    split = arguments.index("--") if "--" in arguments else len(arguments)
    values, beam = flags.parse(arguments[:split]), arguments[split + 1 :]
    values["beam"] = beam if values["beam"] or beam else None
    tablesum_tf.parse(values.pop("input"), **values)


def export(flags: Flags, arguments: Sequence[str]) -> None:
    """Writes a SavedModel that summarises without this package."""
    flags.add("model_dir", "A model folder; by default the bundled WeatherGov model.")
    flags.add("output", "A new or empty folder for the SavedModel.", required=True)
    flags.add_import()
    flags.add_options([SearchOptions])
    flags.add("strict", "Only --nostrict: a SavedModel has no strict search.", bool)
    values = flags.parse(arguments)
    output = values.pop("output")
    tablesum_tf.load(**values, backend="keras").export(output)
    log.info("The SavedModel is in %s. Its README.md shows how to call it.", output)


def convert(flags: Flags, arguments: Sequence[str]) -> None:
    """Stores the ONNX graphs of a model that lacks them, so that it starts without TensorFlow."""
    flags.add("model_dir", "A model folder.", required=True)
    flags.add_import()
    tablesum_tf.convert(**flags.parse(arguments))


COMMANDS = {
    f.__name__: f for f in (summarize, train, check, score, explain, parse, export, convert)
}


def _as_text(result: dict[str, Any]) -> str:
    lines = []
    for name, (low, high) in result["intervals"].items():
        line = f"{_LABELS[name]:<8}{result[name]:6.2f}  [{low:.2f}, {high:.2f}]"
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
    if "novel" in result:
        shares = ", ".join(f"{share:.1f}%" for share in result["novel"])
        lines.append(f"New 1-, 2- and 3-grams, which the articles lack: {shares}.")
    counts = f"{result['count']} predictions, {result['distinct']:.1f}% distinct."
    lines.append(f"{counts} Brackets are 95% bootstrap intervals.")
    lines += [f"\n{value}:\n{_as_text(part)}" for value, part in result.get("by", {}).items()]
    return "\n".join(lines)
