"""What `jaxbound.verify` returns."""

import dataclasses
from collections.abc import Sequence

from jaxbound._core.result import Result
from jaxbound._core.status import Status
from jaxbound._core.text import Report, rounded_up


@dataclasses.dataclass(frozen=True)
class Verdict(Result):
    """Whether a certificate proves its claim. Its truth value is `valid`.

    Attributes:
        valid: Whether P{D(ŵ‖w) > xi} ≤ delta is proved.
        reason: The name of the check that failed, a colon, and what was wrong. Empty if valid.
        xi: The radius claimed.
        k: The number of symbols with a positive weight.
        n: The number of draws claimed.
        delta: The risk claimed.
    """

    valid: bool
    reason: str
    xi: float
    k: int
    n: int
    delta: float

    _HEADING = ()

    @property
    def status(self) -> str:
        """Either "ok" or "unproved"."""
        return str(Status.OK if self.valid else Status.UNPROVED)

    def __bool__(self) -> bool:
        return self.valid

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        problem = f"k = {self.k}, N = {self.n}"
        if self.valid:
            claim = f"P{{D(ŵ‖w) > {rounded_up(self.xi)}}} ≤ {self.delta}"
            return [*notes, f"Proved: {claim} ({problem})"]
        claim = f"ξ = {self.xi} at δ = {self.delta} ({problem})"
        return [*notes, f"NOT proved: {claim}", f"The check that failed is {self.reason}."]
