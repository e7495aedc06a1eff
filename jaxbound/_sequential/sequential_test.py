"""`jaxbound.sequential_test`: a p-value that stays valid however often it is looked at."""

from __future__ import annotations

import functools
import math
import numbers
from typing import Any

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.limits import PRIOR_RANGE
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._core.text import listed
from jaxbound._data.matching import exactly_aligned, matched_by
from jaxbound._data.pooling import pooled
from jaxbound._data.symbols import SymbolValues
from jaxbound._execution.rows import distinct_rows, groups, shaped
from jaxbound._radius.notes import warn
from jaxbound._sequential.dirichlet import p_value_of
from jaxbound._sequential.martingale import SequentialTest
from jaxbound._sequential.results import SequentialResult
from jaxbound._testing import doubts
from jaxbound._testing.verdicts import Pools, Settings

# A stream is stopped where it strays most, so its one look as a sample gets this part of the risk.
RISK_AS_A_SAMPLE = 1 / 20


def sequential_test(
    counts: BySymbol,
    w: BySymbol,
    delta: ArrayLike = 0.05,
    horizon: float | None = None,
    prior: BySymbol | None = None,
    *,
    pool: Pools = None,
    normalize: bool = False,
    exact_reference: bool | None = False,
) -> SequentialResult:
    """Test whether a growing sample is of i.i.d. draws from w, as often as you like.

    If it is, the probability that any look ever alarms is at most δ. The evidence E is the
    likelihood ratio of a mixture of Dirichlet priors to w, and p = min(1, 1/E) (Lindon & Malek,
    2022). Fix every argument but the counts before the first look, and keep them.

    Args:
        counts: The totals since the stream began, in any form that `goodness_of_fit` takes. The
            leading axes of a batch may run over streams, over looks, or both.
        w: Counts, probabilities or percentages. Where both sides name their symbols, they are
            matched by name, and a symbol that w lacks is impossible.
        delta: The risk of ever raising a false alarm. It broadcasts against (...), as does w.
            Each distinct pair of them is tuned once.
        horizon: The number of draws at which the test should be keenest. It is no limit.
        prior: One Dirichlet prior in place of the tuned mixture: an α for each symbol of w, or one
            number for them all.
        pool: Symbols to merge on both sides, as in `goodness_of_fit`.
        normalize: Accept weights with any sum.
        exact_reference: Take w for the pmf though it is a tally, which is otherwise refused.
            None doubts an alarm against whole numbers, as in `goodness_of_fit`.

    Returns:
        A `SequentialResult`, with ln E, the p-value, the alarm, and what each symbol contributes.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> looks = [[52, 48], [540, 460], [5400, 4600]]
        >>> jb.sequential_test(looks, [1, 1], 0.05, horizon=10_000).alarm.tolist()
        [False, False, True]
    """
    seen, pmf = _data.named_counts(counts), _data.named_pmf(w, normalize)
    risks, aim = _data.checked_delta(delta), _data.checked_horizon(horizon)
    if aim is not None and prior is not None:
        raise InputError("a horizon tunes the mixture, which a prior replaces; give only one")
    _data.require_subnormals()
    may_be_sample = doubts.checked_reference(pmf, exact_reference)
    matched, lone_names = matched_by(seen, pmf), doubts.names_on_one_side(seen, pmf)
    seen, pmfs, alpha = _lined_up(seen, pmf, prior, pool)
    weights = pmfs.reshape(-1, seen.k)
    first, which_pmf = distinct_rows(weights)
    levels, which_risk = np.unique(risks, return_inverse=True)
    columns: dict[str, Any] = {
        "w": which_pmf.reshape(pmfs.shape[:-1]),
        "delta": which_risk.reshape(risks.shape),
    }
    shape, draws, (which, level) = _data.broadcast_rows(seen.values, columns, "the counts")

    log_e_value = np.empty(len(draws))
    for (place, risk), rows in groups(len(draws), which, level):
        test = SequentialTest(weights[first[place]], float(levels[risk]), aim, alpha)
        log_e_value[rows] = test.log_e_value(draws if rows.size == len(draws) else draws[rows])
    n, p_value = np.einsum("ly->l", draws), p_value_of(log_e_value)
    fields = {
        "log_e_value": log_e_value,
        "p_value": p_value,
        "alarm": p_value <= levels[level.astype(int, copy=False)],
        "n": n.astype(np.int64),
        "status": np.array([str(Status.NO_DRAWS), str(Status.OK)], object)[(n > 0).astype(int)],
        "observed": draws.astype(np.int64),
    }
    symbols = tuple(map(str, seen.symbols or ()))
    given = givens(delta=risks, horizon=aim, matched=matched)
    result = SequentialResult(symbols=symbols, _weights=pmfs, given=given, **shaped(fields, shape))
    again = functools.partial(sequential_test, delta=delta, horizon=horizon, normalize=True)
    doubts.doubt_the_order(lone_names, seen.values, pmfs, result.alarm, again)
    if may_be_sample and np.any(result.alarm):
        sides = seen, seen._replace(values=pmfs)
        doubts.doubt_the_reference(*sides, risks * RISK_AS_A_SAMPLE, Settings(), result.alarm)
    if np.any(ruled_out := result.log_e_value == math.inf):
        names = listed(result.impossible)
        warn(ruled_out, f"the pmf gives no weight to {names}, which was seen", "so p = 0")
    return result


def _lined_up(
    seen: SymbolValues, pmf: SymbolValues, prior: BySymbol | None, pool: Pools
) -> tuple[SymbolValues, Floats, Floats | None]:
    """Return the counts, the weights and any α, all on the same symbols."""
    if prior is None or isinstance(prior, numbers.Real):
        seen, pmf = pooled(seen, pmf, pool)
        weights = pmf.values
        alpha = None if prior is None else np.full(seen.k, _data.as_floats(prior, "the prior"))
    else:
        given = _data.named_reals(prior, "the prior")
        if given.values.ndim > 1:
            raise InputError("the prior must be one α, with a number for each symbol")
        given, pmf = exactly_aligned(given, pmf)
        # As one more row of the pmf, α follows its symbols, whose order the counts may change.
        rows = np.vstack([pmf.values.reshape(-1, pmf.k), given.values])
        seen, both = pooled(seen, pmf._replace(values=rows), pool)
        weights, alpha = both.values[:-1].reshape(*pmf.values.shape[:-1], both.k), both.values[-1]
    if alpha is not None:
        (least, most), used = PRIOR_RANGE, alpha[weights.reshape(-1, seen.k).any(axis=0)]
        if not np.all((used >= least) & (used <= most)):
            raise InputError(
                f"the prior must be from {least:g} to {most:g} at each possible symbol"
            )
    return seen, weights, alpha
