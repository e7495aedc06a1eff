"""The audit of the radii and tails: against enumeration, and against simulation at large k."""

import collections
import logging

import jax
import numpy as np
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import Floats, simulated
from scripts.benchmarks.audit.findings import ORACLE_ERROR, Findings, judged
from tests.oracles.enumeration import ExactLaw, outcomes, small_problems

STAGES, UNIFORM = jb.list_methods("tune"), jb.list_methods("uniform_radius")[1:]
ROUTES = [name for name in jb.list_methods("radius") if name not in (*STAGES, *UNIFORM)]
LARGE = [
    ("uniform:100", 20),
    ("zipf:100", 10**4),
    ("uniform:100", 10**9),
    ("dirichlet:300:1:0.1[0]", 3000),
    ("zipf:1000", 1000),
    ("uniform:5000", 500),
    ("zipf:5000", 20_000),
]
LARGE_DELTAS, SIMULATED_COUNTS = (0.5, 0.05, 0.005), 10**8
# A valid radius is exceeded this improbably often in only one such audit of several thousand.
IMPROBABLE = 1e-6
# A forced route that does not suit a problem would otherwise spend seconds on it.
FORCED_EFFORT = 0.003
# The least radius that the oracle tells from 0.
ORACLE_ZERO = 1e-17
PROBLEMS_PER_SEED = 250
# These many problems of each seed go alone too, since a one-off row has its own compiler options.
ALONE_PER_SEED = 25


def problems(seed: int) -> tuple[Floats, Floats, Floats]:
    """Add to the tests' problems some with equal weights, and so ties, and some with a tiny δ."""
    w, n, delta = small_problems(1000 + seed, PROBLEMS_PER_SEED)
    w[::10] = w[::10] > 0
    delta[5::25] = 10 ** np.random.default_rng(seed).uniform(-120, -50, delta[5::25].size)
    return w, n, delta


def judged_radii(laws: list[ExactLaw], delta: Floats, radii: dict[str, Floats]) -> Findings:
    truths = np.array([law.truth(risk) for law, risk in zip(laws, delta, strict=True)])
    found: Findings = {}
    for name, each in radii.items():
        risks = np.array([law.tail(xi) for law, xi in zip(laws, each, strict=True)])
        found[name] = judged(~(risks <= delta) | ~(each >= 0), each, truths)
    return found


def alone(w: Floats, n: Floats, delta: Floats) -> Findings:
    tuned = [jb.tune(*problem) for problem in zip(w, n, delta, strict=True)]
    radii = {f"{name}, alone": np.array([each.radii[name] for each in tuned]) for name in STAGES}
    radii["sharp, in a short sweep"] = jb.sweep(w, n, delta, paired=True, progress=False).xi.values
    return judged_radii([*map(ExactLaw, w, n)], delta, radii)


def _proved_in_a_trace(w: jax.Array, n: jax.Array, delta: jax.Array) -> dict[str, jax.Array]:
    radii = {"sharp_xi": jb.sharp_xi(w, n, delta), "tuned_xi": jb.tuned_xi(w, n, delta)}
    for name, stage in (("cells", jb.cells), ("cover", jb.cover)):
        radii[f"{name}.harden"] = stage.harden(stage.initial_params(w, n, delta), w, n, delta)[0]
    return radii | {"paper.xi": jb.paper.xi((w > 0).sum(dtype=n.dtype), n, delta)}


_proved_in_traces = jax.jit(jax.vmap(_proved_in_a_trace))


def in_float32(w: Floats, n: Floats, delta: Floats) -> Findings:
    """Judge the traceable bounds with JAX's defaults, for the numbers as float32 holds them."""
    towards = w * np.linspace(0.2, 3, w.shape[1])
    narrow = [each.astype(np.float32) for each in (towards, w, n, np.maximum(delta, 1e-37))]
    towards, w, n, delta = (each.astype(float) for each in narrow)
    with jax.enable_x64(False):
        radii = _proved_in_traces(*narrow[1:])
        chances = np.asarray(jax.jit(jb.halfspace_bound)(*narrow[:3]), float)
    wide = {f"{name}, in float32": np.asarray(xi, float) for name, xi in radii.items()}
    found = judged_radii([*map(ExactLaw, w, n)], delta, wide)
    exact = np.array([*map(_beyond_the_halfspace, towards, w, n)])
    wrong = ~(chances >= exact * (1 - ORACLE_ERROR))
    return found | {"halfspace_bound, in float32": judged(wrong, chances, exact, least=0)}


def _beyond_the_halfspace(towards: Floats, w: Floats, n: float) -> float:
    counts, _, chances = outcomes(w, n)
    touching, pmf = (each[w > 0] / each.sum() for each in (towards, w))
    return chances[(counts / n - touching) @ np.log(touching / pmf) > 0].sum()


def enumerated(seed: int) -> Findings:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    w, n, delta = problems(seed)
    tuned = jb.tune(w, n, delta)
    uppers = {name: tuned.stages[name].xi for name in STAGES}
    for precision in ("float64", "float32"):
        rows = jb.sweep(w, n, delta, "cover", paired=True, precision=precision, progress=False)
        uppers[f"cover, swept in {precision}"] = rows["xi"].to_numpy()
    uppers["sharp, swept"] = jb.sweep(w, n, delta, "sharp", paired=True, progress=False).xi.values
    uppers |= {name: jb.radius(w, n, delta, method=name).xi for name in UNIFORM}
    laws = [ExactLaw(*problem) for problem in zip(w, n, strict=True)]
    truths = np.array([law.truth(risk) for law, risk in zip(laws, delta, strict=True)])
    # Half the thresholds are just under an atom, and half are anywhere near.
    thresholds = truths * np.where(np.arange(len(n)) % 2, 1 - 1e-7, np.linspace(0.3, 1.5, len(n)))
    thresholds = np.where(thresholds > 1e3 * ORACLE_ZERO, thresholds, 1e-9)
    tails = np.array([law.tail(xi) for law, xi in zip(laws, thresholds, strict=True)])

    found: Findings = {}
    for route in ROUTES:
        effort = 1.0 if route in ("auto", "enumeration") else FORCED_EFFORT
        radius = jb.radius(w, n, delta, method=route, effort=effort)
        uppers[f"radius, {route}"] = radius.xi
        wrong = radius.lower > truths + ORACLE_ZERO
        found[f"radius, {route}: lower"] = judged(wrong, radius.lower, truths)
        tail = jb.tail(w, n, thresholds, method=route, effort=effort)
        wrong = ~(tail.upper >= tails * (1 - ORACLE_ERROR))
        found[f"tail, {route}"] = judged(wrong, tail.upper, tails, least=0)
        wrong = ~(tail.lower <= tails * (1 + ORACLE_ERROR))
        found[f"tail, {route}: lower"] = judged(wrong, tail.lower, tails, least=0)
    for name in set(UNIFORM) & set(jb.list_methods("tail")):
        upper = jb.tail(w, n, thresholds, method=name).upper
        found[f"tail, {name}"] = judged(~(upper >= tails * (1 - ORACLE_ERROR)), upper, tails, 0)
    for name in ("cells", "cover", "sharp"):
        verdicts = [(not jb.verify(each), np.nan) for each in tuned.stages[name].certificate]
        found[f"certificates of {name}, in `jb.verify`"] = verdicts
    sharp, cover = uppers["sharp"], uppers["cover"]
    found["sharp is at most the cover"] = judged(sharp > cover, sharp, cover)
    few = (each[:ALONE_PER_SEED] for each in (w, n, delta))
    radii = judged_radii(laws, delta, uppers) | alone(*few) | in_float32(w, n, delta)
    return radii | dict(sorted(found.items()))


def sampled(case: tuple[str, int]) -> Findings:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    pmf, n = case
    w = np.array([*jb.io.load_pmf(pmf).values()])
    samples = simulated(w, n, SIMULATED_COUNTS // w.size) / n
    methods = [*STAGES, *UNIFORM, "radius"]
    found: Findings = collections.defaultdict(list)
    for row in jb.sweep(w, n, LARGE_DELTAS, methods, progress=False).itertuples():
        truth, count = np.quantile(samples, 1 - row.delta), samples.size
        too_many = stats.binom.sf(np.sum(samples > row.xi) - 1, count, row.delta) < IMPROBABLE
        found[row.asked].append((bool(too_many) or np.isnan(row.xi), row.xi / truth))
        if row.asked == "radius":
            too_few = stats.binom.cdf(np.sum(samples >= row.lower), count, row.delta) < IMPROBABLE
            found["radius: lower"].append((bool(too_few), row.lower / truth))
    return found
