"""A picture of one result of `jaxbound.goodness_of_fit`."""

import numpy as np
from matplotlib.axes import Axes

from jaxbound._text import shortened
from jaxbound.plot import _style
from jaxbound.results import FitResult

_LONGEST_LABEL = 20


def contributions(result: FitResult, ax: Axes, most: int = 12) -> Axes:
    """Draw a bar for each of the symbols that add most to N·KL, coloured by the way it is off.

    Args:
        result: What `jaxbound.goodness_of_fit` returned for one sample.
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
    _style.require_one_problem(result.kl)
    shown = result.order[:most][::-1]
    parts = result.n * result.contributions[shown]
    impossible, above = np.isinf(parts), (result.observed > result.expected)[shown]
    lengths = np.where(impossible, 1.2 * parts[~impossible].max(initial=1.0), parts)
    for rows, colour, label in (
        (impossible, _style.BLACK, "impossible (off the scale)"),
        (above & ~impossible, _style.ORANGE, "seen too often"),
        (~above, _style.BLUE, "seen too seldom"),
    ):
        if rows.any():
            ax.barh(np.flatnonzero(rows), lengths[rows], color=colour, label=label)
    labels = [shortened(result.symbols[place], _LONGEST_LABEL) for place in shown]
    ax.set_yticks(range(shown.size), labels, parse_math=False)
    ax.set(xlabel="part of N·KL (nats)", ylabel="symbol")
    ax.legend(loc="lower right")
    return ax
