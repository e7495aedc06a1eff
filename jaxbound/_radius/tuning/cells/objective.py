"""The paper's construction with cells tuned to w: its smooth objective, and its start.

N·ξ = Σ_y (ln m_y + e_y) + ln(1/(ϱδ)), where symbol y has m_y cells and none has an extent
above e_y. Cell i holds the counts from boundary i up to, but not including, boundary i + 1.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxbound._core.descent import Evaluation, logit, soft_and_hard_maximum
from jaxbound._core.numerics import divergence, rough
from jaxbound._radius.tuning.box import Box, BoxParams, even_level, initial_box_params, place_box
from jaxbound._radius.tuning.paper import G0
from jaxbound._radius.tuning.problem import Problem

# At large counts, ln m + e is least when each cell has this extent.
_BEST_EXTENT = 0.5


class Params(NamedTuple):
    """The free parameters of `cells`. Any real values give a valid radius.

    Attributes:
        box: How the risk is spent.
        varpi_logit: The logit of ϖ, which sets how many cells each symbol has.
        log_widths: The logits of the cells' widths in √n. A symbol with m cells uses the first m.
    """

    box: BoxParams
    varpi_logit: Float[Array, ""]
    log_widths: Float[Array, "cells k"]


def anchor(first: Array, last: Array) -> Array:
    """Return the c with φ(first; c) = φ(last; c), which gives a cell its least extent."""
    stretch = (last - first) / divergence.positive_or_one(first)
    fall = jnp.where(stretch > 0, jnp.log1p(stretch) / divergence.positive_or_one(stretch), 1.0)
    return last * jnp.exp(jnp.where(first > 0, fall, 0.0) - 1)


def _extent(first: Array, last: Array) -> Array:
    """Return a cell's least extent, written so that its gradient needs none of the anchor's."""
    last = jnp.maximum(last, first)
    start, end = jax.lax.stop_gradient((first, last))
    centre = jnp.maximum(anchor(start, end), 1e-30)
    weight = jnp.clip((end - centre) / divergence.positive_or_one(end - start), 0.0, 1.0)
    at_first, at_last = (rough.rough_deviance(end - centre, centre) for end in (first, last))
    return weight * at_first + (1 - weight) * at_last


def _extent_per_varpi(rho_logit: Array, problem: Problem) -> Array:
    """Return 12·ln(2k/δ_bb): the paper's cells have ϖ times this extent (eq. 49 to 53)."""
    return G0 / 2 * even_level(problem, rho_logit)


def cell_counts(params: Params, box: Box, problem: Problem) -> Float[Array, " k"]:
    """Return √(E_y/e), for the extent E_y of the whole box and the extent e that ϖ asks for."""
    wanted = jax.nn.sigmoid(params.varpi_logit) * _extent_per_varpi(params.box.rho_logit, problem)
    most = params.log_widths.shape[0]
    return jnp.sqrt(jnp.clip(_extent(box.lo, box.hi) / wanted, 1.0, most**2))


def _boundaries(log_widths: Array, box: Box, counts: Array) -> Float[Array, "cells+1 k"]:
    """Cut each box into its whole number of cells. Unused boundaries repeat the last."""
    most = log_widths.shape[0]
    index = np.arange(float(most))[:, None]
    widths = jnp.where(index < counts[None], jnp.exp(log_widths), 0.0)
    before = np.tri(most + 1, most, -1) @ widths
    root = jnp.sqrt(box.lo + 0.25)[None]
    span = (box.hi + 1 - box.lo)[None] / (root + jnp.sqrt(box.hi + 1.25)[None])
    step = span * before / before[-1:]
    return box.lo[None] + step * (2 * root + step)


def evaluate(params: Params, problem: Problem, temperature: Array, whole: Array) -> Evaluation:
    """Return a smooth N·ξ, an estimate of the hardened one, and the boundaries (k, cells + 1).

    A real cell count mixes the two whole ones beside it, so a part of a cell cannot be had
    for a part of its price. With `whole`, the second of the two is instead the first with its
    boundaries rounded, and gives the estimate.
    """
    most = params.log_widths.shape[0]
    near, log_rho = place_box(params.box, problem, whole)
    box = near.counts(problem)
    counts = cell_counts(params, box, problem)
    counts = jnp.where(whole, jnp.round(counts), counts)
    fewer = jnp.floor(counts)
    choices = jnp.stack([fewer, jnp.where(whole, fewer, jnp.minimum(fewer + 1, most))])
    edges = jax.vmap(_boundaries, (None, None, 0))(params.log_widths, box, choices)
    edges = jnp.where(whole & np.array([False, True])[:, None, None], jnp.round(edges), edges)

    used = np.arange(float(most))[None, :, None] < choices[:, None]
    extents = jnp.where(used, _extent(edges[:, :-1], edges[:, 1:] - 1), -jnp.inf)
    maxima = temperature * jnp.stack(soft_and_hard_maximum(extents / temperature, axis=1))
    costs = jnp.log(choices)[None] + maxima
    more = jnp.stack([jnp.where(whole, share, counts - fewer) for share in (0.0, 1.0)])
    totals = jax.vmap(problem.total)(costs[:, 0] + more * (costs[:, 1] - costs[:, 0]))
    smooth, estimate = totals - problem.log_delta - log_rho
    # An impossible symbol has the one cell {0}.
    boundaries = jnp.where(problem.live[:, None], edges[1].T, np.sign(np.arange(most + 1.0))[None])
    return Evaluation(smooth, estimate, boundaries)


def start(problem: Problem, max_cells: int, rho: Array, varpi: Array) -> Params:
    """Start at the optimum for large counts, with cells of equal width. A NaN is chosen here."""
    # Each symbol's cost grows as ½·ln of the box's level, and the halfspaces' as ln(1/ϱ).
    level = even_level(problem, jnp.zeros(()))
    rho_logit = jnp.where(jnp.isnan(rho), jnp.log(2 * level / problem.k), logit(rho))
    best_varpi = _BEST_EXTENT / _extent_per_varpi(rho_logit, problem)
    varpi_logit = logit(jnp.where(jnp.isnan(varpi), best_varpi, varpi))
    log_widths = jnp.zeros((max_cells, problem.mean.size))
    return Params(initial_box_params(problem, rho_logit), varpi_logit, log_widths)
