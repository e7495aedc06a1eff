"""The cover's smooth objective, in parameters that suit any N.

Cell i is placed by the count x_i at which its halfspace touches the target
λ·φ(n; μ) + β·(n − μ). Its term of L is then the target times a weight times exp(−λ·φ(n; x_i)),
so the weighted kernels must sum to about 1 across the box, whatever β is. docs/proofs/tuning.md
explains the coordinate in which evenly spaced, evenly weighted kernels do that.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxbound._core.descent import Evaluation, soft_and_hard_maximum
from jaxbound._core.numerics import margins, rough
from jaxbound._radius.tuning.box import BoxParams, NearBox, place_box
from jaxbound._radius.tuning.cover.harden import Cover
from jaxbound._radius.tuning.problem import Problem

_POINTS_PER_CELL = 3
KERNEL_OFFSET = 0.8  # A node at 2·√(λ·x) + this touches the target at about the count x.


class Params(NamedTuple):
    """The cover's free parameters. Any real values give a valid radius.

    Attributes:
        box: How the risk is spent.
        log_lam: ln λ.
        tilt: β·√N/λ.
        nodes: Where each cell touches the target, in kernel widths from the mean.
        log_weights: The logarithm of each cell's weight there.
    """

    box: BoxParams
    log_lam: Float[Array, ""]
    tilt: Float[Array, ""]
    nodes: Float[Array, "cells k"]
    log_weights: Float[Array, "cells k"]


class _Terms(NamedTuple):
    """L(n) = exp(β·(n − μ))·Σ exp(intercept + slope·(n − μ)), before its shares sum to 1."""

    lam: Array
    beta: Array
    slopes: Array
    intercepts: Array
    log_masses: Array


def _terms(params: Params, problem: Problem) -> _Terms:
    lam, mean = jnp.exp(params.log_lam), problem.mean[None]
    beta = lam * params.tilt / jnp.sqrt(problem.n)
    # The floor is an anchor at 0 in all but name, and keeps the slopes finite.
    centre = 2 * jnp.sqrt(lam) * jnp.sqrt(mean)
    lift = jax.nn.softplus(-jnp.abs(params.nodes + centre)) + lam / 256
    root = jnp.maximum(params.nodes + centre, 0.0) + lift
    shift = jnp.maximum(params.nodes, -centre) + lift
    # ln(root·(root + 0.85)/centre²), from how far the geometric mean of those two is past centre.
    beyond = shift + 0.85 / (1 + jnp.sqrt(1 + 0.85 / root))
    touch = 2 * rough.rough_log_ratio(beyond, centre) - math.sqrt(math.tau) / root
    intercepts = params.log_weights - lam * rough.poisson_cumulant(touch, mean)
    # Past λ = 1, a rare symbol's tangents would put their anchors far outside any box.
    overshoot = (1 - lam) * jnp.minimum(jnp.log(mean), 0.0) + jnp.minimum(beta, 0.0)
    slopes = lam * touch - jnp.maximum(overshoot, 0.0)
    log_masses = intercepts + rough.poisson_cumulant(slopes + beta, mean)
    return _Terms(lam, beta, slopes, intercepts, log_masses)


def check_points(box: NearBox, problem: Problem, count: int) -> Float[Array, "k count"]:
    """Spread points evenly in √n over each box, a whole count apart at least. Return n − μ."""
    index = jnp.arange(float(count))[None]
    lo, hi = box.lo[:, None], box.hi[:, None]
    root, top_root = (jnp.sqrt(side + 0.25)[:, None] for side in box.counts(problem))
    step = index / (count - 1) * (hi - lo) / (root + top_root)
    points = jnp.minimum(lo + jnp.maximum(step * (2 * root + step), index), hi)
    return points - problem.offset[:, None]


def evaluate(params: Params, problem: Problem, temperature: Array, whole: Array) -> Evaluation:
    """Return N·ξ with a soft maximum over sample points, the same with a hard one, and the box.

    Neither number is a bound. `temperature` is in units of N·ξ, for each symbol.
    """
    box, log_rho = place_box(params.box, problem, whole)
    lam, _, slopes, intercepts, log_masses = _terms(params, problem)
    gaps = check_points(box, problem, _POINTS_PER_CELL * max(params.nodes.shape[0], 8))
    mean = problem.mean[:, None]
    exponents = intercepts[:, :, None] + slopes[:, :, None] * gaps[None]
    shortfall = rough.rough_deviance(gaps, mean) - soft_and_hard_maximum(exponents, axis=0)[0] / lam
    soft, hard = soft_and_hard_maximum(shortfall / temperature, axis=1)
    log_mass = problem.total(soft_and_hard_maximum(log_masses, axis=0)[0])
    risk = (log_mass - problem.log_delta - log_rho) / lam
    smooth, estimate = (risk + temperature * problem.total(peaks) for peaks in (soft, hard))
    return Evaluation(smooth, estimate, jnp.stack(box))


def as_cover(params: Params, box: Float[Array, "2 k"], problem: Problem) -> Cover:
    """Write the parameters, and a `NearBox`, as the theorem's box, anchors and shares."""
    lam, beta, slopes, _, log_masses = _terms(params, problem)
    anchors = problem.mean[None] * jnp.exp(slopes + beta)
    shares = jax.nn.softmax(log_masses, axis=0) * (1 - margins.SHARE_MARGIN)
    lo, hi = NearBox(box[0], box[1]).counts(problem)
    return masked(Cover(lo, hi, anchors.T, shares.T, lam, beta), problem)


def box_alone(cover: Cover, problem: Problem) -> tuple[Cover, Array]:
    """Return the limit λ → ∞, which no descent reaches, and an estimate of its N·ξ.

    There L = 1, and N·ξ is the most that the box lets S be.
    """
    lam, tilt, mean = jnp.asarray(2.0**60), cover.beta / cover.lam, problem.mean[None]
    gaps = jnp.stack([cover.lo, cover.hi]) - mean
    estimate = problem.total(jnp.max(rough.rough_deviance(gaps, mean) + tilt * gaps, axis=0))
    anchors = jnp.broadcast_to(mean.T, cover.anchors.shape)
    alone = Cover(cover.lo, cover.hi, anchors, _first_only(anchors), lam, lam * tilt)
    return masked(alone, problem), estimate


def _first_only(like: Array) -> Array:
    return jnp.broadcast_to(np.eye(1, like.shape[1]), like.shape)


def masked(cover: Cover, problem: Problem) -> Cover:
    """Give each impossible symbol the box {0} and L = 1."""
    live = problem.live
    return cover._replace(
        lo=jnp.where(live, jnp.abs(cover.lo), 0.0),
        hi=jnp.where(live, cover.hi, 0.0),
        anchors=jnp.where(live[:, None], cover.anchors, 0.0),
        shares=jnp.where(live[:, None], cover.shares, _first_only(cover.shares)),
    )
