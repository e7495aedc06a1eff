"""Pictures of one result of `jaxbound.tune`."""

import functools
import math

import jax
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from jaxbound import paper
from jaxbound._core.numerics import Floats, precision
from jaxbound._core.text import rounded_up, shortened
from jaxbound.plot._style import (
    AXIS_TITLES,
    colour_of,
    legend_above,
    new_figure,
    require_one_problem,
)
from jaxbound.results import SharpStage, TuneResult

_MOST_PANELS = 12
_MOST_BARS = 200
_LONGEST_LABEL = 16


def summary(result: TuneResult) -> Figure:
    """Draw the descents above the cells of each symbol, or of 12 spread from common to rare.

    Args:
        result: What `jaxbound.tune` returned for one problem.

    Returns:
        The figure that `jaxbound tune --plot` writes.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.tune([0.5, 0.3, 0.2], 1000, 0.01, stages="cover")
        >>> jb.plot.summary(result).get_suptitle()
        'k = 3, N = 1000, δ = 0.01'
    """
    require_one_problem(result.xi)
    symbols = np.flatnonzero(result.w > 0)
    if symbols.size > _MOST_PANELS:
        by_weight = symbols[np.argsort(-result.w[symbols], kind="stable")]
        symbols = by_weight[np.linspace(0, symbols.size - 1, _MOST_PANELS).round().astype(int)]
    columns = min(symbols.size, 3)
    rows = math.ceil(symbols.size / columns)

    figure = new_figure(10, 4.1 + 2 * rows)
    grid = figure.add_gridspec(2, 1, height_ratios=[3.5, 0.6 + 2 * rows])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    tuned = [name for name, stage in result.stages.items() if stage.history.size]
    for place, name in enumerate(tuned, start=1):
        descent(result, name, top.add_subplot(1, len(tuned), place))
    panels = [
        cells(result, int(symbol), bottom.add_subplot(rows, columns, place))
        for place, symbol in enumerate(symbols, start=1)
    ]
    bottom.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    some = f" ({symbols.size} shown)" if symbols.size < result.k else ""
    figure.suptitle(f"k = {result.k}{some}, N = {result.n}, δ = {result.delta}")
    return figure


def descent(result: TuneResult, stage: str, ax: Axes) -> Axes:
    """Draw a tuned stage's estimate of N·ξ at each step, and the value that it then proves.

    Args:
        result: What `jaxbound.tune` returned for one problem.
        stage: The name of a stage that was run.
        ax: The matplotlib axes to draw on.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> result = jb.tune([0.5, 0.3, 0.2], 1000, 0.01, stages="cover")
        >>> jb.plot.descent(result, "cover", Figure().subplots()).get_xlabel()
        'step of descent'
    """
    require_one_problem(result.xi)
    n, xi, history = int(result.n), float(result.stages[stage].xi), result.stages[stage].history
    if isinstance(result.stages[stage], SharpStage):
        marker, label, steps = "o", "plan", "attempt"
    else:
        marker, label, steps = "", "estimate", "step of descent"
    ax.plot(n * history, marker=marker, color=colour_of(stage), label=label)
    ax.locator_params(axis="x", integer=True)
    ax.axhline(n * xi, color="0.2", linestyle="--", label=f"proved: {rounded_up(xi, n)}")
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel=steps, ylabel=AXIS_TITLES["n_xi"])
    ax.set_title(stage, pad=34)
    legend_above(ax, columns=1)
    return ax


def cells(result: TuneResult, symbol: int, ax: Axes) -> Axes:
    """Draw the count distribution of the symbol at this index, with its cells marked below it.

    Args:
        result: What `jaxbound.tune` returned for one problem.
        symbol: The symbol's index, from 0.
        ax: The matplotlib axes to draw on.

    Returns:
        The axes.

    Example:
        >>> import jaxbound as jb
        >>> from matplotlib.figure import Figure
        >>> result = jb.tune([0.5, 0.3, 0.2], 1000, 0.01, stages="cover")
        >>> jb.plot.cells(result, 0, Figure().subplots()).get_title()
        'symbol 0: w = 0.5'
    """
    require_one_problem(result.xi)
    n, p = int(result.n), float(result.w[symbol] / result.w.sum())
    cover = result.stages["cover"]
    algorithm = _algorithm_boundaries(result, p)
    first = max(min(cover.lo[symbol], math.floor(algorithm[0])) - 1, 0)
    last = min(max(cover.hi[symbol], math.ceil(algorithm[-1])) + 1, n)
    counts = np.unique(np.linspace(first, last, _MOST_BARS).round())
    mass = stats.binom.pmf(counts, n, max(p, 1e-200))
    edges = np.concatenate([[first - 0.5], (counts[1:] + counts[:-1]) / 2, [last + 0.5]])
    ax.stairs(mass, edges, fill=True, color="0.78", label="count distribution")

    height = float(mass.max()) or 1.0

    def mark(places: Floats, row: int, stage: str, marker: str, label: str) -> None:
        level = np.full(places.size, -0.13 * row * height)
        ax.plot(places, level, marker, color=colour_of(stage), markersize=7, label=label)

    mark(algorithm, 1, "paper", "|", "Algorithm 1's boundaries")
    if "cells" in result.stages:
        boundaries = np.unique(result.stages["cells"].boundaries[symbol]) - 0.5
        mark(boundaries, 2, "cells", "|-", "tuned cells")
        ax.vlines(boundaries, -0.26 * height, height, color=colour_of("cells"), linewidth=0.8)
    anchors = cover.anchors[symbol][cover.shares[symbol] > 0]
    shown = (anchors >= edges[0]) & (anchors <= edges[-1])
    mark(anchors[shown], 3, "cover", ".", "cover's anchors")

    name = shortened(result.symbols[symbol], _LONGEST_LABEL) if result.symbols else str(symbol)
    ax.set_title(f"symbol {name}: w = {p:.3g}", fontsize="medium", parse_math=False)
    ax.locator_params(axis="x", nbins=5, integer=True)
    ax.set_yticks([0, float(f"{height:.2g}")])
    ax.set(xlabel="count (draws)", ylabel="probability", ylim=(-0.5 * height, 1.1 * height))
    return ax


def _algorithm_boundaries(result: TuneResult, p: float) -> Floats:
    """Return Algorithm 1's boundaries in counts, squeezed into the box of eq. 59."""
    k, n = int(result.k), float(result.n)
    varpi = 1 / (paper.G0 * k)
    with precision.real_float64():
        return np.unique(_squeezed(k, n, result.delta, varpi, p, int(5 / math.sqrt(varpi)) + 80))


@functools.partial(jax.jit, static_argnums=5)
def _squeezed(k: int, n: float, delta: float, varpi: float, p: float, length: int) -> jax.Array:
    boundaries, _ = paper.cell_boundaries(n, varpi, length)
    return n * paper.trajectory(p, paper.gamma(k, n, delta / 2), boundaries)
