"""Write results/divergences.md and divergences-map.csv: `radius` and `sharp` over the truth.

It exits with status 1 if `sharp` is below the lower bound of `radius`.
"""

import logging
import math
import sys
from typing import Any

import numpy as np
import pandas as pd

import jaxbound as jb
from scripts.benchmarks._timing import RESULTS, write_report
from scripts.benchmarks.sharp import SHAPES

STATISTICS = ["tv", "pearson", "hellinger", "reverse_kl", "renyi:0.2", "renyi:3"]
SIZES, POWERS = [2, 3, 10, 100, 1000], [1, 2, 3, 4, 5, 6, 9, 12]
# The most that each may be over the truth up to N = 1e6, and that either may be beyond.
TARGETS, FAR_TARGET, MOST_MEDIAN = {"radius": 1.0102, "sharp": 1.05}, 1.1, 1.03


def measured() -> pd.DataFrame:
    rng, names = np.random.default_rng(24), ["statistic", "k", "log10_n"]
    rows = pd.MultiIndex.from_product([STATISTICS, SIZES, POWERS], names=names).to_frame(
        index=False
    )
    rows["family"] = rng.choice(list(SHAPES), len(rows))
    rows["delta"] = 10.0 ** -rng.integers(1, 10, len(rows))
    problems = rows.assign(n=10.0**rows.log10_n)[["n", "delta", "statistic"]]
    problems["pmf"] = [SHAPES[family](k) for family, k in zip(rows.family, rows.k, strict=True)]
    truth = jb.sweep(problems, method="radius", normalize=True)
    # Each size has a sweep of its own, so that none is padded to a larger one's lengths.
    widths = np.maximum(rows.k, 10)
    for _, some in problems.groupby(widths):
        rows.loc[some.index, "sharp"] = jb.sweep(some, normalize=True, batch_rows=8).xi.to_numpy()
    return rows.assign(lower=truth.lower, radius=truth.xi)


def ratio_text(ratio: float, misses: bool) -> str:
    text = f"{math.ceil(1000 * min(ratio, 999)) / 1000:.3f}"
    return f"**{text}**" if misses else text


def cell(row: Any) -> str:
    ratios = (
        ratio_text(row.radius_ratio, row.radius_misses),
        ratio_text(row.sharp_ratio, row.sharp_misses),
    )
    shown = "∞" if row.lower == math.inf and row.sharp == math.inf else " ".join(ratios)
    return f"{shown} <sub>{row.family[0]}{-math.log10(row.delta):.0f}</sub>"


def main() -> int:
    logging.disable(logging.WARNING)
    rows = measured()
    rows.to_csv(RESULTS / "divergences-map.csv", index=False)
    for method, target in TARGETS.items():
        ratio = (rows[method] / rows.lower).where(rows[method] != rows.lower, 1.0)
        rows[f"{method}_ratio"] = ratio
        rows[f"{method}_misses"] = ratio > np.where(rows.log10_n <= 6, target, FAR_TARGET)
    invalid, finite = int(np.sum(~(rows.sharp >= rows.lower))), rows[rows.lower < math.inf]
    lines = [
        "# The other divergences over the truth",
        "",
        "Written by `scripts/benchmarks/divergences.py`, from sweeps with default settings. "
        "Each cell has the ξ of `radius` and then that of `sharp`, over the proved *lower* bound "
        "of `radius`, so both overstate the ratio to the truth by up to the first. Its subscript "
        "is the initial of [the pmf's family](sharp.md) and −log₁₀ δ, which are drawn at random. "
        "∞ marks a radius that is proved to be infinite.",
        "",
        "Up to N = 1e6 the targets are a bracket 1% wide, and for `sharp` a median of "
        f"{MOST_MEDIAN} and at most {TARGETS['sharp']}. Beyond, both are {FAR_TARGET}. A cell that "
        f"misses is in bold. `sharp` is below the lower bound in {invalid} of {len(rows)} cells.",
        "",
        "| N | method | finite cells | median | greatest | misses |",
        "|---" * 6 + "|",
    ]
    for is_far, its in finite.groupby(finite.log10_n > 6):
        for method in TARGETS:
            ratios, misses = its[f"{method}_ratio"], its[f"{method}_misses"].sum()
            figures = f"{len(its)} | {ratios.median():.3f} | {ratios.max():.3f} | {misses}"
            lines.append(f"| {'above' if is_far else 'up to'} 1e6 | `{method}` | {figures} |")
    for name, its in rows.groupby("statistic", sort=False):
        lines += ["", f"## `{name}`", "", f"| k | {' | '.join(f'N = 1e{p}' for p in POWERS)} |"]
        lines.append("|---" * (len(POWERS) + 1) + "|")
        lines += [f"| {k} | {' | '.join(map(cell, g.itertuples()))} |" for k, g in its.groupby("k")]
    write_report("divergences", lines)
    return int(invalid > 0)


if __name__ == "__main__":
    sys.exit(main())
