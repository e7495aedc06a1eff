"""Prove a certificate's claim in ball arithmetic, with no JAX and none of the tuner.

docs/reference/certificate.md lists the checks, and docs/proofs/mathematics.md proves that they
suffice. A float64 is taken exactly. Everything computed from it is a rational, or a ball that holds
the exact value. A comparison of balls is True only if it is certain, so each check is written as
what must hold. The checkers keep their own φ and binomial tail, to trust no other.
"""

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

_BITS = 192
# Arb's precision belongs to the whole process, so checks take turns. Each process has its own lock,
# since a forked child could inherit one that is held.
_LOCK_OF_PROCESS: dict[int, threading.Lock] = {}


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
    progress: Callable[[int, int], None]

    def chance_of_the_sum(self) -> arb:
        """Return the chance that independent Poisson counts of these means sum to n."""
        return Leaf(fmpq(self.n), 0, self.n).term_and_mass(self.n)[1]


class Leaf(NamedTuple):
    """A count's mean, and its box."""

    mean: fmpq
    lo: int
    hi: int

    def term_and_mass(self, count: int) -> tuple[arb, arb]:
        """Return φ, and the Poisson probability of this count."""
        mean = arb(self.mean)
        return phi(count, mean), (count * mean.log() - mean - arb(count + 1).lgamma()).exp()


def check(
    kind: str,
    evidence: Any,
    xi: float,
    n: int,
    delta: float,
    w: list[float],
    progress: Callable[[int, int], None],
) -> None:
    """Return if the claim is proved, and raise NotProvedError otherwise."""
    require(n >= 1, "claim", "n is below 1")
    require(0 < delta <= 1, "claim", "delta is not in (0, 1]")
    require(xi >= 0, "claim", "xi is negative")
    require(min(w) >= 0 and max(w) > 0, "claim", "w has a negative weight, or no positive one")
    weights = [exact(weight) for weight in w]
    total = sum(weights)
    means = {y: n * weight / total for y, weight in enumerate(weights) if weight > 0}
    with _LOCK_OF_PROCESS.setdefault(os.getpid(), threading.Lock()), ctx.workprec(_BITS):
        checker = importlib.import_module(f"jaxbound._certificates.check_{kind}")
        checker.check(Claim(means, n, arb(xi), arb(delta), progress), evidence)


def box_risk(leaf: Leaf, n: int, at: str) -> arb:
    """Bound the chance that this count is outside its box."""
    mean, lo, hi = leaf
    require(0 <= lo <= hi <= n, "box", f"it is not within 0 <= lo <= hi <= n {at}")
    require(lo - 1 <= mean <= hi + 1, "box", f"it is on the wrong side of its mean {at}")
    return _tail(hi + 1, n, mean) + _tail(n - lo + 1, n, n - mean)


def phi(count: int, mean: arb) -> arb:
    return count * (count / mean).log() - count + mean if count else mean


def _tail(x: int, n: int, mean: fmpq) -> arb:
    """Enclose inequality (3)'s bound on P{X ≥ x}, for a binomial X of this mean and x ≥ mean."""
    if x > n or mean == 0:
        return arb(0)
    if mean == n:
        return arb(1)
    tau, q = 2 * arb.pi(), 1 - mean / n
    stirling = ((tau * n + fmpq(6, 5)) / (tau * x + 1) / (tau * (n - x) + 1)).sqrt()
    halfspace = (-phi(x, arb(mean)) - phi(n - x, arb(n - mean))).exp()
    return halfspace * stirling * ((x + 1) * q / (x - mean + q))


def exact(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def shown(value: arb) -> str:
    """Write 9 digits that are not below the ball."""
    return (value + abs(value) * 1e-8).upper().str(9, radius=False)
