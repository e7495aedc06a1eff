"""Write results/backups-PLATFORM.md: `ball_max` beside SciPy's root finder, a row at a time."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, medians, write_report

# The symbols and the rows.
CASES = [(10, 100_000), (100, 10_000), (1000, 1000)]
DELTA, MOST_DRAWS, TARGET = 0.05, 10**5, 100
# SciPy solves one row in so many.
THINNING = 20


def backups(k: int, rows: int) -> tuple[Floats, Floats, Floats]:
    """Draw shares, values and radii. Where the draws are few, many symbols are unseen."""
    rng = np.random.default_rng(0)
    n = (MOST_DRAWS ** rng.random(rows)).astype(int)
    counts = rng.multinomial(n, rng.dirichlet(np.ones(k), rows))
    return counts / n[:, None], rng.random((rows, k)), np.asarray(jb.uniform_xi(k, n, DELTA), float)


def by_root_finder(p: Floats, values: Floats, xi: float) -> float:
    """Solve the same dual with Brent's method, to about float32's precision. It proves nothing."""
    top = values.max()
    drops = top - values

    def excess(power: float) -> float:
        gaps = drops + math.exp(power)
        return p @ np.log(gaps) + math.log(p @ (1 / gaps)) - xi

    nearest, farthest = -15, 8
    power = (
        optimize.brentq(excess, nearest, farthest, xtol=1e-3) if excess(nearest) > 0 else nearest
    )
    return min(top, top + math.exp(power) - math.exp(p @ np.log(drops + math.exp(power)) - xi))


def row(k: int, rows: int) -> str:
    given = backups(k, rows)
    narrow = [jnp.asarray(each, jnp.float32) for each in given]
    slopes = jax.jit(jax.vmap(jax.value_and_grad(jb.ball_max, 1)))

    def one_by_one() -> list[float]:
        return [by_root_finder(*each) for each in zip(*(a[::THINNING] for a in given), strict=True)]

    calls = [lambda: jb.ball_max(*narrow).block_until_ready(), one_by_one]
    batch, some, with_slopes = medians([*calls, lambda: jax.block_until_ready(slopes(*narrow))], 5)
    apart = np.abs(np.asarray(jb.ball_max(*narrow))[::THINNING] - one_by_one()).max()
    return (
        f"| {k} | {rows:,} | {1000 * batch:.0f} ms | {1000 * with_slopes:.0f} ms "
        f"| {THINNING * some:.2f} s | {THINNING * some / batch:.0f} | {apart:.0e} |"
    )


def table() -> list[str]:
    return [
        f"Warm calls of `jb.ball_max` in float32, on seeded samples of 1 to {MOST_DRAWS:,} draws, "
        f"with values in [0, 1] and the radius of `jb.uniform_xi` at δ = {DELTA}. SciPy's `brentq` "
        f"solves the same dual a row at a time. Its time is {THINNING} times that of one row in "
        f"{THINNING}. The gain is its time over ours, and the target at k = 10 is {TARGET}. "
        "*Apart* is the largest difference between the two answers.",
        "",
        "| k | rows | `ball_max` | with its gradient | SciPy | gain | apart |",
        "|---" * 7 + "|",
        *(row(k, rows) for k, rows in CASES),
    ]


def main() -> None:
    lines = ["# Backups", "", f"Written by `scripts/benchmarks/backups.py` {machine()}.", ""]
    write_report(f"backups-{jax.devices()[0].platform}", lines + table())


if __name__ == "__main__":
    main()
