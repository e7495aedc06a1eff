"""What the proofs assume of XLA's elementary functions, on this device and this version of JAX."""

import functools

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest

from jaxbound._execution import runner
from jaxbound._execution.hardware import Hardware, RowSize

COUNT, WIDTH = 2048, 16
rng = np.random.default_rng(0)


def mixed(*kinds):
    return np.concatenate([kind(size=COUNT // len(kinds)) for kind in kinds])


def uniform(lo, hi, then=lambda x: x):
    return lambda size: then(rng.uniform(lo, hi, size))


POSITIVE = mixed(
    uniform(-1021, 1023, np.exp2),
    uniform(0.5, 2),
    uniform(-1, 1, lambda x: 1 + x**15),
    uniform(1, 50, lambda x: np.floor(2**x)),
)
ANGLES = mixed(uniform(-np.pi, np.pi), uniform(-1, 1, lambda x: np.pi / 2 + x**15))
# The arguments, and the ulp that docs/proofs/rounding.md and docs/proofs/bracket.md allow.
ASSUMED = {
    "log": (POSITIVE, 2),
    "sqrt": (POSITIVE, 1),
    "exp": (mixed(uniform(-708, 709), uniform(-2, 2)), 2),
    "sin": (ANGLES, 4),
    "cos": (ANGLES, 4),
}


def kernel(row):
    """XLA has other code for a function that it fuses into a large sum or maximum."""
    found = {}
    for name in ASSUMED:
        function, (many, chosen) = getattr(jnp, name), row[name]
        found[f"{name} alone"] = function(jnp.sum(many * chosen))
        found[f"{name} in a sum"] = jnp.sum(function(many) * chosen)
        found[f"{name} in a maximum"] = jnp.max(function(many))
    return found


@functools.cache
def exact(name):
    with mp.workdps(40):
        return [getattr(mp, name)(x) for x in ASSUMED[name][0].tolist()]


@pytest.mark.parametrize("compiled_for", ["a caller's jit", "a row alone", "one call", "a sweep"])
def test_each_function_is_as_accurate_as_assumed(compiled_for, xla_defaults):
    chosen = np.eye(WIDTH)[np.arange(COUNT) % WIDTH]
    rows = {name: (np.tile(x, (WIDTH, 1)).T, chosen) for name, (x, _) in ASSUMED.items()}
    if compiled_for == "a caller's jit":
        found = jax.jit(jax.vmap(kernel), compiler_options=xla_defaults)(rows)
    else:
        keys = tuple(jax.eval_shape(jax.vmap(kernel), rows))
        kept = keys if compiled_for == "a sweep" else None
        group = Hardware.for_one_call(1 if compiled_for == "a row alone" else COUNT).exact
        found = runner.run(kernel, (), rows, group, RowSize(WIDTH), kept)
    for key, values in found.items():
        name = key.split()[0]
        pairs = zip(np.asarray(values).tolist(), exact(name), strict=True)
        ulp = [float(abs(value - right)) / np.spacing(abs(float(right))) for value, right in pairs]
        assert np.max(ulp) <= ASSUMED[name][1], key
