"""The cover: anchors, shares, λ, β and the box, all tuned to w. Traceable."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.programs.any_precision import Kernel
from jaxbound._radius.tuning import by_hand
from jaxbound._radius.tuning.box import BoxParams
from jaxbound._radius.tuning.cover.harden import Cover
from jaxbound._radius.tuning.cover.objective import Params
from jaxbound._radius.tuning.cover.search import DEFAULT_CELLS

__all__ = ["BoxParams", "Cover", "Params", "certify", "harden", "initial_params", "objective"]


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
        A `Params`, which is a pytree that optax can update. It has no gradient.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> params = jb.cover.initial_params(*problem)
        >>> print(params.box.side_logits.shape)
        (2, 3)
    """
    return Kernel(by_hand.cover_at_the_start, (num_cells,), has_slopes=False)(w, n, delta)


def objective(
    params: Params,
    w: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    temperature: ArrayLike = 0.01,
    whole: ArrayLike = False,
) -> Array:
    """Return the smooth stand-in for ξ that the descent minimises. It is not a bound.

    It is this, with soft maxima:
    N·ξ = [Σ_y C_y + ln(1/(ϱδ))]/λ, where C_y is the most that λ·φ + β·(n − μ) − ln L_y is in the
    box. docs/proofs/mathematics.md has the theorem.

    Args:
        params: Any parameters of the shapes that `initial_params` gives.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        temperature: How soft each maximum is, in units of N·ξ.
        whole: Whether to round the box, as hardening does. Then the box has no gradient, and the
            cells settle into it. It may be traced.

    Returns:
        An estimate of ξ in nats, with a gradient in every argument.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> params = jb.cover.initial_params(*problem)
        >>> print(jb.cover.objective(params, *problem) < 0.02)
        True
    """
    return by_hand.objective(params, w, n, delta, temperature, whole)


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
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> xi, cover = jb.cover.harden(jb.cover.initial_params(*problem), *problem)
        >>> print(xi < 0.02)
        True
    """
    xi, cover = by_hand.harden(params, w, n, delta)
    if xi.dtype == jnp.float32:
        # Rounding may have raised a symbol's shares to a sum above 1.
        cover = cover._replace(shares=cover.shares * (1 - 2.0**-22))
    return xi, cover


def certify(cover: Cover, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the ξ that a cover proves, or infinity if it fails a premise of the theorem.

    N·ξ = [Σ_y C_y + ln(1/(ϱδ))]/λ, where C_y is the most that λ·φ + β·(n − μ) − ln L_y is in the
    box. docs/proofs/mathematics.md has the theorem.

    Args:
        cover: Any box, anchors, shares, λ and β.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        A ξ with P{D(ŵ‖w) > ξ} ≤ δ, in nats.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> _, cover = jb.cover.harden(jb.cover.initial_params(*problem), *problem)
        >>> print(jb.cover.certify(cover, *problem) < 0.02)
        True
    """
    return by_hand.radius(Cover(*cover), w, n, delta)
