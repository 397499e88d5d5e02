"""Decides when the model is checkpointed, so that a write stays cheap and so does the next opening."""

from collections.abc import Callable
from functools import partial
from logging import getLogger
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags, Ids
from oxibelief.settings import Configuration
from oxibelief.store.disk.checkpoints import Checkpoints
from oxibelief.store.disk.serialization import array_bytes
from oxibelief.store.publishing.lookup import Lookup

if TYPE_CHECKING:
    from oxibelief.store.change_log import LogEntry
    from oxibelief.store.publishing.publisher import Publisher

# The rows that the log may hold to replay, as shares of the model's rows. A million triples with as many
# votes have nine million. Their checkpoint takes a second, and the longest log, of 3,600 votes, about three.
_WHILE_OPEN, _ON_CLOSING = 0.015, 0.001
_LEAST_WHILE_OPEN = 20_000
_TOO_LARGE_TO_LOG = 0.5

# Indexes are built on demand, and are worth saving once they have added this much.
_GROWTH = 1.05


class Recovered(NamedTuple):
    publisher: "Publisher"
    lookup: Callable[[], Lookup]  # takes time, and may have been read already
    unfinished: "tuple[str, LogEntry] | None"  # a change that the store may hold any part of


class Saver:
    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self.work = self._inferred = 0  # rows, to replay the log and to infer after that
        self._is_inferred: Flags = np.zeros(0, np.bool_)  # since the checkpoint; a replay does each only once
        self._lookup_generation: str | None = None  # the last whose lookup was saved
        self._unlogged: str | None = None  # a generation that is being written, and has only its checkpoint
        self._is_untidy = True

    def read_lookup(self, generation: str) -> tuple[Configuration, Lookup] | None:
        if not (saved := self._checkpoints.read_lookup(generation)):
            return None
        self._lookup_generation = generation
        return saved[0], Lookup(*saved[1:])

    def recover(self, generation: str | None, *, interrupted: bool) -> Recovered | None:
        if not (saved := self._checkpoints.read(generation, interrupted=interrupted)):
            return None
        from oxibelief.store.change_log import replay

        publisher: Publisher = saved.tables
        publisher.backlog.put_back()
        lookup, publication = saved.lookup and Lookup(*saved.lookup[1:]), None
        self._start_counting()
        if saved.committed:
            try:
                _, _, publication, inferred = replay(publisher, saved.committed)
            except Exception:  # a cache must never be what keeps a store from opening
                getLogger(__name__).warning("The saved model cannot be used, and is rebuilt", exc_info=True)
                return None
            publisher.run(publication)
            publisher.backlog.replay(publication.arrears)
            self._count(inferred)
        self.work += sum(entry.work for entry in [*saved.committed, *(saved.unfinished or ())[1:]])
        self._unlogged = None
        self._checkpoints.tidy(generation or "")
        return Recovered(publisher, partial(publisher.lookup, lookup, publication), saved.unfinished)

    def prepare(
        self, generation: str, publisher: "Publisher", lookup: Lookup, entry: "LogEntry", inferred: Ids
    ) -> None:
        """Save a generation that is about to be written to the store."""
        rows = sum(publisher.model.sizes)
        if entry.work > max(_LEAST_WHILE_OPEN, _TOO_LARGE_TO_LOG * rows):
            self.skip_log(generation)
            if self.checkpoint(generation, publisher, lookup):
                # Oxigraph's loader is about to need the memory.
                vars(publisher.model).update(vars(self._checkpoints.mapped().model))
            return
        self._unlogged = None if self._checkpoints.log(generation, entry) else generation
        self.work += entry.work
        self._count(inferred)
        if self.work > _log_limit(publisher):  # there has been no pause for it
            self.checkpoint(generation, publisher, lookup)

    def is_full(self, publisher: "Publisher") -> bool:
        """Whether a checkpoint should be written in the next pause."""
        return self.work + self._inferred > _log_limit(publisher)

    def skip_log(self, generation: str) -> None:
        """This generation will have only a checkpoint."""
        self._checkpoints.stop_logging()
        self._unlogged = generation

    def checkpoint(self, generation: str, publisher: "Publisher", lookup: Lookup) -> bool:
        self._start_counting()  # even if it fails, so that not every write tries again
        self._is_untidy = True
        published = publisher.model.configuration, lookup.base, lookup.overlay
        if is_written := self._checkpoints.write(generation, publisher, published):
            self._lookup_generation = generation
        return is_written

    def before_bulk(self) -> None:
        """The store is about to be stale, so the log's last entry must be this write, or there be no log."""
        if self._unlogged:
            self._checkpoints.discard_all_but(self._unlogged)
        else:
            self._checkpoints.sync()

    def abandon(self) -> None:
        """The store is about to change in a way that no log tells of."""
        self._checkpoints.discard_all_but(None)
        self._lookup_generation = None

    def committed(self, generation: str) -> None:
        if self._is_untidy:
            self._checkpoints.tidy(generation)
            self._is_untidy = False

    def finish(
        self, publisher: "Publisher | None", generation: str, configuration: Configuration, lookup: Lookup
    ) -> None:
        """On closing. A query then needs only the lookup."""
        if generation == self._lookup_generation:
            return
        if not (publisher and self._is_due(publisher) and self.checkpoint(generation, publisher, lookup)):
            self._checkpoints.write_lookup(generation, (configuration, lookup.base, lookup.overlay))
        if publisher:  # or else a write has failed, and the newest checkpoint may be its own
            self._checkpoints.tidy(generation)

    def _start_counting(self) -> None:
        self.work, self._inferred, self._is_inferred = 0, 0, np.zeros(0, np.bool_)

    def _count(self, inferred: Ids) -> None:
        from oxibelief.arrays.table import grown

        self._is_inferred = grown(self._is_inferred, int(inferred.max(initial=0)) + 1)
        self._inferred += int(np.count_nonzero(~self._is_inferred[inferred]))
        self._is_inferred[inferred] = True

    def _is_due(self, publisher: "Publisher") -> bool:
        work = self.work + self._inferred
        if not self._checkpoints.is_logging or work > _ON_CLOSING * sum(publisher.model.sizes):
            return True
        return array_bytes(publisher) > _GROWTH * self._checkpoints.table_bytes()


def _log_limit(publisher: "Publisher") -> float:
    return max(_LEAST_WHILE_OPEN, _WHILE_OPEN * sum(publisher.model.sizes))
