"""Pictures of one pmf's sweep: its methods side by side, and its landscape over ϱ and ϖ."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm

from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike
from jaxbound._data import checked_method
from jaxbound._radius.methods import methods_of
from jaxbound.plot import _rows, _style
from jaxbound.plot._style import AXIS_TITLES, BLACK, RED

# The levels of a landscape crowd near its least value, where the descent ends.
_EXCESS_LEVELS = np.array([0, 0.002, 0.01, 0.03, 0.06, 0.1, 0.2, 0.4, 0.7, 1])


def methods(rows: pd.DataFrame, ax: Axes) -> Axes:
    """Draw N·ξ along N for each method. A bracket, such as `radius`, is drawn as the truth.

    For the statistic "tv" it draws √N·ξ.

    Args:
        rows: A sweep of one pmf, one δ and one statistic.
        ax: The matplotlib axes to draw on.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> rows = jb.sweep("benford", "10:1e4:4", 0.01, ["sanov", "agrawal"])
        >>> [line.get_label() for line in jb.plot.methods(rows, Figure().subplots()).lines]
        ['sanov', 'agrawal']
    """
    kept = _along(rows, "n", "method")
    (value,) = _rows.levelled(kept)
    parts = [part.sort_values("n") for _, part in kept.groupby("asked")]
    for part in sorted(parts, key=lambda part: -part["xi"].iloc[-1]):
        name, n, scale = part["asked"].iloc[0], part["n"], _rows.scale(part, value)
        if checked_method(name, methods_of("sweep")).routes:
            ax.plot(n, scale * part["xi"], color=BLACK, label=f"the truth ({name})")
            ax.fill_between(n, scale * part["lower"], scale * part["xi"], color=BLACK, alpha=0.25)
        else:
            colour, dashes = _style.line_of(name)
            ax.plot(n, scale * part["xi"], color=colour, linestyle=dashes, label=name)
    ax.set(xscale="log", yscale="log", xlabel=AXIS_TITLES["n"])
    ax.set_ylabel(_rows.value_title(kept, value))
    _style.label_plainly(ax.yaxis)
    ax.grid(color=_style.GRID, which="both")
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1))
    return ax


def landscape(rows: pd.DataFrame, ax: Axes, path: ArrayLike | None = None) -> Axes:
    """Draw N·ξ over a sweep's grid of ϱ and ϖ, and any path of (ϱ, ϖ) pairs across it.

    Args:
        rows: A sweep of one problem and one method, over `rho` and `varpi`.
        ax: The matplotlib axes to draw on.
        path: Points of shape (steps, 2).

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> grid = {"rho": [0.3, 0.7], "varpi": [0.01, 0.1]}
        >>> rows = jb.sweep("benford", 1000, 0.01, "paper_tuned", **grid)
        >>> jb.plot.landscape(rows, Figure().subplots()).get_yscale()
        'log'
    """
    kept = _along(rows, "rho", "varpi").dropna(subset=["rho", "varpi"])
    heights = kept["n"] * kept["xi"]
    least, most = heights.min(), heights.max()
    if min(kept["rho"].nunique(), kept["varpi"].nunique()) < 2 or not least < most:
        raise InputError("a landscape needs a sweep over two or more values of both rho and varpi")
    table = kept.assign(t=heights).pivot_table("t", "varpi", "rho", "max")
    levels = least + (most - least) * _EXCESS_LEVELS
    grid = table.columns, table.index, table
    image = ax.contourf(*grid, levels, cmap=_style.COLOUR_MAP, norm=BoundaryNorm(levels, 256))
    title = _rows.value_title(kept, "n_xi")
    ax.figure.colorbar(image, ax=ax, label=title, ticks=levels, format="%.4g")
    if path is not None:
        steps = np.asarray(path)
        ax.plot(*steps.T, ".-", color="white", markersize=4, linewidth=1, label="descent")
        ax.plot(*steps[0], "o", color="white", markeredgecolor=BLACK, label="start")
        ax.plot(*steps[-1], "*", color=RED, markeredgecolor="white", markersize=13, label="end")
        ax.legend(loc="lower left", facecolor="0.75")
    ax.set(yscale="log", xlabel=AXIS_TITLES["rho"], ylabel=AXIS_TITLES["varpi"])
    return ax


def _along(rows: pd.DataFrame, *axes: str) -> pd.DataFrame:
    """Keep the rows with a finite radius. They may differ only along these axes."""
    kept = _rows.with_radii(rows[np.isfinite(rows["xi"])])
    for axis in SWEEP_AXES:
        if axis not in axes and kept["asked" if axis == "method" else axis].nunique() > 1:
            raise InputError(f"this picture shows one value of {axis}; keep only its rows")
    return kept
