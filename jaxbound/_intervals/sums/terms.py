"""The functions f of one probability v whose sums are bounded. `xp` is NumPy or `jax.numpy`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import ArrayLike, Floats
from jaxbound._intervals.sums.ball import Ball

TILTS = (-0.9, 1.0)


class Curve(NamedTuple):
    """f(v) = v·(linear + entropic·x + spread·ψ(tilt·x)), where x = ln v − log_reference.

    With spread ≥ 0 and a tilt within `TILTS`, v·f″(v) never falls as v grows.
    """

    linear: Floats
    entropic: Floats
    spread: Floats
    tilt: Floats
    log_reference: Floats

    @classmethod
    def on(cls, ball: Ball, **given: ArrayLike) -> "Curve":
        """Broadcast the given coefficients. The others are 0, as are an impossible symbol's."""
        zeros = dict.fromkeys(cls._fields, 0.0)
        return cls(**{name: np.where(ball.base > 0, c, 0.0) for name, c in (zeros | given).items()})

    def reshaped(self, ball: Ball) -> "Curve":
        """Lay the same coefficients out as this ball is, such as one problem for each row."""
        return Curve(*(field.reshape(ball.base.shape) for field in self))

    def at(self, log_v: Any, psi: Callable[[Any], Any], xp: Any = np) -> tuple[Any, Any, Any, Any]:
        """Return f/v, f′, v·f″, and exp(tilt·x) − 1."""
        x = log_v - self.log_reference
        grown, scale = xp.expm1(self.tilt * x), self.spread * self.tilt
        height = self.linear + self.entropic * x + self.spread * psi(self.tilt * x)
        bend = self.entropic + scale * (grown + self.tilt * (1 + grown))
        return height, height + self.entropic + scale * grown, bend, grown


class Distance(NamedTuple):
    """f(v) = scale·|v − q|."""

    scale: Floats
    q: Floats


Terms = Curve | Distance


class Multipliers(NamedTuple):
    """What the search proposes. None of it is trusted.

    Attributes:
        eta: The price of the ball's t.
        nu: The price of each row's mass.
        touch: For each symbol of a `Curve`, the d at which to draw a tangent.
        peak: For each symbol, the d at which its term of the dual is largest.
    """

    eta: Floats
    nu: Floats
    touch: Floats
    peak: Floats


def displaced(ball: Ball, d: Any, psi: Callable[[Any], Any], xp: Any = np) -> tuple[Any, ...]:
    """Return v, v − p, φ(p; v), and the slope of that in v."""
    v = ball.base * xp.exp(d)
    move = xp.where(ball.seen, ball.base * xp.expm1(d), v)
    deviance = xp.where(ball.seen, ball.base * psi(d), v)
    return v, move, deviance, xp.where(ball.seen, -xp.expm1(-d), 1.0)


def linear_peak(ball: Ball, gain: Any, price: Any, xp: Any = np) -> Any:
    """Return the d at which gain·v − price·φ(p; v) is largest."""
    free = xp.where(ball.seen, -xp.log1p(-gain / price), ball.lo)
    return xp.where(gain >= price, ball.hi, xp.clip(free, ball.lo, ball.hi))
