import time

import numpy as np
import psutil
import pytest
from distributed import Status

from oxibelief.cluster.connection import local_cluster
from oxibelief.cluster.memory import trimmed

LIMIT = 800_000_000


def fill(dask_worker, is_kept):
    """Between the shares at which Dask pauses a worker and kills it."""
    arrays = []
    while psutil.Process().memory_info().rss < 0.85 * LIMIT:
        arrays.append(np.ones(1 << 19))
    dask_worker.ballast = arrays if is_kept else arrays[-1]


def state(dask_worker):
    return dask_worker.status, dask_worker.memory_manager.memory_pause_fraction


def test_a_worker_near_its_limit_does_not_wait_for_ever():
    with local_cluster(1, str(LIMIT)) as client:
        (worker,) = client.nthreads()
        for is_kept in False, True:
            client.run(fill, is_kept=is_kept)
            while client.run(state)[worker][0] is not Status.paused:
                time.sleep(0.05)
            waiting = client.submit(abs, -1, pure=False)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.3)
            with trimmed(client):
                assert waiting.result(timeout=30) == 1
                assert client.run(state)[worker][1] == (1 if is_kept else 0.8)
            assert client.run(state)[worker][1] == 0.8
