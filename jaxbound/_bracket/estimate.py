"""Estimates of a tail and of a threshold. They are no bounds, and no alarm rests on them."""

import math

import numpy as np
from scipy import special

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.plan import cut, lumped_tree
from jaxbound._bracket.fourier.saddle import ShapedTilt, Tilts
from jaxbound._bracket.fourier.sketch import Sketch
from jaxbound._bracket.windows import place_windows, proved_windows
from jaxbound._core.laws.model import Model


def estimated_tail(model: Model, t: float, level: float) -> float:
    """Estimate P{S > t} by Skovgaard's formula. It is rough far below exp(−level)."""
    tails = (_skovgaard(Model(model.law, part), t, level) for part in model.statistic.parts)
    # The parts may pass t together, and a low estimate is the safe one.
    return max(tails)


def steep_threshold(model: Model, level: float) -> float:
    """Guess the t with P{S > t} = exp(−level), from one stray count and the spread of the rest."""
    kept, tree = lumped_tree(model, 0)
    windows = proved_windows(tree, kept.law, place_windows(tree, kept.law, level + 3))
    if windows is None:
        return 0.0
    leaves = Sketch.of(kept, windows, Work(0)).leaves()
    order = np.argsort(-leaves.terms)
    log_mass = leaves.log_mass + np.log(leaves.law.copies * leaves.stride)[leaves.kind]
    place = np.searchsorted(np.logaddexp.accumulate(log_mass[order]), -level)
    stray = float(leaves.terms[order[min(int(place), order.size - 1)]])
    rest = ShapedTilt(leaves._replace(terms=np.minimum(leaves.terms, stray)), 0, 0.0, 0.0)
    return rest.mean + math.hypot(stray, math.sqrt(2 * level) * rest.spread)


def _skovgaard(model: Model, t: float, level: float) -> float:
    kept, tree = lumped_tree(cut(model, t + 1 if model.statistic.is_steep else math.inf), 0)
    windows = proved_windows(tree, kept.law, place_windows(tree, kept.law, level))
    if windows is None:
        return 0.0
    tilts = Tilts(Sketch.of(kept, windows, Work(0)).leaves(), 0)
    base = tilts.untilted
    tilt = tilts.at_mean(t) if t > base.mean else tilts.below_mean(t)
    # The tilt has stopped at its limit, short of t, so the tail is far below what it shows.
    if tilt.mean < t - tilt.spread:
        return 0.0
    root = math.copysign(math.sqrt(max(2 * tilts.rate(tilt, t), 0)), tilt.lam)
    # Near the mean the correction is 0/0.
    if abs(root) > 0.3 and tilt.variance > 0:
        scaled = tilt.lam * tilt.spread * math.sqrt(tilt.variance / base.variance)
        root += math.log(scaled / root) / root
    return float(special.ndtr(-root))
