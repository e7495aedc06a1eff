"""Tune the sequential test's priors and their shares to w, δ and a horizon. It sees no counts.

It runs on the host, so that a stream's first line does not wait for a compiler.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.deviance import log_r
from jaxbound._core.search import bisect, halfway
from jaxbound._sequential.dirichlet import Mixture, as_shares, phi_over_mean, stirling_rest

# The ratio of neighbouring concentrations, and of neighbouring sample sizes.
_RUNG = 16.0
# The sample size that matters most, where there is no horizon.
_USUAL_DRAWS = 1000.0
# The weights of the drifts at the horizon, and of each of those in one symbol.
_AT_HORIZON, _IN_ONE = 0.9, 0.18
_KINDS, _NODES, _HALVINGS, _STEPS = 12, 16, 9, 200
_LEAST_KEPT = 1e-4


class _Priors(NamedTuple):
    """α = c·w + extra, where the extra goes only to symbols with c·w below 1."""

    c: Floats
    extra: Floats

    def alpha(self, w: Floats) -> Floats:
        plain = np.multiply.outer(self.c, w)
        return plain + self.extra[:, None] * (plain < 1)


class _Kinds(NamedTuple):
    """Symbols of about equal weight, taken as equal, from the rarest to the commonest."""

    w: Floats
    copies: Floats

    @classmethod
    def of(cls, w: Floats) -> "_Kinds":
        logs = np.log(np.maximum(w, 1 / MAX_DRAWS))
        kind = ((logs - logs[0]) / max(logs[-1] - logs[0], 1) * (_KINDS - 0.5)).astype(np.int64)
        copies, mass = np.bincount(kind), np.bincount(kind, np.exp(logs))
        return cls(mass[copies > 0] / copies[copies > 0], copies[copies > 0].astype(float))


# From the kinds and a size to rows of: a kind's place, a probability, and how many symbols have it.
_Drift = Callable[[_Kinds, float], tuple[np.ndarray, Floats, Floats]]


def tuned_mixture(weights: Floats, delta: float, horizon: float | None) -> Mixture:
    """Tune to positive weights. Their order changes nothing, since data may have chosen it."""
    w = as_shares(weights)
    priors, shares = _tuned(np.sort(w).tobytes(), delta, horizon)
    return Mixture(w, priors.alpha(w), shares)


@functools.lru_cache(maxsize=32)
def _tuned(sorted_w: bytes, delta: float, horizon: float | None) -> tuple[_Priors, Floats]:
    w, level = np.frombuffer(sorted_w), max(-math.log(delta), 1.0)
    if w.size == 1:
        return _Priors(np.ones(1), np.zeros(1)), np.ones(1)
    kinds, centre = _Kinds.of(w), horizon or _USUAL_DRAWS
    fine = _Priors(c := centre * np.geomspace(1e-4, 1e4, 65), np.zeros_like(c))
    drifts = {_spread: 1 - 2 * _IN_ONE, _in_rarest: _IN_ONE, _in_commonest: _IN_ONE}
    best, *others = (c[_at_alarm(kinds, fine, centre, d, level).argmax()] for d in drifts)
    # With small expected counts, the best c depends on which symbols move.
    apart = [each for each in np.unique(others) if not 1 / 2 < each / best < 2]

    rungs = np.arange(-13, 14)
    rungs = rungs[(centre * _RUNG**rungs >= min(centre, 8)) & (centre * _RUNG**rungs <= MAX_DRAWS)]
    weights = 1 / (2.0 + np.abs(rungs)) ** 2
    weights /= weights.sum()
    if horizon:
        weights = (1 - _AT_HORIZON) * weights + _AT_HORIZON * (rungs == 0)
    priors = _ladder(w, np.append(best * _RUNG**rungs, apart))
    sizes = np.round(centre * _RUNG**rungs)
    evidence = [_at_alarm(kinds, priors, n, drift, level) for drift in drifts for n in sizes]
    shares = _descend(np.array(evidence), np.outer([*drifts.values()], weights).ravel())
    kept = shares >= _LEAST_KEPT
    return _Priors(priors.c[kept], priors.extra[kept]), shares[kept]


def _ladder(w: Floats, c: Floats) -> _Priors:
    """Where c·w all but rules a symbol out, add a prior that shares one more draw among such."""
    extra = 1 / np.maximum(np.searchsorted(w, 1 / c), 2)
    helps = c * w[0] < extra / 4
    return _Priors(np.append(c, c[helps]), np.append(np.zeros_like(c), extra[helps]))


def _spread(kinds: _Kinds, size: float) -> tuple[np.ndarray, Floats, Floats]:
    """Move every symbol up or down, by a variance of size²·w."""
    factor = np.exp(2 * np.arcsinh(size / (2 * np.sqrt(kinds.w))))
    moved = np.append(kinds.w * factor, kinds.w / factor)
    copies = np.append(kinds.copies / (1 + factor), kinds.copies / (1 + 1 / factor))
    return np.tile(np.arange(factor.size), 2), moved, copies


def _in_rarest(kinds: _Kinds, size: float) -> tuple[np.ndarray, Floats, Floats]:
    raised, places = (math.sqrt(kinds.w[0]) + size) ** 2, np.arange(kinds.w.size)
    moved = np.append(raised, kinds.w) / (1 + raised - kinds.w[0])
    return np.append(0, places), moved, np.append(1.0, kinds.copies - (places == 0))


def _in_commonest(kinds: _Kinds, size: float) -> tuple[np.ndarray, Floats, Floats]:
    places = np.arange(kinds.w.size)
    copies = kinds.copies - (places == places[-1])
    rest = kinds.w @ copies
    factor = math.exp(-2 * size * math.sqrt(kinds.w[-1] / rest))
    moved = np.append(kinds.w[-1] + rest * (1 - factor), kinds.w * factor)
    return np.append(places[-1], places), moved, np.append(1.0, copies)


def _at_alarm(kinds: _Kinds, priors: _Priors, n: float, drift: _Drift, level: float) -> Floats:
    """Return each prior's mean ln E, under a drift that takes the best of them to the level."""
    alpha = priors.alpha(kinds.w)
    totals = alpha @ kinds.copies
    start = _log_terms(alpha, totals[:, None] * kinds.w) @ kinds.copies
    start += _rest(totals + n) - _rest(totals)

    def evidence(log_size: float) -> Floats:
        kind, moved, copies = drift(kinds, min(math.exp(log_size) / math.sqrt(n), 1.0))
        counts, masses = _binomial_nodes(n, np.clip(moved, 1e-200, 1 - 1e-9))
        means = np.outer(totals + n, kinds.w[kind])
        terms = _log_terms(alpha[:, kind, None] + counts, means[..., None])
        return np.einsum("jyi,yi->j", terms, masses * copies[:, None]) - start

    ends = bisect(lambda log_size: evidence(log_size).max() < level, -5.0, 6.0, _HALVINGS)
    return evidence(halfway(*ends))


def _log_terms(x: Floats, mean: Floats) -> Floats:
    ratio = x / mean
    return mean * phi_over_mean(ratio, np.log(ratio)) + _rest(x)


def _rest(x: Floats) -> Floats:
    return stirling_rest(x) - np.log(x) / 2


def _binomial_nodes(n: float, p: Floats) -> tuple[Floats, Floats]:
    """Return evenly spaced counts around each mean, and masses that sum to 1."""
    mean, deviation = n * p[:, None], np.sqrt(n * p * (1 - p))[:, None]
    step = np.ceil(9 * deviation / _NODES)
    nodes = np.maximum(np.round(mean) - step * (_NODES // 2), 0) + step * np.arange(_NODES)
    counts, log_masses = np.minimum(nodes, n), np.where(nodes > n, -np.inf, 0.0)
    for count, its_mean in ((counts, mean), (n - counts, n - mean)):
        ratio = np.maximum(count, 1e-200) / its_mean
        log_masses -= its_mean * phi_over_mean(ratio, np.log(ratio)) + log_r(count)
    masses = np.exp(log_masses - log_masses.max(axis=1, keepdims=True))
    return counts, masses / masses.sum(axis=1, keepdims=True)


def _descend(evidence: Floats, weights: Floats) -> Floats:
    """Minimise the convex −Σ_s weight_s·ln Σ_j π_j·exp(evidence_sj) over the shares π.

    Each step multiplies a share by its slope, which keeps the sum at 1 and never raises the loss.
    """
    ratios = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shares = np.full(ratios.shape[1], 1 / ratios.shape[1])
    for _ in range(_STEPS):
        shares = shares * ((weights / (ratios @ shares)) @ ratios)
    return shares
