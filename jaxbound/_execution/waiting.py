"""Work in threads, so that Ctrl-C is heard. Neither XLA nor its compiler looks for it."""

import collections
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from jaxbound._core.progress import GIVEN_UP, stop_if_given_up

Value = TypeVar("Value")

_POLL_SECONDS, _QUICK_SECONDS = 0.1, 0.25
# The programs whose last call was quick. A thread of their own would add a millisecond to each.
_quick: weakref.WeakSet[Any] = weakref.WeakSet()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Lend threads. Work that is unfinished at the end is given up, and stops at its next check."""
    given_up = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=GIVEN_UP.set, initargs=(given_up,))
    try:
        yield pool
    finally:
        given_up.set()
        pool.shutdown(wait=False, cancel_futures=True)


def result_of(future: Future[Value]) -> Value:
    """Wait in short spells. An unbroken wait can miss a signal, and on Windows it always does."""
    while not wait([future], _POLL_SECONDS).done:
        stop_if_given_up()
    return future.result()


def in_threads(
    work: Callable[[Any], Value], items: Iterable[Any], threads: int
) -> Generator[Value, None, None]:
    """Yield `work(item)` in order, working only a little ahead, so that memory stays flat."""
    ahead: collections.deque[Future[Value]] = collections.deque()
    with workers(threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 2 * threads:
                yield result_of(ahead.popleft())
        while ahead:
            yield result_of(ahead.popleft())


def interruptibly(program: Any, work: Callable[[], Value]) -> Value:
    """Return `work()`, which calls this program, and keep the main thread free to hear Ctrl-C."""
    stop_if_given_up()
    began = time.perf_counter()
    if program in _quick or threading.current_thread() is not threading.main_thread():
        found = work()
    else:
        with workers(1) as pool:
            found = result_of(pool.submit(work))
    stop_if_given_up()
    if time.perf_counter() - began < _QUICK_SECONDS:
        _quick.add(program)
    else:
        _quick.discard(program)
    return found
