"""Pictures of one result of `jaxbound.goodness_of_fit`."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxbound._core.numerics import Counts, Flags, Floats
from jaxbound._core.text import title_for_two, title_of
from jaxbound._testing.band import count_band
from jaxbound._testing.report import parts_of_statistic
from jaxbound.plot import _style, _testing, _ticks
from jaxbound.results import CompareResult, FitResult

_BAND = "#BBDDF2"


class _Sample(NamedTuple):
    """The symbols from left to right. Where they are ranked, they have no names."""

    names: list[str]
    observed: Counts
    expected: Floats
    lo: Counts
    hi: Counts
    impossible: Flags
    delta: float

    @property
    def outside(self) -> Flags:
        return (self.observed < self.lo) | (self.observed > self.hi)


def fit_summary(result: FitResult, delta: float = 0.05) -> Figure:
    """Draw a test: its verdict, the counts in their proved band, and the largest contributions.

    Args:
        result: What `jaxbound.goodness_of_fit` returned for one sample.
        delta: The risk of the verdict and of the band. Give the one that the test was given.

    Returns:
        The figure that `jaxbound test --plot` writes.

    Raises:
        ValueError: If the result is a batch, or δ is not one number in (0, 1].

    Example:
        >>> import jaxbound as jb
        >>> peas = jb.goodness_of_fit([315, 108, 101, 32], [9, 3, 3, 1])
        >>> jb.plot.fit_summary(peas).get_suptitle().splitlines()[0]
        'No alarm: p > 0.05'
    """
    sample = _sample(result, delta)
    figure = _style.new_figure(13, 7.5)
    grid = figure.add_gridspec(1, 2, width_ratios=[5, 3])
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    counts, gaps = left.subplots(2, 1, sharex=True, height_ratios=[3, 2])
    _draw(sample, counts, relative=False)
    _draw(sample, gaps, relative=True)
    counts.label_outer()
    _style.legend_above(counts, columns=3)
    contributions(result, right.subplots())
    facts = f"k = {result.k:,}, N = {result.n:,}, {_testing.proved(result)}"
    figure.suptitle(f"{_verdict(result, sample.delta)}\n{facts}", parse_math=False)
    test = f"the ladder ({result.rung})" if result.rung else title_of(result.statistic_name)
    figure.supxlabel(
        f"Under the pmf, all counts lie in the band together with a probability of at least "
        f"1 − {sample.delta}. Here {sample.outside.sum():,} of {sample.lo.size:,} lie outside.\n"
        f"The verdict is by {test}, not by the band, so the two can disagree.",
        size="small",
    )
    return figure


def fit(result: FitResult, ax: Axes, delta: float = 0.05, relative: bool = False) -> Axes:
    """Draw each symbol's count against the one expected, in a band that is proved.

    Under the pmf, all counts lie in the band together with a probability of at least 1 − δ. Its
    ends are each count's binomial quantiles at δ/(2k), rounded outwards. The result's alarm is by
    its statistic, and not by this band. Past 40 symbols, they are ranked by expected count.

    Args:
        result: What `jaxbound.goodness_of_fit` returned for one sample.
        ax: The matplotlib axes to draw on.
        delta: The risk that some count leaves the band.
        relative: Draw observed − expected, scaled so that the band runs from −1 to 1. With many
            draws, the band is too thin to see in any other way.

    Returns:
        The axes.

    Raises:
        ValueError: If the result is a batch, or δ is not one number in (0, 1].

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> result = jb.goodness_of_fit([30, 10, 10], [1, 1, 1])
        >>> ax = jb.plot.fit(result, Figure().subplots())
        >>> ax.lines[-1].get_label(), ax.lines[-1].get_ydata().tolist()
        ('observed, outside the band', [30])
    """
    _draw(_sample(result, delta), ax, relative)
    _style.legend_above(ax, columns=2)
    return ax


def contributions(result: FitResult | CompareResult, ax: Axes, most: int = 12) -> Axes:
    """Draw a bar for each of the symbols that add most to the statistic, coloured by its direction.

    Args:
        result: What `jaxbound.goodness_of_fit` or `jaxbound.compare` returned for one test.
        ax: The matplotlib axes to draw on.
        most: The most symbols to show.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> fit = jb.goodness_of_fit([30, 10, 10], [1, 1, 1])
        >>> len(jb.plot.contributions(fit, Figure().subplots()).patches)
        3
    """
    _style.require_one_problem(result.p_value)
    shown, name = result.order[:most][::-1], result.statistic_name
    parts, title = parts_of_statistic(result)[shown], title_of(name)
    if isinstance(result, FitResult):
        above = result.observed > result.expected
        ways = "seen too often", "seen too seldom"
    else:
        above = result.b * float(result.n_a) > result.a * float(result.n_b)
        title, ways = title_for_two(name), ("commoner in B", "rarer in B")
    impossible, above = np.isinf(parts), above[shown]
    cause = "infinite" if name == "reverse_kl" else "impossible"
    lengths = np.where(impossible, 1.2 * (parts[~impossible].max(initial=0) or 1.0), parts)
    for rows, colour, label in (
        (impossible, _style.BLACK, f"{cause} (off the scale)"),
        (above & ~impossible, _style.ORANGE, ways[0]),
        (~above & ~impossible, _style.BLUE, ways[1]),
    ):
        if rows.any():
            ax.barh(np.flatnonzero(rows), lengths[rows], color=colour, label=label)
    _style.name_rows(ax, [result.symbols[place] for place in shown])
    unit = " (nats)" if name in ("kl", "probability") else ""
    ax.set(xlabel=f"part of {title}{unit}", ylabel="symbol", xlim=(0, None))
    _style.legend_above(ax, columns=1)
    return ax


def _sample(result: FitResult, delta: float) -> _Sample:
    _style.require_one_problem(result.kl)
    risk = _style.one_delta(delta)
    lo, hi = count_band(result.expected, int(result.n), risk)
    if len(result.symbols) <= _style.MOST_NAMED:
        names, order = list(result.symbols), np.arange(len(result.symbols))
    else:
        names, order = [], np.argsort(-result.expected, kind="stable")
    seen, expected = result.observed[order], result.expected[order]
    impossible = np.isinf(result.contributions[order]) & (seen > 0)
    return _Sample(names, seen, expected, lo[order], hi[order], impossible, risk)


def _draw(sample: _Sample, ax: Axes, relative: bool) -> None:
    places = np.arange(1, sample.lo.size + 1)
    seen, expected = sample.observed, sample.expected
    # Edges lie half a count out, so that no count is on one, and a band of one count shows.
    bottom, top = sample.lo.astype(float) - 0.5, sample.hi.astype(float) + 0.5
    if relative:
        gap = seen - expected
        heights: Any = gap / np.where(gap > 0, top - expected, expected - bottom)
        bottom, top, expected = np.outer([-1, 1, 0], np.ones(places.size))
    else:
        heights = seen
    _steps(ax, bottom, top, expected, sample)
    is_crowd = places.size > _style.CROWD
    size = 2.5 if is_crowd else 3.5
    if sample.names:
        size = 6
    odd_size, strayed = max(size, 4), sample.outside & ~sample.impossible
    for which, marker, colour, its_size, label in (
        (~sample.outside, "o", _style.BLACK, size, "observed"),
        (strayed, "D", _style.RED, 1.3 * odd_size, "observed, outside the band"),
        (sample.impossible, "X", _style.RED, 1.6 * odd_size, "observed, but impossible"),
    ):
        if which.any():
            (marks,) = ax.plot(places[which], heights[which], marker, color=colour, label=label)
            marks.set(markersize=its_size, markeredgewidth=0, rasterized=is_crowd)
    if relative:
        _scale_gaps(ax, heights)
    else:
        _scale_counts(ax, np.maximum(seen, top))
    if sample.names:
        _ticks.name_columns(ax, sample.names)
    else:
        ax.set(xlabel="symbols, ranked by expected count", xlim=(0.5, places.size + 0.5))
        if sample.expected[0] > 20 * np.median(sample.expected):
            ax.set(xscale="log", xlim=(0.8, 1.1 * places.size))


def _steps(ax: Axes, bottom: Floats, top: Floats, expected: Floats, sample: _Sample) -> None:
    """Draw the band and the expected counts, with one step for each run of equal ones."""
    columns = np.stack([bottom, top, expected])
    starts = np.flatnonzero(np.diff(columns, prepend=np.nan).any(axis=0))
    edges, (bottom, top, expected) = np.append(starts, top.size) + 0.5, columns[:, starts]
    label = f"proved band for all counts at once (δ = {sample.delta})"
    ends = np.repeat(edges, 2)[1:-1], np.repeat(bottom, 2), np.repeat(top, 2)
    is_crowd = starts.size > _style.CROWD
    ax.fill_between(*ends, color=_BAND, linewidth=0, label=label, rasterized=is_crowd)
    dashes = np.stack([edges[:-1], edges[1:], edges[1:] * np.nan], axis=1).ravel()
    ax.plot(dashes, np.repeat(expected, 3), color=_style.BLUE, label="expected")


def _scale_gaps(ax: Axes, heights: Floats) -> None:
    low, high = min(heights.min(), -1), max(heights.max(), 1)
    ax.set_ylabel("gap from expected,\nwith the band as ±1")
    if max(-low, high) > 8:
        decades = np.log10(-low * high)
        ax.set_yscale("symlog", linthresh=1, linscale=max(decades / 6, 1))
        ax.locator_params(axis="y", numticks=7)
        room = 1.3 * 10 ** (decades / 20)
        ax.set_ylim(low * room, high * room)
    else:
        ax.set_ylim(low - 0.3, high + 0.3)


def _scale_counts(ax: Axes, tops: Floats) -> None:
    ax.set_ylabel("count (draws)")
    if tops.max() > 50 * max(tops.min(), 1):
        decades = np.log10(tops.max())
        ax.set_yscale("symlog", linthresh=1, linscale=max(decades / 15, 0.4))
        ax.locator_params(axis="y", numticks=10)
        ax.set_ylim(top=tops.max() * 10 ** (decades / 20))
        ax.set_ylim(bottom=max(ax.dataLim.y0 / 2, 0) or -0.6)
    else:
        ax.set_ylim(-max(0.03 * tops.max(), 0.6), 1.06 * tops.max())
        ax.locator_params(axis="y", integer=True)


def _verdict(result: FitResult, delta: float) -> str:
    if result.impossible and result.alarm:
        first, *others = result.impossible
        more = f" and {len(others):,} more, which were" if others else ", which was"
        return f"ALARM: the pmf rules out “{_style.short(first)}”{more} seen"
    return _testing.verdict(result, delta, "the counts do not fit the pmf")
