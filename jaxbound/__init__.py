"""Proved radii for how far an empirical pmf can stray: P{D(ŵ‖w) > ξ} ≤ δ."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxbound import cells, cover, io, paper, plot, published, results
    from jaxbound._numerics.divergence import in_sublevel_set, kl
    from jaxbound._questions.fit import goodness_of_fit
    from jaxbound._questions.halfspace import (
        halfspace_bound,
        in_halfspace,
        pythagorean_gap,
        sanov_bound,
    )
    from jaxbound._questions.mean import mean_interval
    from jaxbound._questions.radius import radius, uniform_radius
    from jaxbound._questions.region import region_bound
    from jaxbound._questions.sample_size import sample_size
    from jaxbound._questions.tail import tail
    from jaxbound._questions.tune import tune
    from jaxbound._questions.tuned_xi import tuned_xi
    from jaxbound._questions.verify import verify
    from jaxbound._sweep.api import sweep
    from jaxbound.certificate import Certificate

__version__ = "0.1.0"

__all__ = [
    "Certificate",
    "cells",
    "cover",
    "goodness_of_fit",
    "halfspace_bound",
    "in_halfspace",
    "in_sublevel_set",
    "io",
    "kl",
    "mean_interval",
    "paper",
    "plot",
    "published",
    "pythagorean_gap",
    "radius",
    "region_bound",
    "results",
    "sample_size",
    "sanov_bound",
    "sweep",
    "tail",
    "tune",
    "tuned_xi",
    "uniform_radius",
    "verify",
]

# Names load on first use, so that `jaxbound --help` and certificates need no JAX.
_HOMES = {
    "Certificate": "certificate",
    "goodness_of_fit": "_questions.fit",
    "halfspace_bound": "_questions.halfspace",
    "in_halfspace": "_questions.halfspace",
    "in_sublevel_set": "_numerics.divergence",
    "kl": "_numerics.divergence",
    "mean_interval": "_questions.mean",
    "pythagorean_gap": "_questions.halfspace",
    "radius": "_questions.radius",
    "region_bound": "_questions.region",
    "sample_size": "_questions.sample_size",
    "sanov_bound": "_questions.halfspace",
    "sweep": "_sweep.api",
    "tail": "_questions.tail",
    "tune": "_questions.tune",
    "tuned_xi": "_questions.tuned_xi",
    "uniform_radius": "_questions.radius",
    "verify": "_questions.verify",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = importlib.import_module(f"{__name__}.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
