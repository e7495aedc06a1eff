"""The best bounds so far on one p-value."""

import math

from jaxbound._bracket.sharing import far_stretch


class Bracket:
    """Bounds on ln p, and the method that proved the upper one."""

    def __init__(self, tolerance: float, lower: float = -math.inf) -> None:
        self.tolerance, self.lower, self.upper, self.method = tolerance, lower, 0.0, ""

    def narrow(self, method: str, lower: float, upper: float) -> None:
        if upper < self.upper or self.upper == 0:
            self.upper, self.method = min(0.0, upper), method
        self.lower = max(self.lower, lower)
        if self.lower > self.upper:
            raise ArithmeticError("two routes' bounds on one p-value disagree")

    @property
    def is_tight(self) -> bool:
        return -math.expm1(self.lower - self.upper) <= self.tolerance

    @property
    def stretch(self) -> float:
        return far_stretch(-self.upper)

    @property
    def is_wide(self) -> bool:
        return -math.expm1((self.lower - self.upper) / self.stretch) > self.tolerance
