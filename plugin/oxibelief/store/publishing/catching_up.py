"""Pays a backlog in short steps, between which the knowledge base can be read and changed.

A step renders a few thousand quads, and needs the model to itself. Threads then write them without it.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Thread
from typing import Protocol

from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids
from oxibelief.rdf.texts import Texts, joined, raw_bytes, release_memory
from oxibelief.store.publishing import writer
from oxibelief.store.publishing.backlog import Backlog, Debt, Part
from oxibelief.store.publishing.idling import THREAD_NAME
from oxibelief.store.publishing.pieces import Difference, Lines, Piece

STEP_IDS = 3_000
_LARGEST_BATCH = 100_000  # quads. Less than a piece of a load, since the model is in memory too
_THREADS = 2  # for someone who waits. In a pause it is one, which leaves clients a core

# The graph of each part, the quads to erase for an ?owner, and the pattern that finds them.
_ERASURES = {
    Part.REIFIER: (v.BELIEFS, f"?owner {v.REIFIES} ?o", ""),
    Part.CONFIDENCE: (v.BELIEFS, f"?owner {v.CONFIDENCE} ?o", ""),
    Part.DERIVATIONS: (v.DERIVATIONS, "?s ?p ?o", f"?s {v.CONCLUSION} ?owner ."),
    Part.RELIABILITIES: (v.BELIEFS, "?owner ?p ?o", f"FILTER(?p NOT IN ({v.REIFIES}, {v.CONFIDENCE}))"),
}


class Debtor(Protocol):
    backlog: Backlog

    def owed(self, debt: Debt) -> tuple[Texts, Lines]:
        """The IRIs whose quads of this part are outdated, and the quads that all its ids should have."""


@dataclass
class _Batch:
    debts: list[Debt] = field(default_factory=list)
    erasures: list[str] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    size: int = 0


class CatchUp:
    def __init__(self, store: Store, debtor: Debtor, sync: Callable[[], None] | None) -> None:
        """A folder has `sync`."""
        self._store, self._backlog, self._render, self._sync = store, debtor.backlog, debtor.owed, sync
        self.done = self.total = 0
        self.is_between_rounds = True  # a round takes all that is owed at its start
        self._steps: Iterator[tuple[Part, Ids]] = iter(())
        self._batch, self._batch_size = _Batch(), 0
        self._writing: dict[Future[None], list[Debt]] = {}

    def step(self, *, hurries: bool) -> list[Future[None]]:
        """Gives writes, of which one must end before a further step is of use."""
        if self.is_between_rounds:
            self._start_round()
        for ended in [each for each in self._writing if each.done()]:
            ended.result()
            for debt in self._writing.pop(ended):
                self._backlog.paid(debt)
                self.done += len(debt.ids)
        if self._batch.size < self._batch_size and (step := next(self._steps, None)):
            self._gather(self._backlog.take(*step))
        elif self._batch.debts and len(self._writing) < (_THREADS if hurries else 1):
            self._launch()
        elif self._writing:
            return list(self._writing)
        else:
            self.is_between_rounds = True
        return []

    def abandon(self) -> None:
        wait(self._writing)
        self._backlog.put_back()

    def _start_round(self) -> None:
        owed = {part: self._backlog.owed(part) for part in Part}
        count = sum(map(len, owed.values()))
        self.is_between_rounds, self.total = False, self.total + count
        self._batch_size = min(max(count // 2, writer.ATOMIC_QUADS), _LARGEST_BATCH)
        # The parts take turns, so that the loader meets a statement's IRI in few batches.
        starts = range(0, max(map(len, owed.values())), STEP_IDS)
        self._steps = (
            (part, ids[at : at + STEP_IDS]) for at in starts for part, ids in owed.items() if at < len(ids)
        )
        if not count:
            self._backlog.clear()

    def _gather(self, debt: Debt) -> None:
        batch, (outdated, lines) = self._batch, self._render(debt)
        batch.debts.append(debt)
        batch.lines.append(lines)
        batch.size += lines.size + len(outdated)
        if len(outdated):
            graph, quads, condition = _ERASURES[debt.part]
            owners = raw_bytes(joined(outdated, " ")).decode()
            found = f"VALUES ?owner {{ {owners} }} LATERAL {{ GRAPH {graph} {{ {condition} {quads} }} }}"
            batch.erasures.append(f"DELETE {{ GRAPH {graph} {{ {quads} }} }} WHERE {{ {found} }}")

    def _launch(self) -> None:
        batch, self._batch = self._batch, _Batch()
        outcome: Future[None] = Future()
        waiting = [(self, batch)]  # the thread must have let go of the store by the time it reports

        def write() -> None:
            try:
                CatchUp._write(*waiting.pop())
            except Exception as error:
                outcome.set_exception(error.with_traceback(None))
            else:
                outcome.set_result(None)

        if not (self._sync and _started(write)):  # in memory, a thread can deadlock with Oxigraph's lock
            write()
        self._writing[outcome] = batch.debts

    def _write(self, batch: _Batch) -> None:
        if self._sync:  # or a power cut could keep these results, and lose the change that they are of
            self._sync()
        for erasure in batch.erasures:
            self._store.update(erasure)
        lines, batch.lines = Lines.concat(batch.lines), []
        if lines.size > writer.ATOMIC_QUADS:
            writer.load(self._store, Piece.of(lines))
            del lines
            release_memory()
        else:
            writer.update(self._store, Difference(add=[Piece.of(lines)]))


def _started(work: Callable[[], None]) -> bool:
    try:
        Thread(target=work, name=THREAD_NAME, daemon=True).start()
    except RuntimeError:  # Python 3.12 starts none while it exits, which is when a store may be closed
        return False
    return True
