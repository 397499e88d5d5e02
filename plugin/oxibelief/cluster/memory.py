"""Keeps Dask from taking a worker's free memory for memory in use.

Dask spills and pauses by the size of the process. The allocator keeps what is freed, so spilling would gain
nothing, and a paused worker would wait for ever.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic
from uuid import uuid4

from distributed import Client, Status, Worker, WorkerPlugin

from oxibelief.rdf.texts import release_memory

_PATIENCE = 5  # seconds


class _Gauge(WorkerPlugin):  # type: ignore[misc]
    """Takes the place of a worker's reading of its memory, and first gives back what is free.

    It does so only while Dask would spill, since fetching the memory again costs a fifth of a run.
    """

    def setup(self, worker: Worker) -> None:
        self._worker, self._read = worker, worker.monitor.get_process_memory
        self._pause = worker.memory_manager.memory_pause_fraction
        self._is_spilling, self._active = False, monotonic()
        worker.monitor.get_process_memory = self._in_use

    def teardown(self, worker: Worker) -> None:
        worker.monitor.get_process_memory = self._read
        worker.memory_manager.memory_pause_fraction = self._pause

    def _in_use(self) -> int:
        worker, manager = self._worker, self._worker.memory_manager
        share = manager.memory_target_fraction if self._is_spilling else manager.memory_spill_fraction
        most = (share or self._pause or 1) * (manager.memory_limit or inf)
        if self._read() > most:
            release_memory()
        used: int = self._read()
        self._is_spilling = used > most
        if worker.status is not Status.paused or worker.state.executing:
            self._active = monotonic()
        elif monotonic() - self._active > _PATIENCE:
            # Nothing more will be freed. Its tasks now either fit, or end in an error.
            manager.memory_pause_fraction = 1
        return used


@contextmanager
def trimmed(client: Client) -> Iterator[None]:
    """Also on the workers that join or restart meanwhile."""
    name = f"oxibelief-{uuid4().hex}"
    client.register_plugin(_Gauge(), name)
    try:
        yield
    finally:
        client.unregister_worker_plugin(name)
