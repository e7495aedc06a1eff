"""Fig. 5 of the paper: its radius falls faster than Sanov's, nearly as one halfspace's does."""

import numpy as np
from _study import figure, save

import jaxbound as jb

K, DELTA = 10, 0.01

n = np.round(np.geomspace(100, 1e12, 41))
paper = np.asarray(jb.paper.xi(K, n, DELTA))
curves = {
    "Sanov (eq. 25)": jb.published.sanov(K, n, DELTA),
    "the paper (eq. 59)": paper,
    "one halfspace": -np.log(DELTA) / n,
}
log_log = np.log(np.log(n + 1))
c = n[0] * paper[0] / log_log[0]
rates = {"c·ln ln(N + 1)/N": c * log_log / n, "c·ln ln ln(N + 1)/N": c * np.log(log_log) / n}
save("fig5_convergence", {"n": n} | curves | rates)

with figure("fig5_convergence", 7, 5) as fig:
    ax = fig.add_subplot(title=f"k = {K}, δ = {DELTA}", xlabel="N (draws)", ylabel="ξ (nats)")
    for name, xi in curves.items():
        ax.loglog(n, xi, label=name)
    for (name, xi), dashes in zip(rates.items(), ("--", ":"), strict=True):
        ax.loglog(n, xi, dashes, linewidth=1, label=f"{name}, with c = {c:.0f}")
    ax.grid()
    ax.legend()
