"""The bisection and the search for N that every feature shares.

Each moves its answer only to a point that passed the caller's own test. So a test that is not
monotone, or a poor guess, can cost tightness but never validity.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.limits import MAX_DRAWS


def repeat(step: Callable[[Any], Any], state: Any, times: int, xp: Any = np) -> Any:
    """Apply `step` so many times. With `jax.numpy` for `xp`, it is compiled once, as a loop."""
    if xp is not np:
        from jax import lax

        return lax.fori_loop(0, times, lambda _, now: step(now), state)
    for _ in range(times):
        state = step(state)
    return state


def halfway(good: Any, bad: Any) -> Any:
    return (good + bad) / 2


def whole_halfway(good: Any, bad: Any) -> Any:
    """Split a range of whole numbers. Of two neighbours it returns `good`, and so never `bad`."""
    return (good + bad + (good > bad)) // 2


def bisect(
    passes: Callable[[Any], Any],
    good: Any,
    bad: Any,
    steps: int,
    between: Callable[[Any, Any], Any] = halfway,
    xp: Any = np,
) -> tuple[Any, Any]:
    """Halve the gap so many times, and return the last point that passed and the last that failed.

    The ends are numbers, or arrays of one shape that are searched side by side. Either may be the
    larger. Neither is tested first, so an end that never moved is only as good as it was given.
    """

    def halve(ends: tuple[Any, Any]) -> tuple[Any, Any]:
        middle = between(*ends)
        passed = passes(middle)
        if isinstance(middle, float):
            return (middle, ends[1]) if passed else (ends[0], middle)
        return xp.where(passed, middle, ends[0]), xp.where(passed, ends[1], middle)

    return repeat(halve, (good, bad), steps, xp)


def least_size(
    passes: Callable[[int], bool],
    guess: Callable[[int, int], int | None] = whole_halfway,
    enough: int = MAX_DRAWS + 1,
) -> int:
    """Return a number of draws that passes, just above one that does not.

    Args:
        passes: Whether a number of draws is proved to be enough.
        guess: From the largest N that fell short, or 0, and the least that was enough, to the N
            to try next, or to None if the two are near enough.
        enough: Where to start from above. It is returned, untested, if nothing less passes.
    """
    short = 0
    while enough - short > 1 and (n := guess(short, enough)) is not None:
        n = min(max(n, short + 1), enough - 1)
        if passes(n):
            enough = n
        else:
            short = n
    return enough
