"""The sequential test, of a batch of looks or of a stream that comes in pieces."""

import math

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._sequential.dirichlet import Mixture, as_shares, log_sum, p_value_of
from jaxbound._sequential.mixture import tuned_mixture

# Far above the error of a running sum of ln E over one piece of a stream.
_RUNNING_ERROR = 1e-5


class SequentialTest:
    """The test of one pmf, whose weights may be 0. Nothing that it sees changes its mixture."""

    def __init__(
        self, weights: Floats, delta: float, horizon: float | None, prior: Floats | None = None
    ) -> None:
        self.live, self.delta = weights > 0, delta
        if prior is None:
            self.mixture = tuned_mixture(weights[self.live], delta, horizon)
        else:
            w = as_shares(weights[self.live])
            self.mixture = Mixture(w, prior[None, self.live], np.ones(1))

    def log_e_value(self, counts: Floats) -> Floats:
        """Bound ln E from below for each row. An impossible symbol makes it infinite."""
        if self.live.all():
            return self.mixture.log_e_value(counts)
        ruled_out = counts[:, ~self.live].any(axis=1)
        return np.where(ruled_out, np.inf, self.mixture.log_e_value(counts[:, self.live]))


class Martingale:
    """The test after every draw of a stream, at a cost for each that does not grow with k.

    A running sum finds the draws that come near the threshold, and the test decides those.
    """

    def __init__(self, test: SequentialTest) -> None:
        self.test, self._live_place = test, np.cumsum(test.live) - 1
        # A draw of y adds at most ln(1/w_y) to ln E.
        self._most_gains = np.full(test.live.size, np.inf)
        self._most_gains[test.live] = -np.log(test.mixture.w)
        # Some counts, and the most that ln E can be at them.
        self._known, self._ceiling = np.zeros(test.live.size), _RUNNING_ERROR

    def first_alarm(self, counts: Floats, draws: Counts) -> tuple[int, float] | None:
        """Say after how many of these further draws the test alarms, and with what p-value."""
        level = -math.log(self.test.delta)
        after = counts + np.bincount(draws, minlength=counts.size)
        # This spares most of the calls that bring only a draw or two.
        more = after - self._known
        most = self._ceiling + more[more > 0] @ self._most_gains[more > 0]
        if max(most, 0) < level and np.all(counts >= self._known):
            return None
        possible = self.test.live[draws]
        end = draws.size if possible.all() else int(possible.argmin())
        path, error = self._path(counts[self.test.live], self._live_place[draws[:end]])
        for size in (np.flatnonzero(np.maximum(path, 0) >= level - error) + 1).tolist():
            totals = counts + np.bincount(draws[:size], minlength=counts.size)
            if (p_value := p_value_of(self.test.log_e_value(totals[None]))[0]) <= self.test.delta:
                return size, float(p_value)
        if end < draws.size:
            return end + 1, 0.0
        self._known, self._ceiling = after, path[-1] + 2 * error
        return None

    def _path(self, counts: Floats, draws: Counts) -> tuple[Floats, float]:
        """A draw of y multiplies each prior's E by (α_y + n_y)/((Σα + N)·w_y)."""
        mixture = self.test.mixture
        start, errors = mixture.log_terms(counts[None])
        seen, n = counts[draws] + _earlier_equals(draws), counts.sum() + np.arange(draws.size)
        steps = mixture.alpha.take(draws, axis=1) + seen
        # The product of these two may underflow.
        steps /= mixture.totals[:, None] + n
        steps /= mixture.w[draws]
        terms = np.cumsum(np.log(steps, out=steps), axis=1, out=steps)
        terms += start
        # The sum is taken only where its largest term leaves room for an alarm, and at the end.
        path = terms.max(axis=0) + math.log(len(terms))
        is_high = path >= -math.log(self.test.delta) - 1
        is_high[-1:] = True
        path[is_high] = log_sum(terms[:, is_high])
        return path, _RUNNING_ERROR + float(errors.max())


def _earlier_equals(draws: Counts) -> Counts:
    """Say how often each value has come before."""
    # NumPy sorts short integers in linear time.
    order = np.argsort(draws.astype(np.min_scalar_type(draws.max(initial=0))), kind="stable")
    sizes, earlier = np.bincount(draws), np.empty_like(draws)
    earlier[order] = np.arange(draws.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return earlier
