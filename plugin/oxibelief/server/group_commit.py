"""Group commit: the votes that arrive during one write all go into the next."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from oxibelief.errors import StoreError

if TYPE_CHECKING:
    from oxibelief.knowledge_base import Ballot, KnowledgeBase

Confidences: TypeAlias = list[float | None]

_MAX_LINGER_SECONDS = 0.05


class _Envelope(NamedTuple):
    ballots: Sequence["Ballot"]
    receipt: Future[Confidences]


class GroupCommit:
    def __init__(self, writing: Callable[[], AbstractContextManager["KnowledgeBase"]]) -> None:
        self._writing = writing
        self._waiting: list[_Envelope] = []
        self._changed = threading.Condition()
        self._closed = False
        self._counter = threading.Thread(target=self._keep_counting, name="votes", daemon=True)
        self._counter.start()

    def post(self, ballots: Sequence["Ballot"]) -> Future[Confidences]:
        """Record all or none, and give the new confidence of each one's statement."""
        envelope = _Envelope(ballots, Future())
        with self._changed:
            if self._closed:
                raise StoreError("The server is stopping")
            self._waiting.append(envelope)
            self._changed.notify()
        return envelope.receipt

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._counter.join()

    def _keep_counting(self) -> None:
        expected, linger_until = 0, 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                # Clients that were just answered often vote again at once. Without a short wait for them,
                # they would split into two groups that take turns, and pay for twice the writes.
                while len(self._waiting) < expected and self._changed.wait(
                    max(0, linger_until - monotonic())
                ):
                    pass
                envelopes, self._waiting = self._waiting, []
            if not envelopes:
                return
            began = monotonic()
            self._count(envelopes)
            expected = len(envelopes) + len(self._waiting)
            envelopes.clear()  # a failure's traceback would keep the store from being opened again
            linger_until = monotonic() + min((monotonic() - began) / 2, _MAX_LINGER_SECONDS)

    def _count(self, envelopes: Sequence[_Envelope]) -> None:
        try:
            with self._writing() as kb:
                kb.vote_many([ballot for envelope in envelopes for ballot in envelope.ballots])
                results = [[kb.confidence(*ballot[:3]) for ballot in each.ballots] for each in envelopes]
        except Exception as error:
            if len(envelopes) == 1:
                envelopes[0].receipt.set_exception(error)
            else:  # one request's fault is not the others'
                for envelope in envelopes:
                    self._count([envelope])
        else:
            for envelope, confidences in zip(envelopes, results, strict=True):
                envelope.receipt.set_result(confidences)
