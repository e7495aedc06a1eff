"""Pictures of the intervals for an unknown pmf."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxbound._core.errors import InputError
from jaxbound._core.text import rounded_down, rounded_up, shortened
from jaxbound.plot import _style, _ticks
from jaxbound.results import ProportionsResult, QuantityResult


def interval_summary(
    result: QuantityResult | ProportionsResult, delta: float, name: str | None = None
) -> Figure:
    """Draw one sample's intervals, under a title that says what is proved.

    Args:
        result: What `jaxbound.proportion_intervals` or an interval such as
            `jaxbound.entropy_interval` returned for one sample.
        delta: The risk that it was given, for the title.
        name: What to call a quantity.

    Returns:
        The figure that `jaxbound interval --plot` writes.

    Raises:
        ValueError: If the result is a batch, or of another kind.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.proportion_intervals({"yes": 60, "no": 40}, 0.05)
        >>> jb.plot.interval_summary(found, 0.05).axes[0].get_ylabel()
        'probability'
    """
    if not isinstance(result, QuantityResult | ProportionsResult):
        raise InputError(f"this draws an interval's result, not a {type(result).__name__}")
    _style.require_one_problem(result.status)
    if isinstance(result, QuantityResult):
        figure = _style.new_figure(9, 3.6)
        name = shortened(name or "the quantity", 2 * _style.LONGEST_LABEL)
        claim = f"{rounded_down(float(result.lower))} ≤ {name} ≤ {rounded_up(float(result.upper))}"
        whole, near = figure.subplots(2, 1)
        _quantity(result, whole, "from 0")
        _quantity(result, near, "closer")
        whole.set_xlim(left=-0.02 * whole.get_xlim()[1])
        near.set_xlabel(name if name == "total variation" else f"{name} (nats)", parse_math=False)
    else:
        figure, k = _style.new_figure(9, 5.5), len(result.symbols)
        claim = f"all {k:,} probabilities are in their intervals (N = {result.n:,})"
        _proportions(result, figure.subplots())
    _style.legend_above(figure.axes[0], columns=2)
    figure.suptitle(f"With a probability of at least 1 − {delta}:\n{claim}", parse_math=False)
    return figure


def _quantity(result: QuantityResult, ax: Axes, label: str) -> None:
    ends = np.array([result.lower, result.estimate, result.upper])
    edge = 1.5 * ends[np.isfinite(ends)].max(initial=0) or 1.0
    lower, _, upper = np.minimum(ends, edge)
    ax.hlines(0, lower, upper, _style.SKY, linewidth=14, label="proved interval")
    ax.plot(ends[::2], [0, 0], "|", color=_style.BLUE, markersize=22)
    ax.plot(ends[1], 0, "o", color=_style.BLACK, label="estimate, which proves nothing")
    if np.isinf(result.upper):
        ax.annotate("  → ∞", (upper, 0), va="center")
        ax.margins(x=0.12)
    ax.set_yticks([0], [label])


def _proportions(result: ProportionsResult, ax: Axes) -> None:
    named = len(result.symbols) <= _style.MOST_NAMED
    order = np.arange(len(result.symbols)) if named else np.argsort(-result.observed, kind="stable")
    places = np.arange(1, order.size + 1)
    lower, estimate, upper = result.lower[order], result.estimate[order], result.upper[order]
    look: Any = {"color": _style.SKY, "label": "proved intervals", "rasterized": not named}
    if named:
        ax.vlines(places, lower, upper, linewidth=min(14, 300 / order.size), **look)
        _ticks.name_columns(ax, result.symbols)
    else:
        ax.fill_between(places, lower, upper, step="mid", linewidth=0, **look)
        ax.set(xlabel="symbols, ranked by count", xscale="log")
    ax.plot(places, estimate, "o" if named else "-", color=_style.BLACK, label="share of the draws")
    if _style.is_wide(upper):
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(upper.min())), linscale=0.5)
    ax.set(ylabel="probability", ylim=(0, None))
