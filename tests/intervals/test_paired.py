"""The change in a share between two looks at the same items: coverage, and width."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

from jaxbound._intervals.differences.paired import largest_changes, paired_changes


def ends_of(gains, losses, n, delta):
    gains, losses = np.atleast_1d(gains, losses)
    down, up = (largest_changes(*each, n, delta / 2) for each in ((losses, gains), (gains, losses)))
    return -down, up


def tango(gains, losses, n, delta):
    """Tango's (1998) score interval, which is not proved."""

    def score(d):
        b, c = (2 * n - gains + losses) * d - gains - losses, -losses * d * (1 - d)
        loss = (np.sqrt(b**2 - 8 * n * c) - b) / (4 * n)
        return (gains - losses - n * d) / np.sqrt(n * (2 * loss + d * (1 - d)))

    z = -special.ndtri(delta / 2)
    return [optimize.brentq(lambda d, s=s: score(d) - s, -0.999999, 0.999999) for s in (z, -z)]


@pytest.mark.parametrize(
    ("n", "most", "delta"),
    [(1, 1, 0.3), (4, 4, 0.9), (12, 12, 0.05), (30, 30, 0.3), (10**6, 36, 0.05)]
    + [
        pytest.param(*each, marks=pytest.mark.exhaustive)
        for each in [(120, 120, 0.05), (90, 90, 0.6)]
    ],
)
def test_each_end_covers_at_every_pmf(n, most, delta):
    """The chance of a miss peaks just past an end, so those changes are tried, at many losses."""
    gains, losses = np.array([(u, v) for u in range(most + 1) for v in range(most + 1 - u)]).T
    upper = largest_changes(gains, losses, n, delta / 2)
    reach, worst = 1 if most == n else 14 / n, 0
    changes = np.unique(upper[np.abs(upper) < reach]) + 1e-9 / n
    logs = special.gammaln([gains + 1, losses + 1, n - gains - losses + 1]).sum(axis=0)
    for change in changes[:: 1 + changes.size // 400]:
        moved = np.linspace(abs(change), reach, 25)[:, None]
        chances = (moved + change) / 2, (moved - change) / 2, 1 - moved
        terms = map(special.xlogy, (gains, losses, n - gains - losses), chances)
        masses = np.exp(special.gammaln(n + 1) - logs + sum(terms))
        assert masses.sum(axis=1).min() > 1 - 1e-5
        worst = max(worst, (masses @ (upper < change)).max())
    assert delta / 8 * (n > 1) < worst <= delta / 2


@pytest.mark.parametrize(
    ("gains", "losses", "n", "ratio"),
    [
        (3, 25, 1000, 1.26),
        (5, 5, 40, 1.4),
        (20, 20, 100, 1.2),
        (0, 20, 100, 1.4),
        (60, 20, 100, 1.25),
        (500, 600, 10**4, 1.05),
        (5000, 4000, 10**4, 1.05),
        (10**6, 10**5, 3 * 10**7, 1.03),
    ],
)
def test_it_is_nearly_as_narrow_as_tangos(gains, losses, n, ratio):
    width = np.ptp(ends_of(gains, losses, n, 0.05))
    assert 1 < width / np.ptp(tango(gains, losses, n, 0.05)) <= ratio


def test_an_end_pays_for_the_four_sides_of_its_boxes(monkeypatch):
    """With many items and fine pieces, the end shows the risk that is left for the scores."""
    monkeypatch.setattr("jaxbound._intervals.differences.paired._PIECES", 512)
    n, risk = 10**12, 0.025
    (upper,) = largest_changes(np.array([n // 4]), np.array([n // 4]), n, risk)
    assert 0.95 < special.ndtr(-upper / np.sqrt(0.5 / n)) / risk <= 1 - 4 / 102


def changes_in(table, delta):
    moves = np.array(np.nonzero(table - np.diag(np.diag(table))))
    return paired_changes(np.array([table.sum(1), table.sum(0)]), moves, table[*moves], delta)


def holds(table, pmf, delta):
    """Say whether every claim is true. The function is told only of the symbols that were seen."""
    seen = np.flatnonzero(table.sum(axis=0) + table.sum(axis=1))
    (lower, upper), least, most = changes_in(table[np.ix_(seen, seen)], delta)
    change = pmf.sum(axis=-2) - pmf.sum(axis=-1)
    tv, change = np.abs(change).sum(axis=-1) / 2, change[..., seen]
    return np.all((lower <= change) & (change <= upper), axis=-1) & (least <= tv) & (tv <= most)


@pytest.mark.slow
def test_all_claims_hold_together_by_enumeration():
    n, delta, rng = 5, 0.9, np.random.default_rng(0)
    # Symbol 0 may stay, or trade with either of the others.
    cells = [0, 1, 2, 3, 6]
    chances = np.vstack([rng.dirichlet(np.full(5, each), 1500) for each in (0.2, 1)])
    pmfs = np.zeros((9, len(chances)))
    pmfs[cells], missed = chances.T, 0
    for draws in itertools.combinations_with_replacement(cells, n):
        table = np.bincount(draws, minlength=9)
        fails = ~holds(table.reshape(3, 3), pmfs.T.reshape(-1, 3, 3), delta)
        missed = missed + fails * stats.multinomial.pmf(table[cells], n, chances)
    assert 0.05 < missed.max() <= delta


@pytest.mark.parametrize("k", [3, 12, 300])
def test_the_total_variation_is_held_among_many_symbols(k):
    rng = np.random.default_rng(k)
    pmf = rng.dirichlet(np.full(k * k, 0.3)).reshape(k, k) * 0.2 + np.eye(k) * 0.8 / k
    tables = rng.multinomial(2000, pmf.ravel(), 8).reshape(-1, k, k)
    assert all(holds(table, pmf, 0.01) for table in tables)


@pytest.mark.parametrize(
    ("table", "least", "most"),
    [
        ([[800, 25], [3, 172]], (0.008, 0.0127), (0.033, 0.041)),
        ([[990, 10], [0, 0]], (0.0005, 0.0055), (0.018, 0.026)),
        ([[900, 0], [0, 100]], (0, 0), (0.003, 0.008)),
        # Too many symbols for their sets: half of them gain from the others, or none does.
        (
            np.eye(40, dtype=int) * 2250 + np.eye(40, k=20, dtype=int) * 500,
            (0.08, 0.1),
            (0.1, 0.105),
        ),
        (np.eye(40, dtype=int) * 2000 + np.eye(40, dtype=int)[::-1] * 500, (0, 0), (0.0023, 0.006)),
    ],
)
def test_the_total_variation_is_bounded_closely(table, least, most):
    _, lower, upper = changes_in(np.array(table), 0.05)
    assert least[0] <= lower <= least[1]
    assert most[0] <= upper <= most[1]
