"""One generation on disk, for other processes to read while this one goes on writing.

Opening the live store read-only beside a writer is undefined behaviour. A checkpoint is safe, and cheap,
since it is made of hard links. Where there are none, RocksDB copies the files instead.
"""

import errno
import os
import shutil
import weakref
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

from pyoxigraph import Store

from oxibelief.errors import StoreError
from oxibelief.reasoning import ModelReasoning
from oxibelief.store.disk.serialization import load, save
from oxibelief.store.publishing.lookup import Base, Lookup
from oxibelief.store.reader import Reader

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class _Files:
    """They are deleted once the maker's process no longer refers to this object."""

    folder: Path


@dataclass(frozen=True)
class Snapshot(_Files):
    base: _Files  # the large part of the lookup, which many snapshots share
    has_model: bool

    def exists(self) -> bool:
        """Something that tidies temporary files may have taken it."""
        return self.folder.exists() and self.base.folder.exists()


class SnapshotMaker:
    def __init__(self, folder: Path) -> None:
        self._root = folder / "oxibelief" / "snapshots"
        self.close()  # a server that was killed leaves its snapshots behind
        if not _allows_checkpoints(self._root.parent):
            self._root = Path(mkdtemp(prefix="oxibelief-snapshots-"))
        self._numbers = count()
        self._base: tuple[Base, _Files] | None = None

    def take(self, kb: "KnowledgeBase", *, with_model: bool) -> Snapshot:
        """Nobody else may use the knowledge base meanwhile."""
        reader = kb.reader()
        try:
            self._root.mkdir(mode=0o700, exist_ok=True)
            base = self._saved(reader.lookup.base)
            snapshot = Snapshot(self._root / str(next(self._numbers)), base, with_model)
            weakref.finalize(snapshot, _delete, snapshot.folder)
            reader.store.backup(snapshot.folder)
            save((reader.configuration, reader.lookup.overlay), snapshot.folder / "recent")
            if with_model:
                save(kb.publisher, snapshot.folder / "model")
        except OSError as error:
            raise StoreError(f"The store cannot be prepared for queries: {error}") from error
        return snapshot

    def close(self) -> None:
        _delete(self._root)

    def _saved(self, base: Base) -> _Files:
        if not self._base or self._base[0] is not base or not self._base[1].folder.exists():
            files = _Files(self._root / f"base-{next(self._numbers)}")
            weakref.finalize(files, _delete, files.folder)
            files.folder.mkdir()
            save(base, files.folder / "base")
            self._base = base, files
        return self._base[1]


class SnapshotOpener:
    """Keeps the last snapshot open."""

    def __init__(self) -> None:
        self._opened: tuple[Snapshot, Reader] | None = None

    def open(self, snapshot: Snapshot) -> Reader:
        if self._opened and self._opened[0] == snapshot:
            return self._opened[1]
        folder = snapshot.folder
        if self._opened and self._opened[0].base == snapshot.base:
            base = self._opened[1].lookup.base
        else:
            base = load(snapshot.base.folder / "base")
        configuration, overlay = load(folder / "recent")
        lookup = Lookup(base, overlay)
        model = cache(lambda: (load(folder / "model").tables(), lookup))
        self._opened = (
            snapshot,
            Reader(Store.read_only(str(folder)), configuration, lookup, ModelReasoning(model)),
        )
        return self._opened[1]

    def release_if_deleted(self) -> None:
        """Open files keep their disk space."""
        if self._opened and not self._opened[0].folder.exists():
            self._opened = None


def _allows_checkpoints(folder: Path) -> bool:
    """RocksDB copies files only where links are unsupported or cross devices. FAT gives another error."""
    with TemporaryDirectory(dir=folder) as scratch:
        original = Path(scratch, "original")
        original.touch()
        try:
            os.link(original, Path(scratch, "link"))
        except OSError as error:
            return error.errno in (errno.ENOTSUP, errno.EXDEV)
    return True


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
