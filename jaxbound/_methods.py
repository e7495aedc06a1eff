"""The names that options take. The command line's help reads them without loading anything."""

STAGES = ("paper", "paper_tuned", "cells", "cover")
PUBLISHED = ("two_halfspaces", "agrawal", "guo_richardson", "types", "sanov")
_ROUTES = ("enumeration", "fourier", "coupling")

RADIUS_METHODS = ("auto", *_ROUTES, *STAGES, *PUBLISHED)
UNIFORM_METHODS = ("auto", *PUBLISHED)
TAIL_METHODS = ("auto", *_ROUTES, *(name for name in PUBLISHED if name != "guo_richardson"))
SWEEP_METHODS = (*STAGES, *PUBLISHED, "radius", *_ROUTES)

PRECISIONS = ("float32", "float64")
SWEEP_AXES = ("pmf", "k", "n", "delta", "method", "rho", "varpi", "num_cells")
