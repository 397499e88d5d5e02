"""Copies a store to a folder that shares nothing with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyoxigraph import Store

from oxibelief.errors import StoreError
from oxibelief.fsync import sync_file, sync_folder
from oxibelief.store.disk.folder import Folder


@contextmanager
def backing_up(store: Store, target: Path) -> Iterator[Folder]:
    """The block can add to the copy, which then appears at `target` whole or not at all."""
    try:
        with TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as scratch:
            copy = Path(scratch, "copy")
            store.backup(copy)
            # On one file system Oxigraph makes hard links, which damage to the original would reach.
            for file in [file for file in copy.iterdir() if file.stat().st_nlink > 1]:
                shutil.copy(file, own := Path(scratch, "file"))
                sync_file(own)
                own.replace(file)
            yield Folder(copy)
            sync_folder(copy)
            copy.rename(target)
        sync_folder(target.parent)
    except OSError as error:
        raise StoreError(f"The store cannot be copied to {target}: {error}") from error
