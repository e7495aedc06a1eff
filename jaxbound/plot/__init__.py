"""Pictures of results. They need no display, and leave pyplot alone.

The summaries and `independence` return a figure. Every other picture draws on the axes that it is
given, and returns them.
"""

from jaxbound.plot._compare import compare_summary
from jaxbound.plot._curves import curves
from jaxbound.plot._fit import contributions, fit, fit_summary
from jaxbound.plot._heat_map import heat_map
from jaxbound.plot._independence import independence
from jaxbound.plot._intervals import interval_summary
from jaxbound.plot._simplex import simplex, simplex_frame, simplex_xy
from jaxbound.plot._studies import landscape, methods
from jaxbound.plot._style import PALETTE, style
from jaxbound.plot._sweep import sweep_summary
from jaxbound.plot._timeline import timeline
from jaxbound.plot._tune import cells, descent, summary

__all__ = [
    "PALETTE",
    "cells",
    "compare_summary",
    "contributions",
    "curves",
    "descent",
    "fit",
    "fit_summary",
    "heat_map",
    "independence",
    "interval_summary",
    "landscape",
    "methods",
    "simplex",
    "simplex_frame",
    "simplex_xy",
    "style",
    "summary",
    "sweep_summary",
    "timeline",
]
