"""The p-values of rows with two possible symbols, each one exact sum, in NumPy.

An outcome is one count, and S is convex in it. So p is two tails of a binomial or hypergeometric
law: the near one from the observed count, and the far one. docs/proofs/batches.md has the proof.
"""

import numpy as np

from jaxbound._core.laws.cells import PROBABILITY, Cells, family_and_order
from jaxbound._core.laws.multinomial import SIMPLE
from jaxbound._core.numerics import Flags, Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM

# Up to so many draws in all, a product of two counts fits int64.
MOST_DRAWS = 2**31
# The search for the far tail bisects after so many secants.
_SECANTS = 3
# A tail is summed until the rest is below this part of it, with so many terms held at once.
_REST, _TERMS_AT_ONCE = 2.0**-32, 2**15


def brackets(
    counts: Floats, weights: Floats, samples: int, statistic: str, tolerance: float
) -> tuple[Floats, Floats]:
    """Bound ln p from below and above, as narrowly as rounding and near ties allow."""
    line, seen = _Line.of(counts, weights, samples, statistic)
    value = line.statistic(seen[None])[0]
    # Every infinite reverse KL ties. Any other S that was cut has no known rank.
    is_cut, doubt = value == LARGEST_TERM, 3 * line.cells.rounding(line.family, line.order, value)
    far, its_value = line.last_reaching(value - doubt, seen)
    is_sure = (its_value > value + doubt) | (far < line.least)
    if line.order == 0:
        is_sure |= is_cut
    if (rows := np.flatnonzero(~is_sure)).size:
        is_sure[rows] = line.of_rows(rows).are_tied(far[rows], seen[rows])

    is_whole = far + 1 == seen
    lower, upper = line.both_tails(np.where(is_whole, -1.0, far), seen)
    lower[is_whole] = upper[is_whole] = 0.0
    if (rows := np.flatnonzero(~is_sure)).size:
        some = line.of_rows(rows)
        plainly_far, _ = some.last_reaching((value + doubt)[rows], seen[rows])
        lower[rows], _ = some.both_tails(plainly_far, seen[rows])
    return lower, upper


class _Line:
    """Rows of two symbols, whose outcomes are the first symbol's counts.

    Attributes:
        least: That symbol's least count.
    """

    def __init__(self, n: Floats, weights: Floats, samples: int, statistic: str) -> None:
        """`weights` has the shape (2, rows)."""
        self.n, self.weights, self._samples, self._name = n, weights, samples, statistic
        # With the rows adjacent in memory, NumPy's loops are long.
        self.cells = Cells.of(n, weights.T, samples)
        self.family, self.order = family_and_order(statistic)
        self.least = n - self.cells.most[:, 1]

    @classmethod
    def of(
        cls, counts: Floats, weights: Floats, samples: int, statistic: str
    ) -> tuple["_Line", Floats]:
        """Put first a symbol whose count is at least its mean. Also return that count."""
        n, common = counts.sum(axis=1), weights.max(axis=1)
        rare = np.where(weights > 0, weights, np.inf).min(axis=1)
        seen = (counts * (weights == rare[:, None])).max(axis=1)
        is_above, both = seen >= rare / (rare + common) * n, np.array([rare, common])
        line = cls(n, np.where(is_above, both, both[::-1]), samples, statistic)
        return line, np.where(is_above, seen, n - seen)

    def of_rows(self, rows: np.ndarray) -> "_Line":
        if rows.size == self.n.size:
            return self
        return _Line(self.n[rows], self.weights.take(rows, axis=1), self._samples, self._name)

    def _outcomes(self, counts: Floats) -> Floats:
        """Turn counts of shape (some, rows) into outcomes of shape (some, rows, 2)."""
        return np.array([counts, self.n - counts]).transpose(1, 2, 0)

    def statistic(self, counts: Floats) -> Floats:
        if self.family == PROBABILITY:
            # The constant that `term` adds changes no rank.
            terms = -self.cells.log_mass(self._outcomes(counts))
        else:
            terms = self.cells.term(self.family, self.order, self._outcomes(counts))
        return np.minimum(terms[..., 0] + terms[..., 1], LARGEST_TERM)

    def last_reaching(self, level: Floats, seen: Floats) -> tuple[Floats, Floats]:
        """Find a count below `seen` whose Ŝ reaches the level, while the next one's does not.

        The next may be `seen`, and the count may be `least` − 1. Also return its Ŝ.
        """
        left, right, found = self.least - 1, seen.copy(), np.zeros(seen.size)
        # The mirror image of the observed count is seldom far off.
        guess = 2 * self.cells.mean[:, 0] - seen + 2.0**-16
        rounds = 0
        while (rows := np.flatnonzero(right - left > 1)).size:
            low, high, line = left[rows], right[rows], self.of_rows(rows)
            aim = guess[rows] if rounds <= _SECANTS else (low + high) / 2
            at = np.fmin(np.fmax(np.floor(aim), low + 1), high - 1)
            here, beside = line.statistic(np.array([at, at + 1]))
            reaches = here >= level[rows]
            both_reach = reaches & (beside >= level[rows]) & (at + 1 < high)
            left[rows] = np.where(reaches, at + both_reach, low)
            right[rows] = np.where(both_reach, high, at + reaches)
            found[rows] = np.where(reaches, np.where(both_reach, beside, here), found[rows])
            with np.errstate(all="ignore"):
                guess[rows] = at + (here - level[rows]) / (here - beside)
            rounds += 1
        return left, found

    def are_tied(self, far: Floats, seen: Floats) -> Flags:
        """Say where two counts are proved to tie: as mirror images, or as two likeliest counts."""
        (first, second), n = self.weights, self.n
        is_mirrored = self._are_in_proportion(far + seen, 2 * n - far - seen)
        if self._name in ("tv", "pearson"):
            return is_mirrored
        is_symmetric = first == second
        if self.cells.size is not None:
            is_symmetric |= first + second == 2 * n
        if self.family != PROBABILITY:
            return is_mirrored & is_symmetric
        # A binomial's ratio is 1 where seen/(n + 1) = p, and an urn's has one more of each ball.
        are_modes = self._are_in_proportion(seen, n + 1 - seen, more=1) & (far + 1 == seen)
        return is_mirrored & is_symmetric | are_modes

    def _are_in_proportion(self, one: Floats, other: Floats, more: int = 0) -> Flags:
        """Say whether these whole numbers are as the weights, or as the pooled counts plus more."""
        (first, second), whole = self.weights, np.array([one, other], np.int64)
        if self.cells.size is not None:
            sizes = self.weights.astype(np.int64) + more
            return whole[0] * sizes[1] == whole[1] * sizes[0]
        # A pmf's ties are those of the simple fraction that its weights round.
        is_near = np.abs(one * (second / first) - other) <= 4 * margins.ROUNDOFF * other
        return is_near & (whole.max(axis=0) <= SIMPLE * np.gcd(*whole))

    def both_tails(self, far: Floats, seen: Floats) -> tuple[Floats, Floats]:
        """Bound ln P{the count is at most `far`, or at least `seen`} from below and above."""
        cells, ends = self.cells, np.array([np.maximum(far, self.least), seen])
        masses = cells.log_mass(self._outcomes(ends))
        normaliser, logs = cells.log_normaliser(), masses[..., 0] + masses[..., 1]
        error = 2 * cells.indexed(np.s_[:, 0]).log_mass_error(normaliser - logs)
        error += (margins.TERM_ERROR + 2 * _REST) + (cells.drift * cells.total)[:, 0]

        # Each tail runs down the counts of one symbol: the far one the first's.
        falling = np.array([np.maximum(far, 0.0) * (far >= self.least), self.n - seen])
        table = falling, self.n - falling, self.weights, self.weights[::-1]
        sums = _tails_over_first_terms(np.reshape(table, (4, -1)), cells.size is not None)
        logs += normaliser + np.log(sums).reshape(2, -1)
        logs[0, far < self.least] = -np.inf
        lower, upper = (np.logaddexp(*(logs + side * error)) for side in (-1, 1))
        return lower, np.minimum(upper, 0.0)


def _tails_over_first_terms(table: Floats, is_urn: bool) -> Floats:
    """Sum the probabilities as one count falls to its least, over the first of them."""
    falling, rising, own, other = table
    factors = [falling, rising + 1]
    factors += [other - rising, own - falling + 1] if is_urn else [other / own]
    state, rows = np.array([np.ones(own.size), np.ones(own.size), *factors]), np.arange(own.size)
    found, done = np.empty(own.size), 0
    while rows.size:
        total, last, down, up, *more = state
        size = min(max(_TERMS_AT_ONCE // rows.size, 8), 64 + 4 * done)
        step = np.arange(done, done + size, dtype=float)[:, None]
        with np.errstate(under="ignore"):
            terms, below = down - step, up + step
            if is_urn:
                terms *= more[0] - step
                below *= more[1] + step
            else:
                terms *= more[0]
            terms /= below
            ratio = terms[-1].copy()
            terms[0] *= last
            _multiply_through(terms)
            total += terms.sum(axis=0)
            last[:] = terms[-1]
            # The ratios fall, so the rest is under a geometric series.
            goes_on = (last * ratio > _REST * total * (1 - ratio)) & (last > 0)
        found[rows], done = total, done + size
        if not goes_on.all():
            rows, state = rows[goes_on], state.compress(goes_on, axis=1)
    return found


def _multiply_through(terms: Floats) -> None:
    """Take running products down the first axis. NumPy's own is slow for many short ones."""
    if terms.shape[1] < 256:
        np.cumprod(terms, axis=0, out=terms)
        return
    for step in range(1, len(terms)):
        terms[step] *= terms[step - 1]
