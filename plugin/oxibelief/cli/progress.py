"""A progress bar on standard error. It appears only once work has taken long enough to need one."""

from threading import Lock, Timer

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

_QUIET_SECONDS = 0.5


class TerminalProgress:
    def __init__(self) -> None:
        self._lock = Lock()
        self._bar: Progress | None = None
        self._timer: Timer | None = None

    def stage(self, name: str) -> None:
        with self._lock:
            if self._bar is None:
                columns = (
                    SpinnerColumn(),
                    "{task.description}",
                    BarColumn(),
                    TaskProgressColumn(),
                    TimeElapsedColumn(),
                )
                self._bar = Progress(
                    *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
                )
                self._bar.add_task(name, total=None)
                self._timer = Timer(_QUIET_SECONDS, self._show)
                self._timer.start()
            self._bar.update(self._bar.task_ids[0], description=name)

    def written(self, done: int, total: int) -> None:
        with self._lock:
            if self._bar:
                self._bar.update(self._bar.task_ids[0], completed=done, total=total + 1)

    def finish(self) -> None:
        with self._lock:
            if self._bar and self._timer:
                self._timer.cancel()
                if self._bar.live.is_started:
                    self._bar.stop()
            self._bar = None

    def _show(self) -> None:
        with self._lock:
            if self._bar:
                self._bar.start()
