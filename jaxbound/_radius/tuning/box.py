"""The bounding box: a range of counts for each symbol, and the risk of leaving it.

Arrays of shape (2, k) hold the lower sides, then the upper ones. A lower side is the upper
side of the count of all other symbols, so one formula serves both.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxbound._core.numerics import divergence, rough
from jaxbound._core.numerics.margins import HARDENING_MARGIN
from jaxbound._radius.tuning.problem import Problem

_NEWTON_STEPS = 5
# A real side is moved out by about what rounding it will add.
_EXPECTED_ROUNDING = 0.3
# A side that needs no risk starts with e^-20 of the share of one that does.
_FREE_SIDE_LOGIT = -20.0


class BoxParams(NamedTuple):
    """How the risk δ is spent.

    Attributes:
        rho_logit: The logit of ϱ. The box may spend (1 − ϱ)·δ.
        side_logits: The logits of each side's part of that.
    """

    rho_logit: Float[Array, ""]
    side_logits: Float[Array, "2 k"]


class Box(NamedTuple):
    """The counts lo ≤ n_y ≤ hi."""

    lo: Float[Array, " k"]
    hi: Float[Array, " k"]


class NearBox(NamedTuple):
    """A box whose sides are counted from `Problem.origin`."""

    lo: Float[Array, " k"]
    hi: Float[Array, " k"]

    def counts(self, problem: Problem) -> Box:
        return Box(problem.origin + self.lo, problem.origin + self.hi)


class _BoxSides(NamedTuple):
    """The binomial count that each side of a box bounds from above.

    Attributes:
        mean: The mean of the count that grows towards each side.
    """

    n: Array
    mean: Array
    rest: Array


def _sides(problem: Problem) -> _BoxSides:
    mean, rest = problem.mean, problem.rest
    return _BoxSides(problem.n, jnp.stack([rest, mean]), jnp.stack([mean, rest]))


def _log_tail_factor(sides: _BoxSides, count: Array, left: Array, gap: Array) -> Array:
    """Bound ln(P{X ≥ count}/its halfspace bound), where left = N − count and gap = count − mean.

    X is binomial. This is Stirling's factor for P{X = count}, times a geometric series for the
    terms beyond. docs/proofs/mathematics.md has the proof.
    """
    n, _, rest = sides
    q = rest / n
    stirling = (math.tau * n + 1.2) / ((math.tau * count + 1) * (math.tau * left + 1))
    # As one quotient, this would have a gradient that overflows when q is tiny.
    return jnp.log(jnp.sqrt(stirling) * (count + 1) * q) - jnp.log(gap + q)


@jax.jit
def proved_log_rho(box: Box, problem: Problem) -> Array:
    """Bound ln(1 − δ_bb/δ) from below, or return −∞ if the box is unsound or spends all of δ."""
    lo, hi = box
    sides = _sides(problem)
    n, mean, rest = sides
    error = 2 * problem.mean_error
    outside = jnp.stack([n - lo + 1, hi + 1])
    count = jnp.minimum(outside, n)
    left = n - count
    # The least that count − mean can be, from whichever mean is known more finely.
    gap = jnp.maximum(count - mean * (1 + error), rest * (1 - error) - left)
    drift = error * (jnp.abs(count - mean) + jnp.abs(left - rest))
    log_factor = _log_tail_factor(sides, count, left, jnp.maximum(gap, 0.0))
    log_tail = log_factor - divergence.deviance(count, mean) - divergence.deviance(left, rest)
    log_tail += drift + 2 * error + HARDENING_MARGIN * (jnp.abs(log_tail) + 100)
    # The bound holds only beyond the mean. On its near side, the tail may be everything.
    log_tail = jnp.where(gap >= 0, log_tail, 0.0)
    parts = jnp.exp(log_tail - problem.log_delta * (1 + HARDENING_MARGIN))
    parts = jnp.where(outside > n, 0.0, parts)
    rho = 1 - problem.total(parts[0] + parts[1]) * (1 + HARDENING_MARGIN) - HARDENING_MARGIN

    whole = (lo == jnp.floor(lo)) & (hi == jnp.floor(hi))
    sound = whole & (lo >= 0) & (lo <= hi) & (hi <= n) & ((problem.k > 1) | (hi == n))
    proved = jnp.all(sound | ~problem.live) & (rho > 0)
    return jnp.where(proved, jnp.log(rho), -jnp.inf)


def _rough_reach(sides: _BoxSides, level: Array) -> Array:
    """Guess how far from its mean each side's tail is exp(−level): a normal's reach, and skew."""
    n, mean, rest = sides
    p, q = mean / n, rest / n
    skew = q * level / (3 + 0.6 * jnp.log1p(level / mean)) - p * jnp.minimum(level, rest) / 3
    return jnp.sqrt(2 * level * mean * q) + skew


def rough_box(problem: Problem, level: Array) -> NearBox:
    """Guess, in closed form, the box whose sides each spend exp(−level)."""
    below, above = _rough_reach(_sides(problem), level)
    lo = jnp.maximum(jnp.floor(problem.offset - below), -problem.origin)
    return NearBox(lo, jnp.minimum(jnp.ceil(problem.offset + above), problem.headroom))


def _end_level(sides: _BoxSides) -> Array:
    """Return −ln P{X = N}."""
    return rough.rough_deviance(sides.rest, sides.mean) + sides.rest


def _excess(sides: _BoxSides, level: Array, gap: Array) -> Array:
    """Return level + ln(tail), for the tail at a real distance from the mean."""
    _, mean, rest = sides
    log_factor = _log_tail_factor(sides, mean + gap, rest - gap, gap)
    return level + log_factor - rough.rough_deviance(gap, mean) - rough.rough_deviance(-gap, rest)


def _slope(sides: _BoxSides, gap: Array) -> Array:
    """Return −(ln tail)′ at a real distance from the mean, kept positive."""
    n, mean, rest = sides
    count, left = mean + gap, rest - gap
    rate = rough.rough_log_ratio(gap, mean) - rough.rough_log_ratio(-gap, rest)
    series = 1 / (gap + rest / n) - 1 / (count + 1)
    stirling = 0.5 / (count + 1 / math.tau) - 0.5 / (left + 1 / math.tau)
    return jnp.maximum(rate + series + stirling, rate / 2)


@jax.custom_jvp
@jax.jit
def _reach(sides: _BoxSides, level: Array) -> tuple[Array, Array]:
    """Solve for the real distance at which each tail is exp(−level). Also return the slope."""

    def newton(_: int, gap: Array) -> Array:
        step = _excess(sides, level, gap) / _slope(sides, gap)
        return jnp.clip(gap + step, gap / 64, sides.rest * (1 - 1e-6))

    guess = jnp.minimum(_rough_reach(sides, level), 0.9 * sides.rest)
    gap = jax.lax.fori_loop(0, _NEWTON_STEPS, newton, guess)
    return gap, _slope(sides, gap)


@_reach.defjvp
def _implicit_reach(
    primals: tuple[_BoxSides, Array], tangents: tuple[_BoxSides, Array]
) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    gap, slope = _reach(*primals)
    _, change = jax.jvp(lambda sides, level: _excess(sides, level, gap), primals, tangents)
    return (gap, slope), (change / slope, jnp.zeros_like(slope))


def _log_shares(params: BoxParams, problem: Problem) -> Array:
    """Return ln of the part of δ that each side may spend."""
    logits = params.side_logits
    log_total = jnp.log(problem.total(jnp.sum(jnp.exp(logits), axis=0)))
    shares = jnp.where(problem.live[None], logits - log_total, 0.0)
    return shares + jax.nn.log_sigmoid(-params.rho_logit)


def even_level(problem: Problem, rho_logit: Array) -> Array:
    """Return ln(2k/δ_bb): each of 2k sides spends exp(−that) if they share (1 − ϱ)·δ evenly."""
    return jnp.log(2 * problem.k) - jax.nn.log_sigmoid(-rho_logit) - problem.log_delta


def initial_box_params(problem: Problem, rho_logit: Array) -> BoxParams:
    """Split (1 − ϱ)·δ evenly among the sides that can use it."""
    free = even_level(problem, rho_logit) > _end_level(_sides(problem)) + 1
    return BoxParams(rho_logit, jnp.where(free, _FREE_SIDE_LOGIT, 0.0))


@jax.jit
def place_box(params: BoxParams, problem: Problem, whole: Array) -> tuple[NearBox, Array]:
    """Put each side where it spends its share of the risk. Also return ln ϱ.

    With `whole` false the sides are real, and smooth in the parameters. With it true they are
    rounded outwards, and ϱ takes back an estimate of the risk that they no longer spend.
    """
    log_shares = _log_shares(params, problem)
    sides, level = _sides(problem), -problem.log_delta - log_shares
    reach, slope = _reach(sides, level)
    # Where even X = N is too likely, the side slides off the end and becomes free.
    beyond = level - _end_level(sides)
    reach = jnp.where(beyond > 0, sides.rest + jnp.minimum(beyond, 1.0), reach)
    # Each side's first count outside the box, with the lower ones negated.
    outside = reach + jnp.stack([-problem.offset, problem.offset])
    rounded = jnp.ceil(outside)
    last = jnp.where(whole, rounded, outside + _EXPECTED_ROUNDING) - 1
    lo = jnp.clip(-last[0], -problem.origin, problem.headroom)
    box = NearBox(lo, jnp.clip(last[1], lo, problem.headroom))

    free = rounded > jnp.stack([problem.origin, problem.headroom])
    spent = jnp.where(free, 0.0, jnp.exp(log_shares - slope * (rounded - outside)))
    left = jax.lax.stop_gradient(jnp.log1p(-problem.total(spent[0] + spent[1])))
    return box, jnp.where(whole, left, jax.nn.log_sigmoid(params.rho_logit))
