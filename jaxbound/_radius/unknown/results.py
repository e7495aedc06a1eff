"""What the radii for an unknown pmf return."""

import dataclasses

from jaxbound._core.numerics import Floats, Texts
from jaxbound._core.result import Result


@dataclasses.dataclass(frozen=True, eq=False)
class JointResult(Result):
    """A bound P{Σ N_i·D(ŵ_i‖w_i) > t} ≤ δ for independent multinomials, whatever their pmfs are.

    Attributes:
        t: The bound on the sum, in nats.
        status: "ok".
    """

    t: Floats
    status: Texts | str


@dataclasses.dataclass(frozen=True, eq=False)
class ConfidenceResult(Result):
    """A radius from the counts, such that D(ŵ‖w) ≤ xi with a probability of at least 1 − δ.

    Attributes:
        xi: The radius, in nats.
        method: What proved it: "coupling", "poisson_tuned", or a method of `uniform_radius`.
        status: "ok", or "no_draws" for a row with none, whose `xi` is infinite and `method` empty.
    """

    xi: Floats
    method: Texts | str
    status: Texts | str
