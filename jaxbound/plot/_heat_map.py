"""A heat map over two axes of a sweep, with a block for each method."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import FuncNorm, LogNorm, Normalize

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.text import rounded_up
from jaxbound.plot import _rows, _style, _ticks

_MOST_PIXELS = 2**22
# A scale is flat if half of the cells lie in this part of it, at either end.
_FLAT = 0.15
_LEVELS, _MOST_STARS = 9, 20
# Values that differ by less than this part count as equal, so that rounding makes no pattern.
_SAME = 1e-6


def heat_map(rows: pd.DataFrame, ax: Axes, x: str, y: str, value: str = "xi") -> Axes:
    """Colour a cell for each x and y by its radius: the largest, if it has several rows.

    Each method has a block of its own, on one scale of colours, with a star on its least cells.
    Where half of the cells would look alike, the colours are spread by rank. An infinite radius
    leaves its cell blank. The rows must have one statistic, unless that is x or y.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        ax: The matplotlib axes to draw on.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "statistic", "rho", "varpi" or
            "num_cells".
        y: The vertical axis.
        value: "xi", "n_xi" for N·ξ, or "root_n_xi" for √N·ξ, which suits "tv".

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> rows = jb.sweep("benford", "10:1e4:4", [0.1, 0.01], "agrawal")
        >>> jb.plot.heat_map(rows, Figure().subplots(), "n", "delta").get_ylabel()
        'δ (risk)'
    """
    if x == y:
        raise InputError(f"a heat map needs two different axes, not {x} twice")
    drawn = _rows.drawable(rows, value, x, y)
    if "statistic" in _rows.varying(drawn, (x, y)):
        raise InputError(
            "a heat map shows one statistic, unless that is an axis; keep only its rows"
        )
    methods = blocks(drawn, x, y)
    across, x_ticks = _ticks.numbered(drawn[x], max(_ticks.MOST_TICKS // len(methods), 5))
    up, y_ticks = _ticks.numbered(drawn[y])
    # Blank columns part the blocks.
    width = across.max() + 1
    pitch = width + -(-width // 12)
    block = pd.factorize(drawn["method"])[0] if len(methods) > 1 else np.zeros_like(up)
    shape = up.max() + 1, pitch * (len(methods) - 1) + width
    if shape[0] * width * len(methods) > _MOST_PIXELS:
        raise InputError(f"the heat map would have more than {_MOST_PIXELS:,} cells")
    table, cell = np.full(shape, np.nan), (up, across + pitch * block)
    np.fmax.at(table, cell, drawn["value"].to_numpy())
    _paint(ax, table, _rows.value_title(drawn, value))

    starts = pitch * np.arange(len(methods))
    _ticks.label(ax.xaxis, [(start + at, text) for start in starts for at, text in x_ticks])
    _ticks.label(ax.yaxis, y_ticks)
    ax.set(xlabel=_style.AXIS_TITLES.get(x, x), ylabel=_style.AXIS_TITLES.get(y, y))
    drawn = drawn.assign(block=block, row=cell[0], column=cell[1], shown=table[cell])
    for place, part in drawn[np.isfinite(drawn["shown"])].groupby("block"):
        least = part[part["shown"] <= part["shown"].min() * (1 + _SAME)]
        _mark_least(ax, least, methods[place], (x, y), starts[place] + (width - 1) / 2)
    pooled = _rows.varying(drawn, (x, y, "method"))
    ax.set_title(f"the largest over {_rows.names(pooled)}" if pooled else "", size="medium", pad=34)
    return ax


def blocks(drawn: pd.DataFrame, x: str, y: str) -> list[str]:
    """Name the blocks. A lone one has no name."""
    return list(drawn["method"].unique()) if "method" in _rows.varying(drawn, (x, y)) else [""]


def _mark_least(
    ax: Axes, least: pd.DataFrame, method: str, axes: tuple[str, str], middle: float
) -> None:
    """Star the cells that tie for the least value, and write it above their block."""
    cells = least[["column", "row"]].drop_duplicates().to_numpy()
    cells = cells[:: -(-len(cells) // _MOST_STARS)]
    (stars,) = ax.plot(*cells.T, "*", scalex=False, scaley=False, zorder=3, clip_on=False)
    stars.set(color=_style.RED, markeredgecolor="white", markersize=14)
    text = f"★ least: {rounded_up(least['shown'].min(), digits=4)}"
    if method:
        text = f"{method}\n{text}"
    elif settled := [axis for axis in axes if least[axis].nunique(dropna=False) == 1]:
        text += f"\nat {_rows.describe(least.iloc[0], settled)}"
    above: Any = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    ax.annotate(text, (middle, 1), (0, 5), ha="center", size="small", parse_math=False, **above)


def _paint(ax: Axes, table: Floats, title: str) -> None:
    values = table[np.isfinite(table)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    levels, norm = None, Normalize(low, high)
    if high - low <= _SAME * high:
        norm = Normalize(0, 2 * high or 1)
    else:
        if low > 0 and _style.is_wide(values):
            norm = LogNorm(low, high)
        hides_zeros = low == 0 and _style.is_wide(values)
        if hides_zeros or not _FLAT < norm(np.median(values)) < 1 - _FLAT:
            levels = _levels(values)
            norm = _by_rank(levels)
    look: Any = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    image = ax.imshow(table, norm=norm, cmap=_style.COLOUR_MAP, **look)
    bar = ax.figure.colorbar(image, ax=ax, label=title)
    if levels is not None:
        digits = _ticks.fewest_digits(levels, 3)
        bar.set_ticks(list(levels), labels=[_rows.written(each, digits=digits) for each in levels])
        bar.set_label(f"{title}, coloured by rank")
        bar.minorticks_off()
    elif isinstance(norm, LogNorm):
        _style.label_between_decades(bar.ax.yaxis, values)


def _levels(values: Floats) -> Floats:
    """Return the least value, the largest, and round numbers near the quantiles between them."""
    low, *inner, high = np.quantile(values, np.linspace(0, 1, _LEVELS), method="nearest")
    distinct = {float(f"{level:.5g}") for level in inner if low < level < high * (1 - _SAME)}
    digits = _ticks.fewest_digits(list(distinct), 2)
    rounded = {float(f"{level:.{digits}g}") for level in distinct}
    kept = [level for level in rounded if low * (1 + _SAME) < level < high * (1 - _SAME)]
    return np.array([low, *sorted(kept), high])


def _by_rank(levels: Floats) -> Normalize:
    ranks = np.linspace(0, 1, levels.size)
    ways = (lambda x: np.interp(x, levels, ranks)), (lambda rank: np.interp(rank, ranks, levels))
    return FuncNorm(ways, levels[0], levels[-1])
