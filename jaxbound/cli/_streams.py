"""Standard streams that may be closed, full, or a pipe that nobody reads."""

import contextlib
import errno
import io
import os
from typing import Any, TextIO

from jaxbound._core.errors import OutputError


def hold_closed_descriptors() -> None:
    """Keep 0, 1 and 2 from the next file opened, where a library's output would land."""
    # Each call takes the least free number. Nothing can be written to these.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)


class _Closed(io.TextIOBase):
    def write(self, text: str) -> int:
        raise OSError(errno.EBADF, "it is closed")


class Stream:
    """Remembers its first failure, which argparse, logging and rich would hide or misreport.

    Attributes:
        stops: Whether a failure ends the command. A lost note does not cost the answer.
    """

    def __init__(self, stream: TextIO | None, title: str, stops: bool) -> None:
        self._stream: Any = _Closed() if stream is None else stream
        self._title, self.stops = title, stops
        self._failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if text:
            self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def require_written(self) -> None:
        """Raise BrokenPipeError or OutputError, if anything was lost."""
        self.flush()
        if self._failure:
            raise self._failure

    def _attempt(self, action: str, *given: str) -> None:
        try:
            getattr(self._stream, action)(*given)
        except OSError as error:
            explained = OutputError(f"cannot write {self._title}: {error.strerror or error}")
            self._failure = self._failure or (error if error.errno == errno.EPIPE else explained)
            # Python flushes once more as it exits, and would fail again.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self.stops:
                raise self._failure from None
