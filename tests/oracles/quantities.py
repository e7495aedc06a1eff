"""Entropy and its kin by their definitions, and a search of a confidence set for their extremes.

A pmf has the axes (..., row, symbol). No jaxbound code is used.
"""

import functools

import numpy as np
from scipy import optimize, special

from tests.oracles.enumeration import compositions


def entropy(w):
    return special.entr(w).sum(axis=(-2, -1))


def kl(w, q):
    return special.rel_entr(w, np.divide(q, np.sum(q))).sum(axis=(-2, -1))


def tv(w, q):
    return np.abs(w - np.divide(q, np.sum(q))).sum(axis=(-2, -1)) / 2


def outputs(w, inputs):
    return np.sum(inputs[..., None] * w, axis=-2, keepdims=True)


def information(w, inputs):
    joint = inputs[..., None] * w
    return special.rel_entr(joint, inputs[..., None] * outputs(w, inputs)).sum(axis=(-2, -1))


def pairs_information(w, shape):
    joint = w.reshape(*w.shape[:-2], *shape)
    rows, columns = (joint.sum(axis=axis, keepdims=True) for axis in (-1, -2))
    return entropy(rows) + entropy(columns) - entropy(joint)


def best_inputs(w, steps=3000):
    """Bisect for two inputs, and take Blahut and Arimoto's steps for more."""

    def gains(inputs):
        return special.rel_entr(w, outputs(w, inputs)).sum(axis=-1)

    inputs = np.full(w.shape[:-1], 1 / w.shape[-2])
    if w.shape[-2] == 2:
        for halving in range(2, 24):
            gain = gains(inputs)
            inputs = inputs + np.sign(gain - gain[..., ::-1]) * 2.0**-halving
        return inputs
    for _ in range(steps):
        gain = gains(inputs)
        # The capacity lies between the mean gain and the largest.
        if np.all(gain.max(axis=-1) - np.sum(inputs * gain, axis=-1) < 1e-13):
            break
        inputs = inputs * np.exp(gain) + 1e-100
        inputs /= inputs.sum(axis=-1, keepdims=True)
    return inputs


def capacity(w, steps=3000):
    return information(w, best_inputs(w, steps))


def first_order_width(w, inputs, n, t):
    """The width of I over the ball Σ N_x·D_x ≤ t, as N grows."""
    density = np.log(np.where(w > 0, w, 1) / outputs(w, inputs))
    variances = np.sum(w * density**2, axis=-1) - np.sum(w * density, axis=-1) ** 2
    return 2 * np.sqrt(2 * t * np.sum(inputs**2 * variances / n))


def statistic(counts, w):
    """Σ_x N_x·D(ŵ_x‖w_x)."""
    return special.rel_entr(counts, counts.sum(axis=-1, keepdims=True) * w).sum(axis=(-2, -1))


def chernoff_rate(counts, w, scores):
    """Return the exponent of Chernoff's bound at the observed Σ counts·scores, with its sign."""
    n = counts.sum(axis=-1)
    scores = scores - np.sum(w * scores, axis=-1, keepdims=True)
    observed = np.sum(counts * scores, axis=(-2, -1))
    scores, excess = np.sign(observed)[:, None, None] * scores, np.abs(observed)
    theta, low, high = np.zeros(len(w)), 0.0, np.inf
    first = 1 / (np.abs(scores).max(axis=(-2, -1)) + 1e-100)
    # Newton's steps, within a bracket.
    for _ in range(40):
        exponents = theta[:, None, None] * scores
        top = exponents.max(axis=-1)
        tilted = w * np.exp(exponents - top[..., None])
        moments = [np.sum(tilted * scores**power, axis=-1) for power in range(3)]
        rate = theta * excess - np.sum(n * (np.log(moments[0]) + top), axis=-1)
        mean = moments[1] / moments[0]
        variance = np.sum(n * np.abs(moments[2] / moments[0] - mean**2), axis=-1) + 1e-100
        slope = excess - np.sum(n * mean, axis=-1)
        if (settled := slope**2 < 1e-10 * variance).all():
            break
        low, high = np.where(slope > 0, theta, low), np.where(slope > 0, high, theta)
        tried = np.minimum(theta + slope / variance, 4 * theta + first)
        tried = np.where((low < tried) & (tried < high), tried, (low + high) / 2)
        theta = np.where(settled, theta, tried)
    # A search that has not settled may be far below the exponent.
    return np.sign(observed) * np.where(settled, rate, 1e100)


def extremes(counts, t, quantity, allowed=lambda w: True, steps=150, walkers=48):
    """Return the least and the greatest value that random walks find in the ball, where allowed."""
    rng, n = np.random.default_rng(0), counts.sum(axis=-1, keepdims=True)
    centre = np.where(n > 0, counts / np.maximum(n, 1), 1 / counts.shape[-1])
    xi, signs = np.minimum(t / np.maximum(n, 1), 1), np.resize([-1, 1], walkers)
    w, best = np.repeat(centre[None], walkers, axis=0), np.full(walkers, -np.inf)
    for step in range(steps):
        size = np.sqrt(xi * (w + 1e-2 * xi)) * 10 ** rng.uniform(-2, 0.3, (walkers, 1, 1))
        tried = np.maximum(w + size * rng.normal(size=w.shape), 1e-9 * xi)
        tried /= tried.sum(axis=-1, keepdims=True)
        for _ in range(3):
            inward = np.sqrt(t / np.maximum(statistic(counts, tried) * (1 + 1e-6), t))
            tried = centre + (tried - centre) * inward[:, None, None]
        inside = (statistic(counts, tried) <= t) & allowed(tried)
        values = np.where(inside, signs * quantity(tried), -np.inf)
        w, best = np.where((values > best)[:, None, None], tried, w), np.maximum(values, best)
        if step % 10 == 9 and step > steps / 3:
            for side in (0, 1):
                leader = side + 2 * np.argmax(best[side::2])
                w[side::2], best[side::2] = w[leader], best[leader]
    return -best[0::2].max(), best[1::2].max()


def climb(counts, t, measure):
    """Return the greatest value that SLSQP finds in the ball, at a point with no negative slack.

    `measure` takes a batch of w and of pmfs on the rows. It returns the values, which should vary
    by about 1, and a list of slacks.
    """
    rng, size, best = np.random.default_rng(0), counts.size + len(counts), -np.inf
    scale, h = np.minimum(np.sqrt(t / (counts + 0.5)), 2), 1e-5

    @functools.cache
    def with_slopes(point):
        nonlocal best
        z = np.clip(point + h * np.eye(size + 1, size, -1), -50, 50)
        logs = np.log(counts + 0.01) + scale * z[:, : counts.size].reshape(-1, *counts.shape)
        w, inputs = (special.softmax(each, axis=-1) for each in (logs, z[:, counts.size :]))
        values, slacks = measure(w, inputs)
        rows = np.column_stack([values, 1 - statistic(counts, w) / t, *slacks])
        best = np.max(values, where=np.all(rows[:, 1:] >= 0, axis=1), initial=best)
        return rows[0], (rows[1:] - rows[0]).T / h

    inside = {
        "type": "ineq",
        "fun": lambda z: with_slopes(tuple(z))[0][1:] - 1e-5,
        "jac": lambda z: with_slopes(tuple(z))[1][1:],
    }
    for start in rng.normal(0, 0.3, (3, size)):
        optimize.minimize(
            lambda z: tuple(-each[0] for each in with_slopes(tuple(z))),
            start,
            method="SLSQP",
            jac=True,
            constraints=inside,
            options={"maxiter": 40, "ftol": 1e-6},
        )
    return best


def dense_pmfs(k, steps):
    """A lattice with its corners and edges, and the same drawn towards those."""
    lattice = compositions(steps, k) / steps
    return np.concatenate([lattice, lattice**4 / np.sum(lattice**4, axis=1, keepdims=True)])


def all_tables(draws, k):
    """Every table with these row totals."""
    rows = [compositions(n, k) for n in draws]
    places = np.indices([len(each) for each in rows]).reshape(len(rows), -1)
    return np.stack([each[at] for each, at in zip(rows, places, strict=True)], axis=1)


def worst_miss(tables, found, pmfs, truths):
    """Return the largest exact probability, over the pmfs, that an interval misses the truth."""
    ways = special.gammaln(tables.sum(axis=2) + 1).sum(1) - special.gammaln(tables + 1).sum((1, 2))
    logs = np.log(np.maximum(pmfs, 1e-300)).reshape(len(pmfs), -1)
    probabilities = np.exp(ways + logs @ tables.reshape(len(tables), -1).T)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-9)
    missed = (found.lower > truths[:, None] + 1e-14) | (found.upper < truths[:, None] - 1e-14)
    return np.sum(probabilities * missed, axis=1).max()


def newcombe_width(a, b, delta):
    """The width of Newcombe's score interval for a difference of shares, which is not proved."""
    z = -special.ndtri(delta / 2)

    def wilson(counts):
        x, n = counts[..., 0], counts.sum(axis=-1)
        shift, half = z**2 * (0.5 - x / n), z * np.sqrt(x * (n - x) / n + z**2 / 4)
        return (half - shift) / (n + z**2), (half + shift) / (n + z**2)

    (a_down, a_up), (b_down, b_up) = wilson(a), wilson(b)
    return np.hypot(a_down, b_up) + np.hypot(a_up, b_down)
