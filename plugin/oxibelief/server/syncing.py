"""Getting acknowledged writes onto the disk soon, so that they survive a power cut too."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_INTERVAL_SECONDS = 0.5


class Syncer:
    """Syncs RocksDB's write-ahead logs, which hold every write that is not yet in a synced table.

    `Store.flush` would write new tables each time, and waits for as long as compaction is behind.
    """

    def __init__(self, folder: Path, count_writes: Callable[[], int]) -> None:
        self._folder, self._count_writes = folder, count_writes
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
                    for path in (*self._folder.glob("*.log"), self._folder):
                        _sync(path)
                    synced = writes
                except OSError as error:
                    logging.getLogger(__name__).error("Cannot sync the store to disk: %s", error)


def _sync(path: Path) -> None:
    with suppress(FileNotFoundError):  # a log is deleted once its writes are in tables
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
