"""Run a long descent as many short calls, since a compiled loop cannot be stopped."""

import time
from collections.abc import Callable
from typing import Any

import jax

from jaxbound._core.descent import Stepped
from jaxbound._core.progress import stop_if_given_up

# In steps of one symbol with 8 cells, on a CPU core. This is about two seconds.
_LONGEST_CALL = 2**19
# What a step costs however few its symbols, and a guess at how much faster an accelerator is.
_LEAST_STEP, _ACCELERATION = 6, 256
_LEG_SECONDS = 0.25


def is_long(steps: int, step: float, platform: str) -> bool:
    """Go by the sizes and not by a clock, so that a problem always runs the same programs."""
    if platform != "cpu":
        step /= _ACCELERATION
    return steps * max(step, _LEAST_STEP) > _LONGEST_CALL


def in_legs(steps: int, set_out: Any, go_on: Any, arrive: Any) -> Callable[[Any], Any]:
    """Join the programs of `begin`, `leg` and `end`. Where legs end has no effect on the result."""

    def program(batch: Any) -> Any:
        (given, state), done, length = set_out(batch), 0, 1
        while done < steps:
            stop_if_given_up()
            began, stop = time.perf_counter(), min(done + length, steps)
            state, done = jax.block_until_ready(go_on(given, state, done, stop)), stop
            fitting = int(length * _LEG_SECONDS / (time.perf_counter() - began))
            length = min(max(fitting, 1), 4 * length)
        stop_if_given_up()
        return arrive(given, state)

    return program


def begin(kernel: Stepped, settings: tuple[Any, ...], row: Any) -> Any:
    given = kernel.prepare(row, *settings)
    return given, kernel.course(given, *settings).state


def leg(kernel: Stepped, settings: tuple[Any, ...], given: Any, state: Any, *ends: Any) -> Any:
    return kernel.course(given, *settings).advance(state, *ends)


def end(kernel: Stepped, settings: tuple[Any, ...], given: Any, state: Any) -> Any:
    return kernel.course(given, *settings).finish(state)
