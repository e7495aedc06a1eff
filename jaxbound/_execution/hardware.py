"""This process's devices, and how many rows each should take at once."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_FFT_LENGTH, MAX_SYMBOLS
from jaxbound._core.numerics.precision import Device, default_device, float64_devices
from jaxbound._core.spectra.accuracy import has_accurate_ffts, has_accurate_functions
from jaxbound._execution.waiting import cores

# A CPU is fastest when a batch stays in its cache.
_CPU_BYTES = 2**25
# Each thread has a batch in flight, and they all fit in half of an accelerator's memory.
_ACCELERATOR_THREADS = 4
_MOST_BATCH_ROWS = 2**20
# Outside a sweep, the most symbols in a CPU's batch, over all its rows.
_CALL_SYMBOLS = 2048
# A call or a sweep of no more rows than these is over before a batch could be compiled.
_FEW_IN_A_CALL, _FEW_IN_A_SWEEP = 8, 32
_LEAST_WIDTH = 16
_CHECKED_LENGTHS = (128, 2048, MAX_FFT_LENGTH)
# Past so many symbols, code that is not optimised loses more in running than it saves in compiling.
WIDEST_QUICK_ROW = 128


class RowSize(NamedTuple):
    """A kernel's estimate of what one row takes.

    Attributes:
        memory: Its bytes on a device, which say how many rows of a sweep fit.
        step: The work in one step of its descent. One symbol with 8 cells is 1.
    """

    symbols: int
    memory: int = 1
    step: float = 1.0


def power_of_two(most: float) -> int:
    """Round down to a power of 2, and at least to 1."""
    return 1 << max(math.floor(math.log2(most)), 0)


@dataclasses.dataclass(frozen=True, eq=False)
class DeviceGroup:
    """Devices of one kind, each of which takes a batch at the same time.

    Attributes:
        adaptive: Whether a batch shrinks to the rows that there are. A sweep's never does, so
            that no row's answer depends on where a run was stopped.
        most_rows: The rows for each device in a whole sweep, which no batch need pass by much.
        is_one_off: Whether the rows are so few that compiling is most of their time. They go one
            at a time, through programs that many problems share, and that compile quickly.
        programs: What has been compiled for these devices. It lasts as long as the call or sweep.
    """

    devices: tuple[Device, ...]
    fixed_rows: int | None = None
    adaptive: bool = False
    most_rows: int = _MOST_BATCH_ROWS
    is_one_off: bool = False
    programs: dict[Any, Any] = dataclasses.field(default_factory=dict)

    def width_for(self, k: int) -> int:
        """Return the symbols to pad a row to: 16, 32, 64, 128, and then four widths an octave."""
        if not self.is_one_off:
            return k
        octave = max(1 << (k - 1).bit_length(), _LEAST_WIDTH)
        step = octave if octave <= WIDEST_QUICK_ROW else octave // 8
        return min(-(-k // step) * step, MAX_SYMBOLS)

    def batch_rows(self, count: int, size: RowSize) -> int:
        """Return the rows for each device, when there are `count` to do."""
        is_cpu = self.devices[0].platform == "cpu"
        if self.adaptive and is_cpu:
            return min(1 << (count - 1).bit_length(), max(_CALL_SYMBOLS // size.symbols, 1))
        limits = [(device.memory_stats() or {}).get("bytes_limit", 0) for device in self.devices]
        budget = max(min(limits) / (2 * _ACCELERATOR_THREADS), _CPU_BYTES)
        fitting = power_of_two(budget / size.memory)
        if self.fixed_rows or is_cpu:
            return self.fixed_rows or fitting
        # An accelerator compiles slowly and pads cheaply, so its sizes are powers of 4.
        bits = ((count if self.adaptive else self.most_rows) - 1).bit_length()
        return min(1 << (bits + bits % 2), fitting)


class Hardware(NamedTuple):
    """All that is trusted runs on `exact`, which is `search` if that has real float64."""

    search: DeviceGroup
    exact: DeviceGroup

    @staticmethod
    def for_one_call(rows: int, batch_rows: int | None = None) -> "Hardware":
        """Use this thread's default device, or the host if that has no float64."""
        devices = _trusted([default_device()])[:1]
        if rows <= _FEW_IN_A_CALL:
            return Hardware(*[DeviceGroup(devices, 1, is_one_off=True)] * 2)
        return Hardware(*[DeviceGroup(devices, batch_rows, adaptive=batch_rows is None)] * 2)

    @staticmethod
    def of(devices: Sequence[Device] | None, batch_rows: Any, rows: int) -> "Hardware":
        """Use these devices for a sweep of so many rows."""
        if batch_rows is not None:
            _data.check_setting(batch_rows, "the rows of a batch", 1, _MOST_BATCH_ROWS)
        local = jax.local_devices(backend=default_device().platform)
        chosen = _checked(local if devices is None else devices)
        search = DeviceGroup(chosen, batch_rows, most_rows=-(-rows // len(chosen)))
        if rows <= _FEW_IN_A_SWEEP and batch_rows is None and len(search.devices) == 1:
            search = DeviceGroup(search.devices, 1, is_one_off=True)
        exact = _trusted(chosen)
        return Hardware(search, search if exact == search.devices else DeviceGroup(exact))

    @property
    def threads(self) -> int:
        """How many chunks to work on at once. XLA spreads these small kernels poorly itself."""
        if self.exact.devices[0].platform != "cpu":
            return _ACCELERATOR_THREADS
        return cores()

    def describe(self) -> str:
        return f"{len(self.search.devices)} x {self.search.devices[0].device_kind}"


def _trusted(devices: Sequence[Device]) -> tuple[Device, ...]:
    """Return these devices if their float64 is real and accurate, and otherwise the host's CPU."""
    first, *_ = exact = float64_devices(devices)
    # The tests check the CPU's, so that it need not start more slowly.
    if first.platform == "cpu" or (
        has_accurate_functions(first) and has_accurate_ffts(first, _CHECKED_LENGTHS, False)
    ):
        return tuple(exact)
    return tuple(jax.local_devices(backend="cpu"))


def _checked(devices: Any) -> tuple[Device, ...]:
    listed = tuple(devices) if isinstance(devices, Sequence) else (devices,)
    local = all(getattr(d, "process_index", None) == jax.process_index() for d in listed)
    if not (local and len({d.platform for d in listed}) == 1 and len(set(listed)) == len(listed)):
        raise InputError("devices must be some of jax.local_devices(), of one kind, each once")
    return listed
