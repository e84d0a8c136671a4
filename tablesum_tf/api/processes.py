"""Spreads a long job over the cores. Python's threads would share only one."""

import collections
import gc
import itertools
import logging
import math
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
_PARTS_IN_HAND = 2  # Of a helper, so that it need not wait for its next.
_RESULTS_WAITING = 4  # For each process, behind one that is not done. This bounds the memory.
_work: Callable[[Any], Any]  # In a helper.


def map_in_order(
    work: Callable[[Part], Result], parts: Iterable[Part], total: int
) -> Iterator[Result]:
    """Like `map`, for `total` parts. Each process gets one copy of `work`."""
    parts, quickest = iter(parts), math.inf
    is_in_a_pool = multiprocessing.parent_process() is not None  # It has the other cores in use.
    count = 1 if is_in_a_pool else min(runtime.CORES, _MAX_PROCESSES)
    for done, part in enumerate(parts, 1):
        started = time.monotonic()
        result = work(part)
        quickest = min(quickest, time.monotonic() - started)
        yield result
        # One part says too little: it also opens the graphs, and may hold one long document.
        if done > 1 and count > 1 and quickest * (total - done) > _SECONDS_ALONE:
            yield from _with_helpers(work, parts, min(count - 1, total - done))
            return


def _with_helpers(
    work: Callable[[Part], Result], parts: Iterator[Part], helpers: int
) -> Iterator[Result]:
    """This process takes a part itself whenever the helpers have enough, as while they start.
    Unlike `multiprocessing`, loky neither forks threads nor runs the user's script again."""
    setup = (pickle.dumps(work), os.getpid(), gc.get_threshold()[0])
    pool = loky.ProcessPoolExecutor(
        helpers, initializer=_start, initargs=setup, env={runtime.CORES_VARIABLE: "1"}
    )
    waiting: collections.deque[Future[Result]] = collections.deque()
    undone: collections.deque[Part] = collections.deque()  # Theirs, and any that is being added.
    most_waiting = (helpers + 1) * _RESULTS_WAITING
    try:
        # The processes start here, and inherit this. Or Ctrl-C would end their imports noisily.
        with runtime.on_stop_signals(signal.SIG_IGN):
            pool.submit(os.getpid)
        for part in parts:
            undone.append(part)
            if sum(not result.done() for result in waiting) < helpers * _PARTS_IN_HAND:
                waiting.append(pool.submit(_do, part))
            else:
                waiting.append(Future())
                waiting[-1].set_result(work(part))
            while waiting and (waiting[0].done() or len(waiting) > most_waiting):
                yield waiting.popleft().result()
                undone.popleft()
        while waiting:
            yield waiting.popleft().result()
            undone.popleft()
        return
    except (loky.BrokenProcessPool, TablesumError) as error:
        cause = error if isinstance(error, TablesumError) else "It may have run out of memory."
    finally:
        pool.shutdown(kill_workers=bool(undone))  # After Ctrl-C, nobody waits for their parts.
    yield work(undone.popleft())  # If the fault is the part's own, it recurs here.
    log.warning("Another process failed, so this one goes on alone. %s", cause)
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
    _work = pickle.loads(work)
    log.setLevel(logging.WARNING)


def _do(part: object) -> Any:
    return _work(part)
