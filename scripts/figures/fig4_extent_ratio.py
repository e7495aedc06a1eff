"""Fig. 4 of the paper: the surface g(w, γ), and G₀ found by climbing it."""

import jax
import jax.numpy as jnp
import numpy as np
from _study import descend, figure, save

import jaxbound as jb


def ratio(logits: jax.Array) -> jax.Array:
    """Return g for one cell. Its lower boundary is free too, so the maximum is over all cells."""
    w, gamma, boundary = jax.nn.sigmoid(logits)
    return jb.paper.extent_ratio(w, gamma, jnp.array([0, boundary, 1]))


starts = jax.random.normal(jax.random.key(0), (16, 3))
_, losses = jax.vmap(lambda start: descend(lambda x: -ratio(x), start, 0.5, 2000))(starts)
g0 = float(-losses.min())
save("fig4_maximum", {"start": range(len(starts)), "g": -losses.min(axis=1)})

w, gamma = np.meshgrid(np.linspace(0.002, 0.998, 50), np.geomspace(1e-3, 1, 40))
g = np.asarray(jb.paper.extent_ratio(w, gamma, jb.paper.cell_boundaries(1000, 2.0**-12)[0]))
save("fig4_extent_ratio", {"w": w.ravel(), "gamma": gamma.ravel(), "g": g.ravel()})

with figure("fig4_extent_ratio", 7, 5.6) as fig:
    ax = fig.add_subplot(projection="3d", title=f"g(w, γ). Gradient ascent finds G₀ = {g0:.3f}")
    ax.plot_surface(w, np.log10(gamma), g, cmap="viridis")
    ax.set(xlabel="w (probability)", ylabel="log₁₀ γ", zlabel="g (ratio of extents)", zlim=(0, 24))
    ax.set_zticks(range(0, 25, 6))
    ax.view_init(25, 55)
    ax.set_box_aspect(None, zoom=0.88)
