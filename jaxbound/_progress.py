"""Progress bars. They go to standard error if that is a terminal, and vanish at the end."""

import contextlib
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console
from rich.text import Text

Progress = Callable[[int, int], None]


@contextlib.contextmanager
def progress_bar(activity: str, *columns: progress.ProgressColumn) -> Iterator[Progress]:
    """Show the time so far, or else these columns. Rich leaves the first report out of a rate."""
    console = Console(stderr=True)
    first = progress.SpinnerColumn(), progress.TextColumn(activity), progress.BarColumn()
    shown = *first, *(columns or [progress.TimeElapsedColumn()])
    hidden = not console.is_terminal
    with progress.Progress(*shown, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(activity, total=None)
        # Until something is done there is no rate to show, and a bar with no total pulses.
        yield lambda done, total: bar.update(task, completed=done, total=total if done else None)


class _RateColumn(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        rate = f", {task.speed:,.0f} rows/s" if task.speed else ""
        return Text(f"{task.completed:,.0f} of {task.total:,.0f}{rate}" if task.total else "")


def rate_bar(wanted: bool | Progress) -> contextlib.AbstractContextManager[Progress]:
    """Show rows a second and the time left, unless the caller has a function or wants nothing."""
    if wanted and not callable(wanted):
        return progress_bar("sweeping", _RateColumn(), progress.TimeRemainingColumn())
    return contextlib.nullcontext(wanted or (lambda done, total: None))
