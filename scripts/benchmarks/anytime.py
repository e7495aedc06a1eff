"""Write results/anytime-PLATFORM.md: the radius that holds at every N, its risk and its time."""

import functools
import itertools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

import jaxbound as jb
from scripts.benchmarks._timing import machine, medians, write_report
from tests.oracles.crossing import crossing_chance

DELTA, ROWS, ROUNDS, DRAWS = 0.05, 100_000, 3, 400
SIZES = [(5, 10**3), (10, 10**3), (10, 10**6), (100, 10**4), (1000, 10**6)]
PMFS = [[0.5, 0.5], [0.99, 0.01], [0.5, 0.3, 0.2], [0.98, 0.015, 0.005]]


def table(heading: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]


def thresholds(k: int, n: int) -> list[str]:
    jonsson = -math.log(DELTA) + (k - 1) * (1 + math.log1p(n / (k - 1)))
    radii = [
        jb.uniform_radius(k, n, DELTA, anytime=True),
        jb.uniform_radius(k, n, DELTA, anytime=True, horizon=n),
        jb.radius(np.ones(k), n, DELTA, anytime=True, horizon=n),
        jb.uniform_radius(k, n, DELTA),
    ]
    return [f"{k:,}", f"{n:,}", *(f"{t:.1f}" for t in (jonsson, *(n * r.xi for r in radii)))]


def chances(w: list[float]) -> list[str]:
    def of(radii: np.ndarray) -> float:
        def crosses(counts: np.ndarray) -> np.ndarray:
            n = counts[0].sum()
            return special.rel_entr(counts / n, w).sum(axis=1) > radii[n - 1]

        return crossing_chance(w, DRAWS, crosses)

    n = np.arange(1, DRAWS + 1)
    radii = [jb.radius(w, n, DELTA, anytime=True, horizon=each) for each in (None, DRAWS)]
    radii.append(jb.radius(w, n, DELTA, method="enumeration"))
    return [", ".join(map(str, w)), *(f"{of(each.xi):.2g}" for each in radii)]


def timings() -> list[list[str]]:
    n = np.round(10 ** np.random.default_rng(0).uniform(0, 9, ROWS))
    on_device, unused = jnp.asarray(n), itertools.count(1000)

    def traced(anytime: bool) -> Callable[[], object]:
        radii = jax.jit(lambda n: jb.uniform_xi(10, n, DELTA, anytime=anytime))
        return lambda: radii(on_device).block_until_ready()

    uniform = functools.partial(jb.uniform_radius, delta=DELTA, anytime=True)
    cases: dict[str, Callable[[], object]] = {
        "`uniform_radius`, one look, poisson": lambda: uniform(
            10, n, anytime=False, method="poisson"
        ),
        "`uniform_radius`, anytime": lambda: uniform(10, n),
        "`radius`, anytime": lambda: jb.radius(np.arange(1, 11), n, DELTA, anytime=True),
        "`uniform_xi`, one look, in float32": traced(False),
        "`uniform_xi`, anytime, in float32": traced(True),
        "One row and its descent": lambda: uniform(10, 1, horizon=next(unused)),
        "The same at k = 100,000": lambda: uniform(10**5, 1, horizon=next(unused)),
    }
    seconds = medians(list(cases.values()), ROUNDS)
    return [
        [name, f"{1000 * time:,.1f} ms", f"{time / seconds[0]:.3f}"]
        for name, time in zip(cases, seconds, strict=True)
    ]


def main() -> None:
    names = [
        "Jonsson et al.",
        "anytime",
        "with the horizon N",
        "and a known, uniform w",
        "one look",
    ]
    lines = [
        "# A radius that holds at every N",
        "",
        f"Written by `scripts/benchmarks/anytime.py` {machine()}.",
        "",
        f"t = N·ξ at δ = {DELTA}, for every pmf but in one column. Jonsson et al. (2020) have "
        "ln(1/δ) + (k − 1)·ln(e·(1 + N/(k − 1))).",
        "",
        *table(["k", "N", *names], [thresholds(*size) for size in SIZES]),
        "",
        f"The exact chance that D(ŵ‖w) is ever above the radius in the first {DRAWS} draws, by "
        f"dynamic programming. It should be at most {DELTA}.",
        "",
        *table(
            ["w", "anytime", f"with the horizon {DRAWS}", "the least radius for one look"],
            [chances(w) for w in PMFS],
        ),
        "",
        f"Medians of {ROUNDS} warm calls at k = 10. All but the last two have {ROWS:,} values "
        "of N, up to 1e9.",
        "",
        *table(["call", "time", "over the first"], timings()),
    ]
    write_report(f"anytime-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
