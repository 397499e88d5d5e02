"""Follow-up work, done by a thread of its own once writes have paused."""

from collections.abc import Callable
from logging import getLogger
from threading import Lock, Thread
from time import monotonic, sleep

THREAD_NAME = "oxibelief-follow-up"
PAUSE_SECONDS = 0.5


class Idler:
    def __init__(self, work: Callable[[], None]) -> None:
        """`work` should return early once `is_idle` is false. It is then called again in the next pause."""
        self._work = work
        self._guard = Lock()
        self._due = 0.0
        self._is_running = self._is_wanted = False

    def is_idle(self) -> bool:
        return monotonic() >= self._due

    def after_write(self, *, has_work: bool) -> None:
        with self._guard:
            self._due, self._is_wanted = monotonic() + PAUSE_SECONDS, has_work
            if has_work and not self._is_running:
                try:
                    Thread(target=self._run, name=THREAD_NAME, daemon=True).start()
                    self._is_running = True
                except RuntimeError:  # Python is exiting, and closing will do the work
                    pass

    def _run(self) -> None:
        while self._await_pause():
            try:
                self._work()
            except Exception as error:  # whoever needs the work does it again, and is told
                getLogger(__name__).warning("Follow-up work on the store failed: %s", str(error))

    def _await_pause(self) -> bool:
        while True:
            with self._guard:
                if not self._is_wanted:
                    self._is_running = False
                    return False
                if (left := self._due - monotonic()) <= 0:
                    self._is_wanted = False
                    return True
            sleep(left)
