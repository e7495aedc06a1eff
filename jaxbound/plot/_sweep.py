"""Pictures of the rows of `jaxbound.sweep`: curves along one axis, and heat maps over two."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from jaxbound._errors import InputError
from jaxbound._methods import SWEEP_AXES
from jaxbound._text import shortened
from jaxbound.plot import _style

_SYMBOLS = {"n": "N", "delta": "δ", "rho": "ϱ", "varpi": "ϖ", "num_cells": "cells"}
_VALUES = ("xi", "n_xi")
_TEXT_AXES = ("pmf", "method")
_MOST_CURVES, _MOST_MARKERS, _MOST_TICKS, _MOST_PIXELS = 2 * len(_style.PALETTE), 30, 12, 2**22
_LONGEST_LABEL = 28
# An axis that spans this factor is drawn in the logarithm.
_WIDE_RANGE = 20


def sweep_summary(rows: pd.DataFrame, x: str | None = None, y: str | None = None) -> Figure:
    """Draw ξ, and N·ξ beside it if N varies: as curves along x, or as heat maps over x and y.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "rho", "varpi" or "num_cells".
            The default is one that varies.
        y: A second axis, for heat maps.

    Returns:
        The figure that `jaxbound plot` writes.

    Example:
        >>> import jaxbound as jb
        >>> rows = jb.sweep("benford", "10:1e4:4", [0.1, 0.01], "agrawal")
        >>> len(jb.plot.sweep_summary(rows).axes)
        2
    """
    drawn = _drawable(rows, "xi")
    varying = _varying(drawn, ())
    if x is None:
        x = next((axis for axis in (*_SYMBOLS, *_TEXT_AXES) if axis in varying and axis != y), "n")
    values = list(_VALUES) if "n" in varying else ["xi"]
    figure = Figure(figsize=(2.5 + 5 * len(values), 5), layout="constrained")
    for place, value in enumerate(values, start=1):
        ax = figure.add_subplot(1, len(values), place)
        if y is None:
            curves(rows, ax, x, value, legend=place == len(values))
        else:
            heat_map(rows, ax, x, y, value)
    fixed = drawn.iloc[0].drop(["k", "value", *varying]).dropna()
    title = _describe(fixed, list(fixed.index), 60)
    if len(drawn) < len(rows):
        title += f" ({len(rows) - len(drawn):,} rows have no finite radius)"
    figure.suptitle(title, parse_math=False)
    return figure


def curves(
    rows: pd.DataFrame, ax: Axes, x: str = "n", value: str = "xi", legend: bool = True
) -> Axes:
    """Draw "xi" or "n_xi" along x, with a curve for each combination of the other axes.

    Where they are too many, those with the most values are pooled into a median and a range.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        ax: The matplotlib axes to draw on.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "rho", "varpi" or "num_cells".
        value: "xi", or "n_xi" for N·ξ.
        legend: Whether to name the curves.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> rows = jb.sweep("benford", "10:1e4:4", [0.1, 0.01], "agrawal")
        >>> len(jb.plot.curves(rows, Figure().subplots()).lines)
        2
    """
    drawn = _drawable(rows, value, x)
    others, pooled = _varying(drawn, (x,)), []
    while others and len(drawn[others].drop_duplicates()) > _MOST_CURVES:
        pooled.append(max(others, key=lambda axis: drawn[axis].nunique()))
        others.remove(pooled[-1])
    drawn["place"] = _numbered(ax.xaxis, drawn[x]) if x in _TEXT_AXES else drawn[x]
    series = drawn.groupby(others, sort=False, dropna=False) if others else [((), drawn)]
    styles = itertools.product(("-", "--"), _style.PALETTE)
    lines, labels = [], []
    for (_, part), (dashes, colour) in zip(series, styles, strict=False):
        spread = part.groupby("place")["value"].agg(["min", "median", "max"])
        marker = "o" if len(spread) <= _MOST_MARKERS else ""
        dashes = "none" if x in _TEXT_AXES and marker else dashes
        lines += ax.plot(spread["median"], ls=dashes, color=colour, marker=marker, markersize=4)
        labels.append(_describe(part.iloc[0], others, _LONGEST_LABEL))
        if pooled:
            band = spread.index, spread["min"], spread["max"]
            ax.fill_between(*band, color=colour, alpha=0.2, linewidth=0)
    if pooled:
        ax.set_title(f"median and range over {_names(pooled)}", fontsize="medium")
    ax.set(xlabel=_style.AXIS_TITLES.get(x, x), ylabel=_style.AXIS_TITLES[value])
    if x not in _TEXT_AXES and _is_wide(drawn[x]):
        ax.set_xscale("log")
    if _is_wide(drawn["value"]):
        ax.set_yscale("log")
    ax.grid(color=_style.GRID)
    if legend and others:
        box = ax.legend(lines, [""] * len(lines), loc="upper left", bbox_to_anchor=(1.02, 1))
        # Given to `legend`, a label that starts with an underscore may be dropped.
        for text, label in zip(box.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False, fontsize="small")
    return ax


def heat_map(rows: pd.DataFrame, ax: Axes, x: str, y: str, value: str = "xi") -> Axes:
    """Colour a cell for each x and y by its "xi" or "n_xi": the largest, if it has several rows.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        ax: The matplotlib axes to draw on.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "rho", "varpi" or "num_cells".
        y: The vertical axis.
        value: "xi", or "n_xi" for N·ξ.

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
    drawn = _drawable(rows, value, x, y)
    across, up = _numbered(ax.xaxis, drawn[x]), _numbered(ax.yaxis, drawn[y])
    shape = up.max() + 1, across.max() + 1
    if shape[0] * shape[1] > _MOST_PIXELS:
        raise InputError(f"the heat map would have more than {_MOST_PIXELS:,} cells")
    table = np.full(shape, np.nan)
    np.fmax.at(table, (up, across), drawn["value"].to_numpy())
    norm = LogNorm() if _is_wide(drawn["value"]) else None
    image = ax.imshow(table, origin="lower", aspect="auto", norm=norm, cmap=_style.COLOUR_MAP)
    ax.figure.colorbar(image, ax=ax, label=_style.AXIS_TITLES[value])
    ax.set(xlabel=_style.AXIS_TITLES.get(x, x), ylabel=_style.AXIS_TITLES.get(y, y))
    if pooled := _varying(drawn, (x, y)):
        ax.set_title(f"the largest over {_names(pooled)}", fontsize="medium")
    return ax


def _drawable(rows: pd.DataFrame, value: str, *axes: str) -> pd.DataFrame:
    """Keep the rows with a finite radius, and name each by the method that was asked for."""
    if value not in _VALUES:
        raise InputError(f"the value must be xi or n_xi, not {value!r}")
    kept = _style.finite_rows(rows)
    for axis in axes:
        if axis not in SWEEP_AXES:
            raise InputError(f"there is no axis {axis!r}; the axes are {', '.join(SWEEP_AXES)}")
        if kept[axis].isna().all():
            raise InputError(f"this sweep holds {axis} at no value, so it is not an axis")
    scale = kept["n"] if value == "n_xi" else 1
    return kept[list(SWEEP_AXES)].assign(method=kept["asked"], value=kept["xi"] * scale)


def _varying(drawn: pd.DataFrame, besides: tuple[str, ...]) -> list[str]:
    """Name the other axes that vary. k goes with the pmf, unless it stands for it."""
    others = [axis for axis in SWEEP_AXES if axis not in (*besides, "k")]
    if "k" in besides and drawn["k"].nunique() == drawn["pmf"].nunique():
        others = [axis for axis in others if axis != "pmf"]
    return [axis for axis in others if drawn[axis].nunique(dropna=False) > 1]


def _numbered(axis: Any, column: pd.Series) -> Any:
    """Number a column's values, sorted if they are numbers, and label some of them on an axis."""
    is_text = column.name in _TEXT_AXES
    codes, distinct = pd.factorize(column, sort=not is_text, use_na_sentinel=False)
    ticks = np.arange(0, len(distinct), -(-len(distinct) // _MOST_TICKS))
    labels = [_written(distinct[tick], _LONGEST_LABEL) for tick in ticks]
    crowded = axis.axis_name == "x" and sum(map(len, labels)) > 30
    turned = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(ticks, labels, parse_math=False, **turned)
    return codes


def _describe(row: pd.Series, axes: list[str], longest: int) -> str:
    return ", ".join(
        (f"{_SYMBOLS[axis]} = " if axis in _SYMBOLS else "") + _written(row[axis], longest)
        for axis in axes
    )


def _written(value: Any, longest: int) -> str:
    if isinstance(value, str):
        return shortened(value, longest)
    return "default" if pd.isna(value) else f"{value:.6g}"


def _names(axes: Iterable[str]) -> str:
    return " and ".join(_SYMBOLS.get(axis, axis) for axis in axes)


def _is_wide(values: pd.Series) -> bool:
    return bool(values.min() > 0 and values.max() >= _WIDE_RANGE * values.min())
