"""The workers, and the limits on their time and memory."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Generator
from copy import copy
from dataclasses import dataclass

import psutil

from oxibelief.errors import OxibeliefError
from oxibelief.server.options import ServerOptions
from oxibelief.server.snapshot import Snapshot
from oxibelief.server.worker import Job, Reply, work

_CHECK_SECONDS = 0.05
_KEPT_READY = 2  # so that one slow query never makes the next wait for a process to start


class StoppedError(OxibeliefError):
    """A job that was given up."""


@dataclass
class Deadline:
    """How long a request's jobs may take in all."""

    seconds: float
    abandoned: Callable[[], bool]
    spent: float = 0


class _Worker:
    def __init__(self) -> None:
        # A forked child of a process that has RocksDB open can hang.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self.started = False

    def memory_mb(self) -> float:
        memory = psutil.Process(self.process.pid).memory_info()
        return float(memory.rss - getattr(memory, "shared", 0)) / 2**20  # mapped files cost the workers once

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class Pool:
    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self._free = threading.Semaphore(options.workers)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False
        self._top_up()

    @property
    def is_full(self) -> bool:
        return len(self._busy) >= self._options.workers

    def run(self, job: Job, snapshot: Snapshot | None, deadline: Deadline) -> Generator[Reply, None, None]:
        """The job's replies. Closing the generator early stops the work."""
        worker = self._take()
        finished = reusable = False
        try:
            if not worker.started:
                worker.started = bool(worker.connection.recv())
            began = checked = time.monotonic()
            worker.connection.send((job, snapshot))
            while not finished:
                reply = worker.connection.recv() if worker.connection.poll(_CHECK_SECONDS) else None
                finished = bool(reply and reply.last)
                if not finished and (now := time.monotonic()) - checked >= _CHECK_SECONDS:
                    checked = now
                    self._enforce(worker, deadline, now - began)
                if reply and not finished:
                    yield reply
            deadline.spent += time.monotonic() - began
            # Memory that a long job freed may stay with the process, and would count against the next.
            reusable = checked == began or worker.memory_mb() < self._options.max_memory_mb / 2
        except (EOFError, OSError, psutil.Error):
            raise StoppedError("The request crashed its worker, and was stopped") from None
        finally:
            self._give_back(worker, reusable=reusable)
        assert reply
        if isinstance(reply.value, Exception):
            raise copy(reply.value)  # the original would form a cycle with this frame, and keep the snapshot
        yield reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._idle:
                worker.kill()
            for worker in self._busy:
                worker.process.kill()
            self._idle.clear()

    def _enforce(self, worker: _Worker, deadline: Deadline, seconds: float) -> None:
        if deadline.spent + seconds > deadline.seconds:
            raise StoppedError(
                f"The request was stopped at the time limit of {deadline.seconds:g} s (--timeout)"
            )
        if worker.memory_mb() > (limit := self._options.max_memory_mb):
            raise StoppedError(f"The request was stopped at the memory limit of {limit} MB (--max-memory)")
        if deadline.abandoned():
            raise StoppedError("The client has gone")

    def _take(self) -> _Worker:
        # Those ahead in the queue may each use their whole time.
        if not self._free.acquire(timeout=2 * self._options.timeout_seconds + 5):
            raise StoppedError("Every worker is busy; try again later")
        try:
            with self._lock:
                if self._closed:
                    raise StoppedError("The server is stopping")
                # The one used last has the newest snapshot open.
                while self._idle and not self._idle[-1].process.is_alive():
                    self._idle.pop().kill()
                worker = self._idle.pop() if self._idle else _Worker()
                self._busy.add(worker)
                return worker
        except BaseException:
            self._free.release()
            raise

    def _give_back(self, worker: _Worker, *, reusable: bool) -> None:
        try:
            if not reusable:
                worker.kill()
            with self._lock:
                self._busy.remove(worker)
                if reusable:
                    self._idle.append(worker)
                self._top_up()
        finally:
            self._free.release()

    def _top_up(self) -> None:
        while not self._closed and len(self._idle) + len(self._busy) < min(
            _KEPT_READY, self._options.workers
        ):
            self._idle.insert(0, _Worker())
