"""The look that every picture shares. Colour-blind readers can tell its colours apart."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, less its yellow.
BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
)
COLOUR_MAP = "viridis"
GRID = "0.9"

# A method has one colour and one dash pattern in every picture.
METHOD_LINES = {
    "sanov": (RED, ":"),
    "types": (RED, "-."),
    "two_halfspaces": (PINK, "-."),
    "agrawal": (PINK, ":"),
    "guo_richardson": (PINK, "--"),
    "paper": (ORANGE, "-"),
    "paper_tuned": (BLUE, ":"),
    "cells": (BLUE, "-"),
    "cover": (GREEN, "-"),
}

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


def style() -> AbstractContextManager[None]:
    """Return a context in which your own lines, maps and layouts match these pictures."""
    settings: Any = {
        "axes.prop_cycle": cycler(color=PALETTE),
        "image.cmap": COLOUR_MAP,
        "grid.color": GRID,
        "axes.axisbelow": True,
        "figure.constrained_layout.use": True,
    }
    return mpl.rc_context(settings)
