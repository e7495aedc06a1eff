"""Pictures of results. They need no display, and leave pyplot alone."""

from jaxbound.plot._sweep import curves, heat_map, sweep_summary
from jaxbound.plot._tune import cells, descent, summary

__all__ = ["cells", "curves", "descent", "heat_map", "summary", "sweep_summary"]
