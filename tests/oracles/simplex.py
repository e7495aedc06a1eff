"""Every outcome's chance at each of many pmfs, for exact coverage. It uses no jaxbound code."""

import numpy as np
from scipy import special

from tests.oracles.enumeration import compositions


def dense_pmfs(k, n, steps):
    """Return a lattice with its faces and corners, and pmfs with means from 1e-3 to 30."""
    rng = np.random.default_rng(k)
    rare = np.minimum(10 ** rng.uniform(-3, 1.5, (90, k)) / n, 1 / k)
    rare[:30] = np.minimum(np.geomspace(0.2, 20, 30) / n, 1 / k)[:, None]
    rare[:, 0] += 1 - rare.sum(axis=1)
    return np.concatenate([compositions(steps, k) / steps, rare])


def law(w, n):
    """Return S and its probability, with a row for each pmf and a column for each composition."""
    counts = compositions(n, w.shape[1])
    with np.errstate(divide="ignore"):
        log_likelihood = np.einsum("wk,ck->wc", np.maximum(np.log(w), -1e200), counts * 1.0)
    log_ways = special.gammaln(n + 1) - special.gammaln(counts + 1).sum(axis=1)
    statistic = special.xlogy(counts, counts / n).sum(axis=1) - log_likelihood
    return statistic, np.exp(log_ways + log_likelihood)


def worst_miss(w, n, thresholds):
    """Return the largest P{S > t} over the pmfs, for each row of t: one, or one a composition."""
    laws = (law(some, n) for some in np.array_split(w, len(w) // 32 + 1))
    misses = [[np.sum(p * (s > t), axis=1).max() for t in thresholds] for s, p in laws]
    return np.max(misses, axis=0)


def least_valid(w, n, delta):
    """Return the least valid t of each pmf."""
    statistic, probability = law(w, n)
    order = np.argsort(-statistic, axis=1)
    beyond = np.cumsum(np.take_along_axis(probability, order, 1), axis=1) > delta
    return np.take_along_axis(statistic, order, 1)[np.arange(len(w)), beyond.argmax(axis=1)]


def simulated(w, n, samples):
    """Return seeded counts, and their S."""
    counts = np.random.default_rng(0).multinomial(n, w, samples)
    return counts, special.kl_div(counts, n * w).sum(axis=1)
