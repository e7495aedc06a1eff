"""Run a sweep: pass over its chunks once, in order, solving those that are missing."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jaxbound._core.errors import InputError, log
from jaxbound._core.progress import Progress
from jaxbound._execution.waiting import in_threads
from jaxbound._sweep import store
from jaxbound._sweep.chunk import Packed, Span, decode, encode, pack
from jaxbound._sweep.cluster import Cluster
from jaxbound._sweep.solver import Solver
from jaxbound._sweep.tally import Tally

# A chunk, and its bytes if they are needed, to store it or to share it.
_Made = tuple[Packed, bytes]

# Processes wait for each other after this many chunks for each thread.
_CHUNKS_PER_ROUND = 4


class _Step(NamedTuple):
    span: Span
    is_new: bool


class Run:
    """One call's work on a sweep. Every process of a cluster has one.

    Attributes:
        resumed: How many rows an earlier run had stored.
    """

    def __init__(
        self, prepare: Callable[..., Solver], out: str | os.PathLike[str] | None, format: str
    ) -> None:
        self.cluster, self._out, self._format = Cluster(), out, format
        stored = self.cluster.lead(lambda: store.inputs_of(out))
        self.solver = self.cluster.own(lambda: prepare(stored))
        self.rows, self.resumed, self.tally = self.solver.problems.rows, 0, Tally()
        self._folder: store.Folder | None = None
        self._takers: list[Callable[[Packed], None]] = [self.tally.add]
        self._damaged: set[Span] = set()  # Stored chunks that the leader had to solve again.

    def complete(self, progress: Progress, collect: Callable[[Packed], None] | None) -> None:
        """Solve whatever is missing. `progress` first hears of the rows that are there already.

        On every process, `collect` is given all the chunks, in order.
        """
        if collect:
            self._takers.append(collect)
        done = 0

        def keep(step: _Step, chunk: Packed, data: bytes) -> None:
            nonlocal done
            if self._folder and (step.is_new or step.span in self._damaged):
                self._folder.write(step.span, data)
            for take in self._takers:
                take(chunk)
            if step.is_new:
                done += chunk.rows
                progress(done, self.rows)

        with contextlib.ExitStack() as stack:
            identity = self._identity() if self._out or self.cluster.size > 1 else {}
            plan = self.cluster.lead(lambda: self._open(identity, stack))
            steps = [_Step(Span(*span), is_new) for span, is_new in plan]
            done = self.resumed = _rows_in(step.span for step in steps if not step.is_new)
            self.cluster.own(lambda: progress(done, self.rows))
            made = self._made_here(steps) if self.cluster.size == 1 else self._made_by_all(steps)
            with contextlib.closing(made):
                for step, (chunk, data) in zip(steps, made, strict=True):
                    self.cluster.own(functools.partial(keep, step, chunk, data))
            # This publishes the table. If that fails, every process must hear of it.
            self.cluster.lead(stack.close)
        if damaged := _rows_in(self._damaged):
            log.warning("%d rows were in damaged chunks, and have been solved again", damaged)
        self.resumed -= self.cluster.lead(lambda: damaged)

    def _identity(self) -> dict[str, Any]:
        """Describe the sweep for its manifest, and check that every process has the same."""
        inputs = self.cluster.own(self.solver.problems.describe)
        identity = {"inputs": inputs, "settings": self.solver.settings._asdict()}
        mine = [inputs["sha256"], identity["settings"], self._out is None, self._format]
        for index, theirs in enumerate(self.cluster.each(lambda: mine)):
            if theirs != mine:
                raise InputError(f"process {index} was given another sweep; give each the same")
        return identity

    def _open(self, identity: dict[str, Any], stack: contextlib.ExitStack) -> list[_Step]:
        """Claim any folder, and list the chunks that are stored there and those that are not."""
        stored, missing = [], [Span(0, self.rows)]
        if self._out is not None:
            hardware = self.solver.hardware.describe()
            path = Path(os.path.expanduser(self._out))
            self._folder = stack.enter_context(store.claimed(path, identity, hardware))
            stored, missing = self._folder.spans(), self._folder.missing()
            self._takers.append(stack.enter_context(self._folder.table(self._format)))
        new = [_Step(span, True) for gap in missing for span in self.solver.chunking.cut(gap)]
        return sorted(new + [_Step(span, False) for span in stored])

    def _make(self, step: _Step) -> _Made:
        is_shared = self.cluster.size > 1
        if self._folder and not step.is_new:
            try:
                chunk = self._folder.read(step.span)
                return chunk, encode(chunk) if is_shared else b""
            except InputError:
                self._damaged.add(step.span)
        chunk = pack(self.solver.solve(step.span))
        return chunk, encode(chunk) if is_shared or self._folder else b""

    def _made_here(self, steps: list[_Step]) -> Generator[_Made, None, None]:
        return in_threads(self._make, steps, self.solver.hardware.threads)

    def _made_by_all(self, steps: list[_Step]) -> Generator[_Made, None, None]:
        """Deal the chunks to the processes in rounds, and give every process each chunk."""
        cluster = self.cluster
        # All go by the leader's threads, so that their exchanges come in one order.
        share = _CHUNKS_PER_ROUND * cluster.lead(lambda: self.solver.hardware.threads)

        def encoded(mine: list[_Step]) -> list[bytes]:
            return [data for _, data in self._made_here(mine)]

        for is_new, alike in itertools.groupby(steps, lambda step: step.is_new):
            # Only the leader can read what is stored.
            sharers = cluster.size if is_new else 1
            # No exchange overlaps a computation, so each host's devices see programs in one order.
            while round_ := list(itertools.islice(alike, sharers * share)):
                mine = round_[cluster.index :: sharers] if cluster.index < sharers else []
                results = iter(cluster.own(functools.partial(encoded, mine)))
                for _ in range(0, len(round_), sharers):
                    # A process with no chunk in this turn gives no bytes.
                    for data in filter(None, cluster.gather(next(results, b""))):
                        yield decode(data), data


def _rows_in(spans: Iterable[Span]) -> int:
    return sum(stop - start for start, stop in spans)
