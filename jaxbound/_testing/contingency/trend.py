"""The test of a trend: the first row's sum of midranks, which is a whole number in some unit."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import special

from jaxbound._bracket.bounds import Work
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_TREND_DRAWS
from jaxbound._core.numerics import Complexes, Counts, Floats, margins
from jaxbound._core.numerics.deviance import log_r
from jaxbound._core.numerics.log_space import log_add_up, log_down, log_sum
from jaxbound._core.search import bisect
from jaxbound._execution.rows import distinct_rows
from jaxbound._testing.contingency import planner, rank_sums
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.product import Tilted, repeated

# A circle of up to so many points is summed whole. Of a longer one, only those near the peak are.
_WHOLE_CIRCLE, _NEAR_PEAK = 128, 28
# The count's aliases, and the moments that are left out, are below exp(−this).
_NEGLIGIBLE = 45.0
_STEEPEST, _FACTOR_COST = 30.0, 1.0
_VALUES_AT_ONCE, _VALUES_IN_A_PART = 2**17, 2**7
# Scores so far apart may leave W too lumpy to invert, so a short list of its values is tried first.
_FAR_APART, _FIRST_EFFORT = 2**12, 1 / 64


class Ranks(NamedTuple):
    """Strata as a part of a sum: each deals `drawn` of its columns' `sizes` to the first row."""

    sizes: Floats
    drawn: Floats
    scores: Floats
    copies: Counts

    def tilted(self, lam: float, level: float, is_rough: bool = False) -> Tilted:
        """Each column is then binomial, so its spectrum has a closed form."""
        sizes, drawn, scores, copies = self
        total = sizes.sum(axis=1)
        odds = np.log(drawn / (total - drawn))
        beta, _ = bisect(
            lambda beta: np.vecdot(sizes, special.expit(beta[:, None] + lam * scores)) < drawn,
            *(odds - lam * scores.max(axis=1), odds - lam * scores.min(axis=1)),
            steps=int(4 + lam * np.ptp(scores) * math.sqrt(total.max())).bit_length() + 6,
        )
        logits = beta[:, None] + lam * scores
        spectra = _Spectra(self, special.expit(logits), special.expit(-logits))
        values, errors = spectra.coefficients(np.zeros(1))
        scale = values.real + errors
        rest = total - drawn
        log_ways = drawn * np.log1p(rest / drawn) + rest * np.log1p(drawn / rest)
        log_ways += log_r(total) - log_r(drawn) - log_r(rest)
        log_scale = np.vecdot(sizes, np.logaddexp(0, logits)) - beta * drawn - log_ways
        size = np.vecdot(sizes, 1 + np.abs(beta)[:, None] + lam * np.abs(scores))
        log_error = float(
            copies
            @ (margins.ROUNDOFF * (64 + 4 * scores.shape[1]) * size + margins.HARDENING_MARGIN)
        )

        def moments(frequencies: Floats) -> tuple[Complexes, Floats]:
            step = max(_VALUES_AT_ONCE // spectra.size, 1)
            blocks = np.split(frequencies, np.arange(step, frequencies.size, step))
            values, errors = map(np.hstack, zip(*map(spectra.coefficients, blocks), strict=True))
            return repeated(values / scale, errors / scale, copies)

        def log_moment(other: float) -> float:
            found = self.tilted(other, level)
            return found.log_scale + 2 * found.log_error

        log_scale = float(copies @ (log_scale + np.log(scale[:, 0])))
        return Tilted(log_scale, log_error, moments, log_moment, spectra.cost)


class _Spectra:
    """E[exp(2πiν·W); the counts sum to `drawn`] for independent binomial counts, on a circle."""

    def __init__(self, ranks: Ranks, share: Floats, other: Floats) -> None:
        self._ranks, self._share, self._other = ranks, share, other
        self._total, self._variances = ranks.sizes.sum(axis=1), ranks.sizes * share * other
        noise = margins.ROUNDOFF * (16 + 2 * share.shape[1])
        # Bernstein's inequality puts the aliases, past this length, below exp(−_NEGLIGIBLE) each.
        variance = self._variances.sum(axis=1) * (1 + noise)
        reach = 2 * _NEGLIGIBLE / 3 + np.sqrt(2 * _NEGLIGIBLE * variance) + noise * self._total
        reach += np.abs(np.vecdot(ranks.sizes, share) - ranks.drawn)
        self._length = np.minimum(np.ceil(reach) + 1, self._total + 1)
        self._kept = np.where(self._length <= _WHOLE_CIRCLE, self._length, _NEAR_PEAK)
        self.size = share.size * int(self._kept.max())
        self.cost = _FACTOR_COST * (self.size if self._kept.min() > _NEAR_PEAK else share.size)

    def coefficients(self, frequencies: Floats) -> tuple[Complexes, Floats]:
        """Return values and their errors, of shape (strata, frequencies)."""
        sizes, drawn, scores, _ = self._ranks
        length, kept, total = (each[:, None] for each in (self._length, self._kept, self._total))
        turns = frequencies[:, None] * scores[:, None, :]
        noise = margins.ROUNDOFF * (128 * (1 + np.abs(turns).max(axis=2)) + 8 * scores.shape[1])
        turns -= np.rint(turns)
        # At the angle θ the modulus is at most exp(|pull|·cos(θ + its angle) − the variance).
        pull = np.vecdot(self._variances[:, None, :], np.exp(1j * math.tau * turns))
        variance = self._variances.sum(axis=1)[:, None] * (1 - noise)
        edge = np.cos(math.tau * (kept // 2 - 1) / length)
        highest = np.abs(pull) - variance
        is_wanted = np.any(highest > -_NEGLIGIBLE, axis=0)
        left_out = np.where(kept < length, np.abs(pull) * edge - variance, -np.inf)
        errors = np.exp(np.minimum(np.where(is_wanted, left_out, highest), 0))
        errors += 2 * math.exp(-_NEGLIGIBLE)
        errors += is_wanted * kept / length * np.expm1(np.minimum(noise * (total + kept), 10))

        place = np.arange(kept.max())
        peak = np.rint(-np.angle(pull[:, is_wanted]) / math.tau * length)
        theta = ((peak - kept // 2)[..., None] + place) / length[..., None]
        circle, phases = (np.exp(1j * math.tau * each) for each in (theta, turns[:, is_wanted]))
        each = circle[..., None] * (self._share[:, None] * phases)[:, :, None]
        each += self._other[:, None, None]
        found = np.prod(np.power(each, sizes[:, None, None], out=each), axis=3)
        found *= np.exp(-1j * math.tau * theta * drawn[:, None, None])
        values = np.zeros(errors.shape, complex)
        values[:, is_wanted] = np.sum(found * (place < kept[..., None]), axis=2) / length
        return values, errors


def midranks(strata: Counts) -> Floats:
    """Return each column's midrank among the draws of all strata."""
    sizes = strata.sum(axis=(0, 1))
    return np.cumsum(sizes) - (sizes - 1) / 2


def narrowing(strata: Counts, alternative: str) -> Callable[[Bracket, float], None]:
    """Return what narrows a bracket on the p-value, with some effort. The strata have two rows."""
    if (draws := int(strata.sum())) > MAX_TREND_DRAWS:
        raise InputError(f"a trend takes at most {MAX_TREND_DRAWS:,} draws, not {draws:,}")
    scores = (2 * midranks(strata)).astype(np.int64)
    is_live = strata.sum(axis=2).all(axis=1) & (np.count_nonzero(strata.sum(axis=1), axis=1) > 1)
    if not is_live.any():
        return lambda bracket, effort: bracket.narrow("enumeration", 0.0, 0.0)
    strata = strata[is_live]
    sizes, drawn = strata.sum(axis=1), strata[:, 0].sum(axis=1)
    # Each stratum counts from the score of its commonest column, in the largest common unit.
    scores = np.where(sizes > 0, scores - scores[sizes.argmax(axis=1), None], 0)
    scores //= np.gcd.reduce(scores, axis=None)
    first, which = distinct_rows(np.column_stack([sizes, drawn]))
    seen = int(np.sum(strata[:, 0] * scores.astype(object)))
    listed = functools.partial(rank_sums.law, strata, scores)
    sizes, drawn, scores, copies = sizes[first], drawn[first], scores[first], np.bincount(which)
    sums = np.sum(sizes * scores.astype(object), axis=1) * drawn * copies
    mean: Fraction = sum(map(Fraction, sums.tolist(), sizes.sum(axis=1).tolist()), Fraction())
    gap = abs(seen - mean)
    if alternative == "two-sided":
        sides = [(1, math.ceil(mean + gap)), (-1, math.ceil(gap - mean))] if gap else []
    else:
        sides = [(1, seen) if alternative == "greater" else (-1, -seen)]

    def enumerate_(bracket: Bracket, effort: float) -> None:
        if found := listed(Work(effort)):
            values, logs, error = found
            log_p = log_sum(logs[np.any([sign * values >= least for sign, least in sides], axis=0)])
            bracket.narrow("enumeration", log_p - error, log_p + error)

    def invert(bracket: Bracket, effort: float) -> None:
        lower = upper = -math.inf
        for sign, least in sides:
            ranks = Ranks(
                sizes.astype(float), drawn.astype(float), sign * scores.astype(float), copies
            )
            tail = _tail(ranks, float(sign * mean), least, Bracket(bracket.tolerance), Work(effort))
            lower = log_down(float(np.logaddexp(lower, tail.lower)))
            upper = log_add_up(upper, tail.upper)
        bracket.narrow("fourier", lower, upper)

    def narrow(bracket: Bracket, effort: float) -> None:
        if not sides:
            bracket.narrow("enumeration", 0.0, 0.0)
        elif np.abs(scores).max() > _FAR_APART:
            enumerate_(bracket, _FIRST_EFFORT * effort)
        if not bracket.is_tight:
            invert(bracket, effort)
        if bracket.is_wide:
            enumerate_(bracket, effort)

    return narrow


def _tail(ranks: Ranks, mean: float, least: int, bracket: Bracket, work: Work) -> Bracket:
    """Bracket P{W ≥ least}."""
    sizes, drawn, scores, copies = ranks
    if least > _largest(ranks):
        bracket.narrow("enumeration", -math.inf, -math.inf)
        return bracket
    total = sizes.sum(axis=1)
    centred = scores - (np.vecdot(sizes, scores) / total)[:, None]
    variances = np.vecdot(sizes, centred**2) * drawn * (total - drawn) / (total * (total - 1))
    # The strata that vary most go first, since they soonest show a moment to be negligible.
    order = np.argsort(-variances * copies)
    size = max(_VALUES_IN_A_PART // sizes.shape[1], order.size // 16, 1)
    parts = [
        Ranks(sizes[at], drawn[at], scores[at], copies[at])
        for at in np.split(order, range(size, order.size, size))
    ]
    law = planner.Sum(parts, mean, math.sqrt(copies @ variances), -math.inf, _STEEPEST, True)
    slack = 4 * margins.ROUNDOFF * (abs(least) + 1)
    planner.narrow(law, least - slack, least - 1 + slack, bracket, work)
    return bracket


def _largest(ranks: Ranks) -> int:
    """Return W when the first row has the highest scores that it can."""
    order = np.argsort(-ranks.scores)
    sizes, scores = (np.take_along_axis(each, order, 1) for each in (ranks.sizes, ranks.scores))
    taken = np.clip(ranks.drawn[:, None] - (np.cumsum(sizes, axis=1) - sizes), 0, sizes)
    whole = taken.astype(np.int64).astype(object) * scores.astype(np.int64)
    return int(whole.sum(axis=1) @ ranks.copies)
