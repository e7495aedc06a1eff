"""The radius of every pmf on three symbols, from one sweep: the cover's, and the truth."""

import numpy as np
from _study import figure, save, simplex_grid

import jaxbound as jb

N, DELTA, PARTS = 50, 0.05, 61
TITLES = {"cover": "the cover", "radius": "the truth"}

pmfs = simplex_grid(PARTS)
rows = jb.sweep(pmfs, N, DELTA, list(TITLES))
radii = {method: rows.xi[rows.asked == method].to_numpy() for method in TITLES}
save("simplex", {f"weight_{y + 1}": pmfs[:, y] for y in range(3)} | radii)

with figure("simplex", 12, 4.8) as fig:
    for ax, (method, xi) in zip(fig.subplots(1, 2), radii.items(), strict=True):
        jb.plot.simplex(pmfs, N * xi, ax, "N·ξ (nats)").set_title(TITLES[method])
    published = np.ceil(100 * N * jb.published.guo_richardson(3, N, DELTA)) / 100
    fig.suptitle(f"N = {N}, δ = {DELTA}. The best published bound is N·ξ = {published} everywhere")
