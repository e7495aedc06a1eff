"""A divergence of one problem, between the ξ that users see and the S that the routes bound."""

import math

from jaxbound._bracket.chooser import ROUTES
from jaxbound._core.laws.divergences import ABSOLUTE, KL, Divergence
from jaxbound._core.laws.model import PAST_THE_TOP, Altered, Model
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.laws.statistics import NullStatistic, statistic_of
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._radius.closed_forms import least_log_tail
from jaxbound._radius.methods import Method


class Measure(Altered):
    """The statistic as a search sees it. S/scale is the mean term, which `Divergence` turns to ξ.

    Attributes:
        least: The share of the rarest symbol.
        top: No route is asked about a larger S.
    """

    def __init__(self, name: str, w: Floats, n: float) -> None:
        self.divergence, self.law = Divergence.named(name), Multinomial.of(w, int(n))
        self.model = Model(self.law, statistic := statistic_of(name, self.law))
        super().__init__(statistic)
        self.scale = statistic.scale / 2 if self.divergence.family == ABSOLUTE else self.law.n
        self.least = min(self.law.weights) / self.law.total
        self.top = min(statistic.finite_top * PAST_THE_TOP, LARGEST_TERM / 2)

    def routes(self, method: Method) -> tuple[str, ...]:
        """Where the coupling does not apply, "auto" has the other routes for large means."""
        if self.divergence.family == KL:
            return method.routes
        return tuple(ROUTES) if method.name == "auto" else method.routes

    def past_rounding(self, value: float, times: int) -> float:
        """Also pass the rounding of the shares. The result is negative if it passes 0."""
        factor = 1 + times * margins.STATISTIC_MARGIN
        slip = times * (self.law.k + 8) * margins.NORMALISING_ERROR
        if self.divergence.family == ABSOLUTE:
            return value * factor + slip
        root = math.sqrt(value) * factor + slip
        return root * abs(root)

    def xi_at(self, t: float, times: int = 0) -> float:
        """Turn S into the divergence, moved by so many roundings."""
        value = max(self.past_rounding(t / self.scale, times), 0.0)
        return float(self.divergence.of_mean_term(value, (times > 0) - (times < 0)))

    def t_at(self, xi: float) -> float:
        return self.scale * float(self.divergence.mean_term(xi))

    def rough_level(self, t: float) -> float:
        return self.model.statistic.rough_level(t)

    def ceiling(self, t: float) -> tuple[float, str]:
        """Bound ln P{S ≥ t} in closed form, and name the method."""

        def of_kl(t: float) -> tuple[float, str]:
            return least_log_tail(self.law.k, self.law.n, t)

        statistic = self.model.statistic
        return statistic.ceiling(t, of_kl) if isinstance(statistic, NullStatistic) else of_kl(t)
