"""Getting acknowledged writes onto the disk soon, so that they survive a power cut too."""

import logging
import threading
from collections.abc import Callable

_INTERVAL_SECONDS = 0.5


class Syncer:
    def __init__(self, sync: Callable[[], None], count_writes: Callable[[], int]) -> None:
        self._sync, self._count_writes = sync, count_writes
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_syncing, name="sync", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep_syncing(self) -> None:
        synced = 0
        while not self._stopping.wait(_INTERVAL_SECONDS):
            if (writes := self._count_writes()) != synced:
                try:
                    self._sync()
                    synced = writes
                except OSError as error:
                    logging.getLogger(__name__).error("Cannot sync the store to disk: %s", error)
