"""What the intervals for entropy and its kin return."""

import dataclasses

import numpy as np

from jaxbound._core.numerics import Floats, Texts
from jaxbound._core.result import Result
from jaxbound._core.status import Status


@dataclasses.dataclass(frozen=True, eq=False)
class QuantityResult(Result):
    """An interval that holds a function of an unknown pmf with a probability of at least 1 − δ.

    Attributes:
        lower: Its lower end. Every quantity but the total variation is in nats.
        upper: Its upper end.
        estimate: The quantity at the empirical pmf, which proves nothing. It is NaN with no draws.
        t: The bound on N·D(ŵ‖w) that the interval rests on, summed over a channel's rows. It is
            infinite where no ball was needed.
        ball_delta: The part of δ that went to KL balls. The rest went to halfspaces.
        status: "ok", or "no_draws" for a row of a batch that has none, and the widest interval.
        inputs: Of a capacity: a pmf on the rows whose information is at least `lower`, whenever
            the interval's balls hold. It is None for the other quantities.
    """

    lower: Floats
    upper: Floats
    estimate: Floats
    t: Floats
    ball_delta: Floats
    status: Texts | str
    inputs: Floats | None = None

    def _columns(self) -> dict[str, object]:
        return {name: each for name, each in super()._columns().items() if name != "inputs"}


@dataclasses.dataclass(frozen=True, eq=False)
class IntervalResult(Result):
    """An interval that holds Σ w_y·f_y with a probability of at least 1 − δ.

    Attributes:
        lower: Its lower end.
        upper: Its upper end.
        mean: Σ ŵ_y·f_y, which is an estimate.
        xi: The radius that the method allows.
    """

    lower: Floats
    upper: Floats
    mean: Floats
    xi: Floats

    @property
    def status(self) -> Texts | str:
        """Either "ok", or "no_draws" for a row with none, whose `mean` is NaN."""
        return np.where(np.isnan(self.mean), Status.NO_DRAWS, Status.OK).astype(object)[()]
