"""Whatever the plan, the prover returns valid bounds or nothing."""

import functools
import itertools
import math

import numpy as np
import pytest
from scipy import special

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.plan import MOST_FREQUENCIES, FourierPlan, lumped_tree
from jaxbound._bracket.fourier.planner import make_plan
from jaxbound._bracket.fourier.prover import prove
from jaxbound._bracket.search import RadiusSearch
from jaxbound._bracket.windows import place_windows
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Model

# The oracle's logarithms come from float64 log-factorials.
ORACLE_ERROR = 1e-10
REALS = ("coupling_level", "lam", "beta", "far_lam", "far_beta", "period")

SMALL = [((5, 3), 24), ((6, 3, 1), 20), ((2, 2, 2, 1), 12), ((9, 4, 4, 1e-3, 1e-40), 9)]
LUMPABLE = [((50, 49, 1), 300), ((1, 1, 0.004), 400)]


@functools.cache
def problem(w, n):
    """Return the model, and the S and the log-probability of every outcome."""
    bars = np.array(list(itertools.combinations(range(n + len(w) - 1), len(w) - 1)))
    counts = np.diff(bars, axis=1, prepend=-1, append=n + len(w) - 1) - 1
    pmf = np.array(w) / sum(w)
    values = special.xlogy(counts, counts / (n * pmf)).sum(axis=1)
    logs = math.lgamma(n + 1) + (counts * np.log(pmf) - special.gammaln(counts + 1)).sum(axis=1)
    return KlStatistic.of(np.array(w, float), n).model, values, logs


def good_plan(model, delta=0.05):
    search = RadiusSearch(model.statistic, delta, 1e3, "start", 0.1)
    return make_plan(model, search, 1.0, 0, Work(0.01))


def windows_at(model, lumped, level):
    kept, tree = lumped_tree(model, lumped)
    return place_windows(tree, kept.law, level)


def random_plan(rng, model):
    lam, level = rng.uniform(0.1, 0.7), rng.uniform(2, 12)
    beta, far_beta = rng.normal(0, 0.05, 2)
    far_lam, period = rng.uniform(lam, 1.5), 10 ** rng.uniform(0.7, 1.8)
    windows, count = windows_at(model, 0, level), int(2 ** rng.uniform(4, 8))
    return FourierPlan(0, level, windows, lam, beta, far_lam, far_beta, period, count)


def mutated(rng, plan, model):
    """Spoil one part of a plan, a little or a lot."""
    part = rng.choice([*REALS, "windows", "windows", "windows", "frequencies", "lumped"])
    if part == "frequencies":
        return plan._replace(frequencies=int(rng.choice([1, 2, 3, 150])))
    if part == "lumped":
        lumped = int(rng.integers(model.law.copies.size))
        return plan._replace(lumped=lumped, windows=windows_at(model, lumped, 8.0))
    if part == "windows":
        ends, node = plan.windows.copy(), rng.integers(plan.windows.shape[1])
        lo, hi = np.sort(ends[:, node])
        inside = np.sort(rng.integers(lo, hi + 1, 2))
        anywhere = np.sort(rng.integers(0, model.law.n + 1, 2))
        choices = [inside, inside[[0, 0]], (lo, inside[1]), (inside[0], hi), anywhere]
        ends[:, node] = choices[rng.integers(len(choices))]
        return plan._replace(windows=ends)
    factor = 2 ** (rng.uniform(-1, 1) * rng.choice([1, 4, 20, 105]))
    if part.endswith("beta"):
        return plan._replace(**{part: float(rng.choice([-0.3, 0.3]) * factor)})
    plan = plan._replace(**{part: getattr(plan, part) * factor})
    if part == "lam":
        return plan._replace(far_lam=max(plan.far_lam, plan.lam * (1 + 2 ** rng.uniform(-52, 1))))
    return plan


def check(rng, bounds, values, logs):
    """Assert validity at and between atoms. Say whether some tail is known to a factor of 3."""
    odds = np.exp(logs / 2)
    atoms = rng.choice(values, 3, p=odds / odds.sum())
    others = [-1.0, 0.0, *rng.uniform([0.3, 1, 2], [1, 2, 4]), values.max(), 1e6]
    informative = False
    for t in np.concatenate([atoms, atoms * (1 - 1e-7), others]).tolist():
        blur = ORACLE_ERROR * (1 + abs(t))
        least, most = (log_sum(logs[values > t + side * blur]) for side in (1, -1))
        lower, upper = bounds.lower(t), bounds.upper(t)
        assert lower <= most + ORACLE_ERROR
        assert upper >= least - ORACLE_ERROR
        informative |= upper < min(lower + math.log(3), -0.5)
    return informative


def log_sum(logs):
    return logs.max() + math.log(np.exp(logs - logs.max()).sum()) if logs.size else -math.inf


@pytest.mark.parametrize(("w", "n"), SMALL)
def test_random_and_mutated_plans_are_valid(w, n):
    rng, (model, values, logs) = np.random.default_rng(n), problem(w, n)
    good, informative = good_plan(model), []
    for _ in range(40):
        plan = good if rng.random() < 0.5 else random_plan(rng, model)
        for _ in range(rng.integers(plan is good, 3)):
            plan = mutated(rng, plan, model)
        bounds = prove(model, plan)
        informative.append(bounds is not None and check(rng, bounds, values, logs))
    assert np.mean(informative) > 0.2


@pytest.mark.parametrize(("w", "n"), LUMPABLE)
def test_plans_with_a_lump_are_valid(w, n):
    rng, (model, values, logs) = np.random.default_rng(n), problem(w, n)
    lumped, informative = model.law.copies.size - 1, []
    good = FourierPlan(lumped, 6.0, windows_at(model, lumped, 6.0), 0.4, 0.0, 0.8, 0.0, 20.0, 150)
    assert check(rng, prove(model, good), values, logs)
    for _ in range(12):
        bounds = prove(model, mutated(rng, good, model))
        informative.append(bounds is not None and check(rng, bounds, values, logs))
    assert np.mean(informative) > 0.2


@pytest.mark.parametrize(("w", "n"), [*SMALL[1:], ((1,) * 4, 14), ((90, 89, 1, 0.7), 130)])
def test_skipping_is_valid_with_any_witnesses_threshold_and_work(w, n):
    rng, (model, values, logs) = np.random.default_rng(n), problem(w, n)
    lumped, informative = 2 * (n > 100), []
    kept, tree = lumped_tree(model, lumped)
    inner = np.arange(kept.law.copies.size, tree.mean.size - 1)
    good = FourierPlan(lumped, 5.0, windows_at(model, lumped, 8.0), 0.4, 0.0, 0.8, 0.0, 20.0, 100)
    for negligible in [0.0, math.inf, *(10 ** rng.uniform(-3, 0, 14)).tolist()]:
        witnesses = zip(
            rng.choice(inner, 3).tolist(), rng.integers(-9, 40, 3).tolist(), strict=True
        )
        plan = good._replace(negligible=negligible, witnesses=tuple(witnesses))
        plan = mutated(rng, plan, model) if rng.random() < 0.3 else plan
        bounds = prove(model, plan, Work(rng.choice([1e-5, 1e-3, 1, 1])))
        informative.append(bounds is not None and check(rng, bounds, values, logs))
    # At so small an N a lump's blur hides the tail.
    assert lumped or any(informative)


def test_a_lump_s_atoms_are_not_taken_for_a_chi_squared():
    # An even split has a probability of 1/8, and the next atom of S is at 0.05.
    model, values, logs = problem((1, 1, 1e-9), 40)
    plan = FourierPlan(1, 4.0, windows_at(model, 1, 9.0), 0.4, 0.0, 0.8, 0.0, 20.0, 2000)
    bounds = prove(model, plan)
    for t in (0.002, 0.045, 0.19, 0.21):
        assert -math.inf < bounds.lower(t) <= log_sum(logs[values > t]) <= bounds.upper(t)


def test_the_rounding_of_a_large_beta_is_covered():
    # The windows hold one outcome, which is the whole tail, so the lower bound has no slack.
    model, values, logs = problem((5, 3), 24)
    ends, t = np.array([[0, 24], [0, 24]]), values.max() - 1
    for beta in (2.0 ** np.arange(0, 60, 3) / 3).tolist():
        lower = prove(model, FourierPlan(0, 1.0, ends, 1.0, beta, 2.0, 0.0, 40.0, 400)).lower(t)
        assert lower <= logs[values.argmax()]
        assert beta > 1e9 or lower > logs[values.argmax()] - 0.1


def test_every_window_of_two_symbols_is_valid_or_refused():
    rng, (model, values, logs) = np.random.default_rng(0), problem((5, 3), 3)
    plan = good_plan(model, 0.3)._replace(frequencies=40)
    for a, b, c, d in itertools.product(range(4), repeat=4):
        bounds = prove(model, plan._replace(windows=np.array([[a, c], [b, d]])))
        assert (bounds is not None) == (a <= b and c <= d and a + c <= 3 <= b + d)
        if bounds is not None:
            check(rng, bounds, values, logs)


def test_the_corners_of_the_accepted_range_are_valid():
    rng, (model, values, logs) = np.random.default_rng(0), problem(*SMALL[1])
    good, huge = good_plan(model), 2.0**100
    tilts = [(1 / huge, 2 / huge), (1 / huge, huge), (0.5, np.nextafter(0.5, 1)), (huge / 2, huge)]
    corners = itertools.product(tilts, (-huge, 0.0, huge), (1 / huge, 30.0, huge), (1, 50))
    for (lam, far_lam), beta, period, count in corners:
        plan = FourierPlan(0, 1.0, good.windows, lam, beta, far_lam, -beta, period, count)
        check(rng, prove(model, plan), values, logs)


def test_numbers_out_of_range_are_refused():
    model = problem(*SMALL[1])[0]
    good = good_plan(model)
    assert prove(model, good) is not None
    unreal = (math.nan, math.inf, -math.inf, 2.0**101, np.float32(0.5), 0.5j, "1", None)
    faults = [(name, value) for name in REALS for value in unreal]
    faults += itertools.product(set(REALS) - {"beta", "far_beta"}, (0.0, -1.0, 2.0**-101))
    faults += [("far_lam", good.lam), ("far_lam", good.lam / 2)]
    faults += [("frequencies", value) for value in (0, -1, MOST_FREQUENCIES + 1, 12.0, None)]
    faults += [("lumped", value) for value in (-1, 3, 0.0, None)]
    faults += [("negligible", value) for value in (-1e-9, math.nan, 0, None)]
    # Nodes 0 to 2 are leaves, and 4 is the root.
    faults += [("witnesses", ((node, 0),)) for node in (-2, 2, 4, 5, 3.0, None)]
    faults += [("witnesses", value) for value in (None, (3,), ((3,),), ((3, 0.5),), [(3, 0)])]
    assert prove(model, good._replace(witnesses=((3, 0),))) is not None
    assert prove(model, good, Work(0)) is None
    for name, value in faults:
        assert prove(model, good._replace(**{name: value})) is None, (name, value)


def test_ends_that_are_no_windows_are_refused():
    model = problem(*SMALL[1])[0]
    good, n = good_plan(model), model.law.n
    whole = np.array([[0] * 4, [n] * 4])
    assert prove(model, good._replace(windows=whole)) is not None
    faults = {
        "too few": whole[:, :-1],
        "with the root": np.append(whole, [[n], [n]], axis=1),
        "transposed": whole.T,
        "flat": whole.ravel(),
        "floats": whole.astype(float),
        "unsigned": whole.astype(np.uint64),
        "negative": whole - 1,
        "past N": whole + 1,
        "reversed": whole[::-1],
        "short of N": whole // 4,
        "more than N": np.maximum(whole, n // 2),
        "a parent above its children": np.array([[0, 0, 0, 9], [n, 4, 4, n]]),
        "a parent below its children": np.array([[0, 3, 3, 0], [n, n, n, 5]]),
    }
    for name, ends in faults.items():
        assert prove(model, good._replace(windows=ends)) is None, name


def test_windows_too_large_to_hold_are_refused():
    # The first has too many entries in its leaves, and the second too long an FFT.
    for w, n in (([2.0, 1.0], 10**15), ([1.0] * 4096, 10**15)):
        model = KlStatistic.of(np.array(w), n).model
        ends = np.array([[0], [n]]).repeat(lumped_tree(model, 0)[1].mean.size - 1, axis=1)
        if len(w) > 2:
            ends[:, 0] = n // 4096 + np.array([-(10**5), 10**5])
        assert prove(model, FourierPlan(0, 5.0, ends, 0.3, 0.0, 0.6, 0.0, 30.0, 4)) is None


def test_a_lump_that_cannot_be_coupled_is_refused():
    model = problem(*LUMPABLE[0])[0]
    plan = FourierPlan(2, 5.0, windows_at(model, 2, 5.0), 0.3, 0.0, 0.6, 0.0, 30.0, 20)
    assert prove(model, plan) is not None
    assert prove(model, plan._replace(far_lam=1.0)) is None
    assert prove(model, plan._replace(coupling_level=80.0)) is None
    other = Model(model.law, KlStatistic.of(np.array([5.0, 4.0, 1.0]), model.law.n))
    for lumped in (0, 1, 2):
        ends = windows_at(model, lumped, 5.0)
        bounds = prove(other, plan._replace(lumped=lumped, windows=ends))
        assert (bounds is None) == (lumped > 0)
