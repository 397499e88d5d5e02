"""One generation on disk, for other processes to read while this one goes on writing.

Opening the live store read-only beside a writer is undefined behaviour. An image of it is safe, and cheap,
since it is made of hard links. Where there are none, the files are copied.
"""

import shutil
import weakref
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pyoxigraph import Store

from oxibelief.errors import OxibeliefError, StoreError
from oxibelief.reasoning import ModelReasoning
from oxibelief.sparql.scope import Extent
from oxibelief.store.disk.flushing import Flusher
from oxibelief.store.disk.image import write_image
from oxibelief.store.disk.serialization import load, save
from oxibelief.store.publishing.lookup import Base, Lookup
from oxibelief.store.reader import Reader
from oxibelief.store.state import read_state

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase

_F = TypeVar("_F", bound="_Files")

# A flush saves each worker from replaying the write-ahead logs, and mostly takes less than this.
_FLUSH_SECONDS = 0.1


class Need(NamedTuple):
    """What a job reads, or a snapshot has. The model is large, so it is saved only on demand."""

    extent: Extent = Extent.STATEMENTS
    model: bool = False

    def __or__(self, other: "Need") -> "Need":
        return Need(max(self.extent, other.extent), self.model or other.model)

    def covers(self, other: "Need") -> bool:
        return self | other == self


class UnmetNeedError(OxibeliefError):
    """The job should be run again, on a snapshot that has more."""

    def __init__(self, need: Need) -> None:
        super().__init__(need)
        self.need = need


@dataclass(frozen=True)
class _Files:
    """They are deleted once the maker's process no longer refers to this object."""

    folder: Path


@dataclass(frozen=True)
class Snapshot(_Files):
    base: _Files  # the large part of the lookup, which many snapshots share
    image: _Files  # an earlier one, if it is only good for its statements
    has: Need

    def exists(self) -> bool:
        """Something that tidies temporary files may have taken it."""
        return all(files.folder.exists() for files in (self, self.base, self.image))

    def require(self, need: Need) -> None:
        if not self.has.covers(need):
            raise UnmetNeedError(need)


class SnapshotMaker:
    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, folder / "oxibelief" / "snapshots"
        self._flusher = Flusher()
        self.close()  # a server that was killed leaves its snapshots behind
        self._numbers = count()
        self._base: tuple[Base, _Files] | None = None
        self._image: tuple[Lookup, _Files] | None = None

    def take(self, kb: "KnowledgeBase", need: Need) -> Snapshot:
        """Nobody else may use the knowledge base meanwhile."""
        reader = kb.reader()
        try:
            self._root.mkdir(mode=0o700, exist_ok=True)
            base, (image, extent) = self._saved(reader.lookup.base), self._imaged(kb, need.extent)
            snapshot = self._own(Snapshot(self._new_folder(), base, image, Need(extent, need.model)))
            snapshot.folder.mkdir()
            save((reader.configuration, reader.lookup.overlay), snapshot.folder / "recent")
            if need.model:
                save(kb.publisher, snapshot.folder / "model")
        except OSError as error:
            raise StoreError(f"The store cannot be prepared for queries: {error}") from error
        return snapshot

    def close(self) -> None:
        self._flusher.wait()
        _delete(self._root)

    def _saved(self, base: Base) -> _Files:
        if not self._base or self._base[0] is not base or not self._base[1].folder.exists():
            files = self._own(_Files(self._new_folder()))
            files.folder.mkdir()
            save(base, files.folder / "base")
            self._base = base, files
        return self._base[1]

    def _imaged(self, kb: "KnowledgeBase", extent: Extent) -> tuple[_Files, Extent]:
        """Making and opening one takes several times as long as a vote, which changes no statement."""
        reader = kb.reader()
        if extent is Extent.STATEMENTS and self._image:
            lookup, files = self._image
            if lookup.has_statements_of(reader.lookup) and files.folder.exists():
                return files, extent
        store, files = reader.store_for(extent), self._own(_Files(self._new_folder()))
        write_image(self._folder, files.folder, with_logs=not self._flusher.flush(store, _FLUSH_SECONDS))
        self._image = reader.lookup, files
        return files, Extent.PROMPT if read_state(store).is_behind else Extent.ALL

    def _new_folder(self) -> Path:
        return self._root / str(next(self._numbers))

    @staticmethod
    def _own(files: _F) -> _F:
        weakref.finalize(files, _delete, files.folder)
        return files


class SnapshotOpener:
    """Keeps the last snapshot open. Its store is opened only for a query that reads it."""

    def __init__(self) -> None:
        self._opened: tuple[Snapshot, Reader] | None = None
        self._store: tuple[_Files, Store] | None = None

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
        reader = Reader(partial(self._store_for, snapshot), configuration, lookup, ModelReasoning(model))
        self._opened = snapshot, reader
        return reader

    def release_if_deleted(self) -> None:
        """Open files keep their disk space."""
        if self._opened and not self._opened[0].folder.exists():
            self._opened = None
        if self._store and not self._store[0].folder.exists():
            self._store = None

    def _store_for(self, snapshot: Snapshot, extent: Extent) -> Store:
        snapshot.require(Need(extent))
        if not self._store or self._store[0] != snapshot.image:
            self._store = snapshot.image, Store.read_only(str(snapshot.image.folder))
        return self._store[1]


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
