"""A start near the optimum, and the scale on which each parameter moves from it.

The constants come from a numerical search over seeded random problems, with k from 3 to 5000,
N from 50 to 1e12 and δ from 1e-9 to 0.1. They affect tightness only.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._core import saddle
from jaxbound._core.descent import logit
from jaxbound._core.numerics.rough import rough_deviance
from jaxbound._core.search import repeat
from jaxbound._radius.tuning.box import (
    BoxParams,
    NearBox,
    even_level,
    initial_box_params,
    rough_box,
)
from jaxbound._radius.tuning.cover.objective import KERNEL_OFFSET, Params, check_points
from jaxbound._radius.tuning.problem import Problem

_NEWTON_STEPS = 5
_QUADRATURE_POINTS = 32


def _poisson_optimum(problem: Problem) -> tuple[Array, Array]:
    """Return λ and β·√N/λ for unlimited cells and no box.

    There the counts act as independent Poissons, tilted by exp(λ·φ + β·n). At the optimum
    their means sum to N, and their divergence from the untilted law is ln(1/δ). The
    constants of `start` are fitted to these few steps, and `saddle.solve` would start some worse.
    """
    level, root_n, mean = -problem.log_delta, jnp.sqrt(problem.n), problem.mean
    many = 1e6 * problem.n
    poissons = problem._replace(n=many, rest=many - mean, headroom=many - mean)
    points = check_points(rough_box(poissons, 2 * (level + 5)), problem, _QUADRATURE_POINTS)
    padded = jnp.concatenate([points[:, :1] - 1, points, points[:, -1:] + 1], axis=1)
    weights = (padded[:, 2:] - padded[:, :-2]) / jnp.sqrt(math.tau * (mean[:, None] + points) + 1)
    phi = rough_deviance(points, mean[:, None])
    parts = points / root_n, phi, jnp.log(weights) - phi
    gaps, phi, logs = (jnp.where(problem.live[:, None], each, 0.0) for each in parts)
    given = saddle.Points(gaps, phi, jax.nn.log_softmax(logs, axis=1))

    def newton(guess: tuple[Array, Array]) -> tuple[Array, Array]:
        lam, tilt = guess
        now = saddle.tilted(given, lam, lam * tilt)
        step = (level - (lam * now.mean - now.log_moment)) / (lam * now.variance)
        new = jnp.clip(lam + step, lam / 2, jnp.minimum(2 * lam, (lam + 0.97) / 2))
        pull = jnp.clip(now.surplus / now.sum_variance, -root_n, root_n) + (new - lam) * now.slope
        return new, (lam * tilt - pull) / new

    odds = jnp.sqrt(4 * (level + 1e-3) / problem.k)
    rare_tilt = problem.total(mean * jnp.minimum(jnp.log(mean) + 1, 0.0)) / root_n
    return repeat(newton, (odds / (1 + odds), rare_tilt), _NEWTON_STEPS, jnp)


def _spread_nodes(box: NearBox, problem: Problem, lam: Array, cells: int) -> tuple[Array, Array]:
    """Space nodes evenly over each box, with the trapezoid rule's weights."""
    counts, root = box.counts(problem), jnp.sqrt(problem.mean)
    centre = 2 * jnp.sqrt(lam) * root
    low, high = (
        2 * jnp.sqrt(lam) * (side - problem.offset) / (jnp.sqrt(count) + root) + KERNEL_OFFSET
        for side, count in zip(box, counts, strict=True)
    )
    # Nodes gain nothing by being closer than a kernel's width, so spare ones go beyond the box.
    margin = jnp.clip((cells - 1 - (high - low)) / 2, 0.3, 4.0)
    # A node this low serves the count 0 alone.
    lowest = jnp.log(lam) - centre
    low, high = jnp.where(counts.lo > 0, jnp.maximum(low - margin, lowest), lowest), high + margin
    places = np.linspace(0.0, 1.0, cells)[:, None] if cells > 1 else np.full((1, 1), 0.5)
    nodes = low[None] + places * (high - low)[None]
    # The end nodes also stand for those that would lie beyond them.
    return nodes, jax.nn.log_sigmoid(nodes + centre[None]) + np.where(places % 1 == 0, 0.35, 0.0)


def start(problem: Problem, cells: int, rho: Array) -> Params:
    """Return starting parameters. A NaN `rho` is chosen here."""
    # Only with few symbols does a tight box repay the risk that it spends, and it raises λ.
    likely_symbols = jnp.maximum(problem.total(jnp.minimum(problem.mean / problem.delta, 1.0)), 2.0)
    box_odds = 0.035 + (3.6 / likely_symbols) ** 3
    # As δ nears 1, λ nears 0, and whatever the box spends is divided by it.
    box_odds *= jnp.where(box_odds < 0.5, jnp.clip(-problem.log_delta, 1e-3, 1.0), 1.0)
    rho_logit = jnp.where(jnp.isnan(rho), -jnp.log(box_odds), logit(rho))
    lam, tilt = _poisson_optimum(problem)
    lam *= 1 + 0.7 * box_odds / (1 + box_odds)
    # The true sides lie inside the rough ones, by about this much of the level.
    level = even_level(problem, rho_logit)
    box = rough_box(problem, jnp.maximum(level - 3.5, 0.5))
    nodes, log_weights = _spread_nodes(box, problem, lam, cells)
    # A symbol whose box will be {0} needs only an anchor at 0.
    at_zero = jnp.log(lam) - 2 - 2 * jnp.sqrt(lam) * jnp.sqrt(problem.mean)[None]
    nodes = jnp.where(0.7 * jnp.log(problem.mean)[None] < -level, at_zero, nodes)
    return Params(initial_box_params(problem, rho_logit), jnp.log(lam), tilt, nodes, log_weights)


def step_scale(params: Params, rho_fixed: Array) -> Params:
    """Scale the steps: an error in L costs 1/λ times its size, so they shrink with λ."""
    lam, box_share = jnp.exp(params.log_lam), jax.nn.sigmoid(-params.box.rho_logit)
    return Params(
        box=BoxParams(jnp.where(rho_fixed, 0.0, 2.8), jnp.asarray(0.8)),
        log_lam=jnp.sqrt(lam) * (2 + 2.5 * box_share),
        tilt=3 * jnp.sqrt(lam),
        nodes=4 * lam,
        log_weights=1.4 * lam,
    )
