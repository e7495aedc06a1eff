"""From any plan to bounds on the tail, or to nothing if it fails a premise."""

import math

from jaxbound._bracket.bounds import Bounds, Work, below_cap, on_lattice
from jaxbound._bracket.coupling import couple
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.inversion import invert
from jaxbound._bracket.fourier.moments import Sweep
from jaxbound._bracket.fourier.plan import (
    MOST_FREQUENCIES,
    MOST_LEAF_ENTRIES,
    FourierPlan,
    cut,
    lumped_tree,
)
from jaxbound._bracket.fourier.smoothness import smooth_bounds
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.windows import leaves_of, proved_windows
from jaxbound._core.laws.model import Model
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.deviance import LARGEST_TERM

# Within this range, and its inverse, no product of a plan's numbers overflows or underflows.
_LARGEST, _CAP_IN_UNITS = 2.0**100, 2.0**60
_REAL = ("coupling_level", "lam", "beta", "far_lam", "far_beta", "period", "negligible", "cap")


def prove(model: Model, plan: FourierPlan, work: Work | None = None) -> Bounds | None:
    """Check each premise of docs/proofs/bracket.md, and then invert with the work that is left."""
    if not _in_range(plan, model.law.copies.size):
        return None
    bounds = _invert(cut(model, plan.cap), plan, work or Work(math.inf))
    if bounds is None:
        return None
    return on_lattice(below_cap(bounds, plan.cap), model.statistic)


def _invert(model: Model, plan: FourierPlan, work: Work) -> Bounds | None:
    coupling = couple(model, plan.lumped, plan.coupling_level)
    # Half a χ² has no moment at λ ≥ 1.
    if not math.isfinite(coupling.blur) or (coupling.degrees and not plan.far_lam < 1):
        return None
    kept, tree = lumped_tree(model, plan.lumped)
    if not _are_witnesses(plan.witnesses, range(kept.law.copies.size, tree.copies.size - 1)):
        return None
    windows = proved_windows(tree, kept.law, plan.windows)
    if windows is None or windows.entries(kept.law) > MOST_LEAF_ENTRIES:
        return None
    if not (convolution := Convolution(tree, windows)).fits:
        return None
    leaves = leaves_of(kept, windows)
    tilt = Tilt(leaves, coupling.degrees, plan.lam, plan.beta)
    far = Tilt(leaves, coupling.degrees, plan.far_lam, plan.far_beta)
    sweep = Sweep(tree, windows, convolution, tilt, coupling.degrees, plan)
    known: Floats | float = 1.0
    if plan.smooth and not coupling.degrees:
        known = smooth_bounds(tilt, far, windows.log_outside, plan.period, plan.frequencies)
    moments = sweep.moments(known, work)
    if not moments.values.size:
        return None
    bounds = invert(moments, plan.period, tilt.scale(), far.scale(), windows.log_outside)
    return coupling.widen(bounds)


def _in_range(plan: FourierPlan, kinds: int) -> bool:
    """Check the plan's numbers. Each test is written as what must hold, so that NaN fails it."""
    if not all(isinstance(getattr(plan, name), float) for name in _REAL):
        return False
    # No term passes the cap, so under a huge one S is measured in larger units.
    unit = max(plan.cap / _CAP_IN_UNITS, 1.0) if plan.cap <= LARGEST_TERM else 1.0
    positive = (plan.coupling_level, plan.lam * unit, plan.far_lam * unit, plan.period / unit)
    return (
        all(isinstance(each, int) for each in (plan.lumped, plan.frequencies))
        and 0 <= plan.lumped < kinds
        and 1 <= plan.frequencies <= MOST_FREQUENCIES
        and all(1 / _LARGEST <= each <= _LARGEST for each in positive)
        and all(abs(each) <= _LARGEST for each in (plan.beta, plan.far_beta))
        and plan.lam < plan.far_lam
        and plan.negligible >= 0
        and plan.cap > 0
    )


def _are_witnesses(witnesses: object, inner: range) -> bool:
    return isinstance(witnesses, tuple) and all(
        isinstance(pair, tuple) and [type(each) for each in pair] == [int, int] and pair[0] in inner
        for pair in witnesses
    )
