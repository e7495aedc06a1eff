"""Run a sweep: pass over its chunks once, in order, solving those that are missing."""

import collections
import contextlib
import functools
import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax

from jaxbound._core.errors import InputError, log
from jaxbound._core.numerics.forks import require_own_jax
from jaxbound._core.progress import GIVEN_UP, Progress
from jaxbound._execution.waiting import result_of
from jaxbound._sweep import store
from jaxbound._sweep.chunk import Packed, decode, encode, pack
from jaxbound._sweep.cluster import Cluster
from jaxbound._sweep.problems import Span
from jaxbound._sweep.solver import Solver
from jaxbound._sweep.tally import Tally
from jaxbound._sweep.writer import Prepared, Writer

Value = TypeVar("Value")

# Processes wait for each other after this many chunks for each thread.
_CHUNKS_PER_ROUND = 4


class _Step(NamedTuple):
    span: Span
    is_new: bool


class Run:
    def __init__(
        self, prepare: Callable[..., Solver], out: str | os.PathLike[str] | None, format: str
    ) -> None:
        if jax.process_count() > 1:
            require_own_jax()
        self.cluster, self._out, self._format = Cluster(), out, format
        stored = self.cluster.lead(lambda: store.inputs_of(out))
        self.solver = self._everywhere(lambda: prepare(stored))
        self.rows = self.solver.problems.rows
        self.resumed = 0  # How many rows an earlier run had stored.
        self.tally = Tally()
        self._writer: Writer | None = None
        self._damaged: set[Span] = set()  # Stored chunks that the leader had to solve again.

    def complete(self, progress: Progress, collect: Callable[[Packed], None] | None) -> None:
        """Solve whatever is missing. `progress` first hears of the rows that are there already.

        On every process, `collect` is given all the chunks, in order.
        """
        done = 0

        def keep(step: _Step, future: Future[tuple[Packed, Prepared | None]]) -> None:
            nonlocal done
            chunk, prepared = result_of(future)
            if self._writer and prepared:
                self._writer.write(step.span, prepared)
            self.tally.add(chunk)
            if collect:
                collect(chunk)
            if step.is_new:
                done += chunk.rows
                progress(done, self.rows)

        with contextlib.ExitStack() as stack:
            identity = self._identity() if self._out or self.cluster.size > 1 else {}
            plan = self.cluster.lead(lambda: self._open(identity, stack))
            steps = [_Step(Span(*span), is_new) for span, is_new in plan]
            done = self.resumed = sum(stop - start for (start, stop), new in steps if not new)
            self._everywhere(functools.partial(progress, done, self.rows))
            # All look equally far ahead, so that their exchanges come in one order.
            threads = self.cluster.lead(lambda: self.solver.hardware.threads)
            arrivals = zip(steps, self._shared(steps, threads), strict=True)
            tasks = (functools.partial(self._prepared, *arrival) for arrival in arrivals)
            futures = stack.enter_context(contextlib.closing(_in_threads(tasks, threads)))
            for step, future in zip(steps, futures, strict=True):
                self._everywhere(functools.partial(keep, step, future))
            self.resumed -= self.cluster.lead(self._finish)

    def _finish(self) -> int:
        """Publish the table, and return how many stored rows were damaged."""
        if self._writer:
            self._writer.finish()
        if rows := sum(stop - start for start, stop in self._damaged):
            log.warning("%d rows were in damaged chunks, and have been solved again", rows)
        return rows

    def _identity(self) -> dict[str, Any]:
        inputs = self._everywhere(self.solver.problems.describe)
        identity = {"inputs": inputs, "settings": self.solver.settings._asdict()}
        mine = [inputs["sha256"], identity["settings"], self._out is None, self._format]
        for index, theirs in enumerate(self.cluster.each(lambda: mine)):
            if theirs != mine:
                raise InputError(f"process {index} was given another sweep; give each the same")
        return identity

    def _open(self, identity: dict[str, Any], stack: contextlib.ExitStack) -> list[_Step]:
        stored, missing = [], [Span(0, self.rows)]
        if self._out is not None:
            hardware = self.solver.hardware.describe()
            path = Path(os.path.expanduser(self._out))
            folder = stack.enter_context(store.claimed(path, identity, hardware))
            stored, missing = folder.spans(), folder.missing()
            self._writer = Writer(folder, self._format, stack)
        new = [_Step(span, True) for gap in missing for span in self.solver.chunking.cut(gap)]
        return sorted(new + [_Step(span, False) for span in stored])

    def _everywhere(self, work: Callable[[], Value]) -> Value:
        """Return this process's own result, once all are known to have one."""
        results: list[Value] = []
        self.cluster.each(lambda: results.append(work()))
        return results[0]

    def _chunk(self, step: _Step) -> Packed:
        if self._writer and not step.is_new:
            try:
                return self._writer.folder.read(step.span)
            except InputError:
                self._damaged.add(step.span)
        return pack(self.solver.solve(step.span))

    def _prepared(self, step: _Step, data: bytes | None) -> tuple[Packed, Prepared | None]:
        chunk = self._chunk(step) if data is None else decode(data)
        is_new = step.is_new or step.span in self._damaged
        return chunk, self._writer.prepare(chunk, is_new, data) if self._writer else None

    def _shared(self, steps: list[_Step], threads: int) -> Iterator[bytes | None]:
        """Give every process each chunk. One that is alone gets None, and makes them itself."""
        cluster = self.cluster
        if cluster.size == 1:
            yield from itertools.repeat(None, len(steps))
            return

        def encoded(step: _Step) -> bytes:
            return encode(self._chunk(step))

        def made(mine: list[_Step]) -> list[bytes]:
            tasks = (functools.partial(encoded, step) for step in mine)
            with contextlib.closing(_in_threads(tasks, self.solver.hardware.threads)) as futures:
                return [result_of(future) for future in futures]

        for is_new, alike in itertools.groupby(steps, lambda step: step.is_new):
            # Only the leader can read what is stored.
            sharers = cluster.size if is_new else 1
            # No exchange overlaps a computation, so each host's devices see programs in one order.
            while round_ := list(itertools.islice(alike, sharers * _CHUNKS_PER_ROUND * threads)):
                mine = round_[cluster.index :: sharers] if cluster.index < sharers else []
                results = iter(self._everywhere(functools.partial(made, mine)))
                for first in range(0, len(round_), sharers):
                    yield from cluster.gather(next(results, b""))[:sharers][: len(round_) - first]


def _in_threads(
    tasks: Iterable[Callable[[], Value]], threads: int
) -> Generator[Future[Value], None, None]:
    """Yield the futures in order, working only a little ahead, so that memory stays flat."""
    given_up = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=GIVEN_UP.set, initargs=(given_up,))
    futures = map(pool.submit, tasks)
    try:
        ahead = collections.deque(itertools.islice(futures, 2 * threads))
        while ahead:
            ahead.extend(itertools.islice(futures, 1))
            yield ahead.popleft()
    finally:
        # No task writes anything, so those that have begun can be left to notice.
        given_up.set()
        pool.shutdown(wait=False, cancel_futures=True)
