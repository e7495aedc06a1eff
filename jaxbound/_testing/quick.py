"""The methods that bracket many p-values at once, with no model for each law.

Rows are offered to these first. docs/proofs/batches.md has the proofs.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._core.laws.cells import PROBABILITY, Cells, family_and_order
from jaxbound._core.laws.divergences import KL, Divergence
from jaxbound._core.numerics import Counts, Flags, Floats
from jaxbound._execution.rows import distinct_rows
from jaxbound._testing import three_symbols, two_symbols

# From counts and weights of shape (rows, k), the number of samples, the statistic and the
# tolerance, to bounds on each ln p from below and above. They are −∞ and 0 where it declines.
# Of two samples, the counts are the smaller one's and the weights are the pooled counts.
Brackets = Callable[[Floats, Floats, int, str, float], tuple[Floats, Floats]]

# Blocks of so many counts stay in the processor's cache.
_COUNTS_AT_ONCE = 2**13
# The search takes as long for so many rows as the kernel takes to compile.
_FEWEST_FOR_KERNEL = 200
_MOST_KERNEL_SYMBOLS, _MOST_KERNEL_DRAWS, _MOST_SHARING = 128, 10**6, 64
# A row that misses the tolerance, or whose bracket holds δ, has more tries.
_FINENESS = (1.0, 2.0, 8.0)


class Bracketer(NamedTuple):
    """A quick method, and the rows of a batch that it is for.

    It is given only rows for which `Cells.is_in_range` holds.
    """

    method: str
    brackets: Brackets
    suits: Flags
    rows_at_once: int


class Outline(NamedTuple):
    """What is known of a batch before any work, to choose its methods by.

    Attributes:
        weights, which: Row i has weights[which[i]].
        total: Each row's draws, in all samples.
        live: Its number of possible symbols, or 1 if an impossible one was seen, or 0 if the
            row is not offered.
    """

    weights: Floats
    which: Counts
    total: Floats
    live: Counts


def bracketers(batch: Outline) -> Iterator[Bracketer]:
    """Yield the methods that are worth their cost for this batch, in the order to try them."""
    rows_at_once = max(_COUNTS_AT_ONCE // batch.weights.shape[1], 1)
    yield Bracketer("enumeration", _certain, batch.live == 1, rows_at_once)
    is_pair = (batch.live == 2) & (batch.total <= two_symbols.MOST_DRAWS)
    yield Bracketer("enumeration", two_symbols.brackets, is_pair, rows_at_once)
    suits = _suits_the_kernel(batch)
    if (count := int(suits.sum())) >= _FEWEST_FOR_KERNEL:
        # Only now is JAX worth importing.
        from jaxbound._testing.fourier.batch import Batch

        kernel = Batch(count, int(batch.live[suits].max()))
        for fineness in _FINENESS:
            brackets = functools.partial(kernel.brackets, fineness)
            yield Bracketer("fourier", brackets, suits, kernel.rows_at_once)
    is_triple = (batch.live == 3) & (batch.total <= two_symbols.MOST_DRAWS)
    is_triple &= batch.total >= three_symbols.FEWEST_DRAWS
    yield Bracketer(
        "enumeration", three_symbols.brackets, _unshared(batch, is_triple, _MOST_SHARING), 1
    )


def _suits_the_kernel(batch: Outline) -> Flags:
    suits = (batch.live > 2) & (batch.live <= _MOST_KERNEL_SYMBOLS)
    suits &= batch.total <= _MOST_KERNEL_DRAWS
    is_worth_it = np.count_nonzero(suits) >= _FEWEST_FOR_KERNEL
    return _unshared(batch, suits, _MOST_SHARING) if is_worth_it else suits


def _unshared(batch: Outline, suits: Flags, most: int) -> Flags:
    """Many rows of one law are sooner done by one search, which they share."""
    if np.count_nonzero(suits) > most:
        laws = np.column_stack([distinct_rows(batch.weights)[1][batch.which], batch.total])[suits]
        law = distinct_rows(laws)[1]
        suits[suits] = np.bincount(law)[law] <= most
    return suits


def _certain(counts: Floats, weights: Floats, *_: object) -> tuple[Floats, Floats]:
    """An impossible count has p = 0, and the only possible outcome has p = 1."""
    log_p = np.where(np.any((counts > 0) & (weights == 0), axis=1), -np.inf, 0.0)
    return log_p, log_p


def measured(cells: Cells, counts: Floats, statistic: str) -> tuple[Floats, Floats, Floats]:
    """Return the contributions, the observed T and Σφ/N, as a law's own statistic reports them."""
    family, order = family_and_order(statistic)
    n, total, is_one = cells.n, cells.total, cells.size is None
    is_impossible = counts > cells.most
    phi = np.where(is_impossible, np.inf, cells.term(KL, 1.0, counts))
    kl = phi.sum(axis=1) / n[:, 0]
    if statistic == PROBABILITY:
        masses = cells.log_mass(counts)
        value = np.maximum(-masses.sum(axis=1) - cells.log_normaliser(), 0.0)
        return np.maximum(cells.top() - masses, 0.0), value, kl
    terms = phi
    if family != KL:
        terms = np.where(is_impossible, np.inf, cells.term(family, order, counts))
    sums = terms.sum(axis=1)
    if statistic == "kl":
        return terms / n if is_one else terms, sums, kl
    if statistic == "pearson":
        return 2 * terms, 2 * sums, kl
    if statistic == "tv":
        parts = terms * (1 / (2 * n) if is_one else total / (4 * n * (total - n)))
        return parts, parts.sum(axis=1), kl
    divergence = Divergence.named(statistic)
    parts = terms / total * (divergence.factor or 1.0)
    return parts, divergence.of_mean_term(sums / total[:, 0]), kl
