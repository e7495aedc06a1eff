"""Numbers and users' text, made fit to show."""

import decimal
import functools
from collections.abc import Sequence

STATISTIC_TITLES = {"kl": "N·KL", "pearson": "χ²", "probability": "−ln P", "tv": "TV"}


def title_for_two(statistic: str) -> str:
    """Of two samples, the statistic "kl" is half of G."""
    return "G/2" if statistic == "kl" else STATISTIC_TITLES[statistic]


def exp_range(log_lower: float, log_upper: float, digits: int = 6) -> tuple[str, str]:
    """Write two probabilities from their logarithms, rounded apart, however small they are."""

    def written(log: float, side: int, rounding: str) -> str:
        context = decimal.Context(prec=30, Emin=decimal.MIN_EMIN)
        value = context.exp(decimal.Decimal(log))
        if context.flags[decimal.Inexact]:
            value = context.next_toward(value, side)
        return _rounded(rounding, value, 1, digits)

    return written(log_lower, 0, decimal.ROUND_FLOOR), written(log_upper, 1, decimal.ROUND_CEILING)


def _rounded(
    rounding: str, number: float | decimal.Decimal, times: int = 1, digits: int = 6
) -> str:
    if not (value := decimal.Decimal(number)).is_finite():
        return str(float(value))
    context = decimal.Context(prec=digits, rounding=rounding, Emin=decimal.MIN_EMIN)
    return f"{context.multiply(value, times):g}" if value else "0"


# Write number·times to so many digits, never below or never above the exact product.
rounded_up = functools.partial(_rounded, decimal.ROUND_CEILING)
rounded_down = functools.partial(_rounded, decimal.ROUND_FLOOR)


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def listed(names: Sequence[str], most: int = 5) -> str:
    """Quote the first few names, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"{name[:40]!r}" for name in names[:most]) + more


def shortened(text: str, longest: int) -> str:
    """Make a user's text fit a label. In a plot, draw it with `parse_math=False`."""
    text = printable(text)
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-(longest - 1) // 2 :]}"
