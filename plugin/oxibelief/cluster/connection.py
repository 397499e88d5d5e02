"""The cluster that runs a job: the caller's, or a private one on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import dask
from distributed import Client, LocalCluster, Security

from oxibelief.errors import InputError

_LOOPBACK = "127.0.0.1"

# Dask always starts HTTP servers, which ask for no certificate. With no routes they serve nothing.
_PRIVATE = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.transfer": 0.03,  # of its limit; what arrives is held twice for a time
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.large-graph-warning-threshold": "1GB",
    # By default each array's memory is fetched from the system and given back, which takes a third of a run.
    # `memory` gives back what is free once the worker nears its limit.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 30,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_MAX_": 0,
    "distributed.nanny.pre-spawn-environ.MALLOC_ARENA_MAX": 1,
    "distributed.nanny.pre-spawn-environ.ARROW_DEFAULT_MEMORY_POOL": "system",
}


@contextmanager
def local_cluster(workers: int | None = None, memory: str | None = None) -> Iterator[Client]:
    """It listens on loopback, and admits only holders of a certificate that is made for this run."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_PRIVATE))
        stack.callback(_restore_environment, dict(os.environ))
        spilled = stack.enter_context(TemporaryDirectory(prefix="oxibelief-", ignore_cleanup_errors=True))
        cluster = LocalCluster(
            n_workers=workers or os.cpu_count(),
            threads_per_worker=1,
            memory_limit=_memory(memory),
            host=_LOOPBACK,
            protocol="tls",
            security=Security.temporary(),
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            local_directory=spilled,
            silence_logs=logging.CRITICAL,
        )
        yield stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


@contextmanager
def connected(scheduler: "Client | str | None", workers: int | None, memory: str | None) -> Iterator[Client]:
    if scheduler is None:
        with local_cluster(workers, memory) as client:
            yield client
    elif workers or memory:
        raise InputError(
            "--workers and --memory describe a local cluster, so they cannot go with a scheduler"
        )
    elif isinstance(scheduler, str):
        with Client(scheduler, set_as_default=False) as client:
            yield client
    else:
        yield scheduler


def _restore_environment(before: dict[str, str]) -> None:
    """Dask sets the workers' variables in this process, where its later children would get them too."""
    for name in {*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED"}:
        os.environ.pop(name, None)
        os.environ.update({name: before[name]} if name in before else {})


def _memory(limit: str | None) -> int | str:
    if limit is None:
        return "auto"
    try:
        if (size := dask.utils.parse_bytes(limit)) >= 1 << 28:
            return int(size)
    except ValueError:
        pass
    raise InputError(f"--memory must be a size of at least 256MiB, such as 4GB, not {limit!r}")
