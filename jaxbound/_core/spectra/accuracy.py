"""Check that a device is as accurate as the proofs assume, with a factor of 2 to spare."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

from jaxbound._core.errors import log
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.deviance import deviance, log_r, power_deviance
from jaxbound._core.numerics.precision import Device
from jaxbound._core.programs.program import Program
from jaxbound._core.spectra.moments import PARTS, spectra_of, step_error

_FREQUENCIES = np.array([0, 1, 2, 3, 5, 8, 11, 15])


@functools.cache
def has_accurate_ffts(device: Device, lengths: tuple[int, ...], is_narrow: bool) -> bool:
    """Transform flat, peaked and single masses as the kernels do, and compare with NumPy."""
    rng, given, exact = np.random.default_rng(0), [], []
    for length in lengths:
        widths = np.array([[np.inf], [length / 10], [2], [0.1]])
        mass = np.exp(-(((np.arange(length) - length // 3) / widths) ** 2)) + 1e-30
        parts = rng.integers(-(2**31), 2**31, mass.shape)
        turns = _FREQUENCIES[:, None] * parts[:, None] % int(PARTS) / PARTS
        exact.append(np.fft.fft(mass[:, None] * np.exp(1j * math.tau * turns)))
        leaves = mass, parts / PARTS, _FREQUENCIES.astype(float)
        if is_narrow:
            leaves = mass.astype(np.float32), parts.astype(np.int32), _FREQUENCIES.astype(np.int32)
        given.append(leaves)
    holds = True
    for found, true in zip(_on(device, _spectra, given, not is_narrow), exact, strict=True):
        error = np.linalg.norm(found - true, axis=-1) / np.linalg.norm(true, axis=-1)
        holds &= bool(error.max() <= step_error(true.shape[-1], 0, is_narrow, np) / 2)
    return _noted(holds, device, "complex64 FFTs" if is_narrow else "FFTs")


@functools.cache
def has_accurate_functions(device: Device) -> bool:
    """Compare the float64 functions that every prover is built from with the host's."""
    rng = np.random.default_rng(0)
    mean = 10 ** rng.uniform(-6, 15, 4096)
    count = np.round(mean * np.exp(rng.normal(size=4096) * 10 ** rng.uniform(-7, 0, 4096)))
    given = count, mean, rng.uniform(0, 4, 4096), rng.uniform(0, 25, 4096)
    found, exact = _on(device, _functions, given, True), _functions(given, np, special)
    holds = np.allclose(found, exact, rtol=margins.TERM_ERROR / 64, atol=0)
    return _noted(holds, device, "float64 functions")


def _spectra(given: Any) -> Any:
    return [spectra_of(*leaves) for leaves in given]


def _functions(given: Any, xp: Any = jnp, its_special: Any = jax.scipy.special) -> Any:
    count, mean, order, x = given
    cell = count, count - mean, mean, xp.log(mean), xp
    terms = deviance(*cell), power_deviance(order, *cell), log_r(count, xp)
    return [*terms, xp.exp(-x * x), xp.log1p(x), its_special.erfc(x)]


def _on(device: Device, function: Any, given: Any, x64: bool) -> Any:
    with jax.enable_x64(x64), jax.default_device(device):
        return jax.tree.map(np.asarray, Program(function, devices=(device,))(given))


def _noted(holds: bool, device: Device, what: str) -> bool:
    if not holds:
        log.warning("the %s of %s are too inexact, and are not used", what, device.device_kind)
    return holds
