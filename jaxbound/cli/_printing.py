"""How every command prints: strict JSON, or aligned text that any terminal can show."""

import json
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxbound._core.text import printable

_LONGEST_NAME = 48
_PLAIN = str.maketrans(
    {"ξ": "xi", "δ": "delta", "ϱ": "rho", "ϖ": "varpi", "λ": "lambda", "β": "beta"}
    | {"·": "*", "≤": "<=", "≥": ">=", "‖": "||", "ŵ": "w_hat", "χ": "chi", "²": "^2", "−": "-"}
)


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(_strict(fields), allow_nan=False))


def _strict(value: Any) -> Any:
    """Convert to JSON's own types, in which infinity is "inf" and NaN is null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _strict(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def print_report(
    pmf_name: str, problem: dict[str, Any], rows: list[list[str]], findings: list[str]
) -> None:
    """Print a heading, a table with its names on the left and its notes on the right, and prose."""
    print_heading(pmf_name, problem)
    print(_shown("\n".join([*aligned(rows), "", *findings])))


def print_heading(pmf_name: str, problem: dict[str, Any]) -> None:
    pmf_name = pmf_name.strip()
    if len(pmf_name) > _LONGEST_NAME:
        pmf_name = "..." + pmf_name[-_LONGEST_NAME:]
    givens = ", ".join(f"{name} = {value}" for name, value in problem.items())
    print_lines([f"{pmf_name}: {givens}", ""])


def how_proved(result: Any) -> str:
    return result.method if result.status == "ok" else f"{result.method}, {result.status}"


def print_lines(lines: list[str]) -> None:
    print(_shown("\n".join(map(printable, lines))), flush=True)


def aligned(rows: list[list[str]], widths: Sequence[int] = ()) -> list[str]:
    rows = [[_shown(field) for field in row] for row in rows]
    widths = widths or [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), note]).rstrip()
        for name, *numbers, note in rows
    ]


def _shown(text: str) -> str:
    """Spell out the symbols where standard output is not UTF-8, as in a Windows pipe."""
    beneath_any_bar = getattr(sys.stdout, "rich_proxied_file", sys.stdout)
    if (beneath_any_bar.encoding or "").lower() == "utf-8":
        return text
    return text.translate(_PLAIN).encode("ascii", "backslashreplace").decode()
