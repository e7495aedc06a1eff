"""Write results/samplers-PLATFORM.md: which planted bugs are caught, and an assertion's cost."""

import functools
import logging

import jax
import numpy as np
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, medians, peak_gigabytes, write_report

K, N, DELTA, SAMPLES = 50_000, 10_000, 0.05, 300
VOCABULARY, DRAWS = 150_000, (10**6, 10**7)
LEAST_EXPECTED, LEAST_COSINE = 5, 0.99


def zipf(k: int) -> Floats:
    weights = np.arange(1.0, k + 1) ** -1.2
    return weights / weights.sum()


def samplers(w: Floats) -> dict[str, Floats]:
    rank, taken = np.arange(w.size), w.copy()
    taken[2000::2] += taken[2001::2]
    taken[2001::2] = 0
    return {
        "None": w,
        "Only the top 1000 are drawn": w * (rank < 1000),
        "The last 1% of the mass is lost": w * (np.cumsum(w) <= 0.99),
        "A temperature of 0.98": w ** (1 / 0.98),
        "Past rank 2000, every other symbol takes its neighbour's draws": taken,
        "The symbol of rank 25,000 gets 0.2%": np.where(rank == 24_999, 0.002, w),
    }


def catch_row(name: str, v: Floats, w: Floats) -> str:
    counts = np.random.default_rng(0).multinomial(N, v / v.sum(), SAMPLES)
    default, plain = (jb.goodness_of_fit(counts, w, DELTA, each) for each in (None, "kl"))
    starts = np.arange(np.count_nonzero(N * w >= LEAST_EXPECTED) + 1)
    pooled, expected = np.add.reduceat(counts, starts, axis=1), np.add.reduceat(N * w, starts)
    chi_squared = stats.chi2.sf(np.sum((pooled - expected) ** 2 / expected, axis=1), starts[-1])
    cosine = counts @ w / np.linalg.norm(counts, axis=1) / np.linalg.norm(w)
    caught = default.alarm, plain.alarm, chi_squared <= DELTA, cosine < LEAST_COSINE
    rates = (np.mean(each) for each in (*caught, default.status == "undecided"))
    return f"| {name} | {' | '.join(f'{rate:.2f}' for rate in rates)} |"


@functools.cache
def draws_of(count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(VOCABULARY, count, p=zipf(VOCABULARY))


def assertion(count: int) -> object:
    return jb.testing.assert_sampled_from(draws_of(count), zipf(VOCABULARY))


def main() -> None:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    calls = [functools.partial(assertion, count) for count in DRAWS]
    memory, times = [*map(peak_gigabytes, calls)], medians([*calls], rounds=3)
    costs = zip(DRAWS, times, memory, strict=True)
    lines = [
        "# Samplers",
        "",
        f"Written by `scripts/benchmarks/samplers.py` {machine()}.",
        "",
        "## Planted bugs",
        "",
        f"The part of {SAMPLES} samples that alarm, for zipf:{K}:1.2, N = {N:,} and δ = {DELTA}. "
        f"χ² pools the symbols that expect under {LEAST_EXPECTED} draws into one, and the cosine "
        f"similarity alarms below {LEAST_COSINE}. The default's target is 0.8 for every bug.",
        "",
        "| bug | the default | plain `kl` | pooled χ² | cosine | the default has no verdict |",
        "|---" * 6 + "|",
        *(catch_row(name, v, zipf(K)) for name, v in samplers(zipf(K)).items()),
        "",
        "## An assertion",
        "",
        f"A warm `assert_sampled_from` that passes, for zipf:{VOCABULARY}:1.2. The targets are "
        "about 3 s and 2 GB for a million draws, and a ratio of at most 10.",
        "",
        "| draws | time | ratio | peak resident |",
        "|---|---|---|---|",
        *(f"| {n:,} | {t:.1f} s | {t / times[0]:.1f} | {gb:.2f} GB |" for n, t, gb in costs),
    ]
    write_report(f"samplers-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
