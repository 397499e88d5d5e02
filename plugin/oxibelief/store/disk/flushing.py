"""Has RocksDB move its write-ahead logs into tables, without waiting long for it.

A flush does not start while any index has about 20 files to merge, which lasts long after a large load.
"""

from contextlib import suppress
from threading import Event, Thread

from pyoxigraph import Store


class Flusher:
    def __init__(self, thread_name: str = "oxibelief-flush") -> None:
        self._name = thread_name
        self._thread: Thread | None = None

    def flush(self, store: Store, seconds: float) -> bool:
        """Whether the tables have all earlier writes within this time. If not, it goes on."""
        if self._thread and self._thread.is_alive():
            return False
        done = Event()

        def work() -> None:
            with suppress(OSError):  # the next write meets the same failure
                store.flush()
                done.set()

        with suppress(RuntimeError):  # Python starts no thread while it exits
            (thread := Thread(target=work, name=self._name, daemon=True)).start()
            self._thread = thread
            thread.join(seconds)
        return done.is_set()

    def wait(self) -> None:
        """Until it has let go of the store."""
        if self._thread:
            self._thread.join()
