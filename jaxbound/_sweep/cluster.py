"""The processes that share a sweep. Each makes the same calls, in the same order."""

import functools
import json
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxbound._core.errors import InputError, LostProcessError
from jaxbound._core.numerics.forks import note_use_of_jax, require_own_jax
from jaxbound._sweep.loopback import Loopback

Value = TypeVar("Value")

_LEAST_BYTES = 2**16


def _unchanged(rows: jax.Array) -> jax.Array:
    return rows


def _exchange(mesh: Mesh, array: Any) -> Any:
    """Stack every process's array. JAX's `process_allgather` needs as many devices in each."""
    by_process, whole = (NamedSharding(mesh, PartitionSpec(*axes)) for axes in (["processes"], []))
    try:
        with jax.enable_x64(False), jax.set_mesh(mesh):
            rows = jax.make_array_from_process_local_data(by_process, array[None])
            return np.asarray(jax.jit(_unchanged, out_shardings=whole)(rows).addressable_data(0))
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise LostProcessError(f"lost another process, so run the sweep again: {error}") from None


class Cluster:
    """Process 0 leads, and alone touches the folder. One process is a cluster too.

    Attributes:
        loopback: What carries the exchanges on one host. With None, JAX's default devices do.
    """

    loopback: Loopback | None = None

    def __init__(self) -> None:
        note_use_of_jax()
        if self.loopback:
            self.size, self.index = self.loopback.size, self.loopback.index
        else:
            self.size, self.index = jax.process_count(), jax.process_index()
        if self.size > 1:
            require_own_jax()
        self.leads = self.index == 0
        # The first exchange has a short timeout, so it comes before any slow work.
        self.gather(b"")

    @functools.cached_property
    def _mesh(self) -> Mesh:
        """The first device of each process."""
        firsts = [jax.local_devices(index)[0] for index in range(self.size)]
        return Mesh(np.array(firsts), ("processes",))

    def gather(self, data: bytes) -> list[bytes]:
        """Give every process the bytes of each."""
        if self.size == 1:
            return [data]
        if self.loopback:
            return self.loopback.gather(data)
        lengths = _exchange(self._mesh, np.array(len(data), np.int32))
        # Powers of 2 keep the compiled shapes few.
        room = max(1 << int(lengths.max()).bit_length(), _LEAST_BYTES)
        everyone = _exchange(self._mesh, np.frombuffer(data.ljust(room, b"\0"), np.uint8))
        return [row[:length].tobytes() for row, length in zip(everyone, lengths, strict=True)]

    def each(self, work: Callable[[], Any]) -> list[Any]:
        """Run `work` everywhere and gather its JSON. If any process fails, they all do."""
        if self.size == 1:
            return [work()]
        try:
            value = work()
        except Exception as error:
            report = {"error": str(error), "bad_input": isinstance(error, InputError)}
            self.gather(json.dumps(report).encode())
            raise
        reports = [json.loads(each) for each in self.gather(json.dumps({"value": value}).encode())]
        for index, report in enumerate(reports):
            if "error" in report:
                kind = InputError if report["bad_input"] else RuntimeError
                raise kind(f"process {index}: {report['error']}")
        return [report["value"] for report in reports]

    def own(self, work: Callable[[], Value]) -> Value:
        """Run `work` everywhere, and return this process's result once all have one."""
        results: list[Value] = []
        self.each(lambda: results.append(work()))
        return results[0]

    def lead(self, work: Callable[[], Any]) -> Any:
        """Run `work` on process 0, and give its JSON to all."""
        return self.each(work if self.leads else lambda: None)[0]
