"""Adds constituency trees to documents. The same command resumes."""

from collections.abc import Sequence

from tablesum_tf.api.parsing import parse
from tablesum_tf.cli.flags import Flags
from tablesum_tf.documents.options import SourceOptions


def run(arguments: Sequence[str]) -> None:
    flags = Flags("tablesum parse", __doc__)
    flags.add("input", "A file or folder of documents, or - for standard input.", required=True)
    flags.add("output", "The .jsonl or .jsonl.gz file to write.", required=True)
    flags.add("workers", "Processes to use; by default one for each core, up to 8.", int)
    flags.add("beam", "Run as an Apache Beam pipeline. Beam's own options go after --.", bool)
    flags.add_options([SourceOptions])
    split = arguments.index("--") if "--" in arguments else len(arguments)
    values, beam = flags.parse(arguments[:split]), arguments[split + 1 :]
    values["beam"] = beam if values["beam"] or beam else None
    parse(values.pop("input"), **values)
