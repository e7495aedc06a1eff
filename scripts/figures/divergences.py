"""The radius in each divergence, beside the truth and the bounds that are commonly used."""

import numpy as np
import pandas as pd
from _study import figure, save
from scipy import stats

import jaxbound as jb

PMF, DELTA, ORDER = "benford", 0.01, 4
W = np.log10(1 + 1 / np.arange(1, 10))
K, RENYI = len(W), f"renyi:{ORDER}"
# At large N, the divergence is this multiple of Pearson's. Total variation is no such multiple.
AS_PEARSON = {"kl": 1 / 2, "pearson": 1, "hellinger": 1 / 8, "reverse_kl": 1 / 2, RENYI: ORDER / 2}
STATISTICS = ["kl", "tv", "pearson", "hellinger", "reverse_kl", RENYI]
ASYMPTOTIC = "χ² limit (not a bound)"


def usual_radii(n: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    """Return the textbook radii of each statistic, by name. They are NaN where they say nothing."""
    kl = jb.published.agrawal(K, n, DELTA)
    # Chernoff's bound on each count: every ŵ/w is within this of 1, if it is below 1.
    gap = np.sqrt(3 * np.log(2 * K / DELTA) / np.outer(n, W))
    gap = np.where(gap < 1, gap, np.nan)
    powers = ((1 + gap) ** ORDER - ORDER * gap) @ W
    radii = {
        "kl": {"Agrawal": kl},
        "tv": {
            "Weissman et al.": np.sqrt(np.log((2**K - 2) / DELTA) / (2 * n)),
            "Pinsker, from Agrawal": np.sqrt(kl / 2),
        },
        "pearson": {"Chernoff, for each count": gap**2 @ W, "Markov": (K - 1) / (n * DELTA)},
        "hellinger": {"H² ≤ 1 − exp(−D/2), from Agrawal": -np.expm1(-kl / 2)},
        "reverse_kl": {"Chernoff, for each count": (-np.log1p(-gap) - gap) @ W},
        RENYI: {"Chernoff, for each count": np.log(powers) / (ORDER - 1)},
    }
    for name, multiple in AS_PEARSON.items():
        radii[name][ASYMPTOTIC] = multiple * stats.chi2.isf(DELTA, K - 1) / n
    return radii


rows = jb.sweep(PMF, "10:1e6:21", DELTA, ["sharp", "radius"], statistic=STATISTICS)
n = rows.n.unique()
usual = usual_radii(n)
others = [
    pd.DataFrame({"statistic": name, "n": n, "asked": label, "xi": xi})
    for name in STATISTICS
    for label, xi in usual[name].items()
]
save("divergences", pd.concat([rows[["statistic", "n", "asked", "xi", "lower"]], *others]))

with figure("divergences", 14, 9) as fig:
    fig.suptitle(f"{PMF}, δ = {DELTA}: lower is tighter")
    for name, ax in zip(STATISTICS, fig.subplots(2, 3).flat, strict=True):
        its = rows[rows.statistic == name]
        jb.plot.methods(its, ax)
        # As a line, `sharp` would be hidden by the truth.
        (curve,) = (line for line in ax.lines if line.get_label() == "sharp")
        curve.set(linestyle="none", marker="o", fillstyle="none", zorder=3)
        scale = np.sqrt(n) if name == "tv" else n
        for label, xi in usual[name].items():
            look = {"color": "0.4", "linestyle": ":"} if label == ASYMPTOTIC else {}
            ax.plot(n, scale * xi, label=label, **look)
        if np.isinf(its.lower).any():
            last = its.n[np.isinf(its.lower)].max()
            ax.axvspan(n[0], last, color="0.9", label="the truth is infinite")
        if ax.get_ylim()[1] < 10 * ax.get_ylim()[0]:
            ax.set(yscale="linear", ylim=(0, None))
        ax.set_title(name)
        ax.grid(False, which="minor")
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize="small")
