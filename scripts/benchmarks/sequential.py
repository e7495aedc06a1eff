"""Measure the sequential test's speed and its delay, and write results/sequential-cpu.md."""

import functools
from typing import Any

import numpy as np
from scipy import optimize, special

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, medians, write_report

DELTA, LOOKS, PATHS = 0.05, 100, 400
# Each has a horizon, and the symbols that its drifts raise.
CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "1,1": (10**4, {"one up": np.s_[:1]}),
    "uniform:10": (1000, {"one up": np.s_[:1], "half up": np.s_[::2]}),
    "benford": (10**6, {"commonest up": np.s_[:1]}),
    "0.93,0.05,0.019,0.001": (1000, {"second up": np.s_[1:2], "rarest up": np.s_[-1:]}),
    "zipf:50": (100, {"commonest up": np.s_[:1], "rarer half up": np.s_[25:]}),
    "zipf:100": (10**4, {"half up": np.s_[::2], "rarest up": np.s_[-1:]}),
}


def fixed_priors(w: Floats, horizon: int) -> Floats:
    return np.outer(horizon * 2.0 ** np.arange(-8, 6), w)


def drifted(w: Floats, raised: Any, n: int) -> Floats:
    """Raise some symbols so far that the best fixed prior's mean ln E is ln(1/δ) at n draws.

    The mean is simulated. With few draws for each symbol, a normal approximation goes too far.
    """

    def tilted(log_rise: float) -> Floats:
        v = w.copy()
        v[raised] *= 1 + np.exp(log_rise)
        return v / v.sum()

    def excess(log_rise: float) -> float:
        counts = np.random.default_rng(1).multinomial(n, tilted(log_rise), PATHS)
        tests = (jb.sequential_test(counts, w, prior=prior) for prior in fixed_priors(w, n))
        return max(test.log_e_value.mean() for test in tests) + np.log(DELTA)

    return tilted(optimize.bisect(excess, -12, 6, xtol=0.01))


def paths(v: Floats, looks: np.ndarray, count: int) -> np.ndarray:
    steps = np.diff(looks, prepend=0)
    return np.random.default_rng(0).multinomial(steps, v, (count, looks.size)).cumsum(axis=1)


def median_delay(alarms: np.ndarray, looks: np.ndarray) -> float:
    return float(np.median(np.where(alarms, looks, np.inf).min(axis=1)))


def best_fixed_delay(counts: np.ndarray, w: Floats, looks: np.ndarray, horizon: int) -> float:
    tests = (jb.sequential_test(counts, w, DELTA, prior=a) for a in fixed_priors(w, horizon))
    return min(median_delay(test.alarm, looks) for test in tests)


def delay_rows(name: str, horizon: int, drifts: dict[str, Any]) -> list[str]:
    w = np.array([*jb.io.load_pmf(name).values()])
    w, looks, rows = w / w.sum(), np.arange(1, LOOKS + 1) * (2 * horizon // LOOKS), []
    radii = jb.radius(w, looks, DELTA / LOOKS, tolerance=0.05).xi
    aimed = [(drift, raised, horizon) for drift, raised in drifts.items()]
    if horizon < 10 * w.size:
        # With so few draws for each symbol, the best c falls fast as the drift grows.
        aimed += [(f"{drift}, early", raised, horizon // 2) for drift, raised in drifts.items()]
    for drift, raised, n in aimed:
        counts = paths(drifted(w, raised, n), looks, PATHS)
        test = functools.partial(jb.sequential_test, counts, w, DELTA)
        kl = special.kl_div(counts / looks[:, None], w).sum(axis=-1)
        alarms = test(horizon).alarm, test().alarm, test(prior=1).alarm, kl > radii
        best = best_fixed_delay(counts, w, looks, horizon)
        delays = [median_delay(each, looks) for each in alarms]
        cells = [
            f"{d / best:.2f}" if d < np.inf else f"over {looks[-1] / best:.2f}" for d in delays
        ]
        rows.append(f"| `{name}` | {drift} | {horizon:,} | {best:,.0f} | {' | '.join(cells)} |")
    return rows


def look_rows() -> list[str]:
    w, rng, rows = np.full(10, 0.1), np.random.default_rng(0), []
    stream = np.eye(10, dtype=np.int64)[rng.integers(10, size=10**6)].cumsum(axis=0)
    batches = {"One stream": stream, "Streams of 100 draws": rng.multinomial(100, w, 10**6)}
    for name, counts in batches.items():
        test = functools.partial(jb.sequential_test, counts, w, DELTA)
        calls = [test, functools.partial(test, 10**4), functools.partial(test, prior=1)]
        *times, gamma = medians([*calls, functools.partial(special.gammaln, counts + 0.5)], 2)
        cells = [f"{seconds:.2f} s ({seconds / gamma:.1f})" for seconds in times]
        rows.append(f"| {name} | {' | '.join(cells)} |")
    return rows


def main() -> None:
    lines = [
        "# The sequential test",
        "",
        f"Measured by `scripts/benchmarks/sequential.py` {machine()}.",
        "",
        "## A million looks at k = 10",
        "",
        "In brackets is the ratio to one call of SciPy's `gammaln` on the same counts.",
        "",
        "| Looks | No horizon | A horizon | One prior |",
        "|---|---|---|---|",
        *look_rows(),
        "",
        "## Median draws to an alarm",
        "",
        f"Every test sees the same {PATHS} paths at δ = {DELTA}, with {LOOKS} even looks up to",
        "twice the horizon. The best c is chosen afterwards for each drift, among α = c·w with c",
        "from 2⁻⁸ to 2⁵ horizons. The columns after it are ratios to it. Bonferroni gives each",
        "look an equal part of δ in `jb.radius`, so it alone cannot go on after the last.",
        "Each drift takes the best c's mean ln E to ln(1/δ) at the horizon, or at half if early.",
        "",
        "| w | Drift | Horizon | Best c: draws | Tuned | No horizon | Flat α = 1 | Bonferroni |",
        "|---|---|---|---|---|---|---|---|",
        *(row for name, case in CASES.items() for row in delay_rows(name, *case)),
    ]
    write_report("sequential-cpu", lines)


if __name__ == "__main__":
    main()
