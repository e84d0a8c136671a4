"""Parses a corpus in several processes, into a file that a stopped job can go on with."""

import collections
import contextlib
import itertools
import json
import logging
import multiprocessing
import os
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import filelock
from tqdm import tqdm

from tablesum_tf import files
from tablesum_tf.documents.options import SourceOptions
from tablesum_tf.documents.parsers.interface import DEFAULT_PARSER, parse_article
from tablesum_tf.documents.source import read_source
from tablesum_tf.errors import TablesumError, log
from tablesum_tf.readers.values import Document

_Parsed = tuple[list[str], int]
_WAITING_PER_WORKER = 8


def parse_corpus(
    documents: Iterable[Document], output: Path, options: SourceOptions, workers: int
) -> None:
    """Writes `documents`, in order, as JSON Lines with `trees`. Those that have trees keep them.

    Rows go to a journal beside `output`, named for the settings and the documents. The same job
    finds it again, and `output` appears only when it is whole.
    """
    total, identity = 0, files.digest(options.to_json())
    for document in documents:
        if document.trees:
            read_source(document, options, syntax=True)  # Refuses a malformed tree.
        identity = files.digest([identity, _row(document, document.trees or (), options)])
        total += 1
    if not total:
        raise TablesumError("The input holds no documents. Give it at least one.")
    journal = output.with_name(f".{output.name}.{identity[:12]}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with _claimed(journal):
            _fill(journal, documents, total, options, workers)
            files.copy(journal, output)
            journal.unlink()
    except filelock.Timeout:
        raise TablesumError(f"The same job is already writing {output}. Wait for it.") from None
    except OSError as error:
        raise TablesumError(f"Cannot write {output}: {error.strerror or error}.") from error


@contextlib.contextmanager
def _claimed(journal: Path) -> Iterator[None]:
    """Keeps a second job out, and afterwards leaves only a journal that holds something."""
    lock = Path(f"{journal}.lock")
    with filelock.FileLock(lock, blocking=False):
        try:
            yield
        finally:
            if journal.exists() and not journal.stat().st_size:
                journal.unlink()
            with contextlib.suppress(OSError):
                lock.unlink()


def _fill(
    journal: Path, documents: Iterable[Document], total: int, options: SourceOptions, workers: int
) -> None:
    if done := _whole_lines(journal):
        log.info("Resuming at document %d of %d.", done + 1, total)
    results = _in_order(itertools.islice(documents, done, None), options, workers)
    flat, quiet = 0, None if log.isEnabledFor(logging.INFO) else True
    with open(journal, "ab") as stream, contextlib.closing(results):
        for document, (trees, failed) in tqdm(
            results, "Parsing", total, initial=done, disable=quiet
        ):
            stream.write(_row(document, trees, options).encode())
            stream.flush()
            flat += failed
    log.info("Parsed %d documents; %d sentences got a flat tree.", total - done, flat)


def _row(document: Document, trees: Iterable[str], options: SourceOptions) -> str:
    row: dict[str, object] = {"id": document.id, "article": document.article, "trees": list(trees)}
    row["parser"] = document.parser if document.trees else options.parser or DEFAULT_PARSER
    if summaries := document.summaries:
        row["highlights"] = summaries[0] if len(summaries) == 1 else list(summaries)
    return json.dumps(row, ensure_ascii=False) + "\n"


def _whole_lines(journal: Path) -> int:
    """Counts the finished rows, and cuts off one that a kill left unfinished."""
    count = size = 0
    with contextlib.suppress(FileNotFoundError), open(journal, "rb") as stream:
        for line in stream:
            if line.endswith(b"\n"):
                count, size = count + 1, size + len(line)
        os.truncate(journal, size)
    return count


def _parse(document: Document, options: SourceOptions) -> _Parsed:
    return (list(document.trees), 0) if document.trees else parse_article(document.article, options)


def _in_order(
    documents: Iterator[Document], options: SourceOptions, workers: int
) -> Generator[tuple[Document, _Parsed], None, None]:
    if workers == 1:
        yield from ((document, _parse(document, options)) for document in documents)
        return
    waiting: collections.deque[tuple[Document, Future[_Parsed]]] = collections.deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        while True:
            for document in itertools.islice(
                documents, workers * _WAITING_PER_WORKER - len(waiting)
            ):
                waiting.append((document, pool.submit(_parse, document, options)))
            if not waiting:
                return
            yield waiting[0][0], waiting[0][1].result()
            waiting.popleft()
    except BrokenProcessPool:
        raise TablesumError(
            "A parser process died, perhaps for want of memory. Run the same command to go on, "
            "with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """One thread each, and no worker outlives a job that was killed."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ["OMP_NUM_THREADS"] = "1"
    threading.Thread(target=follow_parent, daemon=True).start()
