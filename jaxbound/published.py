"""Published radii that hold for every pmf on k symbols.

Each function returns a ξ with P{D(ŵ‖w) > ξ} ≤ δ for n i.i.d. draws, rounded up. They run on
the host, broadcast like NumPy, and raise ValueError on bad input.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from jaxbound._core.chernoff import searched_threshold
from jaxbound._core.numerics import ArrayLike, Floats, deviance, log_space
from jaxbound._core.numerics.margins import PUBLISHED_MARGIN, ROUNDOFF
from jaxbound._data import check_batch, checked_delta, checked_k, checked_n

__all__ = ["agrawal", "guo_richardson", "sanov", "two_halfspaces", "types"]

_ROUND_UP = 1 + PUBLISHED_MARGIN


def _checked(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Floats, ...]:
    problems = np.broadcast_arrays(checked_k(k), checked_n(n), checked_delta(delta))
    check_batch(problems[0].size, 1)
    return problems


def _radius(
    threshold: Callable[[int, float, float], float], k: ArrayLike, n: ArrayLike, delta: ArrayLike
) -> Floats:
    """Turn t(k, N, ln(1/δ)) for one problem with k ≥ 2 into ξ for each of many."""

    def one(k: float, n: float, delta: float) -> float:
        return 0.0 if k == 1 else threshold(int(k), n, -math.log(delta)) / n * _ROUND_UP

    problems = _checked(k, n, delta)
    rows = np.stack([column.ravel() for column in problems], axis=1, dtype=np.float64)
    distinct, which = np.unique(rows.view("V24"), return_inverse=True)
    radii = np.array([one(*row) for row in distinct.view(np.float64).reshape(-1, 3).tolist()])
    return radii[which].reshape(problems[0].shape)[()]


def sanov(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Invert P{N·D > t} ≤ (N+1)^k·exp(−t) (Tope & Morris, eq. 25).

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        ξ = t/N in nats, where t makes that bound δ.

    Example:
        >>> import jaxbound as jb
        >>> round(1000 * float(jb.published.sanov(10, 1000, 0.01)), 2)
        73.69
    """
    return _radius(lambda k, n, level: _log_sanov(k, n) + level, k, n, delta)


def types(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Invert the method of types, P{N·D > t} ≤ C(N+k−1, k−1)·exp(−t).

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        ξ = t/N in nats, where t makes that bound δ.

    Example:
        >>> import jaxbound as jb
        >>> round(1000 * float(jb.published.types(10, 1000, 0.01)), 2)
        54.02
    """
    return _radius(lambda k, n, level: _log_types(k, n) + level, k, n, delta)


def two_halfspaces(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Invert P{N·D > t} ≤ 2·exp(−t). It holds for two symbols, so k > 2 gives infinity.

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        ξ = t/N in nats, where t makes that bound δ.

    Example:
        >>> import jaxbound as jb
        >>> round(1000 * float(jb.published.two_halfspaces(2, 1000, 0.01)), 2)
        5.3
    """
    return _radius(lambda k, n, level: _log_two_halfspaces(k, n) + level, k, n, delta)


def agrawal(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Invert P{N·D > t} ≤ exp(−λt)·(1−λ)^(1−k) at its best λ (Agrawal 2020).

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        ξ = t/N in nats, where t makes that bound δ.

    Example:
        >>> import jaxbound as jb
        >>> round(1000 * float(jb.published.agrawal(10, 1000, 0.01)), 2)
        21.4
    """
    return _radius(lambda k, n, level: _agrawal(k, level), k, n, delta)


def guo_richardson(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Invert P{N·D > t} ≤ exp(−λt)·G(λ) at its best λ (Guo & Richardson 2021).

    G(λ) = Σ_{m ≤ N} N!/(N^m·(N−m)!)·C(m+k−2, m)·λ^m. The cost is linear in k + ln(1/δ),
    whatever N is.

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        ξ = t/N in nats, where t makes that bound δ.

    Example:
        >>> import jaxbound as jb
        >>> round(1000 * float(jb.published.guo_richardson(10, 1000, 0.01)), 2)
        21.25
    """
    return _radius(_guo_richardson, k, n, delta)


# ln C, where P{N·D ≥ t} ≤ C·exp(−t).
def _log_sanov(k: int, n: float, t: float = 0.0) -> float:
    return k * math.log1p(n)


def _log_types(k: int, n: float, t: float = 0.0) -> float:
    return deviance.log_outcome_count(k, n)


def _log_two_halfspaces(k: int, n: float, t: float = 0.0) -> float:
    return math.log(2) if k == 2 else math.inf


def _log_agrawal(k: int, n: float, t: float) -> float:
    return (k - 1) * (1 + math.log(t / (k - 1))) if t > k - 1 else math.inf


@functools.lru_cache(maxsize=256)
def _agrawal(k: int, level: float) -> float:
    def log_moment(lam: float) -> float:
        return -(k - 1) * math.log1p(-lam) if lam < 1 else math.inf

    return searched_threshold(log_moment, level)


def _guo_richardson(k: int, n: float, level: float) -> float:
    # G(λ) ≤ (1−λ)^(1−k) term by term, so Agrawal's t is a value of this bound or above one.
    limit = _agrawal(k, level)
    # At a λ that can beat that, the terms that matter lie well before this one.
    last = int(min(n, limit * (4 + 40 / math.sqrt(k - 1))))
    m = np.arange(last + 1, dtype=np.float64)
    ratios = (n - m) / n * (m + k - 1) / (m + 1)
    log_ratios = np.log(ratios[:-1])
    log_terms = np.concatenate([[0.0], np.cumsum(log_ratios)])
    sum_error = ROUNDOFF * (np.abs(log_terms).sum() + 8 * np.abs(log_ratios).sum() + 16 * m.size)
    largest = np.abs(log_terms).max()

    def log_moment(lam: float) -> float:
        # The ratios fall with m, so a geometric series bounds the terms after the last.
        shortfall = 1 - ratios[-1] * lam * _ROUND_UP
        if shortfall <= 0:
            return math.inf
        logs = log_terms + m * math.log(lam)
        logs[-1] -= math.log(shortfall)
        error = sum_error + 8 * ROUNDOFF * (largest - last * math.log(lam) + 750)
        return log_space.log_sum(logs) + error

    return min(limit, searched_threshold(log_moment, level))
