"""The pmfs that have names, such as `zipf:100:1.2`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._data import checked_k
from jaxbound._data.symbols import Family, Ranked, numbered
from jaxbound._read.numbers import parse_number


def _from_logs(symbols: range, logs: Floats) -> dict[str, float]:
    weights = np.exp(logs - logs.max())
    # A symbol that underflows is still possible, so it keeps the least positive weight.
    weights = np.maximum(weights / math.fsum(weights), math.ulp(0))
    return dict(zip(map(str, symbols), weights.tolist(), strict=True))


def _benford(digits: float = 1) -> dict[str, float]:
    if digits not in range(1, 6):
        raise InputError(f"benford takes 1 to 5 digits, not {digits:g}")
    first = 10 ** (int(digits) - 1)
    return Family({str(d): math.log1p(1 / d) / math.log(10) for d in range(first, 10 * first)})


def _uniform(k: float) -> dict[str, float]:
    return Ranked.fromkeys(numbered(int(checked_k(k))), 1.0)


def _zipf(k: float, exponent: float = 1) -> dict[str, float]:
    if not 0 <= exponent <= 1000:
        raise InputError(f"zipf's exponent must be from 0 to 1000, not {exponent:g}")
    ranks = range(1, int(checked_k(k)) + 1)
    return Ranked(_from_logs(ranks, -exponent * np.log(ranks)))


def _geometric(k: float, ratio: float = 0.5) -> dict[str, float]:
    if not 0 < ratio <= 1:
        raise InputError(f"geometric's ratio must be in (0, 1], not {ratio:g}")
    ranks = range(1, int(checked_k(k)) + 1)
    return Ranked(_from_logs(ranks, np.arange(len(ranks), dtype=np.float64) * math.log(ratio)))


def _binomial(trials: float, p: float) -> dict[str, float]:
    if not 0 < p < 1:
        raise InputError(f"binomial's probability must be in (0, 1), not {p:g}")
    k = int(checked_k(trials + 1))
    x = np.arange(k - 1)
    steps = np.log((trials - x) / (x + 1)) + math.log(p) - math.log1p(-p)
    # Summing outwards from the mode keeps the likely symbols accurate.
    mode = int(np.sum(steps > 0))
    below, above = -np.cumsum(steps[:mode][::-1])[::-1], np.cumsum(steps[mode:])
    return _from_logs(range(k), np.concatenate([below, [0.0], above]))


class _Builder(NamedTuple):
    build: Callable[..., dict[str, float]]
    arguments: range
    usage: str


FAMILIES = {
    "benford": _Builder(_benford, range(2), "benford[:DIGITS]"),
    "uniform": _Builder(_uniform, range(1, 2), "uniform:K"),
    "zipf": _Builder(_zipf, range(1, 3), "zipf:K[:EXPONENT]"),
    "geometric": _Builder(_geometric, range(1, 3), "geometric:K[:RATIO]"),
    "binomial": _Builder(_binomial, range(2, 3), "binomial:TRIALS:P"),
}


def named_pmf(text: str) -> dict[str, float]:
    """Build the pmf that `text` names. Its first field must be a key of `FAMILIES`."""
    name, *fields = text.split(":")
    family = FAMILIES[name]
    if len(fields) not in family.arguments:
        raise InputError(f"{text!r} must have the form {family.usage}")
    return family.build(*(parse_number(field, f"an argument of {name}") for field in fields))
