"""The Fourier series of the kind "sharp", from products of polynomials and with no FFT."""

import collections
import operator
from collections.abc import Iterator

from flint import acb, acb_poly, arb

from jaxbound._certificates.checking import Claim, Leaf, phi, require
from jaxbound._certificates.sharp import SharpParameters
from jaxbound._core.errors import InputError
from jaxbound._core.limits import FIRST_SERIES_WORK, MAX_SERIES_WORK, SERIES_WORK_A_SYMBOL

# A complex ball grows by up to half a bit at each product, so powers start afresh this often.
_POWERS = 64


def tail(claim: Claim, leaves: list[Leaf], degrees: int, inside: arb, plan: SharpParameters) -> arb:
    """Bound P{S′ > threshold, in the box}. `inside` is at most the box's probability."""
    require(plan.lam > 0 and plan.period > 0, "plan", "lam or period is not positive")
    require(1 <= plan.computed <= plan.frequencies, "plan", "computed is not from 1 to frequencies")
    require(all(hi - lo < plan.length for _, lo, hi in leaves), "plan", "a box is above its length")
    lam, period, t = map(arb, (plan.lam, plan.period, plan.threshold))
    scale = 1 + arb(plan.stretch)
    require(degrees == 0 or lam * scale < 1, "lambda", "a lump needs lam * (1 + stretch) < 1")

    _require_within_the_work_limit(claim, leaves, plan)
    moments, total = _moments(claim, leaves, plan), arb(0)
    for j, coefficient in enumerate(_majorant(lam * period / plan.frequencies, plan.frequencies)):
        s = acb(lam, 2 * arb.pi() * j / period)
        term = coefficient * (-s * t).exp()
        if degrees:
            term *= (-degrees * (1 - s * scale).log() / 2).exp()
        total += (term * moments[j]).real if j < plan.computed else abs(term) * moments[0].real
    # S′ is never negative, so the aliases below 0 count all of the box.
    return total - inside / (lam * period).expm1() if t < period else total


def _require_within_the_work_limit(claim: Claim, leaves: list[Leaf], plan: SharpParameters) -> None:
    """Refuse a long series. Arb is slow where a polynomial's terms differ hugely in size."""
    level, work = -claim.delta.log(), arb(0)
    usual = 4 * (level + arb(len(claim.means)).log() + 30)
    for mean, lo, hi in set(leaves):
        farthest = phi(lo, arb(mean)).max(phi(hi, arb(mean)))
        span = (1 + arb(plan.lam)) * farthest + arb(abs(plan.beta)) * (hi - lo)
        work += plan.computed * (hi - lo + 1) * (span / usual).max(arb(1)) ** 2
    by_size = min(FIRST_SERIES_WORK + SERIES_WORK_A_SYMBOL * len(claim.means), MAX_SERIES_WORK)
    # The tuner needs more frequencies at a tiny δ, and at one near 1.
    if not work <= (limit := by_size * (20 + level + 100 * claim.delta)):
        excess = f"{(work / limit).str(2, radius=False)} times the work limit"
        remedy = "narrow its box, or compute fewer frequencies"
        raise InputError(f"the certificate's series would take {excess}; {remedy}")


def _majorant(decay: arb, count: int) -> Iterator[acb]:
    """Yield the a_j for which Re Σ a_j·e^(2πijx/count) is above the periodised exp(−decay·x)."""
    turn, first = acb(0, 2 * arb.pi()), 1 / decay.expm1()
    for j in range(count):
        u = arb(j) / count
        series = 1 / (decay + turn * u).expm1()
        yield ((1 - u) * (series + 1) + decay * (first - series) / turn) * (2 if j else 1) / count


def _moments(claim: Claim, leaves: list[Leaf], plan: SharpParameters) -> list[acb]:
    """Sum P·exp(s·S + β·(total − N)) over the box's counts whose total is N modulo the length."""
    kinds = collections.Counter(leaves)
    shortfall = claim.n - sum(leaf.lo for leaf in leaves)
    scale = (-arb(plan.beta) * shortfall).exp() / claim.chance_of_the_sum()
    moments: list[acb] = []
    for first in range(0, plan.computed, _POWERS):
        count = min(_POWERS, plan.computed - first)
        # Products of like degree are cheapest, so they are joined as a binary counter's digits are.
        stack: list[list[acb_poly]] = []
        for done, (leaf, copies) in enumerate(kinds.items(), start=1):
            polynomials = _polynomials(leaf, plan, first, count)
            stack.append([_power(each, copies, plan.length) for each in polynomials])
            carries = (done & -done).bit_length() - 1
            joins = len(stack) - 1 if done == len(kinds) else carries
            for _ in range(joins):
                pairs = zip(stack.pop(), stack.pop(), strict=True)
                stack.append([_product(a, b, plan.length) for a, b in pairs])
            claim.progress(first * len(kinds) + done * count, plan.computed * len(kinds))
        moments += [scale * product[shortfall % plan.length] for product in stack[0]]
    return moments


def _polynomials(leaf: Leaf, plan: SharpParameters, first: int, count: int) -> Iterator[acb_poly]:
    """Yield a leaf's polynomial at so many frequencies, from the first."""
    values, steps = [], []
    for offset in range(leaf.hi - leaf.lo + 1):
        term, mass = leaf.term_and_mass(leaf.lo + offset)
        half_turns, tilt = 2 * term / plan.period, plan.lam * term + arb(plan.beta) * offset
        values.append(mass * tilt.exp() * acb(first * half_turns).exp_pi_i())
        steps.append(acb(half_turns).exp_pi_i())
    for _ in range(count):
        yield acb_poly(values)
        values = list(map(operator.mul, values, steps))


def _product(a: acb_poly, b: acb_poly, length: int) -> acb_poly:
    """Multiply modulo z^length − 1."""
    whole = a * b
    return whole.truncate(length) + whole.right_shift(length)


def _power(base: acb_poly, exponent: int, length: int) -> acb_poly:
    if exponent == 1:
        return base
    half = _power(_product(base, base, length), exponent // 2, length)
    return _product(half, base, length) if exponent % 2 else half
