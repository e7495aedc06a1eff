"""Write results/unknown-radii-PLATFORM.md: the time of each radius for an unknown pmf."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

import jaxbound as jb
from scripts.benchmarks._timing import machine, medians, write_report

ROWS, FEW_ROWS, BATCH, ROUNDS = 100_000, 300, 10_000, 3
# What is called, on how many rows, and the call.
Case = tuple[str, int, Callable[[], object]]


def uniform_cases() -> list[Case]:
    """The first is the yardstick."""
    rng = np.random.default_rng(0)
    k, n = np.round([[2], [1]] * np.array([[5e4], [1e12]]) ** rng.random((2, ROWS)))
    delta = 10 ** rng.uniform(-12, -1, ROWS)
    few = k[:FEW_ROWS], n[:FEW_ROWS], delta[:FEW_ROWS]
    traced, arrays = jax.jit(jb.uniform_xi), [jnp.asarray(each) for each in (k, n, delta)]

    def uniform(method: str, *problems: np.ndarray) -> Case:
        call = functools.partial(jb.uniform_radius, *problems, method=method)
        return f"`uniform_radius`, {method}", len(problems[0]), call

    return [
        uniform("guo_richardson", *few),
        uniform("poisson", k, n, delta),
        uniform("auto", *few),
        ("`uniform_xi`, in float32", ROWS, lambda: traced(*arrays).block_until_ready()),
    ]


def confidence_case(k: int, n: int, rows: int) -> Case:
    w = 1 / np.arange(1, k + 1)
    counts = np.random.default_rng(0).multinomial(n, w / w.sum(), rows)
    call = functools.partial(jb.confidence_radius, counts, 0.05)
    return f"`confidence_radius`, zipf:{k}, N = {n:g}", rows, call


def joint_case(multinomials: int, rows: int) -> Case:
    n = np.random.default_rng(0).integers(1, 5000, (rows, multinomials))
    call = functools.partial(jb.joint_radius, 10, n, 0.05)
    return f"`joint_radius`, {multinomials} multinomials, k = 10", rows, call


def markdown_rows() -> list[str]:
    """Return the table, with its heading."""
    sizes = [(10, 10**4, 1), (1000, 10**4, 1), (1000, 10**8, 1), (10**5, 10**6, 1)]
    sizes += [(10, 10**4, BATCH), (100, 10**6, BATCH)]
    cases = uniform_cases() + [confidence_case(*size) for size in sizes]
    cases += [joint_case(2, 1), joint_case(1000, 1), joint_case(4, BATCH)]
    seconds = medians([call for _, _, call in cases], ROUNDS)
    yardstick = seconds[0] / cases[0][1]
    return [
        "| call | rows | time | rows a second | gain |",
        "|---" * 5 + "|",
        *(
            f"| {name} | {rows:,} | {1000 * time:,.1f} ms | {rows / time:,.0f} "
            f"| {yardstick * rows / time:,.1f} |"
            for (name, rows, _), time in zip(cases, seconds, strict=True)
        ),
    ]


def main() -> None:
    lines = [
        "# Radii for an unknown pmf",
        "",
        f"Written by `scripts/benchmarks/unknown_radii.py` {machine()}.",
        "",
        f"Medians of {ROUNDS} warm calls. The first four have distinct seeded problems, with k up "
        "to 1e5, N up to 1e12 and δ from 1e-12 to 0.1, and do not read `lower`. The target for "
        "`poisson` is about 1 s. The gain is in rows a second, over the first line.",
        "",
        *markdown_rows(),
    ]
    write_report(f"unknown-radii-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
