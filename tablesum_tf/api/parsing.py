"""`parse`: adds constituency trees to documents."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.errors import TablesumError
from tablesum_tf.files import PathLike
from tablesum_tf.readers.documents import DocumentSource, read_documents
from tablesum_tf.readers.text_file import suffix

_MOST_WORKERS = 8  # By default: each holds its own copy of the parser.


def parse(
    source: DocumentSource,
    output: PathLike,
    *,
    workers: int | None = None,
    beam: Sequence[str] | None = None,
    **settings: Any,
) -> None:
    """Writes the documents to `output`, JSON Lines, with `trees`. The same call resumes.

    Args:
        source: A file or folder of documents, or a list of texts or dicts.
        output: A `.jsonl` or `.jsonl.gz` file. It appears when all are parsed.
        workers: Processes to use; by default one for each core.
        beam: Apache Beam's options, such as `["--runner=FlinkRunner"]`, to parse as a Beam
            pipeline; `[]` for its local runner.
        **settings: `parser`, `max_source` or `max_words`.
    """
    from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, check_name
    from tablesum_tf.documents.parsers.job import parse_corpus

    if unknown := sorted(settings.keys() - SourceOptions.names()):
        raise TablesumError(f"Unknown setting {unknown[0]!r}. `tablesum parse --help` lists them.")
    options = SourceOptions.pick({k: v for k, v in settings.items() if v is not None})
    check_name(options.parser or DEFAULT_PARSER)
    if workers is not None and workers < 1:
        raise TablesumError(f"--workers must be at least 1, not {workers}.")
    if isinstance(beam, str) or not isinstance(beam, Sequence | None):
        raise TablesumError('beam is a list of options, such as ["--runner=FlinkRunner"], or [].')
    if suffix(output) != ".jsonl":
        raise TablesumError(f"--output is JSON Lines. End {output} in .jsonl or .jsonl.gz.")
    if isinstance(source, str | os.PathLike) and Path(source).resolve() == Path(output).resolve():
        raise TablesumError(f"--output would overwrite the input, {source}. Name another file.")
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
    parse_corpus(read_documents(source), Path(output), options, workers, beam)
