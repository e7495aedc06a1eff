"""Wait for compiled code without going deaf. Neither XLA nor its compiler looks for Ctrl-C."""

import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import jax

from jaxbound._core.progress import GIVEN_UP, stop_if_given_up

Value = TypeVar("Value")

_POLL_SECONDS, _QUICK_SECONDS = 0.1, 0.25
# The programs whose last call was quick. A thread of their own would add a millisecond to each.
_quick: weakref.WeakSet[Any] = weakref.WeakSet()


def interruptibly(program: Any, work: Callable[[], Value]) -> Value:
    """Return `work()`, which calls this program."""
    stop_if_given_up()
    began = time.perf_counter()
    found = work() if program in _quick else _from_a_thread(work)
    (_quick.add if time.perf_counter() - began < _QUICK_SECONDS else _quick.discard)(program)
    return found


def result_of(future: Future[Value]) -> Value:
    """An unbroken wait can miss a signal, and on Windows it always does."""
    while not wait([future], _POLL_SECONDS).done:
        stop_if_given_up()
    return future.result()


def _from_a_thread(work: Callable[[], Value]) -> Value:
    """If the wait is cut short, the work is given up."""
    future: Future[Value] = Future()
    given_up = threading.Event()

    def attempt() -> None:
        GIVEN_UP.set(given_up)
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    try:
        # Python aborts if it exits under a thread that is inside XLA, so this is no daemon.
        threading.Thread(target=attempt, daemon=False).start()
        return result_of(future)
    finally:
        given_up.set()


# JAX reports the end of each function that it traces, lowers or compiles, so work stops there too.
jax.monitoring.register_event_duration_secs_listener(lambda *_, **__: stop_if_given_up())
