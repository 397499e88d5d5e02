"""The work that a write leaves behind: catching up, and checkpoints. It is done in pauses, or when asked for.

It takes the lock for moments only, unless its caller holds it.
"""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from time import sleep
from typing import TYPE_CHECKING, Protocol

from oxibelief.errors import StoreError
from oxibelief.progress import Progress, Silent
from oxibelief.store.connection import Connection
from oxibelief.store.disk.flushing import Flusher
from oxibelief.store.publishing.idling import THREAD_NAME, Idler
from oxibelief.store.state import read_state, state_operations

if TYPE_CHECKING:
    from oxibelief.store.publishing.catching_up import CatchUp, Debtor
    from oxibelief.store.tables import Tables

_ROUNDS_BESIDE_CHANGES = 2
WRITES_TO_A_FLUSH = 500  # after a kill, RocksDB takes 0.7 ms to replay each one since the last
_TURN_SECONDS = 0.0005  # Python's locks are not fair, so others get one only while it is left alone


class Managed(Protocol):
    @property
    def is_sound(self) -> bool:
        """Whether it has its publisher, and need not recover it."""

    @property
    def publisher(self) -> "Debtor": ...
    @property
    def tables(self) -> "Tables": ...
    def checkpoint_if_due(self) -> bool: ...


class FollowUp:
    def __init__(self, connection: Connection, manager: Managed) -> None:
        self._connection, self._manager, self._lock = connection, manager, connection.lock
        self.is_behind = False  # ob:beliefs and ob:derivations are
        self._catch_up: CatchUp | None = None
        self._rounds = self._unflushed = 0
        self._idler, self._flusher = Idler(self._while_idle), Flusher(THREAD_NAME)

    def after_write(self, *, is_behind: bool, needs_checkpoint: bool) -> None:
        self.is_behind = is_behind
        if self._connection.folder:
            self._idler.after_write(has_work=is_behind or needs_checkpoint)
            self._unflushed += 1
            if self._unflushed >= WRITES_TO_A_FLUSH:
                self._flush()

    def catch_up(self, progress: Progress | None = None) -> None:
        if not self.is_behind:
            return
        progress, last_round = progress or Silent(), self._rounds + _ROUNDS_BESIDE_CHANGES
        progress.stage("Writing the beliefs and derivations")
        try:
            self._catch_up_while(lambda: self._rounds <= last_round, progress)
            with self._lock:  # changes could outrun it for ever, so now they have to wait
                self._catch_up_while(lambda: True, progress)
        finally:
            progress.finish()

    def stop(self) -> None:
        """Wait for all that is under way. Call it with the lock, before the publisher is replaced."""
        self._flusher.wait()
        if self._catch_up:
            self._catch_up.abandon()
        self._catch_up = None

    def _flush(self) -> None:
        self._unflushed = 0
        self._flusher.flush(self._connection.store, seconds=0)

    def _catch_up_while(
        self, goes_on: Callable[[], bool], progress: Progress, *, hurries: bool = True
    ) -> None:
        while True:
            with self._lock:
                if not (self.is_behind and goes_on()):
                    return
                try:
                    writes = self._step(progress, hurries)
                except BaseException as error:
                    self.stop()
                    if isinstance(error, OSError):
                        raise StoreError(f"The beliefs and derivations cannot be written: {error}") from None
                    raise
            wait(writes, return_when=FIRST_COMPLETED)
            sleep(_TURN_SECONDS)

    def _step(self, progress: Progress, hurries: bool) -> list[Future[None]]:
        from oxibelief.store.publishing.catching_up import CatchUp
        from oxibelief.store.publishing.learned import rate_changes
        from oxibelief.store.publishing.writer import update

        publisher, connection = self._manager.publisher, self._connection
        if not self._catch_up:
            sync = connection.folder.sync if connection.folder else None
            self._catch_up = CatchUp(connection.store, publisher, sync)
        self._rounds += self._catch_up.is_between_rounds
        writes = self._catch_up.step(hurries=hurries)
        progress.written(self._catch_up.done, self._catch_up.total)
        if publisher.backlog.is_empty:
            state = read_state(connection.store)._replace(is_behind=False)
            publisher.backlog.reopen()  # unless they are written
            update(
                connection.store,
                rate_changes(connection.store, self._manager.tables),
                state_operations(state),
            )
            publisher.backlog.clear()
            self._catch_up, self.is_behind = None, False
        return writes

    def _while_idle(self) -> None:
        def is_free() -> bool:
            return self._manager.is_sound and self._idler.is_idle()

        self._catch_up_while(is_free, Silent(), hurries=False)
        with self._lock:
            if is_free() and self._manager.checkpoint_if_due():
                self._flush()
