"""The dual of a sum over a ball: its intervals, its prover, and its search."""

import mpmath as mp
import numpy as np
import pytest

from jaxbound._intervals.sums.ball import LEAST_MASS, Ball, psi
from jaxbound._intervals.sums.largest import largest
from jaxbound._intervals.sums.prover import proved_largest
from jaxbound._intervals.sums.terms import Curve, Distance, Multipliers
from tests.oracles import phi
from tests.oracles.quantities import extremes, statistic


def ball_of(counts, t):
    return Ball.around(np.array([counts], float), np.array([t], float))


def random_curve(rng, ball):
    shape, used = ball.base.shape, rng.random(3) < 0.7
    return Curve.on(
        ball,
        linear=used[0] * rng.normal(size=shape),
        entropic=used[1] * rng.normal(),
        spread=used[2] * rng.exponential(3),
        tilt=rng.uniform(-0.9, 1),
        log_reference=rng.uniform(-3, 0, shape),
    )


def value_of(terms, w):
    if isinstance(terms, Distance):
        return np.sum(terms.scale * np.abs(w - terms.q), axis=(-2, -1))
    x = np.log(w) - terms.log_reference
    spread = terms.spread * (np.exp(terms.tilt * x) - 1 - terms.tilt * x)
    return np.sum(w * (terms.linear + terms.entropic * x + spread), axis=(-2, -1))


def test_psi_keeps_its_digits():
    x = np.outer([-1, 1], np.geomspace(1e-15, 400, 300)).ravel()
    with mp.workdps(80):
        errors = [
            abs(y / (mp.expm1(v) - v) - 1) for v, y in zip(map(mp.mpf, x), psi(x), strict=True)
        ]
    assert max(errors) < 40 * 2.0**-53


@pytest.mark.parametrize("t", [1e-3, 4.0, 700.0])
@pytest.mark.parametrize("counts", [(1, 1), (0, 7), (3, 10**15 - 3), (4 * 10**14, 6 * 10**14)])
def test_each_interval_ends_just_outside_the_ball(counts, t):
    ball, n = ball_of([counts], t), sum(counts)

    def spent(count, d):
        mean = (count or n) * mp.exp(d)
        return phi(count, mean) + phi(n - count, n - mean) if mean < n else mp.inf

    for place, count in enumerate(counts):
        lo, hi = (mp.mpf(end[0, 0, place]) for end in (ball.lo, ball.hi))
        assert spent(count, hi) >= t
        assert spent(count, lo) >= t or ball.base[0, 0, place] * mp.exp(lo) < 1.01 * LEAST_MASS
        if 0 < count < n:
            assert max(spent(count, 0.999 * lo), spent(count, 0.999 * hi)) < t


def test_the_prover_bounds_each_term_whatever_it_is_told():
    """With one symbol that may move, the bound is that of its own F, which is sampled densely."""
    rng, tight = np.random.default_rng(0), 0
    for _ in range(200):
        count, t = rng.choice([0, 1, 5, 60]), 10 ** rng.uniform(-1, 2)
        ball = ball_of([[count, 100 - count]], t)
        ball = ball._replace(base=ball.base * [1, 0], seen=ball.seen & [True, False])
        curve, eta, nu = random_curve(rng, ball), 10 ** rng.uniform(-4, 0), rng.normal()
        lo, hi, base = ball.lo[0, 0, 0], ball.hi[0, 0, 0], ball.base[0, 0, 0]
        d = np.concatenate([np.linspace(lo, hi, 2000), np.linspace(max(lo, hi - 9), hi, 4000)])
        v, p = base * np.exp(d), count / 100
        deviance = v - p - (p * d if count else 0)
        own = Curve(*(field[..., :1] for field in curve))
        dual = value_of(own, v[:, None, None]) - eta * 100 * deviance - nu * (v - p) + eta * t
        for touch in (rng.choice(d), d[np.argmax(dual)], lo, hi, hi + 1):
            points = np.full((1, 1, 2), touch)
            told = Multipliers(np.array([eta]), np.array([[nu]]), points, points)
            (bound,) = proved_largest(curve, ball, np.zeros((1, 1)), told)
            assert bound >= dual.max()
            tight += bound < dual.max() + 1e-3
    assert tight > 200


@pytest.mark.parametrize(
    ("change", "eta", "penalty"),
    [
        ({"spread": -1}, 1, 0),
        ({"tilt": -1.5}, 1, 0),
        ({"tilt": 2}, 1, 0),
        ({}, -1e-3, 1),
        ({}, 1, -1),
        ({}, np.nan, 0),
    ],
)
def test_a_failed_premise_proves_nothing(change, eta, penalty):
    ball, points = ball_of([[3, 4]], 2), np.zeros((1, 1, 2))
    curve = Curve.on(ball, **{"spread": 1, "tilt": 0.5} | change)
    told = Multipliers(np.array([eta]), np.zeros((1, 1)), points, points)
    assert proved_largest(curve, ball, np.full((1, 1), penalty), told) == np.inf


@pytest.mark.parametrize("seed", range(12))
def test_the_dual_is_just_above_a_search_of_the_ball(seed):
    rng = np.random.default_rng(seed)
    rows = 1 if seed % 3 else 2
    counts = np.array(
        [rng.multinomial(rng.choice([8, 300]), [0.6, 0.35, 0.05]) for _ in range(rows)]
    )
    counts[1:] *= seed % 2
    ball, penalty = ball_of(counts, 5), rng.choice([0, 1])
    terms = random_curve(rng, ball)
    if seed % 3 == 2:
        terms = Distance(np.full((1, 1, 3), (-1) ** seed / 2), rng.dirichlet([5, 3, 1], (1, 1)))

    def objective(w):
        return value_of(terms, w) - penalty * statistic(counts, w) / 300

    least, most = extremes(counts, 5, objective)
    (bound,) = largest(terms, ball, penalty * ball.n / 300).bound
    assert most <= bound < most + 0.03 * (most - least)
