"""The server's hold on its knowledge base, which must outlast a full disk or a shortage of files."""

import gc
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from oxibelief.errors import StoreError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.sparql.scope import Extent
from oxibelief.store.disk.address import folder_identity
from oxibelief.store.disk.folder import DESCRIPTORS

_RETRY_SECONDS = 1


class UnavailableError(StoreError):
    """A store that the server cannot use at present."""


@contextmanager
def pinned(folder: Path) -> Iterator[Path]:
    """On Linux, a path that follows the folder for the life of this process.

    RocksDB compacts in the background, by path. If the folder were swapped for another, it would damage both.
    """
    if not os.path.isdir(DESCRIPTORS):
        yield folder
        return
    folder.mkdir(parents=True, exist_ok=True)
    path = Path(DESCRIPTORS, str(os.open(folder, os.O_RDONLY)))
    try:
        yield path
    except StoreError as error:
        raise type(error)(str(error).replace(str(path), str(folder))) from None


class StoreHandle:
    """After one failed write RocksDB refuses all others, until it is opened again."""

    def __init__(self, kb: KnowledgeBase) -> None:
        assert kb.folder
        self._path, self.folder = kb.folder, kb.folder.resolve()
        self.lock = threading.RLock()
        self.has_failed = False  # and has not been seen to work since
        self._identity = folder_identity(self.folder)
        self._given = self._kb = kb
        self._retry_at, self._cause = 0.0, ""

    @property
    def is_in_place(self) -> bool:
        return folder_identity(self.folder) == self._identity

    def require_in_place(self) -> None:
        """Files are opened by path, so they would be missing, or another store's."""
        if not self.is_in_place:
            raise UnavailableError(
                "The store's folder has been moved or deleted. Move it back, or start the server again"
            )

    @contextmanager
    def held(self) -> Iterator[KnowledgeBase]:
        """The knowledge base, to this thread alone. Do not keep it past the block."""
        with self.lock:
            self.require_in_place()
            if self.has_failed:
                self._recover()
            try:
                with self._kb.lock:  # against its follow-up work
                    yield self._kb
            except (StoreError, OSError):
                self.has_failed = True
                raise

    def catch_up(self) -> None:
        """Without the lock, so that other requests go on. Whoever needs it meets any failure again."""
        with suppress(StoreError):
            self._kb.catch_up()

    def flush(self) -> None:
        self._kb.flush()

    def close(self) -> None:
        if self._kb is not self._given:
            self._kb.close()

    def _recover(self) -> None:
        if monotonic() >= self._retry_at:
            try:
                if not self._takes_writes():
                    self._reopen()
                self.has_failed = False
                return
            except (StoreError, OSError) as error:
                self._retry_at, self._cause = monotonic() + _RETRY_SECONDS, str(error)
        raise UnavailableError(self._cause)

    def _takes_writes(self) -> bool:
        with suppress(StoreError, OSError):
            self._kb.reader().store_for(Extent.PROMPT).flush()
            return True
        return False

    def _reopen(self) -> None:
        with suppress(StoreError, OSError):
            self._kb.close()
        gc.collect()  # the failure's traceback refers to the store, which keeps the folder locked
        self._kb = KnowledgeBase(self._path, create=False)
        logging.getLogger(__name__).warning("The store was opened again after a failed write")
