"""A worker process: it runs one job at a time, and may be killed at any moment."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from oxibelief.errors import OxibeliefError, StoreError
from oxibelief.server.snapshot import Need, Snapshot, SnapshotOpener
from oxibelief_functions import NEEDS_MODEL

if TYPE_CHECKING:
    from oxibelief.store.reader import Reader

_TIDY_SECONDS = 2


class Reply(NamedTuple):
    value: Any  # or an exception
    last: bool


class Workplace:
    """What a job can use."""

    def __init__(self, connection: Connection, opener: SnapshotOpener, snapshot: Snapshot | None) -> None:
        self._connection, self._opener, self._snapshot = connection, opener, snapshot

    def reader(self) -> "Reader":
        assert self._snapshot
        return self._opener.open(self._snapshot)

    def require(self, functions: Iterable[str]) -> None:
        assert self._snapshot
        self._snapshot.require(Need(model=not NEEDS_MODEL.isdisjoint(functions)))

    def send(self, value: Any) -> None:
        """Hand over a part of the result. What the job returns is the last."""
        self._connection.send(Reply(value, last=False))


Job: TypeAlias = Callable[[Workplace], Any]


def work(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server decides
    threading.Thread(target=_exit_with_server, daemon=True).start()
    opener = SnapshotOpener()
    try:
        connection.send("ready")
        while True:
            while not connection.poll(_TIDY_SECONDS):
                opener.release_if_deleted()
            job, snapshot = connection.recv()
            connection.send(Reply(_outcome(job, Workplace(connection, opener, snapshot)), last=True))
    except (EOFError, ConnectionError):
        os._exit(0)


def _outcome(job: Job, workplace: Workplace) -> Any:
    try:
        return job(workplace)
    except OxibeliefError as error:
        return error
    except (OSError, RuntimeError) as error:  # how Oxigraph reports what goes wrong part-way
        return StoreError(f"The answer could not be completed: {error}")


def _exit_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(0)
