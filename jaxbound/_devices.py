"""Which devices may prove things. A TPU only imitates float64, so its host does that work."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import jax

Device = Any


def has_float64(device: Device) -> bool:
    return device.platform in ("cpu", "gpu")


def float64_devices(devices: Sequence[Device]) -> Sequence[Device]:
    """Return these devices if they have IEEE float64, and otherwise this host's CPU."""
    return devices if all(map(has_float64, devices)) else jax.local_devices(backend="cpu")


def default_device() -> Device:
    chosen = jax.default_device.value
    by_platform = chosen is None or isinstance(chosen, str)
    return jax.local_devices(backend=chosen)[0] if by_platform else chosen


@contextlib.contextmanager
def real_float64() -> Iterator[None]:
    """Compute in IEEE float64, in this thread: on the default device, or else on the host."""
    on_host = not has_float64(default_device())
    with jax.enable_x64(True), jax.default_device("cpu" if on_host else jax.default_device.value):
        yield
