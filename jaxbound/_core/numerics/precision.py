"""The floating-point ground rules of JAX code. A TPU only imitates float64, so its host proves."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.numerics.forks import note_use_of_jax, require_own_jax
from jaxbound._core.numerics.margins import HARDENING_MARGIN
from jaxbound._core.numerics.masks import refuse_masked

Device = Any


def has_float64(device: Device) -> bool:
    return device.platform in ("cpu", "gpu")


def float64_devices(devices: Sequence[Device]) -> Sequence[Device]:
    """Return these devices if they have IEEE float64, and otherwise this host's CPU."""
    return devices if all(map(has_float64, devices)) else jax.local_devices(backend="cpu")


def default_device() -> Device:
    note_use_of_jax()
    chosen = jax.default_device.value
    by_platform = chosen is None or isinstance(chosen, str)
    return jax.local_devices(backend=chosen)[0] if by_platform else chosen


@contextlib.contextmanager
def real_float64() -> Iterator[None]:
    """Compute in IEEE float64, in this thread: on the default device, or else on the host."""
    require_own_jax()
    on_host = not has_float64(default_device())
    with jax.enable_x64(True), jax.default_device("cpu" if on_host else jax.default_device.value):
        yield


def require_float64_device() -> None:
    require_own_jax()
    if not has_float64(default_device()):
        raise RuntimeError(
            "jaxbound's traceable functions need real float64, which this device lacks: put "
            "`with jax.default_device('cpu'):` outside every jit, vmap and grad"
        )


def as_float64(value: ArrayLike) -> Array:
    """Convert an argument of a kernel, which float32 would silently spoil."""
    require_float64_device()
    if not jax.enable_x64.value:
        raise RuntimeError("a float64 kernel was traced with x64 off")
    refuse_masked(value, "an argument")
    wide = jnp.asarray(value, dtype=jnp.float64)
    if not isinstance(value, jax.Array) or value.dtype not in (jnp.float32, jnp.bfloat16):
        return wide
    # XLA widens a subnormal to 0, which would make a rare symbol impossible. Its bits survive.
    narrow = jax.lax.stop_gradient(value)
    bits = jax.lax.bitcast_convert_type(narrow, f"int{8 * value.dtype.itemsize}")
    kind = jnp.finfo(value.dtype)
    subnormal = (bits > 0) & (bits < 2**kind.nmant)
    return jnp.where(subnormal, bits.astype(wide.dtype) * 2.0 ** (kind.minexp - kind.nmant), wide)


def require_shape(name: str, value: Array, shape: tuple[int, ...]) -> None:
    """Refuse an array that would otherwise broadcast into a proof of something else."""
    if value.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {value.shape}; batch with vmap")


def round_up(value: Array) -> Array:
    """Move a computed number above the exact one."""
    return value * jnp.where(value > 0, 1 + HARDENING_MARGIN, 1 - HARDENING_MARGIN)
