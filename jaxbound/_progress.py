"""Progress bars. They go to standard error if that is a terminal, and vanish at the end."""

import contextlib
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console
from rich.text import Text


def _bar(*columns: progress.ProgressColumn, shown: bool = True) -> progress.Progress:
    console = Console(stderr=True)
    first = progress.SpinnerColumn(), progress.TextColumn("{task.description}")
    return progress.Progress(
        *first,
        progress.BarColumn(),
        *columns,
        console=console,
        transient=True,
        disable=not (shown and console.is_terminal),
    )


@contextlib.contextmanager
def progress_bar(activity: str) -> Iterator[Callable[[int, int], None]]:
    with _bar(progress.TimeElapsedColumn()) as bar:
        task = bar.add_task(activity, total=None)
        # Until something is done there is no rate to show, and a bar with no total pulses.
        yield lambda done, total: bar.update(task, completed=done, total=total if done else None)


class _RateColumn(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        rate = f", {task.speed:,.0f} rows/s" if task.speed else ""
        return Text(f"{task.completed:,.0f} of {task.total:,.0f}{rate}" if task.total else "")


@contextlib.contextmanager
def rate_bar(shown: bool) -> Iterator[Callable[[int, int], None]]:
    """Show rows a second, and the time left. Rich leaves the first report out of its rate."""
    with _bar(_RateColumn(), progress.TimeRemainingColumn(), shown=shown) as bar:
        task = bar.add_task("sweeping", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
