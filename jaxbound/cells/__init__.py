"""The paper's construction with ϱ, ϖ and the cells tuned to w. Traceable."""

from jaxtyping import Array, ArrayLike

from jaxbound._core.programs.any_precision import Kernel
from jaxbound._radius.tuning import by_hand
from jaxbound._radius.tuning.cells.objective import Params
from jaxbound._radius.tuning.cells.search import DEFAULT_MAX_CELLS

__all__ = ["Params", "certify", "harden", "initial_params", "objective"]


def initial_params(
    w: ArrayLike, n: ArrayLike, delta: ArrayLike, max_cells: int = DEFAULT_MAX_CELLS
) -> Params:
    """Return the parameters that `jaxbound.tune` starts from.

    Args:
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        max_cells: The most cells that a symbol may have.

    Returns:
        A `Params`, which is a pytree that optax can update.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> params = jb.cells.initial_params(*problem)
        >>> print(params.box.side_logits.shape)
        (2, 3)
    """
    return Kernel(by_hand.cells_at_the_start, (max_cells,))(w, n, delta)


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
    N·ξ = Σ_y (ln m_y + e_y) + ln(1/(ϱδ)), where symbol y has m_y cells and none has an extent
    above e_y. docs/proofs/mathematics.md has the theorem.

    Args:
        params: Any parameters of the shapes that `initial_params` gives.
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        temperature: How soft each maximum is, in units of N·ξ.
        whole: Whether to round the box and the numbers of cells, as hardening does. Then only the
            widths have a gradient. It may be traced.

    Returns:
        An estimate of ξ in nats, with a gradient in every argument.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> params = jb.cells.initial_params(*problem)
        >>> print(jb.cells.objective(params, *problem) < 0.02)
        True
    """
    return by_hand.objective(params, w, n, delta, temperature, whole)


def harden(params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Array, Array]:
    """Return a proved ξ for any parameters, at worst the trivial one, and the boundaries tried.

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
        >>> xi, boundaries = jb.cells.harden(jb.cells.initial_params(*problem), *problem)
        >>> print(xi < 0.02)
        True
    """
    return by_hand.harden(params, w, n, delta)


def certify(boundaries: ArrayLike, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the ξ that whole boundaries (k, cells + 1) prove, or infinity if they prove none.

    N·ξ = Σ_y (ln m_y + e_y) + ln(1/(ϱδ)), where symbol y has m_y cells and none has an extent
    above e_y. docs/proofs/mathematics.md has the theorem.

    Args:
        boundaries: Cell i of symbol y holds the counts from boundaries[y, i] up to, but not
            including, boundaries[y, i + 1].
        w: One pmf, as k weights. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        A ξ with P{D(ŵ‖w) > ξ} ≤ δ, in nats.

    Example:
        >>> import jaxbound as jb
        >>> boundaries = [[0, 1, 2, 3, 4, 5, 6]] * 2
        >>> print(f"{jb.cells.certify(boundaries, [1, 1], 5, 0.1):.4f}")
        1.1772
    """
    return by_hand.radius(boundaries, w, n, delta)
