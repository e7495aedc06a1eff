"""The sweep's rival: the cover's objective, minimised one problem at a time by SciPy's L-BFGS-B."""

import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree
from scipy import optimize

import jaxbound as jb
from scripts.benchmarks._timing import Floats

_MOST_ITERATIONS = 200


class Rival:
    """It gets every help: the sweep's start, a compiled gradient, and being told when to stop."""

    def __init__(self, k: int) -> None:
        unravel = ravel_pytree(jax.jit(jb.cover.initial_params)(np.ones(k), 100.0, 0.01))[1]

        def objective(x: Any, w: Any, n: Any, delta: Any) -> Any:
            return n * jb.cover.objective(unravel(x), w, n, delta)

        self._start = jax.jit(lambda *problem: ravel_pytree(jb.cover.initial_params(*problem))[0])
        self._slope = jax.jit(jax.value_and_grad(objective))
        self._harden = jax.jit(lambda x, *problem: jb.cover.harden(unravel(x), *problem)[0])

    def seconds(self, w: Floats, n: float, delta: float, target: float) -> tuple[float, bool]:
        """Time the fewest iterations that prove `target`, or else come nearest. Say which."""
        problem, proved = (w, float(n), delta), [np.inf]

        def watch(x: Floats) -> None:
            proved.append(float(self._harden(x, *problem)))
            if proved[-1] <= target:
                raise StopIteration

        self._minimise(problem, _MOST_ITERATIONS, watch)
        began = time.perf_counter()
        xi = float(self._harden(self._minimise(problem, int(np.argmin(proved)), None), *problem))
        return time.perf_counter() - began, xi <= target

    def _minimise(self, problem: Any, iterations: int, watch: Callable[..., None] | None) -> Floats:
        return optimize.minimize(
            lambda x: jax.device_get(self._slope(x, *problem)),
            np.asarray(self._start(*problem)),
            jac=True,
            method="L-BFGS-B",
            callback=watch,
            options={"maxiter": iterations},
        ).x
