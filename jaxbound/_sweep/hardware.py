"""This process's devices, and how many rows each should take at once."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax

from jaxbound import _inputs
from jaxbound._errors import InputError
from jaxbound._numerics.precision import Device, default_device, float64_devices
from jaxbound._tuning.cover.harden import BLOCK, stretch_count

# A CPU is fastest when a batch stays in its cache.
_CPU_BYTES = 2**25
# Each thread has a batch in flight, and they all fit in half of an accelerator's memory.
_ACCELERATOR_THREADS = 4
_MOST_BATCH_ROWS = 2**20


def bytes_per_row(width: int, cells: int, itemsize: int = 8) -> int:
    """Estimate the memory of one cover: a few tables to search, and a few to harden."""
    searching = 8 * width * cells * 3 * max(cells, 8)
    hardening = 4 * min(width, 2 * BLOCK) * max(cells, 8) * stretch_count(cells)
    return itemsize * max(searching, hardening)


def power_of_two(most: float) -> int:
    """Round down to a power of 2, and at least to 1."""
    return 1 << max(math.floor(math.log2(most)), 0)


class Pool(NamedTuple):
    """Devices of one kind, each of which takes a batch at the same time."""

    devices: tuple[Device, ...]
    fixed_rows: int | None = None

    @property
    def on_host(self) -> bool:
        return self.devices[0].platform == "cpu"

    def batch_rows(self, width: int, cells: int, itemsize: int = 8) -> int:
        """Return the rows for each device. They never depend on how many there are to do."""
        fitting = self._budget() / bytes_per_row(width, cells, itemsize)
        return self.fixed_rows or power_of_two(fitting)

    def _budget(self) -> float:
        limits = [(device.memory_stats() or {}).get("bytes_limit", 0) for device in self.devices]
        return max(min(limits) / (2 * _ACCELERATOR_THREADS), _CPU_BYTES)


class Hardware(NamedTuple):
    search: Pool
    exact: Pool
    """Where everything that is trusted runs. It is `search` if that has real float64."""

    @staticmethod
    def of(devices: Sequence[Device] | None, batch_rows: Any) -> "Hardware":
        if batch_rows is not None:
            _inputs.check_setting(batch_rows, "the rows of a batch", 1, _MOST_BATCH_ROWS)
        local = jax.local_devices(backend=default_device().platform)
        search = Pool(_checked(local if devices is None else devices), batch_rows)
        exact = tuple(float64_devices(search.devices))
        return Hardware(search, search if exact == search.devices else Pool(exact))

    @property
    def threads(self) -> int:
        """How many chunks to work on at once. XLA spreads these small kernels poorly itself."""
        if not self.exact.on_host:
            return _ACCELERATOR_THREADS
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )

    def describe(self) -> str:
        return f"{len(self.search.devices)} x {self.search.devices[0].device_kind}"


def _checked(devices: Any) -> tuple[Device, ...]:
    listed = tuple(devices) if isinstance(devices, Sequence) else (devices,)
    local = all(getattr(d, "process_index", None) == jax.process_index() for d in listed)
    if not (local and len({d.platform for d in listed}) == 1 and len(set(listed)) == len(listed)):
        raise InputError("devices must be some of jax.local_devices(), of one kind, each once")
    return listed
