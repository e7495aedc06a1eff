"""The likelihood ratio of a mixture of Dirichlet priors to a pmf.

docs/proofs/sequential.md derives it.
"""

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special

from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._execution.waiting import cores

# A rarer symbol is raised to this, which only lowers the ratio, and nothing then overflows.
LEAST_SHARE = 2.0**-800
# From these on, three terms of Stirling's series are exact to 2e-14, and then one is.
_LARGE, _HUGE = 32, 2**13
# In x·|ln(x/m)| + |x − m|, for one φ(x; m) and the rounding of its arguments.
_PHI_ERROR = 20 * margins.ROUNDOFF
_VALUES_A_TASK, _MOST_THREADS = 2**19, 4


def as_shares(weights: Floats) -> Floats:
    """Normalise positive weights, in a way that their order cannot change."""
    return np.maximum(weights / math.fsum(weights), LEAST_SHARE)


def phi_over_mean(ratio: Floats, log_ratio: Floats) -> Floats:
    """Return φ(x; m)/m from x/m. Both parts round the same ratio, so its error cancels."""
    terms = ratio * log_ratio
    terms -= ratio - 1
    return terms


def stirling_rest(x: Floats) -> Floats:
    """Return ln Γ(x) − (x − ½)·ln x + x − ½·ln 2π, which is ln r_x − ½·ln 2πx."""
    rest, small = _stirling_series(np.maximum(x, _LARGE)), x < _LARGE
    few = x[small]
    rest[small] = special.gammaln(few) - (few - 0.5) * np.log(few) + few - math.log(math.tau) / 2
    return rest


def _stirling_series(x: Floats) -> Floats:
    inverse = 1 / x
    square = inverse * inverse
    series = square * (1 / 1260)
    series -= 1 / 360
    series *= square
    series += 1 / 12
    series *= inverse
    return series


class Mixture:
    """E = Σ_j π_j·B(α_j + n)/(B(α_j)·Π w^n), which under w is a martingale of mean at most 1.

    That holds for any positive α and π, so whatever chose them needs no trust.

    Attributes:
        w: The pmf, from `as_shares`.
        alpha: A row for each prior.
        totals: The sum of each row.
        log_shares: ln π. The exact sum of the π is below 1.
    """

    def __init__(self, w: Floats, alpha: Floats, shares: Floats) -> None:
        if not all(np.all((each > 0) & (each < np.inf)) for each in (w, alpha, shares)):
            raise ValueError("the priors and their shares must be positive and finite")
        self.w, self.alpha, self.totals = w, alpha, np.array([*map(math.fsum, alpha)])
        self.log_shares = np.log(shares / math.fsum(shares) * (1 - margins.SHARE_MARGIN))
        # This bounds the sizes of all the terms but the φ, at any counts.
        sizes = np.abs(np.log(alpha)).sum(axis=1) - np.log(w).sum()
        sizes += (w.size + 1) * (np.abs(np.log(self.totals)) + 4 * math.log(MAX_DRAWS))
        self._sum_error = 4 * (w.size + 16) * margins.ROUNDOFF
        self._fixed_error = self._sum_error * sizes[:, None]
        self._start, self._start_error = self._log_integrals(np.zeros((w.size, 1)))

    def log_e_value(self, counts: Floats) -> Floats:
        """Bound ln E from below, for each row of counts."""
        solve = functools.partial(in_blocks, self._log_e_value, self.w.size)
        if (parts := min(counts.size // _VALUES_A_TASK, len(counts))) < 2:
            return solve(counts)
        with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as threads:
            return np.concatenate([*threads.map(solve, np.array_split(counts, parts))])

    def _log_e_value(self, counts: Floats) -> Floats:
        terms, errors = self.log_terms(counts)
        total = log_sum(terms - errors)
        return total - margins.LOG_MARGIN * (np.abs(total) + len(terms))

    def log_terms(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return ln(π_j·E_j) with a row for each prior, and bounds on the errors."""
        integrals, errors = self._log_integrals(np.ascontiguousarray(counts.T))
        return integrals - self._start + self.log_shares[:, None], errors + self._start_error

    def _log_integrals(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return ln(B(x)/Π w^x) at x = α + n, less a constant. `counts` has a symbol a row."""
        (k, looks), w = counts.shape, self.w[:, None]
        totals = self.totals[:, None] + counts.sum(axis=0)
        divergence, rest = np.empty_like(totals), np.empty_like(totals)
        small = np.flatnonzero(counts < _LARGE)
        places = small // looks * _LARGE + counts.take(small).astype(np.int64)
        least = counts.min(axis=1, keepdims=True)
        for j, alpha in enumerate(self.alpha[:, :, None]):
            x, least_x = counts + alpha, (least + alpha).min()
            if least_x >= _HUGE:
                rest[j] = (1 / 12 / x).sum(axis=0)
            elif least_x >= _LARGE or looks <= _LARGE:
                rest[j] = stirling_rest(x).sum(axis=0)
            else:
                # Among many looks the small counts repeat, so their Γ is looked up.
                stirling = _stirling_series(np.maximum(x, _LARGE))
                stirling.ravel()[small] = stirling_rest(alpha + np.arange(_LARGE)).take(places)
                rest[j] = stirling.sum(axis=0)
            ratio = np.multiply(x, 1 / w, out=x)
            ratio *= 1 / totals[j]
            log_ratio = np.log(ratio)
            rest[j] -= log_ratio.sum(axis=0) / 2
            divergence[j] = np.einsum("y,yl->l", self.w, phi_over_mean(ratio, log_ratio))
        rest -= (k - 1) / 2 * np.log(totals) + stirling_rest(totals)
        phi = totals * np.maximum(divergence, 0)
        # By Pinsker's inequality, Σ|x − m| is at most √(2·Σx·Σφ).
        errors = self._sum_error * phi + 2 * _PHI_ERROR * np.sqrt(2 * totals * phi)
        return phi + rest, errors + self._fixed_error


def log_sum(terms: Floats) -> Floats:
    """Return ln Σ exp down the rows of finite terms, at a third of the cost of SciPy's."""
    top = terms.max(axis=0)
    # An exponential that underflows is slow, and e^−700 is far below any margin.
    return top + np.log(np.exp(np.maximum(terms - top, -700)).sum(axis=0))


def p_value_of(log_e_value: Floats) -> Floats:
    """Bound min(1, 1/E) from above. It is 0 only where E is infinite."""
    p = np.exp(-np.maximum(log_e_value, 0)) * (1 + margins.EXP_MARGIN)
    return np.where(log_e_value == np.inf, 0.0, np.minimum(p + 4 * math.ulp(0.0), 1.0))
