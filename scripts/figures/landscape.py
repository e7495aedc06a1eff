"""The landscape of ξ over ϱ and ϖ, from one sweep, with the path of a descent across it."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from _study import descend, figure, save
from jax.scipy.special import logit

import jaxbound as jb

N, DELTA, START, STEPS = 1000, 0.01, jnp.array([0.15, 0.03]), 150
w = np.array([*jb.io.load_pmf("benford").values()])

logits, _ = descend(
    lambda x: N * jb.paper.xi(w.size, N, DELTA, *jax.nn.sigmoid(x)), logit(START), 0.15, STEPS
)
first = jb.cells.initial_params(w, N, DELTA)
first = first._replace(
    box=first.box._replace(rho_logit=logit(START[0])), varpi_logit=logit(START[1])
)
params, _ = descend(lambda p: N * jb.cells.objective(p, w, N, DELTA), first, 0.1, STEPS)
paths = {
    "paper_tuned": jax.nn.sigmoid(logits),
    "cells": jax.nn.sigmoid(jnp.stack([params.box.rho_logit, params.varpi_logit], axis=1)),
}

held = {"rho": np.linspace(0.02, 0.98, 25), "varpi": np.geomspace(5e-4, 0.05, 25)}
rows = jb.sweep(w, N, DELTA, list(paths), rho=held["rho"], varpi=held["varpi"])
save("landscape", rows[["asked", "rho", "varpi", "xi"]])
steps = [pd.DataFrame(path, columns=list(held)).assign(stage=name) for name, path in paths.items()]
save("landscape_paths", pd.concat(steps))

with figure("landscape", 12, 4.8) as fig:
    for ax, (stage, path) in zip(fig.subplots(1, 2), paths.items(), strict=True):
        jb.plot.landscape(rows[rows.asked == stage], ax, path).set_title(stage)
    fig.suptitle(f"benford, N = {N}, δ = {DELTA}")
