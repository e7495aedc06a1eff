"""What every picture shares: a look that colour-blind readers can read, and its checks."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike
from jaxbound._core.text import shortened
from jaxbound._data import checked_delta

# Okabe and Ito's palette, less its yellow.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK = PALETTE
GREY = "#8C8C8C"
COLOUR_MAP = "viridis"
GRID = "0.9"
# An axis that spans this factor is drawn in the logarithm.
_WIDE_RANGE = 20
LONGEST_LABEL = 20
# With more symbols, their names would not fit, so they are ranked.
MOST_NAMED = 40
# More marks than this are drawn smaller, and as pixels in a vector file.
CROWD = 1000

AXIS_TITLES = {
    "n": "N (draws)",
    "delta": "δ (risk)",
    "k": "k (symbols)",
    "rho": "ϱ (share of δ for the halfspaces)",
    "varpi": "ϖ (scale of the cells)",
    "num_cells": "cells for each symbol",
    "xi": "ξ (nats)",
    "n_xi": "N·ξ (nats)",
}

# Each method's colour and dashes, in every picture.
_LINES = {
    "paper": (ORANGE, "-"),
    "paper_tuned": (BLUE, ":"),
    "cells": (BLUE, "-"),
    "cover": (GREEN, "-"),
    "sharp": (RED, "-"),
    "sanov": (GREY, ":"),
    "types": (GREY, "-."),
    "agrawal": (PINK, ":"),
    "guo_richardson": (PINK, "--"),
    "two_halfspaces": (PINK, "-."),
    "poisson": (SKY, "-"),
}


def line_of(method: str) -> tuple[str, str]:
    return _LINES.get(method, (SKY, "--"))


def colour_of(method: str) -> str:
    return line_of(method)[0]


def style() -> AbstractContextManager[None]:
    """Return a context in which your own lines, maps and layouts match these pictures.

    Returns:
        A context manager, which sets Okabe and Ito's palette and viridis.

    Example:
        >>> import jaxbound as jb
        >>> import matplotlib
        >>> with jb.plot.style():
        ...     matplotlib.rcParams["image.cmap"]
        'viridis'
    """
    settings: Any = {
        "axes.prop_cycle": cycler(color=PALETTE),
        "image.cmap": COLOUR_MAP,
        "grid.color": GRID,
        "axes.axisbelow": True,
        "figure.constrained_layout.use": True,
    }
    return mpl.rc_context(settings)


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def one_delta(delta: float) -> float:
    if (risk := checked_delta(delta)).ndim:
        raise InputError("a plot shows one delta; give a single number")
    return float(risk)


def require_one_problem(answer: Any) -> None:
    """`answer` is a field with one number for each problem."""
    if np.ndim(answer):
        raise InputError("a plot shows one problem, but this result is a batch")


def is_wide(values: ArrayLike) -> bool:
    """Say whether the positive values span so much that they need a logarithmic scale."""
    positive = np.extract(np.greater(values, 0), values)
    return bool(positive.size and positive.max() >= _WIDE_RANGE * positive.min())


def scale_heights(ax: Axes, values: ArrayLike) -> None:
    """Draw a wide range in the logarithm, with any zeros on a line of their own below it."""
    if not is_wide(values):
        return
    positive = np.extract(np.greater(values, 0), values)
    if not np.any(np.equal(values, 0)):
        ax.set_yscale("log")
        label_between_decades(ax.yaxis, positive)
        return
    least = 10.0 ** math.floor(math.log10(positive.min()))
    decades = math.log10(positive.max()) - math.log10(least)
    ax.set_yscale("symlog", linthresh=least, linscale=max(decades / 10, 0.3))
    ax.set_ylim(-0.4 * least, positive.max() * 10 ** (decades / 20))


def label_between_decades(axis: Any, positive: Any) -> None:
    """A logarithmic axis of under two decades has too few labels without those at 2, 3 and 5."""
    if positive.max() < 100 * positive.min():
        label_plainly(axis)


def label_plainly(axis: Any) -> None:
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "235" else "")


def short(name: str) -> str:
    return shortened(name, LONGEST_LABEL)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Put users' names at the heights 0, 1 and so on."""
    ax.set_yticks(range(len(names)), [short(name) for name in names], parse_math=False)


def legend_above(ax: Axes, columns: int) -> None:
    """Put the legend where it can cover nothing."""
    place: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.1}
    ax.legend(ncols=columns, frameon=False, fontsize="small", columnspacing=1.2, **place)
