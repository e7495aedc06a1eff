"""Pictures on the triangle of all pmfs with three symbols."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, Floats
from jaxbound._data import as_floats
from jaxbound.plot._style import AXIS_TITLES, COLOUR_MAP, short

_CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_TICKS = (0.2, 0.4, 0.6, 0.8)


def simplex_xy(pmfs: ArrayLike) -> tuple[Floats, Floats]:
    """Return where weights of shape (..., 3) lie in the triangle, as x and y.

    Args:
        pmfs: The weights. They are normalised.

    Returns:
        x and y, each of shape (...). The corners are at (0, 0), (1, 0) and (1/2, √3/2).

    Example:
        >>> import jaxbound as jb
        >>> [float(each) for each in jb.plot.simplex_xy([1, 1, 0])]
        [0.5, 0.0]
    """
    weights = as_floats(pmfs, "the pmfs")
    if weights.shape[-1:] != (3,):
        raise InputError(f"the simplex shows pmfs of 3 symbols, not of the shape {weights.shape}")
    x, y = np.moveaxis(weights / weights.sum(axis=-1, keepdims=True) @ _CORNERS, -1, 0)
    return x, y


def simplex_frame(ax: Axes, names: Sequence[str] = ("w₁", "w₂", "w₃")) -> Axes:
    """Draw the triangle. Along each side runs the probability of the symbol at its far corner.

    Args:
        ax: The matplotlib axes to draw on.
        names: The three symbols.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> jb.plot.simplex_frame(Figure().subplots(), ["A", "B", "C"]).get_aspect()
        1.0
    """
    ax.fill(*_CORNERS.T, fill=False, edgecolor="0.2", zorder=3)
    for start, end, name, turn in zip(
        _CORNERS[[2, 0, 1]], _CORNERS, names, (60, 0, -60), strict=True
    ):
        outwards = (end - start)[::-1] * [1, -1]
        for tick in _TICKS:
            at = start + tick * (end - start)
            ax.plot(*np.transpose([at, at + 0.012 * outwards]), color="0.2", linewidth=0.8)
            x, y = at + 0.05 * outwards
            ax.text(x, y, str(tick), ha="center", va="center", size="small")
        x, y = (start + end) / 2 + 0.12 * outwards
        label = f"{short(name)} (probability)"
        ax.text(x, y, label, ha="center", va="center", rotation=turn, parse_math=False)
    ax.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.16, 0.9))
    ax.set_axis_off()
    return ax


def simplex(pmfs: ArrayLike, values: ArrayLike, ax: Axes, label: str = AXIS_TITLES["xi"]) -> Axes:
    """Colour the triangle by a value for each of the (rows, 3) pmfs, with a labelled scale.

    Args:
        pmfs: Three or more pmfs.
        values: A number for each. Those that are not finite are left out.
        ax: The matplotlib axes to draw on.
        label: The title of the scale.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> corners = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
        >>> len(jb.plot.simplex(corners, [1, 2, 3], Figure().subplots()).figure.axes)
        2
    """
    (x, y), heights = simplex_xy(pmfs), as_floats(values, "the values")
    if heights.shape != x.shape or heights.ndim != 1 or np.isfinite(heights).sum() < 3:
        raise InputError("the simplex needs a list of three or more pmfs, and a value for each")
    kept = np.isfinite(heights)
    image = ax.tripcolor(x[kept], y[kept], heights[kept], shading="gouraud", cmap=COLOUR_MAP)
    ax.figure.colorbar(image, ax=ax, shrink=0.7).set_label(label, parse_math=False)
    return simplex_frame(ax)
