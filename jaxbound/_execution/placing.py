"""Where a kernel's FFTs run, and in which precisions."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxbound._core.numerics.precision import Device
from jaxbound._core.spectra.accuracy import has_accurate_ffts
from jaxbound._core.spectra.moments import coefficients
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._execution.hardware import Hardware


def placed(hardware: Hardware, sizes_on: Callable[[str], Sizes], narrows: bool = True) -> Sizes:
    """Narrow the FFTs where the device is accurate, and the rows repay compiling both kinds.

    A device with no float64 takes the narrow ones, from a kernel that runs on the host.
    """
    exact, device = hardware.exact.devices[0], hardware.search.devices[0]
    sizes = sizes_on(device.platform)
    narrows &= not hardware.exact.is_one_off
    if not (narrows and has_accurate_ffts(device, sizes.lengths, True)):
        return sizes_on(exact.platform)
    sizes = sizes._replace(narrows=True)
    return sizes if device == exact else sizes._replace(elsewhere=_on_device(device, sizes))


@functools.cache
def _on_device(device: Device, sizes: Sizes) -> Callable[..., Any]:
    program = jax.jit(jax.vmap(functools.partial(coefficients, sizes)))

    def transform(*table: Any) -> Any:
        rows = table[-1].shape
        flat = (np.asarray(each).reshape(-1, *each.shape[len(rows) :]) for each in table)
        with jax.enable_x64(False):
            return np.asarray(program(*jax.device_put(tuple(flat), device))).reshape(*rows, -1)

    return transform
