"""Fig. 1 of the paper: shingles seal off the inner level set, and the outer one holds them."""

import numpy as np
from _study import figure, save, simplex_grid
from scipy import optimize

import jaxbound as jb

W, XI_INNER, XI_EXTENT, SHINGLES = np.array([0.42, 0.33, 0.25]), 0.09, 0.075, 7


def on_inner_level_set(angle: float) -> np.ndarray:
    """Tilt w in this direction, until it is XI_INNER away."""
    direction = np.cos(angle + 2 * np.pi * np.arange(3) / 3)
    size = optimize.brentq(lambda size: jb.kl(W * np.exp(size * direction), W) - XI_INNER, 0, 9)
    weights = W * np.exp(size * direction)
    return weights / weights.sum()


w_stars = np.array([on_inner_level_set(2 * np.pi * i / SHINGLES) for i in range(SHINGLES)])
save("fig1_shingles", {f"w_star_{y + 1}": w_stars[:, y] for y in range(3)})

grid = simplex_grid(500)
xy = jb.plot.simplex_xy(grid)
blue, orange, *_ = jb.plot.PALETTE
with figure("fig1_shingles", 8.4, 5.2) as fig:
    ax = jb.plot.simplex_frame(fig.add_subplot(title="Shingles around w"))
    for w_star in w_stars:
        inside = np.asarray(jb.paper.in_shingle(grid, w_star, W, XI_EXTENT), float)
        ax.tricontourf(*xy, inside, [0.5, 2], colors=[orange], alpha=0.4)
        ax.tricontour(*xy, jb.pythagorean_gap(grid, w_star, W), [0], colors="0.6", linewidths=0.5)
    ax.tricontour(*xy, jb.kl(grid, W), [XI_INNER, XI_INNER + XI_EXTENT], colors=[blue, "black"])
    ax.plot(*jb.plot.simplex_xy(W), "k+", label="w")
    ax.plot(*jb.plot.simplex_xy(w_stars), "o", color=blue, label="w*, one for each halfspace")
    ax.plot([], color=blue, label=f"inner level set: {XI_INNER} nats")
    ax.plot([], color="black", label=f"outer level set: {XI_INNER + XI_EXTENT:g} nats")
    ax.plot([], color="0.6", linewidth=0.5, label="edge of a halfspace")
    ax.fill([], [], color=orange, alpha=0.4, label="shingle")
    fig.legend(loc="outside right center")
