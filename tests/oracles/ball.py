"""The largest mean in a KL ball, from the primal side, and problems that are hard to round."""

import mpmath as mp
import numpy as np


def _pmf(p, drops, gap):
    weights = [share / (gap + drop) for share, drop in zip(p, drops, strict=True)]
    total = mp.fsum(weights)
    return [weight / total for weight in weights]


def _divergence(p, w):
    return mp.fsum(a * mp.log(a / b) for a, b in zip(p, w, strict=True) if a)


def _polished(p, drops, gap, xi):
    """Take Newton's steps, unless the gap is at a limit."""
    for _ in range(3):
        first, second = (mp.fdot(p, [(gap + drop) ** -j for drop in drops]) for j in (1, 2))
        excess, fall = _divergence(p, _pmf(p, drops, gap)) - xi, second / first - first
        if not 1e-22 * fall * gap < abs(excess) < fall * gap / 10:
            break
        gap += excess / fall
    return gap


def _rough_gaps(counts, values, xi):
    """Bisect for the pole's distance from the top, in long doubles."""
    p, values = counts.astype(np.longdouble), values.astype(np.longdouble)
    p /= p.sum(axis=1, keepdims=True)
    drops = values.max(axis=1, keepdims=True) - values
    span = np.where(drops.any(axis=1), drops.max(axis=1), 1)
    low, high = span * 1e-80, span * 1e14
    for _ in range(45):
        middle = np.sqrt(low * high)
        scale = middle + np.sum(p * drops, axis=1)
        far = np.sum(p * drops, axis=1) < middle
        moved = (drops - np.sum(p * drops, axis=1, keepdims=True)) / scale[:, None]
        ratios = (middle[:, None] + drops) / scale[:, None]
        logs = np.where(far[:, None], np.log1p(np.maximum(moved, -0.5)), np.log(ratios))
        outside = np.sum(p * logs, axis=1) + np.log1p(-np.sum(p * moved / ratios, axis=1)) > xi
        low, high = np.where(outside, middle, low), np.where(outside, high, middle)
    return [mp.mpf(np.format_float_scientific(gap)) for gap in high]


@mp.workdps(90)
def _largest_mean(counts, f, xi, gap):
    total, top = mp.fsum(counts), mp.mpf(max(f))
    p, drops = [count / total for count in counts], [top - value for value in f]
    mean_drop = mp.fdot(p, drops)
    if not (xi and mean_drop):
        return top - mean_drop, top - mean_drop
    gap = _polished(p, drops, gap, xi)
    w = _pmf(p, drops, gap)
    spare = xi - _divergence(p, w)
    # Spare radius moves mass to the top. A shortfall is met by mixing with p, as D is convex.
    part = xi / (xi - spare) if spare < 0 else 1
    drop = mp.exp(-max(spare, 0)) * (part * mp.fdot(w, drops) + (1 - part) * mean_drop)
    dual = mp.exp(mp.fdot(p, [mp.log(gap + each) for each in drops]) - xi) - gap
    assert drop - dual <= 1e-18 * (mean_drop - drop)
    return top - mean_drop, top - drop


def largest_means(counts, values, xi):
    """For each row, give the mean and the largest mean, whose two sides are shown to agree."""
    rows = counts.tolist(), values.tolist(), xi.tolist(), _rough_gaps(counts, values, xi)
    return list(map(_largest_mean, *rows))


def hard_problems(seed, rows, k, dtype):
    """Return counts with zeros and rare symbols, values with ties, offsets and scales, and ξ."""
    rng, reach = np.random.default_rng(seed), np.log10(np.finfo(dtype).max) - 12

    def some(share, usual, other):
        return np.where(rng.random((rows, 1)) < share, other, usual)

    n = np.int64(10 ** rng.uniform(0, 12, rows))
    w = some(0.5, *(rng.dirichlet(np.full(k, each), rows) for each in (0.1, 2)))
    counts = rng.multinomial(n, w)
    counts += some(0.2, 0, rng.integers(0, 3, (rows, k)))
    values = rng.normal(size=(rows, k)) ** rng.choice([1, 3, 9], (rows, 1))
    values = some(0.3, values, rng.integers(0, 3, (rows, k)))
    values = some(0.3, values, values + rng.choice([-1, 1]) * 10 ** rng.uniform(0, 7, (rows, 1)))
    values = some(0.3, values, values * 10 ** rng.uniform(-reach, min(reach, 180), (rows, 1)))
    usual = rng.uniform(1, 40, (rows, 1)) / n[:, None]
    xi = some(0.5, usual, 10 ** rng.uniform(-12, 2.5, (rows, 1)))
    return counts, values.astype(dtype), some(0.03, xi, 0)[:, 0].astype(dtype)
