"""The exact windows of the kind "sharp": every outcome listed, or every term put on a lattice."""

import functools
import itertools

from flint import arb, arb_poly

from jaxbound._certificates.checking import Claim, Leaf, require
from jaxbound._core.limits import LATTICE_POINTS, MAX_STRAYS

# A term may be rounded down by this part of a step, so that one on the lattice stays there.
_SLACK = 2.0**-20


def listed_tail(claim: Claim, kept: list[Leaf], lump: Leaf) -> arb:
    """Sum the outcomes in the box that are not certainly within the radius."""
    partial = [(0, arb(0), arb(1))]
    for leaf in kept:
        own = [(count, *leaf.term_and_mass(count)) for count in range(leaf.lo, leaf.hi + 1)]
        pairs = itertools.product(partial, own)
        partial = [(m + n, s + t, p * q) for (m, s, p), (n, t, q) in pairs if m + n <= claim.n]
    last = {total: lump.term_and_mass(claim.n - total) for total in {m for m, _, _ in partial}}
    threshold = claim.n * claim.xi
    beyond = (p * last[m][1] for m, s, p in partial if not s + last[m][0] <= threshold)
    return sum(beyond, arb(0)) / claim.chance_of_the_sum()


def lattice_tail(claim: Claim, kept: list[Leaf], lump: Leaf, step: float) -> arb:
    """Sum the outcomes in the box whose rounded terms take them past the radius."""
    strays = claim.n - lump.lo
    require(strays <= MAX_STRAYS, "plan", f"over {MAX_STRAYS} draws may miss the lump")
    require(all(leaf.lo <= strays for leaf in kept), "plan", "the box holds no outcome")
    leaves = [*(leaf._replace(hi=min(leaf.hi, strays)) for leaf in kept), lump]
    leasts, tables = zip(*(_rounded(leaf, step) for leaf in leaves), strict=True)
    room = (claim.n * claim.xi - sum(leasts, arb(0))) / step - len(leaves) * _SLACK
    require(room >= 0, "radius", "xi is below every outcome in the box")
    past = _whole(room.lower().min(arb(LATTICE_POINTS)).floor()) + 1

    # For each number of draws: the chance of each number of steps, with all from `past` as one.
    chances = [arb_poly([int(total == 0)]) for total in range(strays + 1)]
    for done, table in enumerate(tables[:-1], start=1):
        grown = [arb_poly([]) for _ in chances]
        for count, steps, mass in table:
            for total in range(count, strays + 1):
                grown[total] += (chances[total - count] * mass).left_shift(min(steps, past))
        chances = [p.truncate(past) + arb_poly([_from(p, past)]).left_shift(past) for p in grown]
        claim.progress(done, len(kept))
    beyond = (mass * _from(chances[claim.n - n], past - steps) for n, steps, mass in tables[-1])
    return sum(beyond, arb(0)) / claim.chance_of_the_sum()


def _rounded(leaf: Leaf, step: float) -> tuple[arb, list[tuple[int, int, arb]]]:
    """Return the least term, and for each count its term's steps above that, and its mass."""
    own = [(count, *leaf.term_and_mass(count)) for count in range(leaf.lo, leaf.hi + 1)]
    least = functools.reduce(arb.min, (term for _, term, _ in own)).mid()
    above = (((term - least) / step - _SLACK).upper().ceil() for _, term, _ in own)
    return least, [(n, max(_whole(a), 0), p) for (n, _, p), a in zip(own, above, strict=True)]


def _whole(value: arb) -> int:
    whole = value.unique_fmpz()
    require(whole is not None, "plan", "its step is too small")
    return int(whole or 0)


def _from(chances: arb_poly, steps: int) -> arb:
    return sum(chances.coeffs()[max(steps, 0) :], arb(0))
