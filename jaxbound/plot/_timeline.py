"""Pictures of a sequential test: its evidence over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, Floats
from jaxbound._data import as_floats
from jaxbound.plot import _style
from jaxbound.results import SequentialResult

_MOST_BARS = 12


def timeline(n: ArrayLike, log_e_value: ArrayLike, ax: Axes, delta: float = 0.05) -> Axes:
    """Draw the evidence at each look at one stream, with the threshold and the first alarm.

    Args:
        n: The number of draws at each look: `n` of what `jaxbound.sequential_test` returned.
        log_e_value: Its `log_e_value`.
        ax: The matplotlib axes to draw on.
        delta: The risk that the test was given.

    Returns:
        The axes.

    Raises:
        ValueError: If these are not the looks at one stream, or δ is not one number in (0, 1].

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> looks = jb.sequential_test([[6, 4], [70, 30], [150, 50]], [1, 1])
        >>> jb.plot.timeline(looks.n, looks.log_e_value, Figure().subplots()).lines[-1].get_label()
        'first alarm, at N = 100'
    """
    draws, evidence = as_floats(n, "n"), as_floats(log_e_value, "log_e_value")
    if draws.ndim != 1 or draws.shape != evidence.shape:
        raise InputError("a timeline shows one stream; give one n and one ln E for each look")
    risk = _style.one_delta(delta)
    level, finite = -math.log(risk), np.isfinite(evidence)
    ax.plot(draws[finite], evidence[finite], color=_style.BLUE, linewidth=1, label="evidence")
    ax.axhline(level, color=_style.BLACK, linestyle="--", label=f"threshold for δ = {risk:g}")
    if (alarms := np.maximum(evidence, 0) >= level).any():
        first = draws[alarms].min()
        label = f"first alarm, at N = {first:,.0f}"
        ax.axvline(first, color=_style.RED, linestyle=":", label=label)
    if _style.is_wide(draws):
        ax.set_xscale("log")
    ax.set(xlabel=_style.AXIS_TITLES["n"], ylabel="ln E (nats)")
    ax.grid(color=_style.GRID)
    _style.legend_above(ax, columns=3)
    return ax


def watch_summary(
    n: Floats, log_e_value: Floats, last: SequentialResult, delta: float, verdict: str
) -> Figure:
    """Draw what `jaxbound watch --plot` writes: the timeline, and what had moved by its end."""
    figure = _style.new_figure(12, 5)
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    timeline(n, log_e_value, left, delta)
    shown = last.order[:_MOST_BARS][::-1]
    for offset, counts, colour, label in (
        (0.2, last.observed, _style.ORANGE, "observed"),
        (-0.2, last.expected, _style.SKY, "expected"),
    ):
        bars = right.barh(np.arange(shown.size) + offset, counts[shown], 0.4, color=colour)
        bars.set_label(label)
        right.bar_label(bars, fmt=_count, padding=2, size="small")
    _style.name_rows(right, [last.symbols[place] for place in shown])
    right.set(xlabel="count at the end", ylabel="symbol, from the one that moved most")
    right.margins(x=0.2)
    right.locator_params("x", nbins=4)
    _style.legend_above(right, columns=2)
    figure.suptitle(verdict, parse_math=False)
    return figure


def _count(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"
