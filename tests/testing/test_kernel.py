"""The kernel of a batch's p-values against enumeration, with its own plans and with wrong ones."""

import functools
import logging

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxbound as jb
from jaxbound._core.laws.cells import Cells, family_and_order
from jaxbound._core.programs.program import SWEEP, compiler_options
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._testing.fourier import planner
from jaxbound._testing.fourier.plan import Null
from jaxbound._testing.fourier.prover import prove
from tests.oracles import exact_tests

ROWS = 96
# The weights, or the pooled counts, and N. They have ties, zeros and infinite terms.
LAWS = {
    1: [([41, 29, 17, 13], 30), ([1, 1, 1, 0], 45), ([900, 97, 3, 0], 60)],
    2: [([43, 31, 22, 11], 40), ([20, 20, 20, 0], 30), ([70, 9, 2, 1], 25)],
}
QUICK = [(1, "kl"), (2, "probability")]
OTHERS = ["kl", "probability", "tv", "pearson", "hellinger", "reverse_kl", "renyi:3"]
SLOW = [(1, "tv"), (1, "pearson"), (2, "hellinger")]
CASES = QUICK + [
    pytest.param(
        samples, name, marks=pytest.mark.slow if (samples, name) in SLOW else pytest.mark.exhaustive
    )
    for samples in (1, 2)
    for name in OTHERS
    if (samples, name) not in QUICK
]


@functools.cache
def kernel(samples, family):
    """Its plan is spoilt by some factors, of which 1 changes nothing."""
    sizes = Sizes((32, 64), 16, 2, 2**13, 1024, narrows=True)

    def one(counts, weights, order, spoil):
        null = Null(Cells.of(jnp.sum(counts), weights, samples, jnp), family, order)
        observed = jnp.sum(null.term(counts))
        plan = planner.make_plan(sizes, null, counts, observed, jnp.asarray(0.04))
        names = "cap", "period", "lam", "far_lam", "gamma"
        changed = {name: getattr(plan, name) * spoil[at] for at, name in enumerate(names)}
        shrink = jnp.floor((plan.hi - plan.lo) * jnp.maximum(spoil[5] - 1, 0) / 5)
        changed |= {
            "lo": plan.lo + shrink,
            "hi": plan.hi - shrink,
            "beta": plan.beta + spoil[6] - 1,
        }
        changed |= {"length": jnp.where(spoil[7] < 1, 32, plan.length)}
        changed |= {"frequencies": (plan.frequencies.astype(float) * spoil[8]).astype(int)}
        changed |= {"is_narrow": plan.is_narrow ^ (spoil[9] < 1)}
        return jnp.stack(prove(null, observed, plan._replace(**changed), sizes))

    return jax.jit(jax.vmap(one, (0, None, None, 0)))


def brackets(samples, name, weights, n, spread):
    """Take outcomes from the likeliest to the furthest. Return each p between its two ends."""
    enumerated = exact_tests.one_sample if samples == 1 else exact_tests.two_samples
    live = [each for each in weights if each]
    outcomes, exact = enumerated(name, live, n)[:2]
    exact, rng = np.array(exact, float), np.random.default_rng(n)
    falling = np.argsort(-exact)
    some = falling[
        np.searchsorted(-exact[falling], -np.geomspace(0.99, 1e-9, ROWS)).clip(0, exact.size - 1)
    ]
    counts = np.pad(np.array(outcomes, float)[some], [(0, 0), (0, len(weights) - len(live))])
    spoil, (family, order) = np.exp(rng.normal(0, spread, (ROWS, 10))), family_and_order(name)
    lower, upper = np.exp(kernel(samples, family)(counts, np.array(weights, float), order, spoil)).T
    return lower, exact[some], upper


@pytest.mark.parametrize(("samples", "name"), CASES)
def test_each_p_value_is_in_its_bracket_which_is_narrow_where_atoms_are_light(samples, name):
    for weights, n in LAWS[samples][::-1]:
        lower, exact, upper = brackets(samples, name, weights, n, 0)
        assert np.all((lower <= exact) & (exact <= upper))
    is_near = exact > (0.05 if name == "reverse_kl" else 1e-4)
    # The values of `tv` lie on a lattice.
    assert np.median((lower / upper)[is_near]) > (0.7 if name == "tv" else 0.93)


@pytest.mark.parametrize(("samples", "name"), CASES)
def test_so_it_is_from_a_wrong_plan(samples, name):
    proved = 0
    for weights, n in LAWS[samples]:
        for spread in (0.1, 0.3, 0.8):
            lower, exact, upper = brackets(samples, name, weights, n, spread)
            assert np.all((lower <= exact) & (exact <= upper))
            proved += np.sum(lower > upper / 2)
    assert proved > 20


def test_a_mode_on_a_whole_number_is_floored_one_way(xla_defaults):
    """Each (size + 1)·n/total is whole for some symbol, and the rows have their own laws."""
    rng, rows = np.random.default_rng(0), [([0, 2, 5], [19, 9, 42]), ([0, 1, 12], [2, 2, 35])]
    while len(rows) < 300:
        pooled, n = rng.integers(2, 45, 3), rng.integers(3, 20)
        if 2 * n <= pooled.sum() and np.any((pooled + 1) * n % pooled.sum() == 0):
            rows.append((rng.multivariate_hypergeometric(pooled, n), pooled))
    counts, pooled = np.array(rows, float).swapaxes(0, 1)

    def total(counts, pooled, xp):
        return (
            Cells.of(counts.sum(axis=-1), pooled, 2, xp)
            .term("probability", 1.0, counts, xp)
            .sum(-1)
        )

    compiled = jax.jit(jax.vmap(functools.partial(total, xp=jnp))).lower(counts, pooled)
    found = compiled.compile(compiler_options(SWEEP, "cpu") | xla_defaults)(counts, pooled)
    assert np.asarray(found) == pytest.approx(total(counts, pooled, np), abs=1e-9)


@pytest.mark.slow
def test_a_large_batch_goes_to_the_kernel_and_agrees_with_the_search(caplog):
    rng = np.random.default_rng(0)
    w = rng.dirichlet([3] * 7, 300)
    w[::5, 3] = 0
    n = np.round(10 ** rng.uniform(2, 4, 300)).astype(int)
    v = w * np.exp(rng.normal(size=w.shape) * (np.arange(300) % 4 / np.sqrt(n))[:, None])
    counts = rng.multinomial(n, v / v.sum(axis=1, keepdims=True))
    counts[0, 3], counts[1], counts[2] = 1, 0, [3, 0, 0, 1, 0, 0, 0]
    with caplog.at_level(logging.DEBUG, "jaxbound"):
        found = jb.goodness_of_fit(counts, w, normalize=True)
    (note,) = (each for each in caplog.messages if "go to the search" in each)
    assert 1 <= int(note.split()[0]) <= 10
    assert set(found.status) == {"ok", "no_draws"}
    alone = jb.goodness_of_fit(counts[:24], w[:24], normalize=True, tolerance=0.01)
    assert np.all((found.p_lower[:24] <= alone.p_value) & (alone.p_lower <= found.p_value[:24]))
    assert found.alarm[:24].tolist() == alone.alarm.tolist()
    assert found.statistic[:24] == pytest.approx(alone.statistic, rel=1e-9)
