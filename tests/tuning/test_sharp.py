"""The stage `sharp` against the truth, and its provers against plans that are wrong."""

import functools

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._core.laws.divergences import KL, Divergence
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.rotation import rotation
from jaxbound._core.programs.needed import most_in_tile, where_needed
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._execution import placing
from jaxbound._radius.tuning import stages
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp import series
from jaxbound._radius.tuning.sharp.plan import Plan
from jaxbound._radius.tuning.sharp.search import prove
from jaxbound._radius.tuning.sharp.terms import Terms
from tests.oracles.enumeration import ExactLaw

WIDTH = 12
ROUTES = {
    "listed": ([5, 3, 2], 60, 0.01),
    "nearly certain": ([1e4, 1, 1], 500, 0.05),
    "lattice": ([1e6] + [1] * 11, 1000, 2e-4),
    "few draws": ([1] * 12, 12, 1e-5),
    "convolved": (1 / np.arange(1, 13), 400, 1e-3),
    "partly lumped": ([1e6, 7e5, 5e5, 4e5, 3e5, 3, 1], 3e6, 0.02),
    "all lumped": ([4, 3, 2, 1], 1e12, 1e-5),
    "likeliest outcome": ([1e6] + [1] * 11, 3000, 0.1),
}


def padded(w):
    return np.pad(np.array(w, float), (0, WIDTH - len(w)))


def columns(problems):
    w, n, delta = zip(*problems, strict=True)
    return np.array([padded(each) / np.sum(each) for each in w]), np.array(n), np.array(delta)


def tune(problems):
    """By default the cover's steps depend on k, which would split 8 rows into several shapes."""
    return jb.tune(*columns(problems), stages="sharp", steps=50)


@pytest.fixture(scope="module")
def tuned():
    return tune(ROUTES.values())


def test_each_route_is_valid_and_within_3_percent(tuned):
    sharp, truth = tuned.stages["sharp"], jb.radius(*columns(ROUTES.values()), tolerance=0.005)
    assert np.all(sharp.xi >= truth.lower)
    assert np.all(sharp.xi <= np.minimum(1.03 * truth.lower, tuned.stages["cover"].xi))
    assert set(sharp.status) == {"ok"}
    assert (sharp.length > 0).tolist()[:7] == [False] * 4 + [True] * 3
    assert (sharp.step > 0).tolist()[:4] == [False, False, True, True]
    assert sharp.lumped.sum(axis=1).tolist()[4:7] == [1, 5, 4]
    assert sharp.xi[0] == pytest.approx(ExactLaw([5, 3, 2], 60).truth(0.01), rel=1e-6)


def test_it_is_the_results_answer(tuned):
    assert np.array_equal(tuned.xi, tuned.stages["sharp"].xi)
    assert {each.kind for each in tuned.certificate} == {"sharp"}
    assert list(tuned.stages["sharp"].to_frame())[:4] == ["xi", "status", "rho", "trivial"]


def test_each_certificate_verifies_and_none_below_the_truth(tuned):
    pytest.importorskip("flint")
    sharp, truth = tuned.stages["sharp"], jb.radius(*columns(ROUTES.values()))
    for certificate, xi, lower in zip(sharp.certificate, sharp.xi, truth.lower, strict=True):
        text = certificate.to_json()
        assert (certificate.xi, jb.verify(text).reason) == (xi, "")
        fields = {"xi": lower * (1 - 1e-6)}
        if certificate.sharp is not None:
            fields["sharp"] = certificate.sharp._replace(threshold=0.99 * certificate.n * lower)
        assert not jb.verify(jb.Certificate(**vars(certificate) | fields))


def test_corners(tuned):
    corners = [([1], 10, 0.1), ([1, 1], 10, 1), ([1, 1], 1, 0.3), ([1, 1, 1], 1e15, 1e-5)]
    corners += [([1, 1, 1e-320], 100, 0.01), ([1] * 12, 1, 0.5), ([2, 1], 1e15, 0.999)]
    sharp = tune([*corners, corners[0]]).stages["sharp"]
    assert sharp.xi[:2].tolist() == [0, 0]
    assert sharp.trivial[:2].all()
    assert sharp.xi[[2, 5]] == pytest.approx(np.log([2, 12]), rel=1e-6)
    assert 1 < 1e15 * sharp.xi[3] / -np.log(1e-5) < 1.02
    assert 1 <= sharp.xi[4] / ExactLaw([1, 1], 100).truth(0.01) < 1.001
    assert 1e15 * sharp.xi[6] >= stats.chi2.isf(0.999, 1) / 2


@pytest.mark.slow
def test_an_exact_window_is_certified_where_the_saddle_point_fails():
    pytest.importorskip("flint")
    w = [1.1821687642471993e-11, 3.702474154899794e-11, 0.9999999999511535]
    certificate = jb.tune(w, 155982237, 1e-300, stages="sharp").stages["sharp"].certificate
    assert (certificate.kind, jb.verify(certificate).reason) == ("sharp", "")


@pytest.mark.slow
def test_a_tiny_risk_puts_the_saddle_point_near_1_and_it_is_found():
    w, n = np.full(4, 0.25), np.array([116, 220, 148, 300])
    delta = np.array([1e-12, 1e-18, 1e-15, 1e-30])
    sharp = jb.radius(np.append(w, 0), n, delta, method="sharp")
    assert np.all(sharp.xi < 1.03 * jb.radius(w, n, delta).lower)


@pytest.mark.slow
def test_a_sweep_is_tight_never_above_the_cover_and_compiles_once(compilations):
    def sweep(seed, method):
        rng = np.random.default_rng(seed)
        w, n = rng.dirichlet(np.ones(10), 96), np.round(10 ** rng.uniform(1.5, 7, 96))
        w[::8, 2:] = 0
        return jb.sweep(w, n, 0.01, method, paired=True, normalize=True)

    sweep(0, "sharp")
    compilations.clear()
    sharp = sweep(1, "sharp")
    assert compilations == []
    assert (set(sharp.method), set(sharp.status)) == ({"sharp"}, {"ok"})
    assert np.all(sharp.xi <= sweep(1, "cover").xi)
    large = sharp[(sharp.n > 1e5) & (sharp.k == 10)]
    assert np.median(2 * large.n * large.xi) == pytest.approx(stats.chi2.isf(0.01, 9), rel=0.02)


# Rarest first, as the prover takes them.
W, N, DELTA = np.array([1.0, 3, 4]), 400.0, 0.01
GOOD = {"lo": [20.0, 100, 150, 315], "hi": [85.0, 400, 400, 380], "lumped": 2, "length": 128}
GOOD |= {"frequencies": 64, "computed": 64, "period": 14.0}
GOOD |= {"lam": 0.45, "beta": 0.0, "stretch": 0.05, "step": 0.0}
GOOD |= {"is_narrow": False, "unit": 1.0, "cap": np.inf, "stride": 1.0}


@functools.cache
def prover(family):
    def one(plan, order):
        problem, sizes = Problem.of(W, N, DELTA), Sizes((128,), 16, 2, 2**13, narrows=True)
        terms = Terms(family, order, 2 * problem.mean_error)
        return prove(plan, jnp.asarray(12.0), problem, terms, jnp.asarray(True), sizes).proved

    return jax.jit(jax.vmap(one, (0, None)))


def proved(changes, family=KL, order=1.0):
    """Every call has 64 plans, so one program serves."""
    plans = [GOOD | change for change in changes] + [GOOD] * (64 - len(changes))
    stacked = Plan(**{name: np.array([plan[name] for plan in plans]) for name in GOOD})
    return np.asarray(prover(family)(stacked, order))[: len(changes)]


def test_a_plan_that_breaks_a_premise_proves_nothing():
    broken = [{"lam": lam} for lam in (1.1, 0.96, 0.0, -0.4, np.nan)]
    broken += [{"period": period} for period in (0.0, -14.0, np.inf)]
    broken += [{"stretch": stretch} for stretch in (0.0, -0.5, np.nan)]
    broken += [{"lumped": lumped} for lumped in (0, 4, -1)]
    broken += [{"length": length} for length in (0, 64, 100, 256)]
    broken += [{"computed": 0}, {"computed": 80}, {"frequencies": 1024}, {"beta": np.nan}]
    broken += [{"lo": lo} for lo in ([20, 1, 150, 315], [20.5, 100, 150, 315], [45, 100, 150, 315])]
    broken += [{"hi": hi} for hi in ([200, 400, 400, 380], [85, 400, 400, 355])]
    broken += [{"unit": 2.0}, {"cap": 3.0}, {"cap": np.nan}]
    broken += [{"stride": stride} for stride in (0.0, 1.5, np.nan)]
    found = proved([{}, *broken])
    assert 1 < found[0] / (N * ExactLaw(W, N).truth(DELTA)) < 1.15
    assert np.isinf(found[1:]).all()


def random_plan(rng):
    reach, frequencies = rng.uniform(3, 6.3), int(rng.choice([1, 5, 16, 100, 512]))
    mean = N * np.append(W, 7) / 8
    spread = np.round(reach * np.sqrt(mean * (1 - mean / N)))
    plan = {"lo": mean - spread, "hi": mean + spread, "lumped": 2, "beta": rng.normal(0, 0.05)}
    if rng.random() < 0.5:
        plan["lo"][3], plan["hi"][3], plan["lumped"] = plan["lo"][2], plan["hi"][2], 1
    plan |= {"lam": rng.uniform(0.01, 1.3), "period": 10 ** rng.uniform(0.3, 1.8)}
    plan |= {"frequencies": frequencies, "stretch": 10 ** rng.uniform(-3, 0)}
    plan |= {"is_narrow": rng.random() < 0.5}
    return plan | {"computed": int(rng.choice([frequencies, 1 + frequencies // 2]))}


def test_no_plan_proves_less_than_the_truth():
    rng = np.random.default_rng(0)
    found = np.concatenate([proved([random_plan(rng) for _ in range(64)]) for _ in range(4)])
    truth = N * ExactLaw(W, N).truth(DELTA)
    assert truth <= found.min() < 1.05 * truth
    assert np.isfinite(found).sum() > 30


def true_sum(order):
    """Enumerate the least valid threshold on S. An order of None is the sum of the gaps."""
    a, b = np.indices((int(N) + 1,) * 2).reshape(2, -1)
    counts, mean = np.stack([a, b, N - a - b], axis=1)[a + b <= N], N * W / 8
    ratio = np.maximum(counts / mean, 1e-300)
    if order is None:
        terms = np.abs(counts - mean)
    elif order == 0:
        terms = mean * (ratio - 1 - np.log(ratio))
    else:
        terms = mean * (ratio**order - 1 - order * (ratio - 1)) / (order * (order - 1))
    falling = np.argsort(-terms.sum(axis=1))
    tail = np.cumsum(stats.multinomial.pmf(counts, int(N), W / 8)[falling])
    return terms.sum(axis=1)[falling][np.searchsorted(tail, DELTA, "right")]


@pytest.mark.parametrize("name", ["tv", "reverse_kl", "hellinger", "pearson", "renyi:6"])
def test_nor_does_one_for_another_divergence_with_any_stride_or_cap(name):
    rng, divergence, plans = np.random.default_rng(1), Divergence.named(name), []
    truth = true_sum(None if name == "tv" else divergence.order)
    for _ in range(512):
        scaling = {"unit": rng.uniform(3, 7) / truth, "cap": rng.choice([3, 7, 12, np.inf])}
        plans.append(random_plan(rng) | scaling | {"stride": rng.choice([1.0, 1, 2, 3, 7])})
    parts = (proved(plans[at : at + 64], *divergence[1:3]) for at in range(0, 512, 64))
    found = np.concatenate([*parts])
    assert truth <= found.min() < 1.06 * truth
    kinds = {(plan["stride"] > 1, plan["lumped"]) for plan in np.array(plans)[found < 2 * truth]}
    assert len(kinds) == (2 if name == "tv" else 4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tv", "reverse_kl", "hellinger", "pearson", "renyi:5"])
def test_a_sweep_of_another_divergence_is_valid_and_tight_on_each_route(name):
    problems = [*ROUTES.values(), ([1e4, 100, 1, 0.01], 85816, 1e-7), ([1, 1, 1], 1e10, 1e-9)]
    w, n, delta = columns(problems)
    sharp = jb.sweep(w, n, delta, paired=True, statistic=name, batch_rows=4).xi
    truth = jb.radius(w, n, delta, statistic=name, effort=0.3)
    assert np.all(sharp >= truth.lower)
    assert np.all(sharp <= 1.05 * truth.xi)


def test_a_wrong_arctangent_is_caught(monkeypatch):
    slopes, arctan = jnp.array([0, 1e-9, 0.7, 400, 1e12]), jnp.arctan
    assert series._turns_of(slopes)[1]
    for error in (1e-10, np.pi):
        monkeypatch.setattr(
            jnp, "arctan", lambda x, error=error: arctan(x) + error * (x == 0.7).astype(float)
        )
        assert not series._turns_of(slopes)[1]


def test_rotation_is_within_its_margin():
    turns = np.append(np.random.default_rng(0).uniform(-3, 3, 300), [0, 0.5, -0.25, 1e6 + 0.1])
    errors = [
        abs(z - mp.expjpi(2 * mp.mpf(x)))
        for x, z in zip(turns, rotation(turns).tolist(), strict=True)
    ]
    assert max(errors) < margins.ROTATION_ERROR / 4


def test_only_the_rows_that_need_it_are_worked_on():
    tiles = []

    def work(x):
        jax.debug.callback(lambda most: tiles.append(int(most)), most_in_tile(x))
        return 10 * x

    def one(x):
        return where_needed(work, 2, jnp.where(x % 3 == 0, x, 0), -x, x)

    x = jnp.arange(1, 13).reshape(3, 4)
    assert jax.vmap(jax.vmap(one))(x).tolist() == np.where(x % 3 == 0, 10 * x, -x).tolist()
    assert (int(one(x[0, 0])), int(one(x[0, 2]))) == (-1, 30)
    jax.effects_barrier()
    assert set(tiles) == {12, 6, 3}


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param("tv", marks=pytest.mark.exhaustive), "reverse_kl"])
def test_sharp_xi_of_another_divergence_is_proved_and_has_the_trends_gradient(name):
    w, n = np.array([0.4, 0.3, 0.2, 0.1]), np.array([400.0, 400.5, 20.0, 20.5])
    both = jax.jit(jax.vmap(jax.value_and_grad(lambda n: jb.sharp_xi(w, n, 0.01, statistic=name))))
    xi, slope = map(np.asarray, both(n))
    truth = jb.radius(w, [400, 20], 0.01, statistic=name)
    assert np.all((truth.lower <= xi[::2]) & (xi[::2] <= 1.03 * truth.xi))
    assert slope[:2] * 400 / xi[:2] == pytest.approx(-0.5 if name == "tv" else -1, abs=0.1)
    if name == "reverse_kl":
        assert (xi[2:].tolist(), slope[2:].tolist()) == ([np.inf] * 2, [0, 0])


@pytest.mark.exhaustive
def test_a_rare_leap_beside_many_symbols_costs_only_its_chance():
    """A draw of the last symbol passes any such radius, and has a chance of 0.3·δ."""
    w, n, delta = np.append(np.ones(199), 6e-10), 10**4, 1e-7
    without = jb.radius(np.ones(199), n, 0.7 * delta, statistic="pearson")
    for method in ("sharp", "auto"):
        found = jb.radius(w, n, delta, statistic="pearson", method=method, normalize=True)
        assert 0.999 * without.lower <= found.xi <= 1.03 * without.xi


@pytest.mark.slow
def test_a_sweep_whose_ffts_run_on_another_device_is_as_tight(monkeypatch):
    """That is how a TPU is used. The CPU stands in for it."""
    calls = []

    def placed(hardware, sizes_on, narrows):
        sizes = sizes_on("cpu")._replace(narrows=True, group=2)
        transform = placing._on_device(jax.devices("cpu")[0], sizes)
        return sizes._replace(elsewhere=lambda *table: calls.append(1) or transform(*table))

    monkeypatch.setattr(stages, "placed", placed)
    w, n, delta = columns([ROUTES["convolved"], ROUTES["partly lumped"]])
    sharp, truth = jb.sweep(w, n, delta, paired=True, batch_rows=2).xi, jb.radius(w, n, delta)
    assert calls
    assert np.all((truth.lower <= sharp) & (sharp <= 1.03 * truth.xi))
