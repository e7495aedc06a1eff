"""How a long job shows its progress, and how its threads learn that it was given up.

Bars go to standard error if that is a terminal, and vanish at the end.
"""

import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any

# Hears the work done and its total.
Progress = Callable[[int, int], None]

# A job that ends within so many seconds needs no bar.
_PATIENCE = 1.0

# Only the main thread hears Ctrl-C. It tells those that work for it by setting this event.
GIVEN_UP: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar(
    "given_up", default=None
)


def stop_if_given_up() -> None:
    if (event := GIVEN_UP.get()) and event.is_set():
        raise CancelledError


@contextlib.contextmanager
def progress_bar(activity: str, *columns: Any) -> Iterator[Progress]:
    """Show the time so far, or else these columns. Rich leaves the first report out of a rate."""
    # Every question imports this module, and few draw a bar.
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _unheard
        return
    first = progress.SpinnerColumn(), progress.TextColumn(activity), progress.BarColumn()
    shown = *first, *(columns or [progress.TimeElapsedColumn()])
    # Rich prints what it redirects to its own stream, so output that is piped is left alone.
    is_shared = bool(sys.stdout and sys.stdout.isatty())
    with progress.Progress(
        *shown, console=console, transient=True, redirect_stdout=is_shared
    ) as bar:
        task = bar.add_task(activity, total=None)
        # Until something is done there is no rate to show, and a bar with no total pulses.
        yield lambda done, total: bar.update(task, completed=done, total=total if done else None)


def rate_bar(
    wanted: bool | Progress, activity: str = "sweeping"
) -> contextlib.AbstractContextManager[Progress]:
    """Show rows a second and the time left, unless the caller has a function or wants nothing."""
    if callable(wanted):
        return contextlib.nullcontext(wanted)
    if not wanted:
        return contextlib.nullcontext(_unheard)
    from rich import progress
    from rich.text import Text

    class RateColumn(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            rate = f", {task.speed:,.0f} rows/s" if task.speed else ""
            return Text(f"{task.completed:,.0f} of {task.total:,.0f}{rate}" if task.total else "")

    return progress_bar(activity, RateColumn(), progress.TimeRemainingColumn())


@contextlib.contextmanager
def late_bar(wanted: bool | Progress | None, activity: str) -> Iterator[Progress]:
    """Do as `rate_bar` does, but draw only once the job has proved to be a long one."""
    if wanted is not True:
        yield wanted or _unheard
        return
    due, shown = time.monotonic() + _PATIENCE, None
    with contextlib.ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal shown
            if shown is None and 0 < done < total and time.monotonic() > due:
                shown = stack.enter_context(rate_bar(True, activity))
            if shown is not None:
                shown(done, total)

        yield report


def _unheard(done: int, total: int) -> None:
    pass
