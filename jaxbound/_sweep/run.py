"""Run a sweep: find the chunks that are missing, solve them on every process, and keep them."""

import collections
import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from jaxbound._errors import InputError
from jaxbound._execution.rows import Progress
from jaxbound._sweep import store
from jaxbound._sweep.chunk import Chunk, decode, encode
from jaxbound._sweep.cluster import Cluster
from jaxbound._sweep.problems import Span
from jaxbound._sweep.solver import Solver

Value = TypeVar("Value")

# Processes wait for each other after this many chunks for each thread.
_CHUNKS_PER_ROUND = 4


class Run:
    def __init__(self, prepare: Callable[[], Solver], out: str | os.PathLike[str] | None) -> None:
        self.cluster, self._out = Cluster(), out
        self.solver = self._everywhere(prepare)
        self.rows = self.solver.problems.rows
        self.resumed = 0  # How many rows an earlier run had stored.
        self._folder: store.Folder | None = None
        self._kept: list[bytes] = []

    def complete(self, progress: Progress) -> None:
        """Solve whatever is missing. `progress` first hears of the rows that are there already."""
        with contextlib.ExitStack() as stack:
            identity = self._identity() if self._out or self.cluster.size > 1 else {}
            missing = self.cluster.lead(lambda: self._open(identity, stack))
            spans = [Span(*span) for span in missing]
            done = self.resumed = self.rows - sum(stop - start for start, stop in spans)
            self._everywhere(functools.partial(progress, done, self.rows))
            solved = stack.enter_context(contextlib.closing(self._solved(spans)))
            for span, data in zip(spans, solved, strict=True):
                done += span.stop - span.start
                self._everywhere(functools.partial(self._keep, span, data, done, progress))
            self._with_folder(store.Folder.finish)

    def chunks(self) -> Iterator[Chunk]:
        """Yield all the results in order, on every process."""
        if self._out is None:
            yield from map(decode, self._kept)
            return
        read = self._folder.read if self._folder else lambda span: {}
        for span in self._with_folder(store.Folder.spans):
            chunk = self._everywhere(functools.partial(read, Span(*span)))
            if self.cluster.size > 1:
                chunk = decode(self.cluster.gather(encode(chunk) if chunk else b"")[0])
            yield chunk

    def _keep(self, span: Span, data: bytes, done: int, progress: Progress) -> None:
        if self._out is None:
            self._kept.append(data)
        elif self._folder:
            self._folder.write(span, data)
        progress(done, self.rows)

    def _identity(self) -> dict[str, Any]:
        inputs = self._everywhere(self.solver.problems.describe)
        identity = {"inputs": inputs, "settings": self.solver.settings._asdict()}
        mine = [inputs["sha256"], identity["settings"], self._out is None]
        for index, theirs in enumerate(self.cluster.each(lambda: mine)):
            if theirs != mine:
                raise InputError(f"process {index} was given another sweep; give each the same")
        return identity

    def _open(self, identity: dict[str, Any], stack: contextlib.ExitStack) -> list[Span]:
        missing = [Span(0, self.rows)]
        if self._out is not None:
            hardware = self.solver.hardware.describe()
            path = Path(os.path.expanduser(self._out))
            self._folder = stack.enter_context(store.claimed(path, identity, hardware))
            missing = self._folder.missing()
        return [span for gap in missing for span in self.solver.chunking.cut(gap)]

    def _with_folder(self, use: Callable[[store.Folder], Any]) -> Any:
        if self._out is None:
            return None
        return self.cluster.lead(lambda: self._folder and use(self._folder))

    def _everywhere(self, work: Callable[[], Value]) -> Value:
        """Return this process's own result, once all are known to have one."""
        results: list[Value] = []
        self.cluster.each(lambda: results.append(work()))
        return results[0]

    def _solved(self, spans: list[Span]) -> Generator[bytes, None, None]:
        cluster, threads = self.cluster, self.solver.hardware.threads

        def solve(span: Span) -> bytes:
            return encode(self.solver.solve(span))

        if cluster.size == 1:
            yield from _in_threads(solve, spans, threads)
            return
        # No exchange overlaps a computation, so each host's devices see programs in one order.
        stride = cluster.size * _CHUNKS_PER_ROUND * cluster.lead(lambda: threads)
        for begin in range(0, len(spans), stride):
            round_ = spans[begin : begin + stride]
            mine = _in_threads(solve, round_[cluster.index :: cluster.size], threads)
            results: Iterator[bytes] = iter(self._everywhere(functools.partial(list, mine)))
            for first in range(0, len(round_), cluster.size):
                yield from cluster.gather(next(results, b""))[: len(round_) - first]


def _in_threads(
    work: Callable[[Span], bytes], spans: Iterable[Span], threads: int
) -> Iterator[bytes]:
    """Yield the results in order, working only a little ahead, so that memory stays flat."""
    pool = ThreadPoolExecutor(threads)
    futures = (pool.submit(work, span) for span in spans)
    try:
        ahead = collections.deque(itertools.islice(futures, 2 * threads))
        while ahead:
            result = ahead.popleft().result()
            ahead.extend(itertools.islice(futures, 1))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
