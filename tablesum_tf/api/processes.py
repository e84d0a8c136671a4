"""Spreads a long job over the cores. Python's threads would share only one."""

import collections
import gc
import itertools
import logging
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

import loky

from tablesum_tf import runtime
from tablesum_tf.errors import TablesumError, log

Part = TypeVar("Part")
Result = TypeVar("Result")
_SECONDS_ALONE = 2.0  # A process takes about one to start, which a shorter job would not repay.
_MAX_PROCESSES = 16  # The process that reads and writes could not keep more of them busy.
# Parts that a helper has in hand; and results, for each process, that wait for an earlier one.
_PARTS_IN_HAND, _RESULTS_WAITING = 2, 4
_work: Callable[[Any], Any]  # In a helper.


def map_in_order(
    work: Callable[[Part], Result], parts: Iterable[Part], total: int
) -> Iterator[Result]:
    """Like `map`, for `total` parts. Each process gets one copy of `work`."""
    parts = iter(parts)
    is_in_a_pool = multiprocessing.parent_process() is not None  # It has the other cores in use.
    count = 1 if is_in_a_pool else min(runtime.CORES, _MAX_PROCESSES)
    for done, part in enumerate(parts, 1):
        started = time.monotonic()
        result = work(part)
        seconds_left = (time.monotonic() - started) * (total - done)
        yield result
        # The first part also opens the graphs, so its time says little.
        if done > 1 and count > 1 and seconds_left > _SECONDS_ALONE:
            yield from _with_helpers(work, parts, min(count - 1, total - done))


def _with_helpers(
    work: Callable[[Part], Result], parts: Iterator[Part], helpers: int
) -> Iterator[Result]:
    """This process takes a part itself whenever the helpers have enough, as while they start.
    Unlike `multiprocessing`, loky neither forks threads nor runs the user's script again."""
    setup = (pickle.dumps(work), os.getpid(), gc.get_threshold()[0])
    pool = loky.ProcessPoolExecutor(
        helpers, initializer=_start, initargs=setup, env={runtime.CORES_VARIABLE: "1"}
    )
    undone: collections.deque[Part] = collections.deque()
    results: collections.deque[Future[Result]] = collections.deque()
    try:
        # The processes start here, and inherit this. Or Ctrl-C would end their imports noisily.
        with runtime.on_stop_signals(signal.SIG_IGN):
            pool.submit(os.getpid)
        for part in parts:
            undone.append(part)
            if sum(not result.done() for result in results) < helpers * _PARTS_IN_HAND:
                results.append(pool.submit(_do, part))
            else:
                results.append(Future())
                results[-1].set_result(work(part))
            while results and (
                results[0].done() or len(results) > (helpers + 1) * _RESULTS_WAITING
            ):
                yield results.popleft().result()
                undone.popleft()
        while results:
            yield results.popleft().result()
            undone.popleft()
    except loky.BrokenProcessPool:
        log.warning("Another process ran out of memory or could not load the model. Using one.")
    finally:
        pool.shutdown()
    yield from map(work, itertools.chain(undone, parts))


def _start(work: bytes, parent: int, collection_threshold: int) -> None:
    global _work

    def follow_parent() -> None:
        """So that no process outlives a job that was killed."""
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    gc.set_threshold(collection_threshold)
    log.setLevel(logging.ERROR)  # The parent has given the warnings of loading.
    try:
        _work = pickle.loads(work)
    except TablesumError:
        os._exit(1)
    log.setLevel(logging.WARNING)


def _do(part: object) -> Any:
    return _work(part)
