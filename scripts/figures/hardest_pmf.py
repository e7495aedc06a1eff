"""Ascend on w through `sharp_xi`, to the pmf that strays furthest for this k and N."""

import jax
import numpy as np
from _study import descend, figure, save

import jaxbound as jb

K, N, DELTA, STARTS, STEPS = 10, 100, 0.01, 4, 120


def loss(logits: jax.Array) -> jax.Array:
    return -N * jb.sharp_xi(jax.nn.softmax(logits), N, DELTA)


starts = 2 * jax.random.normal(jax.random.key(0), (STARTS, K))
logits, losses = jax.vmap(lambda start: descend(loss, start, 0.2, STEPS))(starts)
best = jax.nn.softmax(logits[np.arange(STARTS), losses.argmin(axis=1)])
pmfs = np.vstack([-np.sort(-best), np.full(K, 1 / K)])
names = [*(f"start {i + 1}" for i in range(STARTS)), "uniform"]
sharp, truth = (jb.radius(pmfs, N, DELTA, method=method) for method in ("sharp", "auto"))
radii = {"pmf": names, "sharp": sharp.xi, "truth_lower": truth.lower, "truth_upper": truth.xi}
save("hardest_pmf", radii | {f"w_{y + 1}": pmfs[:, y] for y in range(K)})
save("hardest_pmf_ascent", dict(zip(names, -losses / N, strict=False)))

with figure("hardest_pmf", 11, 4.4) as fig:
    left, right = fig.subplots(1, 2)
    for name, history, w, marker in zip(names, -losses, pmfs, "os^v", strict=False):
        left.plot(history, label=name)
        right.plot(np.arange(1, K + 1), N * w, marker + "-", linewidth=1)
    left.axhline(N * sharp.xi[-1], color="black", linestyle="--", label="uniform")
    right.axhline(N / K, color="black", linestyle="--")
    left.set(xlabel="step of ascent on w", ylabel="N·ξ of sharp (nats)")
    right.set(
        xlabel="symbol, from common to rare", ylabel="mean count N·w at the best step (draws)"
    )
    right.set_ylim(0)
    left.legend(loc="lower right")
    fig.suptitle(f"k = {K}, N = {N}, δ = {DELTA}")
