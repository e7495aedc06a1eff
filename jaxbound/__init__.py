"""Proved radii for how far an empirical pmf can stray: P{D(ŵ‖w) > ξ} ≤ δ.

`help(jaxbound.radius)` is a good place to start.
"""

import time as _time

import lazy_loader as _lazy_loader

__version__ = "0.1.0"
# Source that changes after this may not be the code that is running.
_IMPORTED_AT = _time.time()

# The stub lists the names. They load on first use, so `jaxbound --help` needs no JAX.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
