"""One generation on disk, for other processes to read while this one goes on writing.

Opening the live store read-only beside a writer is undefined behaviour. A checkpoint is safe, and cheap,
since it is made of hard links.
"""

import os
import shutil
import weakref
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pyoxigraph import Store

from oxibelief.errors import StoreError
from oxibelief.reasoning import ModelReasoning
from oxibelief.store.disk.cache import load, save
from oxibelief.store.publishing.lookup import Base, Lookup
from oxibelief.store.reader import Reader

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Snapshot:
    """Its files are deleted once the maker's process no longer refers to this object."""

    folder: Path
    base_number: int  # snapshots with the same number share the large part of their lookup
    has_model: bool


class SnapshotMaker:
    def __init__(self, kb: "KnowledgeBase") -> None:
        assert kb.folder
        self._kb, self._root = kb, kb.folder / "oxibelief" / "snapshots"
        self._numbers = count()
        self._base: tuple[Base, int] | None = None
        self.close()  # a server that was killed leaves its snapshots behind

    def take(self, *, with_model: bool) -> Snapshot:
        """Call this while holding the knowledge base's lock."""
        reader, number = self._kb.reader(), next(self._numbers)
        folder, base = self._root / str(number), reader.lookup.base
        try:
            self._root.mkdir(exist_ok=True)
            if not self._base or self._base[0] is not base:
                save(base, self._root / "base")
                self._base = base, number
            reader.store.backup(folder)
            os.link(self._root / "base", folder / "base")
            save((reader.configuration, reader.lookup.overlay), folder / "recent")
            if with_model:
                save(self._kb.model, folder / "model")
        except OSError as error:
            _delete(folder)
            raise StoreError(f"The store cannot be prepared for queries: {error}") from error
        snapshot = Snapshot(folder, self._base[1], with_model)
        weakref.finalize(snapshot, _delete, folder)
        return snapshot

    def close(self) -> None:
        _delete(self._root)


class SnapshotOpener:
    """Keeps the last snapshot open."""

    def __init__(self) -> None:
        self._opened: tuple[Snapshot, Reader] | None = None

    def open(self, snapshot: Snapshot) -> Reader:
        if self._opened and self._opened[0] == snapshot:
            return self._opened[1]
        folder = snapshot.folder
        shares_base = self._opened and self._opened[0].base_number == snapshot.base_number
        base = self._opened[1].lookup.base if self._opened and shares_base else load(folder / "base")
        configuration, overlay = load(folder / "recent")
        lookup = Lookup(base, overlay)
        model = cache(lambda: (load(folder / "model"), lookup))
        self._opened = (
            snapshot,
            Reader(Store.read_only(str(folder)), configuration, lookup, ModelReasoning(model)),
        )
        return self._opened[1]

    def release_if_deleted(self) -> None:
        """Open files keep their disk space."""
        if self._opened and not self._opened[0].folder.exists():
            self._opened = None


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
