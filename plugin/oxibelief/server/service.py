"""The one writer, and the snapshots that it hands to readers."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import current_app, request

from oxibelief.rdf.change import Change
from oxibelief.server import jobs
from oxibelief.server.group_commit import GroupCommit
from oxibelief.server.handle import StoreHandle
from oxibelief.server.options import ServerOptions
from oxibelief.server.pool import Deadline, Pool
from oxibelief.server.snapshot import Snapshot, SnapshotMaker
from oxibelief.server.syncing import Syncer
from oxibelief.server.worker import Job, ModelNeededError, Reply
from oxibelief.sparql.operations import Data, Modify, Operation

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase
    from oxibelief.store.transaction import Outcome

_LONG_WRITE_QUADS = 5_000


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
                self._share(kb, with_model=False)
            yield kb
            self._count_write(kb)

    def check(self) -> None:
        """Raise what a request would meet. A server that is only busy passes."""
        self.store.require_in_place()
        if self.store.has_failed:
            with self._held():
                pass
        snapshot = self._snapshot(with_model=False)
        if not self._pool.is_full:
            self.call(jobs.probe, self.deadline(), snapshot)

    def deadline(self) -> Deadline:
        return Deadline(
            self.options.timeout_seconds, request.environ.get("waitress.client_disconnected", bool)
        )

    def read(self, job: Job, deadline: Deadline, view: float | None = None) -> Generator[Reply, None, None]:
        """Run a job on a snapshot that holds every write acknowledged so far, and a view at `view`."""
        snapshot = self._snapshot if view is None else partial(self._snapshot_with_view, view)
        try:
            yield from self._pool.run(job, snapshot(with_model=False), deadline)
        except ModelNeededError:
            yield from self._pool.run(job, snapshot(with_model=True), deadline)

    def call(self, job: Job, deadline: Deadline, snapshot: Snapshot | None = None) -> Any:
        (reply,) = self._pool.run(job, snapshot, deadline)
        return reply.value

    def update(self, operations: Sequence[Operation], deadline: Deadline) -> "Outcome":
        with self.writing(long=any(map(_may_be_long, operations))) as kb, kb.batch() as outcome:
            for earlier, operation in enumerate(operations):
                if isinstance(operation, Modify):
                    # What earlier operations did is not committed, so no other request may see it.
                    take = self._maker.take if earlier else self._share
                    job = partial(jobs.evaluate, operation)
                    try:
                        change = self.call(job, deadline, take(kb, with_model=False))
                    except ModelNeededError:
                        change = self.call(job, deadline, take(kb, with_model=True))
                else:
                    change = operation.fixed if isinstance(operation, Data) else operation.change(kb.reader())
                kb.apply(change)
        return outcome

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

    def _snapshot(self, *, with_model: bool) -> Snapshot:
        writes = self._writes
        if snapshot := self._shared_since(writes, with_model):
            return snapshot
        # One reader makes it for all. Meanwhile a long write may get in first, and share one itself.
        with self._one_reader:
            while not (snapshot := self._shared_since(writes, with_model)):
                if self.store.lock.acquire(timeout=0.1):
                    try:
                        with self._held() as kb:
                            return self._share(kb, with_model=with_model)
                    finally:
                        self.store.lock.release()
        return snapshot

    def _snapshot_with_view(self, threshold: float, *, with_model: bool) -> Snapshot:
        with self._held() as kb:
            generation = kb.generation
            self._share(kb, with_model=False)  # for the queries that arrive while the view is written
            kb.view(threshold)
            if kb.generation != generation:
                self._count_write(kb)
            return self._share(kb, with_model=with_model)

    def _shared_since(self, writes: int, with_model: bool) -> Snapshot | None:
        if not (shared := self._shared):
            return None
        taken_at, snapshot = shared
        return (
            snapshot
            if taken_at >= writes and snapshot.has_model >= with_model and snapshot.exists()
            else None
        )

    def _share(self, kb: "KnowledgeBase", *, with_model: bool) -> Snapshot:
        snapshot = self._shared_since(self._writes, with_model) or self._maker.take(kb, with_model=with_model)
        self._shared = (self._writes, snapshot)
        return snapshot


def current_service() -> Service:
    service: Service = current_app.extensions["oxibelief"]
    return service


def is_large(change: Change) -> bool:
    return len(change.add) + len(change.remove) > _LONG_WRITE_QUADS


def _may_be_long(operation: Operation) -> bool:
    return not isinstance(operation, Data) or is_large(operation.fixed)
