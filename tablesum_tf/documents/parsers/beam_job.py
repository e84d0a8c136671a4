"""Parses a corpus as an Apache Beam pipeline, in shards that a stopped job does not repeat."""

import itertools
import os
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options import pipeline_options

from tablesum_tf.data import Document
from tablesum_tf.documents.parsers.interface import as_row, from_row, parse_document
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.options import SourceOptions

_SHARD_SIZE = 50  # Documents: about half a minute of parsing.
_PARSING = threading.Lock()  # Runners use threads, and a process has one parser.


def fill_with_beam(
    journal: Path,
    documents: Iterable[Document],
    options: SourceOptions,
    workers: int,
    arguments: Sequence[str],
) -> int:
    """Writes all rows to `journal`, in order. Returns how many sentences got a flat tree.

    The runner's workers find the shards in `--temp_location`, or else beside the journal.
    """
    settings = _pipeline_options(arguments, workers)
    FileSystems.set_options(settings)
    parent = settings.view_as(pipeline_options.GoogleCloudOptions).temp_location or journal.parent
    parent = str(parent) if "://" in str(parent) else os.path.abspath(parent)
    try:
        folder = FileSystems.join(parent, f"{journal.name}.shards")
        FileSystems.exists(folder)
    except (ImportError, RuntimeError, ValueError) as error:
        raise TablesumError(
            f"Beam cannot reach {parent} ({error}). For gs:// or s3://, run "
            '`pip install "apache-beam[gcp]"` or `"apache-beam[aws]"`.'
        ) from error
    shards = list(_stage(iter(documents), folder, options))
    waiting = [shard for shard in shards if not FileSystems.exists(f"{shard}.parsed")]
    log.info("Beam has %d of %d shards to parse, in %s.", len(waiting), len(shards), folder)
    try:
        with beam.Pipeline(options=settings) as pipeline:
            (
                pipeline
                | "Shards" >> beam.Create(waiting)
                | "Spread" >> beam.Reshuffle()
                | "Parse" >> beam.Map(_parse_shard, options)
            )
    except Exception as error:  # Each runner has exceptions of its own.
        cause = (str(error).strip().splitlines() or [repr(error)])[-1].rstrip(".")
        raise TablesumError(
            f"The Beam pipeline failed: {cause}. The same command goes on from the parsed shards."
        ) from error
    flat = 0
    with open(journal, "wb") as stream:
        for shard in shards:
            count, _, rows = _read(f"{shard}.parsed").partition(b"\n")
            stream.write(rows)
            flat += int(count)
    FileSystems.delete([f"{folder}/" if "://" in folder else folder])
    return flat


def _pipeline_options(arguments: Sequence[str], workers: int) -> Any:
    # Beam's own default, DirectRunner, would first download a runner's binary.
    local = ["--runner=FnApiRunner", f"--direct_num_workers={workers}"]
    local += ["--direct_running_mode=multi_processing"] * (workers > 1)
    local += ["--default_sdk_harness_log_level=WARNING"]
    try:
        settings = pipeline_options.PipelineOptions([*local, *arguments])
        settings.get_all_options()
    except SystemExit:  # From argparse, which has printed the cause.
        raise TablesumError("Beam cannot use its options. Its message is above.") from None
    return settings


def _stage(documents: Iterator[Document], folder: str, options: SourceOptions) -> Iterator[str]:
    for number in itertools.count():
        if not (some := list(itertools.islice(documents, _SHARD_SIZE))):
            return
        shard = FileSystems.join(folder, f"{number:07d}")
        if not FileSystems.exists(shard):
            _write(shard, "".join(as_row(each, each.trees or (), options) for each in some))
        yield shard


def _parse_shard(shard: str, options: SourceOptions) -> None:
    """Writes the count of flat trees, then the rows. A runner may safely do this twice."""
    rows, flat = [], 0
    for document in map(from_row, _read(shard).splitlines()):
        with _PARSING:
            trees, failed = parse_document(document, options)
        rows.append(as_row(document, trees, options))
        flat += failed
    _write(f"{shard}.parsed", f"{flat}\n{''.join(rows)}")


def _read(path: str) -> bytes:
    with FileSystems.open(path) as stream:
        return bytes(stream.read())


def _write(path: str, text: str) -> None:
    aside = f"{path}.{uuid.uuid4().hex}"
    with FileSystems.create(aside) as stream:
        stream.write(text.encode())
    FileSystems.rename([aside], [path])
