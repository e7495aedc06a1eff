"""`jaxbound.certify`: from the parameters of a user's own descent to a certificate."""

import jax
import numpy as np

from jaxbound import _data
from jaxbound._certificates.cover import cover_of, cover_of_cells
from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_CELLS
from jaxbound._core.numerics import ArrayLike, BySymbol
from jaxbound._core.programs.any_precision import Kernel
from jaxbound._radius.tuning import by_hand
from jaxbound._radius.tuning.cover.harden import Cover
from jaxbound.certificate import Certificate


def certify(
    params: by_hand.Params | Cover, w: BySymbol, n: ArrayLike, delta: ArrayLike
) -> Certificate:
    """Prove a radius from your own parameters, and return the evidence that `verify` checks.

    Any parameters give a valid certificate. If they prove no less than the trivial radius, it is
    that one's, and a warning is logged. Call this outside `jit`, once the descent is over.

    Args:
        params: The `Params` of `jaxbound.cells` or `jaxbound.cover`, or a `Cover`, in any float.
        w: One pmf, as k weights in the order that the descent had them. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].

    Returns:
        A `Certificate`, whose `xi` is what `harden` proves, in float64.

    Raises:
        ValueError: On bad input, or parameters for another number of symbols.

    Example:
        >>> import jaxbound as jb
        >>> problem = [0.5, 0.3, 0.2], 1000, 0.01
        >>> certificate = jb.certify(jb.cover.initial_params(*problem), *problem)
        >>> print(f"{certificate.xi:.3f}", jb.verify(certificate).valid)
        0.010 True
    """
    if not isinstance(params, by_hand.Params | Cover):
        kinds = "the Params of jaxbound.cells or jaxbound.cover, or a Cover"
        raise InputError(f"certify takes {kinds}, not {type(params).__name__}")
    if any(isinstance(each, jax.core.Tracer) for each in jax.tree.leaves((params, w, n, delta))):
        raise InputError("a certificate is made outside jit, vmap and grad: inside, use harden")
    w = _data.checked_pmf(w, True).weights
    n, delta = _data.checked_n(n), _data.checked_delta(delta)
    if w.ndim > 1 or n.ndim or delta.ndim:
        raise InputError("certify takes one problem: one pmf, one n and one delta")
    with jax.enable_x64(True):
        found = Kernel(by_hand.proof)(params, w, n, delta)
        xi, is_trivial, evidence = jax.tree.map(np.asarray, found)
    claim = float(xi), int(n), float(delta), w
    if is_trivial:
        if xi > 0:
            log.warning("these parameters prove no less than the trivial radius, ln(1/min w)")
        return Certificate(*claim, None)
    cover = cover_of(*evidence) if isinstance(evidence, Cover) else cover_of_cells(evidence)
    if cover.anchors.shape[1] > MAX_CELLS:
        raise InputError(f"a certificate holds at most {MAX_CELLS} cells for each symbol")
    return Certificate(*claim, cover)
