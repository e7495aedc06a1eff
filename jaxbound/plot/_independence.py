"""The picture of a table: the cells that contribute most, and the pairs of rows that differ."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from jaxbound._core.text import exp_range, shortened
from jaxbound.plot import _style, _testing
from jaxbound.results import IndependenceResult

_MOST_LINES, _MOST_COLUMNS, _MOST_PAIRS = 24, 14, 24
_LONGEST_VERDICT = 120
_COLOURS = LinearSegmentedColormap.from_list("excess", [_style.SKY, "white", _style.ORANGE])
# Smaller residuals than this are noise, and stay pale.
_LEAST_RANGE = 3.0


def independence(result: IndependenceResult) -> Figure:
    """Draw a table's counts, coloured by their excess, beside the pairs of rows that differ.

    Each stratum has its own lines. Past 24 lines or 14 columns, those that contribute most are
    drawn. A trend's strata are summed instead, and its columns joined with their neighbours. With
    two rows, their shares stand in place of the pairs.

    Args:
        result: What `jaxbound.independence` returned.

    Returns:
        The figure that `jaxbound independence --plot` writes.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.independence([[30, 10], [28, 12], [12, 28]])
        >>> jb.plot.independence(found).get_suptitle().splitlines()[0]
        'ALARM: p ≤ 0.05, so the rows are not from one pmf'
    """
    shape = -1, len(result.rows), len(result.columns)
    cells = np.stack(
        [x.reshape(shape) for x in (result.observed, result.expected, result.contributions)]
    )
    counts = cells[0].sum(axis=0)
    rows, columns = (np.flatnonzero(counts.any(axis=axis)) for axis in (1, 0))
    if result.direction:
        cells = cells.sum(axis=1, keepdims=True)
        runs = np.array_split(columns, min(columns.size, _MOST_COLUMNS))
    else:
        runs = [*_largest(columns, cells[2].sum(axis=(0, 1)), _MOST_COLUMNS)[:, None]]
    names = [" to ".join(result.columns[i] for i in dict.fromkeys(run[[0, -1]])) for run in runs]

    def by_run(values: Any) -> Any:
        return np.stack([values[..., run].sum(axis=-1) for run in runs], axis=-1)

    lines = cells.reshape(3, -1, len(result.columns))
    seen = np.flatnonzero(lines[0].any(axis=1))
    shown = _largest(seen, lines[2].sum(axis=1), _MOST_LINES)
    figure = _style.new_figure(11 + 0.35 * len(runs), max(5.5, 3 + 0.38 * shown.size))
    left, right = figure.subplots(1, 2, width_ratios=[max(len(runs), 6), 4])
    _counts(left, *by_run(lines[:2, shown]))
    _name_lines(left, result, shown, has_strata=cells.shape[1] > 1)
    _name_columns(left, names)
    if rows.size > 2:
        _pairs(right, result, math.comb(rows.size, 2))
    else:
        shares = by_run(counts[rows]) / counts[rows].sum(axis=1, keepdims=True)
        _shares(right, shares, [result.rows[row] for row in rows], names)

    notes = ["Each cell has its count, and in brackets the count that is expected."]
    if shown.size < seen.size or sum(map(len, runs)) < columns.size:
        notes.append(
            f"The {shown.size} lines and {len(runs)} columns that contribute most are shown."
        )
    if result.strata and rows.size <= 2:
        notes.append("The shares are over all strata, but the test is within them.")
    figure.supxlabel(" ".join(notes), size="small")
    figure.suptitle(_title(result, rows.size, columns.size), parse_math=False)
    return figure


def _title(result: IndependenceResult, rows: int, columns: int) -> str:
    verdict = _testing.verdict(result, result.given["delta"], result.meaning)
    facts = f"{rows:,} rows, {columns:,} columns, N = {result.n:,}, {_testing.proved(result)}"
    if result.strata:
        facts = f"{len(result.strata):,} strata, {facts}"
    if result.method == "chain":
        facts += " for the chain"
    return f"{shortened(verdict, _LONGEST_VERDICT)}\n{facts}"


def _largest(places: Any, parts: Any, most: int) -> Any:
    return np.sort(places[np.argsort(-parts[places], kind="stable")[:most]])


def _counts(ax: Axes, observed: Any, expected: Any) -> None:
    residuals = (observed - expected) / np.sqrt(np.where(expected > 0, expected, 1))
    reach = max(np.abs(residuals).max(), _LEAST_RANGE)
    image = ax.imshow(residuals, cmap=_COLOURS, vmin=-reach, vmax=reach, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="(count − expected) / √expected", aspect=30, pad=0.02)
    size = "small" if observed.size <= 48 else "xx-small"
    for (row, column), count in np.ndenumerate(observed):
        due = expected[row, column]
        text = f"{_amount(count)}\n({f'{due:.3g}' if due < 100 else _amount(due)})"
        ax.text(column, row, text, ha="center", va="center", size=size)


def _amount(count: float) -> str:
    return f"{count:,.0f}" if count < 1e6 else f"{count:.3g}"


def _name_lines(ax: Axes, result: IndependenceResult, lines: Any, has_strata: bool) -> None:
    strata, rows = np.divmod(lines, len(result.rows))
    names = [_style.short(result.rows[row]) for row in rows]
    if has_strata:
        names = [
            f"{_style.short(result.strata[s])}: {x}" for s, x in zip(strata, names, strict=True)
        ]
        for edge in np.flatnonzero(np.diff(strata)):
            ax.axhline(edge + 0.5, color=_style.BLACK, linewidth=1)
    ax.set_yticks(range(len(names)), names, parse_math=False)


def _name_columns(ax: Axes, names: list[str]) -> None:
    labels = [_style.short(name) for name in names]
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    is_crowded = len(labels) * max(map(len, labels)) > 36
    ax.set_xticks(range(len(labels)), labels, parse_math=False, **slant if is_crowded else {})


def _pairs(ax: Axes, result: IndependenceResult, m: int) -> None:
    if not result.alarm:
        ax.set_axis_off()
        ax.text(0.5, 0.5, "With no alarm,\nno pair of rows is named.", ha="center", va="center")
        return
    pairs, delta = result.pairs[:_MOST_PAIRS], result.given["delta"]
    evidence = [-pair.log_adjusted_p / math.log(10) for pair in pairs]
    colours = [_style.RED if pair.alarm else _style.GREY for pair in pairs]
    ax.barh(range(len(pairs)), evidence, 0.6, color=colours)
    threshold = -math.log10(delta)
    ax.axvline(threshold, color=_style.BLACK, linestyle=":")
    for place, pair in enumerate(pairs):
        bound = exp_range(pair.log_adjusted_p, pair.log_adjusted_p, digits=2)[1]
        ax.text(max(evidence[place], threshold), place, f" p ≤ {bound}", va="center", size="small")
    names = [f"{shortened(pair.first, 14)} vs {shortened(pair.second, 14)}" for pair in pairs]
    ax.set_yticks(range(len(pairs)), names, parse_math=False, size="small")
    ax.set(xlim=(0, 1.9 * max(*evidence, threshold, 1)), ylim=(len(pairs) - 0.4, -0.6))
    ax.set_xlabel(f"−log₁₀ of the adjusted p\n(dotted: δ = {delta})")
    differ = sum(pair.alarm for pair in result.pairs)
    ax.set_title(f"{differ} of {m:,} pairs\nare shown to differ", size="medium")


def _shares(ax: Axes, shares: Any, rows: list[str], columns: list[str]) -> None:
    for offset, own, colour in zip((-0.2, 0.2), shares, (_style.GREEN, _style.PINK), strict=False):
        ax.bar(np.arange(own.size) + offset, own, 0.4, color=colour)
    _name_columns(ax, columns)
    ax.set_ylabel("share of its row")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    legend = ax.legend(ax.containers, [_style.short(row) for row in rows], fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
