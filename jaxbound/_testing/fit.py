"""`jaxbound.goodness_of_fit`: a proved p-value for counts against a known pmf."""

from __future__ import annotations

import functools

import numpy as np
from scipy import special

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Floats
from jaxbound._core.numerics.blocks import in_blocks, in_runs, row_sums
from jaxbound._core.progress import Progress, late_bar
from jaxbound._core.text import listed
from jaxbound._data.matching import matched_by
from jaxbound._data.pooling import pooled, with_rare_pooled
from jaxbound._execution.rows import Fields, counting, shaped
from jaxbound._radius.methods import Options
from jaxbound._radius.notes import warn
from jaxbound._testing import doubts
from jaxbound._testing.count_null import one_sample
from jaxbound._testing.ladder import tested
from jaxbound._testing.report import exit_status
from jaxbound._testing.results import FitResult
from jaxbound._testing.size import size_of
from jaxbound._testing.verdicts import ANY_K, Pools, Settings

# A test has this part of the work that `tail` has, which keeps it under a second.
_EFFORT = 1 / 6


def goodness_of_fit(
    counts: BySymbol,
    w: BySymbol,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    min_tv: float | None = None,
    max_tv: float | None = None,
    pool: Pools = None,
    pool_rare: float | None = None,
    tolerance: float = 0.04,
    effort: float = 1.0,
    normalize: bool = False,
    exact_reference: bool | None = False,
    progress: bool | Progress | None = True,
) -> FitResult:
    """Test whether the counts are of i.i.d. draws from w.

    `p_value` is proved to be at least P{T ≥ observed}, so a false alarm has a probability of
    at most δ. w must be known in advance. If it is another sample, use `compare`.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, series or data frame with a
            sample a row; `jaxbound.tally` counts raw observations. Samples with the same N and w
            share their work. A row with no draws has p = 1 and the status "no_draws".
        w: Counts, probabilities or percentages. Where both sides name their symbols, they are
            matched by name, and a symbol that w lacks is impossible.
        delta: The risk of a false alarm. It broadcasts against (...), as does w.
        statistic: T: "kl", "pearson", "probability", "tv", "hellinger", "reverse_kl" or "renyi:A".
            Choose it before you see the counts.
            None is "kl", or on a sparse alphabet the ladder, which tests several poolings too.
            "ladder" asks for that on any alphabet of 32 symbols or more.
        min_tv: Alarm only if the total variation from w is also proved to be above this.
        max_tv: Ask whether the total variation is at most this. The result's `within` is True
            if that is proved, False if it is proved to be above, and otherwise None.
        pool: Symbols to merge on both sides: ranges such as "10:", ":2" or "3:5", or a dict such
            as {"other": ["x", "y"]}. {"other": "*"} takes every symbol that w does not name.
        pool_rare: Merge the possible symbols whose expected count is below this.
        tolerance: Refine until (p_value − p_lower)/p_value is at most this. Below exp(−20) it
            applies to the logarithm. If it is out of reach, the status is "wide".
        effort: A factor on the work limit, which is a little over half a second for each route.
        normalize: Accept weights with any sum.
        exact_reference: Take w for the pmf though it is a tally, which is otherwise refused.
            None is for whole numbers that may be a sample or a design: they are read both ways,
            and refused if the verdicts differ.
        progress: Whether a long batch shows a bar on a terminal, or a function of the samples
            done and their total.

    Returns:
        A `FitResult`, with the p-value's bracket, the alarm, the size of the change, and each
        symbol's contribution.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> peas = jb.goodness_of_fit([315, 108, 101, 32], [9, 3, 3, 1])
        >>> print(f"{peas.p_value:.6f}", peas.alarm)
        0.926132 False
    """
    seen = _data.named_counts(counts, most_k=ANY_K)
    pmf = _data.named_pmf(w, normalize, most_k=ANY_K)
    if seen.values.ndim > 1:
        doubts.doubt_the_rows(counts, w)
    risks = _data.checked_delta(delta)
    settings = Settings.of(statistic, min_tv, max_tv, pool_rare, tolerance, effort)
    may_be_sample = doubts.checked_reference(pmf, exact_reference)
    matched, lone_names = matched_by(seen, pmf), doubts.names_on_one_side(seen, pmf)
    seen, pmf = pooled(seen, pmf, pool)
    symbols, weights = tuple(map(str, seen.symbols or ())), pmf.values.reshape(-1, pmf.k)

    which_pmf = np.arange(len(weights), dtype=float).reshape(pmf.values.shape[:-1])
    columns = {"w": which_pmf, "delta": risks}
    shape, draws, (place, risks) = _data.broadcast_rows(seen.values, columns, "the counts")
    which = place.astype(np.int64)
    shares = in_blocks(_shares, pmf.k, weights)[which]
    size = size_of([draws], risks, shares, is_open=seen.is_tally, asked=settings.asked)
    if settings.pool_rare:
        rule = row_sums(draws)[:, None] * shares, settings.pool_rare
        symbols, (draws, weights) = with_rare_pooled(symbols, *rule, draws, weights[which])
        which, shares = np.arange(len(draws)), _shares(weights)

    with late_bar(progress, "testing") as report:
        advance = counting(report, len(draws))
        options = Options(settings.tolerance, settings.effort * _EFFORT, advance=advance)
        fields = in_runs(
            lambda run: _tested(draws[run], weights, which[run], risks[run], statistic, options),
            len(draws),
        )
    shares *= fields["n"][:, None]
    fields = settings.with_change(fields, size) | {"expected": shares}
    given = settings.given(columns["delta"], matched=matched)
    result = FitResult(symbols=symbols, given=given, _size=size, **shaped(fields, shape))
    again = functools.partial(goodness_of_fit, delta=delta, statistic=statistic, normalize=True)
    test = functools.partial(again, min_tv=min_tv, pool_rare=pool_rare, effort=effort)
    doubts.doubt_the_order(lone_names, seen.values, pmf.values, result.alarm, test)
    if may_be_sample:
        doubts.doubt_the_reference(seen, pmf, columns["delta"], settings, exit_status(result))
    names = listed(result.impossible)
    warn(np.isinf(result.kl), f"the pmf gives no weight to {names}, which was seen", "so p = 0")
    settings.warn(result.status)
    return result


def _tested(
    draws: Floats,
    weights: Floats,
    which: Counts,
    delta: Floats,
    statistic: str | None,
    options: Options,
) -> Fields:
    used, which = np.unique(which, return_inverse=True)
    observed, weights = draws.astype(np.int64), weights[used]
    fields, kl = tested(observed, weights, which, delta, one_sample, statistic, options, samples=1)
    # With one possible symbol the statistic is 0 or infinite, and any degrees give its tail.
    n, degrees = row_sums(observed), np.maximum(row_sums(weights > 0)[which] - 1, 1)
    chi_squared = fields["statistic"] if statistic == "pearson" else 2 * n * kl
    approximate = special.chdtrc(degrees, chi_squared)
    return fields | {"kl": kl, "n": n, "observed": observed, "chi_squared_p": approximate}


def _shares(weights: Floats) -> Floats:
    """Divide by a sum that is rounded once, so that ten weights of 0.1 are ten tenths."""
    # These leading digits sum exactly, and the rest are too small for their rounding to show.
    shift = 2 * weights.sum(axis=1, keepdims=True)
    leading = (weights + shift) - shift
    return weights / (leading.sum(axis=1) + (weights - leading).sum(axis=1))[:, None]
