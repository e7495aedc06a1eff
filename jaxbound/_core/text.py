"""Numbers and users' text, made fit to show."""

import decimal
import functools
from collections.abc import Sequence
from typing import NamedTuple

_STATISTIC_TITLES = {
    "kl": "N·KL",
    "pearson": "χ²",
    "probability": "−ln P",
    "tv": "TV",
    "hellinger": "H²",
    "reverse_kl": "reverse KL",
}
LONGEST_SYMBOL = 24
_SPELT_OUT = str.maketrans(
    {"ξ": "xi", "δ": "delta", "ϱ": "rho", "ϖ": "varpi", "λ": "lambda", "β": "beta"}
    | {"·": "*", "≤": "<=", "≥": ">=", "‖": "||", "ŵ": "w_hat", "χ": "chi", "²": "^2", "−": "-"}
)


def title_of(statistic: str) -> str:
    return _STATISTIC_TITLES.get(statistic, f"D_{statistic.removeprefix('renyi:').strip()}")


def title_for_two(statistic: str) -> str:
    """Of two samples, the statistic "kl" is half of G."""
    return "G/2" if statistic == "kl" else title_of(statistic)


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


class Table(NamedTuple):
    """Rows that each have a name, some numbers and a note. With no `widths`, the columns fit."""

    rows: list[list[str]]
    widths: Sequence[int] = ()


Report = list[str | Table]


def rendered(report: Report, ascii_only: bool = False) -> str:
    """Join lines and tables into text that cannot steer a terminal."""

    def shown(text: str) -> str:
        if not ascii_only:
            return printable(text)
        return printable(text).translate(_SPELT_OUT).encode("ascii", "backslashreplace").decode()

    lines = []
    for part in report:
        if isinstance(part, str):
            lines.append(shown(part))
            continue
        rows = [[shown(cell) for cell in row] for row in part.rows]
        widths = part.widths or [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *numbers, note in rows:
            cells = [name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), note]
            lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
