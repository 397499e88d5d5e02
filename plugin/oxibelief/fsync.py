"""Getting what has been written onto the disk, so that it survives a power cut."""

import os
from contextlib import suppress
from pathlib import Path

if os.name == "posix":
    import fcntl


def sync_descriptor(descriptor: int) -> None:
    # On macOS, fsync stops at the drive's own cache. Not every file system there can do better.
    if os.name == "posix" and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def sync_file(file: Path) -> None:
    _sync(file, os.O_WRONLY)


def sync_folder(folder: Path) -> None:
    """Its list of files."""
    if os.name == "posix":  # elsewhere a folder cannot be opened
        _sync(folder, os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)
