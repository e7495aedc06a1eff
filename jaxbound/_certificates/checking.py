"""Prove a certificate's claim in ball arithmetic, with no JAX and none of the tuner.

docs/certificate.md lists the checks, and docs/mathematics.md proves that they suffice. A float64
is taken exactly. Everything computed from it is a rational, or a ball that holds the exact value.
A comparison of balls is True only if it is certain, so each check is written as what must hold.
"""

import importlib
import threading
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

_BITS = 192
# Arb's precision belongs to the whole process.
_ONE_AT_A_TIME = threading.Lock()


class NotProvedError(Exception):
    """A check has failed. The message starts with its name."""


def require(holds: bool, check: str, failure: str) -> None:
    if not holds:
        raise NotProvedError(f"{check}: {failure}")


class Claim(NamedTuple):
    """P{D(ŵ‖w) > xi} ≤ delta, with the mean count of each possible symbol, by its index."""

    means: dict[int, fmpq]
    n: int
    xi: arb
    delta: arb


def check(kind: str, evidence: Any, xi: float, n: int, delta: float, w: list[float]) -> None:
    """Return if the claim is proved, and raise NotProvedError otherwise."""
    require(n >= 1, "claim", "n is below 1")
    require(0 < delta <= 1, "claim", "delta is not in (0, 1]")
    require(xi >= 0, "claim", "xi is negative")
    require(min(w) >= 0 and max(w) > 0, "claim", "w has a negative weight, or no positive one")
    weights = [exact(weight) for weight in w]
    total = sum(weights)
    means = {y: n * weight / total for y, weight in enumerate(weights) if weight > 0}
    with _ONE_AT_A_TIME, ctx.workprec(_BITS):
        checker = importlib.import_module(f"jaxbound._certificates.check_{kind}")
        checker.check(Claim(means, n, arb(xi), arb(delta)), evidence)


def exact(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def shown(value: arb) -> str:
    """Write 9 digits that are not below the ball."""
    return (value + abs(value) * 1e-8).upper().str(9, radius=False)
