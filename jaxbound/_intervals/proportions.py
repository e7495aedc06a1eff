"""`jaxbound.proportion_intervals`: an interval for each w_y.

docs/proofs/proportions.md has the proofs.
"""

from __future__ import annotations

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol, Flags, Floats, binomial, margins
from jaxbound._core.result import givens
from jaxbound._core.search import bisect, whole_halfway
from jaxbound._data.symbols import numbered
from jaxbound._intervals.results import ProportionsResult


def proportion_intervals(
    counts: BySymbol, delta: ArrayLike, *, unseen: int | None = None
) -> ProportionsResult:
    """Bound every probability of an unknown w at once, from the counts of i.i.d. draws.

    All the intervals hold together with a probability of at least 1 − δ, at every w and N. But for
    rounding, none is wider than Clopper and Pearson's with Bonferroni's correction. Two symbols
    need no correction, and where the draws are few the upper ends need less. A tally
    has no known alphabet to correct for, so there each symbol takes its own share of the risk.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row
            of a batch that has no draws gets [0, 1], and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        unseen: How many more symbols are possible than the counts list. They come last, with
            counts of 0. A symbol that is neither listed nor counted here is taken to be impossible.
            But left as None for a tally, the intervals hold whatever other symbols there are.

    Returns:
        A `ProportionsResult`, with `lower`, `upper` and `estimate` of shape (..., k + unseen).

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> poll = jb.proportion_intervals({"red": 520, "green": 410, "blue": 70}, 0.05)
        >>> print(poll.symbols[0], f"{poll.lower[0]:.4f} {poll.upper[0]:.4f}")
        red 0.4817 0.5582
    """
    seen = _data.named_counts(counts)
    is_open = unseen is None and seen.is_tally
    ends = ends_for_any_alphabet if is_open else _ends
    seen = _data.with_unseen(seen, 0 if unseen is None else unseen)
    columns = {"delta": _data.checked_delta(delta)}
    shape, draws, (risks,) = _data.broadcast_rows(seen.values, columns, "the counts")
    _data.require_subnormals()

    n = draws.sum(axis=1)
    lower, upper, estimate = (np.full(draws.shape, blank) for blank in (0.0, 1.0, np.nan))
    drawn = n > 0
    if drawn.any():
        estimate[drawn] = draws[drawn] / n[drawn, None]
        lower[drawn], upper[drawn] = ends(draws[drawn], n[drawn], risks[drawn])
    lower, upper, estimate, draws = np.reshape([lower, upper, estimate, draws], (4, *shape, -1))
    symbols = tuple(map(str, seen.symbols or numbered(seen.k)))
    fields = lower, upper, estimate, symbols, draws.astype(np.int64)
    given = givens(of="proportions", rows=None, k=seen.k, **columns)
    return ProportionsResult(*fields, given=given, _for_any_alphabet=is_open)


def _ends(draws: Floats, n: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """Solve each distinct (count, N, δ) once."""
    k = draws.shape[1]
    if k == 1:
        return np.ones_like(draws), np.ones_like(draws)
    # A complex number holds the pair (N, δ), and sorts far faster than a row of two.
    samples, sample = np.unique(n + 1j * delta, return_inverse=True)
    counts, count = np.unique(draws, return_inverse=True)
    pairs, pair = np.unique(sample[:, None] * counts.size + count, return_inverse=True)
    sample, count = np.divmod(pairs, counts.size)
    n, delta, x = samples.real, samples.imag, counts[count]

    # With two symbols, the lower end of one is the upper end of the other.
    lower_ends, upper_ends = (1, 1) if k == 2 else (k, _most_upper_ends_at_risk(k, n, delta))
    lower, _ = binomial.least_share(x, n[sample], (delta / (2 * lower_ends))[sample])
    _, upper = binomial.least_share(n[sample] - x, n[sample], (delta / (2 * upper_ends))[sample])
    return lower[pair], upper[pair]


def ends_for_any_alphabet(draws: Floats, n: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """Let each end of symbol y fail with a chance of δ·w_y/2, which sums to δ over any symbols."""
    x, n, delta = (each.ravel() for each in np.broadcast_arrays(draws, n[:, None], delta[:, None]))
    least = np.maximum(x, 1) / (n + 1) * (1 - margins.SHARE_MARGIN)
    risk = delta / 2 * least
    lower, _ = binomial.least_share(np.maximum(x - 1, 0), np.maximum(n - 1, 1), risk)
    _, upper = binomial.least_share(n - x, n, risk)
    return lower.reshape(draws.shape), np.maximum(upper, least).reshape(draws.shape)


def _most_upper_ends_at_risk(k: int, n: Floats, delta: Floats) -> Floats:
    """Find the least m ≤ k at which a risk of δ/2m puts every upper end at 1/(m + 1) or above."""

    def is_enough(m: Floats) -> Flags:
        return np.log(2 * m / delta) >= n * np.log1p(1 / m) * (1 + margins.LOG_MARGIN)

    return bisect(is_enough, np.full_like(n, k), np.zeros_like(n), k.bit_length(), whole_halfway)[0]
