"""The processes that `jax.distributed` has joined. Each makes the same calls, in the same order."""

import json
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxbound._errors import InputError, LostProcessError

_LEAST_BYTES = 2**16


def _exchange(array: Any) -> Any:
    try:
        with jax.enable_x64(False):
            return multihost_utils.process_allgather(array)
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise LostProcessError(f"lost another process, so run the sweep again: {error}") from None


class Cluster:
    """Process 0 leads, and alone touches the folder. One process is a cluster too."""

    def __init__(self) -> None:
        self.size, self.index = jax.process_count(), jax.process_index()
        self.leads = self.index == 0
        # The first exchange has a short timeout, so it comes before any slow work.
        self.gather(b"")

    def gather(self, data: bytes) -> list[bytes]:
        """Give every process the bytes of each."""
        if self.size == 1:
            return [data]
        lengths = _exchange(np.int32(len(data)))
        # Powers of 2 keep the compiled shapes few.
        room = max(1 << int(lengths.max()).bit_length(), _LEAST_BYTES)
        everyone = _exchange(np.frombuffer(data.ljust(room, b"\0"), np.uint8))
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

    def lead(self, work: Callable[[], Any]) -> Any:
        """Run `work` on process 0, and give its JSON to all."""
        return self.each(work if self.leads else lambda: None)[0]
