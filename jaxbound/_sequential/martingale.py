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
        self.test, self.counts, self.alarm = test, np.zeros(test.live.size), False
        self._live_place = np.cumsum(test.live) - 1

    def take(self, draws: Counts) -> Floats:
        """Count these places of symbols, as far as any alarm. Return about ln E after each."""
        possible = self.test.live[draws]
        end = draws.size if possible.all() else int(possible.argmin())
        path, error = self._path(self._live_place[draws[:end]])
        path, done = np.append(path, np.inf) if end < draws.size else path, 0
        is_near = np.maximum(path, 0) >= -math.log(self.test.delta) - error
        for near in np.flatnonzero(is_near).tolist():
            self._count(draws[done : near + 1])
            path[near], done = self.test.log_e_value(self.counts[None])[0], near + 1
            if p_value_of(path[near]) <= self.test.delta:
                self.alarm = True
                return path[:done]
        self._count(draws[done:])
        return path

    def _count(self, draws: Counts) -> None:
        self.counts += np.bincount(draws, minlength=self.counts.size)

    def _path(self, draws: Counts) -> tuple[Floats, float]:
        """A draw of y multiplies each prior's E by (α_y + n_y)/((Σα + N)·w_y)."""
        mixture, counts = self.test.mixture, self.counts[self.test.live]
        start, errors = mixture.log_terms(counts[None])
        seen, n = counts[draws] + _earlier_equals(draws), counts.sum() + np.arange(draws.size)
        steps = mixture.alpha.take(draws, axis=1) + seen
        # The product of these two may underflow.
        steps /= mixture.totals[:, None] + n
        steps /= mixture.w[draws]
        terms = np.cumsum(np.log(steps, out=steps), axis=1, out=steps)
        terms += start
        return log_sum(terms), _RUNNING_ERROR + float(errors.max())


def _earlier_equals(draws: Counts) -> Counts:
    """Say how often each value has come before."""
    # NumPy sorts short integers in linear time.
    order = np.argsort(draws.astype(np.min_scalar_type(draws.max(initial=0))), kind="stable")
    sizes, earlier = np.bincount(draws), np.empty_like(draws)
    earlier[order] = np.arange(draws.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return earlier
