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
    flags.add_options([SourceOptions])
    values = flags.parse(arguments)
    parse(values.pop("input"), **values)
