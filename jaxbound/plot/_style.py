"""What every picture shares: a look that colour-blind readers can read, and its checks."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.rcsetup import cycler

from jaxbound._errors import InputError
from jaxbound._methods import methods_of

# Okabe and Ito's palette, less its yellow.
_COLOURS = {"blue": "#0072B2", "orange": "#E69F00", "green": "#009E73", "red": "#D55E00"}
_COLOURS |= {"pink": "#CC79A7", "sky": "#56B4E9", "black": "#000000"}
BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK = PALETTE = tuple(_COLOURS.values())
COLOUR_MAP = "viridis"
GRID = "0.9"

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


def colour_of(method: str) -> str:
    return _COLOURS[methods_of("sweep")[method].line[0]]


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


def require_one_problem(answer: Any) -> None:
    """`answer` is a field with one number for each problem."""
    if np.ndim(answer):
        raise InputError("a plot shows one problem, but this result is a batch")


def finite_rows(rows: pd.DataFrame) -> pd.DataFrame:
    kept = rows[np.isfinite(rows["xi"])]
    if kept.empty:
        raise InputError("there is no row with a finite radius to draw")
    return kept
