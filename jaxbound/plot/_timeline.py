"""Pictures of a stream: the evidence of a sequential test, or the shares that a monitor saw."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, Counts
from jaxbound._data import as_floats
from jaxbound._sequential.arms import ArmsResult
from jaxbound.plot import _style
from jaxbound.results import MonitorResult

_MOST_SYMBOLS, _STEPS = 3, 40
_WINDOWS_SHOWN, _FEWEST_DRAWS = 4, 25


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


def watch_summary(result: MonitorResult, verdict: str) -> Figure:
    """Draw the shares of the symbols that moved most: over all the stream, and near any alarm."""
    n, shown = result.n, result.order[:_MOST_SYMBOLS]
    spans = {"The whole stream": n}
    if result.window and result.since:
        near = _WINDOWS_SHOWN * max(result.window, n + 1 - result.since, _FEWEST_DRAWS)
        spans |= {"Up to the alarm": near} if near < n / 2 else {}
    figure = _style.new_figure(12, 1.4 + 1.8 * shown.size)
    grid = figure.subplots(shown.size, len(spans), sharex="col", sharey="row", squeeze=False)
    for axes, (title, span) in zip(grid.T, spans.items(), strict=True):
        kept = _evenly(result.times, span, (result.since or 1) - 1)
        times, totals = result.times[kept], result.totals[kept]
        for ax, place in zip(axes, shown, strict=True):
            shares = 100 * np.diff(totals[:, place]) / np.diff(times)
            ax.stairs(shares, times, baseline=None, color=_style.BLUE, lw=2, zorder=3, label="seen")
            _mark(ax, result, place)
            ax.set_xlim(times[0], n + (n - times[0]) / 100)
        axes[0].set_title(title, size="medium")
        axes[-1].set_xlabel(_style.AXIS_TITLES["n"])
        axes[-1].locator_params("x", nbins=5, integer=True)
        axes[-1].xaxis.set_major_formatter("{x:,.0f}")
    for ax, place in zip(grid[:, 0], shown, strict=True):
        ax.set_ylabel(f"{_style.short(result.symbols[place])} (%)", parse_math=False)
    legend = grid[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(verdict, parse_math=False)
    return figure


def _evenly(times: Counts, span: int, change: int) -> list[int]:
    """Pick among the last times, which crowd towards the end, so that no share is of too few."""
    kept = [times.size - 1]
    for place in range(times.size - 2, -1, -1):
        is_first = times[place] <= times[-1] - span
        if is_first or times[place] == change or times[kept[-1]] - times[place] >= span / _STEPS:
            kept.append(place)
        if is_first:
            break
    return kept[::-1]


def _mark(ax: Axes, result: MonitorResult, place: int) -> None:
    due = 100 * result.expected[place] / result.observed.sum()
    ax.axhline(due, color=_style.BLACK, linestyle="--", linewidth=1, label="expected")
    if result.window and result.since:
        label = f"the window that alarmed: the last {result.window:,}"
        ax.axvspan(result.n - result.window, result.n, color=_style.ORANGE, alpha=0.25, label=label)
        label = f"the change, at about draw {result.since:,}"
        ax.axvline(result.since - 1, color=_style.RED, linestyle=":", label=label)
    ax.grid(color=_style.GRID)


def arms_summary(result: ArmsResult, verdict: str) -> Figure:
    """Draw each arm's share of the symbols that differ most."""
    counts, shown = result.table.counts[0][::-1], result.order[:_MOST_SYMBOLS]
    figure = _style.new_figure(12, 2 + 0.3 * len(counts))
    axes = figure.subplots(1, shown.size, sharey=True, squeeze=False)[0]
    for ax, place in zip(axes, shown, strict=True):
        ax.barh(range(len(counts)), 100 * counts[:, place] / counts.sum(axis=1), color=_style.SKY)
        whole = 100 * counts[:, place].sum() / result.n
        ax.axvline(whole, color=_style.BLACK, linestyle="--", linewidth=1, label="all arms")
        ax.set_xlabel(f"{_style.short(result.table.columns[place])} (%)", parse_math=False)
    _style.name_rows(axes[0], result.table.rows[::-1])
    _style.legend_above(axes[0], columns=1)
    figure.suptitle(verdict, parse_math=False)
    return figure
