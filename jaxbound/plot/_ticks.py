"""Ticks for an axis that gives each of its values one place, however they are spaced."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from jaxbound._core.numerics import Counts, Floats
from jaxbound.plot import _style
from jaxbound.plot._rows import TEXT_AXES, written

MOST_TICKS = 12
_STEPS = [1, 2, 5, 10]
Ticks = list[tuple[float, str]]


def numbered(column: pd.Series, most: int = MOST_TICKS) -> tuple[Counts, Ticks]:
    """Give each value a place, in order if they are numbers, and label about `most` places."""
    is_text = column.name in TEXT_AXES
    places, distinct = pd.factorize(column, sort=not is_text, use_na_sentinel=False)
    if is_text:
        # Every method and statistic is named, however many there are.
        stride = 1 if column.name != "pmf" else -(-len(distinct) // most)
        return places, [(at, written(distinct[at])) for at in range(0, len(distinct), stride)]
    values = distinct.dropna().to_numpy(float)
    ticks = _at_round_numbers(values, most) or _at_values(values, most)
    if distinct.hasnans:
        ticks.append((values.size, "default"))
    return places, ticks


def label(axis: Any, ticks: Ticks) -> None:
    places, labels = zip(*ticks, strict=True)
    longest, turned = max(map(len, labels)), {}
    if axis.axis_name == "x" and longest > 2 and len(labels) * longest > 40:
        slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        turned = slanted if len(labels) <= 24 else {"rotation": 90, "size": "small"}
    axis.set_ticks(places, labels, parse_math=False, **turned)


def name_columns(ax: Axes, names: Sequence[str]) -> None:
    """Put users' symbols at the places 1, 2 and so on."""
    label(ax.xaxis, list(enumerate(map(_style.short, names), start=1)))
    ax.set(xlabel="symbol", xlim=(0.5, len(names) + 0.5))


def fewest_digits(values: Sequence[float] | Floats, least: int) -> int:
    """Return how many digits tell these different numbers apart."""
    enough = (d for d in range(least, 17) if len({f"{v:.{d}g}" for v in values}) == len(values))
    return next(enough, 17)


def _at_values(values: Floats, most: int) -> Ticks:
    places = range(0, values.size, -(-values.size // most))
    digits = max(fewest_digits(values[places], 3), 6 if np.all(values % 1 == 0) else 0)
    return [(at, written(values[at], digits=digits)) for at in places]


def _at_round_numbers(values: Floats, most: int) -> Ticks:
    """Place round numbers between the values, unless those are few, or round themselves."""
    is_round = all(float(f"{value:.2g}") == float(f"{value:.9g}") for value in values[: most + 1])
    if values.size <= 4 or (is_round and values.size <= most):
        return []
    # The grid's own spacing is the one in which its steps are the more even.
    in_logs = _style.is_wide(values) and _unevenness(np.log(values)) < _unevenness(values)
    scale: Any = np.log if in_logs else np.asarray
    numbers = _round_numbers(values, most, in_logs)
    numbers = numbers[(numbers > values[0] * (1 - 1e-9)) & (numbers < values[-1] * (1 + 1e-9))]
    places = np.interp(scale(numbers), scale(values), np.arange(values.size))
    digits = fewest_digits(numbers, 6)
    ticks: Ticks = []
    for place, number in zip(places, numbers, strict=True):
        if not ticks or place - ticks[-1][0] > values.size / (2 * most):
            ticks.append((place, written(number, digits=digits)))
    return ticks if len(ticks) > 1 else []


def _round_numbers(values: Floats, most: int, in_logs: bool) -> Floats:
    whole = in_logs or bool(np.all(values % 1 == 0))
    locator = ticker.MaxNLocator(most if in_logs else most // 2 + 1, steps=_STEPS, integer=whole)
    if not in_logs:
        return np.asarray(locator.tick_values(values[0], values[-1]))
    low, high = np.log10(values[[0, -1]])
    if 3 * (high - low) <= most:
        return np.outer(10.0 ** np.arange(np.floor(low), high + 1), [1, 2, 5]).ravel()
    return 10.0 ** np.asarray(locator.tick_values(low, high))


def _unevenness(values: Floats) -> float:
    steps = np.diff(values)
    return float(steps.max() / steps.mean())
