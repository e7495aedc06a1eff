"""Pictures of two samples, and of two tables."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import blended_transform_factory

from jaxbound._core.text import listed, shortened
from jaxbound.plot import _style, _testing
from jaxbound.plot._fit import contributions
from jaxbound.plot._independence import independence
from jaxbound.results import CompareResult, GroupsResult, TablesResult

_MOST_COLUMNS, _MOST_PANELS, _MOST_IN_A_PANEL = 30, 3, 12
_LONGEST_NAME = 30
_SIDES = ("A", _style.GREEN), ("B", _style.PINK)
_GREY = "0.55"
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def compare_summary(
    result: CompareResult | GroupsResult | TablesResult,
    delta: float = 0.05,
    names: tuple[str, str] = ("the first", "the second"),
) -> Figure:
    """Draw a comparison: its verdict, both samples' shares, and the symbols that moved most.

    Beside the symbols are their intervals for B − A, in red where they leave out 0. For two tables,
    draw each column's adjusted p-value and the size of its change, and then the shares in the three
    columns with the least p-values. Past 30 columns, only those with the least are drawn.
    One column in three groups or more is drawn by `independence`.

    Args:
        result: What `jaxbound.compare` returned for one pair, or `jaxbound.compare_tables`.
        delta: The risk of the verdict. Give the one that the test was given.
        names: What the legend calls the two samples, such as their files. Groups have their labels.

    Returns:
        The figure that `jaxbound compare --plot` writes.

    Raises:
        ValueError: If the result is a batch, or δ is not one number in (0, 1].

    Example:
        >>> import jaxbound as jb
        >>> found = jb.compare({"ok": 8, "failed": 2}, {"ok": 2, "failed": 8})
        >>> jb.plot.compare_summary(found).get_suptitle().splitlines()[0]
        'ALARM: p ≤ 0.05, so the samples are not from one pmf'
    """
    _style.require_one_problem(result.p_value)
    delta = _style.one_delta(delta)
    if isinstance(result, GroupsResult):
        return _groups(result, delta)
    figure = _tables(result, delta) if isinstance(result, TablesResult) else _pair(result, delta)
    labels = result.given.get("groups", names)
    named = {
        side: f"{side}, {shortened(name, _LONGEST_NAME)}"
        for side, name in zip("AB", labels, strict=False)
        if len(labels) == 2
    }
    for text in (text for legend in figure.findobj(Legend) for text in legend.get_texts()):
        text.set(text=named.get(text.get_text(), text.get_text()), parse_math=False)
    return figure


def _pair(result: CompareResult, delta: float) -> Figure:
    figure = _style.new_figure(15, 7)
    left, right = figure.subplots(1, 2, width_ratios=[5, 3])
    if len(result.symbols) <= _style.MOST_NAMED:
        _shares(result, left, np.arange(len(result.symbols)))
    else:
        _ranked_shares(result, left)
    _style.legend_above(left, columns=3)
    contributions(result, right)
    if result._gaps is not None:
        # The intervals extend the rows of the contributions, which run from the bottom up.
        figure.set_layout_engine("constrained", rect=(0, 0, 0.78, 1))
        level = blended_transform_factory(figure.transFigure, right.transAxes)
        beside = right.inset_axes((0.797, 0, 0.188, 1), transform=level, sharey=right)
        beside.set_in_layout(False)
        _differences(result, beside, result.order[: len(right.get_yticks())][::-1])
    verdict = _testing.verdict(result, delta, result._meaning)
    facts = f"k = {result.k:,}, N = {result.n_a:,} and {result.n_b:,}, {_testing.proved(result)}"
    figure.suptitle(f"{verdict}\n{facts}", parse_math=False)
    figure.supxlabel(_testing.size_of_change(result, delta), size="small")
    return figure


def _groups(result: GroupsResult, delta: float) -> Figure:
    figure = independence(result._judged_table)
    facts = f"{len(result.groups)} groups, k = {result.k:,}, {_testing.proved(result)}"
    verdict = _testing.verdict(result, delta, result._meaning)
    figure.suptitle(f"{verdict}\n{facts}", parse_math=False)
    return figure


def _both(result: CompareResult) -> Any:
    return np.stack([result.a / max(int(result.n_a), 1), result.b / max(int(result.n_b), 1)])


def _shares(result: CompareResult | GroupsResult, ax: Axes, shown: Any) -> None:
    """Draw a bar for each side of each of these symbols, from the top down."""
    if isinstance(result, GroupsResult):
        groups = result._listed_groups(len(_style.PALETTE))
        shares = result.observed[groups] / result.observed[groups].sum(axis=1)[:, None].clip(1)
        sides: Any = zip(
            (_style.short(result.groups[i]) for i in groups), _style.PALETTE, strict=False
        )
    else:
        shares, sides = _both(result), _SIDES
    shares, rows, height = shares[:, shown], np.arange(len(shown)), 0.8 / len(shares)
    for place, (label, colour) in enumerate(sides):
        ax.barh(
            rows + (place + 0.5) * height - 0.4, shares[place], height, color=colour, label=label
        )
    _style.name_rows(ax, [result.symbols[place] for place in shown])
    ax.set(xlabel="share of its sample", ylim=(len(shown) - 0.4, -0.6))
    # A linear axis would hide a rare symbol's change.
    if _style.is_wide(shares):
        ax.set(xscale="log", xlabel="share of its sample (logarithmic)")
    ax.xaxis.set_major_formatter(_PERCENT)


def _differences(result: CompareResult, ax: Axes, shown: Any) -> None:
    """Draw these symbols' intervals for B − A, at the heights 0, 1 and so on."""
    lower, upper = result._differences_at(shown)
    rows = np.arange(len(shown))
    ax.axvline(0, color=_GREY, linewidth=1)
    has_moved = (lower > 0) | (upper < 0)
    ax.hlines(rows, lower, upper, np.where(has_moved, _style.RED, _GREY).tolist(), linewidth=3)
    ax.plot(
        np.diff(_both(result)[:, shown], axis=0)[0], rows, "o", color=_style.BLACK, markersize=4
    )
    ax.set_xlabel("B − A, proved")
    ax.tick_params(labelleft=False)
    ax.locator_params(axis="x", nbins=3)
    ax.xaxis.set_major_formatter(_PERCENT)


def _ranked_shares(result: CompareResult, ax: Axes) -> None:
    order = np.argsort(-(result.a + result.b), kind="stable")
    shares, ranks = _both(result)[:, order], np.arange(1, order.size + 1)
    is_crowd = order.size > _style.CROWD
    many: Any = {"markersize": 2.5 if is_crowd else 4, "rasterized": is_crowd}
    for side, marker, (label, colour) in zip(shares, "oD", _SIDES, strict=True):
        ax.plot(ranks, side, marker, color=colour, label=label, markeredgewidth=0, **many)
    movers = np.argsort(order)[result.order[:_MOST_IN_A_PANEL]]
    ends = shares[:, movers].min(axis=0), shares[:, movers].max(axis=0)
    ax.vlines(ranks[movers], *ends, color=_style.BLACK, linewidth=1, label="moved most")
    _style.scale_heights(ax, shares)
    ax.yaxis.set_major_formatter(_PERCENT)
    ax.yaxis.set_minor_formatter("")
    if shares.sum(axis=0)[0] > 20 * np.median(shares.sum(axis=0)):
        ax.set_xscale("log")
    ax.set(xlabel="symbols, ranked by pooled count", ylabel="share of its sample")


def _tables(result: TablesResult, delta: float) -> Figure:
    titles = result.ranked[:_MOST_COLUMNS]
    upper = 1.3 + 0.25 * max(len(titles), 4)
    figure = _style.new_figure(16, upper + 5.2)
    grid = figure.add_gridspec(2, 1, height_ratios=[upper, 4.2])
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    _columns(result, titles, delta, *above.subplots(1, 2, sharey=True))
    widths = [1 + (result.columns[title]._gaps is not None) for title in titles[:_MOST_PANELS]]
    panels = below.subplots(1, sum(widths), squeeze=False)[0]
    unused = iter(panels)
    for title in titles[:_MOST_PANELS]:
        column, ax = result.columns[title], next(unused)
        shown = np.sort(column.order[:_MOST_IN_A_PANEL])
        _shares(column, ax, shown)
        if column._gaps is not None:
            (beside := next(unused)).sharey(ax)
            _differences(column, beside, shown)
        label = _style.short(title)
        if len(column.symbols) > _MOST_IN_A_PANEL:
            label += f", {_MOST_IN_A_PANEL} of {len(column.symbols):,} symbols"
        if column.alarm:
            label += " (alarm)"
        ax.set_title(label, parse_math=False, size="medium")
        if isinstance(column, GroupsResult):
            # Each panel may show other groups.
            drawn, every = len(ax.containers), len(column.groups)
            some = f"{drawn} of {every}" if drawn < every else None
            ax.legend(
                title=some, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), frameon=False
            )
    if not panels[0].get_legend():
        legend = panels[0].get_legend_handles_labels()
        below.legend(*legend, loc="outside lower center", ncols=2, frameon=False)
    names = listed([_style.short(title) for title in result.alarms], 4)
    facts = f"{len(result.columns):,} columns tested, {len(result.passed_over):,} passed over"
    facts += f", {_testing.proved(result)} after Holm's correction"
    verdict = _testing.verdict(result, delta, f"{names} changed")
    figure.suptitle(f"{verdict}\n{facts}", parse_math=False)
    return figure


def _columns(
    result: TablesResult, titles: list[str], delta: float, left: Axes, right: Axes
) -> None:
    columns, rows = [result.columns[title] for title in titles], np.arange(len(titles))
    alarms = np.array([bool(column.alarm) for column in columns])
    evidence = np.array([-column.log_adjusted_p for column in columns]) / math.log(10)
    seen, lower, upper = np.transpose([(c.tv, c.tv_lower, c.tv_upper) for c in columns])
    for which, colour, label in ((alarms, _style.RED, "alarm"), (~alarms, _GREY, "no alarm")):
        if which.any():
            left.barh(rows[which], evidence[which], 0.6, color=colour, label=label)
            right.hlines(rows[which], lower[which], upper[which], color=colour, linewidth=3)
    left.axvline(-math.log10(delta), color=_style.BLACK, linestyle="--", label=f"δ = {delta}")
    if evidence.max() > 30:
        left.set_xscale("symlog", linthresh=2)
        left.xaxis.set_major_formatter("{x:g}")
    left.set(xlabel="−log₁₀ of the adjusted p-value", xlim=(0, None), ylim=(rows.size - 0.4, -0.6))
    _style.name_rows(left, titles)
    right.plot(seen, rows, "o", color=_style.BLACK, label="seen")
    right.plot([], [], color=_GREY, linewidth=3, label=f"proved, all at once (δ = {delta})")
    right.set(xlabel="total variation", xlim=(0, None))
    for ax in (left, right):
        _style.legend_above(ax, columns=3)
