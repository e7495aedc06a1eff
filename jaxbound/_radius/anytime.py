"""A radius that holds at every N at once. docs/proofs/anytime.md has the proof."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound import _data
from jaxbound._core.chernoff import least_threshold
from jaxbound._core.errors import InputError
from jaxbound._core.laws import poisson_moments, uniform_moments
from jaxbound._core.numerics import Counts, Floats, Texts, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._execution.rows import distinct_rows
from jaxbound._radius.epochs import Epochs, rounded_problem, tuned_epochs
from jaxbound._radius.methods import Method, methods_of, uniform_bounds

# Of Guo & Richardson's series. Where it needs more, a tangent is nearly as good.
_TERMS = 256


class Looks(NamedTuple):
    """The wish for an answer that holds at every N, and the N at which it should be tightest."""

    horizon: float | None

    def epochs(self, k: float, level: float) -> Epochs:
        """Return the epochs, which depend only on k, the level ln(1/δ) and the horizon."""
        return tuned_epochs(
            *map(float, rounded_problem(np.array(k), np.array(level))), self.horizon
        )

    def radii(
        self,
        k: Counts | Floats | float,
        n: Floats,
        level: Floats | float,
        method: str = "auto",
        w: Floats | None = None,
    ) -> tuple[Floats, Texts]:
        """Return ξ and its method's name, for checked rows that have draws.

        Args:
            level: ln(1/δ).
            w: Each row's weights, if they are known. k then counts the positive ones.
        """
        sizes, levels = (np.full(n.size, each, np.float64) for each in (k, level))
        rounded = rounded_problem(sizes, levels)
        problems, which = np.unique(rounded[0] + 1j * rounded[1], return_inverse=True)
        starts = np.empty(n.size)
        for index, problem in enumerate(problems.tolist()):
            epochs, at = tuned_epochs(problem.real, problem.imag, self.horizon), which == index
            epoch = np.searchsorted(epochs.starts, n[at], side="right") - 1
            starts[at], levels[at] = epochs.starts[epoch], levels[at] + epochs.costs[epoch]

        # The rows of one epoch share their answer.
        rows = np.column_stack([sizes, starts, levels])
        if w is not None:
            rows = np.column_stack([rows, w])
        first, row = distinct_rows(rows)
        usable = {
            name: functools.partial(_radii, bound.log_moments)
            for name, bound in uniform_bounds().items()
            if bound.log_moments and method in ("auto", name)
        }
        width = _TERMS + rows.shape[1]
        radii = np.array([in_blocks(each, width, rows[first]) for each in usable.values()])
        return radii.min(axis=0)[row], np.array([*usable], object)[radii.argmin(axis=0)][row]


def given_looks(looks: Looks | None) -> dict[str, Any]:
    """Return what a result says of them, which for one look is nothing."""
    return {} if looks is None else {"anytime": True, "horizon": looks.horizon}


def checked_looks(anytime: Any, horizon: Any) -> Looks | None:
    """Return None for one look, at an N that is fixed in advance."""
    if not isinstance(anytime, bool | np.bool_):
        raise InputError(f"anytime must be True or False, not {anytime!r}")
    if horizon is not None and not anytime:
        raise InputError("a horizon needs anytime: it is the N at which that answer is tightest")
    return Looks(_data.checked_horizon(horizon)) if anytime else None


def checked_method(name: Any, question: str, looks: Looks | None) -> Method:
    usable = methods_of(question if looks is None else "anytime")
    if looks is not None and isinstance(name, str) and name in methods_of("radius").keys() - usable:
        raise InputError(
            f"the method {name!r} is for one N that is fixed in advance; "
            f"with anytime, it must be one of {', '.join(usable)}"
        )
    return _data.checked_method(name, usable)


def _radii(log_moments: Callable[..., Floats], rows: Floats) -> Floats:
    """Return ξ for rows of k, an epoch's start and its ln(1/δ_j), and then any weights."""
    (k, n, level), w = rows.T[:3], rows[:, 3:]
    with np.errstate(under="ignore"):
        moments = log_moments(np.maximum(k, 2), n, w if w.size else None)
    return np.where(k > 1, least_threshold(moments, level, uniform_moments.TILTS) / n, 0.0)


# The methods' `log_moments`.
def poisson(k: Floats, n: Floats, w: Floats | None) -> Floats:
    moments = poisson_moments.log_moments(k, n)
    if w is not None:
        moments = np.minimum(moments, poisson_moments.known_log_moments(w, n))
    return np.c_[moments, np.full(n.size, np.inf)]


def guo_richardson(k: Floats, n: Floats, w: Floats | None) -> Floats:
    return uniform_moments.log_g(k, n, _TERMS)


def agrawal(k: Floats, n: Floats, w: Floats | None) -> Floats:
    each = -np.log1p(-poisson_moments.TILTS) * (1 + margins.PUBLISHED_MARGIN)
    return np.outer(k - 1, np.append(each, np.inf))
