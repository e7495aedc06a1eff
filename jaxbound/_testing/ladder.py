"""The default test of a sparse alphabet: several poolings, the rungs, that share the risk.

docs/proofs/testing.md has the proof. The rungs depend only on the weights and N, and never on a
place.
"""

import collections
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_TESTED_SYMBOLS
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.blocks import in_blocks, row_sums
from jaxbound._core.numerics.log_space import exp_down, exp_up
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, distinct_rows
from jaxbound._radius.methods import Options
from jaxbound._testing.null_model import NullOf
from jaxbound._testing.p_values import PValues

# There is a ladder where at least so many symbols each expect less than one draw.
FEWEST_SPARSE = 32
FEW_DRAWS = 5
# The parts of the risk, before they are scaled to sum to 1 over the rungs that there are.
_PARTS = {"16ths": 5, "256ths": 3, "groups of 5 draws": 2, "collisions": 6, "symbols": 4}


class Rung(NamedTuple):
    """One pooling of the symbols, and its test.

    Attributes:
        order: The symbols' places, from the commonest to the rarest.
        starts: Where each group begins in that order.
    """

    name: str
    share: float
    order: Counts
    starts: Counts

    @property
    def statistic(self) -> str:
        return "collisions" if self.name == "collisions" else "kl"

    def counts(self, rows: Counts) -> Counts:
        return np.add.reduceat(rows[:, self.order], self.starts, axis=1)

    def weights(self, w: Floats) -> Floats:
        """Return each group's weight, rounded once."""
        values, ends = w[self.order].tolist(), [*self.starts.tolist(), w.size]
        return np.array([math.fsum(values[a:b]) for a, b in itertools.pairwise(ends)])

    def slack(self, n: Any) -> Any:
        """Bound what rounding the groups' weights does to the logarithm of any probability."""
        roundings = 0 if self.name == "symbols" else 4
        return roundings * margins.ROUNDOFF * n + margins.HARDENING_MARGIN


def rungs_of(w: Floats, n: float, statistic: str | None = None) -> list[Rung]:
    """Return the rungs, which end with the symbols themselves. A plain test has none."""
    if statistic not in (None, "ladder") or n == 0:
        return []
    total = math.fsum(w.tolist())
    counted = (w > 0) & ((w / total * n < 1) | (statistic == "ladder"))
    if np.count_nonzero(counted) < FEWEST_SPARSE:
        return []
    order = np.argsort(-w, kind="stable")
    ranked = w[order]
    mean, live = ranked / total * n, int(np.count_nonzero(w))
    # Symbols of equal weight are never parted, since the data may have chosen their order.
    kinds = np.flatnonzero(np.diff(ranked[:live], prepend=np.inf))
    before = (np.cumsum(mean) - mean)[kinds]
    impossible = np.arange(live, w.size)[:1]

    found: dict[str, Counts] = {}
    for name, size in (("16ths", n / 16), ("256ths", n / 256), ("groups of 5 draws", FEW_DRAWS)):
        size = max(size, FEW_DRAWS)
        single = int(np.count_nonzero(mean >= size))
        pooled = kinds >= single
        group = np.floor((before[pooled] - before[pooled][:1]) / size)
        starts = np.append(np.arange(single), kinds[pooled][np.diff(group, prepend=-1) > 0])
        is_new = not any(np.array_equal(starts, each) for each in found.values())
        if is_new and 1 < starts.size < live:
            found[name] = starts
    # The common symbols are one, since their noise would hide the rare ones' collisions.
    common = max(int(np.count_nonzero(mean >= FEW_DRAWS)), 1)
    if common < live:
        found["collisions"] = np.append(0, np.arange(common, live))
    if not found:
        return []
    found["symbols"] = np.arange(live)
    whole = sum(map(_PARTS.__getitem__, found)) * (1 + margins.SHARE_MARGIN)
    return [
        Rung(name, _PARTS[name] / whole, order, np.append(starts, impossible))
        for name, starts in found.items()
    ]


def tested(
    counts: Counts,
    weights: Floats,
    which: Counts,
    delta: Floats,
    null_of: NullOf,
    statistic: str | None,
    options: Options,
    samples: int | None,
) -> tuple[Fields, Floats]:
    """Return the fields of a test's result, and each row's Σφ/N. Row i has weights[which[i]].

    With no `statistic`, a sparse row climbs the ladder, and any other has the test of "kl".
    `samples` says that the null is that of one sample or of two, which the quick methods know.
    """
    is_long = weights.shape[1] > MAX_TESTED_SYMBOLS
    if is_long and (k := np.count_nonzero(weights, axis=1).max()) > MAX_TESTED_SYMBOLS:
        raise InputError(
            f"a test takes at most {MAX_TESTED_SYMBOLS:,} symbols that have weight, not {k:,}"
        )
    ladders = _ladders(weights, which, counts, statistic)
    risks, climbed, is_plain = delta.copy() if ladders else delta, [], np.ones(len(counts), bool)
    for rows, w, rungs in ladders:
        is_plain[rows] = False
        results, alarmed = [], np.zeros(rows.size, bool)
        for rung in rungs[:-1]:
            # A risk of 1 leaves no doubt, so no more effort is spent where a rung has alarmed.
            risk = np.where(alarmed, 1.0, delta[rows] * rung.share)
            batch = PValues(
                rung.counts(counts[rows]), rung.weights(w)[None], np.zeros_like(rows), risk
            )
            batch.solve(null_of, rung.statistic, options._replace(advance=lambda count: None))
            results.append(batch.fields())
            alarmed |= results[-1]["alarm"]
        risks[rows] = np.where(alarmed, 1.0, delta[rows] * rungs[-1].share)
        climbed.append(results)

    batch = PValues(counts, weights, which, risks)
    if samples:
        batch.offer(is_plain, samples, plain_statistic(statistic), options)
    batch.solve(null_of, plain_statistic(statistic), options)
    fields = batch.fields() | {"rung": np.array([""], object).repeat(len(counts))}
    for (rows, _, rungs), results in zip(ladders, climbed, strict=True):
        results.append({name: values[rows] for name, values in fields.items()})
        slack = np.array([rung.slack(counts[rows].sum(axis=1)) for rung in rungs])
        for name, values in _least(rungs, results, delta[rows], slack, options.tolerance).items():
            fields[name][rows] = values
    return fields, batch.kl


def _ladders(
    weights: Floats, which: Counts, counts: Counts, statistic: str | None
) -> list[tuple[Counts, Floats, list[Rung]]]:
    """Return the rows of each law that has a ladder, with its weights and its rungs."""
    if weights.shape[1] < FEWEST_SPARSE or statistic not in (None, "ladder"):
        return []

    def sparse_symbols(which: Any, n: Any) -> Any:
        """Count them generously, since `rungs_of` decides."""
        w = weights[which]
        is_sparse = w / np.maximum(w.sum(axis=1, keepdims=True), 1e-300) * n[:, None] < 1.001
        return row_sums((w > 0) & (is_sparse | (statistic == "ladder")))

    n, alike = row_sums(counts), collections.defaultdict(list)
    with np.errstate(under="ignore"):
        sparse = in_blocks(sparse_symbols, weights.shape[1], which, n)  # type: ignore[arg-type]
    if not (some := np.flatnonzero(sparse >= FEWEST_SPARSE)).size:
        return []
    used, place = np.unique(which[some], return_inverse=True)
    distinct = distinct_rows(weights[used])[1][place]
    for row, *law in zip(some.tolist(), distinct.tolist(), n[some].tolist(), strict=True):
        alike[tuple(law)].append(row)
    laws = ((np.array(rows), weights[which[rows[0]]], size) for (_, size), rows in alike.items())
    return [(rows, w, rungs) for rows, w, size in laws if (rungs := rungs_of(w, size, statistic))]


def _least(
    rungs: list[Rung], results: list[Fields], delta: Floats, slack: Floats, tolerance: float
) -> Fields:
    """Bracket the least of the rungs' p-values, each over its share."""
    upper, lower, status, method = (
        np.array([each[name] for each in results])
        for name in ("log_p_value", "log_p_lower", "status", "method")
    )
    prices = -np.log([[rung.share] for rung in rungs])
    upper = upper * (1 - margins.LOG_MARGIN) + prices + slack
    lower = lower * (1 + margins.LOG_MARGIN) + prices - slack
    best, rows = upper.argmin(axis=0), np.arange(delta.size)
    log_upper, log_lower = (np.minimum(each.min(axis=0), 0.0) for each in (upper, lower))
    p_value = exp_up(log_upper)
    alarm = p_value <= delta
    # Only a rung that may be the least can leave the bracket wide.
    may_be_least = lower < log_upper + math.log1p(-min(tolerance, 0.999))
    is_wide = np.any(((status != Status.OK) | (2 * slack > tolerance)) & may_be_least, axis=0)
    only_rounding_parts = upper - 2 * slack <= np.log(delta)
    is_undecided = ~alarm & np.any((status == Status.UNDECIDED) | only_rounding_parts, axis=0)
    ended = np.where(is_undecided, Status.UNDECIDED, np.where(is_wide, Status.WIDE, Status.OK))
    return {
        "p_value": p_value,
        "p_lower": exp_down(log_lower),
        "log_p_value": log_upper,
        "log_p_lower": log_lower,
        "alarm": alarm,
        "method": method[best, rows],
        "status": ended.astype(object),
        "rung": np.array([rung.name for rung in rungs], object)[best],
    }
