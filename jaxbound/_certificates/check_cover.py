"""The checker of the kind "cover"."""

from typing import NamedTuple

from flint import arb

from jaxbound._certificates.checking import Claim, Leaf, box_risk, exact, phi, require, shown
from jaxbound._certificates.cover import CoverParameters

# How far each try lets a maximum overshoot. The first usually settles the claim.
_SLACKS = (2.0**-14, 2.0**-22, 2.0**-36)
_MOST_STRETCHES = 2**13


class _Symbol(NamedTuple):
    """`cells` has the anchor and share of each cell that has a share."""

    mean: arb
    lo: int
    hi: int
    cells: list[tuple[float, float]]


def check(claim: Claim, cover: CoverParameters) -> None:
    means, n, xi, delta, progress = claim
    require(cover.lam > 0, "lambda", "lam is not positive")
    lam, beta = arb(cover.lam), arb(cover.beta)
    symbols, risk = [], arb(0)
    for y, mean in means.items():
        lo, hi, at = int(cover.lo[y]), int(cover.hi[y]), f"at index {y}"
        anchors, shares = cover.anchors[y].tolist(), cover.shares[y].tolist()
        require(min(anchors) >= 0, "anchors", f"one is negative {at}")
        require(min(shares) >= 0, "shares", f"one is negative {at}")
        require(sum(map(exact, shares)) <= 1, "shares", f"their sum is above 1 {at}")
        risk += box_risk(Leaf(mean, lo, hi), n, at)
        cells = [cell for cell in zip(anchors, shares, strict=True) if cell[1] > 0]
        require(any(c > 0 or hi == 0 for c, _ in cells), "cells", f"L is 0 in the box {at}")
        symbols.append(_Symbol(arb(mean), lo, hi, cells))
    require(risk < delta, "risk", f"the box spends {shown(risk)}, not less than delta")

    level, claimed = -(delta - risk).log(), lam * n * xi
    unit = (claimed / len(symbols)).min(arb(1))
    for slack in _SLACKS:
        peaks = []
        for symbol in symbols:
            peaks.append(_peak(symbol, lam, beta, slack * unit))
            progress(len(peaks), len(symbols))
        reached, proved = (sum(side) + level for side in zip(*peaks, strict=True))
        # Once the counts tried already pass the claim, no finer try can save it.
        if proved <= claimed or reached > claimed:
            break
    require(proved <= claimed, "radius", f"the cover proves only xi = {shown(proved / lam / n)}")


def _peak(symbol: _Symbol, lam: arb, beta: arb, slack: arb) -> tuple[arb, arb]:
    """Bound from below and above C, the maximum over the box of target(n) − ln L(n)."""
    mean, lo, hi, cells = symbol
    # Each term of L is exp(intercept + slope·n), but for an anchor at 0, which counts at 0 alone.
    lines = [(arb(share).log() + mean - c, (c / mean).log()) for c, share in cells if c > 0]
    targets: dict[int, arb] = {}

    def target(count: int) -> arb:
        if count not in targets:
            targets[count] = lam * phi(count, mean) + beta * (count - mean)
        return targets[count]

    def bounds(first: int, last: int) -> tuple[arb, arb]:
        if last == 0:
            value = target(0) - sum((share * (mean - c).exp() for c, share in cells), arb(0)).log()
            return value, value
        middle = (first + last + 1) // 2
        place = arb(middle)
        terms = [(intercept + slope * place).exp() for intercept, slope in lines]
        total = sum(terms, arb(0))
        log_l = total.log()
        slope = sum(term * line[1] for term, line in zip(terms, lines, strict=True)) / total
        # ln L is never below this tangent, and the convex target less a line peaks at an end.
        left, right = (target(end) - log_l - slope * (end - middle) for end in (first, last))
        return target(middle) - log_l, left.max(right)

    reached = proved = bounds(lo, lo)[0]
    stretches = [(lo, hi)]
    while stretches:
        found = [(*stretch, *bounds(*stretch)) for stretch in stretches]
        for _, _, value, top in found:
            require(top.is_finite(), "cells", "L is too near 0 or too large to be enclosed")
            reached = reached.max(value)
        stretches = []
        for first, last, _, top in found:
            if first == last or top <= reached + slack or len(found) > _MOST_STRETCHES:
                proved = proved.max(top)
            else:
                stretches += [(first, (first + last) // 2), ((first + last) // 2 + 1, last)]
    return reached, proved
