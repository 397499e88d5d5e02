"""The one writer, and the snapshots that it hands to readers."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import current_app, request

from oxibelief.rdf.change import Change
from oxibelief.server import jobs
from oxibelief.server.group_commit import GroupCommit
from oxibelief.server.handle import StoreHandle
from oxibelief.server.options import ServerOptions
from oxibelief.server.pool import Deadline, Pool
from oxibelief.server.snapshot import Need, Snapshot, SnapshotMaker, UnmetNeedError
from oxibelief.server.syncing import Syncer
from oxibelief.server.worker import Job, Reply
from oxibelief.sparql.operations import Data, Modify, Operation
from oxibelief.sparql.scope import Extent

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase
    from oxibelief.store.transaction import Outcome

_LONG_WRITE_QUADS = 5_000
_BESIDE_LONG_WRITE = Need(Extent.PROMPT)


class Service:
    def __init__(self, kb: "KnowledgeBase", options: ServerOptions) -> None:
        self.options = options
        self.store = StoreHandle(kb)
        self._pool = Pool(options)
        self._maker = SnapshotMaker(self.store.folder)
        self._writes = 0  # each is counted before it is acknowledged
        self._shared: tuple[int, Snapshot] | None = None
        self._one_reader = threading.Lock()
        self.configuration = kb.reader().configuration
        self.group_commit = GroupCommit(self.writing)
        self._syncer = Syncer(self.store.flush, lambda: self._writes)

    @contextmanager
    def reading(self) -> Iterator["KnowledgeBase"]:
        """The knowledge base, to this thread alone. Writes wait, so keep it short."""
        with self._held() as kb:
            yield kb

    @contextmanager
    def writing(self, *, long: bool = False) -> Iterator["KnowledgeBase"]:
        """The same, for one change or batch. With `long`, queries go on meanwhile on the state before it."""
        with self._held() as kb:
            if long:
                self._share(kb, _BESIDE_LONG_WRITE)
            yield kb
            self._count_write(kb)

    def check(self) -> None:
        """Raise what a request would meet. A server that is only busy passes."""
        self.store.require_in_place()
        if self.store.has_failed:
            with self._held():
                pass
        snapshot = self._snapshot(Need())
        if not self._pool.is_full:
            self.call(jobs.probe, self.deadline(), snapshot)

    def deadline(self) -> Deadline:
        return Deadline(
            self.options.timeout_seconds, request.environ.get("waitress.client_disconnected", bool)
        )

    def read(self, job: Job, deadline: Deadline, view: float | None = None) -> Generator[Reply, None, None]:
        """Run a job on a snapshot that holds every write acknowledged so far, and a view at `view`."""
        need = Need()
        while True:
            if need.extent is Extent.ALL:
                self.store.catch_up()
            try:
                snapshot = self._snapshot(need) if view is None else self._snapshot_with_view(view, need)
                return (yield from self._pool.run(job, snapshot, deadline))
            except UnmetNeedError as unmet:
                need |= unmet.need

    def call(self, job: Job, deadline: Deadline, snapshot: Snapshot | None = None) -> Any:
        (reply,) = self._pool.run(job, snapshot, deadline)
        return reply.value

    def update(self, operations: Sequence[Operation], deadline: Deadline) -> "Outcome":
        with suppress(UnmetNeedError):
            return self._update(operations, deadline, has_waited=False)
        self.store.catch_up()
        return self._update(operations, deadline, has_waited=True)

    def close(self) -> None:
        self._pool.close()
        self.group_commit.close()
        self._syncer.close()
        with self.store.lock:
            self._shared = None
            self._maker.close()
            self.store.close()

    @contextmanager
    def _held(self) -> Iterator["KnowledgeBase"]:
        with self.store.lock:
            had_failed = self.store.has_failed
            with self.store.held() as kb:
                if had_failed:  # opening it again finishes the write that failed
                    self._count_write(kb)
                yield kb

    def _count_write(self, kb: "KnowledgeBase") -> None:
        self._writes += 1
        self.configuration = kb.reader().configuration

    def _update(self, operations: Sequence[Operation], deadline: Deadline, *, has_waited: bool) -> "Outcome":
        with self.writing(long=any(map(_may_be_long, operations))) as kb, kb.batch() as outcome:

            def evaluate(operation: Modify, is_first: bool, need: Need) -> Change:
                # What earlier operations did is not committed, so no other request may see it.
                snapshot = self._share(kb, need) if is_first else self._maker.take(kb, need)
                try:
                    change: Change = self.call(partial(jobs.evaluate, operation), deadline, snapshot)
                except UnmetNeedError as unmet:
                    if unmet.need.extent is Extent.ALL and is_first and not has_waited:
                        raise  # catching up would hold up everyone from here
                    return evaluate(operation, is_first, need | unmet.need)
                return change

            for earlier, operation in enumerate(operations):
                if isinstance(operation, Modify):
                    change = evaluate(operation, not earlier, _BESIDE_LONG_WRITE)
                else:
                    change = operation.fixed if isinstance(operation, Data) else operation.change(kb.reader())
                kb.apply(change)
        return outcome

    def _snapshot(self, need: Need) -> Snapshot:
        writes = self._writes
        if snapshot := self._shared_since(writes, need):
            return snapshot
        # One reader makes it for all. Meanwhile a long write may get in first, and share one itself.
        with self._one_reader:
            while not (snapshot := self._shared_since(writes, need)):
                if self.store.lock.acquire(timeout=0.1):
                    try:
                        with self._held() as kb:
                            return self._share(kb, need)
                    finally:
                        self.store.lock.release()
        return snapshot

    def _snapshot_with_view(self, threshold: float, need: Need) -> Snapshot:
        with self._held() as kb:
            self._share(kb, _BESIDE_LONG_WRITE)  # for the queries that arrive while the view is written
            kb.view(threshold)
            return self._maker.take(kb, need | _BESIDE_LONG_WRITE)

    def _shared_since(self, writes: int, need: Need) -> Snapshot | None:
        if not (shared := self._shared):
            return None
        taken_at, snapshot = shared
        return snapshot if taken_at >= writes and snapshot.has.covers(need) and snapshot.exists() else None

    def _share(self, kb: "KnowledgeBase", need: Need) -> Snapshot:
        if not (snapshot := self._shared_since(self._writes, need)):
            current = self._shared_since(self._writes, Need())
            snapshot = self._maker.take(kb, need | current.has if current else need)
        self._shared = (self._writes, snapshot)
        return snapshot


def current_service() -> Service:
    service: Service = current_app.extensions["oxibelief"]
    return service


def is_large(change: Change) -> bool:
    return len(change.add) + len(change.remove) > _LONG_WRITE_QUADS


def _may_be_long(operation: Operation) -> bool:
    return not isinstance(operation, Data) or is_large(operation.fixed)
