"""From any plan to bounds on the tail, or to nothing if it fails a premise."""

import math

import numpy as np

from jaxbound._bracket.bounds import Bounds
from jaxbound._bracket.coupling import couple
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.inversion import invert
from jaxbound._bracket.fourier.plan import (
    MOST_FREQUENCIES,
    MOST_LEAF_ENTRIES,
    FourierPlan,
    lumped_tree,
)
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.windows import leaves_of, proved_windows
from jaxbound._laws.model import Model
from jaxbound._numerics import Complexes, margins

# Within this range, and its inverse, no product of a plan's numbers overflows or underflows.
_LARGEST = 2.0**100


def prove(model: Model, plan: FourierPlan) -> Bounds | None:
    """Check each premise of docs/bracket.md, and then invert."""
    if not _in_range(plan, model.law.copies.size):
        return None
    coupling = couple(model, plan.lumped, plan.coupling_level)
    # Half a χ² has no moment at λ ≥ 1.
    if not math.isfinite(coupling.blur) or (coupling.degrees and not plan.far_lam < 1):
        return None
    kept, tree = lumped_tree(model, plan.lumped)
    windows = proved_windows(tree, kept.law, plan.windows)
    if windows is None or windows.entries(kept.law) > MOST_LEAF_ENTRIES:
        return None
    if not (convolution := Convolution(tree, windows)).fits:
        return None
    leaves = leaves_of(kept, windows)
    tilt = Tilt(leaves, coupling.degrees, plan.lam, plan.beta)
    far = Tilt(leaves, coupling.degrees, plan.far_lam, plan.far_beta)
    moments, rounding = _moments(convolution, tilt, coupling.degrees, plan)
    return coupling.widen(invert(moments, rounding, plan.period, tilt, far, windows.log_outside))


def _in_range(plan: FourierPlan, kinds: int) -> bool:
    """Each test is written as what must hold, so that NaN fails it."""
    positive = (plan.coupling_level, plan.lam, plan.far_lam, plan.period)
    return (
        all(isinstance(each, int) for each in (plan.lumped, plan.frequencies))
        and all(isinstance(each, float) for each in (*positive, plan.beta, plan.far_beta))
        and 0 <= plan.lumped < kinds
        and 1 <= plan.frequencies <= MOST_FREQUENCIES
        and all(1 / _LARGEST <= each <= _LARGEST for each in positive)
        and all(abs(each) <= _LARGEST for each in (plan.beta, plan.far_beta))
        and plan.lam < plan.far_lam
    )


def _moments(
    convolution: Convolution, tilt: Tilt, degrees: int, plan: FourierPlan
) -> tuple[Complexes, float]:
    """Return M(λ + 2πij/T)/exp(log_scale) for each j below J, and a bound on the error of each."""
    law, count = tilt.leaves.law, plan.frequencies
    copies, turns = law.copies[tilt.leaves.kind], tilt.leaves.terms / plan.period
    # The last term is for the 1-norm of a leaf, which is 1 but for the rounding of its sum.
    roundings = 64 * (count * copies @ (tilt.mass * turns) + law.k) + 2 * copies.sum()
    moments = convolution.coefficients(tilt.mass, turns, count)
    rounding = convolution.rounding(margins.ROUNDOFF * float(roundings))
    if degrees:
        ratio = math.tau * np.arange(count) / plan.period / (1 - tilt.lam)
        moments *= np.exp(-degrees / 2 * (np.log1p(ratio**2) / 2 - 1j * np.arctan(ratio)))
        rounding += 64 * margins.ROUNDOFF * (degrees + 2) * float(np.abs(moments).max())
    return moments, rounding
