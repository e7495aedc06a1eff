"""What the pictures of tests share: their verdicts, in words."""

from typing import Any

from jaxbound._core.text import exp_range, rounded_down, rounded_up


def verdict(result: Any, delta: float, meaning: str) -> str:
    """Say what the test found. `meaning` is what an alarm would show."""
    if result.p_value <= delta and result.alarm:
        return f"ALARM: p ≤ {delta}, so {meaning}"
    if result.p_value <= delta:
        return f"No alarm: p ≤ {delta}, but the change is not proved to be large enough"
    if result.p_lower <= delta and result.status != "undecided":
        return f"No alarm, though p is not proved to be above {delta}"
    if result.p_lower <= delta:
        return f"No verdict: p may be on either side of {delta}"
    return f"No alarm: p > {delta}"


def proved(result: Any) -> str:
    lower, upper = exp_range(float(result.log_p_lower), float(result.log_p_value), digits=3)
    claim = f"p = {upper}" if lower == upper else f"{lower} ≤ p ≤ {upper}"
    return f"and it is proved that {claim}"


def size_of_change(result: Any, delta: float) -> str:
    lower = rounded_down(float(result.tv_lower), digits=3)
    upper = rounded_up(float(result.tv_upper), digits=3)
    return (
        f"The total variation seen is {result.tv:.3g}. With a probability of at least 1 − {delta}, "
        f"the true one is from {lower} to {upper}."
    )
