"""Curves along one axis of a sweep. No curve pools two methods, statistics or sizes of alphabet."""

import itertools
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from jaxbound.plot import _rows, _style, _ticks

_MOST_CURVES, _MOST_MARKERS = 2 * len(_style.PALETTE), 30
_STROKES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"))
_MOST_LOOKS = len(_STROKES) * len(_style.PALETTE)


def curves(
    rows: pd.DataFrame, ax: Axes, x: str = "n", value: str = "xi", legend: bool = True
) -> Axes:
    """Draw the radii along x, with a curve for each combination of the other axes.

    Where they are too many, the axes with the most values are pooled into a median and a range.
    Methods are never pooled, and nor are statistics, or pmfs with different numbers of symbols.

    Args:
        rows: What `jaxbound.sweep` or `jaxbound.io.load_sweep` returned.
        ax: The matplotlib axes to draw on.
        x: The horizontal axis: "n", "delta", "pmf", "k", "method", "statistic", "rho", "varpi" or
            "num_cells".
        value: "xi", "n_xi" for N·ξ, or "root_n_xi" for √N·ξ, which suits "tv".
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
    drawn = _rows.drawable(rows, value, x)
    apart, pooled = pooling(drawn, _rows.varying(drawn, (x,)), x)
    lines = draw(drawn, [ax], x, value, apart, pooled)
    if pooled:
        ax.set_title(pooling_note(pooled), fontsize="medium")
    if legend and apart:
        name_curves(ax, lines, loc="upper left", bbox_to_anchor=(1.02, 1))
    return ax


def pooling(drawn: pd.DataFrame, axes: list[str], x: str) -> tuple[list[str], list[str]]:
    """Split axes into those whose values get a curve each, and those that are pooled."""
    free = [axis for axis in axes if axis not in ("method", "statistic")]
    pooled: list[str] = []
    while True:
        apart = [axis for axis in axes if axis not in pooled]
        if drawn.groupby([*apart, x], dropna=False)["k"].nunique().max() > 1:
            apart.insert(0, "k")
        if not (free and is_crowded(drawn, apart)):
            differences = drawn.groupby([*apart, x], dropna=False)[pooled].nunique(dropna=False)
            return apart, [axis for axis in pooled if differences[axis].max() > 1]
        pooled.append(max(free, key=lambda axis: drawn[axis].nunique()))
        free.remove(pooled[-1])


def is_crowded(drawn: pd.DataFrame, apart: list[str]) -> bool:
    return bool(apart) and len(drawn[apart].drop_duplicates()) > _MOST_CURVES


def pooling_note(pooled: list[str]) -> str:
    return f"median and range over {_rows.names(pooled)}"


def draw(
    drawn: pd.DataFrame,
    panels: Sequence[Axes],
    x: str,
    value: str,
    apart: list[str],
    pooled: list[str],
) -> list[tuple[Line2D, str]]:
    """Draw in one panel, or in one for each method. Return a line and a name for each series."""
    places, ticks = _ticks.numbered(drawn[x]) if x in _rows.TEXT_AXES else (drawn[x], [])
    panel = pd.factorize(drawn["method"])[0] if len(panels) > 1 else 0
    drawn = drawn.assign(place=places, panel=panel)
    drawn = drawn.sort_values("k", kind="stable") if "k" in apart else drawn
    series = list(drawn.groupby(apart, sort=False, dropna=False)) if apart else [((), drawn)]
    lines, shade = [], min(0.2, 0.5 / len(series))
    looks = _looks(pd.DataFrame([whole[apart].iloc[0] for _, whole in series]))
    # Names have no order, so at each of them the series stand side by side.
    gap = 0.6 / len(series) if ticks else 0.0
    shifts = gap * (np.arange(len(series)) - (len(series) - 1) / 2)
    for (_, whole), (colour, (dashes, marker)), shift in zip(series, looks, shifts, strict=True):
        for place, part in whole.groupby("panel"):
            spread = part.groupby("place")["value"].agg(["min", "median", "max"])
            spread.index += shift
            dots = marker if len(spread) <= _MOST_MARKERS else ""
            stroke = "none" if ticks and dots else dashes
            ax = panels[place]
            (line,) = ax.plot(spread["median"], ls=stroke, color=colour, marker=dots, markersize=4)
            if pooled and stroke != "none" and len(spread) > 1:
                band = spread.index, spread["min"], spread["max"]
                ax.fill_between(*band, color=colour, alpha=shade, linewidth=0)
            elif pooled:
                ax.vlines(spread.index, spread["min"], spread["max"], color=colour, alpha=0.5)
        lines.append((line, _rows.describe(whole.iloc[0], apart)))
    for ax in panels:
        ax.set(xlabel=_style.AXIS_TITLES.get(x, x), ylabel=_rows.value_title(drawn, value))
        if ticks:
            _ticks.label(ax.xaxis, ticks)
        elif _style.is_wide(drawn[x]):
            ax.set_xscale("log")
        _style.scale_heights(ax, drawn["value"][np.isfinite(drawn["value"])])
        ax.set_axisbelow(True)
        ax.grid(color=_style.GRID)
    return lines


def name_curves(owner: Any, lines: list[tuple[Line2D, str]], **where: Any) -> None:
    """Give a figure or axes its legend. Of very many curves, it names some that span them."""
    if len(lines) > _MOST_LOOKS:
        lines = [lines[at] for at in np.linspace(0, len(lines) - 1, _MOST_CURVES).astype(int)]
    box = owner.legend([line for line, _ in lines], [""] * len(lines), handlelength=3, **where)
    # Given to `legend`, a label that starts with an underscore may be dropped.
    for text, (_, label) in zip(box.get_texts(), lines, strict=True):
        text.set(text=label, parse_math=False, fontsize="small")


def _looks(keys: pd.DataFrame) -> list[tuple[Any, tuple[str, str]]]:
    """Give each series a colour and a stroke: a colour for each method, where they suffice."""
    if "method" in keys and (others := [axis for axis in keys if axis != "method"]):
        colours = pd.factorize(keys["method"])[0]
        strokes = keys.groupby(others, sort=False, dropna=False).ngroup()
        if colours.max() < len(_style.PALETTE) and strokes.max() < len(_STROKES):
            return [(_style.PALETTE[c], _STROKES[s]) for c, s in zip(colours, strokes, strict=True)]
    if len(keys) > _MOST_LOOKS:
        # Only k or the statistic can keep so many apart. They get a scale of colours.
        places = pd.factorize(keys["k" if "k" in keys else "statistic"])[0] + 1
        shades = mpl.colormaps[_style.COLOUR_MAP](places / places.max() * 0.9)
        strokes = pd.factorize(keys.get("method", places * 0))[0] % len(_STROKES)
        return [(shade, _STROKES[s]) for shade, s in zip(shades, strokes, strict=True)]
    looks = itertools.product(_STROKES, _style.PALETTE)
    return [(colour, stroke) for stroke, colour in looks][: len(keys)]
