"""The figure of a whole sweep: which panels it has, and where."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from jaxbound.plot import _curves, _heat_map, _rows
from jaxbound.plot._style import new_figure

_MOST_COLUMNS, _MOST_STATISTICS = 4, 8
_Part = Figure | SubFigure
# A width and a height, in inches.
_Size = tuple[float, float]


def sweep_summary(rows: pd.DataFrame, x: str | None = None, y: str | None = None) -> Figure:
    """Draw ξ, and N·ξ beside it if N varies: as curves along x, or as heat maps over x and y.

    Methods are never mixed. Each has its own curves, its own panel if they would be too many, or
    its own block of a heat map. Each statistic has a part of the figure with its own scales, unless
    it is x or y. Past 8 statistics, their curves share the panels. "tv" has √N·ξ in place of N·ξ.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "statistic", "rho", "varpi" or
            "num_cells". The default is one that varies.
        y: A second axis, for heat maps.

    Returns:
        The figure that `jaxbound plot` writes.

    Example:
        >>> import jaxbound as jb
        >>> rows = jb.sweep("benford", "10:1e4:4", [0.1, 0.01], "agrawal")
        >>> len(jb.plot.sweep_summary(rows).axes)
        2
    """
    drawn = _rows.drawable(rows, "xi")
    varying = _rows.varying(drawn, ())
    if x is None:
        axes = (*_rows.SYMBOLS, *_rows.TEXT_AXES)
        x = next((axis for axis in axes if axis in varying and axis != y), "n")
    kept = _rows.with_radii(rows)
    parts = [kept]
    if "statistic" not in (x, y) and kept["statistic"].nunique() <= _MOST_STATISTICS:
        alike = (part for _, part in kept.groupby("statistic", sort=False))
        parts = [part for part in alike if np.isfinite(part["xi"]).any()]
    figure = new_figure(1, 1)
    if len(parts) == 1:
        figure.set_size_inches(_draw(figure, parts[0], x, y))
    else:
        bands = figure.subfigures(len(parts), squeeze=False)[:, 0]
        sizes = [_draw(band, part, x, y) for band, part in zip(bands, parts, strict=True)]
        width, height = np.max(sizes, axis=0)
        figure.set_size_inches(width, height * len(parts))
        for band, part in zip(bands, parts, strict=True):
            band.suptitle(part["statistic"].iloc[0], weight="bold")
    fixed = drawn.iloc[0].drop(["k", "value", *varying]).dropna()
    title = _rows.describe(fixed, fixed.index, 60)
    if missing := np.count_nonzero(~np.isfinite(rows["xi"])):
        title += f" ({missing:,} rows have no finite radius)"
    figure.suptitle(title.strip(), parse_math=False)
    return figure


def _draw(figure: _Part, rows: pd.DataFrame, x: str, y: str | None) -> _Size:
    """Draw these rows' panels, and return the size that they need."""
    values = ["xi", *_rows.levelled(rows)] if rows["n"].nunique() > 1 else ["xi"]
    if y is None:
        return _curve_panels(figure, rows, x, values)
    return _heat_maps(figure, rows, x, y, values)


def _curve_panels(figure: _Part, rows: pd.DataFrame, x: str, values: list[str]) -> _Size:
    drawn = _rows.drawable(rows, "xi", x)
    others = _rows.varying(drawn, (x,))
    apart, pooled = _curves.pooling(drawn, [axis for axis in others if axis != "method"], x)
    together, all_pooled = _curves.pooling(drawn, others, x)
    # A panel for each method is worth its room only if it saves some pooling, or a tangle of k.
    is_tangled = {"k", "method"} <= set(together) and _curves.is_crowded(drawn, together)
    if len(pooled) < len(all_pooled) or is_tangled:
        return _by_method(figure, rows, x, values, apart, pooled)
    for value, ax in zip(values, figure.subplots(1, len(values), squeeze=False)[0], strict=True):
        _curves.curves(rows, ax, x, value, legend=value == values[-1])
    return 2.5 + 5 * len(values), 5


def _by_method(
    figure: _Part,
    rows: pd.DataFrame,
    x: str,
    values: list[str],
    apart: list[str],
    pooled: list[str],
) -> _Size:
    """Give each method a panel for each value. Those of one value share their scales."""
    methods = _rows.drawable(rows, "xi")["method"].unique()
    bands = math.ceil(len(methods) / _MOST_COLUMNS)
    columns, height = math.ceil(len(methods) / bands), bands * len(values)
    for block, value in enumerate(values):
        panels: list[Axes] = []
        for place, method in enumerate(methods):
            shared = {"sharex": panels[0], "sharey": panels[0]} if panels else {}
            index = block * bands * columns + place + 1
            panels.append(figure.add_subplot(height, columns, index, title=method, **shared))
        lines = _curves.draw(_rows.drawable(rows, value, x), panels, x, value, apart, pooled)
        for place, ax in enumerate(panels):
            ax.yaxis.label.set_visible(place % columns == 0)
    note = _curves.pooling_note(pooled) if pooled else None
    _curves.name_curves(figure, lines, loc="outside right center", title=note)
    return 3.5 + 3 * columns, 1.2 + 3.2 * height


def _heat_maps(figure: _Part, rows: pd.DataFrame, x: str, y: str, values: list[str]) -> _Size:
    blocks = len(_heat_map.blocks(_rows.drawable(rows, "xi", x, y), x, y))
    if blocks == 1:
        size, shape = (2.5 + 5 * len(values), 5.4), (1, len(values))
    else:
        size, shape = (4 + 2.2 * blocks, 0.5 + 4.2 * len(values)), (len(values), 1)
    for value, ax in zip(values, figure.subplots(*shape, squeeze=False).flat, strict=True):
        _heat_map.heat_map(rows, ax, x, y, value)
    return size
