"""This process's hold on an Oxigraph store, and who else can reach it."""

import ctypes
import os
from pathlib import Path
from threading import RLock
from weakref import WeakSet

from pyoxigraph import Store

from oxibelief.errors import StoreError
from oxibelief.store.disk.folder import Folder

_FORKED = (
    "This knowledge base belongs to the process that this one was forked from. "
    "Send the work to that process, or to a server"
)


class Connection:
    def __init__(self, location: Path | Store | None, *, create: bool) -> None:
        self.folder = Folder(location) if isinstance(location, Path) else None
        self.is_shared = isinstance(location, Store)  # with someone who could write to it directly
        self.lock = RLock()  # over the store and its model
        self._is_forked = False
        self._store: Store | None
        if self.folder:
            self._store = self.folder.open(create=create)
        else:
            self._store = location if isinstance(location, Store) else Store()
        _connections.add(self)

    @property
    def is_open(self) -> bool:
        return self._store is not None

    @property
    def store(self) -> Store:
        if self._store is None:
            raise StoreError(_FORKED if self._is_forked else "This knowledge base is closed")
        return self._store

    def share(self) -> Store:
        """The store, for someone who may write to it directly."""
        store = self.store
        if self.folder and not self.is_shared:
            self.folder.seal.against_writes()
        self.is_shared = True
        return store

    def require_own_process(self) -> None:
        if self._is_forked:
            raise StoreError(_FORKED)

    def sync(self) -> None:
        self.require_own_process()
        if self.folder:
            self.folder.sync()
        else:
            self.store.flush()

    def close(self, *, is_known: bool = False) -> None:
        """`is_known` says that the store holds nothing but what the plugin has written."""
        self._store = None
        if self.folder and self.is_shared and is_known:
            self.folder.seal.against_writes()  # whoever has the store may go on using it

    def _disown(self) -> None:
        """A forked process shares its parent's files and lacks RocksDB's threads. It can read memory."""
        self._is_forked = True
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:  # by a thread that this process lacks
            self.lock._at_fork_reinit()  # type: ignore[attr-defined]
        # Freeing the store would write to those files, so it must outlive even Python's exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._store))
        if self.folder:
            self._store = None


_connections: WeakSet[Connection] = WeakSet()


def _disown_all() -> None:
    for connection in _connections:
        connection._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
