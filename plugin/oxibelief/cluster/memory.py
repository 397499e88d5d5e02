"""Keeps Dask from taking a worker's free memory for memory in use.

Dask spills and pauses by the size of the process. The allocator keeps what is freed, so spilling would gain
nothing, and a paused worker would wait for ever.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from distributed import Client, Status, Worker, WorkerPlugin

from oxibelief.rdf.texts import release_memory

# Of the limit. Dask spills from 0.7. Below it free memory is kept: fetching it again costs a fifth of a run.
_KEPT_SHARE = 0.65
_INTERVAL = 0.1  # seconds, as Dask's own monitor
_PATIENCE = 30  # intervals


class _Trimmer(WorkerPlugin):
    def setup(self, worker: Worker) -> None:
        self._pause = worker.memory_manager.memory_pause_fraction
        self._watching = asyncio.create_task(_watch(worker))

    def teardown(self, worker: Worker) -> None:
        self._watching.cancel()
        worker.memory_manager.memory_pause_fraction = self._pause


async def _watch(worker: Worker) -> None:
    manager, stalled = worker.memory_manager, 0
    while manager.memory_limit:
        if worker.monitor.get_process_memory() > _KEPT_SHARE * manager.memory_limit:
            release_memory()
        stalled = stalled + 1 if worker.status is Status.paused and not worker.state.executing else 0
        if stalled > _PATIENCE:
            # Nothing more will be freed. Its tasks now either fit, or end in an error.
            manager.memory_pause_fraction = 1
        await asyncio.sleep(_INTERVAL)


@contextmanager
def trimmed(client: Client) -> Iterator[None]:
    """Also on the workers that join or restart meanwhile."""
    name = f"oxibelief-{uuid4().hex}"
    client.register_plugin(_Trimmer(), name)
    try:
        yield
    finally:
        client.unregister_worker_plugin(name)
