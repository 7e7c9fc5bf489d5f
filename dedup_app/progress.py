"""A run's progress on stderr: live on a terminal, and a line per stage in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from dedup_app.process import heeding_ctrl_c
from dedup_app.terminal import err
from dedup_tasks.progress import Activity, Watcher


class _Lines(Watcher):
    def __init__(self, spinner: Spinner, check_ctrl_c: Callable[[], None]) -> None:
        self._spinner, self._check_ctrl_c = spinner, check_ctrl_c

    def advanced(self, activity: Activity) -> None:
        self._check_ctrl_c()
        doing = activity.doing
        if activity.finished:
            took = f"{activity.seconds:.1f} s" if activity.computed else "cached"
            tick = "✓" if err.encoding == "utf-8" else "+"
            err.print(Text.assemble((tick, "green"), f" {doing:<34}", (f"{took:>8}", "dim")), soft_wrap=True)
        else:
            shards = f"  {activity.done} of {activity.shards} shards" if activity.shards > 1 else ""
            self._spinner.update(text=Text.assemble(doing, (shards, "dim")))

    def notified(self, news: str) -> None:
        err.print(Text(f"! {news}", "yellow"), soft_wrap=True)


@contextmanager
def terminal_progress() -> Iterator[Watcher]:
    spinner = Spinner("dots" if err.encoding == "utf-8" else "line", "Starting", style="cyan")
    live = Live(spinner, console=err, transient=True, refresh_per_second=8, redirect_stdout=False)
    with heeding_ctrl_c() as check, live if err.is_interactive else nullcontext():
        yield _Lines(spinner, check)
    if err.is_interactive:
        err.print()
