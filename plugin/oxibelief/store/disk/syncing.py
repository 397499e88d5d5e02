"""Getting what has been written onto the disk, so that it survives a power cut."""

import os
from contextlib import suppress
from pathlib import Path


def sync_folder(folder: Path) -> None:
    """Its list of files."""
    if os.name == "posix":  # elsewhere a folder cannot be opened
        _sync(folder, os.O_RDONLY)


def sync_store(folder: Path) -> None:
    """RocksDB's write-ahead logs, which hold every write that is not yet in a synced table.

    `Store.flush` would write new tables each time, and waits for as long as compaction is behind.
    """
    for log in folder.glob("*.log"):
        with suppress(FileNotFoundError):  # a log is deleted once its writes are in tables
            _sync(log, os.O_WRONLY)
    sync_folder(folder)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
