"""The cover: anchors, shares, λ, β and the box, all tuned to w. Traceable, in float64."""

import sys

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._numerics.precision import as_float64
from jaxbound._tuning.box import BoxParams, place_box
from jaxbound._tuning.cover.harden import Cover, proved_threshold
from jaxbound._tuning.cover.objective import Params, evaluate
from jaxbound._tuning.cover.search import DEFAULT_CELLS, harden_params
from jaxbound._tuning.cover.start import start
from jaxbound._tuning.problem import Problem

__all__ = ["BoxParams", "Cover", "Params", "certify", "harden", "initial_params", "objective"]
# Pickles from 0.1.0 name the modules that held these classes then.
_FORMER_HOMES = ("jaxbound.cover._objective", "jaxbound.cover._harden", "jaxbound._kernels.box")
sys.modules.update(dict.fromkeys(_FORMER_HOMES, sys.modules[__name__]))


def initial_params(
    w: ArrayLike, n: ArrayLike, delta: ArrayLike, num_cells: int = DEFAULT_CELLS
) -> Params:
    """Return the parameters that `jaxbound.tune` starts from.

    Args:
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        num_cells: The cells for each symbol.

    Returns:
        A `Params`, which is a pytree that optax can update.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     problem = [0.5, 0.3, 0.2], 1000, 0.01
        ...     params = jb.cover.initial_params(*problem)
        ...     print(params.box.side_logits.shape)
        (2, 3)
    """
    return jax.jit(start, static_argnums=1)(Problem.of(w, n, delta), num_cells, as_float64(jnp.nan))


def objective(
    params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike, temperature: ArrayLike = 0.01
) -> Array:
    """Return the smooth stand-in for ξ that the descent minimises. It is not a bound.

    It is this, with soft maxima and a box of real counts:
    N·ξ = [Σ_y C_y + ln(1/(ϱδ))]/λ, where C_y is the most that λ·φ + β·(n − μ) − ln L_y is in the
    box. docs/mathematics.md has the theorem.

    Args:
        params: Any parameters of the shapes that `initial_params` gives.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        temperature: How soft each maximum is, in units of N·ξ.

    Returns:
        An estimate of ξ in nats, with a gradient in every argument.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     problem = [0.5, 0.3, 0.2], 1000, 0.01
        ...     params = jb.cover.initial_params(*problem)
        ...     print(jb.cover.objective(params, *problem) < 0.02)
        True
    """
    problem = Problem.of(w, n, delta)
    whole = jnp.asarray(False)
    return jax.jit(evaluate)(params, problem, as_float64(temperature), whole).smooth / problem.n


def harden(params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Array, Cover]:
    """Return a proved ξ for any parameters, at worst the trivial one, and the cover tried.

    Args:
        params: Any parameters of the shapes that `initial_params` gives.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        A ξ with P{D(ŵ‖w) > ξ} ≤ δ, and what `certify` takes. Neither has a gradient.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     problem = [0.5, 0.3, 0.2], 1000, 0.01
        ...     xi, cover = jb.cover.harden(jb.cover.initial_params(*problem), *problem)
        ...     print(xi < 0.02)
        True
    """
    params, problem = jax.lax.stop_gradient((params, Problem.of(w, n, delta)))
    box = jnp.stack(place_box(params.box, problem, jnp.asarray(True))[0])
    stacked = jax.tree.map(lambda leaf: leaf[None], params)
    hardened = jax.jit(harden_params)(stacked, box[None], jnp.zeros(1), problem)
    return hardened.xi, hardened.candidate


def certify(cover: Cover, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the ξ that a cover proves, or infinity if it fails a premise of the theorem.

    N·ξ = [Σ_y C_y + ln(1/(ϱδ))]/λ, where C_y is the most that λ·φ + β·(n − μ) − ln L_y is in the
    box. docs/mathematics.md has the theorem.

    Args:
        cover: Any box, anchors, shares, λ and β.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        A ξ with P{D(ŵ‖w) > ξ} ≤ δ, in nats.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     problem = [0.5, 0.3, 0.2], 1000, 0.01
        ...     _, cover = jb.cover.harden(jb.cover.initial_params(*problem), *problem)
        ...     print(jb.cover.certify(cover, *problem) < 0.02)
        True
    """
    problem = Problem.of(w, n, delta)
    return problem.radius(proved_threshold(Cover(*map(as_float64, cover)), problem))
